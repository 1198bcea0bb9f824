//! A database's three pools of connections.
//!
//! They are deadpool's. sqlx's own pool pings each connection as it returns, with no timeout, so after a failover each
//! silent connection would keep its slot for good.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use deadpool::{
    Runtime,
    managed::{self, Metrics, Object, PoolError, QueueMode, RecycleError, RecycleResult},
};
use powercontext_model::{Error, Result};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection as _, Executor, MySqlConnection, SqliteConnection};
use tokio::time::timeout;

use crate::{
    failure,
    files::FileId,
    location::{Location, sqlite_options},
};

/// To wait for a slot on OceanBase, and again to connect. On SQLite, writers queue by design.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection to OceanBase that has been idle for longer is pinged before it is used.
const PING_AFTER: Duration = Duration::from_millis(500);
/// For a ping or a rollback, which a healthy engine answers at once.
pub const PING_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    Write,
    Read,
    Report,
}

pub enum Driver {
    Sqlite(SqliteConnection),
    OceanBase(Box<MySqlConnection>),
}

pub struct Pooled {
    pub driver: Driver,
    pub last_used: Instant,
}

pub type Lease = Object<Manager>;

/// What the pools of one database connect to.
pub struct Target {
    pub location: Location,
    /// The SQLite file that was opened.
    file: Option<FileId>,
    transaction_timeout: Duration,
    /// When a ping last went unanswered. What broke that connection has most likely broken the other idle ones.
    last_outage: Mutex<Option<Instant>>,
}

impl Target {
    /// False once a SQLite file has been deleted or replaced. What is written to it after that is lost.
    pub fn is_current(&self) -> bool {
        match &self.location {
            Location::Sqlite(path) => FileId::of(path) == self.file,
            Location::OceanBase(_) => true,
        }
    }

    fn last_outage(&self) -> std::sync::MutexGuard<'_, Option<Instant>> {
        self.last_outage.lock().expect("no holder panics")
    }
}

pub struct Manager {
    target: Arc<Target>,
    lane: Lane,
}

impl managed::Manager for Manager {
    type Type = Pooled;
    type Error = sqlx::Error;

    async fn create(&self) -> sqlx::Result<Pooled> {
        let driver = match &self.target.location {
            Location::Sqlite(path) => Driver::Sqlite(sqlite_options(path).connect().await?),
            Location::OceanBase(options) => {
                let mut connection = options.connect().await?;
                // With autocommit off, a write's first statement begins its transaction, which saves sending BEGIN.
                let settings = format!(
                    "SET autocommit = {}, ob_trx_timeout = {}",
                    u8::from(self.lane != Lane::Write),
                    self.target.transaction_timeout.as_micros()
                );
                connection.execute(AssertSqlSafe(settings)).await?;
                Driver::OceanBase(connection.into())
            }
        };
        Ok(Pooled {
            driver,
            last_used: Instant::now(),
        })
    }

    async fn recycle(&self, pooled: &mut Pooled, _: &Metrics) -> RecycleResult<sqlx::Error> {
        let Driver::OceanBase(connection) = &mut pooled.driver else {
            return Ok(());
        };
        if *self.target.last_outage() > Some(pooled.last_used) {
            return Err(RecycleError::message("it was idle during an outage"));
        }
        if pooled.last_used.elapsed() < PING_AFTER {
            return Ok(());
        }
        match timeout(PING_TIMEOUT, connection.ping()).await {
            Ok(answer) => Ok(answer?),
            Err(_) => {
                *self.target.last_outage() = Some(Instant::now());
                Err(RecycleError::message("it did not answer a ping"))
            }
        }
    }
}

pub struct Pools {
    pub target: Arc<Target>,
    writes: managed::Pool<Manager>,
    reads: managed::Pool<Manager>,
    reports: managed::Pool<Manager>,
}

impl Pools {
    pub fn new(location: &Location, transaction_timeout: Duration) -> Result<Self> {
        let (file, [writes, reads, reports], timeout) = match location {
            // SQLite has one writer at a time. Queueing for one connection is faster and fairer than its busy handler.
            Location::Sqlite(path) => (FileId::of(path), [1, 4, 3], None),
            Location::OceanBase(_) => (None, [16, 16, 4], Some(ACQUIRE_TIMEOUT)),
        };
        let target = Arc::new(Target {
            location: location.clone(),
            file,
            transaction_timeout,
            last_outage: Mutex::default(),
        });
        let pool = |lane, size| {
            let target = target.clone();
            managed::Pool::builder(Manager { target, lane })
                .max_size(size)
                // The last one in is the first out, so a quiet process keeps few connections warm.
                .queue_mode(QueueMode::Lifo)
                .runtime(Runtime::Tokio1)
                .wait_timeout(timeout)
                .create_timeout(timeout)
                .build()
                .map_err(Error::internal)
        };
        Ok(Self {
            writes: pool(Lane::Write, writes)?,
            reads: pool(Lane::Read, reads)?,
            reports: pool(Lane::Report, reports)?,
            target,
        })
    }

    pub fn is_current(&self) -> bool {
        self.target.is_current()
    }

    pub async fn lease(&self, lane: Lane) -> Result<Lease> {
        let pool = match lane {
            Lane::Write => &self.writes,
            Lane::Read => &self.reads,
            Lane::Report => &self.reports,
        };
        Box::pin(pool.get()).await.map_err(|error| match error {
            PoolError::Backend(error) => self.target.location.failure(&error),
            PoolError::Timeout(_) => failure::unavailable("no connection could be had in time"),
            other => failure::unavailable(&other.to_string()),
        })
    }

    /// Waits for the connections in use, and closes them all.
    pub async fn close(&self) {
        for pool in [&self.reports, &self.reads, &self.writes] {
            while pool.status().size > 0 {
                for idle in pool.retain(|_, _| false).removed {
                    // A connection that fails to say goodbye is closed all the same.
                    match idle.driver {
                        Driver::Sqlite(connection) => connection.close().await.ok(),
                        Driver::OceanBase(connection) => connection.close().await.ok(),
                    };
                }
                if pool.status().size > 0 {
                    tokio::time::sleep(Duration::from_millis(1)).await;
                }
            }
            pool.close();
        }
    }
}
