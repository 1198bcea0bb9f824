//! Taking in the activity of a project that is arriving.
//!
//! Events can change where they come from between two attempts at a move. So a run takes the place of whatever an
//! earlier attempt left after its key.

use powercontext_db::{Row, keys, sql};
use powercontext_model::{
    Code, Result, digest,
    parcel::{self, Run, check_showable, malformed},
    secret,
};
use powercontext_proto::{ActivitySource, Adapter, Check, Empty, ImportParcelRequest, ProjectMove, Sighting};

use super::items::{ADAPTERS, CURSORS, EVENTS, MovedCursors, MovedEvent, SHIPPED, SIGHTINGS};
use crate::{
    Service, adapters,
    ledger::{Entry, Ledger, NEVER, PURGED, Role, Stored, event_key, select_stored},
    observations,
    shipped::{self, Shipment},
};

/// No cursor of a real store comes near this, and none that starts below it can overflow.
const MOST: i64 = 1 << 48;

pub async fn activity(service: &Service, request: ImportParcelRequest) -> Result<Empty> {
    let project = super::project(service, &request.scope_id).await?;
    let runs = parcel::unpack(&project, &request.content)?;
    let mut ledger = Ledger::open(&service.db, &project.scope_id).await?;
    for run in &runs {
        match run.section {
            EVENTS => add_events(&mut ledger, run).await?,
            SHIPPED => add_shipped(&mut ledger, &project, run).await?,
            SIGHTINGS => add_sightings(&mut ledger, run).await?,
            ADAPTERS => add_adapters(&mut ledger, &project, run).await?,
            CURSORS => set_cursors(&mut ledger, run).await?,
            _ => return Err(malformed()),
        }
    }
    ledger.commit().await?;
    Ok(Empty {})
}

async fn add_events(ledger: &mut Ledger, run: &Run) -> Result<()> {
    let scope_id = &run.scope_id;
    let mut last_place = run.after.major.max(0);
    remove_events_after(ledger, scope_id, last_place).await?;
    let moved: Vec<MovedEvent> = run.items()?;
    check_identities_are_free(ledger, &moved).await?;
    for moved in moved {
        if !(last_place..MOST).contains(&moved.place.saturating_sub(1)) {
            return Err(malformed());
        }
        last_place = moved.place;
        match moved.entry() {
            Some(entry) if entry.event.scope_id == *scope_id => {
                entry.event.clone().check()?;
                secret::refuse(&mut entry.event.clone())?;
                check_showable(&entry.event)?;
                ledger.cursors(scope_id).await?.latest = moved.place - 1;
                ledger.insert(&[&entry], role_of(&entry)).await?;
            }
            Some(_) => return Err(malformed()),
            None => add_purged_commit(ledger, scope_id, &moved).await?,
        }
    }
    Ok(())
}

fn role_of(entry: &Entry) -> Role {
    if entry.event.source() == ActivitySource::GitCommit && entry.twin != event_key(&entry.event) {
        Role::Commit
    } else {
        Role::Event
    }
}

async fn remove_events_after(ledger: &mut Ledger, scope_id: &str, place: i64) -> Result<()> {
    if ledger.cursors(scope_id).await?.latest <= place {
        return Ok(());
    }
    let query = sql!(select_stored!("WHERE t.scope_id = ? AND t.place > ?"), scope_id, place);
    let stale = ledger.transaction.all(query, Stored::read).await?;
    // Erasing takes them out of the running counts.
    ledger.erase(scope_id, &stale).await?;
    let delete = sql!(
        "DELETE FROM activities WHERE scope_id = ? AND place > ?",
        scope_id,
        place
    );
    ledger.transaction.execute(delete).await?;
    Ok(())
}

