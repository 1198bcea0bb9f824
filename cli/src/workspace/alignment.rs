//! The commit that a Handoff names, and where this checkout stands beside it. Branch names play no part in that.

use git2::{Branch, Oid, Repository};
use powercontext_git as git;
use powercontext_model::text::clip;
use powercontext_proto::{Alignment, Checkout};
use serde::Serialize;

use super::{Workspace, equivalence};

pub const LISTED_COMMITS: usize = 10;

/// This checkout beside a Handoff's.
#[derive(Default, Serialize)]
pub struct Comparison {
    #[serde(skip)]
    pub alignment: Alignment,
    /// Why the alignment is unknown.
    pub reason: Option<&'static str>,
    pub handoff_commit: Option<String>,
    pub handoff_branch: Option<String>,
    pub handoff_pushed: Option<bool>,
    /// Files that the sender had not committed.
    pub uncommitted_files: Option<i64>,
    /// The commit here that holds the Handoff's change, after a rebase, an amend or a squash.
    pub equivalent_commit: Option<String>,
    pub head: Option<String>,
    pub ahead: usize,
    pub behind: usize,
    /// The newest of the commits that this checkout is ahead by.
    pub commits_since: Vec<Commit>,
}

#[derive(Clone, Serialize)]
pub struct Commit {
    pub sha: String,
    pub subject: String,
}

impl From<git2::Commit<'_>> for Commit {
    fn from(commit: git2::Commit<'_>) -> Self {
        Self {
            sha: commit.id().to_string(),
            subject: git::subject(&commit),
        }
    }
}

impl Workspace {
    /// `None` without Git, or before the first commit.
    pub fn checkout(&self) -> Option<Checkout> {
        self.git(|repository| {
            let commit = head(repository)?;
            let files = git::changed_files(repository, self.subpath()).ok();
            Some(Checkout {
                commit: commit.to_string(),
                branch: branch(repository),
                uncommitted_files: files.map(|count| count as i64),
                pushed: is_pushed(repository, commit),
            })
        })?
    }

    pub fn compare(&self, sender: Option<&Checkout>) -> Comparison {
        let head = self.git(head).flatten();
        let mut comparison = Comparison {
            alignment: Alignment::Unknown,
            head: head.map(|head| head.to_string()),
            ..Default::default()
        };
        let Some(sender) = sender else {
            comparison.reason = Some("the Handoff names no commit");
            return comparison;
        };
        comparison.handoff_commit = Some(sender.commit.clone());
        comparison.handoff_branch = sender.branch.clone();
        comparison.handoff_pushed = sender.pushed;
        comparison.uncommitted_files = sender.uncommitted_files;
        let related = head.and_then(|head| self.git(|repository| comparison.relate(repository, head, &sender.commit)));
        match related {
            None => comparison.reason = Some("this folder has no Git commit to compare"),
            Some(Err(_)) => comparison.reason = Some("the history cannot be read"),
            Some(Ok(())) => {}
        }
        comparison
    }
}

impl Comparison {
    /// The alignment as it is shown. A missing commit is one of the reasons why it can be unknown.
    pub fn shown(&self) -> Alignment {
        match self.alignment {
            Alignment::CommitMissing => Alignment::Unknown,
            alignment => alignment,
        }
    }

    fn relate(&mut self, repository: &Repository, head: Oid, sent: &str) -> Result<(), git2::Error> {
        let Some(mut sent) = find(repository, sent) else {
            self.alignment = Alignment::CommitMissing;
            self.reason = Some("the Handoff's commit is not in this clone");
            return Ok(());
        };
        (self.ahead, self.behind) = repository.graph_ahead_behind(head, sent)?;
        if self.ahead > 0 && self.behind > 0 {
            if repository.is_shallow() {
                self.reason = Some("this clone's history is cut, so the two commits cannot be related");
                return Ok(());
            }
            if let Some(equivalent) = equivalence::find(repository, head, sent)? {
                sent = equivalent;
                self.equivalent_commit = Some(equivalent.to_string());
                (self.ahead, self.behind) = repository.graph_ahead_behind(head, equivalent)?;
            }
        }
        self.alignment = match (self.ahead, self.behind) {
            (0, 0) => Alignment::Aligned,
            (_, 0) => Alignment::Ahead,
            (0, _) => Alignment::Behind,
            _ => Alignment::Diverged,
        };
        if self.alignment == Alignment::Ahead {
            for commit in equivalence::only_in(repository, head, sent)?.take(LISTED_COMMITS) {
                self.commits_since.push(repository.find_commit(commit?)?.into());
            }
        }
        Ok(())
    }
}

pub(super) fn head(repository: &Repository) -> Option<Oid> {
    repository.head().ok()?.target()
}

/// The commit with this whole hash, if this clone has it.
pub(super) fn find(repository: &Repository, hash: &str) -> Option<Oid> {
    let id = Oid::from_str_ext(hash, repository.object_format()).ok()?;
    Some(repository.find_commit(id).ok()?.id())
}

/// `None` if HEAD is detached.
pub(super) fn branch(repository: &Repository) -> Option<String> {
    let head = repository.head().ok().filter(|head| head.is_branch())?;
    Some(clip(&String::from_utf8_lossy(head.shorthand_bytes()), 256))
}

/// As far as the last fetch or push shows. `None` for a repository with no remote.
fn is_pushed(repository: &Repository, commit: Oid) -> Option<bool> {
    if repository.remotes().ok()?.is_empty() {
        return None;
    }
    // The usual case spares a walk from every remote branch.
    let upstream = Branch::wrap(repository.head().ok()?).upstream();
    if upstream.is_ok_and(|upstream| upstream.get().is_remote() && upstream.get().target() == Some(commit)) {
        return Some(true);
    }
    let mut unpushed = repository.revwalk().ok()?;
    unpushed.push(commit).ok()?;
    unpushed.hide_glob("refs/remotes/*").ok()?;
    Some(unpushed.next().transpose().ok()?.is_none())
}

pub fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}
