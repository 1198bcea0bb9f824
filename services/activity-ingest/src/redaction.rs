//! Removing a text from some Scopes' events and shipped commits, hidden rows included.

use powercontext_db::{Row, keys, sql};
use powercontext_model::{Result, redaction::Redaction};
use powercontext_proto::{ActivityEvent, RedactRequest, Redacted, ShippedCommit};
use prost::Message;

use crate::{Service, ledger::agent_label};

pub async fn redact(service: &Service, request: RedactRequest) -> Result<Redacted> {
    let redaction = Redaction::new(&request)?;
    if request.is_last_step {
        service.db.erase_deleted().await?;
        return Ok(Redacted::default());
    }
    let mut updates = Vec::new();
    let mut transaction = service.db.write().await?;
    let events = sql!(
        "SELECT scope_id, place, body FROM activities WHERE scope_id IN (?)",
        keys(&request.scope_ids)
    );
    let visit = |row: &Row| {
        let mut event: ActivityEvent = row.message("body")?;
        if redaction.apply(&mut event)? {
            // The last condition leaves alone a row that has been purged meanwhile.
            updates.push(sql!(
                "UPDATE activities SET body = ?, agent_label = ? WHERE scope_id = ? AND place = ? AND LENGTH(body) > 0",
                event.encode_to_vec(),
                agent_label(&event).to_owned(),
                row.text("scope_id")?,
                row.int("place")?
            ));
        }
        Ok(())
    };
    transaction.each(events, visit).await?;
    let shipped = sql!(
        "SELECT scope_id, committed_at, place, body FROM shipped_commits WHERE owner_id IN (?)",
        keys(&request.scope_ids)
    );
    let visit = |row: &Row| {
        let mut commit: ShippedCommit = row.message("body")?;
        if redaction.apply(&mut commit)? {
            updates.push(sql!(
                "UPDATE shipped_commits SET body = ? WHERE scope_id = ? AND committed_at = ? AND place = ?",
                commit.encode_to_vec(),
                row.text("scope_id")?,
                row.int("committed_at")?,
                row.int("place")?
            ));
        }
        Ok(())
    };
    transaction.each(shipped, visit).await?;

    let records = updates.len() as i64;
    for update in updates {
        transaction.execute(update).await?;
    }
    transaction.commit().await?;
    Ok(Redacted {
        records,
        ..Default::default()
    })
}
