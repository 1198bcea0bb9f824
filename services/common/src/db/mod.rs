//! One text of each query, on SQLite and on OceanBase.
//!
//! sqlx's `Any` driver would do the same, but it takes only a URL, and both databases need settings that no URL carries.

mod connection;
mod lease;
mod location;
mod migrate;
mod statement;

use std::{path::Path, sync::Arc, time::Duration};

pub use connection::{Connection, Row};
use lease::{Lease, PATIENCE};
pub use location::{Location, create_private_dir};
use powercontext_migrations::Schema;
use sqlx::{MySqlPool, SqlitePool, pool::PoolOptions};
pub use statement::{Argument, Statement, Value, keys, list, rows, table};
use tokio::sync::OnceCell;

use crate::{Code, Result};

/// A service's database. It is opened and migrated on first use.
#[derive(Clone)]
pub struct Db {
    shared: Arc<Shared>,
    lane: Lane,
}

struct Shared {
    location: Location,
    schema: &'static Schema,
    one_caller: bool,
    pools: OnceCell<Pools>,
}

#[derive(Clone, Copy)]
enum Lane {
    Write,
    Read,
    Report,
}

/// A pool for each [`Lane`].
enum Pools {
    Sqlite([SqlitePool; 3]),
    OceanBase([MySqlPool; 3]),
}

impl Db {
    /// With `one_caller`, as in a command, all reads share a connection: opening one costs more than a command's queries.
    pub fn new(location: Location, schema: &'static Schema, one_caller: bool) -> Self {
        Self { shared: Arc::new(Shared { location, schema, one_caller, pools: OnceCell::new() }), lane: Lane::Read }
    }

    /// The same database through a small pool of its own, so that reports cannot starve a commit of connections.
    pub fn for_reports(&self) -> Self {
        Self { shared: self.shared.clone(), lane: if self.shared.one_caller { Lane::Read } else { Lane::Report } }
    }

    pub fn name(&self) -> &'static str {
        self.shared.schema.name
    }

    /// A connection on which each statement sees the latest commits.
    pub async fn read(&self) -> Result<Connection> {
        self.pools().await?.connect(self.lane).await
    }

    /// A transaction, which rolls back unless it is committed.
    pub async fn write(&self) -> Result<Connection> {
        self.pools().await?.connect(Lane::Write).await
    }

    /// Opens and migrates the database if need be, and sees that it answers.
    pub async fn check(&self) -> Result<()> {
        self.read().await?.optional(crate::sql!("SELECT 1"), |_| Ok(())).await.map(drop)
    }

    /// Writes one consistent state of a SQLite database to a new, private file, while others go on writing.
    pub async fn copy_to(&self, path: &Path) -> Result<()> {
        let failed = |error| Code::DatabaseUnavailable.error(format!("{} cannot be created: {error}.", path.display()));
        location::create_and_lock(path).map_err(failed)?;
        let statement = crate::sql!("VACUUM INTO CAST(? AS TEXT)", path.as_os_str().as_encoded_bytes());
        self.read().await?.execute(statement).await.map(drop)
    }

    /// The last connection to a SQLite file folds its log into it, which the next process then need not read.
    pub async fn close(&self) {
        match self.shared.pools.get() {
            Some(Pools::Sqlite(pools)) => {
                for pool in pools.iter().rev() {
                    pool.close().await;
                }
            }
            Some(Pools::OceanBase(pools)) => {
                drop(futures_util::future::join_all(pools.iter().map(MySqlPool::close)).await)
            }
            None => {}
        }
    }

    async fn pools(&self) -> Result<&Pools> {
        let Shared { location, schema, one_caller, pools } = &*self.shared;
        pools.get_or_try_init(|| Box::pin(migrate::open(location, schema, *one_caller))).await
    }
}

impl Pools {
    fn new(location: &Location, one_caller: bool) -> Self {
        match location {
            // SQLite has one writer at a time. Queueing for one connection is faster and fairer than its busy handler.
            Location::Sqlite(path) => Self::Sqlite([1, if one_caller { 1 } else { 4 }, 2].map(|size| {
                let options = PoolOptions::new().max_connections(size).test_before_acquire(false);
                options.idle_timeout(None).max_lifetime(None).connect_lazy_with(location::sqlite_options(path))
            })),
            Location::OceanBase(options) => Self::OceanBase([16, 16, 4].map(|size| {
                // A ping is a round trip, so only a connection that has lain idle gets one.
                let pool = PoolOptions::<sqlx::MySql>::new()
                    .max_connections(size)
                    .test_before_acquire(false)
                    .before_acquire(|connection, state| {
                        Box::pin(async move {
                            if state.idle_for > Duration::from_millis(500) {
                                // An error drops the connection. `false` would close it politely, and wait for ever.
                                let ping = tokio::time::timeout(PATIENCE / 2, sqlx::Connection::ping(connection));
                                ping.await.map_err(|_| sqlx::Error::PoolTimedOut)??;
                            }
                            Ok(true)
                        })
                    });
                pool.acquire_timeout(Duration::from_secs(5)).connect_lazy_with((**options).clone())
            })),
        }
    }

    async fn connect(&self, lane: Lane) -> Result<Connection> {
        Ok(match (self, lane) {
            // A deferred transaction that later needs the write lock fails at once instead of waiting for it.
            (Self::Sqlite([pool, ..]), Lane::Write) => {
                Connection::SqliteWrite(pool.begin_with("BEGIN IMMEDIATE").await?)
            }
            (Self::Sqlite(pools), _) => Connection::SqliteRead(pools[lane as usize].acquire().await?),
            (Self::OceanBase(pools), _) => {
                Connection::OceanBase(Lease::take(&pools[lane as usize], matches!(lane, Lane::Write)).await?)
            }
        })
    }
}
