//! SQLite's files: where they lie, who may read them, and whether a path still leads to the same one.

use std::{
    fs::{DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use powercontext_migrations::Schema;

/// A database's file in a data folder.
pub fn path(folder: &Path, schema: &Schema) -> PathBuf {
    folder.join(format!("{}.db", schema.name))
}

/// The file's name alone, since an error may leave this machine.
pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).display().to_string()
}

/// SQLite takes an empty file for a new database.
pub fn holds_data(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 0)
}

/// Tells a file from another that has taken its name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        Some(Self {
            device: file.dev(),
            inode: file.ino(),
        })
    }
}

/// Creates a folder, and any missing above it, that only this user may enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

/// Creates a data folder if need be, and keeps others from opening or replacing its databases until the file is dropped.
/// SQLite's own locks do not keep two first starts apart.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    create_private_dir(folder)?;
    let lock = File::open(folder)?;
    lock.lock()?;
    Ok(lock)
}

/// Whether a file that was missing is there once whoever is making or restoring the store has finished.
pub(crate) async fn has_appeared(path: &Path) -> bool {
    let path = path.to_owned();
    let look = move || {
        let _lock = path.parent().map(lock_folder);
        holds_data(&path)
    };
    tokio::task::spawn_blocking(look).await.unwrap_or(false)
}

/// Creates the file, private to this user, if it is missing. SQLite gives its log files the same mode.
pub(crate) fn create_private(path: &Path) -> io::Result<()> {
    // Never open an existing file here: closing it would drop the locks that SQLite holds on it in this process.
    if !path.exists() {
        File::options().mode(0o600).write(true).create_new(true).open(path)?;
    }
    Ok(())
}
