//! What was done in one worktree: which commits were made there, and which of them rewrite others. Only its own reflog
//! can say.

mod log;
mod rebase;

use git2::{Commit, Oid, Repository, RepositoryState};
pub use log::{Entry, Position, Span, entries};

use crate::{change::Lines, graph, rewrite::Rewrite};

/// A reset over more commits than this is not taken for the start of a squash.
const MOST_SQUASHED: usize = 1000;

#[derive(Default)]
pub struct Work {
    /// Each commit that was made, with the index of its entry.
    pub made: Vec<(Oid, usize)>,
    /// Oldest first.
    pub rewrites: Vec<Rewrite>,
    /// How many entries are settled. The rest are of a rebase or a squash that is under way, and must be read again.
    pub settled: usize,
}

pub fn is_rebasing(worktree: &Repository) -> bool {
    use RepositoryState::{Rebase, RebaseInteractive, RebaseMerge};
    matches!(worktree.state(), Rebase | RebaseInteractive | RebaseMerge)
}

/// The commits that were made in this worktree since a position, oldest first. Some may have been rewritten since.
pub fn made_since(worktree: &Repository, since: &Position) -> Result<Vec<Oid>, git2::Error> {
    let entries = entries(worktree, "HEAD")?;
    let work = read(worktree, &entries, since.locate(&entries));
    Ok(work.made.into_iter().map(|(commit, _)| commit).collect())
}

/// Reads the entries from the index `start` on.
pub fn read(worktree: &Repository, entries: &[Entry], start: usize) -> Work {
    let mut work = Work::default();
    // The first of the resets since the last commit.
    let mut reset = None;
    let mut index = start;
    while let Some(entry) = entries.get(index) {
        if entry.step() == Some("start") {
            reset = None;
            let Some(length) = rebase::length(&entries[index..], is_rebasing(worktree)) else {
                break;
            };
            index += length;
            for rewrite in rebase::outcome(worktree, &entries[index - length..index]) {
                work.made.push((rewrite.commit, index - 1));
                if !rewrite.replaced.is_empty() {
                    work.rewrites.push(rewrite);
                }
            }
            continue;
        }
        if let Some(commit) = entry.made(worktree) {
            work.made.push((commit.id(), index));
            let undone = reset.take().map(|reset: usize| entries[reset].old);
            if entry.step() == Some("amend") {
                work.rewrites.push(amend(worktree, &commit, entry.old));
            }
            work.rewrites
                .extend(undone.and_then(|tip| squash(worktree, &commit, tip)));
        } else if entry.old != entry.new {
            let is_reset = entry.command() == "reset";
            reset = if is_reset { reset.or(Some(index)) } else { None };
        }
        index += 1;
    }
    work.settled = reset.unwrap_or(index);
    work
}

fn amend(repository: &Repository, commit: &Commit, old: Oid) -> Rewrite {
    Rewrite {
        commit: commit.id(),
        replaced: vec![old],
        same_change: (repository.find_commit(old)).is_ok_and(|old| old.tree_id() == commit.tree_id()),
    }
}

/// After a reset, a commit replaces the ones that were undone if it brings their change back.
fn squash(repository: &Repository, commit: &Commit, undone_tip: Oid) -> Option<Rewrite> {
    let replaced = graph::range(repository, undone_tip, &[commit.id()], MOST_SQUASHED)?;
    let tip = repository.find_commit(*replaced.last()?).ok()?;
    let base = repository.merge_base(undone_tip, commit.id()).ok()?;
    let base = repository.find_commit(base).ok()?.tree().ok()?;
    let undone = Lines::between(repository, Some(&base), &tip.tree().ok()?)?;
    let redone = Lines::of(repository, commit)?;
    let same_change = tip.tree_id() == commit.tree_id() || undone == redone;
    (same_change || undone.overlaps(&redone)).then(|| Rewrite {
        commit: commit.id(),
        replaced,
        same_change,
    })
}
