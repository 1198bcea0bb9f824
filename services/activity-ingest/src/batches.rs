//! An adapter's batch: its events and its cursor, stored together or not at all.

use std::{collections::BTreeSet, mem};

use powercontext_model::{Code, Result, clock::SECOND};
use powercontext_proto::{
    ActivityBatch, ActivityEvent, ActivitySource, Adapter, AdapterKey, RecordedBatch, Replacement,
};
use serde_json::json;

use crate::{
    Service, adapters,
    commits::{self, Arrival, History},
    coverage, events,
    ledger::{CURRENT, Entry, Ledger, commit_twin},
    likenesses, shipped,
    trees::Tree,
};

pub async fn record(service: &Service, mut batch: ActivityBatch) -> Result<RecordedBatch> {
    let key = adapters::required(batch.adapter.take())?;
    let mut tree = service.tree_of(&key.scope_id).await?;
    let now = service.clock.now();
    let arrival = Arrival {
        now,
        existed_at: batch.existed_at.unwrap_or(now),
    };
    let mut events = prepare_events(mem::take(&mut batch.events), &key, &mut tree, arrival).await?;
    let commits = commits::entries(&batch.commits, &key.scope_id, &mut tree, arrival).await?;
    tree.look_up(batch.unseen_scope_ids.iter().map(String::as_str).collect())
        .await?;

    let mut ledger = Ledger::open(&service.db, &tree.root).await?;
    ledger.check_open(&tree.root).await?;
    let mut adapter = admit(&mut ledger, &key, batch.expected_version).await?;
    if batch.replaces_current {
        replace_current(&mut ledger, &key, &mut events).await?;
    }
    let recorded_events = events::add(&mut ledger, &mut tree, events).await?;
    let history = take_commits(&mut ledger, &mut tree, &key.scope_id, &batch, commits).await?;
    let recorded_commits = commits::save(&mut ledger, &history).await?;
    shipped::update(&mut ledger, &key.scope_id, &batch, &history, now).await?;
    let likenesses = likenesses::exchange(&mut ledger.transaction, &key.scope_id, &batch.likenesses).await?;
    for scope_id in batch.unseen_scope_ids.iter().filter(|id| tree.contains(id)) {
        ledger.cursors(scope_id).await?.unseen_before = arrival.existed_at.min(now);
    }

    let old_cursor = adapter.cursor.clone();
    adapter.version += 1;
    adapter.cursor = batch.cursor.or(adapter.cursor);
    if batch.error.is_some() {
        adapter.last_error = batch.error;
        adapter.last_error_at = Some(now);
    } else if !batch.partial {
        adapter.last_error = None;
        adapter.last_success_at = Some(now);
        adapter.gaps = batch.gaps;
        adapter.bound_scope_ids = batch.bound_scope_ids;
        retire_others(&mut ledger, &key, &batch.superseded_instance_ids, now).await?;
    }
    adapters::save(&mut ledger.transaction, &tree.root, &adapter, old_cursor.as_deref()).await?;
    ledger.commit().await?;
    Ok(RecordedBatch {
        adapter: Some(adapter),
        recorded: recorded_events + recorded_commits,
        likenesses,
        untitled: untitled(&history),
    })
}

/// The adapter, if it may record and no other scan has overtaken this one.
async fn admit(ledger: &mut Ledger, key: &AdapterKey, expected_version: i64) -> Result<Adapter> {
    let adapter = adapters::with_cursor(&mut ledger.transaction, key).await?;
    let Some(adapter) = adapter.filter(|adapter| adapter.authorized) else {
        return Err(Code::ActivityPermissionRequired.at("adapter", "is not authorized for this Scope"));
    };
    if adapter.version != expected_version {
        let error = Code::AdapterConflict.at("expected_version", "is stale: another scan has moved the cursor");
        return Err(error.with(json!({"current_version": adapter.version})));
    }
    Ok(adapter)
}

