//! Finding, from indexes, the few Scopes that can matter to a report. Each set may hold more than will be shown, and
//! never less. `None` stands for all Scopes.

use std::collections::BTreeSet;

use powercontext_model::Result;
use powercontext_proto::{
    ActiveScopesRequest, FindWorkRequest, Period, SelectionMode, Standing, StepRange, WorkStatus, json::TIMES,
};
use powercontext_rpc::call;

use super::query::Query;
use crate::{Service, filters::OPEN, frozen::Row};

pub type Candidates = Option<BTreeSet<String>>;

/// The Scopes whose work now stands as the query needs.
pub async fn standing(service: &Service, query: &Query) -> Result<Candidates> {
    let Some(standings) = indexed_standings(query) else {
        return Ok(None);
    };
    let request = FindWorkRequest {
        standings,
        ..Default::default()
    };
    find(service, request).await
}

/// The Scopes that had a step in a period.
pub async fn written_in(service: &Service, period: &Period) -> Result<Candidates> {
    written(service, period, period.end).await
}

/// The same, and those that have had one since, whose standing at the period's end may not be today's.
pub async fn written_since(service: &Service, period: &Period) -> Result<Candidates> {
    written(service, period, TIMES.end).await
}

async fn written(service: &Service, period: &Period, until: i64) -> Result<Candidates> {
    let steps = StepRange {
        start: period.start,
        end: until,
        begun_before: period.end,
    };
    find(
        service,
        FindWorkRequest {
            standings: Vec::new(),
            steps: Some(steps),
        },
    )
    .await
}

/// The Scopes with events in a period, or with commits that shipped in it.
pub async fn active(service: &Service, period: &Period) -> Result<BTreeSet<String>> {
    let request = ActiveScopesRequest {
        start: period.start,
        end: period.end,
    };
    Ok(call!(service.activity, list_active_scopes(request))
        .await?
        .scope_ids
        .into_iter()
        .collect())
}

async fn find(service: &Service, request: FindWorkRequest) -> Result<Candidates> {
    let found = call!(service.handoffs, find_work(request)).await?;
    if found.too_many {
        return Ok(None);
    }
    Ok(Some(found.scope_ids.into_iter().collect()))
}

/// Standings that cover all that the query can show. Work that has not started has no row in the index.
fn indexed_standings(query: &Query) -> Option<Vec<i32>> {
    let filters = &query.filters;
    let open = OPEN.map(i32::from).to_vec();
    let is_unfinished = |status| matches!(status, WorkStatus::Blocked | WorkStatus::Continuable);
    if query.selection.mode() == SelectionMode::Exact {
        None
    } else if !filters.standings.is_empty() && filters.standings().all(|standing| standing != Standing::NotStarted) {
        Some(filters.standings.clone())
    } else if query.is_brief()
        || !filters.waiting_on.is_empty()
        || (!filters.dispositions.is_empty() && filters.dispositions().all(is_unfinished))
    {
        Some(open)
    } else {
        None
    }
}

/// Whether a row is worth reading. A brief also takes its names from the tops of the trees.
pub fn admit(candidates: &Candidates, query: &Query, row: &Row) -> bool {
    let id = &row.entry.scope_id;
    let is_top = *id == row.entry.root_scope_id || id == query.selection.root_scope_id();
    candidates.as_ref().is_none_or(|ids| ids.contains(id)) || (query.is_brief() && is_top)
}
