//! Removing a text from stored records. It is the one thing that changes a record in place.
//!
//! Each Scope is one transaction, which also gives its head a new nonce, so that every cache lets go of the old text.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use powercontext_db::{Connection, Row, Statement, keys, sql};
use powercontext_model::{Result, ScopeId, digest, redaction::Redaction};
use powercontext_proto::{ArtifactRef, RedactRequest, Redacted, StoredRevision, WorkEvent, WorkKind};
use prost::Message;

use crate::{
    Service,
    actor::Actor,
    artifacts::{content, index},
    candidates::{self, store::Versions},
    heads::Write,
    journal::store::Entry,
    work::record::Record,
};

pub async fn redact(service: &Service, request: RedactRequest) -> Result<Redacted> {
    let redaction = Redaction::new(&request)?;
    let mut records = 0;
    if request.is_last_step {
        records = redact_copies(service, &redaction, &request.scope_ids).await?;
        let mut transaction = service.db.write().await?;
        index::TERMS.drop_deleted(&mut transaction).await?;
        transaction.commit().await?;
        service.db.erase_deleted().await?;
    } else {
        // Most Scopes do not hold the text, and so are never locked.
        let found = find(&mut service.db.read().await?, &redaction, &request.scope_ids).await?;
        for scope_id in found.scope_ids() {
            let mut write = service.lock(ScopeId::new(&scope_id), Actor::default()).await?;
            let changes = find(&mut write.transaction, &redaction, &[scope_id]).await?;
            records += save(write, changes).await?;
        }
    }
    Ok(Redacted {
        records,
        ..Default::default()
    })
}

/// The rows that hold the text, as they are to be stored, each after its Scope's id.
#[derive(Default)]
struct Changes {
    sources: Vec<(String, Entry)>,
    /// With their ordinals.
    events: Vec<(String, i64, WorkEvent)>,
    revisions: Vec<Revision>,
    candidates: Vec<(String, Versions)>,
}

impl Changes {
    fn scope_ids(self) -> BTreeSet<String> {
        let of_sources = self.sources.into_iter().map(|(scope_id, _)| scope_id);
        let of_events = self.events.into_iter().map(|(scope_id, ..)| scope_id);
        let of_revisions = self.revisions.into_iter().map(|revision| revision.scope_id);
        let of_candidates = self.candidates.into_iter().map(|(scope_id, _)| scope_id);
        of_sources
            .chain(of_events)
            .chain(of_revisions)
            .chain(of_candidates)
            .collect()
    }
}

struct Revision {
    scope_id: String,
    reference: ArtifactRef,
    stored: StoredRevision,
}

async fn find(connection: &mut Connection, redaction: &Redaction, scope_ids: &[String]) -> Result<Changes> {
    let revisions = sql!(
        "SELECT scope_id, family, artifact_id, revision, body FROM revisions WHERE scope_id IN (?)",
        keys(scope_ids)
    );
    let mut changes = find_in_journal(connection, redaction, scope_ids).await?;
    changes.revisions = find_revisions(connection, redaction, revisions).await?;
    let query = sql!(
        "SELECT scope_id, body FROM candidates WHERE scope_id IN (?)",
        keys(scope_ids)
    );
    let visit = |row: &Row| {
        let mut versions = Versions::read(row)?;
        let mut changed = false;
        for version in versions.earlier.iter_mut().chain([&mut versions.current]) {
            changed |= redaction.apply(version)?;
        }
        if changed {
            changes.candidates.push((row.text("scope_id")?, versions));
        }
        Ok(())
    };
    connection.each(query, visit).await?;
    Ok(changes)
}

/// The Sources, and the lines of the timeline that quote them.
async fn find_in_journal(connection: &mut Connection, redaction: &Redaction, scope_ids: &[String]) -> Result<Changes> {
    let mut changes = Changes::default();
    let mut digests = HashMap::new();
    let query = sql!(
        "SELECT scope_id, source_id, place, role, body FROM sources WHERE scope_id IN (?)",
        keys(scope_ids)
    );
    let visit = |row: &Row| {
        let (scope_id, mut entry) = (row.text("scope_id")?, Entry::read(row)?);
        let mut changed = false;
        // A Work record is redacted as what it is, so that its ids and fixed words stay.
        if let Some(kind) = work_kind(&entry) {
            let mut record = Record::from_source(kind, &entry.stored)?;
            if redaction.apply(record.message())? {
                entry.stored.content = record.as_source()?.content;
                digests.insert((scope_id.clone(), entry.position), digest::of_message(&record)?);
                changed = true;
            }
            if let Some(author) = &mut entry.stored.author {
                changed |= redaction.apply(author)?;
            }
        } else {
            changed = redaction.apply(&mut entry.stored)?;
        }
        if changed {
            changes.sources.push((scope_id, entry));
        }
        Ok(())
    };
    connection.each(query, visit).await?;

    let query = sql!(
        "SELECT scope_id, ordinal, body FROM work_records WHERE scope_id IN (?)",
        keys(scope_ids)
    );
    let visit = |row: &Row| {
        let (scope_id, mut event) = (row.text("scope_id")?, row.message::<WorkEvent>("body")?);
        let mut changed = redaction.apply(&mut event)?;
        if let (Some(new), Some(old)) = (
            digests.get(&(scope_id.clone(), event.position)),
            &mut event.content_digest,
        ) {
            let old = std::mem::replace(old, new.clone());
            event.unredacted_digest.get_or_insert(old);
            changed = true;
        }
        if changed {
            changes.events.push((scope_id, row.int("ordinal")?, event));
        }
        Ok(())
    };
    connection.each(query, visit).await?;
    Ok(changes)
}