async fn prepare_events(
    events: Vec<ActivityEvent>,
    key: &AdapterKey,
    tree: &mut Tree,
    arrival: Arrival,
) -> Result<Vec<Entry>> {
    tree.look_up(events.iter().map(|event| event.scope_id.as_str()).collect())
        .await?;
    let mut entries = Vec::new();
    for (index, mut event) in events.into_iter().enumerate() {
        let field = format!("events[{index}]");
        if !tree.contains(&event.scope_id) {
            if event.source() != ActivitySource::GitWorktree {
                return Err(
                    Code::ScopeNotFound.at(&format!("{field}.scope_id"), "names no Scope of the adapter's tree")
                );
            }
            // One worktree of a clone may be bound to another project, or in another store.
            event.scope_id.clone_from(&key.scope_id);
            event.assigned = Some(false);
        }
        let mut entry = events::prepare(event, arrival).map_err(|violation| violation.within(&field))?;
        if entry.happened_at == CURRENT {
            entry.twin = adapters::current_twin(key);
        }
        entries.push(entry);
    }
    Ok(entries)
}

/// Hides the adapter's `current_only` events, but for those that `new` repeats. They are taken out of `new` instead, so
/// that a scan with no news changes no report.
async fn replace_current(ledger: &mut Ledger, key: &AdapterKey, new: &mut Vec<Entry>) -> Result<()> {
    let content = |event: &ActivityEvent| ActivityEvent {
        event_id: String::new(),
        source_event_id: String::new(),
        observed_at: None,
        ..event.clone()
    };
    let rows = ledger.twins(vec![&adapters::current_twin(key)]).await?;
    for row in rows.iter().filter(|row| row.is_visible()) {
        let said = content(&row.entry.event);
        match new.iter().position(|entry| content(&entry.event) == said) {
            Some(repeated) => drop(new.remove(repeated)),
            None => ledger.hide(row).await?,
        }
    }
    Ok(())
}

/// What the tree knows of the batch's commits, once it has taken in what the batch says of them.
async fn take_commits(
    ledger: &mut Ledger,
    tree: &mut Tree,
    repository: &str,
    batch: &ActivityBatch,
    entries: Vec<Entry>,
) -> Result<History> {
    if !batch.amended.is_empty() {
        let twins = batch.amended.iter().map(commits::twin_of).collect();
        let amended = commits::load(ledger, tree, twins).await?;
        for row in amended.commits().iter().filter_map(|commit| commit.stored.as_ref()) {
            ledger.hide(row).await?;
        }
    }
    let mut twins: BTreeSet<_> = entries.iter().map(|entry| entry.twin.clone()).collect();
    let merged = batch.commits.iter().filter_map(|commit| commit.merged.as_deref());
    twins.extend(merged.map(commit_twin));
    for Replacement { sha, replaced, .. } in &batch.replacements {
        twins.extend(replaced.iter().chain([sha]).map(|sha| commit_twin(sha)));
    }
    let mut history = commits::load(ledger, tree, twins).await?;

    // Release 0.1.0 left no trace of the events that it purged, but for how far into time they reached.
    let purged_before = ledger.cursors(repository).await?.purged_before;
    for (commit, entry) in batch.commits.iter().zip(entries) {
        let is_in_purged_time = purged_before != 0 && commits::committed_at(commit) + SECOND <= purged_before;
        if is_in_purged_time && entry.assigned_to().is_none() {
            history.treat_as_purged(&commit.sha);
        }
        history.add(entry);
    }
    for replacement in &batch.replacements {
        history.replace(replacement);
    }
    Ok(history)
}

/// The commits that have just been assigned, and whose subjects the adapter has kept back so far.
fn untitled(history: &History) -> Vec<String> {
    let events = history.commits().iter().map(|commit| &commit.entry.event);
    let untitled = events.filter(|event| event.assigned() && event.title.is_none());
    untitled
        .filter_map(|event| Some(event.source_ref.as_ref()?.external_id.clone()))
        .collect()
}

/// Ends the uncommitted work of checkouts that this adapter has taken over, or that are presumably gone.
async fn retire_others(ledger: &mut Ledger, key: &AdapterKey, superseded: &[String], now: i64) -> Result<()> {
    let others = adapters::beside(&mut ledger.transaction, key).await?;
    let mut retired = Vec::new();
    for other in &others {
        let Some(key) = &other.key else { continue };
        if superseded.contains(&key.instance_id) {
            adapters::forget(&mut ledger.transaction, key).await?;
            retired.push(key);
        } else if coverage::is_abandoned(other, now) {
            retired.push(key);
        }
    }
    adapters::hide_current(ledger, &retired).await
}
