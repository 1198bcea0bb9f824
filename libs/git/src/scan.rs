//! One pass over a repository, from one cursor to the next.

use std::{collections::HashSet, fs, mem};

use git2::{Oid, Repository};
use powercontext_model::{Code, Error, Result, digest, ids, json};
use powercontext_proto::*;
use serde::{Deserialize, Serialize};

use super::{Target, commits, failure, open, reflog, worktree};

const BATCH: usize = 2500;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Cursor {
    /// Everything that these commits reach has been recorded.
    tips: Vec<String>,
    /// Where history was cut then. If that moves, the tips reach further than was recorded.
    shallow: Option<String>,
    reflog: reflog::Position,
    /// What the last `current_only` event said.
    worktree: Option<String>,
}

/// Emits each full batch, and returns the last one, which moves the cursor.
pub fn scan(target: &Target, adapter: &Adapter, emit: &dyn Fn(ActivityBatch) -> Result<()>) -> Result<ActivityBatch> {
    let repository = open(&target.folder)?
        .ok_or_else(|| Code::ActivitySourceUnavailable.error("The folder is not in a Git repository."))?;
    // A cursor that cannot be read costs a full scan, which records nothing twice.
    let old: Cursor = serde_json::from_str(adapter.cursor()).unwrap_or_default();
    let tips = commits::tips(&repository).map_err(failure)?;
    let mut cursor = Cursor {
        tips: tips.iter().map(Oid::to_string).collect(),
        shallow: fs::read(repository.commondir().join("shallow"))
            .ok()
            .map(|roots| digest::hex_key(&[&roots])),
        ..Default::default()
    };
    let mut gaps = Vec::from_iter(repository.is_shallow().then_some(AdapterGap::HistoryCut));
    let own = reflog::read(&repository, &old.reflog, &target.spans).unwrap_or_else(|_| {
        gaps.push(AdapterGap::ReflogUnreadable);
        reflog::Own {
            end: old.reflog.clone(),
            ..Default::default()
        }
    });

    let empty = || ActivityBatch {
        existed_at: target.existed_at,
        ..Default::default()
    };
    let mut batch = ActivityBatch {
        amended: own.amended,
        ..empty()
    };
    let mut take = |commit: &git2::Commit, bound_scope_id: Option<String>| {
        match commits::touches(commit, target.subpath.as_deref()) {
            Ok(true) => batch.commits.push(GitCommit {
                bound_scope_id,
                ..commits::describe(commit)
            }),
            Ok(false) => {}
            // A partial clone may lack the trees, and nothing is ever fetched.
            Err(_) if gaps.contains(&AdapterGap::HistoryCut) => {}
            Err(_) => gaps.push(AdapterGap::HistoryCut),
        }
        match batch.commits.len() {
            BATCH => emit(ActivityBatch {
                partial: true,
                ..mem::replace(&mut batch, empty())
            }),
            _ => Ok::<_, Error>(()),
        }
    };
    // These count even if a rebase has since replaced them: the copy inherits their Scope.
    let credited: HashSet<_> = own.commits.iter().map(|(id, _)| *id).collect();
    for (id, scope_id) in own.commits {
        repository
            .find_commit(id)
            .map_or(Ok(()), |commit| take(&commit, Some(scope_id)))?;
    }
    let recorded = if old.shallow == cursor.shallow {
        parse(&repository, &old.tips)
    } else {
        Vec::new()
    };
    commits::walk(&repository, &tips, &recorded, |commit| {
        if credited.contains(&commit.id()) {
            Ok(())
        } else {
            take(commit, None)
        }
    })?;

    let state = worktree::changed_files(&repository, target.subpath.as_deref())
        .inspect_err(|_| gaps.push(AdapterGap::WorktreeUnreadable));
    let key = adapter.key.clone().unwrap_or_default();
    let bound = target.spans.last().and_then(|span| span.scope_id.clone());
    let event = state
        .ok()
        .filter(|files| *files > 0)
        .map(|files| worktree::event(&repository, files, bound, key.scope_id));
    cursor.worktree = event.as_ref().map(digest::of_message).transpose()?;
    if cursor.worktree != old.worktree {
        batch.replaces_current = true;
        batch.events.extend(event.map(|event| ActivityEvent {
            source_event_id: ids::hex("worktree_"),
            ..event
        }));
    }
    cursor.reflog = own.end;
    Ok(ActivityBatch {
        cursor: Some(json::write(&cursor)?),
        gaps: gaps.into_iter().map(i32::from).collect(),
        ..batch
    })
}

fn parse(repository: &Repository, ids: &[String]) -> Vec<Oid> {
    ids.iter()
        .filter_map(|id| Oid::from_str_ext(id, repository.object_format()).ok())
        .collect()
}
