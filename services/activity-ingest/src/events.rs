//! Activity Events as callers give them: checking, recording and listing.

use std::collections::{HashMap, hash_map};

use powercontext_db::{Row, keys, sql};
use powercontext_model::{Code, Error, Result, page::Page, redaction};
use powercontext_proto::{
    ActivityEvent, ActivityPage, ActivitySource, ListActivitiesRequest, RecordedActivity, TimeBasis, Violation, json,
};

use crate::{
    Service,
    commits::{self, Arrival},
    ledger::{CURRENT, Entry, Ledger, NEVER, Role, Stored, commit_twin, event_key, mask, select_stored},
    observations,
    trees::Tree,
};

/// Checks an event's time against its basis, and gives it its identity and its place in time.
pub fn prepare(mut event: ActivityEvent, arrival: Arrival) -> Result<Entry, Violation> {
    let happened_at = match (event.time_basis(), event.occurred_at) {
        (TimeBasis::SourceReported, Some(time)) if event.source() == ActivitySource::GitCommit => arrival.refine(time),
        (TimeBasis::SourceReported | TimeBasis::HostObserved, Some(time)) => time,
        (TimeBasis::SourceReported, None) => {
            let rule = "is required when time_basis is source_reported";
            return Err(Violation::new("occurred_at", rule));
        }
        (_, Some(_)) => {
            let rule = "must be null unless time_basis is source_reported or host_observed";
            return Err(Violation::new("occurred_at", rule));
        }
        (TimeBasis::CurrentOnly, None) => CURRENT,
        (_, None) => arrival.now,
    };
    event.assigned.get_or_insert(true);
    event.observed_at = Some(arrival.now);
    observations::sighting_in(&event)?;
    let twin = event_key(&event).to_vec();
    Ok(Entry::new(event, twin, happened_at))
}

/// The commit that an event is about, if it names one as the Git adapter would.
fn commit_in(event: &ActivityEvent) -> Option<&str> {
    let reference = event.source_ref.as_ref()?;
    let is_commit = event.source() == ActivitySource::GitCommit && reference.kind == "commit";
    is_commit.then_some(&reference.external_id)
}

/// Stores the events that are new, and returns how many of them count.
pub async fn add(ledger: &mut Ledger, tree: &mut Tree, entries: Vec<Entry>) -> Result<i64> {
    let entries = without_retries(ledger, entries).await?;
    let (mut plain, mut receipts, mut of_commits, mut sightings) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for entry in &entries {
        sightings.extend(observations::sighting_in(&entry.event)?);
        if let Some(sha) = commit_in(&entry.event) {
            receipts.push(entry);
            of_commits.push(Entry {
                twin: commit_twin(sha),
                ..entry.clone()
            });
        } else {
            plain.push(entry);
        }
    }
    ledger.insert(&plain, Role::Event).await?;
    ledger.insert(&receipts, Role::Receipt).await?;
    observations::insert(&mut ledger.transaction, &sightings).await?;

    let twins = of_commits.iter().map(|entry| entry.twin.clone()).collect();
    let mut history = commits::load(ledger, tree, twins).await?;
    for entry in of_commits {
        history.add(entry);
    }
    Ok(plain.len() as i64 + commits::save(ledger, &history).await?)
}

/// Drops the events that are stored or were purged, and fails for one whose identity stands for something else.
async fn without_retries(ledger: &mut Ledger, entries: Vec<Entry>) -> Result<Vec<Entry>> {
    let query = sql!(
        "SELECT event_key, body FROM activities WHERE event_key IN (?)",
        keys(entries.iter().map(|entry| event_key(&entry.event).to_vec()))
    );
    let read = |row: &Row| Ok((row.bytes("event_key")?.to_vec(), row.message("body")?));
    let mut known: HashMap<_, ActivityEvent> = ledger.transaction.all(query, read).await?.into_iter().collect();
    let mut new = Vec::new();
    for entry in entries {
        match known.entry(event_key(&entry.event).to_vec()) {
            hash_map::Entry::Vacant(vacant) => {
                vacant.insert(entry.event.clone());
                new.push(entry);
            }
            hash_map::Entry::Occupied(first) if is_retry(first.get(), &entry.event) => {}
            hash_map::Entry::Occupied(_) => {
                let rule = "already stands for another event of this source";
                return Err(Code::ActivityEventConflict.at("source_event_id", rule));
            }
        }
    }
    Ok(new)
}

fn is_retry(first: &ActivityEvent, again: &ActivityEvent) -> bool {
    let was_purged = *first == ActivityEvent::default();
    let mut expected = ActivityEvent {
        observed_at: again.observed_at,
        ..first.clone()
    };
    // Branches are renamed and worktrees rebound, and the commit is still the same.
    if first.source() == ActivitySource::GitCommit {
        expected.vcs_context.clone_from(&again.vcs_context);
        expected.assigned = again.assigned;
    }
    was_purged || redaction::is_same(&expected, again)
}

pub async fn record(service: &Service, event: ActivityEvent) -> Result<RecordedActivity> {
    let mut tree = service.tree_of(&event.scope_id).await?;
    let now = service.clock.now();
    let entry = prepare(event, Arrival { now, existed_at: now })?;
    let given = entry.event.clone();
    let mut ledger = Ledger::open(&service.db, &tree.root).await?;
    ledger.check_open(&tree.root).await?;
    add(&mut ledger, &mut tree, vec![entry]).await?;
    let query = sql!(select_stored!("WHERE t.event_key = ?"), event_key(&given).to_vec());
    let stored = ledger.transaction.optional(query, Stored::read).await?;
    let stored = stored.ok_or_else(|| Error::internal("an event vanished"))?;
    ledger.commit().await?;
    Ok(RecordedActivity {
        cursor: stored.place,
        event: Some(if stored.is_purged() { given } else { stored.entry.event }),
    })
}

pub async fn list(service: &Service, mut request: ListActivitiesRequest) -> Result<ActivityPage> {
    service.tree_of(&request.scope_id).await?;
    let (limit, cursor) = (request.limit.take(), request.cursor.take());
    let page = Page::new(format!("{request:?}"), limit, cursor.as_deref())?;
    let start = request.period_start.unwrap_or(json::TIMES.start);
    let end = match (request.period_start, request.period_end) {
        (_, Some(end)) => end,
        // A `current_only` event belongs to no period.
        (Some(_), None) => CURRENT,
        (None, None) => NEVER,
    };
    // The `+ 0` keeps the planner on the primary key, which has the rows in order.
    let query = sql!(
        select_stored!(
            "WHERE t.scope_id = ? AND t.place > ? AND t.hidden_from = ?
             AND t.happened_at + 0 >= ? AND t.happened_at + 0 < ? AND t.origin_at >= ? AND t.made_at < ?
             AND t.replaced_at >= ? AND (? >> t.source) & 1 = 1 AND (? >> t.time_basis) & 1 = 1
             ORDER BY t.place LIMIT ?"
        ),
        &request.scope_id,
        page.after_number()?.unwrap_or(0),
        NEVER,
        start,
        end,
        start,
        end,
        end,
        mask(&request.sources),
        mask(&request.time_bases),
        page.fetch()
    );
    let mut rows = service.db.read().await?.all(query, Stored::read).await?;
    let next_cursor = page.finish(&mut rows, |row| row.place);
    Ok(ActivityPage {
        items: rows.into_iter().map(|row| row.entry.event).collect(),
        next_cursor,
    })
}
