//! Keeping the list of known Scopes, and telling activity-ingest when each revision with no stamp was first seen.

use std::collections::{HashMap, HashSet};

use powercontext_db::{Row, keys, rows, sql};
use powercontext_model::{Result, clock::SECOND, page::Page};
use powercontext_proto::{
    Empty, KnownScope, KnownScopePage, ListKnownScopesRequest, Mark, Observation, RevisionRange, RevisionRanges,
    ScopeIds, Sighting, Sightings, Swept, TimeBasis,
};
use powercontext_rpc::call;

use crate::{
    Service,
    follow::{Extent, Follower, Pass},
};

const PAGE: usize = 5000;

const SWEEP: Follower = Follower {
    name: "sweep",
    // Twice as long as a transaction may last by default.
    overlap: 60 * SECOND,
    page_size: PAGE,
};

/// A row of `known_scopes`.
#[derive(Clone, Copy)]
struct Known {
    revision: i64,
    first_seen_at: i64,
}

/// When the last whole sweep began.
async fn last_sweep(service: &Service) -> Result<Option<i64>> {
    let query = sql!("SELECT began_at FROM sweeps");
    let mut connection = service.db.read().await?;
    connection.optional(query, |row| row.int("began_at")).await
}

/// Replicas may sweep at once: sightings are idempotent, and a head is noted only after its sightings are stored.
pub async fn run(service: &Service, _: Empty) -> Result<Swept> {
    let began_at = service.clock.now();
    let mut pass = Pass::begin(service, SWEEP).await?;
    let previous_sweep = match pass.extent {
        Extent::Rebuild => None,
        Extent::Recent | Extent::Full => last_sweep(service).await?,
    };
    if pass.extent != Extent::Recent {
        forget_missing(service).await?;
    }
    let mut new_revisions = 0;
    while let Some(heads) = pass.next_page().await? {
        let marks: Vec<_> = heads.iter().filter_map(|head| head.mark.as_ref()).collect();
        new_revisions += note(service, &marks, previous_sweep).await?;
    }
    let mut transaction = service.db.write().await?;
    transaction
        .execute(sql!("REPLACE INTO sweeps (id, began_at) VALUES (1, ?)", began_at))
        .await?;
    transaction.commit().await?;
    Ok(Swept { new_revisions })
}

/// Drops the known Scopes in which continuity has no Handoff.
async fn forget_missing(service: &Service) -> Result<()> {
    let mut after = String::new();
    loop {
        let query = sql!(
            "SELECT scope_id FROM known_scopes WHERE scope_id > ? ORDER BY scope_id LIMIT ?",
            after,
            PAGE as i64
        );
        let scope_ids = service.db.read().await?.all(query, |row| row.text("scope_id")).await?;
        let Some(last) = scope_ids.last() else { return Ok(()) };
        after = last.clone();
        let mut missing: HashSet<_> = scope_ids.iter().cloned().collect();
        let found = service
            .guarded(call!(service.continuity, read_marks(ScopeIds { scope_ids })))
            .await?;
        for mark in found.marks.iter().filter(|mark| mark.revision > 0) {
            missing.remove(&mark.scope_id);
        }
        if !missing.is_empty() {
            let mut transaction = service.db.write().await?;
            transaction
                .execute(sql!("DELETE FROM known_scopes WHERE scope_id IN (?)", keys(&missing)))
                .await?;
            transaction.commit().await?;
        }
    }
}

/// Brings the known Scopes up to these marks, and returns how many revisions were new.
async fn note(service: &Service, marks: &[&Mark], previous_sweep: Option<i64>) -> Result<i64> {
    let observed_at = service.clock.now();
    let known = read_known(service, marks).await?;
    let (mut new, mut changed) = (Vec::new(), Vec::new());
    for mark in marks.iter().filter(|mark| mark.revision > 0) {
        let known = known.get(&mark.scope_id).copied().unwrap_or(Known {
            revision: 0,
            first_seen_at: observed_at,
        });
        if mark.revision > known.revision {
            new.push(RevisionRange {
                scope_id: mark.scope_id.clone(),
                after: known.revision,
                through: mark.revision,
            });
        }
        if mark.revision != known.revision {
            changed.push([
                (&mark.scope_id).into(),
                mark.revision.into(),
                known.first_seen_at.into(),
            ]);
        }
    }
    if changed.is_empty() {
        return Ok(0);
    }
    let new_revisions = new.iter().map(|range| range.through - range.after).sum();
    let request = RevisionRanges { ranges: new };
    let unstamped = service
        .guarded(call!(service.continuity, find_unstamped_revisions(request)))
        .await?;
    for part in sightings(marks, &unstamped.ranges, observed_at, previous_sweep).chunks(PAGE) {
        let sightings = part.to_vec();
        call!(service.activity, observe_handoffs(Sightings { sightings })).await?;
    }
    let mut transaction = service.db.write().await?;
    transaction
        .execute(sql!(
            "REPLACE INTO known_scopes (scope_id, revision, first_seen_at) VALUES ?",
            rows(changed)
        ))
        .await?;
    transaction.commit().await?;
    Ok(new_revisions)
}

async fn read_known(service: &Service, marks: &[&Mark]) -> Result<HashMap<String, Known>> {
    let query = sql!(
        "SELECT scope_id, revision, first_seen_at FROM known_scopes WHERE scope_id IN (?)",
        keys(marks.iter().map(|mark| &mark.scope_id))
    );
    let read = |row: &Row| {
        let known = Known {
            revision: row.int("revision")?,
            first_seen_at: row.int("first_seen_at")?,
        };
        Ok((row.text("scope_id")?, known))
    };
    Ok(service.db.read().await?.all(query, read).await?.into_iter().collect())
}

fn sightings(
    marks: &[&Mark],
    ranges: &[RevisionRange],
    observed_at: i64,
    previous_sweep: Option<i64>,
) -> Vec<Sighting> {
    let imported: HashMap<_, _> = marks
        .iter()
        .map(|mark| (&mark.scope_id, mark.imported_revision))
        .collect();
    let mut sightings = Vec::new();
    for range in ranges {
        for revision in range.after + 1..=range.through {
            // An imported revision was made long before it arrived, so its absence here says nothing.
            let is_imported = imported.get(&range.scope_id).is_some_and(|last| revision <= *last);
            let absent_at = if is_imported { None } else { previous_sweep };
            sightings.push(Sighting {
                scope_id: range.scope_id.clone(),
                observation: Some(Observation {
                    revision,
                    observed_at,
                    time_basis: TimeBasis::FirstSeen.into(),
                }),
                absent_at: absent_at.unwrap_or(0),
            });
        }
    }
    sightings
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
            last_seen_at: swept_at.map_or(first_seen_at, |swept_at| swept_at.max(first_seen_at)),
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
