//! What a checkout says about itself, to find its repository's Scope. No path or credential is among it.

use std::path::PathBuf;

use git2::{Commit, Repository};
use powercontext_model::{digest, remote, text::clip};
use powercontext_proto::{RepositoryProvider, RepositoryRef, WorkspaceSignals};

use super::{GIT_STATE, Workspace, load};

/// Following first parents costs as much as a scan, so a longer history goes without this weak signal.
const LONGEST_LINEAGE: usize = 2000;
const MOST_RELATED: usize = 32;

impl Workspace {
    /// The name of the project's folder.
    pub fn name(&self) -> Option<String> {
        let folder = self.root.join(&self.subpath);
        let name = folder.file_name()?.to_string_lossy();
        Some(clip(name.trim_end_matches(".git").trim(), 256)).filter(|name| !name.is_empty())
    }

    pub fn signals(&self) -> (RepositoryRef, WorkspaceSignals) {
        let mut reference = RepositoryRef {
            subpath: self.subpath().map(str::to_owned),
            ..Default::default()
        };
        let mut signals = WorkspaceSignals {
            folder_name: self.name(),
            related_workspace_ids: [self.copied_ids.clone(), self.other_worktree_ids()].concat(),
            ..Default::default()
        };
        let origin = self.git(|repository| {
            describe_head(repository, &mut signals);
            origin(repository)
        });
        if let Some(origin) = origin.flatten() {
            reference.normalized_remote = remote::normalize(&origin);
            if reference.normalized_remote.is_none()
                && let Some(folder) = self.git_folder_of(&origin)
            {
                // Clones of one repository on this machine share its place and its first commit.
                let id = |root: &String| digest::hex_key(&[folder.as_os_str().as_encoded_bytes(), root.as_bytes()]);
                reference.repository_id = signals.root_commit.as_ref().map(id);
                if let Ok(state) = load(&folder.join(GIT_STATE)) {
                    let ids = state.parts.into_iter().map(|part| part.id);
                    signals.related_workspace_ids.extend(ids);
                }
            }
        }
        signals.related_workspace_ids.truncate(MOST_RELATED);
        reference.set_provider(provider(reference.normalized_remote.as_deref()));
        (reference, signals)
    }

    fn git_folder_of(&self, origin: &str) -> Option<PathBuf> {
        let origin = Repository::open(self.root.join(origin.trim_start_matches("file://"))).ok()?;
        origin.path().canonicalize().ok()
    }
}

fn provider(remote: Option<&str>) -> RepositoryProvider {
    match remote.and_then(|remote| remote.split('/').nth(2)) {
        Some("github.com") => RepositoryProvider::Github,
        Some("gitlab.com") => RepositoryProvider::Gitlab,
        Some(_) => RepositoryProvider::Other,
        None => RepositoryProvider::Local,
    }
}

/// A repository with no commits has nothing to say.
fn describe_head(repository: &Repository, signals: &mut WorkspaceSignals) {
    let Ok(head) = repository.head() else { return };
    if head.is_branch() {
        signals.branch = Some(clip(&String::from_utf8_lossy(head.shorthand_bytes()), 256));
    }
    signals.head_commit = head.target().map(|id| id.to_string());
    if !repository.is_shallow() {
        signals.root_commit = head.peel_to_commit().ok().and_then(root_commit);
    }
}

/// The URL of `origin`, or of the first remote.
fn origin(repository: &Repository) -> Option<String> {
    let first = || {
        repository
            .find_remote(str::from_utf8(repository.remotes().ok()?.get_bytes(0)?).ok()?)
            .ok()
    };
    let remote = repository.find_remote("origin").ok().or_else(first)?;
    Some(String::from_utf8_lossy(remote.url_bytes()).into())
}

fn root_commit(head: Commit) -> Option<String> {
    let line = std::iter::successors(Some(head), |commit| commit.parent(0).ok());
    line.take(LONGEST_LINEAGE)
        .find(|commit| commit.parent_count() == 0)
        .map(|root| root.id().to_string())
}