/// An event's source and its id there name it in the whole store.
async fn check_identities_are_free(ledger: &mut Ledger, moved: &[MovedEvent]) -> Result<()> {
    let entries = moved.iter().filter_map(MovedEvent::entry);
    let events: Vec<_> = entries.filter(|entry| role_of(entry) == Role::Event).collect();
    let query = sql!(
        "SELECT event_key FROM activities WHERE event_key IN (?)",
        keys(events.iter().map(|entry| event_key(&entry.event).to_vec()))
    );
    let read = |row: &Row| Ok(row.bytes("event_key")?.to_vec());
    let taken = ledger.transaction.all(query, read).await?;
    let is_taken = |entry: &&Entry| taken.iter().any(|key| *key == event_key(&entry.event));
    match events.iter().find(is_taken) {
        Some(Entry { event, .. }) => Err(Code::ImportConflict.error(format!(
            "The source_event_id {:?} already stands for another event in this store.",
            event.source_event_id
        ))),
        None => Ok(()),
    }
}

async fn add_purged_commit(ledger: &mut Ledger, scope_id: &str, moved: &MovedEvent) -> Result<()> {
    let insert = sql!(
        "INSERT INTO activities (scope_id, place, hidden_from, happened_at, observed_at, assigned, source, time_basis,
             agent_label, event_key, twin_key, body) VALUES (?, ?, ?, ?, ?, 0, ?, 0, '', ?, ?, '')",
        scope_id,
        moved.place,
        PURGED,
        NEVER,
        NEVER,
        ActivitySource::GitCommit as i64,
        digest::key(&[b"purged", scope_id.as_bytes(), &moved.place.to_le_bytes()]).to_vec(),
        &moved.twin[..]
    );
    ledger.transaction.execute(insert).await?;
    ledger.cursors(scope_id).await?.latest = moved.place;
    Ok(())
}

async fn add_shipped(ledger: &mut Ledger, project: &ProjectMove, run: &Run) -> Result<()> {
    let delete = sql!(
        "DELETE FROM shipped_commits WHERE scope_id = ? AND (committed_at, place) > (?, ?)",
        &run.scope_id,
        run.after.major,
        run.after.minor
    );
    ledger.transaction.execute(delete).await?;
    let moved: Vec<Shipment> = run.items()?;
    for Shipment { commit, .. } in &moved {
        let owner_id = commit.scope_id.as_ref().unwrap_or(&run.scope_id);
        if commit.repository_scope_id != run.scope_id || !parcel::holds(project, owner_id) {
            return Err(malformed());
        }
        check_showable(commit)?;
    }
    shipped::insert(&mut ledger.transaction, &run.scope_id, &moved).await
}

async fn add_sightings(ledger: &mut Ledger, run: &Run) -> Result<()> {
    let delete = sql!(
        "DELETE FROM observations WHERE scope_id = ? AND (revision, time_basis) > (?, ?)",
        &run.scope_id,
        run.after.major,
        run.after.minor
    );
    ledger.transaction.execute(delete).await?;
    let mut sightings: Vec<Sighting> = run.items()?;
    for sighting in &mut sightings {
        sighting.scope_id.clone_from(&run.scope_id);
        sighting.check()?;
        check_showable(sighting)?;
    }
    observations::insert(&mut ledger.transaction, &sightings).await
}

async fn add_adapters(ledger: &mut Ledger, project: &ProjectMove, run: &Run) -> Result<()> {
    for adapter in run.items::<Adapter>()? {
        if adapter.key.as_ref().is_none_or(|key| key.scope_id != run.scope_id) {
            return Err(malformed());
        }
        check_showable(&adapter)?;
        adapters::save(&mut ledger.transaction, &project.scope_id, &adapter, None).await?;
    }
    Ok(())
}

async fn set_cursors(ledger: &mut Ledger, run: &Run) -> Result<()> {
    for moved in run.items::<MovedCursors>()? {
        let cursors = ledger.cursors(&run.scope_id).await?;
        cursors.latest = cursors.latest.max(moved.latest.min(MOST));
        cursors.shipped = moved.shipped.clamp(0, MOST);
        cursors.purged_before = moved.purged_before;
        cursors.unseen_before = moved.unseen_before;
    }
    Ok(())
}
