//! What each worktree of a clone has done since the last scan, and what it holds uncommitted.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
    thread,
};

use git2::{Oid, Repository};
use powercontext_model::{digest, ids};
use powercontext_proto::{ActivityEvent, ActivityRef, ActivitySource, AdapterGap, TimeBasis, VcsContext};

use super::cursor::{Cursor, WorktreeCursor};
use crate::{
    describe::prose,
    reflog::{self, Entry, Position, Span},
    repository::{git_folders, open_git_folder},
    rewrite::Rewrite,
    status::changed_files,
    target::{Audience, StatusOf, Target},
};

/// What all the worktrees say together.
#[derive(Default)]
pub struct Worktrees {
    /// The commits that were made in them, each with the Scope that its worktree was bound to then.
    pub made: HashMap<Oid, Option<String>>,
    pub rewrites: Vec<Rewrite>,
    /// The merges that were made in them, by the hash of the branch that each named.
    pub merges: HashMap<String, Merge>,
    pub heads: Vec<Oid>,
    pub dirty: Vec<ActivityEvent>,
    pub bound_scope_ids: BTreeSet<String>,
    pub gaps: BTreeSet<AdapterGap>,
    pub cursors: BTreeMap<String, WorktreeCursor>,
}

pub struct Merge {
    pub into: Oid,
    pub result: Oid,
}

pub fn branch_hash(name: &[u8]) -> String {
    digest::hex_key(&[name])
}

/// What is the same for every worktree of one scan.
pub struct Reader<'a> {
    pub target: &'a Target,
    pub old: &'a Cursor,
    /// The repository's Scope.
    pub scope_id: &'a str,
}

