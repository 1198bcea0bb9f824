//! Changing Scopes, and what is tied to them.

use powercontext_model::{Code, Result};
use powercontext_proto::{
    Action, AttachWorkspaceRequest, BindingKey, CatalogState, ClearBindingRequest, CreateScopeRequest,
    DetachWorkspaceRequest, GetScopeRequest, GetWorkspaceRequest, ResolveBindingRequest, ScopeBinding,
    UpdateProfileRequest, UpdateScopeRequest,
};
use powercontext_rpc::call;

use crate::access::{Check, policy::Place};

/// Anyone may start a project. Beneath a Scope, the caller's grant must reach what they create.
pub async fn create_scope(check: &Check<'_>, request: &mut CreateScopeRequest) -> Result<()> {
    if check.bound.is_some() {
        check.require_own("parent_scope_id", request.parent_scope_id.get_or_insert_default())?;
    }
    if let Some(parent) = &request.parent_scope_id {
        check
            .require(Action::Contribute, "parent_scope_id", Place::Subtree(parent))
            .await?;
    }
    for reference in &request.context_references {
        check
            .require(Action::Read, "context_references", Place::Scope(reference))
            .await?;
    }
    Ok(())
}

/// A move changes who can read the whole subtree, so it needs an admin of that, and of both parents.
pub async fn update_scope(check: &Check<'_>, request: &mut UpdateScopeRequest) -> Result<()> {
    check.require_unbound()?;
    if check.principal.is_none() {
        return Ok(());
    }
    let scope_id = &request.scope_id;
    check.require(Action::Admin, "scope_id", Place::Scope(scope_id)).await?;
    let get = GetScopeRequest {
        scope_id: scope_id.clone(),
    };
    let current = call!(check.gateway.catalog, get_scope(get)).await?;
    // The catalog refuses an older version. A later one might have come to be by then, with links that were not checked.
    if request.expected_version > current.version {
        return Err(Code::ScopeVersionConflict.at("expected_version", "is not a version that the Scope has had"));
    }
    if request.parent_scope_id != current.parent_scope_id {
        check
            .require(Action::Admin, "scope_id", Place::Subtree(scope_id))
            .await?;
        if let Some(old) = &current.parent_scope_id {
            match check.require(Action::Admin, "parent_scope_id", Place::Scope(old)).await {
                Err(error) if error.code == Code::ScopeNotFound => {
                    return Err(Code::Forbidden.error("Moving a Scope needs an admin of its present parent."));
                }
                result => result?,
            }
        }
        if let Some(new) = &request.parent_scope_id {
            check
                .require(Action::Admin, "parent_scope_id", Place::Scope(new))
                .await?;
        }
    }
    for reference in &request.context_references {
        if !current.context_references.contains(reference) {
            check
                .require(Action::Read, "context_references", Place::Scope(reference))
                .await?;
        }
    }
    Ok(())
}

/// Giving a piece of work its first key and kind is part of starting it. Any later change is an admin's.
pub async fn update_profile(check: &Check<'_>, request: &mut UpdateProfileRequest) -> Result<()> {
    check.require_unbound()?;
    if check.principal.is_none() {
        return Ok(());
    }
    let scope_id = &request.scope_id;
    let is_first = request.expected_version == 0 && request.catalog_state() != CatalogState::Archived;
    check.require(Action::Read, "scope_id", Place::Scope(scope_id)).await?;
    let has_parent = check.policy(|policy| policy.lineage(scope_id).count() > 1).await?;
    let action = if is_first && has_parent {
        Action::Contribute
    } else {
        Action::Admin
    };
    check.require(action, "scope_id", Place::Scope(scope_id)).await
}

/// Untying something from a Scope is a write to it. Otherwise a stranger could point another's agent at their own Scope.
async fn may_untie(check: &Check<'_>, field: &str, scope_id: &str) -> Result<()> {
    match check.require(Action::Contribute, field, Place::Scope(scope_id)).await {
        Err(error) if error.code == Code::ScopeNotFound => {
            Err(Code::Forbidden.at(field, "is tied to a Scope that you have no access to"))
        }
        result => result,
    }
}

async fn may_unbind(check: &Check<'_>, key: &Option<BindingKey>) -> Result<()> {
    check.require_unbound()?;
    let (Some(_), Some(key)) = (check.principal, key) else {
        return Ok(());
    };
    let resolve = ResolveBindingRequest {
        binding_keys: vec![key.clone()],
        allow_default: Some(false),
        explicit_scope_id: None,
    };
    match call!(check.gateway.catalog, resolve_scope_binding(resolve)).await {
        Ok(scope) => may_untie(check, "key", &scope.scope_id).await,
        Err(error) if error.code == Code::ScopeNotFound => Ok(()),
        Err(error) => Err(error),
    }
}

pub async fn set_binding(check: &Check<'_>, binding: &mut ScopeBinding) -> Result<()> {
    check
        .require(Action::Contribute, "scope_id", Place::Scope(&binding.scope_id))
        .await?;
    may_unbind(check, &binding.key).await
}

pub async fn clear_binding(check: &Check<'_>, request: &mut ClearBindingRequest) -> Result<()> {
    may_unbind(check, &request.key).await
}

async fn may_detach(check: &Check<'_>, workspace_id: &str) -> Result<()> {
    check.require_unbound()?;
    if check.principal.is_none() {
        return Ok(());
    }
    let get = GetWorkspaceRequest {
        workspace_instance_id: workspace_id.into(),
    };
    match call!(check.gateway.catalog, get_handoff_report_workspace(get)).await {
        Ok(binding) => may_untie(check, "workspace_instance_id", &binding.scope_id).await,
        Err(error) if error.code == Code::WorkspaceNotBound => Ok(()),
        Err(error) => Err(error),
    }
}

pub async fn attach_workspace(check: &Check<'_>, request: &mut AttachWorkspaceRequest) -> Result<()> {
    check
        .require(Action::Contribute, "scope_id", Place::Scope(&request.scope_id))
        .await?;
    may_detach(check, &request.workspace_instance_id).await
}

pub async fn detach_workspace(check: &Check<'_>, request: &mut DetachWorkspaceRequest) -> Result<()> {
    may_detach(check, &request.workspace_instance_id).await
}
