//! One pass over a clone, from one cursor to the next.

mod branches;
mod cursor;
mod history;
mod news;
mod outbox;
mod removed;
mod worktrees;

use std::fs;

use branches::Branches;
use cursor::{Cursor, Tips};
use history::History;
use news::News;
pub use outbox::Outbox;
use powercontext_model::{Clock, Code, Result, clock::SECOND, digest, json};
use powercontext_proto::{ActivityBatch, Adapter, AdapterGap};
use worktrees::Reader;

use crate::{
    repository::{failure, open},
    target::Target,
};

/// Sends all but the last batch, and returns that one, which moves the cursor.
pub fn scan(target: &Target, adapter: &Adapter, outbox: &mut Outbox) -> Result<ActivityBatch> {
    let began_at = Clock::default().now();
    let repository = open(&target.folder)?;
    let repository =
        repository.ok_or_else(|| Code::ActivitySourceUnavailable.error("The folder is not in a Git repository."))?;
    // A cursor that cannot be read costs a full scan, which records nothing twice.
    let old: Cursor = serde_json::from_str(adapter.cursor()).unwrap_or_default();
    let reader = Reader {
        target,
        old: &old,
        scope_id: adapter.key.as_ref().map_or("", |key| &key.scope_id),
    };
    let mut worktrees = reader.read_all(&repository);
    let branches = Branches::read(&repository, &worktrees.heads, old.default_branch.as_deref()).map_err(failure)?;
    let unseen_scope_ids = removed::recover(&repository, &old, &branches.pushed, &mut worktrees);

    let shallow_roots = fs::read(repository.commondir().join("shallow")).ok();
    let mut cursor = Cursor {
        changed_at: old.changed_at,
        pushed: Tips::of(&branches.pushed),
        local: Tips::of(&branches.local),
        shipped: branches.default.as_ref().map(|default| default.tip.to_string()),
        default_branch: branches.default.as_ref().map(|default| default.name.clone()),
        shallow: shallow_roots.map(|roots| digest::hex_key(&[&roots])),
        worktrees: worktrees.cursors.clone(),
    };
    let is_first = old.changed_at.is_none() || old.shallow != cursor.shallow;
    let has_moved = (&old.pushed, &old.local, &old.shipped) != (&cursor.pushed, &cursor.local, &cursor.shipped);
    let mut batch = ActivityBatch::default();
    if is_first || has_moved || !worktrees.made.is_empty() {
        cursor.changed_at = Some(began_at / SECOND);
        let mut news = News {
            repository: &repository,
            branches: &branches,
            worktrees: &worktrees,
            recorded: if is_first { None } else { Some(&old) },
            history: History::new(&repository, target, &worktrees.made, branches.names.clone()),
            outbox,
        };
        batch = news.send(began_at)?;
        if news.history.is_cut {
            worktrees.gaps.insert(AdapterGap::HistoryCut);
        }
    }
    if repository.is_shallow() {
        worktrees.gaps.insert(AdapterGap::HistoryCut);
    }
    let cursor = json::write(&cursor)?;
    Ok(ActivityBatch {
        cursor: (cursor != adapter.cursor()).then_some(cursor),
        events: worktrees.dirty,
        replaces_current: true,
        gaps: worktrees.gaps.into_iter().map(i32::from).collect(),
        existed_at: target.existed_at,
        bound_scope_ids: worktrees.bound_scope_ids.into_iter().collect(),
        unseen_scope_ids: unseen_scope_ids.into_iter().collect(),
        superseded_instance_ids: target.bindings.values().map(|it| it.workspace_id.clone()).collect(),
        ..batch
    })
}
