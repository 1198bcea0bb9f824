//! The part of a scan that runs only if a branch has moved, or a commit was made.

use std::{cmp::Reverse, collections::BTreeSet, iter};

use git2::{Oid, Repository};
use powercontext_model::{
    Clock, Result,
    clock::{DAY, SECOND},
};
use powercontext_proto::{ActivityBatch, GitCommit, RecordedBatch, Replacement};

use super::{
    branches::Branches,
    cursor::Cursor,
    history::{BATCH, History, Reach},
    outbox::Outbox,
    worktrees::Worktrees,
};
use crate::{
    graph,
    likeness::Comparer,
    repository::failure,
    rewrite::{Rewrite, involved},
};

/// How many of its newest commits a scan computes patch ids for. A first scan has all of history to read besides.
const MOST_COMPARED: usize = 1000;
const MOST_COMPARED_AT_FIRST: usize = 100;
/// Nor does it compare commits that are this much older than its newest, as their merge bases lie far back.
const COMPARED_SECONDS: i64 = 180 * DAY / SECOND;

pub struct News<'a> {
    pub repository: &'a Repository,
    pub branches: &'a Branches,
    pub worktrees: &'a Worktrees,
    /// `None` if all of history is to be read.
    pub recorded: Option<&'a Cursor>,
    pub history: History<'a>,
    pub outbox: &'a mut Outbox,
}

