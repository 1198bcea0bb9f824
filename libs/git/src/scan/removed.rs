//! The last commits of a bound worktree that was removed since the last scan, and took its reflog with it.

use std::collections::BTreeSet;

use git2::{BranchType, Oid, Repository};

use super::{
    cursor::{Cursor, WorktreeCursor},
    worktrees::{Worktrees, branch_hash},
};
use crate::{graph, reflog};

const MOST_COMMITS: usize = 1000;

/// Credits what can still be traced. Returns the Scopes of those worktrees, since more may have been done in them.
pub fn recover(repository: &Repository, old: &Cursor, pushed: &[Oid], worktrees: &mut Worktrees) -> BTreeSet<String> {
    let mut scope_ids = BTreeSet::new();
    for (key, removed) in &old.worktrees {
        let Some(scope_id) = &removed.scope_id else { continue };
        if worktrees.cursors.contains_key(key) {
            continue;
        }
        scope_ids.insert(scope_id.clone());
        let commits = from_branch(repository, removed, worktrees);
        let commits = commits.or_else(|| from_merge(repository, removed, pushed, worktrees));
        for commit in commits.into_iter().flatten() {
            // The reflog of a worktree that is still there knows better.
            worktrees.made.entry(commit).or_insert_with(|| Some(scope_id.clone()));
        }
    }
    scope_ids
}

/// While its branch exists, that branch's own reflog has the commits.
fn from_branch(repository: &Repository, removed: &WorktreeCursor, worktrees: &mut Worktrees) -> Option<Vec<Oid>> {
    let head = graph::parse(repository, removed.head.as_ref()?)?;
    let mut branches = repository.branches(Some(BranchType::Local)).ok()?.flatten();
    let (branch, _) = branches.find(|(it, _)| Some(branch_hash(it.get().shorthand_bytes())) == removed.branch_hash)?;
    let entries = reflog::entries(repository, str::from_utf8(branch.get().name_bytes()).ok()?).ok()?;
    let start = entries.iter().rposition(|entry| entry.new == head)? + 1;
    let work = reflog::read(repository, &entries, start);
    worktrees.rewrites.splice(..0, work.rewrites);
    Some(work.made.into_iter().map(|(commit, _)| commit).collect())
}

/// If its branch was merged here and then deleted: what that merge brought in on top of the worktree's last known HEAD,
/// unless it may have been fetched.
fn from_merge(
    repository: &Repository,
    removed: &WorktreeCursor,
    pushed: &[Oid],
    worktrees: &Worktrees,
) -> Option<Vec<Oid>> {
    let head = graph::parse(repository, removed.head.as_ref()?)?;
    let merge = worktrees.merges.get(removed.branch_hash.as_ref()?)?;
    let hidden = [pushed, &[merge.into, head]].concat();
    let mut commits = graph::range(repository, merge.result, &hidden, MOST_COMMITS)?;
    commits.retain(|commit| matches!(repository.graph_descendant_of(*commit, head), Ok(true)));
    Some(commits)
}
