//! Purging events by when they were recorded, on request or after the operator's retention period.
//!
//! Each transaction takes one batch, so that none runs into a database's time limit or keeps writers waiting.

use std::time::Duration;

use powercontext_db::{Db, sql};
use powercontext_model::{Result, clock::DAY};
use powercontext_proto::{PurgeActivitiesRequest, Purged};
use powercontext_rpc::every;

use crate::{
    Service,
    ledger::{CURRENT, Ledger, NEVER, Stored, select_stored},
};

const BATCH: i64 = 1024;
const RETENTION_INTERVAL: Duration = Duration::from_secs(3600);

pub async fn purge(service: &Service, request: PurgeActivitiesRequest) -> Result<Purged> {
    let root = service.tree_of(&request.scope_id).await?.root;
    let deleted_count = purge_scope(&service.db, &root, &request.scope_id, request.observed_before).await?;
    Ok(Purged { deleted_count })
}

impl Service {
    /// Enforces a retention period for ever: at once, since a server may not run for long, and then every hour.
    pub async fn keep_for(self, days: i64) {
        if let Err(error) = self.expire(days).await {
            tracing::warn!(job = "retention", code = error.code.name(), "a background job failed");
        }
        every(RETENTION_INTERVAL, "retention", || self.expire(days)).await;
    }

    /// Purges every event that was recorded more than `days` ago. A Scope that fails does not hold up the others.
    async fn expire(&self, days: i64) -> Result<()> {
        let now = self.clock.now();
        let before = now - days * DAY;
        let query = sql!("SELECT scope_id FROM activity_cursors WHERE kept_since < ?", before);
        let scope_ids = self.db.read().await?.all(query, |row| row.text("scope_id")).await?;
        let mut outcome = Ok(());
        for scope_id in scope_ids {
            outcome = outcome.and(self.expire_scope(&scope_id, before, now).await);
        }
        outcome
    }

    async fn expire_scope(&self, scope_id: &str, before: i64, now: i64) -> Result<()> {
        let root = self.tree_of(scope_id).await?.root;
        purge_scope(&self.db, &root, scope_id, before).await?;
        let query = sql!(
            "SELECT MIN(observed_at) AS oldest FROM activities WHERE scope_id = ?",
            scope_id
        );
        let mut connection = self.db.read().await?;
        let oldest = connection.optional(query, |row| row.optional_int("oldest")).await?;
        drop(connection);
        let note = sql!(
            "UPDATE activity_cursors SET kept_since = ? WHERE scope_id = ?",
            oldest.flatten().map_or(now, |oldest| oldest.min(now)),
            scope_id
        );
        let mut transaction = self.db.write().await?;
        transaction.execute(note).await?;
        transaction.commit().await
    }
}

/// Returns how many events were purged, not counting those that had stopped counting.
async fn purge_scope(db: &Db, root: &str, scope_id: &str, observed_before: i64) -> Result<i64> {
    purge_shipped(db, scope_id, observed_before).await?;
    let (mut purged, mut after) = (0, 0);
    loop {
        let mut ledger = Ledger::open(db, root).await?;
        ledger.cursors(scope_id).await?;
        // What a checkout looks like now is not history, however long it has looked so.
        let query = sql!(
            select_stored!(
                "WHERE t.scope_id = ? AND t.place > ? AND t.observed_at < ?
                 AND NOT (t.happened_at + 0 = ? AND t.hidden_from = ? AND t.twin_key <> t.event_key)
                 ORDER BY t.place LIMIT ?"
            ),
            scope_id,
            after,
            observed_before,
            CURRENT,
            NEVER,
            BATCH
        );
        let rows = ledger.transaction.all(query, Stored::read).await?;
        let Some(last) = rows.last() else {
            return Ok(purged);
        };
        after = last.place;
        let counted = rows.iter().filter(|row| row.is_visible());
        purged += counted.filter(|row| row.entry.replaced_at.is_none()).count() as i64;
        let cursors = ledger.cursors(scope_id).await?;
        cursors.purged_before = rows.iter().filter_map(reach).fold(cursors.purged_before, i64::max);
        ledger.erase(scope_id, &rows).await?;
        ledger.commit().await?;
    }
}

/// The time before which reports lack something once this row is gone. An event that is dated in the future leaves no
/// gap there, or every report until then would have one.
fn reach(row: &Stored) -> Option<i64> {
    let entry = &row.entry;
    (entry.happened_at != CURRENT).then(|| entry.happened_at.min(entry.event.observed_at()) + 1)
}

async fn purge_shipped(db: &Db, scope_id: &str, observed_before: i64) -> Result<()> {
    loop {
        let mut transaction = db.write().await?;
        let query = sql!(
            "SELECT observed_at FROM shipped_commits WHERE owner_id = ? AND observed_at < ? ORDER BY observed_at LIMIT ?",
            scope_id,
            observed_before,
            BATCH
        );
        let Some(last) = transaction.all(query, |row| row.int("observed_at")).await?.pop() else {
            return Ok(());
        };
        let delete = sql!(
            "DELETE FROM shipped_commits WHERE owner_id = ? AND observed_at <= ?",
            scope_id,
            last
        );
        transaction.execute(delete).await?;
        transaction.commit().await?;
    }
}
