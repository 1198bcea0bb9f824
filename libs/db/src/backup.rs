//! Reading and copying a SQLite file as it is, without migrating it.

use std::{path::Path, time::Duration};

use powercontext_model::{Code, Result};

use crate::{
    connection::Connection,
    files,
    identity::{self, Identity},
    location::Location,
    migrate::has_table,
    pool::{Lane, Pools},
    sql,
};

/// A SQLite file of any release.
pub struct SqliteFile {
    pools: Pools,
    name: String,
}

impl SqliteFile {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self {
            pools: Pools::new(&Location::Sqlite(path.into()), Duration::ZERO)?,
            name: files::name(path),
        })
    }

    /// A connection for reading `table`, if the file's release has that table.
    pub async fn table(&self, table: &str) -> Result<Option<Connection>> {
        let mut connection = Connection::lease(&self.pools, Lane::Read).await?;
        Ok(has_table(&mut connection, table).await?.then_some(connection))
    }

    /// `None` for a file of 0.1.0.
    pub async fn identity(&self) -> Result<Option<Identity>> {
        match self.table("database_identity").await? {
            Some(mut connection) => identity::find(&mut connection).await,
            None => Ok(None),
        }
    }

    /// Writes one consistent state to a new, private file, while others go on writing. It reads every page that holds
    /// data, so it fails on a damaged file.
    pub async fn copy_to(&self, path: &Path) -> Result<()> {
        let Some(mut connection) = self.table("schema_migrations").await? else {
            return Err(Code::StoreDamaged.error(format!("{} is not a PowerContext database.", self.name)));
        };
        let failed = |error| Code::DatabaseUnavailable.error(format!("{} cannot be written: {error}.", path.display()));
        files::create_private(path).map_err(failed)?;
        let copy = sql!("VACUUM INTO CAST(? AS TEXT)", path.as_os_str().as_encoded_bytes());
        // It is the copy that needs room, and its disk may be another.
        let copied = connection.execute(copy).await;
        if copied.is_err() && crate::failure::is_disk_full(path) {
            return Err(failed(std::io::ErrorKind::StorageFull.into()));
        }
        copied?;
        std::fs::File::open(path)
            .and_then(|file| file.sync_all())
            .map_err(failed)
    }

    pub async fn close(self) {
        self.pools.close().await;
    }
}
