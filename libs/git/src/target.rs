//! What a caller asks a scan to read, and how much of it may be passed on.

use std::{collections::HashMap, path::PathBuf};

use crate::reflog::Span;

#[derive(Default)]
pub struct Target {
    /// Any folder of any worktree of the clone.
    pub folder: PathBuf,
    /// The project's folder within a monorepo. Only changes to it count.
    pub subpath: Option<String>,
    /// The worktrees that have been bound, by their entry in [`git_folders`](crate::git_folders).
    pub bindings: HashMap<PathBuf, Binding>,
    /// See `ActivityBatch::existed_at`.
    pub existed_at: Option<i64>,
    pub audience: Audience,
    pub status_of: StatusOf,
}

/// What one worktree has been bound to.
pub struct Binding {
    pub workspace_id: String,
    /// Oldest first.
    pub spans: Vec<Span>,
}

/// Who gets what the scan reads.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Audience {
    /// The store of whoever has the clone.
    #[default]
    Owner,
    /// A server, which gets no subject or branch name of a commit that is neither pushed nor assigned.
    Server,
}

/// The worktrees whose uncommitted files are counted anew. That is most of the cost of a scan with no news.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum StatusOf {
    #[default]
    EveryWorktree,
    /// The one that holds the target's folder. The others keep their last count.
    OwnWorktree,
}
