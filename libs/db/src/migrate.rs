//! Bringing a database's schema up to this release's.
//!
//! sqlx's migrator marks a migration that was cut off as dirty and stops. Ours are repeatable, so they just run again.

use std::time::Duration;

use powercontext_migrations::{Migration, Only, Schema, Step};
use powercontext_model::{Code, Result, digest, ids};

use crate::{
    connection::Connection,
    location::{Dialect, OCEANBASE_START_TIMEOUT, within},
    pool::{Lane, Pools},
    row::Row,
    sql,
};

/// The migrator's own tables. The first has the shape that 0.1.0 gave it.
const BOOKKEEPING: [&str; 3] = [
    "CREATE TABLE IF NOT EXISTS schema_migrations (version BIGINT NOT NULL PRIMARY KEY, name VARBINARY(64) NOT NULL)",
    "CREATE TABLE IF NOT EXISTS database_identity (
        id BIGINT NOT NULL PRIMARY KEY, database_id VARBINARY(64) NOT NULL, store_id VARBINARY(64) NOT NULL)",
    "CREATE TABLE IF NOT EXISTS schema_details (
        version BIGINT NOT NULL PRIMARY KEY, checksum VARBINARY(64) NOT NULL, only_adds BIGINT NOT NULL)",
];

/// Building an index on a large table takes longer than OceanBase's 10 seconds for a query.
const LONG_TIMEOUTS: &str = "SET ob_query_timeout = 3600000000, ob_trx_timeout = 3600000000";
const MIGRATION_TIMEOUT: Duration = Duration::from_secs(3600);

/// A migration that the database has had.
struct Applied {
    version: i64,
    schema_name: String,
    /// Empty if 0.1.0 applied it.
    checksum: String,
    only_adds: bool,
}

pub async fn run(pools: &Pools, schema: &Schema) -> Result<()> {
    let location = &pools.target.location;
    let applied = location.retry(|| read_applied(pools)).await?;
    check(&applied, schema)?;
    let is_applied = |version| applied.iter().any(|applied| applied.version == version);
    let numbered = schema.migrations.iter().zip(1..);
    let pending: Vec<_> = numbered.filter(|(_, version)| !is_applied(*version)).collect();
    if pending.is_empty() {
        return Ok(());
    }
    // Connections of its own, so that the long timeouts end with the migration.
    let own = Pools::new(location, MIGRATION_TIMEOUT)?;
    for (migration, version) in pending {
        location.retry(|| apply(&own, schema, migration, version)).await?;
    }
    own.close().await;
    Ok(())
}

pub(crate) async fn has_table(connection: &mut Connection, table: &str) -> Result<bool> {
    let query = match connection.dialect() {
        Dialect::Sqlite => "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = CAST(? AS TEXT)",
        Dialect::OceanBase => {
            "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?"
        }
    };
    connection.exists(sql!(query, table)).await
}

async fn has_column(connection: &mut Connection, table: &str, column: &str) -> Result<bool> {
    let query = match connection.dialect() {
        Dialect::Sqlite => "SELECT 1 FROM pragma_table_info(CAST(? AS TEXT)) WHERE name = CAST(? AS TEXT)",
        Dialect::OceanBase => {
            "SELECT 1 FROM information_schema.columns
             WHERE table_schema = DATABASE() AND table_name = ? AND column_name = ?"
        }
    };
    connection.exists(sql!(query, table, column)).await
}

async fn read_applied(pools: &Pools) -> Result<Vec<Applied>> {
    let mut connection = Connection::lease(pools, Lane::Read).await?;
    if connection.dialect() == Dialect::Sqlite {
        connection.script("PRAGMA journal_mode = WAL").await?;
    }
    // A migrated database is sent no schema statement, so that a restart depends on reads alone.
    if !within(OCEANBASE_START_TIMEOUT, has_table(&mut connection, "schema_details")).await? {
        drop(connection);
        let mut transaction = Connection::lease(pools, Lane::Write).await?;
        for statement in BOOKKEEPING {
            transaction.script(statement).await?;
        }
        transaction.commit().await?;
        connection = Connection::lease(pools, Lane::Read).await?;
    }
    let query = sql!(
        "SELECT m.version, m.name, COALESCE(d.checksum, '') AS checksum, COALESCE(d.only_adds, 0) AS only_adds
         FROM schema_migrations m LEFT JOIN schema_details d ON d.version = m.version ORDER BY m.version"
    );
    let read = |row: &Row| {
        Ok(Applied {
            version: row.int("version")?,
            schema_name: row.text("name")?,
            checksum: row.text("checksum")?,
            only_adds: row.flag("only_adds")?,
        })
    };
    within(OCEANBASE_START_TIMEOUT, connection.all(query, read)).await
}

fn checksum(migration: &Migration) -> String {
    digest::hex_key(&[migration.text.as_bytes()])
}

/// Refuses a database that this release cannot work on.
fn check(applied: &[Applied], schema: &Schema) -> Result<()> {
    let (name, known) = (schema.name, schema.migrations.len());
    for applied in applied {
        let version = applied.version;
        let ours = schema.migrations.get((version as usize).wrapping_sub(1));
        let problem = match ours {
            _ if applied.schema_name != name => format!(
                "The database given for {name} belongs to {}. Each service needs its own.",
                applied.schema_name
            ),
            None if !applied.only_adds => format!(
                "The {name} database has version {version}, from a newer release; this one knows up to {known}. \
                 Upgrade powercontext."
            ),
            Some(ours) if !applied.checksum.is_empty() && applied.checksum != checksum(ours) => format!(
                "Migration {version} of the {name} database is not the one in this build. The database was made by \
                 another build: use that one, or restore a backup."
            ),
            _ => continue,
        };
        return Err(Code::DatabaseUnavailable.error(problem));
    }
    Ok(())
}

async fn apply(pools: &Pools, schema: &Schema, migration: &Migration, version: i64) -> Result<()> {
    let mut transaction = Connection::lease(pools, Lane::Write).await?;
    if transaction.dialect() == Dialect::OceanBase {
        transaction.script(LONG_TIMEOUTS).await?;
    }
    for step in migration.steps() {
        if is_needed(&mut transaction, &step).await? {
            transaction.script(step.statement).await?;
        }
    }
    let records = [
        sql!(
            "INSERT IGNORE INTO database_identity (id, database_id, store_id) VALUES (1, ?, '')",
            ids::uuid()
        ),
        sql!(
            "REPLACE INTO schema_details (version, checksum, only_adds) VALUES (?, ?, ?)",
            version,
            checksum(migration),
            migration.only_adds
        ),
        sql!(
            "INSERT IGNORE INTO schema_migrations (version, name) VALUES (?, ?)",
            version,
            schema.name
        ),
    ];
    for record in records {
        transaction.execute(record).await?;
    }
    transaction.commit().await
}

async fn is_needed(transaction: &mut Connection, step: &Step) -> Result<bool> {
    if let (Some(Only::Sqlite), Dialect::OceanBase) | (Some(Only::OceanBase), Dialect::Sqlite) =
        (step.only(), transaction.dialect())
    {
        return Ok(false);
    }
    // Neither database has ADD COLUMN IF NOT EXISTS.
    match step.added_column() {
        Some((table, column)) => Ok(!has_column(transaction, table, column).await?),
        None => Ok(true),
    }
}
