//! Uncommitted work, as `git status --untracked-files=all` lists it.

use std::{fs::File, io::Read, path::Path};

use git2::{Index, IndexEntryExtendedFlag, Repository, Status, StatusEntry, StatusOptions};
use sha2::{Digest, Sha256};

/// A Git LFS pointer is a few short lines.
const LONGEST_POINTER: usize = 1024;

pub fn changed_files(repository: &Repository, subpath: Option<&str>) -> Result<usize, git2::Error> {
    Ok(changed_paths(repository, subpath)?.len())
}

/// The paths are for showing on this machine. They are never stored.
pub fn changed_paths(repository: &Repository, subpath: Option<&str>) -> Result<Vec<String>, git2::Error> {
    if repository.is_bare() {
        return Ok(Vec::new());
    }
    let mut options = StatusOptions::new();
    // By default a status writes refreshed file times back to the index.
    options
        .update_index(false)
        .include_untracked(true)
        .recurse_untracked_dirs(true)
        .renames_head_to_index(true)
        .disable_pathspec_match(true);
    if let Some(subpath) = subpath {
        options.pathspec(subpath)?;
    }
    let statuses = repository.statuses(Some(&mut options))?;
    let index = repository.index()?;
    let changed = statuses
        .iter()
        .filter(|entry| !only_seems_changed(repository, &index, entry));
    Ok(changed
        .map(|entry| String::from_utf8_lossy(entry.path_bytes()).into_owned())
        .collect())
}

/// libgit2 takes the files that a sparse checkout leaves out for deleted. And since it runs no filter, it takes a Git
/// LFS file for modified as soon as its time changes.
fn only_seems_changed(repository: &Repository, index: &Index, entry: &StatusEntry) -> bool {
    let Some(path) = entry.index_to_workdir().and_then(|delta| delta.old_file().path()) else {
        return false;
    };
    let Some(indexed) = index.get_path(path, 0) else {
        return false;
    };
    if entry.status() == Status::WT_DELETED {
        return IndexEntryExtendedFlag::from_bits_truncate(indexed.flags_extended).is_skip_worktree();
    }
    entry.status() == Status::WT_MODIFIED && matches_lfs_pointer(repository, indexed.id, path) == Some(true)
}

/// `None` if the blob is no pointer, or the file cannot be read.
fn matches_lfs_pointer(repository: &Repository, blob: git2::Oid, path: &Path) -> Option<bool> {
    let (length, _) = repository.odb().ok()?.read_header(blob).ok()?;
    if length > LONGEST_POINTER {
        return None;
    }
    let blob = repository.find_blob(blob).ok()?;
    let pointer = str::from_utf8(blob.content()).ok()?;
    let pointer = pointer.strip_prefix("version https://git-lfs.github.com/spec/")?;
    let field = |name| pointer.lines().find_map(|line| line.strip_prefix(name));

    let mut file = File::open(repository.workdir()?.join(path)).ok()?;
    if file.metadata().ok()?.len() != field("size ")?.parse::<u64>().ok()? {
        return Some(false);
    }
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer).ok()? {
            0 => return Some(hex::encode(hasher.finalize()) == field("oid sha256:")?),
            length => hasher.update(&buffer[..length]),
        }
    }
}
