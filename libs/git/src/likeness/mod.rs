//! Recognizing rewrites that no reflog of this clone shows: a squash merge on a forge, a force push, a cherry-pick.
//!
//! Each new commit gets a few hashes that its copies would share. The service keeps them, and answers with the commits
//! that have the same, from any clone and any earlier scan. Whether one replaces the other is decided here, where
//! ancestry is known.

mod judge;

use std::collections::HashSet;

use git2::{Commit, Oid, Repository};
use powercontext_proto::{Likeness, LikenessKind};

use crate::{
    change,
    describe::{authorship, microseconds},
    graph,
};

/// A longer branch is not recognized in its squash.
const LONGEST_BRANCH: usize = 250;

/// Compares commits within a clone as it is now.
pub struct Comparer<'a> {
    pub repository: &'a Repository,
    pub tips: &'a [Oid],
    /// The default branch, local and remote.
    pub default_tips: &'a [Oid],
}

impl Comparer<'_> {
    /// The hashes of some new commits.
    pub fn likenesses(&self, commits: &[Oid]) -> Vec<Likeness> {
        let walk = graph::walk(self.repository, commits, self.default_tips);
        let off_default: HashSet<_> = walk.into_iter().flatten().map_while(Result::ok).collect();
        let mut likenesses = Vec::new();
        for commit in commits.iter().filter_map(|id| self.repository.find_commit(*id).ok()) {
            let on_default_branch = !off_default.contains(&commit.id());
            let likeness = |kind: LikenessKind, key: String, commits: &[Oid]| Likeness {
                sha: commit.id().to_string(),
                kind: kind.into(),
                key,
                committed_at: microseconds(commit.time()),
                on_default_branch,
                commits: commits.iter().map(Oid::to_string).collect(),
            };
            // A merge's difference from its first parent is its branch's change, and not its own.
            if commit.parent_count() <= 1 {
                likenesses.push(likeness(LikenessKind::Authorship, authorship(&commit), &[]));
                if let Some(id) = change::commit_patch_id(self.repository, &commit) {
                    likenesses.push(likeness(LikenessKind::Patch, id.to_string(), &[]));
                }
            }
            if !on_default_branch && let Some((id, commits)) = self.branch_up_to(&commit) {
                likenesses.push(likeness(LikenessKind::Branch, id.to_string(), &commits));
            }
        }
        likenesses
    }

    /// The patch id that a squash merge of this commit would have, and the commits in it, if there are several.
    fn branch_up_to(&self, commit: &Commit) -> Option<(Oid, Vec<Oid>)> {
        let repository = self.repository;
        let commits = graph::range(repository, commit.id(), self.default_tips, LONGEST_BRANCH)?;
        if commits.len() < 2 {
            return None;
        }
        let base = repository.merge_base_many(&[&[commit.id()], self.default_tips].concat());
        let base = repository.find_commit(base.ok()?).ok()?.tree().ok()?;
        let id = change::patch_id(repository, &base, &commit.tree().ok()?).ok()??;
        Some((id, commits))
    }
}
