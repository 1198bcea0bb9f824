//! Finding the revisions that no host reported, and keeping the list of known Scopes.

use std::collections::HashMap;

use powercontext_db::{Row, keys, rows, sql};
use powercontext_model::{Result, page::Page};
use powercontext_proto::*;
use powercontext_rpc::call;

use crate::Service;

const PAGE: usize = 5000;

async fn last_sweep(service: &Service) -> Result<i64> {
    Ok(service
        .db
        .read()
        .await?
        .optional(sql!("SELECT began_at FROM sweeps"), |row| row.int("began_at"))
        .await?
        .unwrap_or(0))
}

/// Replicas may sweep at once: sightings are idempotent, and a head is noted only after its sightings are stored.
pub async fn run(service: &Service, _: Empty) -> Result<Swept> {
    let (began_at, previous) = (service.clock.now(), last_sweep(service).await?);
    let (mut after_scope_id, mut new_revisions) = (String::new(), 0);
    loop {
        let request = ScanMarksRequest {
            after_scope_id,
            limit: PAGE as i64,
        };
        let marks = service
            .guarded(call!(service.continuity, scan_marks(request)))
            .await?
            .marks;
        new_revisions += note(service, &marks, previous).await?;
        match marks.get(PAGE - 1) {
            Some(last) => after_scope_id = last.scope_id.clone(),
            None => break,
        }
    }
    let mut transaction = service.db.write().await?;
    transaction
        .execute(sql!("REPLACE INTO sweeps (id, began_at) VALUES (1, ?)", began_at))
        .await?;
    transaction.commit().await.map(|()| Swept { new_revisions })
}

async fn note(service: &Service, marks: &[Mark], previous_sweep: i64) -> Result<i64> {
    let observed_at = service.clock.now();
    let query = sql!(
        "SELECT scope_id, revision, first_seen_at FROM known_scopes WHERE scope_id IN (?)",
        keys(marks.iter().map(|mark| &mark.scope_id))
    );
    let known = service
        .db
        .read()
        .await?
        .all(query, |row| {
            Ok((row.text("scope_id")?, (row.int("revision")?, row.int("first_seen_at")?)))
        })
        .await?;
    let known: HashMap<_, _> = known.into_iter().collect();

    let (mut sightings, mut moved) = (Vec::new(), Vec::new());
    for mark in marks {
        let (seen, first_seen_at) = known.get(&mark.scope_id).copied().unwrap_or((0, observed_at));
        sightings.extend((seen + 1..=mark.revision).map(|revision| Sighting {
            scope_id: mark.scope_id.clone(),
            observation: Some(Observation {
                revision,
                observed_at,
                time_basis: TimeBasis::FirstSeen.into(),
            }),
            // An imported revision was made long before it arrived, so its absence here says nothing.
            absent_at: if revision > mark.imported_revision {
                previous_sweep
            } else {
                0
            },
        }));
        moved.extend(
            (mark.revision > seen).then(|| [(&mark.scope_id).into(), mark.revision.into(), first_seen_at.into()]),
        );
    }
    for part in sightings.chunks(PAGE) {
        call!(
            service.activity,
            observe_handoffs(Sightings {
                sightings: part.to_vec()
            })
        )
        .await?;
    }
    if !moved.is_empty() {
        let mut transaction = service.db.write().await?;
        transaction
            .execute(sql!(
                "REPLACE INTO known_scopes (scope_id, revision, first_seen_at) VALUES ?",
                rows(moved)
            ))
            .await?;
        transaction.commit().await?;
    }
    Ok(sightings.len() as i64)
}

pub async fn known_scopes(service: &Service, request: ListKnownScopesRequest) -> Result<KnownScopePage> {
    let page = Page::new("known scopes".into(), request.limit, request.cursor.as_deref())?;
    let swept_at = last_sweep(service).await?;
    let read = |row: &Row| {
        let first_seen_at = row.int("first_seen_at")?;
        Ok(KnownScope {
            scope_id: row.text("scope_id")?,
            revision: row.int("revision")?,
            first_seen_at,
            last_seen_at: swept_at.max(first_seen_at),
        })
    };
    let query = sql!(
        "SELECT scope_id, revision, first_seen_at FROM known_scopes WHERE scope_id > ? ORDER BY scope_id LIMIT ?",
        page.after_text(),
        page.fetch()
    );
    let mut items = service.db.read().await?.all(query, read).await?;
    let next_cursor = page.finish(&mut items, |scope| scope.scope_id.clone());
    Ok(KnownScopePage { items, next_cursor })
}
