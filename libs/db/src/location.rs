//! Where a database is, how to create it, and how to connect to it.

use std::{
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use percent_encoding::percent_decode_str;
use powercontext_model::{Code, Error, Result};
use sqlx::{
    AssertSqlSafe, ConnectOptions,
    mysql::MySqlConnectOptions,
    sqlite::{SqliteConnectOptions, SqliteSynchronous},
};

use crate::{failure, files};

/// OceanBase refuses a connection's 51st prepared statement, and sqlx prepares a new one before it closes the oldest.
const OCEANBASE_PREPARED_STATEMENTS: usize = 40;
const OCEANBASE_ATTEMPTS: usize = 9;
const OCEANBASE_RETRY_PAUSE: Duration = Duration::from_millis(250);
/// An engine that is starting may take a connection and never answer it.
pub(crate) const OCEANBASE_START_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    OceanBase(Box<MySqlConnectOptions>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Sqlite,
    OceanBase,
}

impl Location {
    /// No error quotes the URL, which may hold a password.
    pub fn parse(flag: &str, url: &str) -> Result<Self> {
        let url = url.trim();
        if let Some(path) = url.strip_prefix("sqlite://").or(url.strip_prefix("sqlite:")) {
            return Ok(Self::Sqlite(path.into()));
        }
        let malformed = || Error::invalid(flag, "must be sqlite:PATH or mysql://USER:PASSWORD@HOST:PORT/DATABASE");
        // OceanBase's user names hold `@` and `#`, so everything up to the last `@` is the user and the password.
        let (login, server) = url
            .strip_prefix("mysql://")
            .and_then(|rest| rest.rsplit_once('@'))
            .ok_or_else(malformed)?;
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let decode = |text| percent_decode_str(text).decode_utf8_lossy();
        let mut options: MySqlConnectOptions = format!("mysql://{server}").parse().map_err(|_| malformed())?;
        options.get_database().ok_or_else(malformed)?;
        if !password.is_empty() {
            options = options.password(&decode(password));
        }
        let options = options
            .username(&decode(user))
            // Some OceanBase releases reject the `sql_mode` that these two send, or a time zone set together with NAMES.
            .pipes_as_concat(false)
            .no_engine_substitution(false)
            .timezone(None)
            .statement_cache_capacity(OCEANBASE_PREPARED_STATEMENTS)
            .disable_statement_logging();
        Ok(Self::OceanBase(Box::new(options)))
    }

    pub fn dialect(&self) -> Dialect {
        match self {
            Self::Sqlite(_) => Dialect::Sqlite,
            Self::OceanBase(_) => Dialect::OceanBase,
        }
    }

    pub(crate) fn failure(&self, error: &sqlx::Error) -> Error {
        match self {
            Self::Sqlite(path) => failure::of_sqlite(error, path),
            Self::OceanBase(_) => failure::of_oceanbase(error),
        }
    }

    /// Creates the database if it is missing. For SQLite it also returns the lock on the data folder.
    pub(crate) async fn create(&self) -> Result<Option<File>> {
        match self {
            Self::Sqlite(path) => {
                let path = path.clone();
                let lock = tokio::task::spawn_blocking(move || create_file(&path));
                Ok(Some(lock.await.map_err(Error::internal)??))
            }
            Self::OceanBase(options) => {
                let create = || within(OCEANBASE_START_TIMEOUT, create_database(options));
                self.retry(create).await?;
                Ok(None)
            }
        }
    }

    /// Runs a step of opening the database. Replicas may open at once, and OceanBase takes a moment to show one the
    /// tables that another has just made.
    pub(crate) async fn retry<T, F: Future<Output = Result<T>>>(&self, step: impl Fn() -> F) -> Result<T> {
        let attempts = match self.dialect() {
            Dialect::Sqlite => 1,
            Dialect::OceanBase => OCEANBASE_ATTEMPTS,
        };
        for _ in 1..attempts {
            match step().await {
                Ok(done) => return Ok(done),
                Err(_) => tokio::time::sleep(OCEANBASE_RETRY_PAUSE).await,
            }
        }
        step().await
    }
}

pub(crate) async fn within<T>(timeout: Duration, step: impl Future<Output = Result<T>>) -> Result<T> {
    let finished = tokio::time::timeout(timeout, step).await;
    finished.map_err(|_| failure::unavailable(&format!("it did not answer within {} seconds", timeout.as_secs())))?
}

pub(crate) fn sqlite_options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(path)
        .synchronous(SqliteSynchronous::Full)
        // On macOS, a plain fsync leaves the write in the drive's cache.
        .pragma("fullfsync", "ON")
        .busy_timeout(Duration::from_secs(20))
        // Rows cross from the connection's thread one by one. With room for many, it seldom has to wait and be woken.
        .row_buffer_size(1024)
        // Each connection has its own page cache, and the operating system has the file cached already.
        .pragma("cache_size", "-1024")
        .pragma("temp_store", "MEMORY")
        .disable_statement_logging()
}

