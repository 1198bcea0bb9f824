//! Packing a project's activity.

use powercontext_db::{Connection, Row, sql};
use powercontext_model::{
    Result,
    parcel::{self, BATCH, Key, Packer, Run},
};
use powercontext_proto::{
    ActivitySource, Adapter, ExportParcelRequest, Observation, Parcel, ProjectMove, ShippedCommit, Sighting,
};

use super::items::{ADAPTERS, EVENTS, MovedCursors, MovedEvent, SECTIONS, SHIPPED, SIGHTINGS};
use crate::{
    Service,
    ledger::{NEVER, PURGED, Stored, select_stored},
    shipped::Shipment,
};

pub async fn activity(service: &Service, request: ExportParcelRequest) -> Result<Parcel> {
    let project = super::project(service, &request.scope_id).await?;
    let mut packer = Packer::new(&project, SECTIONS, request.cursor.as_deref())?;
    let mut connection = service.db.read().await?;
    while let Some(run) = packer.wanted() {
        match run.section {
            EVENTS => packer.add(events(&mut connection, &run).await?),
            SHIPPED => packer.add(shipped(&mut connection, &project, &run).await?),
            SIGHTINGS => packer.add(sightings(&mut connection, &run).await?),
            ADAPTERS => packer.add(adapters(&mut connection, &run).await?),
            _ => packer.add(cursors(&mut connection, &run).await?),
        }
    }
    Ok(packer.finish(&request))
}

async fn events(connection: &mut Connection, run: &Run) -> Result<Vec<(Key, MovedEvent)>> {
    let query = sql!(
        select_stored!(
            "WHERE t.scope_id = ? AND t.place > ? AND (t.hidden_from = ? OR (t.hidden_from = ? AND t.source = ?))
             ORDER BY t.place LIMIT ?"
        ),
        &run.scope_id,
        run.after.major,
        NEVER,
        PURGED,
        ActivitySource::GitCommit as i64,
        BATCH
    );
    let rows = connection.all(query, Stored::read).await?;
    Ok(rows
        .into_iter()
        .map(|row| (Key::numbers(row.place, 0), row.into()))
        .collect())
}

async fn shipped(connection: &mut Connection, project: &ProjectMove, run: &Run) -> Result<Vec<(Key, Shipment)>> {
    let query = sql!(
        "SELECT place, shipped_order, observed_at, body FROM shipped_commits
         WHERE scope_id = ? AND (committed_at, place) > (?, ?) AND hidden_from = ?
         ORDER BY committed_at, place LIMIT ?",
        &run.scope_id,
        run.after.major,
        run.after.minor,
        NEVER,
        BATCH
    );
    let read = |row: &Row| {
        let mut commit: ShippedCommit = row.message("body")?;
        if !parcel::holds(project, commit.scope_id()) {
            commit.scope_id = None;
            commit.title = None;
        }
        let moved = Shipment {
            place: row.int("place")?,
            order: row.int("shipped_order")?,
            observed_at: row.int("observed_at")?,
            commit,
        };
        Ok((Key::numbers(moved.commit.committed_at, moved.place), moved))
    };
    connection.all(query, read).await
}

async fn sightings(connection: &mut Connection, run: &Run) -> Result<Vec<(Key, Sighting)>> {
    let query = sql!(
        "SELECT revision, time_basis, observed_at, absent_at FROM observations
         WHERE scope_id = ? AND (revision, time_basis) > (?, ?) ORDER BY revision, time_basis LIMIT ?",
        &run.scope_id,
        run.after.major,
        run.after.minor,
        BATCH
    );
    let read = |row: &Row| {
        let (revision, time_basis) = (row.int("revision")?, row.int("time_basis")?);
        let sighting = Sighting {
            scope_id: run.scope_id.clone(),
            observation: Some(Observation {
                revision,
                time_basis: time_basis as i32,
                observed_at: row.int("observed_at")?,
            }),
            absent_at: row.int("absent_at")?,
        };
        Ok((Key::numbers(revision, time_basis), sighting))
    };
    connection.all(query, read).await
}

async fn adapters(connection: &mut Connection, run: &Run) -> Result<Vec<(Key, Adapter)>> {
    let query = sql!(
        "SELECT instance_id, kind, body FROM adapters WHERE scope_id = ? AND (instance_id, kind) > (?, ?)
         ORDER BY instance_id, kind LIMIT ?",
        &run.scope_id,
        &run.after.name,
        run.after.major,
        BATCH
    );
    let read = |row: &Row| {
        let key = Key {
            name: row.text("instance_id")?,
            ..Key::numbers(row.int("kind")?, 0)
        };
        let adapter = Adapter {
            cursor: None,
            ..row.message("body")?
        };
        Ok((key, adapter))
    };
    connection.all(query, read).await
}

/// One item, or none for a Scope that has seen no activity.
async fn cursors(connection: &mut Connection, run: &Run) -> Result<Vec<(Key, MovedCursors)>> {
    let query = sql!(
        "SELECT latest, shipped, purged_before, unseen_before FROM activity_cursors WHERE scope_id = ?",
        &run.scope_id
    );
    let read = |row: &Row| {
        Ok(MovedCursors {
            latest: row.int("latest")?,
            shipped: row.int("shipped")?,
            purged_before: row.int("purged_before")?,
            unseen_before: row.int("unseen_before")?,
        })
    };
    let key = Key::numbers(0, 0);
    match connection.optional(query, read).await? {
        Some(cursors) if cursors != MovedCursors::default() && run.after != key => Ok(vec![(key, cursors)]),
        _ => Ok(Vec::new()),
    }
}
