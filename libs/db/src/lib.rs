//! A service's database: one text of each query, on SQLite and on OceanBase.
//!
//! A [`Db`] opens on first use. It creates and migrates the database, checks that it belongs to this store, and then
//! lends [`Connection`]s from three pools: one for writes, one for reads, and a small one for reports.
//!
//! So that a later release can add columns, every statement names its columns, and every row is read by name.
//!
//! sqlx's `Any` driver takes only a URL, and both databases need settings that no URL carries.

mod backup;
mod connection;
mod failure;
pub mod files;
mod full_text;
mod identity;
mod location;
mod migrate;
mod pool;
mod row;
mod statement;

use std::{sync::Arc, time::Duration};

pub use backup::SqliteFile;
pub use connection::Connection;
pub use full_text::{FullText, FullTextQueries, Ranked};
pub use identity::{Claim, Identity, Registry};
pub use location::{Dialect, Location};
use pool::{Lane, Pools};
use powercontext_migrations::Schema;
use powercontext_model::Result;
pub use row::Row;
pub use statement::{Argument, Statement, Value, keys, list, rows, table};
use tokio::sync::{OnceCell, RwLock};

#[derive(Clone)]
pub struct Db {
    shared: Arc<Shared>,
    read_lane: Lane,
}

pub struct Settings {
    /// How long OceanBase lets a transaction keep its locks, should its process vanish.
    pub transaction_timeout: Duration,
    /// Who vouches that this database belongs to the store. The catalog, and a database that can be rebuilt, have none.
    pub registry: Option<Registry>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            transaction_timeout: Duration::from_secs(30),
            registry: None,
        }
    }
}

struct Shared {
    location: Location,
    schema: &'static Schema,
    settings: Settings,
    opened: RwLock<Option<Arc<Opened>>>,
}

struct Opened {
    pools: Pools,
    /// Set once the database is known to belong to the store.
    admitted: OnceCell<()>,
}

impl Db {
    pub fn new(location: Location, schema: &'static Schema, settings: Settings) -> Self {
        let shared = Shared {
            location,
            schema,
            settings,
            opened: RwLock::default(),
        };
        Self {
            shared: Arc::new(shared),
            read_lane: Lane::Read,
        }
    }

    /// The same database through a small pool of its own, so that reports cannot starve a commit of connections.
    pub fn for_reports(&self) -> Self {
        Self {
            shared: self.shared.clone(),
            read_lane: Lane::Report,
        }
    }

    pub fn name(&self) -> &'static str {
        self.shared.schema.name
    }

    /// A connection on which each statement sees the latest commits.
    pub async fn read(&self) -> Result<Connection> {
        Connection::lease(&self.admitted().await?.pools, self.read_lane).await
    }

    /// A transaction, which rolls back unless it is committed.
    pub async fn write(&self) -> Result<Connection> {
        Connection::lease(&self.admitted().await?.pools, Lane::Write).await
    }

    /// Creates and migrates the database if need be. It does not wait for the registry, which may start later.
    pub async fn migrate(&self) -> Result<()> {
        self.opened().await.map(drop)
    }

    /// Sees that the database answers, and that the registry, if it can be reached, still takes it for the store's.
    pub async fn check(&self) -> Result<()> {
        self.admit(&self.opened().await?.pools).await
    }

    /// Rewrites a SQLite file and empties its log, since both keep what was deleted or overwritten. Writers wait
    /// meanwhile. OceanBase drops such data when it compacts, and when its log is reused.
    pub async fn erase_deleted(&self) -> Result<()> {
        let mut connection = self.read().await?;
        if connection.dialect() != Dialect::Sqlite {
            return Ok(());
        }
        connection.script("VACUUM").await?;
        let checkpoint = sql!("PRAGMA wal_checkpoint(TRUNCATE)");
        match connection.optional(checkpoint, |row| row.flag("busy")).await? {
            Some(false) => Ok(()),
            _ => Err(failure::unavailable("another process keeps its log in use")),
        }
    }

    pub async fn identity(&self) -> Result<Identity> {
        identity::read(&self.opened().await?.pools).await
    }

    /// The last connection to a SQLite file folds its log into it, which the next process then need not read.
    pub async fn close(&self) {
        if let Some(opened) = self.shared.opened.write().await.take() {
            opened.pools.close().await;
        }
    }

    async fn admit(&self, pools: &Pools) -> Result<()> {
        identity::admit(pools, self.shared.schema, self.shared.settings.registry.as_ref()).await
    }

    async fn admitted(&self) -> Result<Arc<Opened>> {
        let opened = self.opened().await?;
        if self.shared.settings.registry.is_some() {
            let admit = || Box::pin(self.admit(&opened.pools));
            opened.admitted.get_or_try_init(admit).await?;
        }
        Ok(opened)
    }

    /// The open database. If its file has been replaced since, as by a restore, the new one is opened.
    async fn opened(&self) -> Result<Arc<Opened>> {
        let current = |slot: &Option<Arc<Opened>>| slot.clone().filter(|opened| opened.pools.is_current());
        if let Some(opened) = current(&*self.shared.opened.read().await) {
            return Ok(opened);
        }
        let mut slot = self.shared.opened.write().await;
        if let Some(opened) = current(&slot) {
            return Ok(opened);
        }
        let opened = Opened {
            pools: Box::pin(self.open()).await?,
            admitted: OnceCell::new(),
        };
        Ok(slot.insert(Arc::new(opened)).clone())
    }

    async fn open(&self) -> Result<Pools> {
        let Shared {
            location,
            schema,
            settings,
            ..
        } = &*self.shared;
        if let Location::Sqlite(path) = location
            && !files::holds_data(path)
            && let Err(refusal) = identity::allow_creation(path, schema, settings.registry.as_ref()).await
            && !files::has_appeared(path).await
        {
            return Err(refusal);
        }
        let _folder_lock = location.create().await?;
        let pools = Pools::new(location, settings.transaction_timeout)?;
        migrate::run(&pools, schema).await?;
        Ok(pools)
    }
}
