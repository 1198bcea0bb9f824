//! `backup` and `restore`: copies of the SQLite files, made and put back while they are in use.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use powercontext_db::{SqliteFile, files};
use powercontext_migrations::{self as migrations, Schema};
use powercontext_model::{Code, Error, Result};
use serde_json::json;
use tempfile::TempDir;

use crate::{
    config::Global,
    input::io_error,
    output::{Output, line},
    session::{Server, current_folder},
};

const SET_ASIDE: &str = "before-restore-";

#[derive(clap::Args)]
pub struct BackupArgs {
    /// A folder that is new or empty
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// A folder that `backup` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub async fn backup(global: &Global, BackupArgs { folder }: BackupArgs) -> Result<Output> {
    let home = local_home(global, "backup")?;
    if fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
        let message = format!("{} is not empty. A backup never overwrites anything.", folder.display());
        return Err(Code::InvalidRequest.error(message));
    }
    let copy = Staged::make(&home, &folder, "Name the data folder with --home.").await?;
    let failed = |error| io_error("write", &folder, error);
    for schema in &copy.schemas {
        fs::rename(copy.path(schema), files::path(&folder, schema)).map_err(failed)?;
    }
    sync_folder(&folder).map_err(failed)?;
    let (names, shown) = (copy.names(), folder.display().to_string());
    let text = format!(
        "Copied {} to {}. `powercontext restore` puts it back.{}",
        names.join(", "),
        line(&shown),
        note_on_server(global)
    );
    Output::new(text, json!({"folder": shown, "databases": names}))
}

pub async fn restore(global: &Global, RestoreArgs { folder }: RestoreArgs) -> Result<Output> {
    let home = local_home(global, "restore")?;
    let copy = Staged::make(&folder, &home, "Name a folder that `powercontext backup` wrote.").await?;
    let replaced = copy
        .put_in_place(&home)
        .map_err(|error| io_error("write", &home, error))?;
    let replaced = replaced.map(|path| path.display().to_string());
    let mut text = format!(
        "Restored {} from {}.{}",
        copy.names().join(", "),
        line(&folder.display().to_string()),
        note_on_server(global)
    );
    if let Some(path) = &replaced {
        text += &format!(
            "\nWhat was there is now in {}. Delete that when you no longer need it.",
            line(path)
        );
    }
    Output::new(text, json!({"databases": copy.names(), "replaced_folder": replaced}))
}

fn local_home(global: &Global, command: &str) -> Result<PathBuf> {
    if global.server_url().is_some() {
        let rule = "works on local files, so run it on the server's machine, without --server-url";
        return Err(Error::invalid(command, rule));
    }
    global.home()
}

/// In a repository that uses a server, one could take the local store for that server's. The copy is made by now, so a
/// folder that cannot be read is no failure.
fn note_on_server(global: &Global) -> String {
    match current_folder().and_then(|folder| Server::for_folder(global, &folder)) {
        Ok(Some(server)) => format!(
            "\nThat is the local store alone. This repository's work is on {}, whose operator backs it up.",
            server.url
        ),
        Ok(None) | Err(_) => String::new(),
    }
}

/// The stores that `restore` has set aside in the data folder.
pub fn set_aside(home: &Path) -> Result<Vec<PathBuf>> {
    let failed = |error| io_error("read", home, error);
    let mut folders = Vec::new();
    for entry in fs::read_dir(home).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        if entry.file_name().to_string_lossy().starts_with(SET_ASIDE) {
            folders.push(entry.path());
        }
    }
    Ok(folders)
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    fs::File::open(folder)?.sync_all()
}

/// A whole store in a temporary folder. The files take their names only at the end, so that a copy that was cut off
/// cannot pass for a whole one.
struct Staged {
    folder: TempDir,
    schemas: Vec<&'static Schema>,
}

impl Staged {
    async fn make(from: &Path, within: &Path, advice: &str) -> Result<Self> {
        let mut schemas = migrations::ALL.to_vec();
        schemas.retain(|schema| files::holds_data(&files::path(from, schema)));
        if schemas.is_empty() {
            return Err(Code::NotFound.error(format!("There are no databases in {}. {advice}", from.display())));
        }
        let failed = |error| io_error("write", within, error);
        files::create_private_dir(within).map_err(failed)?;
        let folder = tempfile::Builder::new().prefix("incomplete-").tempdir_in(within);
        let copy = Self {
            folder: folder.map_err(failed)?,
            schemas,
        };
        // Each database is copied before those that it refers to, which only grow.
        for schema in copy.schemas.iter().rev() {
            let file = SqliteFile::open(&files::path(from, schema))?;
            file.copy_to(&copy.path(schema)).await?;
            file.close().await;
        }
        let whole = powercontext_scope_catalog::check_folder(copy.folder.path()).await;
        whole.map_err(|error| {
            error
                .code
                .error(format!("{} is not a whole store. {error}", from.display()))
        })?;
        Ok(copy)
    }

    fn path(&self, schema: &Schema) -> PathBuf {
        files::path(self.folder.path(), schema)
    }

    fn names(&self) -> Vec<&'static str> {
        self.schemas.iter().map(|schema| schema.name).collect()
    }

    /// Returns the folder to which the files that were there have moved. A running process notices that a path leads to
    /// another file, and opens that one.
    fn put_in_place(&self, home: &Path) -> io::Result<Option<PathBuf>> {
        let _lock = files::lock_folder(home)?;
        let aside = tempfile::Builder::new().prefix(SET_ASIDE).tempdir_in(home)?.keep();
        for schema in migrations::ALL.into_iter().rev() {
            // A log that stayed behind would be applied to the restored file, and corrupt it.
            for suffix in ["", "-wal", "-shm"] {
                let name = format!("{}.db{suffix}", schema.name);
                if home.join(&name).exists() {
                    fs::rename(home.join(&name), aside.join(&name))?;
                }
            }
            if self.path(schema).exists() {
                fs::rename(self.path(schema), files::path(home, schema))?;
            }
        }
        sync_folder(&aside)?;
        sync_folder(home)?;
        if fs::read_dir(&aside)?.next().is_some() {
            return Ok(Some(aside));
        }
        fs::remove_dir(aside)?;
        Ok(None)
    }
}
