//! The timeline's rows. They let a report find one Handoff's answers without reading the journal.

use powercontext_db::sql;
use powercontext_model::Result;
use powercontext_proto::*;
use prost::Message;

use super::record::{Record, subject};
use crate::heads::Write;

impl Write {
    /// Enters the record that was just appended to the journal.
    pub async fn add_to_timeline(&mut self, source_id: &str, record: &Record, event: WorkEvent) -> Result<()> {
        let event = WorkEvent {
            position: self.head.source_count,
            source: Some(SourceRef::content(source_id)),
            ..event
        };
        let (status, available, digest) = match record {
            Record::Receipt(receipt) => (
                receipt.status,
                receipt.evidence_status() == EvidenceStatus::Available,
                receipt.prepared_digest(),
            ),
            _ => (0, false, ""),
        };
        self.head.mark.work_record_count += 1;
        let insert = sql!(
            "INSERT INTO work_records (scope_id, ordinal, kind, subject, status, available, committed, body)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            &self.head.mark.scope_id,
            self.head.mark.work_record_count,
            event.kind,
            event.handoff_ref.as_ref().map_or(digest.into(), subject),
            status,
            available,
            event.handoff_ref.is_some(),
            event.encode_to_vec()
        );
        self.transaction.execute(insert).await?;
        Ok(())
    }
}
