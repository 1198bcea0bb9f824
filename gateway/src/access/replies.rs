//! Operations whose Scopes are known only from their reply. Each function here makes the call, and withholds what the
//! caller may not see.

use powercontext_model::{Code, Result};
use powercontext_proto::{
    Action, CreateScopeRequest, Empty, GetWorkspaceRequest, KnownScopePage, ListKnownScopesRequest, ListWorkRequest,
    ResolveBindingRequest, Scope, SyncActivitiesRequest, Synced, WorkList, WorkspaceBinding,
};

use super::{Check, policy::Place};

async fn if_readable(check: &Check<'_>, field: &str, scope: Scope) -> Result<Scope> {
    check.require_read(field, &scope.scope_id).await?;
    Ok(scope)
}

/// A repeated key returns the first Scope, which may have been moved out of the caller's sight since.
pub async fn create_scope(check: &Check<'_>, request: CreateScopeRequest) -> Result<Scope> {
    let scope = check.gateway.create_scope(request).await?;
    check
        .require(Action::Read, "idempotency_key", Place::Scope(&scope.scope_id))
        .await?;
    Ok(scope)
}

pub async fn default_scope(check: &Check<'_>, request: Empty) -> Result<Scope> {
    if_readable(check, "default", check.gateway.get_default_scope(request).await?).await
}

pub async fn resolve_binding(check: &Check<'_>, request: ResolveBindingRequest) -> Result<Scope> {
    if let Some(scope_id) = &request.explicit_scope_id {
        check.require_read("explicit_scope_id", scope_id).await?;
    }
    if_readable(
        check,
        "binding_keys",
        check.gateway.resolve_scope_binding(request).await?,
    )
    .await
}

pub async fn workspace(check: &Check<'_>, request: GetWorkspaceRequest) -> Result<WorkspaceBinding> {
    let binding = check.gateway.get_handoff_report_workspace(request).await?;
    match check.require_read("workspace_instance_id", &binding.scope_id).await {
        Err(error) if error.code == Code::ScopeNotFound => {
            Err(Code::WorkspaceNotBound.at("workspace_instance_id", "has no confirmed binding"))
        }
        Err(error) => Err(error),
        Ok(()) => Ok(binding),
    }
}

/// Keeps the items whose Scope the caller may read.
async fn retain_readable<T: Sync>(check: &Check<'_>, items: &mut Vec<T>, scope_id: fn(&T) -> &str) -> Result<()> {
    if check.is_unlimited() || items.is_empty() {
        return Ok(());
    }
    let readable: Vec<bool> = check
        .policy(|policy| items.iter().map(|item| check.shows(policy, scope_id(item))).collect())
        .await?;
    let mut readable = readable.into_iter();
    items.retain(|_| readable.next() == Some(true));
    Ok(())
}

/// Leaves out of each path the ancestors that the caller may not read.
pub async fn work_list(check: &Check<'_>, request: ListWorkRequest) -> Result<WorkList> {
    let mut list = check.gateway.list_work(request).await?;
    for item in &mut list.items {
        retain_readable(check, &mut item.path, |ancestor| &ancestor.scope_id).await?;
    }
    Ok(list)
}

pub async fn synced(check: &Check<'_>, request: SyncActivitiesRequest) -> Result<Synced> {
    let mut synced = check.gateway.sync_handoff_report_activities(request).await?;
    let scanned = synced.adapters.len();
    retain_readable(check, &mut synced.adapters, |adapter| {
        adapter.key.as_ref().map_or("", |key| &key.scope_id)
    })
    .await?;
    // The count is of all that was scanned, and would tell of activity elsewhere.
    if synced.adapters.len() < scanned {
        synced.recorded = 0;
    }
    Ok(synced)
}

/// A cursor holds the id of its page's last Scope, so a page must end at one that the caller may read.
pub async fn known_scopes(check: &Check<'_>, mut request: ListKnownScopesRequest) -> Result<KnownScopePage> {
    loop {
        let mut page = check.gateway.list_handoff_report_known_scopes(request.clone()).await?;
        let scope_ids: Vec<_> = page.items.iter().map(|item| item.scope_id.clone()).collect();
        retain_readable(check, &mut page.items, |item| &item.scope_id).await?;
        let last_readable = page.items.last().map(|item| &item.scope_id);
        if page.next_cursor.is_none() || last_readable == scope_ids.last() {
            return Ok(page);
        }
        match scope_ids.iter().position(|id| Some(id) == last_readable) {
            Some(index) => request.limit = Some(index as i64 + 1),
            None => request.cursor = page.next_cursor,
        }
    }
}
