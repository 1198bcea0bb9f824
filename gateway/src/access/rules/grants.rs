//! Managing access. Nobody grants further than their own grant reaches.

use powercontext_access::{no_such_binding, scope_of};
use powercontext_model::{Code, Result};
use powercontext_proto::{AccessResource, AddGrantRequest, GetGrantRequest};
use powercontext_rpc::call;

use super::common::{admin_or_server, subtree_admin_or_server};
use crate::access::Check;

pub async fn add_grant(check: &Check<'_>, request: &mut AddGrantRequest) -> Result<()> {
    request.register = check.gateway.access.issuer.is_some();
    if request.only {
        admin_or_server(check, &mut request.scope_id).await
    } else {
        subtree_admin_or_server(check, &mut request.scope_id).await
    }
}

/// Manages the Scope or the server that one of the original's resources names.
pub async fn manage_resource(check: &Check<'_>, resource: &mut Option<AccessResource>) -> Result<()> {
    let mut scope_id = scope_of("resource", resource)?.map(str::to_owned);
    admin_or_server(check, &mut scope_id).await
}

#[expect(clippy::ptr_arg, reason = "the table passes each field as it is")]
pub async fn change_binding(check: &Check<'_>, binding_id: &mut String) -> Result<()> {
    check.require_unbound()?;
    if check.principal.is_none() {
        return Ok(());
    }
    let get = GetGrantRequest {
        grant_id: binding_id.clone(),
    };
    let mut grant = call!(check.gateway.catalog, get_grant(get)).await?;
    let allowed = if grant.subtree {
        subtree_admin_or_server(check, &mut grant.scope_id).await
    } else {
        admin_or_server(check, &mut grant.scope_id).await
    };
    match allowed {
        Err(error) if error.code == Code::ScopeNotFound => Err(no_such_binding()),
        allowed => allowed,
    }
}
