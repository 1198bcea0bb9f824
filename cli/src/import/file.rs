//! A private snapshot of the original's file.
//!
//! Even a read-only connection writes beside a database in WAL mode, and an `immutable` one misses what is still in
//! the log. So SQLite only ever opens a copy.

use std::{
    collections::BTreeSet,
    fmt::Display,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    time::SystemTime,
};

use futures_util::{Stream, TryStreamExt};
use powercontext_model::{Code, Error, Result};
use sqlx::{
    ConnectOptions, FromRow, SqlSafeStr, SqliteConnection,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteRow},
};
use tempfile::TempDir;

#[derive(Clone, Copy, PartialEq)]
pub enum Release {
    Projects,
    Scopes,
}

impl Release {
    pub fn name(self) -> &'static str {
        match self {
            Self::Projects => "0.1.0",
            Self::Scopes => "1.4.1",
        }
    }
}

/// What a query's rows are read into: a tuple of its columns.
pub trait Columns: for<'r> FromRow<'r, SqliteRow> + Send + Unpin + 'static {}
impl<T: for<'r> FromRow<'r, SqliteRow> + Send + Unpin + 'static> Columns for T {}

pub struct File {
    pub release: Release,
    /// Search indexes are not among them.
    pub tables: BTreeSet<String>,
    path: PathBuf,
    connection: SqliteConnection,
    _folder: TempDir,
}

impl File {
    pub async fn open(path: &Path) -> Result<Self> {
        let folder =
            private_folder().map_err(|error| unusable(path, format!("cannot be copied to read it: {error}")))?;
        let copy = folder.path().join("copy.db");
        snapshot(path, &copy)?;
        // Leaving WAL mode folds the log in, so that one open file is all that is needed from here on.
        let options = SqliteConnectOptions::new()
            .filename(&copy)
            .journal_mode(SqliteJournalMode::Off);
        let connection = options
            .row_buffer_size(4)
            .connect()
            .await
            .map_err(|error| damaged(path, error))?;
        // Where an open file can be unlinked, not even a killed import leaves the copy behind.
        fs::remove_dir_all(folder.path()).ok();

        let (release, tables) = (Release::Projects, BTreeSet::new());
        let mut file = Self {
            release,
            tables,
            path: path.into(),
            connection,
            _folder: folder,
        };
        let names: Vec<(String,)> = file.all(include_str!("sql/tables.sql")).await?;
        file.tables = names.into_iter().map(|(name,)| name).collect();
        file.release = file.identify().await?;
        Ok(file)
    }

    async fn identify(&mut self) -> Result<Release> {
        let problem = if self.has("pc_schema_revision") {
            match &self
                .all::<(String,)>("SELECT version_num FROM pc_schema_revision")
                .await?[..]
            {
                [(revision,)] if revision == "s1402" => return Ok(Release::Scopes),
                _ => "has the layout of another release than powercontext 1.4.1 or 0.1.0, the two that import reads",
            }
        } else if self.has("pc_scopes") {
            "was written by a release between 0.1.0 and 1.4.1. Upgrade it first: see 1.4.1's `server db-migrate`"
        } else if self.has("pc_sources") && self.has("pc_artifacts") {
            return Ok(Release::Projects);
        } else if ["scope_revisions", "scope_heads", "activity_cursors", "known_scopes"]
            .iter()
            .any(|t| self.has(t))
        {
            "is one of this program's own databases. Use its folder as --home; import reads the Python original's file"
        } else if self.tables.is_empty() {
            "holds no tables. If it is a copy, put the -wal file that was beside the original beside it too"
        } else {
            "is a SQLite database, but not one of the Python original's"
        };
        Err(unusable(&self.path, problem))
    }

    pub fn has(&self, table: &str) -> bool {
        self.tables.contains(table)
    }

    pub async fn all<T: Columns>(&mut self, query: impl SqlSafeStr) -> Result<Vec<T>> {
        sqlx::query_as(query)
            .fetch_all(&mut self.connection)
            .await
            .map_err(|error| damaged(&self.path, error))
    }

    /// The rows for one Scope or Project, read as they are needed.
    pub fn rows<T: Columns>(&mut self, query: &'static str, id: &str) -> impl Stream<Item = Result<T>> + Unpin {
        let path = &self.path;
        sqlx::query_as(query)
            .bind(id.to_owned())
            .fetch(&mut self.connection)
            .map_err(move |error| damaged(path, error))
    }
}

fn unusable(path: &Path, problem: impl Display) -> Error {
    Code::InvalidRequest.error(format!("{} {problem}.", path.display()))
}

fn damaged(path: &Path, error: sqlx::Error) -> Error {
    let cause = error
        .as_database_error()
        .map_or(error.to_string(), |error| error.message().into());
    unusable(
        path,
        format!("is damaged, or not laid out as the original's files are: {cause}"),
    )
}

pub fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.tempdir()
}

fn snapshot(path: &Path, copy: &Path) -> Result<()> {
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => unusable(path, "does not exist"),
        _ => unusable(path, format!("cannot be read: {error}")),
    };
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() {
            "is a folder"
        } else {
            "is not a regular file"
        };
        return Err(unusable(
            path,
            format!("{what}. Name the original's database file, usually powercontext.db"),
        ));
    }
    // The log lies beside the file itself, not beside a link to it.
    let real = fs::canonicalize(path).map_err(unreadable)?;
    if !first_bytes(&real)
        .map_err(unreadable)?
        .starts_with(b"SQLite format 3\0")
    {
        return Err(unusable(
            path,
            "is not a SQLite database. The original's is usually called powercontext.db",
        ));
    }
    for _ in 0..10 {
        let before = stamp(&real).map_err(unreadable)?;
        let failed = |error| {
            unusable(
                path,
                format!("cannot be copied to {}: {error}", std::env::temp_dir().display()),
            )
        };
        ["", "-wal", "-journal"]
            .iter()
            .try_for_each(|suffix| copy_part(&real, copy, suffix))
            .map_err(failed)?;
        if stamp(&real).map_err(unreadable)? == before {
            return Ok(());
        }
    }
    Err(unusable(
        path,
        "keeps changing. Stop the original, and run the import again",
    ))
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Not `fs::copy`, which would pass a read-only file's mode on to a copy that SQLite must write to.
fn copy_part(from: &Path, to: &Path, suffix: &str) -> io::Result<()> {
    let mut copy = fs::File::create(beside(to, suffix))?;
    match fs::File::open(beside(from, suffix)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        part => io::copy(&mut part?, &mut copy).map(drop),
    }
}

fn first_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(32).read_to_end(&mut bytes).map(|_| bytes)
}

/// A log that merely grew during a copy is still whole up to some commit. A checkpoint, or a log begun anew, spoils
/// the copy, and changes this.
fn stamp(path: &Path) -> io::Result<(SystemTime, Option<Vec<u8>>)> {
    Ok((fs::metadata(path)?.modified()?, first_bytes(&beside(path, "-wal")).ok()))
}
