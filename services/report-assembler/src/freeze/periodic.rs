//! Freezing a period.

use std::collections::HashMap;

use powercontext_model::Result;
use powercontext_proto::{
    Catalog, CatalogEntry, ExactSelection, Period, PeriodRequest, Presence, ReportRequest, ResolvePeriodRequest,
    json::TIMES,
};
use powercontext_rpc::call;

use super::{
    boundaries,
    candidates::{self, Candidates},
    members::{self, Claim, Member},
    query::Query,
    replay, scans,
};
use crate::{
    Service, changes,
    frozen::{Frozen, Row, agreed},
    limits::MOST_CANDIDATES,
    period,
    read::Events,
};

/// What is known of the present before any period is looked at.
struct Present {
    /// The Scopes whose work stands as the query needs.
    standing: Candidates,
    catalog: Catalog,
}

pub async fn freeze(
    service: &Service,
    query: &Query,
    request: &ReportRequest,
    wanted: &PeriodRequest,
) -> Result<Frozen> {
    let standing = candidates::standing(service, query).await?;
    let catalog = query.resolve(service, standing.as_ref()).await?;
    let present = Present { standing, catalog };
    let locale = setting(query, &present.catalog, |entry| &entry.locale);
    let period = period::resolve(
        wanted,
        setting(query, &present.catalog, |entry| &entry.timezone),
        query.now,
    )?;
    let baseline = match &request.baseline_selection {
        Some(envelope) => Some(replay::baseline(service, envelope.clone()).await?),
        None => None,
    };
    let mut frozen = one_period(service, query, &present, period.clone(), baseline, query.detail.into()).await?;
    if frozen.rows.is_empty() {
        frozen.envelope.locale = locale.map(str::to_owned);
    }
    if request.compare_to_previous_period {
        // Freezing it as its own report would is what makes the two agree.
        let previous = period::previous(&period, query.now)?;
        let earlier = one_period(service, query, &present, previous.clone(), None, Events::Counted).await?;
        frozen.envelope.previous_totals = Some(changes::totals_to_freeze(&earlier, &previous));
        frozen.envelope.previous_period = Some(previous);
    }
    Ok(frozen)
}

/// The language or the zone that today's Scopes agree on. Archived ones count only if there are no others.
fn setting<'a>(query: &Query, catalog: &'a Catalog, read: fn(&CatalogEntry) -> &Option<String>) -> Option<&'a str> {
    let all_count = query.filters.include_archived || catalog.entries.iter().all(|entry| entry.archived);
    agreed(
        catalog
            .entries
            .iter()
            .filter(|entry| all_count || !entry.archived)
            .map(read),
    )
}

async fn one_period(
    service: &Service,
    query: &Query,
    present: &Present,
    period: Period,
    baseline: Option<Vec<Row>>,
    events: Events,
) -> Result<Frozen> {
    let given: HashMap<_, _> = baseline
        .iter()
        .flatten()
        .map(|row| (row.entry.scope_id.clone(), row.entry.clone()))
        .collect();
    let mut envelope = query.envelope();
    let members = select(service, query, present, &period, baseline, &mut envelope).await?;
    let claims: HashMap<_, _> = members
        .iter()
        .map(|member| (member.row.entry.scope_id.clone(), member.claim))
        .collect();
    query.check_early(claims.values().filter(|claim| **claim == Claim::Selected).count())?;
    envelope.period = Some(period.clone());
    let mut frozen = Frozen::new(envelope, members.into_iter().map(|member| member.row).collect());

    let heads = query.heads(service, &frozen.rows).await?;
    let reaches = boundaries::reach(service, heads, &period).await?;
    let starts: Vec<_> = reaches.iter().map(|reach| reach.start.clone()).collect();
    let mut seen = scans::freeze(service, &mut frozen, &starts).await?;
    boundaries::settle(service, &reaches, &mut seen, &period, query.now).await?;
    for ((row, reach), seen) in frozen.rows.iter_mut().zip(&reaches).zip(&seen) {
        let given = given.get(&row.entry.scope_id);
        boundaries::place(row, reach, seen, given)?;
    }
    scans::judge(&mut frozen, &seen, query.now);
    query.filter_work(service, &mut frozen).await?;
    frozen.read_activity(service, events).await?;
    frozen.read_shipped(service).await?;

    let claim = |row: &Row| claims[&row.entry.scope_id];
    frozen
        .rows
        .retain(|row| claim(row) == Claim::Selected || row.has_news() || row.has_shipped);
    for row in frozen.rows.iter().filter(|row| claim(row) == Claim::Archived) {
        frozen.envelope.archived_scopes -= i64::from(row.presence() == Presence::Archived);
        frozen.envelope.total_included_scopes += i64::from(!row.is_between_boundaries());
        frozen.envelope.catalog_matched_scopes += i64::from(!row.is_between_boundaries());
    }
    query.finish(&mut frozen)?;
    Ok(frozen)
}

/// The Scopes that the period's report may cover, by ascending id. It also fills in the envelope's counts.
async fn select(
    service: &Service,
    query: &Query,
    present: &Present,
    period: &Period,
    baseline: Option<Vec<Row>>,
    envelope: &mut ExactSelection,
) -> Result<Vec<Member>> {
    let mut candidates = None;
    if let Some(standing) = &present.standing
        && let Some(mut ids) = candidates::written_since(service, period).await?
    {
        ids.extend(standing.iter().cloned());
        ids.extend(candidates::active(service, period).await?);
        candidates = (ids.len() <= MOST_CANDIDATES).then_some(ids);
    }
    let request = ResolvePeriodRequest {
        selection: Some(query.selection.clone()),
        start: period.start,
        end: if period.complete { period.end } else { TIMES.end - 1 },
        among: query.among(candidates.as_ref()),
    };
    let past = call!(service.catalog, resolve_catalog_period(request)).await?;
    let wider;
    let mut today = &present.catalog;
    if today.partial {
        wider = query.resolve(service, candidates.as_ref()).await?;
        today = &wider;
    }
    envelope.partly_counted = today.partial;

    let start = baseline.unwrap_or_else(|| past.at_start.into_iter().map(Row::from).collect());
    let mut members = Vec::new();
    for history in members::histories(start, past.changed, past.at_end, &today.entries) {
        history.count(query, envelope);
        members.extend(history.into_member(query));
    }
    members.retain(|member| candidates::admit(&candidates, query, &member.row));
    drop_idle(service, &mut members, period).await?;
    Ok(members)
}

/// Of the Scopes that are covered only if something happened in them, drops those of which the indexes know better.
async fn drop_idle(service: &Service, members: &mut Vec<Member>, period: &Period) -> Result<()> {
    if members.iter().all(|member| member.claim == Claim::Selected) {
        return Ok(());
    }
    let (written, active) = tokio::try_join!(
        candidates::written_in(service, period),
        candidates::active(service, period)
    )?;
    members.retain(|Member { row, claim }| {
        let id = &row.entry.scope_id;
        match claim {
            Claim::Selected => true,
            Claim::Archived => active.contains(id) || written.as_ref().is_none_or(|ids| ids.contains(id)),
            Claim::Later => active.contains(id),
        }
    });
    // A Scope that existed elsewhere, and has only since been moved in, is no part of the period.
    let later = members.iter().filter(|member| member.claim == Claim::Later);
    let later = later.map(|member| member.row.entry.scope_id.clone()).collect();
    let moved_in = boundaries::existing(service, later, period.end).await?;
    members.retain(|member| !moved_in.contains(&member.row.entry.scope_id));
    Ok(())
}
