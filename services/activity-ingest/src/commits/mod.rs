//! Commits as events: each has one visible row in a tree, however many clones report it.

mod history;

use std::collections::BTreeSet;

pub use history::History;
use powercontext_model::{Result, clock::SECOND, digest};
use powercontext_proto::{ActivityEvent, ActivityRef, ActivitySource, Agent, GitCommit, TimeBasis, VcsContext};

use crate::{
    ledger::{CommitFacts, Entry, Ledger, Role, commit_twin},
    trees::Tree,
};

/// When a batch or an event arrived.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub now: i64,
    /// A time by which its commits had been made.
    pub existed_at: i64,
}

impl Arrival {
    /// Git rounds its times down to a second. The latest instant that fits keeps a commit that was made just after a
    /// Handoff after it.
    pub fn refine(self, git_time: i64) -> i64 {
        if git_time % SECOND == 0 {
            self.existed_at.clamp(git_time, git_time + SECOND - 1)
        } else {
            git_time
        }
    }
}

/// Makes entries of an adapter's commits. One is assigned only on an explicit signal that names a Scope of the tree.
pub async fn entries(commits: &[GitCommit], repository: &str, tree: &mut Tree, arrival: Arrival) -> Result<Vec<Entry>> {
    let bound = commits.iter().filter_map(|commit| commit.bound_scope_id.as_deref());
    tree.look_up(bound.collect()).await?;
    let names = commits.iter().filter_map(|commit| commit.trailer.as_deref());
    let names = tree.resolve(names.collect()).await?;
    let entry = |commit: &GitCommit| {
        let named = commit.trailer.as_ref().and_then(|name| names.get(name));
        let bound = commit.bound_scope_id.as_ref().filter(|id| tree.contains(id));
        let mut entry = unassigned(commit, repository, arrival);
        entry.facts.names_scope = named.is_some();
        if let Some(scope_id) = named.or(bound) {
            entry.assign(scope_id);
        }
        entry
    };
    Ok(commits.iter().map(entry).collect())
}

/// See `GitCommit::committed_at`.
pub fn twin_of(commit: &GitCommit) -> Vec<u8> {
    if commit.committed_at.is_some() {
        return commit_twin(&commit.sha);
    }
    let time = commit.authored_at.to_le_bytes();
    digest::key(&[commit.author().as_bytes(), &time, commit.subject().as_bytes()]).to_vec()
}

pub fn committed_at(commit: &GitCommit) -> i64 {
    commit.committed_at.unwrap_or(commit.authored_at)
}

fn unassigned(commit: &GitCommit, repository: &str, arrival: Arrival) -> Entry {
    let event = ActivityEvent {
        schema: ActivityEvent::SCHEMA.into(),
        trust: ActivityEvent::TRUST.into(),
        scope_id: repository.into(),
        assigned: Some(false),
        source: ActivitySource::GitCommit.into(),
        source_event_id: format!("{repository}:{}", commit.sha),
        source_ref: Some(ActivityRef {
            kind: "commit".into(),
            external_id: commit.sha.clone(),
            ..Default::default()
        }),
        occurred_at: Some(commit.authored_at),
        observed_at: Some(arrival.now),
        time_basis: TimeBasis::SourceReported.into(),
        title: commit.subject.clone(),
        agent: commit.author.clone().map(|label| Agent {
            provider: None,
            label: Some(label),
        }),
        vcs_context: commit.branch.clone().map(|branch| VcsContext {
            branch: Some(branch),
            head_revision: Some(commit.sha.clone()),
        }),
        ..Default::default()
    };
    let facts = CommitFacts {
        parent: commit.parent.as_deref().map(commit_twin),
        committed_at: Some(committed_at(commit)),
        made_at: Some(arrival.refine(committed_at(commit))),
        ..Default::default()
    };
    Entry {
        facts,
        ..Entry::new(event, twin_of(commit), arrival.refine(commit.authored_at))
    }
}

/// Reads what a tree has of these commits, and of the ones that replaced them.
///
/// A row belongs to the tree that its Scope is in today. So a project that is moved keeps its commits, and a fork that
/// is a project of its own counts them anew.
pub async fn load(ledger: &mut Ledger, tree: &mut Tree, mut wanted: BTreeSet<Vec<u8>>) -> Result<History> {
    let mut history = History::default();
    let mut asked = BTreeSet::new();
    while !wanted.is_empty() {
        let mut rows = ledger.twins(wanted.iter().map(Vec::as_slice).collect()).await?;
        // Places order the commits of one second, so those that are written again must keep their order.
        rows.sort_by_key(|row| row.place);
        asked.append(&mut wanted);
        tree.look_up(rows.iter().map(|row| row.scope_id.as_str()).collect())
            .await?;
        for row in rows.into_iter().filter(|row| tree.contains(&row.scope_id)) {
            let successor = row.entry.facts.replaced_by.clone();
            wanted.extend(successor.filter(|twin| !asked.contains(twin)));
            history.load(row);
        }
    }
    Ok(history)
}

/// Writes what has changed. Returns how many of the commits are new, and count.
pub async fn save(ledger: &mut Ledger, history: &History) -> Result<i64> {
    let changed: Vec<_> = history.commits().iter().filter(|commit| commit.is_changed()).collect();
    for row in changed.iter().filter_map(|commit| commit.stored.as_ref()) {
        ledger.hide(row).await?;
    }
    let entries: Vec<_> = changed.iter().map(|commit| &commit.entry).collect();
    ledger.insert(&entries, Role::Commit).await?;
    let new = changed.iter().filter(|commit| commit.stored.is_none());
    Ok(new.filter(|commit| commit.entry.replaced_at.is_none()).count() as i64)
}
