//! The client that a command is given: a store's operations, the checkout that it runs in, and the Scope that it means.

mod binding;
mod store;

use powercontext_db::Db;
use powercontext_gateway::Api;
use powercontext_model::{Code, Error, Result, text::composed};
use powercontext_proto::*;

pub use self::store::{Store, current_folder};
use crate::{config::Global, output, workspace::Workspace};

pub struct Session<'a> {
    pub api: &'a Api,
    pub databases: &'a [Db],
    pub global: &'a Global,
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

    /// `--scope`, or else this worktree's. It never falls back to the default Scope, which unrelated work would share.
    pub async fn scope(&self) -> Result<Scope> {
        let scope = match &self.global.scope {
            Some(name) => Some(self.find(name).await?),
            None => self.bound().await?,
        };
        scope.ok_or_else(|| self.unbound())
    }

    pub fn unbound(&self) -> Error {
        let situation = match self.workspace() {
            Ok(workspace) if workspace.is_copy() => "This checkout is a copy of another, and is not bound to a Scope.",
            Ok(workspace) if workspace.was_bound() => {
                "This store does not know this checkout; check POWERCONTEXT_HOME and POWERCONTEXT_SERVER_URL."
            }
            _ => "This checkout is not bound to a Scope.",
        };
        let advice =
            "Run `powercontext init` for a new project, or `powercontext attach` to join a known one. Or pass --scope.";
        Code::WorkspaceNotBound.error(format!("{situation} {advice}"))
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
        let Some(id) = self.workspace()?.id() else {
            return Ok(None);
        };
        let found = self
            .api
            .get_handoff_report_workspace(GetWorkspaceRequest {
                workspace_instance_id: id.into(),
            })
            .await;
        Ok(unless(Code::NotFound, unless(Code::WorkspaceNotBound, found))?.flatten())
    }

    /// The top of this workspace's tree: its repository's Scope, or else the root above its bound one.
    pub async fn project_id(&self) -> Result<Option<String>> {
        if let Some(attachment) = self.attachment().await? {
            return Ok(Some(attachment.scope_id));
        }
        let Some(bound) = self.bound().await? else {
            return Ok(None);
        };
        Ok(self.lineage(bound).await?.pop().map(|root| root.scope_id))
    }

    /// What a report or a listing covers: `--scope` and what is beneath it, this workspace's tree, or everything.
    pub async fn selection(&self, all: bool) -> Result<ScopeSelection> {
        let root = match &self.global.scope {
            _ if all => None,
            Some(name) => Some(self.find(name).await?.scope_id),
            None => self.project_id().await?,
        };
        if root.is_none() && !all && self.workspace()?.has_git() {
            output::warn("This checkout is not attached to a project, so this covers all of them.");
        }
        Ok(root
            .as_deref()
            .map_or_else(ScopeSelection::all, ScopeSelection::subtree))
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

    /// The Scope, its parent, and so on to its root.
    pub async fn lineage(&self, scope: Scope) -> Result<Vec<Scope>> {
        let mut lineage = vec![scope];
        while let Some(parent) = lineage.last().and_then(|scope| scope.parent_scope_id.clone()) {
            lineage.push(self.get(&parent).await?);
        }
        Ok(lineage)
    }

    /// By id; else by key, this workspace's tree first; else by the start of an id, as a report shows it.
    pub async fn find(&self, name: &str) -> Result<Scope> {
        let name = name.trim();
        if name.is_empty() {
            return Err(Error::invalid("A Scope's id or key", "must not be blank"));
        }
        if let Some(scope) = unless(Code::ScopeNotFound, unless(Code::NotFound, self.get(name).await))?.flatten() {
            return Ok(scope);
        }
        let mut ids = self.with_key(name, None).await?;
        if let Some(project) = if ids.len() > 1 { self.project_id().await? } else { None } {
            ids = Some(self.with_key(name, Some(ScopeSelection::subtree(&project))).await?)
                .filter(|own| !own.is_empty())
                .unwrap_or(ids);
        }
        if ids.is_empty() && name.starts_with("scp_") && name.len() >= 8 {
            let request = ListScopesRequest {
                query: Some(name.into()),
                query_field: Some(QueryField::ScopeId.into()),
                ..Default::default()
            };
            ids.extend(
                self.api
                    .list_scopes(request)
                    .await?
                    .items
                    .into_iter()
                    .map(|scope| scope.scope_id),
            );
        }
        match &ids[..] {
            [id] => self.get(id).await,
            [] => Err(Code::ScopeNotFound.error(format!(
                "No Scope has the id or key {name:?}. `powercontext scope list --all` lists them."
            ))),
            _ => Err(Code::WorkspaceBindingAmbiguous.error(format!(
                "Several Scopes go by {name:?}. Name one by its id: {}.",
                ids.join(", ")
            ))),
        }
    }

    async fn with_key(&self, key: &str, selection: Option<ScopeSelection>) -> Result<Vec<String>> {
        if key.chars().count() > 64 {
            return Ok(Vec::new());
        }
        let request = ListProfilesRequest {
            selection,
            key: Some(composed(key)),
            include_archived: true,
            ..Default::default()
        };
        let page = unless(Code::NotFound, self.api.list_scope_profiles(request).await)?.unwrap_or_default();
        Ok(page.items.into_iter().map(|profile| profile.scope_id).collect())
    }
}
