//! Freezing each Scope's activity cursor, and how far its work has been watched.

use std::collections::{BTreeSet, HashMap};

use powercontext_model::{
    Result,
    clock::{DAY, SECOND},
};
use powercontext_proto::{
    AdapterCoverage, AdapterKind, AdapterState, FreezeActivityRequest, FrozenScope, Mark, ScopeHead,
};
use powercontext_rpc::call;

use crate::{Service, filters, frozen::Frozen};

/// A scan older than this no longer speaks for the present.
const RECENT: i64 = DAY;
const SCAN_TIME_STEP: i64 = 600 * SECOND;

/// Notes the cursors and adapters. Returns what was seen of each Scope, with the observations of the revisions up to
/// its mark, if that one has no stamp.
pub async fn freeze(service: &Service, frozen: &mut Frozen, marks: &[Mark]) -> Result<Vec<FrozenScope>> {
    let period = frozen.envelope.period.as_ref();
    let heads = frozen.rows.iter().zip(marks).map(|(row, mark)| ScopeHead {
        scope_id: row.entry.scope_id.clone(),
        root_scope_id: row.entry.root_scope_id.clone(),
        revision: if mark.recorded_at.is_none() { mark.revision } else { 0 },
    });
    let roots: BTreeSet<_> = frozen.rows.iter().map(|row| &row.entry.root_scope_id).collect();
    let request = FreezeActivityRequest {
        heads: heads.collect(),
        root_scope_ids: roots.into_iter().cloned().collect(),
        boundaries: period.iter().flat_map(|period| [period.start, period.end]).collect(),
        synced_after: period.filter(|period| period.complete).map(|period| period.end),
    };
    let activity = call!(service.activity, freeze_activity(request)).await?;
    frozen.envelope.adapters = activity.adapters;
    if frozen.envelope.period.is_some() {
        frozen.envelope.shipped = activity.shipped;
    }
    for (row, seen) in frozen.rows.iter_mut().zip(&activity.scopes) {
        row.entry.activity_cursor = seen.cursor;
        row.entry.activity_purged_before = seen.purged_before;
    }
    Ok(activity.scopes)
}

/// Decides where absence may be claimed. The rows' Handoffs must have been placed in time.
pub fn judge(frozen: &mut Frozen, seen: &[FrozenScope], now: i64) {
    let hides_events = filters::concern_events(&frozen.filters());
    let Frozen { envelope, rows, .. } = frozen;
    let period = envelope.period.as_ref();
    let ended_at = period.filter(|period| period.complete).map(|period| period.end);
    let needed_after = ended_at.unwrap_or(now - RECENT);
    let is_scanned = |adapter: &&mut AdapterCoverage| {
        adapter.kind() == AdapterKind::Git && adapter.state() != AdapterState::Unauthorized
    };
    let mut git: HashMap<_, _> = envelope
        .adapters
        .iter_mut()
        .filter(is_scanned)
        .map(|adapter| (adapter.root_scope_id.clone(), (adapter, None)))
        .collect();
    for (row, seen) in rows.iter_mut().zip(seen) {
        row.entry.unwatched = hides_events;
        let Some((_, latest_scan)) = git.get_mut(&row.entry.root_scope_id) else {
            continue;
        };
        *latest_scan = seen.scanned_at.max(*latest_scan);
        let window_start = row.window(period).start;
        row.entry.unwatched |=
            seen.scanned_at < Some(needed_after.max(window_start)) || seen.unseen_before > Some(window_start);
        let says_something = |time: &i64| ended_at.is_none_or(|end| *time < end);
        row.entry.scanned_at = seen
            .scanned_at
            .filter(says_something)
            .map(|time| time - time % SCAN_TIME_STEP);
    }
    for (adapter, latest_scan) in git.into_values() {
        if adapter.state() == AdapterState::Ok && latest_scan.is_some_and(|time| time < needed_after) {
            adapter.set_state(AdapterState::Stale);
        }
    }
}