fn work_kind(entry: &Entry) -> Option<WorkKind> {
    let kind = WorkKind::try_from(i32::try_from(entry.role).ok()?).ok()?;
    (kind != WorkKind::Unspecified).then_some(kind)
}

async fn find_revisions(
    connection: &mut Connection,
    redaction: &Redaction,
    query: Statement<'_>,
) -> Result<Vec<Revision>> {
    let mut revisions = Vec::new();
    let visit = |row: &Row| {
        let mut stored: StoredRevision = row.message("body")?;
        if !redaction.apply(&mut stored)? {
            return Ok(());
        }
        let content_digest = content::digest(&stored)?;
        if let Some(origin) = &mut stored.origin {
            origin.content_digest = content_digest;
        }
        revisions.push(Revision {
            scope_id: row.text("scope_id")?,
            reference: ArtifactRef {
                family: row.text("family")?,
                artifact_id: row.text("artifact_id")?,
                revision: row.int("revision")?,
            },
            stored,
        });
        Ok(())
    };
    connection.each(query, visit).await?;
    Ok(revisions)
}

/// Redacts what these Scopes have published, wherever it has been passed on to since.
async fn redact_copies(service: &Service, redaction: &Redaction, scope_ids: &[String]) -> Result<i64> {
    let query = sql!(
        "SELECT /*+ ORDERED USE_NL(t) */ t.scope_id, t.family, t.artifact_id, t.revision, t.body FROM publications p
         CROSS JOIN revisions t
         ON t.scope_id = p.scope_id AND t.family = p.family AND t.artifact_id = p.artifact_id AND t.revision = 1"
    );
    let copies = find_revisions(&mut service.db.read().await?, redaction, query).await?;
    let scope_ids: HashSet<_> = scope_ids.iter().collect();
    let mut by_scope = BTreeMap::<_, Changes>::new();
    for copy in copies {
        let is_ours = copy.stored.origin.as_ref().is_some_and(|origin| {
            let from = origin.source.as_ref().map(|source| &source.scope_id);
            scope_ids.contains(&origin.evidence_scope_id) || from.is_some_and(|from| scope_ids.contains(from))
        });
        if is_ours {
            by_scope.entry(copy.scope_id.clone()).or_default().revisions.push(copy);
        }
    }
    let mut records = 0;
    for (scope_id, changes) in by_scope {
        records += save(service.lock(ScopeId::new(&scope_id), Actor::default()).await?, changes).await?;
    }
    Ok(records)
}

/// Commits one Scope's changes, and returns how many records they were.
async fn save(mut write: Write, changes: Changes) -> Result<i64> {
    let transaction = &mut write.transaction;
    for (scope_id, entry) in &changes.sources {
        let update = sql!(
            "UPDATE sources SET body = ? WHERE scope_id = ? AND source_id = ?",
            entry.stored.encode_to_vec(),
            scope_id,
            &entry.source_id
        );
        transaction.execute(update).await?;
    }
    for (scope_id, ordinal, event) in &changes.events {
        let update = sql!(
            "UPDATE work_records SET body = ? WHERE scope_id = ? AND ordinal = ?",
            event.encode_to_vec(),
            scope_id,
            *ordinal
        );
        transaction.execute(update).await?;
    }
    for Revision {
        scope_id,
        reference,
        stored,
    } in &changes.revisions
    {
        let update = sql!(
            "UPDATE revisions SET body = ? WHERE scope_id = ? AND family = ? AND artifact_id = ? AND revision = ?",
            stored.encode_to_vec(),
            scope_id,
            &reference.family,
            &reference.artifact_id,
            reference.revision
        );
        transaction.execute(update).await?;
        index::remove(transaction, ScopeId::new(scope_id), reference).await?;
    }
    for (scope_id, versions) in &changes.candidates {
        candidates::store::put(transaction, ScopeId::new(scope_id), versions).await?;
    }
    let count = sql!(
        "UPDATE scope_heads SET redaction_count = redaction_count + 1 WHERE scope_id = ?",
        write.head.scope_id()
    );
    transaction.execute(count).await?;
    // The head row quotes the last records.
    write.derive_again().await?;
    write.commit().await?;
    Ok((changes.sources.len() + changes.revisions.len() + changes.candidates.len()) as i64)
}
