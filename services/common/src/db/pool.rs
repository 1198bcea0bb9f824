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

use super::{
    Location,
    group::{self, Group},
    location::sqlite_options,
};
use crate::{Error, Result};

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
    /// Whose transaction is open on SQLite's one writer, while that is idle.
    group: Mutex<Option<Group>>,
}

/// A place in a pool, and its connection.
pub struct Lease {
    pool: Arc<Pool>,
    place: Option<OwnedSemaphorePermit>,
    driver: Option<Driver>,
    /// What it writes to, if it may share a transaction.
    key: Option<String>,
    group: Option<Group>,
    pub in_transaction: bool,
    /// Set while a statement runs, so it stays set if that fails or is abandoned.
    pub interrupted: bool,
}

impl Pool {
    pub fn new(location: Location, size: u32, for_writes: bool) -> Arc<Self> {
        Arc::new(Self {
            location,
            for_writes,
            size,
            room: Arc::new(Semaphore::new(size as usize)),
            idle: Mutex::default(),
            group: Mutex::default(),
        })
    }

    fn idle(&self) -> std::sync::MutexGuard<'_, Vec<(Driver, Instant)>> {
        self.idle.lock().expect("no holder panics")
    }

    fn group(&self) -> std::sync::MutexGuard<'_, Option<Group>> {
        self.group.lock().expect("no holder panics")
    }

    pub async fn lease(self: Arc<Self>, key: Option<String>) -> Result<Lease> {
        let acquire = async {
            let place = self.room.clone().acquire_owned().await.ok();
            self.driver().await.map(|driver| (place, Some(driver)))
        };
        let (place, driver) = match self.location {
            Location::Sqlite(_) => acquire.await?,
            Location::OceanBase(_) => {
                timeout(ACQUIRE_TIMEOUT, acquire).await.map_err(|_| sqlx::Error::PoolTimedOut)??
            }
        };
        let mut group = self.group().take();
        let may_go_on = group.as_mut().is_none_or(|group| key.as_ref().is_some_and(|key| group.admit(key)));
        let lease = Lease { pool: self, place, driver, key, group, in_transaction: false, interrupted: false };
        match may_go_on {
            true => Ok(lease),
            // In a task, so that this caller's leaving cannot cut the others' commit short.
            false => tokio::spawn(lease.end_group()).await.map_err(Error::internal)?,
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

    pub fn driver(&mut self) -> &mut Driver {
        self.driver.as_mut().expect("only dropping takes it")
    }

    pub fn is_in_group(&self) -> bool {
        self.group.is_some()
    }

    /// Whether to commit together with others: some have gone before, or some are queued behind.
    pub fn has_company(&self) -> bool {
        // The pool, this lease's place and each waiter hold the semaphore once.
        self.is_in_group() || (self.is_sqlite() && self.key.is_some() && Arc::strong_count(&self.pool.room) > 2)
    }

    /// Passes the open transaction on, and resolves once it is on disk.
    pub fn pass_on(mut self) -> impl Future<Output = Result<()>> {
        self.in_transaction = false;
        let group = self.group.get_or_insert_with(|| {
            // A lease with no key ends the group. It queues behind those who wait now, so no later writer delays this one.
            tokio::spawn(self.pool.clone().lease(None));
            Group::begun_by(self.key.take())
        });
        group.stored()
    }

    async fn end_group(mut self) -> Result<Self> {
        if let (Some(group), Some(Driver::Sqlite(connection))) = (self.group.take(), &mut self.driver) {
            group.commit(connection).await.inspect_err(|_| self.interrupted = true)?;
        }
        Ok(self)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // Closing the connection also rolls back, but it would take a group's writes along.
        let Some(mut driver) = self.driver.take().filter(|_| !self.interrupted || self.is_in_group()) else {
            return self.pool.forget_idle();
        };
        let (pool, place, group) = (self.pool.clone(), self.place.take(), self.group.take());
        let undo = if group.is_some() { group::UNDO } else { "ROLLBACK" };
        let give_back = move |driver| {
            pool.idle().push((driver, Instant::now()));
            *pool.group() = group;
            drop(place);
        };
        if !self.in_transaction {
            return give_back(driver);
        }
        tokio::spawn(async move {
            let undone = match &mut driver {
                Driver::Sqlite(connection) => connection.execute(undo).await.is_ok(),
                Driver::OceanBase(connection) => matches!(timeout(PATIENCE, connection.execute(undo)).await, Ok(Ok(_))),
            };
            if undone {
                give_back(driver);
            }
        });
    }
}
