//! The Git adapter. It never writes to a repository or fetches, and it keeps no diff, path or credential.
//!
//! [`sync`] scans one clone: all of its worktrees, its branches and its remote-tracking branches. Each worktree's reflog
//! says which commits were made there, and which of them rewrite others. Rewrites that were made elsewhere, such as a
//! squash merge on a forge, are recognized by their patch ids. The result goes to `activity-ingest` in batches, the
//! last of which moves the adapter's cursor.

mod change;
mod describe;
mod graph;
mod likeness;
mod reflog;
mod repository;
mod rewrite;
mod scan;
mod status;
mod sync;
mod target;

pub use change::patch_id;
pub use describe::subject;
pub use reflog::{Position, Span, made_since};
pub use repository::{failure, git_folders, open};
pub use status::{changed_files, changed_paths};
pub use sync::sync;
pub use target::{Audience, Binding, StatusOf, Target};
