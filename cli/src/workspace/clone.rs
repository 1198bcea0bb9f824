//! What the worktrees of one clone have in common: one Git adapter, which reads them all.

use std::{collections::HashMap, path::PathBuf};

use powercontext_git::{self as git, Binding};
use powercontext_model::Result;

use super::{GIT_STATE, Part, Workspace, own_parts, update_part};

impl Workspace {
    /// The Git folder of each worktree, the main one's first. Empty for a folder without Git.
    fn git_folders(&self) -> Vec<PathBuf> {
        self.git(git::git_folders).into_iter().flatten().collect()
    }

    /// Each worktree's state for this project, as it is on disk now. One that cannot be read counts as unbound.
    fn parts(&self) -> Vec<(PathBuf, Part)> {
        let part = |folder: PathBuf| {
            let parts = own_parts(&folder.join(GIT_STATE)).ok()?;
            let part = parts.into_iter().find(|part| part.subpath == self.subpath)?;
            Some((folder, part))
        };
        self.git_folders().into_iter().filter_map(part).collect()
    }

    /// What each worktree has been bound to, by its Git folder.
    pub fn bindings(&self) -> HashMap<PathBuf, Binding> {
        let binding = |(folder, part): (PathBuf, Part)| {
            let binding = Binding {
                workspace_id: part.id,
                spans: part.spans,
            };
            (folder, binding)
        };
        self.parts().into_iter().map(binding).collect()
    }

    /// The ids of the clone's other worktrees, the main one's first.
    pub(super) fn other_worktree_ids(&self) -> Vec<String> {
        let ids = self.parts().into_iter().map(|(_, part)| part.id);
        ids.filter(|id| Some(id.as_str()) != self.id()).collect()
    }

    pub fn has_bound_sibling(&self) -> bool {
        let is_bound = |part: &Part| part.spans.last().is_some_and(|span| span.scope_id.is_some());
        let mut parts = self.parts().into_iter();
        parts.any(|(_, part)| Some(part.id.as_str()) != self.id() && is_bound(&part))
    }

    /// The id of the clone's Git adapter. It is the main worktree's, whose Git folder outlives all the others.
    pub fn clone_id(&self) -> Option<String> {
        let main = self.git(|repository| repository.commondir().join(GIT_STATE))?;
        let parts = own_parts(&main).ok()?;
        Some(parts.into_iter().find(|part| part.subpath == self.subpath)?.id)
    }

    /// Gives the clone an id if it has none, as in a bare repository that only has linked worktrees.
    pub fn claim_clone(&self) -> Result<()> {
        if self.clone_id().is_none()
            && let Some(main) = self.git_folders().first()
        {
            update_part(&main.join(GIT_STATE), &self.subpath, |_| ())?;
        }
        Ok(())
    }
}
