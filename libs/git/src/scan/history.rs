//! Walking the commits that are new since the last scan, and sending them in batches.

use std::{
    collections::{HashMap, HashSet},
    mem,
};

use git2::{Commit, Mailmap, Oid, Repository};
use powercontext_model::Result;
use powercontext_proto::{ActivityBatch, GitCommit};

use super::{branches::DefaultBranch, outbox::Outbox};
use crate::{
    describe::{describe, prose},
    graph,
    repository::failure,
    target::{Audience, Target},
};

pub const BATCH: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Pushed,
    Local,
}

pub struct History<'a> {
    repository: &'a Repository,
    target: &'a Target,
    made: &'a HashMap<Oid, Option<String>>,
    mailmap: Option<Mailmap>,
    /// A branch for each commit that is yet to be visited, handed down from child to parent.
    branches: HashMap<Oid, String>,
    seen: HashSet<Oid>,
    /// The commits that were taken, with their committer times.
    pub taken: Vec<(i64, Oid)>,
    /// Those that are not sent yet, newest first.
    pending: Vec<GitCommit>,
    pub withheld_a_subject: bool,
    withheld_branches: HashMap<Oid, String>,
    /// A partial clone lacked a tree that was needed.
    pub is_cut: bool,
}

impl<'a> History<'a> {
    pub fn new(
        repository: &'a Repository,
        target: &'a Target,
        made: &'a HashMap<Oid, Option<String>>,
        branches: HashMap<Oid, String>,
    ) -> Self {
        Self {
            repository,
            target,
            made,
            mailmap: repository.mailmap().ok(),
            branches,
            seen: HashSet::new(),
            taken: Vec::new(),
            pending: Vec::new(),
            withheld_a_subject: false,
            withheld_branches: HashMap::new(),
            is_cut: false,
        }
    }

    pub fn describe(&self, commit: &Commit) -> GitCommit {
        describe(commit, self.mailmap.as_ref())
    }

    /// Takes commits of the default branch's first-parent line, newest first. Returns the tips that they merged.
    pub fn take_shipped<'r>(
        &mut self,
        line: impl Iterator<Item = Result<Commit<'r>, git2::Error>>,
        default: &DefaultBranch,
        began_at: i64,
        outbox: &mut Outbox,
    ) -> Result<Vec<Oid>> {
        let reach = if default.is_pushed { Reach::Pushed } else { Reach::Local };
        let mut merged = Vec::new();
        // Counting down from the scan's own time puts these after all that earlier scans sent.
        for (commit, order) in line.zip((0..=began_at).rev()) {
            let commit = commit.map_err(failure)?;
            self.seen.insert(commit.id());
            self.branches.insert(commit.id(), default.name.clone());
            merged.extend(commit.parent_ids().skip(1));
            let admitted = self.admit(&commit, reach, Some(order));
            self.pending.extend(admitted);
            self.send_if_full(outbox)?;
        }
        Ok(merged)
    }

    /// Takes every commit that `tips` reach. With nothing to leave out, following parents reads each commit once, where
    /// libgit2's walk would read it twice.
    pub fn take_all(&mut self, tips: &[Oid], reach: Reach, outbox: &mut Outbox) -> Result<()> {
        let mut waiting = tips.to_vec();
        while let Some(id) = waiting.pop() {
            if !self.seen.contains(&id) {
                let commit = self.repository.find_commit(id).map_err(failure)?;
                waiting.extend(commit.parent_ids());
                self.take(&commit, reach, outbox)?;
            }
        }
        Ok(())
    }

    /// Takes the commits that `tips` reach and `recorded` do not.
    pub fn take_new(&mut self, tips: &[Oid], recorded: &[Oid], reach: Reach, outbox: &mut Outbox) -> Result<()> {
        let known: HashSet<_> = recorded.iter().collect();
        let moved: Vec<_> = tips.iter().copied().filter(|tip| !known.contains(tip)).collect();
        if moved.is_empty() {
            return Ok(());
        }
        for id in graph::walk(self.repository, &moved, recorded).map_err(failure)? {
            let commit = id.and_then(|id| self.repository.find_commit(id));
            self.take(&commit.map_err(failure)?, reach, outbox)?;
        }
        Ok(())
    }

    pub fn take(&mut self, commit: &Commit, reach: Reach, outbox: &mut Outbox) -> Result<()> {
        if self.seen.insert(commit.id()) {
            let admitted = self.admit(commit, reach, None);
            self.pending.extend(admitted);
        }
        self.send_if_full(outbox)
    }

    /// Describes a commit for its audience, unless it leaves the project's folder alone.
    fn admit(&mut self, commit: &Commit, reach: Reach, shipped_order: Option<i64>) -> Option<GitCommit> {
        let branch = self.branches.remove(&commit.id());
        if let Some((branch, parent)) = branch.as_ref().zip(commit.parent_ids().next()) {
            self.branches.entry(parent).or_insert_with(|| branch.clone());
        }
        if let Some(subpath) = &self.target.subpath {
            // A merge ships what it adds to its first parent.
            let parents = if shipped_order.is_some() { 1 } else { usize::MAX };
            let touches = graph::touches(commit, subpath, parents);
            self.is_cut |= touches.is_err();
            if !matches!(touches, Ok(true)) {
                return None;
            }
        }
        self.taken.push((commit.time().seconds(), commit.id()));
        let mut described = GitCommit {
            bound_scope_id: self.made.get(&commit.id()).cloned().flatten(),
            branch: branch.and_then(|name| prose(&name, 256)),
            shipped_order,
            ..self.describe(commit)
        };
        // Only the service can tell whether a commit is assigned. It asks for the subject if so.
        if self.target.audience == Audience::Server && reach == Reach::Local {
            self.withheld_a_subject = true;
            self.withheld_branches
                .extend(described.branch.take().map(|name| (commit.id(), name)));
            described.subject = None;
        }
        Some(described)
    }

    /// A commit in full, for a service that has found it to be assigned.
    pub fn disclose(&self, sha: &str) -> Option<GitCommit> {
        let commit = self.repository.find_commit(graph::parse(self.repository, sha)?).ok()?;
        Some(GitCommit {
            branch: self.withheld_branches.get(&commit.id()).cloned(),
            ..self.describe(&commit)
        })
    }

    /// The commits that are not sent yet, oldest first.
    pub fn batch(&mut self) -> ActivityBatch {
        let mut commits = mem::take(&mut self.pending);
        commits.reverse();
        ActivityBatch {
            commits,
            existed_at: self.target.existed_at,
            ..Default::default()
        }
    }

    fn send_if_full(&mut self, outbox: &mut Outbox) -> Result<()> {
        if self.pending.len() < BATCH {
            return Ok(());
        }
        outbox.send_partial(self.batch())
    }
}
