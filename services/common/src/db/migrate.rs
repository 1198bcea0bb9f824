//! Opening a database: creating it if need be, and bringing its schema up to this release's.
//!
//! sqlx's migrator marks a migration that was cut off as dirty and stops. Ours are repeatable, so they just run again.

use std::path::Path;

use powercontext_migrations::{Schema, statements};
use sqlx::{AssertSqlSafe, ConnectOptions, mysql::MySqlConnectOptions};

use super::{Lane, Location, Pools, Row, location};
use crate::{Code, Error, Result, rpc::blocking, sql};

const VERSIONS: &str =
    "CREATE TABLE IF NOT EXISTS schema_migrations (version BIGINT NOT NULL PRIMARY KEY, name VARBINARY(64) NOT NULL)";

pub(super) async fn open(location: &Location, schema: &Schema) -> Result<Pools> {
    let _lock = match location {
        Location::Sqlite(path) => Some(lock(path).await?),
        Location::OceanBase(options) => patiently(false, || in_time(create_database(options))).await?.map(|()| None)?,
    };
    let pools = Pools::new(location);
    migrate(&pools, schema, matches!(location, Location::Sqlite(_))).await.map_err(|error| match location {
        Location::Sqlite(path) => Error { message: format!("{}: {}", name(path), error.message), ..error },
        Location::OceanBase(_) => error,
    })?;
    Ok(pools)
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

async fn lock(path: &Path) -> Result<std::fs::File> {
    let path = path.to_owned();
    let failed = move |path: &Path, error| {
        Code::DatabaseUnavailable.error(format!(
            "{} cannot be created in the data folder: {error}. Make the folder writable, or set POWERCONTEXT_HOME.",
            name(path)
        ))
    };
    blocking(move || location::create_and_lock(&path).map_err(|error| failed(&path, error))).await
}

async fn create_database(options: &MySqlConnectOptions) -> Result<()> {
    const UNKNOWN_DATABASE: u16 = 1049;
    const ACCESS_DENIED_TO_DATABASE: u16 = 1044;
    let Err(error) = options.connect().await else { return Ok(()) };
    if !matches!(super::connection::number(&error), Some(UNKNOWN_DATABASE | ACCESS_DENIED_TO_DATABASE)) {
        return Err(Code::DatabaseUnavailable.error(format!("OceanBase cannot be reached: {error}")));
    }
    let create =
        format!("CREATE DATABASE IF NOT EXISTS `{}`", options.get_database().unwrap_or_default().replace('`', "``"));
    let created = async {
        let mut connection = options.clone().database("information_schema").connect().await?;
        sqlx::raw_sql(AssertSqlSafe(create.as_str())).execute(&mut connection).await
    };
    let advice = format!(
        "The database is missing or closed to this user. As an administrator, run: {create}; and grant the user all privileges on it."
    );
    created.await.map(drop).map_err(|_| Code::DatabaseUnavailable.error(advice))
}

async fn migrate(pools: &Pools, schema: &Schema, is_sqlite: bool) -> Result<()> {
    let latest = || async move {
        let query = sql!("SELECT version, name FROM schema_migrations ORDER BY version DESC LIMIT 1");
        let read = |row: &Row| Ok((row.int(0)?, row.text(1)?));
        let mut reader = pools.connect(Lane::Read, None).await?;
        // A migrated OceanBase database is sent no schema statement, so that a restart depends on reads alone.
        let exists = sql!(
            "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'schema_migrations'"
        );
        if is_sqlite {
            reader.script("PRAGMA journal_mode = WAL").await?;
        }
        if is_sqlite || reader.optional(exists, |_| Ok(())).await?.is_none() {
            reader.script(VERSIONS).await?;
        }
        reader.optional(query, read).await
    };
    let latest = || async move { if is_sqlite { latest().await } else { in_time(latest()).await? } };
    let (version, name) = patiently(is_sqlite, latest).await?.unwrap_or((0, schema.name.into()));
    let known = schema.migrations.len() as i64;
    if name != schema.name {
        let message = format!("The database given for {} belongs to {name}. Each service needs its own.", schema.name);
        return Err(Code::DatabaseUnavailable.error(message));
    }
    if version > known {
        let message = format!(
            "The {name} database has version {version}, from a newer release; this one knows up to {known}. Upgrade powercontext."
        );
        return Err(Code::DatabaseUnavailable.error(message));
    }
    for (migration, version) in schema.migrations.iter().zip(1i64..).skip(version as usize) {
        let apply = || async move {
            let mut transaction = pools.connect(Lane::Write, None).await?;
            for statement in statements(migration) {
                transaction.script(statement).await?;
            }
            let done = sql!("INSERT IGNORE INTO schema_migrations (version, name) VALUES (?, ?)", version, schema.name);
            transaction.execute(done).await?;
            transaction.commit().await
        };
        patiently(is_sqlite, apply).await?;
    }
    Ok(())
}

/// Replicas may migrate at once, and OceanBase takes a moment to show one the tables that another has just made.
async fn patiently<T, F: Future<Output = Result<T>>>(is_sqlite: bool, step: impl Fn() -> F) -> Result<T> {
    for _ in 0..if is_sqlite { 0 } else { 8 } {
        match step().await {
            Ok(done) => return Ok(done),
            Err(_) => tokio::time::sleep(std::time::Duration::from_millis(250)).await,
        }
    }
    step().await
}

/// A database that is starting may take a connection and never answer it.
async fn in_time<T>(step: impl Future<Output = T>) -> Result<T> {
    let finished = tokio::time::timeout(std::time::Duration::from_secs(10), step).await;
    finished.map_err(|_| Code::DatabaseUnavailable.error("OceanBase did not answer within 10 seconds."))
}
