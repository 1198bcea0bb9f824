//! A bounded set of connections.
//!
//! sqlx's own pool pings each connection as it returns. That is a further round trip for every use, and it has no
//! timeout, so after a failover each silent connection would keep its place for good.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use sqlx::{ConnectOptions, Connection as _, Executor, MySqlConnection, SqliteConnection};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use super::{Location, location::sqlite_options};

/// For a place and a connection on OceanBase. On SQLite, writers queue here by design.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection that has lain idle for longer is pinged before it is used.
const TRUSTED_FOR: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(2);

pub enum Driver {
    Sqlite(SqliteConnection),
    OceanBase(Box<MySqlConnection>),
}

pub struct Pool {
    location: Location,
    for_writes: bool,
    size: u32,
    room: Arc<Semaphore>,
    /// The last one in is the first out, so a quiet process keeps few connections warm.
    idle: Mutex<Vec<(Driver, Instant)>>,
}

/// A place in a pool, and its connection.
pub struct Lease {
    pool: Arc<Pool>,
    place: Option<OwnedSemaphorePermit>,
    /// Taken out while a statement runs, so that one that fails or is abandoned closes it, which also rolls back.
    pub driver: Option<Driver>,
    pub in_transaction: bool,
}

impl Pool {
    pub fn new(location: Location, size: u32, for_writes: bool) -> Arc<Self> {
        Arc::new(Self {
            location,
            for_writes,
            size,
            room: Arc::new(Semaphore::new(size as usize)),
            idle: Mutex::default(),
        })
    }

    fn idle(&self) -> std::sync::MutexGuard<'_, Vec<(Driver, Instant)>> {
        self.idle.lock().expect("no holder panics")
    }

    pub async fn lease(self: &Arc<Self>) -> sqlx::Result<Lease> {
        let lease = async {
            let place = self.room.clone().acquire_owned().await.ok();
            Ok(Lease { driver: Some(self.driver().await?), pool: self.clone(), place, in_transaction: false })
        };
        match self.location {
            Location::Sqlite(_) => lease.await,
            Location::OceanBase(_) => timeout(ACQUIRE_TIMEOUT, lease).await.map_err(|_| sqlx::Error::PoolTimedOut)?,
        }
    }

    async fn driver(&self) -> sqlx::Result<Driver> {
        let newest = self.idle().pop();
        match newest {
            Some((Driver::OceanBase(mut connection), since)) if since.elapsed() > TRUSTED_FOR => {
                if matches!(timeout(PATIENCE, connection.ping()).await, Ok(Ok(()))) {
                    return Ok(Driver::OceanBase(connection));
                }
                self.forget_idle();
            }
            Some((driver, _)) => return Ok(driver),
            None => {}
        }
        Box::pin(self.connect()).await
    }

    async fn connect(&self) -> sqlx::Result<Driver> {
        match &self.location {
            Location::Sqlite(path) => Ok(Driver::Sqlite(sqlite_options(path).connect().await?)),
            Location::OceanBase(options) => {
                let mut connection = options.connect().await?;
                // Each statement then begins a transaction if there is none, which saves sending BEGIN.
                connection.execute(if self.for_writes { "SET autocommit = 0" } else { "SET autocommit = 1" }).await?;
                Ok(Driver::OceanBase(connection.into()))
            }
        }
    }

    /// What broke one connection has most likely broken the others.
    fn forget_idle(&self) {
        self.idle().clear();
    }

    /// Waits for those in use, and closes them all.
    pub async fn close(&self) {
        let _all = self.room.acquire_many(self.size).await;
        let idle = std::mem::take(&mut *self.idle());
        for (driver, _) in idle {
            match driver {
                Driver::Sqlite(connection) => connection.close().await.ok(),
                Driver::OceanBase(connection) => connection.close().await.ok(),
            };
        }
    }
}

impl Lease {
    pub fn is_for_writes(&self) -> bool {
        self.pool.for_writes
    }

    pub fn is_sqlite(&self) -> bool {
        matches!(self.pool.location, Location::Sqlite(_))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(mut driver) = self.driver.take() else { return self.pool.forget_idle() };
        if !self.in_transaction {
            return self.pool.idle().push((driver, Instant::now()));
        }
        let (pool, place) = (self.pool.clone(), self.place.take());
        tokio::spawn(async move {
            let rollback = async {
                match &mut driver {
                    Driver::Sqlite(connection) => connection.execute("ROLLBACK").await.is_ok(),
                    Driver::OceanBase(connection) => connection.execute("ROLLBACK").await.is_ok(),
                }
            };
            if timeout(PATIENCE, rollback).await == Ok(true) {
                pool.idle().push((driver, Instant::now()));
            }
            drop(place);
        });
    }
}
