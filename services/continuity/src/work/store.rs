//! The rows of Work records. They let a Handoff's answers be found without reading the journal.

use powercontext_db::{Connection, sql};
use powercontext_model::{Result, ScopeId, digest};
use powercontext_proto::{EvidenceStatus, SourceRef, StoredSource, WorkEvent, WorkKind};
use prost::Message;

use super::record::Record;
use crate::{
    heads::Write,
    history::subject,
    journal::store::Entry,
    progress::{self, tally},
};

/// How far back an Outcome looks for the acceptance that it belongs to.
const RECENT_RECEIPTS: i64 = 1000;

/// What storing a Work record came to.
pub enum Kept {
    New(Box<WorkEvent>),
    /// The Source that an earlier try stored under this id.
    Retry(Box<Entry>),
}

impl Write {
    /// Stores a valid record as a Source and as a line of the timeline, with its stamp.
    pub async fn keep(&mut self, source_id: &str, record: &Record, event: WorkEvent) -> Result<Kept> {
        let stored = StoredSource {
            base_revision: self.head.mark.revision,
            ..record.as_source()?
        };
        if let Some(first) = self.append(source_id, event.kind.into(), stored).await? {
            return Ok(Kept::Retry(first.into()));
        }
        let stamped = WorkEvent {
            author: self.actor.author.clone(),
            session: self.actor.session.clone(),
            recorded_at: Some(self.now),
            base_revision: Some(self.head.mark.revision),
            content_digest: Some(digest::of_message(record)?),
            ..event
        };
        Ok(Kept::New(
            self.add_to_timeline(source_id, record, stamped).await?.into(),
        ))
    }

    /// Enters the record that was just appended to the journal.
    pub async fn add_to_timeline(&mut self, source_id: &str, record: &Record, event: WorkEvent) -> Result<WorkEvent> {
        let head = &mut self.head;
        let event = WorkEvent {
            position: head.source_count,
            source: Some(SourceRef::content(source_id)),
            ..event
        };
        let (status, available, prepared_digest) = match record {
            Record::Receipt(receipt) => (
                receipt.status,
                receipt.evidence_status() == EvidenceStatus::Available,
                receipt.prepared_digest(),
            ),
            _ => (0, false, ""),
        };
        head.mark.work_record_count += 1;
        tally::waits(&mut head.tally, &head.progress, &event, record.has_verified_claim());
        progress::record(&mut head.progress, &event);
        let insert = sql!(
            "INSERT INTO work_records (scope_id, ordinal, kind, subject, status, available, committed, recorded_at, body)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            head.scope_id(),
            head.mark.work_record_count,
            event.kind,
            event.handoff_ref.as_ref().map_or(prepared_digest.into(), subject),
            status,
            available,
            event.handoff_ref.is_some(),
            event.recorded_at.unwrap_or(0),
            event.encode_to_vec()
        );
        self.transaction.defer(insert).await?;
        Ok(event)
    }
}

/// The Receipts on one Handoff and the Outcomes that cite them, in journal order. `subject` is an exact Handoff's, or a
/// Prepared Handoff's digest.
pub async fn answers(connection: &mut Connection, scope_id: ScopeId<'_>, subject: &str) -> Result<Vec<WorkEvent>> {
    let query = sql!(
        "SELECT body FROM work_records WHERE scope_id = ? AND kind IN (?, ?) AND subject = ?",
        scope_id,
        WorkKind::Receipt as i64,
        WorkKind::Outcome as i64,
        subject
    );
    let mut events = connection.all(query, |row| row.message::<WorkEvent>("body")).await?;
    events.sort_by_key(|event| event.position);
    Ok(events)
}

/// The Scope's last Receipts, newest first.
pub async fn recent_receipts(connection: &mut Connection, scope_id: ScopeId<'_>) -> Result<Vec<WorkEvent>> {
    let query = sql!(
        "SELECT body FROM work_records WHERE scope_id = ? AND kind = ? ORDER BY ordinal DESC LIMIT ?",
        scope_id,
        WorkKind::Receipt as i64,
        RECENT_RECEIPTS
    );
    connection.all(query, |row| row.message("body")).await
}