impl News<'_> {
    /// Returns what may wait for the scan's last batch.
    pub fn send(&mut self, began_at: i64) -> Result<ActivityBatch> {
        let merged = self.take_default_branch(began_at)?;
        self.take_branches(&merged)?;
        self.take_unreachable()?;
        let (mut replacements, mut replies) = self.replacements()?;

        let mut batch = self.history.batch();
        while replacements.len() > BATCH {
            batch.replacements = replacements.drain(..BATCH).collect();
            self.outbox.send_partial(batch)?;
            batch = self.history.batch();
        }
        batch.replacements = replacements;
        if !self.history.withheld_a_subject {
            return Ok(batch);
        }
        self.outbox.send_partial(batch)?;
        replies.extend(self.outbox.replies()?);
        let untitled: BTreeSet<_> = replies.iter().flat_map(|reply| &reply.untitled).collect();
        let mut commits: Vec<_> = untitled.iter().filter_map(|sha| self.history.disclose(sha)).collect();
        let mut batch = self.history.batch();
        while commits.len() > BATCH {
            batch.commits = commits.drain(..BATCH).collect();
            self.outbox.send_partial(batch)?;
            batch = self.history.batch();
        }
        Ok(ActivityBatch { commits, ..batch })
    }

    /// Takes what has joined the default branch's first-parent line, and withdraws what has left it. Returns the tips
    /// that were merged into it.
    fn take_default_branch(&mut self, began_at: i64) -> Result<Vec<Oid>> {
        let repository = self.repository;
        let Some(default) = &self.branches.default else {
            return Ok(Vec::new());
        };
        let tip = repository.find_commit(default.tip).map_err(failure)?;
        let old_tip = self
            .recorded
            .and_then(|old| graph::parse(repository, old.shipped.as_ref()?));
        let Some(old_tip) = old_tip.and_then(|id| repository.find_commit(id).ok()) else {
            let line = iter::successors(Some(Ok(tip)), |commit: &Result<git2::Commit, _>| {
                Some(repository.find_commit(commit.as_ref().ok()?.parent_ids().next()?))
            });
            return self.history.take_shipped(line, default, began_at, self.outbox);
        };
        let change = graph::line_change(tip, old_tip);
        for ids in change.removed.chunks(BATCH) {
            let commits = ids.iter().filter_map(|id| repository.find_commit(*id).ok());
            let unshipped = commits.map(|commit| GitCommit {
                subject: None,
                ..self.history.describe(&commit)
            });
            self.outbox.send_partial(ActivityBatch {
                unshipped: unshipped.collect(),
                ..Default::default()
            })?;
        }
        let line = change.added.iter().map(|id| repository.find_commit(*id));
        self.history.take_shipped(line, default, began_at, self.outbox)
    }

    /// A commit that has been pushed since the last scan is taken again, since its subject may have been withheld.
    fn take_branches(&mut self, merged: &[Oid]) -> Result<()> {
        let Branches { pushed, local, .. } = self.branches;
        let Some(old) = self.recorded else {
            let is_pushed = self.branches.default.as_ref().is_some_and(|default| default.is_pushed);
            let (with_pushed, with_local) = if is_pushed {
                (merged, &[][..])
            } else {
                (&[][..], merged)
            };
            self.history
                .take_all(&[with_pushed, pushed].concat(), Reach::Pushed, self.outbox)?;
            return self
                .history
                .take_all(&[with_local, local].concat(), Reach::Local, self.outbox);
        };
        let tips = self.branches.all();
        let mut recorded = old.pushed.resolve(self.repository, &tips);
        self.history.take_new(pushed, &recorded, Reach::Pushed, self.outbox)?;
        recorded.extend(pushed);
        recorded.extend(old.local.resolve(self.repository, &tips));
        self.history.take_new(local, &recorded, Reach::Local, self.outbox)
    }

    /// Takes the commits that no branch leads to any more, if they carry a Scope or link a rewrite to its original.
    fn take_unreachable(&mut self) -> Result<()> {
        let Worktrees { made, rewrites, .. } = self.worktrees;
        let rewritten = involved(rewrites);
        let wanted = made
            .iter()
            .filter(|(id, scope)| scope.is_some() || rewritten.contains(id));
        let mut commits: Vec<_> = wanted
            .filter_map(|(id, _)| self.repository.find_commit(*id).ok())
            .collect();
        commits.sort_by_key(|commit| Reverse((commit.time().seconds(), commit.id())));
        for commit in commits {
            self.history.take(&commit, Reach::Local, self.outbox)?;
        }
        Ok(())
    }

    /// What the reflogs and the patch ids say replaces what. Also returns the replies that it had to wait for.
    fn replacements(&mut self) -> Result<(Vec<Replacement>, Vec<RecordedBatch>)> {
        let (tips, default_tips) = (self.branches.all(), self.branches.default_tips());
        let comparer = Comparer {
            repository: self.repository,
            tips: &tips,
            default_tips: &default_tips,
        };
        let own = comparer.likenesses(&self.newest());
        let (mut replies, mut judged) = (Vec::new(), Vec::new());
        if !own.is_empty() {
            self.outbox.send_partial(ActivityBatch {
                likenesses: own.clone(),
                ..Default::default()
            })?;
            replies = self.outbox.replies()?;
            let found = replies.last().map_or(&[][..], |reply| &reply.likenesses);
            judged = comparer.judge(&own, found, &involved(&self.worktrees.rewrites));
        }
        let replacement = |rewrite: &Rewrite| Replacement {
            sha: rewrite.commit.to_string(),
            replaced: rewrite.replaced.iter().map(Oid::to_string).collect(),
            same_change: rewrite.same_change,
        };
        let rewrites = self.worktrees.rewrites.iter().chain(&judged);
        Ok((rewrites.map(replacement).collect(), replies))
    }

    /// The commits that are worth comparing.
    fn newest(&mut self) -> Vec<Oid> {
        let most = match self.recorded {
            Some(_) => MOST_COMPARED,
            None => MOST_COMPARED_AT_FIRST,
        };
        let taken = &mut self.history.taken;
        taken.sort_by_key(|(time, _)| Reverse(*time));
        // One commit that is dated in the future must not put all the others out of range.
        let latest = taken.first().map_or(0, |(time, _)| *time);
        let since = latest.min(Clock::default().now() / SECOND) - COMPARED_SECONDS;
        let recent = taken.iter().take(most).filter(|(time, _)| *time >= since);
        recent.map(|(_, id)| *id).collect()
    }
}
