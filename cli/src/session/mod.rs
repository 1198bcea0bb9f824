//! The client that a command is given: a store's operations, the checkout that it runs in, and the Scope that it means.

mod adapters;
mod binding;
mod caller;
mod logins;
mod lookup;
mod store;

use powercontext_db::Db;
use powercontext_gateway::Api;
use powercontext_model::{Code, Error, Result};
use powercontext_proto::{
    BindingKey, CatalogState, GetScopeRequest, GetWorkspaceRequest, ResolveBindingRequest, Scope, ScopeProfile,
    ScopeSelection, WorkspaceBinding,
};

pub use self::{
    caller::{Caller, Interface},
    logins::{Logins, Server},
    store::{Store, Stores, current_folder},
};
use crate::{config::Global, output, workspace::Workspace};

pub struct Session<'a> {
    pub api: &'a Api,
    pub databases: &'a [Db],
    /// `None` for the local store.
    pub server: Option<&'a Server>,
    pub global: &'a Global,
    pub caller: Caller,
    /// An unreadable repository fails only the commands that need it.
    workspace: Result<Workspace>,
}

/// Turns one kind of refusal into `None`.
pub fn unless<T>(code: Code, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code == code => Ok(None),
        result => result.map(Some),
    }
}

/// The usual words for a timeout say that a write may have been stored.
pub fn reworded_for_read(error: Error) -> Error {
    match error.code {
        Code::DeadlineExceeded => error.code.error("The store did not answer in time."),
        _ => error,
    }
}

pub fn binding_key(workspace_id: &str) -> BindingKey {
    BindingKey {
        integration: "powercontext".into(),
        kind: "workspace".into(),
        external_id: workspace_id.into(),
    }
}

