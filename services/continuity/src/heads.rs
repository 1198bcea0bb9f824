//! Each Scope's row: proof that the Scope exists, its counters, and the lock that orders its writes.

use powercontext_db::{Connection, Row, sql};
use powercontext_model::{Error, Result};
use powercontext_proto::*;
use powercontext_rpc::call;

use crate::Service;

pub struct Head {
    pub mark: Mark,
    pub source_count: i64,
    pub change_count: i64,
}

impl Head {
    /// Reads `SELECT * FROM scope_heads`.
    pub fn read(row: &Row) -> Result<Self> {
        let mark = Mark {
            scope_id: row.text("scope_id")?,
            revision: row.int("revision")?,
            work_record_count: row.int("work_count")?,
            invalid_record_count: row.int("invalid_count")?,
            publication_count: row.int("publication_count")?,
            imported_revision: row.int("imported_revision")?,
        };
        Ok(Self {
            mark,
            source_count: row.int("source_count")?,
            change_count: row.int("change_count")?,
        })
    }
}

/// A transaction that holds one Scope's lock.
pub struct Write {
    pub transaction: Connection,
    pub head: Head,
}

impl Write {
    pub async fn commit(mut self) -> Result<()> {
        let Head {
            mark,
            source_count,
            change_count,
        } = self.head;
        let update = sql!(
            "UPDATE scope_heads SET revision = ?, work_count = ?, invalid_count = ?, publication_count = ?,
                 imported_revision = ?, source_count = ?, change_count = ? WHERE scope_id = ?",
            mark.revision,
            mark.work_record_count,
            mark.invalid_record_count,
            mark.publication_count,
            mark.imported_revision,
            source_count,
            change_count,
            mark.scope_id
        );
        self.transaction.execute(update).await?;
        self.transaction.commit().await
    }
}

impl Service {
    /// Fails unless the Scope exists. Only one that was never written to needs scope-catalog for that.
    pub(crate) async fn require(&self, scope_id: &str) -> Result<()> {
        if self.known_scopes.contains_key(scope_id) {
            return Ok(());
        }
        let query = sql!("SELECT 1 FROM scope_heads WHERE scope_id = ?", scope_id);
        let stored = self.db.read().await?.optional(query, |_| Ok(())).await?;
        if stored.is_none() {
            call!(
                self.catalog,
                get_scope(GetScopeRequest {
                    scope_id: scope_id.into()
                })
            )
            .await?;
        }
        self.known_scopes.insert(scope_id.into(), ());
        Ok(())
    }

    pub(crate) async fn read(&self, scope_id: &str) -> Result<Connection> {
        self.require(scope_id).await?;
        self.db.read().await
    }

    pub(crate) async fn write(&self, scope_id: &str) -> Result<Write> {
        self.require(scope_id).await?;
        let mut transaction = self.db.write().await?;
        let lock = || sql!("SELECT * FROM scope_heads WHERE scope_id = ? FOR UPDATE", scope_id);
        let mut head = transaction.optional(lock(), Head::read).await?;
        if head.is_none() {
            transaction
                .execute(sql!("INSERT IGNORE INTO scope_heads (scope_id) VALUES (?)", scope_id))
                .await?;
            head = transaction.optional(lock(), Head::read).await?;
        }
        Ok(Write {
            transaction,
            head: head.ok_or_else(|| Error::internal("a Scope's row vanished"))?,
        })
    }
}

pub async fn check_ready(service: &Service, _: Empty) -> Result<Empty> {
    service.db.check().await.map(|()| Empty {})
}
