//! How far a clone has been read. A server keeps this, so it holds no path, and no name of a private branch.

use std::collections::{BTreeMap, HashMap};

use git2::{Oid, Repository};
use serde::{Deserialize, Serialize};

use crate::reflog::Position;

/// A tip is kept by this many digits, so that tens of thousands fit in a cursor.
const TIP_DIGITS: usize = 14;
/// Any more are forgotten, and so read again by each scan.
const MOST_TIPS: usize = 25_000;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Cursor {
    /// When the last scan that found anything began, in seconds. A cursor without it is read as a first scan's.
    pub changed_at: Option<i64>,
    /// Everything that these reach has been recorded, and was pushed.
    pub pushed: Tips,
    /// Everything that these reach has been recorded.
    pub local: Tips,
    /// The tip of the default branch.
    pub shipped: Option<String>,
    pub default_branch: Option<String>,
    /// A hash of where history was cut. If that moves, the tips reach further than was recorded.
    pub shallow: Option<String>,
    /// By a hash of each one's name and workspace id.
    pub worktrees: BTreeMap<String, WorktreeCursor>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct WorktreeCursor {
    pub reflog: Position,
    /// `None` if they could not be counted.
    pub changed_files: Option<usize>,
    /// These three let a later scan find the worktree's last commits if it has been removed.
    pub scope_id: Option<String>,
    pub branch_hash: Option<String>,
    pub head: Option<String>,
}

/// Abbreviated ids, in order, with nothing between them.
#[derive(Default, PartialEq, Deserialize, Serialize)]
pub struct Tips(String);

fn abbreviate(id: &Oid) -> String {
    id.to_string()[..TIP_DIGITS].to_owned()
}

impl Tips {
    pub fn of(ids: &[Oid]) -> Self {
        let mut short: Vec<_> = ids.iter().map(abbreviate).collect();
        short.sort();
        short.dedup();
        short.truncate(MOST_TIPS);
        Self(short.concat())
    }

    /// The ids in full, but for commits that have been pruned. Most are among the `current` tips, and need no lookup.
    pub fn resolve(&self, repository: &Repository, current: &[Oid]) -> Vec<Oid> {
        let current: HashMap<_, _> = current.iter().map(|id| (abbreviate(id), *id)).collect();
        let resolve = |digits: &[u8]| {
            let short = str::from_utf8(digits).ok()?;
            let look_up = || Some(repository.find_commit_by_prefix(short).ok()?.id());
            current.get(short).copied().or_else(look_up)
        };
        self.0.as_bytes().chunks(TIP_DIGITS).filter_map(resolve).collect()
    }
}
