//! The worktree and the Scope that an MCP session stays on, whatever another session binds.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard},
};

use powercontext_model::Result;

use crate::{
    session::current_folder,
    workspace::{Workspace, sessions::Presence},
};

pub struct Place {
    session_id: String,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Where it last chose a Scope.
    folder: Option<PathBuf>,
    /// Subagents share their parent's session, and each may be in a worktree of its own.
    scopes: HashMap<PathBuf, Kept>,
}

enum Kept {
    /// The session found the worktree on this Scope. It follows a command that binds another, but not another session.
    Found(String),
    /// The session chose this Scope, or has taken a step of the loop in it.
    Working {
        scope_id: String,
        _presence: Option<Presence>,
    },
}

impl Place {
    /// Notes the Scope that the start hook has just shown to the agent.
    pub fn new(session_id: String) -> Self {
        let mut state = State::default();
        if let Ok(workspace) = current_folder().and_then(|folder| Workspace::find(&folder))
            && let Some(scope_id) = workspace.spans().iter().rev().find_map(|span| span.scope_id.clone())
        {
            state.scopes.insert(key(&workspace), Kept::Found(scope_id));
        }
        Self {
            session_id,
            state: Mutex::new(state),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    pub fn session_id(&self) -> &str {
        &self.session_id
    }

    /// The folder of a call that names none.
    pub fn folder(&self) -> Result<PathBuf> {
        self.state().folder.clone().map_or_else(current_folder, Ok)
    }

    /// The session's Scope in a worktree that is now bound to `bound`.
    pub fn scope_in(&self, workspace: &Workspace, bound: Option<&str>) -> Option<String> {
        let mut state = self.state();
        match (state.scopes.get(&key(workspace)), bound) {
            (Some(Kept::Working { scope_id, .. }), _) => Some(scope_id.clone()),
            (Some(Kept::Found(scope_id)), Some(bound)) if workspace.was_chosen_by_session(bound) => {
                Some(scope_id.clone())
            }
            (_, Some(bound)) => {
                state.scopes.insert(key(workspace), Kept::Found(bound.into()));
                Some(bound.into())
            }
            (_, None) => None,
        }
    }

    /// Returns whether the session was not working on that Scope before.
    pub fn work_on(&self, workspace: &Workspace, scope_id: &str) -> bool {
        let mut state = self.state();
        if matches!(state.scopes.get(&key(workspace)), Some(Kept::Working { scope_id: known, .. }) if known == scope_id)
        {
            return false;
        }
        // The old presence has the same file, which it deletes.
        state.scopes.remove(&key(workspace));
        let kept = Kept::Working {
            scope_id: scope_id.into(),
            _presence: workspace.announce_session(&self.session_id, scope_id),
        };
        state.scopes.insert(key(workspace), kept);
        true
    }

    /// Returns the Scope that the session was working on here.
    pub fn stop_working(&self, workspace: &Workspace) -> Option<String> {
        let mut state = self.state();
        let kept = state.scopes.get_mut(&key(workspace))?;
        let Kept::Working { scope_id, .. } = kept else {
            return None;
        };
        let scope_id = scope_id.clone();
        *kept = Kept::Found(scope_id.clone());
        Some(scope_id)
    }

    pub fn choose(&self, folder: &Path, scope_id: &str) -> Result<()> {
        // Binding may have given the worktree its identity, so it is read again.
        let workspace = Workspace::find(folder)?;
        self.work_on(&workspace, scope_id);
        self.state().folder = Some(folder.into());
        Ok(())
    }

    /// Stops working everywhere, and gives the folders in which it did.
    pub fn leave(&self) -> Vec<PathBuf> {
        let mut state = self.state();
        let working = state
            .scopes
            .drain()
            .filter(|(_, kept)| matches!(kept, Kept::Working { .. }));
        working.map(|(folder, _)| folder).collect()
    }
}

/// The project's folder: the top of the worktree, or its part of a monorepo.
fn key(workspace: &Workspace) -> PathBuf {
    workspace.root.join(workspace.subpath().unwrap_or(""))
}
