//! Work in this checkout that no Handoff describes. It is read from Git each time, and never stored.

use std::collections::HashSet;

use git2::{Oid, Repository};
use powercontext_git::{self as git, Position};
use powercontext_model::clock::SECOND;
use powercontext_proto::WorkState;
use serde::Serialize;

use super::{
    Workspace,
    alignment::{Commit, LISTED_COMMITS, branch, find, head},
};

const LISTED_FILES: usize = 10;
/// How far back from HEAD this worktree's own commits are looked for.
const DEEPEST: usize = 1000;

#[derive(Default, Serialize)]
pub struct Observed {
    pub branch: Option<String>,
    /// Since the Handoff, or else since the worktree was bound to the Scope.
    pub commit_count: usize,
    /// The newest of them.
    pub commits: Vec<Commit>,
    pub uncommitted_files: usize,
    /// The first of them, from the top of the repository.
    pub uncommitted_paths: Vec<String>,
    /// A part of the repository could not be read, so there may be more.
    pub incomplete: bool,
}

impl Observed {
    pub fn is_empty(&self) -> bool {
        self.commit_count == 0 && self.uncommitted_files == 0 && !self.incomplete
    }
}

impl Workspace {
    /// What this worktree has that the Scope's head, in `state`, does not describe. `None` without Git.
    pub fn observe(&self, scope_id: &str, state: &WorkState) -> Option<Observed> {
        self.git(|repository| {
            let mut observed = Observed {
                branch: branch(repository),
                ..Default::default()
            };
            match git::changed_paths(repository, self.subpath()) {
                Ok(paths) => {
                    observed.uncommitted_files = paths.len();
                    observed.uncommitted_paths = paths.into_iter().take(LISTED_FILES).collect();
                }
                Err(_) => observed.incomplete = true,
            }
            if let Some(bound_at) = self.bound_since(scope_id) {
                match own_commits(repository, bound_at, state) {
                    Ok(commits) => {
                        observed.commit_count = commits.len();
                        observed.commits = commits.into_iter().take(LISTED_COMMITS).map(Commit::from).collect();
                    }
                    Err(_) => observed.incomplete = true,
                }
            }
            observed
        })
    }

    /// When the worktree came to this Scope, unless it has gone to another since.
    pub fn bound_since(&self, scope_id: &str) -> Option<&Position> {
        let mut since = None;
        for span in self.spans().iter().rev() {
            match &span.scope_id {
                Some(bound) if bound == scope_id => since = Some(&span.from),
                Some(_) => break,
                None => {}
            }
        }
        since
    }
}

/// The commits that were made in this worktree after the Handoff and are still in its history, newest first.
fn own_commits<'a>(
    repository: &'a Repository,
    since: &Position,
    state: &WorkState,
) -> Result<Vec<git2::Commit<'a>>, git2::Error> {
    let made: HashSet<Oid> = git::made_since(repository, since)?.into_iter().collect();
    let times = made
        .iter()
        .filter_map(|id| Some(repository.find_commit(*id).ok()?.time().seconds()));
    let (Some(head), Some(oldest)) = (head(repository), times.min()) else {
        return Ok(Vec::new());
    };
    let oldest = state.recorded_at.map_or(oldest, |time| oldest.max(time / SECOND));
    let mut walk = repository.revwalk()?;
    walk.push(head)?;
    let handed_off = state
        .checkout
        .as_ref()
        .and_then(|checkout| find(repository, &checkout.commit));
    if let Some(commit) = handed_off {
        walk.hide(commit)?;
    }
    let mut commits = Vec::new();
    for id in walk.take(DEEPEST) {
        let commit = repository.find_commit(id?)?;
        if commit.time().seconds() < oldest {
            break;
        }
        if made.contains(&commit.id()) {
            commits.push(commit);
        }
    }
    Ok(commits)
}
