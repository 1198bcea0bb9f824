//! Removing a text from every revision of some Scopes and their profiles.

use powercontext_db::{Row, keys, sql};
use powercontext_model::{Result, ids, redaction::Redaction};
use powercontext_proto::{CatalogRevision, RedactRequest, Redacted};
use prost::Message;

use crate::Service;

pub async fn redact(service: &Service, request: RedactRequest) -> Result<Redacted> {
    let redaction = Redaction::new(&request)?;
    if request.is_last_step {
        service.db.erase_deleted().await?;
        return Ok(Redacted::default());
    }
    let mut change = service.change().await?;
    let query = sql!(
        "SELECT body FROM scope_revisions WHERE scope_id IN (?)",
        keys(&request.scope_ids)
    );
    let read = |row: &Row| {
        let mut revision: CatalogRevision = row.message("body")?;
        Ok(redaction.apply(&mut revision)?.then_some(revision))
    };
    let revisions: Vec<_> = change
        .transaction
        .all(query, read)
        .await?
        .into_iter()
        .flatten()
        .collect();
    for revision in &revisions {
        let update = sql!(
            "UPDATE scope_revisions SET body = ? WHERE revision = ?",
            revision.encode_to_vec(),
            revision.catalog_revision
        );
        change.transaction.execute(update).await?;
    }
    if let Some(first) = revisions.iter().map(|revision| revision.catalog_revision).min() {
        // A process checks its copy of the catalog by the nonce of the last revision that it has read.
        let renew = sql!(
            "UPDATE scope_revisions SET nonce = ? WHERE revision >= ?",
            ids::nonce(),
            first
        );
        change.transaction.execute(renew).await?;
        change.commit().await?;
    }
    Ok(Redacted {
        records: revisions.len() as i64,
        ..Default::default()
    })
}
