//! What a checkout says about itself, to find its repository's Scope. No path or credential is among it.

use std::path::PathBuf;

use git2::{Commit, Repository};
use powercontext_model::{digest, remote, text::clip};
use powercontext_proto::*;

use super::{GIT_STATE, Workspace, load};

/// Following first parents costs as much as a scan, so a longer history goes without this weak signal.
const LONGEST_LINEAGE: usize = 2000;

impl Workspace {
    /// The name of the project's folder.
    pub fn name(&self) -> Option<String> {
        let folder = self.root.join(&self.subpath);
        let name = folder.file_name()?.to_string_lossy();
        Some(clip(name.trim_end_matches(".git").trim(), 256)).filter(|name| !name.is_empty())
    }

    pub fn signals(&self) -> (RepositoryRef, WorkspaceSignals) {
        let mut reference = RepositoryRef {
            provider: RepositoryProvider::Local.into(),
            subpath: self.subpath().map(str::to_owned),
            ..Default::default()
        };
        let mut signals = WorkspaceSignals {
            folder_name: self.name(),
            related_workspace_ids: self.copied_ids.clone(),
            ..Default::default()
        };
        self.git(|repository| {
            let head = repository.head().ok();
            signals.branch = head
                .as_ref()
                .filter(|head| head.is_branch())
                .map(|head| clip(&String::from_utf8_lossy(head.shorthand_bytes()), 256));
            signals.head_commit = head.as_ref().and_then(|head| head.target()).map(|id| id.to_string());
            signals.root_commit = head
                .filter(|_| !repository.is_shallow())
                .and_then(|head| root_commit(head.peel_to_commit().ok()?));
            let origin = origin(repository);
            reference.normalized_remote = origin.as_deref().and_then(remote::normalize);
            let local = origin
                .filter(|_| reference.normalized_remote.is_none())
                .and_then(|origin| self.git_folder_of(&origin));
            // Clones of one repository on this machine share its place and its first commit.
            let place = local.as_ref().zip(signals.root_commit.as_ref());
            reference.repository_id =
                place.map(|(path, root)| digest::hex_key(&[path.as_os_str().as_encoded_bytes(), root.as_bytes()]));
            for folder in local
                .into_iter()
                .chain(repository.is_worktree().then(|| repository.commondir().to_owned()))
            {
                signals.related_workspace_ids.extend(
                    load(&folder.join(GIT_STATE))
                        .into_iter()
                        .flat_map(|state| state.parts)
                        .map(|part| part.id),
                );
            }
        });
        signals.related_workspace_ids.truncate(32);
        match reference
            .normalized_remote
            .as_deref()
            .and_then(|remote| remote.split('/').nth(2))
        {
            Some("github.com") => reference.set_provider(RepositoryProvider::Github),
            Some("gitlab.com") => reference.set_provider(RepositoryProvider::Gitlab),
            Some(_) => reference.set_provider(RepositoryProvider::Other),
            None => {}
        }
        (reference, signals)
    }

    fn git_folder_of(&self, origin: &str) -> Option<PathBuf> {
        Repository::open(self.root.join(origin.trim_start_matches("file://")))
            .ok()?
            .path()
            .canonicalize()
            .ok()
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
