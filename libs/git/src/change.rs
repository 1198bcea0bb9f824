//! What a commit changes, in forms that survive a rebase. Only hashes come out of here.

use std::{
    collections::HashSet,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use git2::{Commit, Diff, DiffDelta, DiffOptions, ObjectType, Oid, Repository, Tree};

/// A larger change, or a larger file, is known by the ids of its blobs, and its lines are not read.
const MOST_FILES: usize = 300;
const MOST_BYTES: i64 = 1 << 20;

fn diff<'r>(repository: &'r Repository, old: Option<&Tree>, new: &Tree) -> Result<Diff<'r>, git2::Error> {
    let mut options = DiffOptions::new();
    // The lines around a change are often what a rebase alters.
    options.context_lines(0).max_size(MOST_BYTES);
    repository.diff_tree_to_tree(old, Some(new), Some(&mut options))
}

fn first_parents_tree<'r>(commit: &Commit<'r>) -> Result<Option<Tree<'r>>, git2::Error> {
    commit.parents().next().map(|parent| parent.tree()).transpose()
}

/// A file's path and its new blob.
fn outcome(delta: &DiffDelta) -> Vec<u8> {
    let file = delta.new_file();
    [file.path_bytes().unwrap_or(b""), file.id().as_bytes()].concat()
}

/// A hash of the change from one tree to another, without its line numbers and context. `None` if they are the same.
pub fn patch_id(repository: &Repository, old: &Tree, new: &Tree) -> Result<Option<Oid>, git2::Error> {
    id_of(&diff(repository, Some(old), new)?)
}

fn id_of(diff: &Diff) -> Result<Option<Oid>, git2::Error> {
    let files = diff.deltas().len();
    if files == 0 {
        return Ok(None);
    }
    let mut summary = Vec::new();
    if files <= MOST_FILES {
        summary.extend(diff.patchid(None)?.as_bytes());
    }
    // Of a binary file, Git's patch id takes only the name.
    for delta in diff.deltas() {
        if files > MOST_FILES || delta.flags().is_binary() {
            summary.extend(outcome(&delta));
        }
    }
    Oid::hash_object(ObjectType::Blob, &summary).map(Some)
}

/// The patch id of one commit. `None` if it is empty, or a partial clone lacks its content.
pub fn commit_patch_id(repository: &Repository, commit: &Commit) -> Option<Oid> {
    let old = first_parents_tree(commit).ok()?;
    id_of(&diff(repository, old.as_ref(), &commit.tree().ok()?).ok()?).ok()?
}

/// The lines that a change adds and removes, each hashed with its file's path.
#[derive(Default, PartialEq)]
pub struct Lines(HashSet<u64>);

impl Lines {
    /// `None` if a partial clone lacks the content.
    pub fn of(repository: &Repository, commit: &Commit) -> Option<Self> {
        Self::between(
            repository,
            first_parents_tree(commit).ok()?.as_ref(),
            &commit.tree().ok()?,
        )
    }

    pub fn between(repository: &Repository, old: Option<&Tree>, new: &Tree) -> Option<Self> {
        let diff = diff(repository, old, new).ok()?;
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut lines = HashSet::new();
        let mut with_lines = HashSet::new();
        if diff.deltas().len() <= MOST_FILES {
            let mut add = |delta: DiffDelta, _: Option<git2::DiffHunk>, line: git2::DiffLine| {
                let path = delta.new_file().path_bytes();
                lines.insert(hasher.hash_one((path, line.origin(), line.content())));
                with_lines.insert(hasher.hash_one(path));
                true
            };
            diff.foreach(&mut |_, _| true, None, None, Some(&mut add)).ok()?;
        }
        for delta in diff.deltas() {
            if !with_lines.contains(&hasher.hash_one(delta.new_file().path_bytes())) {
                lines.insert(hasher.hash_one(outcome(&delta)));
            }
        }
        Some(Self(lines))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether at least half of the smaller of two changes is in the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        let shared = self.0.intersection(&other.0).count();
        shared > 0 && 2 * shared >= self.0.len().min(other.0.len())
    }

    /// Whether this change has nothing that the parts do not have.
    pub fn is_made_of(&self, parts: &[&Self]) -> bool {
        match parts {
            [only] => self == *only,
            _ => self.0.iter().all(|line| parts.iter().any(|part| part.0.contains(line))),
        }
    }
}
