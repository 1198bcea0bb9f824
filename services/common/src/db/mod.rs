//! One text of each query, on SQLite and on OceanBase.
//!
//! sqlx's `Any` driver would do the same, but it takes only a URL, and both databases need settings that no URL carries.

mod connection;
mod group;
mod location;
mod migrate;
mod pool;
mod statement;

use std::{path::Path, sync::Arc};

pub use connection::{Connection, Row};
pub use location::{Location, create_private_dir};
use pool::Pool;
use powercontext_migrations::Schema;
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
    pools: OnceCell<Pools>,
}

#[derive(Clone, Copy)]
enum Lane {
    Write,
    Read,
    Report,
}

/// A pool for each [`Lane`].
struct Pools([Arc<Pool>; 3]);

impl Db {
    pub fn new(location: Location, schema: &'static Schema) -> Self {
        Self { shared: Arc::new(Shared { location, schema, pools: OnceCell::new() }), lane: Lane::Read }
    }

    /// The same database through a small pool of its own, so that reports cannot starve a commit of connections.
    pub fn for_reports(&self) -> Self {
        Self { shared: self.shared.clone(), lane: Lane::Report }
    }

    pub fn name(&self) -> &'static str {
        self.shared.schema.name
    }

    /// A connection on which each statement sees the latest commits.
    pub async fn read(&self) -> Result<Connection> {
        self.pools().await?.connect(self.lane, None).await
    }

    /// A transaction, which rolls back unless it is committed.
    pub async fn write(&self) -> Result<Connection> {
        self.pools().await?.connect(Lane::Write, None).await
    }

    /// The same, for one that touches only the rows of `key`. On SQLite it may share its commit with those of other keys.
    pub async fn write_to(&self, key: &str) -> Result<Connection> {
        self.pools().await?.connect(Lane::Write, Some(key.into())).await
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
        for pool in self.shared.pools.get().iter().flat_map(|pools| pools.0.iter().rev()) {
            pool.close().await;
        }
    }

    async fn pools(&self) -> Result<&Pools> {
        let Shared { location, schema, pools } = &*self.shared;
        pools.get_or_try_init(|| Box::pin(migrate::open(location, schema))).await
    }
}

impl Pools {
    fn new(location: &Location) -> Self {
        let [writes, reads, reports] = match location {
            // SQLite has one writer at a time. Queueing for one connection is faster and fairer than its busy handler.
            Location::Sqlite(_) => [1, 4, 3],
            Location::OceanBase(_) => [16, 16, 4],
        };
        Self(
            [(writes, true), (reads, false), (reports, false)]
                .map(|(size, for_writes)| Pool::new(location.clone(), size, for_writes)),
        )
    }

    async fn connect(&self, lane: Lane, key: Option<String>) -> Result<Connection> {
        self.0[lane as usize].clone().lease(key).await.map(Connection::new)
    }
}
