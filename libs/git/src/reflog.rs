//! Which commits were made in this very worktree, and what it was bound to then. Only its own reflog can say.

use git2::{Oid, ReflogEntry, Repository};
use powercontext_proto::GitCommit;
use serde::{Deserialize, Serialize};

use super::commits::describe;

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
        with_entries(repository, Self::after)
    }

    fn after(entries: &[ReflogEntry]) -> Self {
        let last = |entry: &ReflogEntry| Self {
            count: entries.len(),
            last: format!("{}..{}", entry.id_old(), entry.id_new()),
            time: time(entry),
        };
        entries.last().map(last).unwrap_or_default()
    }

    /// How many of today's entries lie before it.
    fn locate(&self, entries: &[ReflogEntry]) -> usize {
        let earlier = &entries[..self.count.min(entries.len())];
        let is_ours =
            |count: &usize| time(&earlier[count - 1]) == self.time && Self::after(&earlier[..*count]).last == self.last;
        (1..=earlier.len())
            .rev()
            .find(is_ours)
            .unwrap_or_else(|| earlier.iter().take_while(|entry| time(entry) < self.time).count())
    }
}

fn time(entry: &ReflogEntry) -> i64 {
    entry.committer().when().seconds()
}

/// Shows `read` the entries, oldest first.
fn with_entries<T>(repository: &Repository, read: impl FnOnce(&[ReflogEntry]) -> T) -> Result<T, git2::Error> {
    // libgit2 creates a reflog that it is asked to read and does not find.
    if !repository.reference_has_log("HEAD")? {
        return Ok(read(&[]));
    }
    let reflog = repository.reflog("HEAD")?;
    Ok(read(&reflog.iter().rev().collect::<Vec<_>>()))
}

#[derive(Default)]
pub struct Own {
    /// Each commit made while the worktree was bound, with that Scope.
    pub commits: Vec<(Oid, String)>,
    /// Commits that an amend replaced with one that would not be recognized as their copy.
    pub amended: Vec<GitCommit>,
    pub end: Position,
}

pub fn read(repository: &Repository, since: &Position, spans: &[Span]) -> Result<Own, git2::Error> {
    with_entries(repository, |entries| {
        let starts: Vec<_> = spans.iter().map(|span| span.from.locate(entries)).collect();
        let mut own = Own {
            end: Position::after(entries),
            ..Default::default()
        };
        for (index, entry) in entries.iter().enumerate().skip(since.locate(entries)) {
            let action = entry.message_bytes().unwrap_or_default();
            if action.starts_with(b"commit (amend)") {
                own.commits.retain(|(id, _)| *id != entry.id_old());
                own.amended
                    .extend(rewritten(repository, entry).filter(|_| since.count > 0));
            }
            let span = spans.iter().zip(&starts).rfind(|(_, start)| **start <= index);
            if let Some(scope_id) = span
                .filter(|_| action.starts_with(b"commit"))
                .and_then(|(span, _)| span.scope_id.clone())
            {
                own.commits.push((entry.id_new(), scope_id));
            }
        }
        own
    })
}

/// The commits that were made in this worktree since then, oldest first.
pub fn made_since(repository: &Repository, since: &Position) -> Result<Vec<Oid>, git2::Error> {
    with_entries(repository, |entries| {
        let later = entries[since.locate(entries)..].iter();
        let made = later.filter(|entry| {
            entry
                .message_bytes()
                .is_some_and(|action| action.starts_with(b"commit"))
        });
        made.map(ReflogEntry::id_new).collect()
    })
}

fn rewritten(repository: &Repository, entry: &ReflogEntry) -> Option<GitCommit> {
    let (old, new) = (
        describe(&repository.find_commit(entry.id_old()).ok()?),
        describe(&repository.find_commit(entry.id_new()).ok()?),
    );
    ((&old.author, old.authored_at, &old.subject) != (&new.author, new.authored_at, &new.subject)).then_some(old)
}
