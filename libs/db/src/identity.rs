//! Which store a database belongs to.
//!
//! Each database has a random id, and the catalog keeps a register of them. So one that has gone missing, or that comes
//! from another store, is an error, and is never taken for an empty store.

use std::{path::Path, sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use powercontext_migrations::{ALL, SCOPE_CATALOG, Schema};
use powercontext_model::{Code, Error, Result, request};

use crate::{
    connection::Connection,
    files,
    location::Location,
    migrate::has_table,
    pool::{Lane, Pools},
    row::Row,
    sql,
};

/// A database that has joined its store does not wait longer than this for the catalog, which may be down.
const RECHECK_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub database_id: String,
    /// The `database_id` of the store's catalog, once this database has joined it.
    pub store_id: Option<String>,
}

/// What a database tells the registry.
pub struct Claim {
    pub name: &'static str,
    /// `None` asks only whether the database may be created.
    pub identity: Option<Identity>,
}

/// Answers a claim with the store's id, or refuses it.
pub type Registry = Arc<dyn Fn(Claim) -> BoxFuture<'static, Result<String>> + Send + Sync>;

pub(crate) async fn find(connection: &mut Connection) -> Result<Option<Identity>> {
    let read = |row: &Row| {
        Ok(Identity {
            database_id: row.text("database_id")?,
            store_id: Some(row.text("store_id")?).filter(|id| !id.is_empty()),
        })
    };
    let query = sql!("SELECT database_id, store_id FROM database_identity WHERE id = 1");
    connection.optional(query, read).await
}

pub(crate) async fn read(pools: &Pools) -> Result<Identity> {
    let identity = find(&mut Connection::lease(pools, Lane::Read).await?).await?;
    identity.ok_or_else(|| Error::internal("a migrated database has no identity"))
}

/// Asks the registry, and passes on a refusal but not an outage.
async fn ask_if_reachable(registry: &Registry, claim: Claim) -> Result<()> {
    match request::within(RECHECK_TIMEOUT, registry(claim)).await {
        Err(error) if !error.is_transient() => Err(error),
        _ => Ok(()),
    }
}

/// Has the database join its store, or confirms that it is still a member.
pub(crate) async fn admit(pools: &Pools, schema: &Schema, registry: Option<&Registry>) -> Result<()> {
    let identity = read(pools).await?;
    let Some(registry) = registry else { return Ok(()) };
    let has_joined = identity.store_id.is_some();
    let claim = Claim {
        name: schema.name,
        identity: Some(identity),
    };
    if has_joined {
        return ask_if_reachable(registry, claim).await;
    }
    let store_id = registry(claim).await?;
    let mut transaction = Connection::lease(pools, Lane::Write).await?;
    let join = sql!("UPDATE database_identity SET store_id = ? WHERE id = 1", store_id);
    transaction.execute(join).await?;
    transaction.commit().await
}

/// Refuses to make a SQLite file anew if its store has had one.
pub(crate) async fn allow_creation(path: &Path, schema: &Schema, registry: Option<&Registry>) -> Result<()> {
    if let Some(registry) = registry {
        let claim = Claim {
            name: schema.name,
            identity: None,
        };
        return ask_if_reachable(registry, claim).await;
    }
    // The catalog is the registry, so only the files beside it can tell that it is gone.
    let Some(folder) = path
        .parent()
        .filter(|folder| files::path(folder, &SCOPE_CATALOG) == path)
    else {
        return Ok(());
    };
    for other in ALL.map(|schema| files::path(folder, schema)) {
        if other != path && has_joined(&other).await? {
            return Err(Code::StoreDamaged.error(format!(
                "{} is missing or empty, but {} belongs with it. Put a backup in place with `powercontext restore DIR`.",
                files::name(path),
                files::name(&other)
            )));
        }
    }
    Ok(())
}

async fn has_joined(path: &Path) -> Result<bool> {
    if !files::holds_data(path) {
        return Ok(false);
    }
    let pools = Pools::new(&Location::Sqlite(path.into()), Duration::ZERO)?;
    let mut connection = Connection::lease(&pools, Lane::Read).await?;
    if !has_table(&mut connection, "database_identity").await? {
        return Ok(false);
    }
    Ok(find(&mut connection)
        .await?
        .is_some_and(|identity| identity.store_id.is_some()))
}
