//! Freezing the present.

use powercontext_model::Result;

use super::{candidates, query::Query, scans};
use crate::{
    Service, filters,
    frozen::{Frozen, Row, agreed},
};

pub async fn freeze(service: &Service, query: &Query) -> Result<Frozen> {
    let candidates = candidates::standing(service, query).await?;
    let catalog = query.resolve(service, candidates.as_ref()).await?;
    let mut envelope = query.envelope();
    envelope.partly_counted = catalog.partial;
    let (mut rows, archived): (Vec<_>, Vec<_>) = catalog
        .entries
        .into_iter()
        .map(Row::from)
        .partition(|row| query.includes(row));
    envelope.archived_scopes = archived.len() as i64;
    envelope.total_included_scopes = rows.len() as i64;
    envelope.locale = agreed(rows.iter().map(|row| &row.entry.locale)).map(str::to_owned);
    rows.retain(|row| filters::match_description(&query.filters, &row.described));
    envelope.catalog_matched_scopes = rows.len() as i64;
    rows.retain(|row| candidates::admit(&candidates, query, row));
    rows.sort_by(|a, b| a.entry.scope_id.cmp(&b.entry.scope_id));
    query.check_early(rows.len())?;

    let heads = query.heads(service, &rows).await?;
    for (row, head) in rows.iter_mut().zip(&heads) {
        row.set_mark(head);
        row.entry.handoff_commit = head.commit.clone();
    }
    let mut frozen = Frozen::new(envelope, rows);
    let seen = scans::freeze(service, &mut frozen, &heads).await?;
    for (row, seen) in frozen.rows.iter_mut().zip(&seen) {
        row.entry.observation = row.entry.observation.or(seen.observation);
    }
    scans::judge(&mut frozen, &seen, query.now);
    query.filter_work(service, &mut frozen).await?;
    frozen.read_activity(service, query.detail.into()).await?;
    query.finish(&mut frozen)?;
    Ok(frozen)
}
