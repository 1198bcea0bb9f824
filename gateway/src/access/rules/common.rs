//! The rules that most operations share.

use powercontext_model::Result;
use powercontext_proto::{Action, ScopeSelection, Visibility};

use crate::access::{Check, policy::Place};

/// Whoever has a token. The service answers about the caller alone, or the reply passes through a filter.
pub async fn anyone<T>(_: &Check<'_>, _: &mut T) -> Result<()> {
    Ok(())
}

/// As [`anyone`], except for a caller that is bound to a Scope.
pub async fn unbound<T>(check: &Check<'_>, _: &mut T) -> Result<()> {
    check.require_unbound()
}

pub async fn server_admin<T>(check: &Check<'_>, _: &mut T) -> Result<()> {
    check.require_unbound()?;
    check.require(Action::ServerAdmin, "", Place::Server).await
}

/// Reads one Scope.
pub async fn read(check: &Check<'_>, scope_id: &mut String) -> Result<()> {
    check.fill(scope_id);
    check.require_read("scope_id", scope_id).await
}

/// Writes to one Scope.
pub async fn contribute(check: &Check<'_>, scope_id: &mut String) -> Result<()> {
    check.require_own("scope_id", scope_id)?;
    check
        .require(Action::Contribute, "scope_id", Place::Scope(scope_id))
        .await
}

/// Decides on one Scope's Candidates.
pub async fn review(check: &Check<'_>, scope_id: &mut String) -> Result<()> {
    check.require_own("scope_id", scope_id)?;
    check.require(Action::Review, "scope_id", Place::Scope(scope_id)).await
}

/// Manages a Scope and everything beneath it.
#[expect(clippy::ptr_arg, reason = "the table passes each field as it is")]
pub async fn subtree_admin(check: &Check<'_>, scope_id: &mut String) -> Result<()> {
    check.require_unbound()?;
    check.require(Action::Admin, "scope_id", Place::Subtree(scope_id)).await
}

/// Manages one Scope.
#[expect(clippy::ptr_arg, reason = "the table passes each field as it is")]
pub async fn admin(check: &Check<'_>, scope_id: &mut String) -> Result<()> {
    check.require_unbound()?;
    check.require(Action::Admin, "scope_id", Place::Scope(scope_id)).await
}

/// Manages a Scope or, if none is named, the server.
pub async fn admin_or_server(check: &Check<'_>, scope_id: &mut Option<String>) -> Result<()> {
    match scope_id {
        Some(scope_id) => admin(check, scope_id).await,
        None => server_admin(check, scope_id).await,
    }
}

/// Manages a Scope and everything beneath it or, if none is named, the server.
pub async fn subtree_admin_or_server(check: &Check<'_>, scope_id: &mut Option<String>) -> Result<()> {
    match scope_id {
        Some(scope_id) => subtree_admin(check, scope_id).await,
        None => server_admin(check, scope_id).await,
    }
}

/// Lists across Scopes. The service leaves out those that are not in `visibility`.
pub async fn filter(check: &Check<'_>, visibility: &mut Option<Visibility>) -> Result<()> {
    *visibility = check.visibility().await?;
    Ok(())
}

/// Reads a selection. The Scopes that it names must be readable, and the catalog's resolver leaves out any other that
/// is not.
pub async fn select(check: &Check<'_>, selection: &mut Option<ScopeSelection>) -> Result<()> {
    if let Some(selection) = selection {
        if let Some(root) = &selection.root_scope_id {
            check.require_read("selection.root_scope_id", root).await?;
        }
        for scope_id in &selection.scope_ids {
            check.require_read("selection.scope_ids", scope_id).await?;
        }
    }
    if let Some(visibility) = check.visibility().await? {
        selection.get_or_insert_with(ScopeSelection::all).visibility = Some(visibility);
    }
    Ok(())
}
