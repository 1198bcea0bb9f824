//! The full-text index of notes, which are the memories and experiences that may enter prepared context.
//!
//! It is written in its note's transaction, so no restore or other process can leave it behind.

use std::{cmp::Reverse, collections::HashMap};

use powercontext_db::{Connection, FullText, Row, full_text, keys, sql};
use powercontext_model::{Result, ScopeId, ids, terms};
use powercontext_proto::{ArtifactRef, StoredRevision};

use super::content;
use crate::{Service, actor::Actor};

pub const TERMS: FullText = full_text!("note_terms");

/// Notes that are not yet indexed are taken in this many to a transaction.
const CATCH_UP_BATCH: i64 = 500;

/// A query for [`Note::read`], from its `WHERE` on.
macro_rules! select_notes {
    ($rest:literal) => {
        concat!(
            "SELECT /*+ ORDERED USE_NL(t) */ h.scope_id, h.family, h.artifact_id, h.revision, h.changed, h.entry_id, t.body
             FROM artifact_heads h CROSS JOIN revisions t
             ON t.scope_id = h.scope_id AND t.family = h.family AND t.artifact_id = h.artifact_id AND t.revision = h.revision ",
            $rest
        )
    };
}

pub struct Note {
    pub scope_id: String,
    pub reference: ArtifactRef,
    pub stored: StoredRevision,
    /// Its Scope's change count when it was written.
    changed: i64,
    entry_id: i64,
}

impl Note {
    fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            scope_id: row.text("scope_id")?,
            reference: ArtifactRef {
                family: row.text("family")?,
                artifact_id: row.text("artifact_id")?,
                revision: row.int("revision")?,
            },
            stored: row.message("body")?,
            changed: row.int("changed")?,
            entry_id: row.int("entry_id")?,
        })
    }
}

/// Each Scope has terms of its own, so a query costs nothing for the notes of other Scopes.
fn scoped<'a>(scope_id: ScopeId<'a>, terms: &'a [String]) -> impl Iterator<Item = String> {
    terms.iter().map(move |term| format!("{scope_id} {term}"))
}

/// A new entry: its id and its terms. A Scope's later notes get higher ids, which win ties.
pub fn entry(scope_id: ScopeId<'_>, family: &str, stored: &StoredRevision, changed: i64) -> Result<(i64, Vec<String>)> {
    const RANDOM_BITS: u32 = 42;
    let id = (changed.min(i64::MAX >> RANDOM_BITS) << RANDOM_BITS) | (ids::nonce() & ((1 << RANDOM_BITS) - 1));
    let terms = terms::of_text(&content::text(family, stored)?);
    Ok((id, scoped(scope_id, &terms).collect()))
}

/// Deletes the entry of an Artifact's head, if it has one. A head that stays searchable is indexed anew on first use.
pub async fn remove(transaction: &mut Connection, scope_id: ScopeId<'_>, reference: &ArtifactRef) -> Result<()> {
    let query = sql!(
        "SELECT entry_id FROM artifact_heads WHERE scope_id = ? AND family = ? AND artifact_id = ?",
        scope_id,
        &reference.family,
        &reference.artifact_id
    );
    let entry_id = transaction.optional(query, |row| row.int("entry_id")).await?;
    let Some(entry_id) = entry_id.filter(|id| *id != 0) else {
        return Ok(());
    };
    transaction
        .execute(sql!(
            "UPDATE artifact_heads SET entry_id = 0 WHERE entry_id = ?",
            entry_id
        ))
        .await?;
    TERMS.delete(transaction, vec![entry_id]).await
}

/// The notes of these Scopes that match best, each with its score. Ties go to the earlier Scope, then the newer note.
pub async fn search(service: &Service, scope_ids: &[String], query: &str, limit: i64) -> Result<Vec<(Note, i64)>> {
    catch_up(service, scope_ids).await?;
    let words = terms::of_query(query);
    let terms: Vec<_> = scope_ids
        .iter()
        .flat_map(|scope_id| scoped(ScopeId::new(scope_id), &words))
        .collect();
    let mut connection = service.db.read().await?;
    let ranked = TERMS.best(&mut connection, &terms, limit).await?;
    let scores: HashMap<_, _> = ranked.iter().map(|entry| (entry.id, entry.score)).collect();
    let query = sql!(select_notes!("WHERE h.entry_id IN (?)"), keys(scores.keys().copied()));
    let mut notes = connection.all(query, Note::read).await?;
    // Two terms may have one hash.
    notes.retain(|note| scope_ids.contains(&note.scope_id));
    notes.sort_by_key(|note| {
        let scope_rank = scope_ids.iter().position(|scope_id| *scope_id == note.scope_id);
        (Reverse(scores[&note.entry_id]), scope_rank, Reverse(note.changed))
    });
    let with_score = |note: Note| {
        let score = scores[&note.entry_id];
        (note, score)
    };
    Ok(notes.into_iter().map(with_score).collect())
}

/// Indexes the notes that have no entry: those of format 1, and those that were redacted.
async fn catch_up(service: &Service, scope_ids: &[String]) -> Result<()> {
    loop {
        let query = sql!(
            "SELECT scope_id FROM artifact_heads WHERE entry_id = 0 AND searchable = 1 AND scope_id IN (?) LIMIT 1",
            keys(scope_ids)
        );
        let mut connection = service.db.read().await?;
        let Some(scope_id) = connection.optional(query, |row| row.text("scope_id")).await? else {
            return Ok(());
        };
        drop(connection);
        // The Scope's lock keeps its notes still. Its head row does not change.
        let mut transaction = service
            .lock(ScopeId::new(&scope_id), Actor::default())
            .await?
            .transaction;
        index_batch(&mut transaction, ScopeId::new(&scope_id)).await?;
        transaction.commit().await?;
    }
}

async fn index_batch(transaction: &mut Connection, scope_id: ScopeId<'_>) -> Result<()> {
    let query = sql!(
        select_notes!("WHERE h.entry_id = 0 AND h.searchable = 1 AND h.scope_id = ? LIMIT ?"),
        scope_id,
        CATCH_UP_BATCH
    );
    let mut entries = Vec::new();
    for note in transaction.all(query, Note::read).await? {
        let (id, terms) = entry(scope_id, &note.reference.family, &note.stored, note.changed)?;
        let update = sql!(
            "UPDATE artifact_heads SET entry_id = ? WHERE scope_id = ? AND changed = ?",
            id,
            scope_id,
            note.changed
        );
        transaction.execute(update).await?;
        entries.push((id, terms));
    }
    entries.sort();
    TERMS.insert(transaction, &entries).await
}
