//! Uncommitted work: how many files, and nothing about them.

use git2::{IndexEntryExtendedFlag, Repository, Status, StatusOptions};
use powercontext_proto::*;

use super::commits::prose;

pub fn changed_files(repository: &Repository, subpath: Option<&str>) -> Result<usize, git2::Error> {
    changed_paths(repository, subpath).map(|paths| paths.len())
}

/// For showing on this machine. They are never stored.
pub fn changed_paths(repository: &Repository, subpath: Option<&str>) -> Result<Vec<String>, git2::Error> {
    if repository.is_bare() {
        return Ok(Vec::new());
    }
    let mut options = StatusOptions::new();
    // By default a status writes refreshed file times back to the index.
    options
        .update_index(false)
        .include_untracked(true)
        .exclude_submodules(true)
        .disable_pathspec_match(true);
    if let Some(subpath) = subpath {
        options.pathspec(subpath)?;
    }
    let (statuses, index) = (repository.statuses(Some(&mut options))?, repository.index()?);
    // libgit2 takes the files that a sparse checkout leaves out for deleted.
    let is_left_out = |entry: &git2::StatusEntry| {
        let indexed = entry
            .index_to_workdir()
            .and_then(|delta| index.get_path(delta.old_file().path()?, 0));
        indexed.is_some_and(|file| IndexEntryExtendedFlag::from_bits_truncate(file.flags_extended).is_skip_worktree())
    };
    Ok(statuses
        .iter()
        .filter(|entry| !(entry.status() == Status::WT_DELETED && is_left_out(entry)))
        .map(|entry| String::from_utf8_lossy(entry.path_bytes()).into())
        .collect())
}

/// The event for a dirty worktree, as yet without its id.
pub fn event(repository: &Repository, files: usize, bound: Option<String>, repository_scope: String) -> ActivityEvent {
    let head = repository.head().ok();
    ActivityEvent {
        assigned: Some(bound.is_some()),
        scope_id: bound.unwrap_or(repository_scope),
        source: ActivitySource::GitWorktree.into(),
        source_ref: Some(ActivityRef {
            kind: "changed_files".into(),
            external_id: files.to_string(),
            ..Default::default()
        }),
        time_basis: TimeBasis::CurrentOnly.into(),
        title: Some(format!("Uncommitted files: {files}")),
        vcs_context: head.map(|head| VcsContext {
            branch: prose(head.shorthand_bytes(), 256).filter(|_| head.is_branch()),
            head_revision: head.target().map(|id| id.to_string()),
        }),
        ..Default::default()
    }
}