impl Session<'_> {
    pub fn workspace(&self) -> Result<&Workspace> {
        self.workspace.as_ref().map_err(Error::clone)
    }

    /// The Scope to act on. It never falls back to the default Scope, which unrelated work would share.
    pub async fn scope(&self) -> Result<Scope> {
        self.chosen_scope().await?.ok_or_else(|| self.unbound())
    }

    /// `--scope`, or else the MCP session's, or else this worktree's.
    pub async fn chosen_scope(&self) -> Result<Option<Scope>> {
        match (&self.global.scope, &self.caller.scope_id) {
            (Some(name), _) => self.find(name).await.map(Some),
            (None, Some(scope_id)) => self.get(scope_id).await.map(Some),
            (None, None) => self.bound().await,
        }
    }

    /// Whether the chosen Scope's work happens in this checkout, which `--scope` alone does not say.
    pub fn works_here_on(&self, scope: &Scope) -> bool {
        let is_bound = |workspace: &Workspace| workspace.bound_since(&scope.scope_id).is_some();
        self.global.scope.is_none() || self.workspace().is_ok_and(is_bound)
    }

    pub fn unbound(&self) -> Error {
        let join_project = self.word(
            "Run `powercontext init` for a new project, or `powercontext attach` to join a known one. Or pass --scope.",
            "In a shell, `powercontext init` makes it a new project, and `powercontext attach` joins a known one.",
        );
        let join_work = self.word(
            "`powercontext status` lists the open work, `powercontext scope use ID|KEY` joins some, and `powercontext start TITLE` begins more.",
            "`status` lists the open work, `switch_scope` joins some, and `start_scope` begins more.",
        );
        let (situation, advice) = match self.workspace() {
            Ok(workspace) if workspace.is_copy() => (
                "This checkout is a copy of another, and is not bound to a Scope.",
                join_project,
            ),
            Ok(workspace) if workspace.was_bound() && self.server.is_some() => (
                "This server does not know this checkout, or its Scope is closed to you; see `powercontext whoami`.",
                "`powercontext move URL` brings a local project to it, and `powercontext attach` joins one that is there.",
            ),
            Ok(workspace) if workspace.was_bound() => (
                "This store does not know this checkout; check POWERCONTEXT_HOME and POWERCONTEXT_SERVER_URL.",
                join_project,
            ),
            Ok(workspace) if workspace.id().is_none() && workspace.has_known_sibling() => {
                ("This worktree is not bound to a Scope yet.", join_work)
            }
            _ => ("This checkout is not bound to a Scope.", join_project),
        };
        Code::WorkspaceNotBound.error(format!("{situation} {advice}"))
    }

    /// Keeps commits unassigned for just as long as sessions here work on different Scopes.
    pub async fn settle_sessions(&self) -> Result<()> {
        if let Some(bound) = self.bound().await? {
            self.workspace()?.part(None)?.settle_sessions(&bound.scope_id);
        }
        Ok(())
    }

    pub async fn bound(&self) -> Result<Option<Scope>> {
        let Some(id) = self.workspace()?.id() else {
            return Ok(None);
        };
        self.bound_to(id).await
    }

    pub async fn bound_to(&self, workspace_id: &str) -> Result<Option<Scope>> {
        let request = ResolveBindingRequest {
            binding_keys: vec![binding_key(workspace_id)],
            allow_default: Some(false),
            explicit_scope_id: None,
        };
        unless(Code::ScopeNotFound, self.api.resolve_scope_binding(request).await)
    }

    /// The tie between this checkout and its repository's Scope. A server with reports off has none.
    pub async fn attachment(&self) -> Result<Option<WorkspaceBinding>> {
        match self.workspace()?.id() {
            Some(id) => self.attachment_of(id).await,
            None => Ok(None),
        }
    }

    async fn attachment_of(&self, id: &str) -> Result<Option<WorkspaceBinding>> {
        let found = self
            .api
            .get_handoff_report_workspace(GetWorkspaceRequest {
                workspace_instance_id: id.into(),
            })
            .await;
        Ok(unless(Code::NotFound, unless(Code::WorkspaceNotBound, found))?.flatten())
    }

    /// The top of this workspace's tree: its repository's Scope, or else the root above its bound one. A worktree
    /// that is not bound yet belongs to the project of the checkout that it was made from.
    pub async fn project_id(&self) -> Result<Option<String>> {
        if let Some(attachment) = self.attachment().await? {
            return Ok(Some(attachment.scope_id));
        }
        if let Some(bound) = self.bound().await? {
            return Ok(self.lineage(bound).await?.pop().map(|root| root.scope_id));
        }
        let workspace = self.workspace()?;
        if workspace.id().is_some() {
            return self.main_checkout(workspace).await;
        }
        // A hook asks this in every new worktree, and detection would read every checkout's record.
        for id in workspace.sibling_ids() {
            if let Some(attachment) = self.attachment_of(&id).await? {
                return Ok(Some(attachment.scope_id));
            }
        }
        Ok(None)
    }

    /// `--scope`, or else the top of this workspace's tree.
    pub async fn named_or_project(&self) -> Result<Scope> {
        if let Some(name) = &self.global.scope {
            return self.find(name).await;
        }
        let project_id = self.project_id().await?.ok_or_else(|| self.unbound())?;
        self.get(&project_id).await
    }

    /// The repository's Scope if `scope` lies beneath it, and otherwise the top of its tree.
    pub async fn project_of(&self, scope: &Scope) -> Result<Scope> {
        let attached = self.attachment().await?.map(|attachment| attachment.scope_id);
        let mut project = scope.clone();
        for ancestor in self.lineage(scope.clone()).await? {
            project = ancestor;
            if Some(&project.scope_id) == attached.as_ref() {
                break;
            }
        }
        Ok(project)
    }

    /// What a report or a listing covers: `--scope` and what is beneath it, this workspace's tree, or everything.
    pub async fn selection(&self, all: bool) -> Result<ScopeSelection> {
        if all {
            return Ok(ScopeSelection::all());
        }
        let root = match &self.global.scope {
            Some(name) => Some(self.find(name).await?.scope_id),
            None => self.project_id().await?,
        };
        if let Some(root) = root {
            return Ok(ScopeSelection::subtree(&root));
        }
        // A person in an unbound folder is shown every project. An agent is not.
        if self.caller.interface == Interface::Tools {
            return Err(self.unbound());
        }
        if self.workspace()?.has_git() {
            output::warn("This checkout is not attached to a project, so this covers all of them.");
        }
        Ok(ScopeSelection::all())
    }

    pub async fn get(&self, scope_id: &str) -> Result<Scope> {
        self.api
            .get_scope(GetScopeRequest {
                scope_id: scope_id.into(),
            })
            .await
    }

    /// With reports switched off, every profile is blank.
    pub async fn profile(&self, scope: &Scope) -> Result<ScopeProfile> {
        let scope_id = scope.scope_id.clone();
        let request = GetScopeRequest {
            scope_id: scope_id.clone(),
        };
        let profile = unless(Code::NotFound, self.api.get_scope_profile(request).await)?;
        Ok(profile.unwrap_or(ScopeProfile {
            scope_id,
            catalog_state: CatalogState::Included.into(),
            ..Default::default()
        }))
    }

    /// The Scope, its parent, and so on to its root, or as far up as the caller may read.
    pub async fn lineage(&self, scope: Scope) -> Result<Vec<Scope>> {
        let mut lineage = vec![scope];
        while let Some(parent) = lineage.last().and_then(|scope| scope.parent_scope_id.clone()) {
            match unless(Code::ScopeNotFound, self.get(&parent).await)? {
                Some(parent) => lineage.push(parent),
                None => break,
            }
        }
        Ok(lineage)
    }
}
