//! Which of the replicas delivers webhooks.

use std::time::Duration;

use powercontext_db::{Db, Row, sql};
use powercontext_model::{Clock, Result, clock::SECOND, ids};

/// Another replica takes over this long after the holder has died.
const TERM: i64 = 6 * SECOND;
const RENEW_WITHIN: i64 = 4 * SECOND;
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub struct Lease {
    db: Db,
    clock: Clock,
    holder: String,
    started_at: i64,
}

struct Term {
    holder: String,
    expires_at: i64,
    enabled_at: i64,
}

impl Lease {
    pub fn new(db: Db, clock: Clock) -> Self {
        Self {
            started_at: clock.now(),
            holder: ids::hex(""),
            db,
            clock,
        }
    }

    /// Takes or renews the lease, unless another process has it. Returns when webhooks were first switched on.
    pub async fn hold(&self) -> Result<Option<i64>> {
        let now = self.clock.now();
        let read = |row: &Row| {
            Ok(Term {
                holder: row.text("holder")?,
                expires_at: row.int("expires_at")?,
                enabled_at: row.int("enabled_at")?,
            })
        };
        let query = sql!("SELECT holder, expires_at, enabled_at FROM delivery_lease WHERE id = 1");
        let term = self.db.read().await?.optional(query, read).await?;
        let take = match &term {
            None => sql!(
                "INSERT IGNORE INTO delivery_lease (id, holder, expires_at, enabled_at) VALUES (1, ?, ?, ?)",
                &self.holder,
                now + TERM,
                self.started_at
            ),
            Some(term) => {
                // A term that is too long was set by a clock that ran ahead.
                let left = term.expires_at - now;
                if term.holder != self.holder && (0..2 * TERM).contains(&left) {
                    return Ok(None);
                }
                if term.holder == self.holder && (RENEW_WITHIN..=TERM).contains(&left) {
                    return Ok(Some(term.enabled_at));
                }
                sql!(
                    "UPDATE delivery_lease SET holder = ?, expires_at = ? WHERE id = 1 AND expires_at = ?",
                    &self.holder,
                    now + TERM,
                    term.expires_at
                )
            }
        };
        let mut transaction = self.db.write().await?;
        if transaction.execute(take).await? == 0 {
            return Ok(None);
        }
        transaction.commit().await?;
        Ok(Some(term.map_or(self.started_at, |term| term.enabled_at)))
    }

    /// Goes on renewing the lease, and returns once it is lost.
    pub async fn keep(&self) -> Result<()> {
        loop {
            tokio::time::sleep(CHECK_INTERVAL).await;
            if self.hold().await?.is_none() {
                return Ok(());
            }
        }
    }
}
