//! A reflog's entries, and positions among them that hold when Git expires old ones.

use git2::{Commit, Oid, Repository};
use serde::{Deserialize, Serialize};

/// One move of a reference.
pub struct Entry {
    pub old: Oid,
    pub new: Oid,
    /// In seconds.
    pub time: i64,
    /// The command, such as `commit (amend)` or `pull --rebase (pick)`.
    pub action: String,
    /// What follows it, such as a subject or `Fast-forward`.
    pub detail: String,
}

/// A reference's entries, oldest first.
pub fn entries(repository: &Repository, reference: &str) -> Result<Vec<Entry>, git2::Error> {
    // libgit2 creates a reflog that it is asked to read and does not find.
    if !repository.reference_has_log(reference)? {
        return Ok(Vec::new());
    }
    let read = |entry: git2::ReflogEntry| {
        let message = String::from_utf8_lossy(entry.message_bytes().unwrap_or(b""));
        let (action, detail) = message.split_once(": ").unwrap_or((&message, ""));
        Entry {
            old: entry.id_old(),
            new: entry.id_new(),
            time: entry.committer().when().seconds(),
            action: action.into(),
            detail: detail.into(),
        }
    };
    Ok(repository.reflog(reference)?.iter().rev().map(read).collect())
}

impl Entry {
    pub fn command(&self) -> &str {
        self.action.split(' ').next().unwrap_or(&self.action)
    }

    /// The word in parentheses that ends the action, such as `amend` or `start`.
    pub fn step(&self) -> Option<&str> {
        Some(self.action.strip_suffix(')')?.rsplit_once(" (")?.1)
    }

    /// Whether the command went to a commit that was there already.
    pub fn only_moves(&self) -> bool {
        let moving = [
            "", "checkout", "reset", "clone", "branch", "Branch", "fetch", "initial", "push", "update",
        ];
        let is_fast_forward = self.command() != "commit" && self.detail.to_lowercase().starts_with("fast-forward");
        moving.contains(&self.command())
            || is_fast_forward
            || matches!(self.step(), Some("start" | "finish" | "abort" | "reset"))
    }

    /// The commit that the command made, if it made one. Any tool may write a reflog, so the test is not the command's
    /// name: the commit must stand on the one before, or take its place.
    pub fn made<'r>(&self, repository: &'r Repository) -> Option<Commit<'r>> {
        if self.only_moves() || self.old == self.new {
            return None;
        }
        let commit = repository.find_commit(self.new).ok()?;
        let stands_on_old = commit.parent_ids().next() == Some(self.old);
        (stands_on_old || self.command() == "commit").then_some(commit)
    }
}

/// A place in HEAD's reflog. Git expires old entries, so a count alone would not hold.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Position {
    count: usize,
    /// The entry just before it.
    last: String,
    time: i64,
}

/// From this position on, the worktree was bound to this Scope, or to none.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Span {
    pub scope_id: Option<String>,
    pub from: Position,
}

impl Position {
    pub fn now(repository: &Repository) -> Result<Self, git2::Error> {
        Ok(Self::after(&entries(repository, "HEAD")?))
    }

    pub(crate) fn after(entries: &[Entry]) -> Self {
        let Some(last) = entries.last() else {
            return Self::default();
        };
        Self {
            count: entries.len(),
            last: format!("{}..{}", last.old, last.new),
            time: last.time,
        }
    }

    /// How many of today's entries lie before it.
    pub(crate) fn locate(&self, entries: &[Entry]) -> usize {
        let earlier = &entries[..self.count.min(entries.len())];
        let ends_here =
            |count: &usize| earlier[count - 1].time == self.time && Self::after(&earlier[..*count]).last == self.last;
        let found = (1..=earlier.len()).rev().find(ends_here);
        found.unwrap_or_else(|| earlier.iter().take_while(|entry| entry.time < self.time).count())
    }
}