fn create_file(path: &Path) -> Result<File> {
    let create = || {
        let path = std::path::absolute(path)?;
        let lock = files::lock_folder(path.parent().unwrap_or(&path))?;
        files::create_private(&path)?;
        Ok(lock)
    };
    create().map_err(|error: std::io::Error| {
        Code::DatabaseUnavailable.error(format!(
            "{} cannot be created in the data folder: {error}. Make the folder writable, or set POWERCONTEXT_HOME.",
            files::name(path)
        ))
    })
}

async fn create_database(options: &MySqlConnectOptions) -> Result<()> {
    let Err(error) = options.connect().await else {
        return Ok(());
    };
    let is_missing = matches!(
        failure::oceanbase_number(&error),
        Some(failure::UNKNOWN_DATABASE | failure::ACCESS_DENIED_TO_DATABASE)
    );
    if !is_missing {
        return Err(Code::DatabaseUnavailable.error(format!("OceanBase cannot be reached: {error}")));
    }
    let name = options.get_database().expect("parsing requires a database");
    let create = format!("CREATE DATABASE IF NOT EXISTS `{}`", name.replace('`', "``"));
    let created = async {
        let mut connection = options.clone().database("information_schema").connect().await?;
        sqlx::raw_sql(AssertSqlSafe(create.as_str()))
            .execute(&mut connection)
            .await
    };
    match created.await {
        Ok(_) => Ok(()),
        Err(_) => Err(Code::DatabaseUnavailable.error(format!(
            "The database is missing or closed to this user. As an administrator, run: {create}; and grant the user \
             all privileges on it."
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn oceanbase_logins_need_no_escaping() {
        for url in [
            "mysql://app@tenant#cluster:p@s#s/?@db:2881/work",
            "mysql://app%40tenant%23cluster:p%40s%23s%2F%3F@db:2881/work",
        ] {
            let Ok(Location::OceanBase(options)) = Location::parse("--database-url", url) else {
                panic!("{url}")
            };
            assert_eq!(
                (options.get_username(), options.get_host(), options.get_port()),
                ("app@tenant#cluster", "db", 2881)
            );
            assert_eq!(options.to_url_lossy().password(), Some("p%40s%23s%2F%3F"));
        }
        let error = Location::parse("--database-url", "mysql://app:secret@db:port/work")
            .err()
            .unwrap();
        assert!(!format!("{error:?}").contains("secret"));
    }

    #[test]
    fn oceanbase_is_sent_no_time_zone_and_fewer_statements_than_it_allows() {
        let Ok(Location::OceanBase(options)) = Location::parse("--database-url", "mysql://app@db/work") else {
            panic!("the URL is valid")
        };
        let settings = format!("{options:?}");
        assert!(settings.contains("timezone: None"), "{settings}");
        assert!(settings.contains("statement_cache_capacity: 40"), "{settings}");
    }

    #[tokio::test]
    async fn sqlite_flushes_the_drives_cache_on_each_commit() {
        let folder = tempfile::tempdir().unwrap();
        let options = sqlite_options(&folder.path().join("test.db")).create_if_missing(true);
        let mut connection = options.connect().await.unwrap();
        for (pragma, expected) in [("PRAGMA fullfsync", 1), ("PRAGMA synchronous", 2)] {
            let value: i64 = sqlx::query_scalar(pragma).fetch_one(&mut connection).await.unwrap();
            assert_eq!(value, expected, "{pragma}");
        }
    }
}
