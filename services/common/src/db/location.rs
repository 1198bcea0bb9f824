//! Where a database is, and how to connect to it.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use percent_encoding::percent_decode_str;
use sqlx::{
    ConnectOptions,
    mysql::MySqlConnectOptions,
    sqlite::{SqliteConnectOptions, SqliteSynchronous},
};

use crate::{Error, Result};

#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    OceanBase(Box<MySqlConnectOptions>),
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
        let (login, server) =
            url.strip_prefix("mysql://").and_then(|rest| rest.rsplit_once('@')).ok_or_else(malformed)?;
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let decode = |text| percent_decode_str(text).decode_utf8_lossy();
        let mut options: MySqlConnectOptions = format!("mysql://{server}").parse().map_err(|_| malformed())?;
        options.get_database().ok_or_else(malformed)?;
        if !password.is_empty() {
            options = options.password(&decode(password));
        }
        // Some OceanBase releases reject the `sql_mode` statement that these two settings send.
        let options = options.username(&decode(user)).pipes_as_concat(false).no_engine_substitution(false);
        Ok(Self::OceanBase(Box::new(options.disable_statement_logging())))
    }
}

pub(super) fn sqlite_options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(path)
        .synchronous(SqliteSynchronous::Full)
        .busy_timeout(Duration::from_secs(20))
        // Rows cross from the connection's thread one by one. With room for many, it seldom has to wait and be woken.
        .row_buffer_size(1024)
        // Each connection has its own page cache, and the operating system has the file cached already.
        .pragma("cache_size", "-1024")
        // Savepoints would otherwise spill to a temporary file.
        .pragma("temp_store", "MEMORY")
        .statement_cache_capacity(100)
        .disable_statement_logging()
}

/// Creates a folder, and any missing above it, that only this user may enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Creates the file, private to this user, if it is missing. SQLite gives its log files the same mode.
/// Returns a lock on its folder, because SQLite's own locks do not keep two first starts apart.
pub(super) fn create_and_lock(path: &Path) -> io::Result<fs::File> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    create_private_dir(folder)?;
    let lock = fs::File::open(folder)?;
    lock.lock()?;
    // Never open an existing file here: closing it would drop the locks that SQLite holds on it in this process.
    if !path.exists() {
        let mut options = fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.write(true).create_new(true).open(&path)?;
    }
    Ok(lock)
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
            let Ok(Location::OceanBase(options)) = Location::parse("--database-url", url) else { panic!("{url}") };
            assert_eq!(
                (options.get_username(), options.get_host(), options.get_port()),
                ("app@tenant#cluster", "db", 2881)
            );
            assert_eq!(options.to_url_lossy().password(), Some("p%40s%23s%2F%3F"));
        }
        let error = Location::parse("--database-url", "mysql://app:secret@db:port/work").err().unwrap();
        assert!(!format!("{error:?}").contains("secret"));
    }
}
