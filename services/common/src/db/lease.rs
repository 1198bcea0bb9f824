//! An OceanBase connection that always gives its place in the pool back.
//!
//! sqlx pings a connection as it returns, with no timeout. After a failover the old ones never answer, and the pool would
//! lose a place to each for good.

use std::{
    ops::{Deref, DerefMut},
    time::Duration,
};

use sqlx::{Executor, MySql, MySqlConnection, MySqlPool, pool::PoolConnection};
use tokio::time::timeout;

pub(super) const PATIENCE: Duration = Duration::from_secs(2);

pub struct Lease {
    /// Present until the lease is dropped.
    connection: Option<PoolConnection<MySql>>,
    in_transaction: bool,
}

impl Lease {
    pub async fn take(pool: &MySqlPool, transaction: bool) -> sqlx::Result<Self> {
        let mut lease = Self { connection: Some(pool.acquire().await?), in_transaction: transaction };
        if transaction {
            lease.execute("BEGIN").await?;
        }
        Ok(lease)
    }

    pub async fn commit(mut self) -> sqlx::Result<()> {
        self.execute("COMMIT").await?;
        self.in_transaction = false;
        Ok(())
    }
}

impl Deref for Lease {
    type Target = MySqlConnection;

    fn deref(&self) -> &MySqlConnection {
        self.connection.as_ref().expect("it is taken only on drop")
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut MySqlConnection {
        self.connection.as_mut().expect("it is taken only on drop")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let (Some(mut connection), in_transaction) = (self.connection.take(), self.in_transaction) else { return };
        tokio::spawn(async move {
            if in_transaction && !matches!(timeout(PATIENCE, connection.execute("ROLLBACK")).await, Ok(Ok(_))) {
                // Closing the socket rolls back too.
                return drop(connection.detach());
            }
            timeout(PATIENCE, connection.return_to_pool()).await.ok();
        });
    }
}
