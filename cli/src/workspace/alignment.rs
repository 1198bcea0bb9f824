//! The commit that a Handoff cites, and where this checkout stands beside it. Branch names play no part.

use git2::{Oid, Repository};
use powercontext_git as git;
use powercontext_proto::{CaptureSourceRequest, HandoffContent};
use serde::Serialize;
use serde_json::json;

use super::Workspace;

const PREFIX: &str = "git-commit:";
const LISTED_COMMITS: usize = 10;

/// A checkout's state as evidence. The Source's id says it all, so a receiver need not read the Source.
pub struct Checkout {
    pub commit: String,
    /// `None` if the working tree could not be read.
    pub uncommitted_files: Option<usize>,
}

impl Checkout {
    pub fn source(&self, scope_id: &str) -> CaptureSourceRequest {
        let Self {
            commit,
            uncommitted_files,
        } = self;
        let suffix = match uncommitted_files {
            Some(0) => String::new(),
            Some(count) => format!("+{count}"),
            None => "+?".into(),
        };
        let content =
            json!({"kind": "git-commit", "commit": commit, "uncommitted_files": uncommitted_files}).to_string();
        CaptureSourceRequest {
            scope_id: scope_id.into(),
            source_id: format!("{PREFIX}{commit}{suffix}"),
            content,
            metadata: None,
        }
    }

    fn cited_by(content: &HandoffContent) -> Option<Self> {
        let id = content
            .citations()
            .into_iter()
            .find_map(|citation| citation.source_ref.as_ref()?.source_id.strip_prefix(PREFIX))?;
        let (commit, files) = id.split_once('+').unwrap_or((id, "0"));
        let is_whole = [40, 64].contains(&commit.len()) && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        Some(Self {
            commit: is_whole.then(|| commit.into())?,
            uncommitted_files: files.parse().ok(),
        })
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Alignment {
    Aligned,
    Ahead,
    Behind,
    Diverged,
    #[default]
    Unknown,
}

#[derive(Default, Serialize)]
pub struct Standing {
    #[serde(skip)]
    pub alignment: Alignment,
    /// Why the alignment is unknown.
    pub reason: Option<&'static str>,
    pub handoff_commit: Option<String>,
    /// Files that the sender had not committed.
    pub uncommitted_files: Option<usize>,
    pub head: Option<String>,
    pub ahead: usize,
    pub behind: usize,
    /// The newest of the commits that this checkout is ahead by.
    pub commits_since: Vec<Commit>,
}

#[derive(Serialize)]
pub struct Commit {
    pub sha: String,
    pub subject: String,
}

impl Workspace {
    fn head(&self) -> Option<Oid> {
        self.git(|repository| repository.head().ok()?.target())?
    }

    /// `None` without Git, or before the first commit.
    pub fn checkout(&self) -> Option<Checkout> {
        let commit = self.head()?.to_string();
        Some(Checkout {
            commit,
            uncommitted_files: self
                .git(|repository| git::changed_files(repository, self.subpath()))?
                .ok(),
        })
    }

    pub fn standing(&self, content: &HandoffContent) -> Standing {
        let (cited, head) = (Checkout::cited_by(content), self.head());
        let mut standing = Standing {
            handoff_commit: cited.as_ref().map(|cited| cited.commit.clone()),
            uncommitted_files: cited.as_ref().and_then(|cited| cited.uncommitted_files),
            head: head.map(|head| head.to_string()),
            ..Default::default()
        };
        standing.reason = match (cited, head) {
            (None, _) => Some("the Handoff names no commit"),
            (_, None) => Some("this folder has no Git commit to compare"),
            (Some(cited), Some(head)) => self
                .git(|repository| compare(repository, head, &cited.commit, &mut standing).err())
                .flatten(),
        };
        standing
    }
}

fn compare(repository: &Repository, head: Oid, cited: &str, standing: &mut Standing) -> Result<(), &'static str> {
    let found = Oid::from_str_ext(cited, repository.object_format()).and_then(|id| repository.find_commit(id));
    let cited = found
        .map_err(|_| "the Handoff's commit is not in this clone; a fetch may bring it")?
        .id();
    (standing.ahead, standing.behind) = repository
        .graph_ahead_behind(head, cited)
        .map_err(|_| "the history cannot be read")?;
    standing.alignment = match (standing.ahead, standing.behind) {
        (0, 0) => Alignment::Aligned,
        (_, 0) => Alignment::Ahead,
        (0, _) => Alignment::Behind,
        _ if repository.is_shallow() => {
            return Err("this clone's history is cut, so the two commits cannot be related");
        }
        _ => Alignment::Diverged,
    };
    if standing.alignment == Alignment::Ahead {
        standing.commits_since = commits_between(repository, cited, head).unwrap_or_default();
    }
    Ok(())
}

fn commits_between(repository: &Repository, old: Oid, new: Oid) -> Result<Vec<Commit>, git2::Error> {
    let mut walk = repository.revwalk()?;
    walk.push(new)?;
    walk.hide(old)?;
    let describe = |id: Result<Oid, _>| {
        let commit = repository.find_commit(id?)?;
        Ok(Commit {
            sha: commit.id().to_string(),
            subject: String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into(),
        })
    };
    walk.take(LISTED_COMMITS).map(describe).collect()
}

pub fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}
