//! How well its adapters cover a tree, and each Scope in it. No I/O.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use powercontext_model::clock::DAY;
use powercontext_proto::{Adapter, AdapterCoverage, AdapterGap, AdapterState};

/// An adapter that has been silent for this long, while another went on, is taken to have lost its checkout.
const ABANDONED_AFTER: i64 = 30 * DAY;

/// Whether an adapter's checkout is presumably gone, given the time of another's scan.
pub fn is_abandoned(adapter: &Adapter, other_scan_at: i64) -> bool {
    let last_heard = adapter.last_success_at.max(adapter.last_error_at);
    last_heard.is_some_and(|time| time < other_scan_at - ABANDONED_AFTER)
}

/// The adapters of one tree.
pub struct TreeAdapters {
    adapters: Vec<Adapter>,
    /// The latest good scan by any of them.
    latest_scan: Option<i64>,
    /// For each Scope that a worktree is bound to: the oldest scan among those clones, or `None` if one has no good scan.
    bound: HashMap<String, Option<i64>>,
}

/// The time of an adapter's last scan, if that scan would have seen any work.
fn good_scan(adapter: &Adapter) -> Option<i64> {
    let saw_all = adapter.gaps().all(|gap| gap == AdapterGap::HistoryCut);
    let is_good = adapter.authorized && adapter.last_error.is_none() && saw_all;
    if is_good { adapter.last_success_at } else { None }
}

impl TreeAdapters {
    pub fn new(adapters: Vec<Adapter>) -> Self {
        let mut bound = HashMap::new();
        for adapter in adapters.iter().filter(|adapter| !adapter.detached) {
            for scope_id in &adapter.bound_scope_ids {
                let oldest = bound.entry(scope_id.clone()).or_insert(good_scan(adapter));
                *oldest = good_scan(adapter).min(*oldest);
            }
        }
        Self {
            latest_scan: adapters.iter().filter_map(good_scan).max(),
            adapters,
            bound,
        }
    }

    /// See `FrozenScope::scanned_at`.
    pub fn scanned_at(&self, scope_id: &str) -> Option<i64> {
        self.bound.get(scope_id).copied().unwrap_or(self.latest_scan)
    }

    /// One entry for each kind of adapter that the tree has.
    pub fn coverage(&self, root: &str, synced_after: Option<i64>) -> Vec<AdapterCoverage> {
        let mut by_kind: BTreeMap<i32, Vec<&Adapter>> = BTreeMap::new();
        for adapter in &self.adapters {
            if let Some(key) = &adapter.key {
                by_kind.entry(key.kind).or_default().push(adapter);
            }
        }
        let mut entries = Vec::new();
        for (kind, mut adapters) in by_kind {
            adapters.retain(|adapter| adapter.authorized);
            let latest = adapters.iter().filter_map(|adapter| adapter.last_success_at).max();
            adapters.retain(|adapter| !latest.is_some_and(|latest| is_abandoned(adapter, latest)));
            entries.push(AdapterCoverage {
                root_scope_id: root.into(),
                kind,
                state: state(&adapters, latest, synced_after).into(),
                gaps: gaps(&adapters),
            });
        }
        entries
    }
}

/// One failing checkout is a gap. One that is merely idle is not, as long as another has read on.
fn state(authorized: &[&Adapter], latest: Option<i64>, synced_after: Option<i64>) -> AdapterState {
    if authorized.is_empty() {
        AdapterState::Unauthorized
    } else if authorized.iter().any(|adapter| adapter.last_error.is_some()) {
        AdapterState::Failing
    } else if latest.is_none() {
        AdapterState::NeverRun
    } else if latest < synced_after {
        AdapterState::Stale
    } else {
        AdapterState::Ok
    }
}

/// A shallow clone is no gap if another has read the whole history.
fn gaps(authorized: &[&Adapter]) -> Vec<i32> {
    let mut gaps: BTreeSet<_> = authorized.iter().flat_map(|adapter| adapter.gaps()).collect();
    let has_whole_history = |adapter: &&Adapter| {
        adapter.last_success_at.is_some() && adapter.gaps().all(|gap| gap != AdapterGap::HistoryCut)
    };
    if authorized.iter().any(has_whole_history) {
        gaps.remove(&AdapterGap::HistoryCut);
    }
    gaps.into_iter().map(i32::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clone_scanned_at(time: i64, bound: &[&str]) -> Adapter {
        Adapter {
            authorized: true,
            last_success_at: Some(time),
            bound_scope_ids: bound.iter().map(|id| id.to_string()).collect(),
            ..Default::default()
        }
    }

    #[test]
    fn a_scope_is_only_as_fresh_as_the_stalest_clone_that_is_bound_to_it() {
        let revoked = Adapter {
            authorized: false,
            ..clone_scanned_at(40, &["docs"])
        };
        let tree = TreeAdapters::new(vec![
            clone_scanned_at(10, &["parser"]),
            clone_scanned_at(20, &["parser", "lexer", "docs"]),
            clone_scanned_at(30, &[]),
            revoked,
        ]);
        let times = ["parser", "lexer", "unbound", "docs"].map(|scope_id| tree.scanned_at(scope_id));
        assert_eq!(times, [Some(10), Some(20), Some(30), None]);
    }
}
