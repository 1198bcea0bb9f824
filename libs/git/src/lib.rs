//! The Git adapter. It never writes to a repository or fetches, and it keeps no diff, path or credential.

mod commits;
mod reflog;
mod scan;
mod worktree;

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

pub use commits::subject;
use git2::{ErrorCode, Repository, RepositoryOpenFlags};
use powercontext_model::{Code, Error, Result};
use powercontext_proto::*;
use powercontext_rpc::metrics::METRICS;
pub use reflog::{Position, Span, made_since};
pub use worktree::{changed_files, changed_paths};

/// What to scan.
#[derive(Default)]
pub struct Target {
    pub folder: PathBuf,
    /// The project's folder within a monorepo. Only changes to it count.
    pub subpath: Option<String>,
    /// What the worktree was bound to over time, oldest first.
    pub spans: Vec<Span>,
    /// See `ActivityBatch::existed_at`.
    pub existed_at: Option<i64>,
}

/// The repository that holds `folder`, if there is one.
pub fn open(folder: &Path) -> Result<Option<Repository>> {
    match Repository::open_ext(folder, RepositoryOpenFlags::empty(), [] as [&Path; 0]) {
        Ok(repository) => Ok(Some(repository)),
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        Err(error) => Err(failure(error)),
    }
}

/// libgit2's messages quote paths, so only their kind is passed on.
pub fn failure(error: git2::Error) -> Error {
    Code::ActivitySourceUnavailable.error(match error.code() {
        ErrorCode::Owner => "The repository belongs to another user. If you trust it, run `git config --global --add safe.directory PATH`.".into(),
        _ if error.message().contains("extension") => "The repository uses a format extension that libgit2 cannot read.".into(),
        code => format!("The repository cannot be read (libgit2: {:?}, {code:?}). Try `git fsck`.", error.class()),
    })
}

/// Scans what is new since the adapter's cursor, and hands it to `send` in batches. A failure is sent too, then returned.
pub async fn sync<F>(target: Target, adapter: Adapter, send: impl Fn(ActivityBatch) -> F) -> Result<RecordedBatch>
where
    F: Future<Output = Result<RecordedBatch>>,
{
    if !adapter.authorized {
        return Err(Code::ActivityPermissionRequired.error("The Git adapter is not authorized for this checkout."));
    }
    let began = Instant::now();
    let mut total = RecordedBatch {
        adapter: Some(adapter.clone()),
        ..Default::default()
    };
    // The next batch is read while the last one is being stored.
    let (sender, mut batches) = tokio::sync::mpsc::channel(1);
    tokio::task::spawn_blocking(move || {
        let emit = |batch| {
            sender
                .blocking_send(batch)
                .map_err(|_| Code::ActivitySourceUnavailable.error("The scan was abandoned."))
        };
        let last = scan::scan(&target, &adapter, &emit).unwrap_or_else(|error| ActivityBatch {
            error: Some(error.message),
            ..Default::default()
        });
        emit(last)
    });
    let mut failed = Some("The scan stopped before its end.".to_owned());
    while let Some(batch) = batches.recv().await {
        let Adapter { key, version, .. } = total.adapter.clone().unwrap_or_default();
        if !batch.partial {
            failed.clone_from(&batch.error);
        }
        match send(ActivityBatch {
            adapter: key,
            expected_version: version,
            ..batch
        })
        .await
        {
            Ok(stored) => {
                total = RecordedBatch {
                    recorded: total.recorded + stored.recorded,
                    ..stored
                }
            }
            // Another scan of this checkout is under way, and records the same things.
            Err(error) if error.code == Code::AdapterConflict => return Ok(total),
            Err(error) => return Err(error),
        }
    }
    let outcome = if failed.is_some() { "error" } else { "ok" };
    METRICS
        .scan_seconds
        .get_or_create(&[("source", "git_commit"), ("outcome", outcome)])
        .observe(began.elapsed().as_secs_f64());
    failed.map_or(Ok(total), |message| Err(Code::ActivitySourceUnavailable.error(message)))
}
