//! Questions about the graph of commits.

use std::{collections::HashMap, path::Path};

use git2::{Commit, ErrorCode, Oid, Repository, Revwalk};

pub fn parse(repository: &Repository, sha: &str) -> Option<Oid> {
    Oid::from_str_ext(sha, repository.object_format()).ok()
}

/// The commits that `tips` reach and `hidden` do not, newest first.
pub fn walk<'r>(repository: &'r Repository, tips: &[Oid], hidden: &[Oid]) -> Result<Revwalk<'r>, git2::Error> {
    let mut walk = repository.revwalk()?;
    for tip in tips {
        walk.push(*tip)?;
    }
    for id in hidden {
        // One that has been pruned hides nothing. Its ancestors are then met again, which is harmless.
        walk.hide(*id).ok();
    }
    Ok(walk)
}

/// The commits that `tip` reaches and `hidden` do not, oldest first. `None` if there are over `most`, or some are gone.
pub fn range(repository: &Repository, tip: Oid, hidden: &[Oid], most: usize) -> Option<Vec<Oid>> {
    let mut walk = walk(repository, &[tip], hidden).ok()?;
    walk.set_sorting(git2::Sort::TOPOLOGICAL).ok()?;
    let mut commits = walk.take(most + 1).collect::<Result<Vec<_>, _>>().ok()?;
    commits.reverse();
    (commits.len() <= most).then_some(commits)
}

/// Whether one of `tips` is this commit, or descends from it.
pub fn is_reached(repository: &Repository, commit: Oid, tips: &[Oid]) -> bool {
    walk(repository, &[commit], tips).is_ok_and(|mut walk| walk.next().is_none())
}

/// How a branch's first-parent line has changed. Both lists are newest first.
#[derive(Default)]
pub struct LineChange {
    pub added: Vec<Oid>,
    pub removed: Vec<Oid>,
}

/// Follows the first parents of both tips until they meet. A walk that hides `old` would not do: after a merge in the
/// other direction the old tip is still an ancestor, and no longer on the line.
pub fn line_change(new: Commit, old: Commit) -> LineChange {
    let mut heads = [Some(new), Some(old)];
    let mut lines = [Vec::new(), Vec::new()];
    let mut depths = HashMap::new();
    loop {
        // The later commit goes first. Where times are equal the sides take turns, so that neither runs to the root.
        let priority = |side: usize| Some((heads[side].as_ref()?.time().seconds(), lines[1 - side].len()));
        let side = usize::from(priority(1) > priority(0));
        let Some(commit) = heads[side].take() else { break };
        if let Some(depth) = depths.insert(commit.id(), lines[side].len()) {
            lines[1 - side].truncate(depth);
            break;
        }
        lines[side].push(commit.id());
        heads[side] = commit.parent(0).ok();
    }
    let [added, removed] = lines;
    LineChange { added, removed }
}

/// As in `git log -- PATH`: the folder differs from that of each of the first `parents` parents.
pub fn touches(commit: &Commit, subpath: &str, parents: usize) -> Result<bool, git2::Error> {
    let folder = |commit: &Commit| match commit.tree()?.get_path(Path::new(subpath)) {
        Ok(entry) => Ok(Some(entry.id())),
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        Err(error) => Err(error),
    };
    let own = folder(commit)?;
    if commit.parent_count() == 0 {
        return Ok(own.is_some());
    }
    for parent in commit.parents().take(parents) {
        if folder(&parent)? == own {
            return Ok(false);
        }
    }
    Ok(true)
}
