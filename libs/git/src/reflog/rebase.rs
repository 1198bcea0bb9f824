//! Which commit of a finished rebase stands for which of the original ones. The reflog has only the new commits.

use git2::{Oid, Repository};

use super::log::{self, Entry};
use crate::{
    change::Lines,
    describe::{authorship, subject},
    graph,
    rewrite::Rewrite,
};

/// A rebase of more commits than this is left to their patch ids.
const MOST_COMMITS: usize = 1000;

/// How many of the entries, from a rebase's start on, are that rebase's. `None` if it is still under way.
pub fn length(entries: &[Entry], is_rebasing: bool) -> Option<usize> {
    let next_start = entries.iter().skip(1).position(|entry| entry.step() == Some("start"));
    let own = &entries[..next_start.map_or(entries.len(), |index| index + 1)];
    if let Some(end) = own.iter().position(|it| matches!(it.step(), Some("finish" | "abort"))) {
        return Some(end + 1);
    }
    if is_rebasing && next_start.is_none() {
        return None;
    }
    // On a detached HEAD nothing marks the end.
    let last = own.iter().rposition(|entry| entry.command() == own[0].command());
    last.map(|index| index + 1)
}

struct Candidate {
    id: Oid,
    subject: String,
    authorship: String,
    authored_at: i64,
    lines: Option<Lines>,
}

impl Candidate {
    fn read(repository: &Repository, id: Oid) -> Option<Self> {
        let commit = repository.find_commit(id).ok()?;
        Some(Self {
            id,
            subject: subject(&commit),
            authorship: authorship(&commit),
            authored_at: commit.author().when().seconds(),
            lines: Lines::of(repository, &commit),
        })
    }

    fn has_same_lines(&self, other: &Self) -> bool {
        self.lines.as_ref().is_some_and(|lines| !lines.is_empty()) && self.lines == other.lines
    }

    fn overlaps(&self, other: &Self) -> bool {
        let both = self.lines.as_ref().zip(other.lines.as_ref());
        both.is_some_and(|(own, other)| own.overlaps(other))
    }
}

/// The commits that a rebase left on its branch, oldest first, each with the ones that it replaces.
pub fn outcome(repository: &Repository, entries: &[Entry]) -> Vec<Rewrite> {
    let (Some(start), Some(end)) = (entries.first(), entries.last()) else {
        return Vec::new();
    };
    if end.step() == Some("abort") {
        return Vec::new();
    }
    let old_tip = old_tip(repository, end).unwrap_or(start.old);
    let read = |tip, hidden: &[Oid]| -> Vec<Candidate> {
        let ids = graph::range(repository, tip, hidden, MOST_COMMITS)
            .into_iter()
            .flatten();
        ids.filter_map(|id| Candidate::read(repository, id)).collect()
    };
    let originals = read(old_tip, &[end.new]);
    let mut results = read(end.new, &[old_tip, start.new]);
    results.retain(|result| {
        entries
            .iter()
            .any(|entry| entry.new == result.id && !entry.only_moves())
    });

    let mut targets = pair(&originals, &results);
    let folds = |entry: &Entry| matches!(entry.step(), Some("squash" | "fixup" | "continue" | "amend"));
    if entries.iter().any(folds) {
        fold(&originals, &results, &mut targets);
    }
    let rewrite = |(index, result): (usize, &Candidate)| {
        let replaced = originals.iter().zip(&targets).filter(|(_, it)| **it == Some(index));
        let replaced: Vec<_> = replaced.map(|(original, _)| original).collect();
        let parts: Option<Vec<_>> = replaced.iter().map(|original| original.lines.as_ref()).collect();
        let both = result.lines.as_ref().zip(parts);
        Rewrite {
            commit: result.id,
            replaced: replaced.iter().map(|original| original.id).collect(),
            same_change: both.is_none_or(|(lines, parts)| lines.is_made_of(&parts)),
        }
    };
    results.iter().enumerate().map(rewrite).collect()
}

/// Where the rebased branch was before. HEAD was elsewhere if the command named the branch.
fn old_tip(repository: &Repository, finish: &Entry) -> Option<Oid> {
    let branch = finish.detail.strip_prefix("returning to ")?;
    let entries = log::entries(repository, branch).ok()?;
    let is_this_rebase = |entry: &&Entry| entry.new == finish.new && entry.step() == Some("finish");
    Some(entries.iter().rfind(is_this_rebase)?.old)
}

/// For each original, the index of the result that is its copy. The surest signs are tried first.
fn pair(originals: &[Candidate], results: &[Candidate]) -> Vec<Option<usize>> {
    let signs: [fn(&Candidate, &Candidate) -> bool; 5] = [
        |a, b| a.authorship == b.authorship && a.has_same_lines(b),
        |a, b| a.has_same_lines(b),
        |a, b| a.authorship == b.authorship && a.overlaps(b),
        |a, b| a.authorship == b.authorship,
        |a, b| a.authored_at == b.authored_at && a.overlaps(b),
    ];
    let mut targets = vec![None; originals.len()];
    let mut is_taken = vec![false; results.len()];
    for sign in signs {
        for (original, target) in originals.iter().zip(&mut targets).filter(|(_, it)| it.is_none()) {
            *target = (0..results.len()).find(|index| !is_taken[*index] && sign(original, &results[*index]));
            if let Some(index) = *target {
                is_taken[index] = true;
            }
        }
    }
    targets
}

/// Finds the result that each original with no copy was squashed into. One that was dropped has none.
fn fold(originals: &[Candidate], results: &[Candidate], targets: &mut [Option<usize>]) {
    let is_plain_copy = |index: usize| {
        let mut pairs = originals.iter().zip(&*targets);
        pairs.any(|(original, target)| *target == Some(index) && original.has_same_lines(&results[index]))
    };
    let mut grown: Vec<_> = (0..results.len()).filter(|index| !is_plain_copy(*index)).collect();
    for (position, original) in originals.iter().enumerate() {
        if targets[position].is_some() {
            continue;
        }
        let marked = original.subject.split_once("! ").map(|(_, subject)| subject);
        let by_subject = || (0..results.len()).find(|index| marked == Some(&results[*index].subject));
        let by_authorship = || (0..results.len()).find(|index| original.authorship == results[*index].authorship);
        let by_lines = || grown.iter().copied().find(|index| original.overlaps(&results[*index]));
        // A later commit of the squash may have undone all of its lines. It went into the commit before it, then.
        let by_order = || targets[..position].last()?.filter(|index| grown.contains(index));
        targets[position] = by_subject().or_else(by_lines).or_else(by_authorship).or_else(by_order);
        grown.extend(targets[position]);
    }
}
