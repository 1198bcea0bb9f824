//! Fixing what a report will show: which Scopes, at which catalog revision, Handoff and activity cursor.

mod periodic;
pub mod replay;

use std::collections::BTreeSet;

use powercontext_model::{Code, Error, Result};
use powercontext_proto::*;
use powercontext_rpc::call;

use crate::{
    Service, document, filters,
    frozen::{Described, Frozen, MOST_SCOPES, Row, shared, total},
    status,
};

/// Freezes a request's selection, with its events counted and, if `list` is set, listed.
pub async fn fresh(service: &Service, request: &ReportRequest, list: bool) -> Result<Frozen> {
    let envelope = ExactSelection {
        schema: ExactSelection::SCHEMA.into(),
        selection: Some(normalized(
            request.selection.clone().unwrap_or_else(ScopeSelection::all),
        )),
        filters: Some(filters::normalized(request.filters.clone().unwrap_or_default())),
        ..Default::default()
    };
    let mut frozen = Frozen {
        envelope,
        rows: Vec::new(),
    };
    match (&request.period, request.report_kind()) {
        (Some(_), ReportKind::Handoff) => return Err(Error::invalid("period", "needs the report_kind periodic")),
        (None, ReportKind::Periodic) => {
            return Err(Code::InvalidReportPeriod.at("period", "is required in a periodic report"));
        }
        (None, _) if request.baseline_selection.is_some() => {
            return Err(Error::invalid("baseline_selection", "needs a period"));
        }
        (None, _) if request.compare_to_previous_period => {
            return Err(Error::invalid("compare_to_previous_period", "needs a period"));
        }
        (None, _) => current(service, &mut frozen).await?,
        (Some(period), _) => periodic::freeze(service, &mut frozen, request, period).await?,
    }
    let dispositions = frozen.filters().dispositions;
    if !dispositions.is_empty() {
        frozen.read_handoffs(service, false, false).await?;
        frozen
            .rows
            .retain(|row| dispositions.contains(&status::work(row).into()));
    }
    frozen.read_activity(service, list).await?;
    frozen
        .rows
        .retain(|row| !row.is_late() || status::timed(&row.events.counts).next().is_some());
    within_limit(&frozen)?;
    for Row {
        entry,
        events,
        previous_events,
        ..
    } in &mut frozen.rows
    {
        entry.activity_count = total(&events.counts);
        entry
            .period
            .iter_mut()
            .for_each(|period| period.previous_activity_count = total(&*previous_events));
    }
    frozen.envelope.locale.take_if(|_| !frozen.rows.is_empty());
    let roots = roots(&frozen.rows);
    frozen
        .envelope
        .adapters
        .retain(|adapter| roots.contains(&adapter.root_scope_id));
    Ok(frozen)
}

fn normalized(mut selection: ScopeSelection) -> ScopeSelection {
    selection.scope_ids.sort();
    selection
}

fn within_limit(frozen: &Frozen) -> Result<()> {
    match frozen.rows.len() {
        ..=MOST_SCOPES => Ok(()),
        count => Err(document::too_large(
            "selects over 5,000 Scopes. Select a subtree, or filter by kind, label or disposition",
            count * document::SCOPE_BYTES,
            count,
        )),
    }
}

async fn current(service: &Service, frozen: &mut Frozen) -> Result<()> {
    let filters = frozen.filters();
    let catalog = resolve(
        service,
        frozen.envelope.selection.clone(),
        filters.include_archived,
        None,
    )
    .await?;
    frozen.envelope.archived_scopes = catalog.archived_count;
    frozen.envelope.total_included_scopes = catalog.entries.len() as i64;
    frozen.rows = catalog.entries.into_iter().map(row).collect();
    frozen.envelope.locale = shared(frozen.rows.iter().map(|row| row.entry.locale.as_deref())).map(str::to_owned);
    frozen
        .rows
        .retain(|Row { described, .. }| filters::matches(&filters, &described.scope, &described.profile));
    frozen.rows.sort_by_cached_key(|row| row.entry.scope_id.clone());
    frozen.envelope.catalog_matched_scopes = frozen.rows.len() as i64;
    if filters.dispositions.is_empty() {
        within_limit(frozen)?;
    }
    heads(service, frozen, Vec::new()).await.map(drop)
}

async fn resolve(
    service: &Service,
    selection: Option<ScopeSelection>,
    include_archived: bool,
    as_of: Option<i64>,
) -> Result<Catalog> {
    call!(
        service.catalog,
        resolve_catalog(ResolveCatalogRequest {
            selection,
            include_archived,
            as_of
        })
    )
    .await
}

fn row(resolved: CatalogEntry) -> Row {
    let CatalogEntry {
        catalog_revision,
        scope,
        profile,
        root_scope_id,
        locale,
        timezone,
        archived,
        ..
    } = resolved;
    let described = Described {
        scope: scope.unwrap_or_default(),
        profile: profile.unwrap_or_default(),
    };
    let scope_id = described.scope.scope_id.clone();
    let entry = SelectionEntry {
        scope_id,
        catalog_revision,
        root_scope_id,
        locale,
        timezone,
        archived,
        ..Default::default()
    };
    Row {
        entry,
        described,
        ..Default::default()
    }
}

fn roots(rows: &[Row]) -> BTreeSet<&String> {
    rows.iter().map(|row| &row.entry.root_scope_id).collect()
}

/// Notes each row's head and activity cursor. Returns what else is known of it: its last imported revision, and the
/// observations around `boundaries`.
async fn heads(service: &Service, frozen: &mut Frozen, boundaries: Vec<i64>) -> Result<Vec<(i64, FrozenScope)>> {
    let scope_ids = frozen.rows.iter().map(|row| row.entry.scope_id.clone()).collect();
    let marks = call!(service.handoffs, freeze_marks(ScopeIds { scope_ids }))
        .await?
        .marks;
    let request = FreezeActivityRequest {
        heads: marks
            .iter()
            .map(|mark| ScopeHead {
                scope_id: mark.scope_id.clone(),
                revision: mark.revision,
                ..Default::default()
            })
            .collect(),
        root_scope_ids: roots(&frozen.rows).into_iter().cloned().collect(),
        boundaries,
        synced_after: frozen
            .envelope
            .period
            .as_ref()
            .filter(|period| period.complete)
            .map(|period| period.end),
    };
    let activity = call!(service.activity, freeze_activity(request)).await?;
    frozen.envelope.adapters = activity.adapters;
    for ((Row { entry, nonce, .. }, mark), scope) in frozen.rows.iter_mut().zip(&marks).zip(&activity.scopes) {
        *nonce = mark.nonce;
        entry.handoff_ref = ArtifactRef::handoff(mark.revision);
        entry.work_record_count = mark.work_record_count;
        entry.invalid_record_count = mark.invalid_record_count;
        entry.publication_count = mark.publication_count;
        entry.observation = scope.observation;
        entry.activity_cursor = scope.cursor;
        entry.activity_purged_before = scope.purged_before;
    }
    Ok(marks
        .iter()
        .map(|mark| mark.imported_revision)
        .zip(activity.scopes)
        .collect())
}
