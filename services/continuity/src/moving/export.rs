//! Packing a project's records.

use powercontext_db::{Connection, Row, sql};
use powercontext_model::{
    Error, Result, ScopeId,
    parcel::{BATCH, Key, Packer, Run},
};
use powercontext_proto::{
    ArtifactRef, CandidateHistory, ExportParcelRequest, OutsideReference, OutsideReferenceKind, Parcel, WorkEvent,
};

use super::items::{CANDIDATES, MovedRevision, MovedSource, MovedSums, REVISIONS, SECTIONS, SOURCES};
use crate::{
    Service, heads,
    journal::store::{Entry, PLAIN, SYSTEM},
};

pub async fn records(service: &Service, request: ExportParcelRequest) -> Result<Parcel> {
    let project = super::project(service, ScopeId::new(&request.scope_id)).await?;
    service.upgrade_heads().await?;
    let mut packer = Packer::new(&project, SECTIONS, request.cursor.as_deref())?;
    let mut connection = service.db.for_reports().read().await?;
    while let Some(run) = packer.wanted() {
        match run.section {
            REVISIONS => {
                let mut revisions = revisions(&mut connection, &run).await?;
                let outside = revisions.iter_mut().filter_map(|(_, moved)| moved.detach(&project));
                packer
                    .outside_references
                    .extend(outside.map(|outside_scope_id| OutsideReference {
                        kind: OutsideReferenceKind::Publication.into(),
                        scope_id: run.scope_id.clone(),
                        outside_scope_id,
                    }));
                packer.add(revisions);
            }
            SOURCES => packer.add(sources(&mut connection, &run).await?),
            CANDIDATES => packer.add(candidates(&mut connection, &run).await?),
            _ => packer.add(sums(&mut connection, &run).await?),
        }
    }
    Ok(packer.finish(&request))
}

async fn revisions(connection: &mut Connection, run: &Run) -> Result<Vec<(Key, MovedRevision)>> {
    let query = sql!(
        "SELECT /*+ ORDERED USE_NL(h p) */ t.family, t.artifact_id, t.revision, t.body, h.changed, h.searchable,
             p.idempotency_key FROM revisions t
         LEFT JOIN artifact_heads h ON h.scope_id = t.scope_id AND h.family = t.family AND h.artifact_id = t.artifact_id
         LEFT JOIN publications p ON t.revision = 1 AND p.scope_id = t.scope_id AND p.family = t.family
             AND p.artifact_id = t.artifact_id
         WHERE t.scope_id = ? AND (t.family, t.artifact_id, t.revision) > (?, ?, ?)
         ORDER BY t.family, t.artifact_id, t.revision LIMIT ?",
        &run.scope_id,
        &run.after.group,
        &run.after.name,
        run.after.major,
        BATCH
    );
    let read = |row: &Row| {
        let reference = ArtifactRef {
            family: row.text("family")?,
            artifact_id: row.text("artifact_id")?,
            revision: row.int("revision")?,
        };
        let key = Key {
            group: reference.family.clone(),
            name: reference.artifact_id.clone(),
            ..Key::numbers(reference.revision, 0)
        };
        let moved = MovedRevision {
            reference,
            stored: row.message("body")?,
            changed: row.optional_int("changed")?,
            searchable: row.optional_int("searchable")? == Some(1),
            publication_key: row.optional_text("idempotency_key")?,
        };
        Ok((key, moved))
    };
    connection.all(query, read).await
}

/// A key is a Source's position, and how many Work records there are up to it.
async fn sources(connection: &mut Connection, run: &Run) -> Result<Vec<(Key, MovedSource)>> {
    let query = sql!(
        "SELECT source_id, place, role, body FROM sources WHERE scope_id = ? AND place > ? ORDER BY place LIMIT ?",
        &run.scope_id,
        run.after.major,
        BATCH
    );
    let entries = connection.all(query, Entry::read).await?;
    let mut ordinal = run.after.minor;
    let query = sql!(
        "SELECT body FROM work_records WHERE scope_id = ? AND ordinal > ? ORDER BY ordinal LIMIT ?",
        &run.scope_id,
        ordinal,
        entries.len() as i64
    );
    let events = connection.all(query, |row| row.message::<WorkEvent>("body")).await?;
    let mut events = events.into_iter().peekable();
    let mut sources = Vec::new();
    for entry in entries {
        let event = events.next_if(|event| event.position == entry.position);
        if event.is_none() && ![PLAIN, SYSTEM].contains(&entry.role) {
            return Err(Error::internal("a Work record is missing from the timeline"));
        }
        ordinal += i64::from(event.is_some());
        let mut moved = MovedSource {
            source_id: entry.source_id,
            position: entry.position,
            role: entry.role,
            stored: entry.stored,
            event,
        };
        moved.detach();
        sources.push((Key::numbers(moved.position, ordinal), moved));
    }
    Ok(sources)
}

async fn candidates(connection: &mut Connection, run: &Run) -> Result<Vec<(Key, CandidateHistory)>> {
    let query = sql!(
        "SELECT candidate_id, body FROM candidates WHERE scope_id = ? AND candidate_id > ?
         ORDER BY candidate_id LIMIT ?",
        &run.scope_id,
        &run.after.name,
        BATCH
    );
    let read = |row: &Row| {
        let key = Key {
            name: row.text("candidate_id")?,
            ..Default::default()
        };
        Ok((key, row.message("body")?))
    };
    connection.all(query, read).await
}

/// One item, or none for a Scope with nothing in it.
async fn sums(connection: &mut Connection, run: &Run) -> Result<Vec<(Key, MovedSums)>> {
    let key = Key::numbers(0, 0);
    let heads = heads::of_scopes(connection, [&run.scope_id]).await?;
    let written = heads.iter().filter(|head| head.source_count + head.position() > 0);
    let sums = written.map(|head| MovedSums {
        tally: head.tally,
        invalid_record_count: head.mark.invalid_record_count,
        imported_revision: head.mark.imported_revision,
    });
    if run.after == key {
        return Ok(Vec::new());
    }
    Ok(sums.map(|sums| (key.clone(), sums)).collect())
}