impl Reader<'_> {
    /// Reads the worktrees on as many threads as there are cores. `own` is the one that holds the target's folder.
    pub fn read_all(&self, own: &Repository) -> Worktrees {
        let mut others = git_folders(own);
        others.retain(|folder| folder != own.path());
        let threads = thread::available_parallelism().map_or(1, usize::from);
        let read_some = |folders: &[PathBuf]| {
            let mut some = Worktrees::default();
            for folder in folders {
                match open_git_folder(folder) {
                    Ok(worktree) => self.read(&worktree, folder, self.target.status_of, &mut some),
                    Err(_) => self.keep_unread(folder, &mut some),
                }
            }
            some
        };
        thread::scope(|scope| {
            let parts = others.chunks(others.len().div_ceil(threads).max(1));
            let readers: Vec<_> = parts.map(|folders| scope.spawn(|| read_some(folders))).collect();
            let mut all = Worktrees::default();
            self.read(own, own.path(), StatusOf::EveryWorktree, &mut all);
            for reader in readers {
                all.append(reader.join().expect("reading a worktree does not panic"));
            }
            all
        })
    }

    fn key(&self, folder: &Path) -> String {
        let name = folder.file_name().map_or(&b""[..], |name| name.as_encoded_bytes());
        let binding = self.target.bindings.get(folder);
        digest::hex_key(&[name, binding.map_or("", |it| &it.workspace_id).as_bytes()])
    }

    fn spans(&self, folder: &Path) -> &[Span] {
        self.target.bindings.get(folder).map_or(&[], |binding| &binding.spans)
    }

    fn keep_unread(&self, folder: &Path, all: &mut Worktrees) {
        let key = self.key(folder);
        all.gaps.insert(AdapterGap::WorktreeUnreadable);
        if let Some(old) = self.old.worktrees.get(&key) {
            all.cursors.insert(key, old.clone());
        }
    }

    fn read(&self, worktree: &Repository, folder: &Path, status_of: StatusOf, all: &mut Worktrees) {
        let key = self.key(folder);
        let old = self.old.worktrees.get(&key);
        let spans = self.spans(folder);
        let head = worktree.head().ok();
        let branch = head.as_ref().filter(|head| head.is_branch());
        let head_id = head.as_ref().and_then(|head| head.target());
        // What a rebase has picked so far may yet be squashed or given up.
        if !reflog::is_rebasing(worktree) {
            all.heads.extend(head_id);
        }

        let position = match reflog::entries(worktree, "HEAD") {
            Ok(entries) if !entries.is_empty() || keeps_reflog(worktree) => {
                self.read_reflog(worktree, &entries, old, spans, all)
            }
            _ => {
                all.gaps.insert(AdapterGap::ReflogUnreadable);
                old.map_or_else(Position::default, |old| old.reflog.clone())
            }
        };
        // Git keeps the Git folder of a worktree whose own folder was deleted, until it is pruned.
        let exists = worktree.workdir().is_none_or(Path::exists);
        let changed_files = match old {
            _ if !exists => Some(0),
            Some(old) if status_of == StatusOf::OwnWorktree => old.changed_files,
            _ => changed_files(worktree, self.target.subpath.as_deref()).ok(),
        };
        let scope_id = match spans.last() {
            Some(span) if exists => span.scope_id.clone(),
            _ => None,
        };
        all.bound_scope_ids.extend(scope_id.clone());
        match changed_files {
            None => {
                all.gaps.insert(AdapterGap::WorktreeUnreadable);
            }
            Some(0) => {}
            Some(files) => {
                let may_name_branch = scope_id.is_some() || self.target.audience == Audience::Owner;
                let branch = if may_name_branch { branch } else { None };
                let context = VcsContext {
                    branch: branch.and_then(|it| prose(&String::from_utf8_lossy(it.shorthand_bytes()), 256)),
                    head_revision: head_id.map(|id| id.to_string()),
                };
                all.dirty.push(self.dirty_event(files, scope_id.as_deref(), context));
            }
        }
        let cursor = WorktreeCursor {
            reflog: position,
            changed_files,
            scope_id,
            branch_hash: branch.map(|branch| branch_hash(branch.shorthand_bytes())),
            head: head_id.map(|id| id.to_string()),
        };
        all.cursors.insert(key, cursor);
    }

    /// Returns the position for the next scan to read from.
    fn read_reflog(
        &self,
        worktree: &Repository,
        entries: &[Entry],
        old: Option<&WorktreeCursor>,
        spans: &[Span],
        all: &mut Worktrees,
    ) -> Position {
        let starts: Vec<_> = spans.iter().map(|span| span.from.locate(entries)).collect();
        let start = match old {
            Some(old) => old.reflog.locate(entries),
            // What it did before it was bound, and before any scan, concerns nothing that has been recorded.
            None => {
                let since = self.old.changed_at.unwrap_or(i64::MAX);
                let unscanned = entries.iter().take_while(|entry| entry.time < since).count();
                starts.iter().copied().fold(unscanned, usize::min)
            }
        };
        let work = reflog::read(worktree, entries, start);
        for (commit, index) in work.made {
            let span = spans.iter().zip(&starts).rfind(|(_, start)| **start <= index);
            all.made
                .insert(commit, span.and_then(|(span, _)| span.scope_id.clone()));
        }
        all.rewrites.extend(work.rewrites);
        for entry in &entries[start..] {
            if let Some(branch) = entry.action.strip_prefix("merge ") {
                let merge = Merge {
                    into: entry.old,
                    result: entry.new,
                };
                all.merges.insert(branch_hash(branch.as_bytes()), merge);
            }
        }
        Position::after(&entries[..work.settled])
    }

    fn dirty_event(&self, files: usize, bound: Option<&str>, context: VcsContext) -> ActivityEvent {
        ActivityEvent {
            scope_id: bound.unwrap_or(self.scope_id).into(),
            assigned: Some(bound.is_some()),
            source: ActivitySource::GitWorktree.into(),
            source_event_id: ids::hex("worktree_"),
            source_ref: Some(ActivityRef {
                kind: "changed_files".into(),
                external_id: files.to_string(),
                ..Default::default()
            }),
            time_basis: TimeBasis::CurrentOnly.into(),
            title: Some(format!("Uncommitted files: {files}")),
            vcs_context: Some(context),
            ..Default::default()
        }
    }
}

/// Without a reflog, no commit can be credited to the worktree's Scope. A bare clone makes no commits of its own.
fn keeps_reflog(worktree: &Repository) -> bool {
    let setting = (worktree.config()).and_then(|config| config.get_bool("core.logAllRefUpdates"));
    worktree.is_bare() || !matches!(setting, Ok(false))
}

impl Worktrees {
    fn append(&mut self, other: Self) {
        self.made.extend(other.made);
        self.rewrites.extend(other.rewrites);
        self.merges.extend(other.merges);
        self.heads.extend(other.heads);
        self.dirty.extend(other.dirty);
        self.bound_scope_ids.extend(other.bound_scope_ids);
        self.gaps.extend(other.gaps);
        self.cursors.extend(other.cursors);
    }
}
