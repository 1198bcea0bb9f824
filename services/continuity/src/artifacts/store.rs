//! The rows of revisions and heads.

use powercontext_db::{Connection, Row, sql};
use powercontext_model::{Result, ScopeId};
use powercontext_proto::{ArtifactRef, HANDOFF, HandoffStamp, StoredRevision};
use prost::Message;

use super::{content::is_searchable, index};
use crate::heads::Write;

/// Whether a memory or an experience may enter prepared context.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Active,
    Forgotten,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Forgotten => "forgotten",
        }
    }
}

pub async fn get(
    connection: &mut Connection,
    scope_id: ScopeId<'_>,
    reference: &ArtifactRef,
) -> Result<Option<StoredRevision>> {
    let ArtifactRef {
        family,
        artifact_id,
        revision,
    } = reference;
    let query = sql!(
        "SELECT body FROM revisions WHERE scope_id = ? AND family = ? AND artifact_id = ? AND revision = ?",
        scope_id,
        family,
        artifact_id,
        *revision
    );
    connection.optional(query, |row| row.message("body")).await
}

/// Up to `count` revisions below `below`, newest first.
pub async fn newest(
    connection: &mut Connection,
    scope_id: ScopeId<'_>,
    family: &str,
    artifact_id: &str,
    below: i64,
    count: i64,
) -> Result<Vec<(i64, StoredRevision)>> {
    let query = sql!(
        "SELECT revision, body FROM revisions WHERE scope_id = ? AND family = ? AND artifact_id = ? AND revision < ?
         ORDER BY revision DESC LIMIT ?",
        scope_id,
        family,
        artifact_id,
        below,
        count
    );
    connection
        .all(query, |row: &Row| Ok((row.int("revision")?, row.message("body")?)))
        .await
}

pub async fn head(
    connection: &mut Connection,
    scope_id: ScopeId<'_>,
    family: &str,
    artifact_id: &str,
) -> Result<Option<(i64, StoredRevision)>> {
    // SQLite plans a statement anew each time that its LIMIT is a parameter, so this is not `newest`.
    let query = sql!(
        "SELECT revision, body FROM revisions WHERE scope_id = ? AND family = ? AND artifact_id = ? ORDER BY revision DESC LIMIT 1",
        scope_id,
        family,
        artifact_id
    );
    connection
        .optional(query, |row| Ok((row.int("revision")?, row.message("body")?)))
        .await
}

/// 0 if there is no such Artifact.
pub async fn head_number(
    connection: &mut Connection,
    scope_id: ScopeId<'_>,
    family: &str,
    artifact_id: &str,
) -> Result<i64> {
    let query = sql!(
        "SELECT revision FROM revisions WHERE scope_id = ? AND family = ? AND artifact_id = ? ORDER BY revision DESC LIMIT 1",
        scope_id,
        family,
        artifact_id
    );
    Ok(connection
        .optional(query, |row| row.int("revision"))
        .await?
        .unwrap_or(0))
}

impl Write {
    /// The stamp of what this write stores, with `rest`'s other fields.
    pub fn stamp(&self, rest: HandoffStamp) -> HandoffStamp {
        HandoffStamp {
            author: self.actor.author.clone(),
            session: self.actor.session.clone(),
            recorded_at: Some(self.now),
            ..rest
        }
    }

    /// Adds a revision as it is given, and makes it its Artifact's head.
    pub async fn add_revision(&mut self, reference: &ArtifactRef, stored: &StoredRevision, state: State) -> Result<()> {
        let insert = sql!(
            "INSERT INTO revisions (scope_id, family, artifact_id, revision, recorded_at, body) VALUES (?, ?, ?, ?, ?, ?)",
            self.head.scope_id(),
            &reference.family,
            &reference.artifact_id,
            reference.revision,
            stored.stamp.as_ref().and_then(|stamp| stamp.recorded_at).unwrap_or(0),
            stored.encode_to_vec()
        );
        self.transaction.defer(insert).await?;
        if reference.is_own_handoff() {
            self.head.mark.revision = reference.revision;
            return Ok(());
        }
        self.move_head(reference, stored, state).await
    }

    /// Makes a stored revision its Artifact's head, and keeps the index of notes in step.
    pub async fn move_head(&mut self, reference: &ArtifactRef, stored: &StoredRevision, state: State) -> Result<()> {
        self.head.change_count += 1;
        let (scope_id, changed) = (self.head.scope_id(), self.head.change_count);
        index::remove(&mut self.transaction, scope_id, reference).await?;
        let searchable = state == State::Active && is_searchable(&reference.family);
        let mut entry_id = 0;
        if searchable {
            let entry = index::entry(scope_id, &reference.family, stored, changed)?;
            entry_id = entry.0;
            index::TERMS.insert(&mut self.transaction, &[entry]).await?;
        }
        let replace = sql!(
            "REPLACE INTO artifact_heads (scope_id, family, artifact_id, revision, changed, searchable, entry_id)
             VALUES (?, ?, ?, ?, ?, ?, ?)",
            scope_id,
            &reference.family,
            &reference.artifact_id,
            reference.revision,
            changed,
            searchable,
            entry_id
        );
        self.transaction.execute(replace).await?;
        Ok(())
    }

    /// Notes that `copy` is what this key published.
    pub async fn add_publication(&mut self, idempotency_key: &str, copy: &ArtifactRef) -> Result<()> {
        let mark = &mut self.head.mark;
        mark.publication_count += i64::from(copy.family == HANDOFF);
        let ordinal = if copy.family == HANDOFF {
            mark.publication_count
        } else {
            0
        };
        let insert = sql!(
            "INSERT INTO publications (scope_id, idempotency_key, ordinal, family, artifact_id) VALUES (?, ?, ?, ?, ?)",
            &mark.scope_id,
            idempotency_key,
            ordinal,
            &copy.family,
            &copy.artifact_id
        );
        self.transaction.execute(insert).await?;
        Ok(())
    }
}
