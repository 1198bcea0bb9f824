//! Granting and revoking roles by a principal's name.

use powercontext_access::{is_active, roles};
use powercontext_model::{Code, Result, request};
use powercontext_proto::{
    AddGrantRequest, GetGrantRequest, GetScopeRequest, Grant, Grants, Named, RevokeGrantRequest, Role,
};

use super::{
    store::{self, Ledger},
    users,
};
use crate::{
    Service,
    store::{Change, with_ancestors},
};

/// Checks that a grant's role fits its place, that its Scope exists, and that it has not expired already.
pub(super) async fn check(ledger: &mut Ledger<'_>, grant: &Grant) -> Result<()> {
    if roles::is_for_server(grant.role()) != grant.scope_id.is_none() {
        return Err(Code::InvalidAccessRequest.at(
            "role",
            "must be a scope role on a Scope, or a server role on the server",
        ));
    }
    if grant.expires_at.is_some_and(|end| end <= ledger.now()) {
        return Err(Code::InvalidAccessRequest.at("expires_at", "must be in the future"));
    }
    if let Some(scope_id) = &grant.scope_id {
        crate::store::get(ledger.connection(), "scope_id", scope_id).await?;
    }
    Ok(())
}

/// The active grants of `like`'s role, for its name, in its place.
///
/// `expected_revision` covers the name's other roles there too, since roles add up.
async fn held(ledger: &mut Ledger<'_>, like: &Grant, expected_revision: Option<i64>) -> Result<Vec<Grant>> {
    let now = ledger.now();
    let mut grants = store::active_grants_of(ledger.connection(), &like.name, now).await?;
    grants.retain(|grant| grant.scope_id == like.scope_id);
    let newest = grants.iter().map(|grant| grant.revision).max();
    store::require_revision(expected_revision, newest.unwrap_or(0))?;
    grants.retain(|grant| grant.role == like.role);
    Ok(grants)
}

/// Leaves the principal with exactly this grant of the role in that place. Repeating it changes nothing.
async fn put(ledger: &mut Ledger<'_>, wanted: Grant, expected_revision: Option<i64>) -> Result<Grant> {
    let mut kept = None;
    for grant in held(ledger, &wanted, expected_revision).await? {
        if (grant.subtree, grant.expires_at) == (wanted.subtree, wanted.expires_at) {
            kept = Some(grant);
        } else {
            ledger.revoke(grant).await?;
        }
    }
    match kept {
        Some(grant) => Ok(grant),
        None => ledger.grant(wanted).await,
    }
}

pub async fn add(service: &Service, request: AddGrantRequest) -> Result<Grant> {
    let mut change = service.change().await?;
    let mut ledger = Ledger::open(&mut change, "add_grant").await?;
    let name = match store::user(ledger.connection(), &request.name).await? {
        Some(user) => user.name,
        None if request.register => request.name,
        None => return Err(users::not_found(&request.name)),
    };
    let user = users::find_or_register(&mut ledger, "name", users::named(&name)).await?;
    let wanted = Grant {
        name: user.name,
        role: request.role,
        subtree: request.scope_id.is_some() && !request.only,
        scope_id: request.scope_id,
        reason: request.reason,
        expires_at: request.expires_at,
        ..Default::default()
    };
    check(&mut ledger, &wanted).await?;
    let grant = put(&mut ledger, wanted, request.expected_revision).await?;
    change.commit().await?;
    Ok(grant)
}

/// Makes the caller the admin of a Scope that they have put at the top, where no other grant reaches.
pub async fn make_caller_admin(change: &mut Change, operation: &str, scope_id: &str) -> Result<()> {
    let Some(name) = request::principal() else {
        return Ok(());
    };
    let mut ledger = Ledger::open(change, operation).await?;
    let wanted = Grant {
        name,
        role: Role::Admin.into(),
        scope_id: Some(scope_id.into()),
        subtree: true,
        ..Default::default()
    };
    put(&mut ledger, wanted, None).await?;
    Ok(())
}

pub async fn revoke(service: &Service, request: RevokeGrantRequest) -> Result<Grants> {
    let mut change = service.change().await?;
    let mut ledger = Ledger::open(&mut change, "revoke_grant").await?;
    let user = store::user(ledger.connection(), &request.name).await?;
    let user = user.ok_or_else(|| users::not_found(&request.name))?;
    let unwanted = Grant {
        name: user.name,
        role: request.role,
        scope_id: request.scope_id,
        ..Default::default()
    };
    let mut items = Vec::new();
    for grant in held(&mut ledger, &unwanted, request.expected_revision).await? {
        items.push(ledger.revoke(grant).await?);
    }
    if items.is_empty() {
        return Err(Code::AccessBindingNotFound.error(format!(
            "{} has no grant of {} here. A grant on a Scope above is revoked on that Scope.",
            unwanted.name,
            unwanted.role().name()
        )));
    }
    change.commit().await?;
    Ok(Grants { items })
}

pub async fn get(service: &Service, request: GetGrantRequest) -> Result<Grant> {
    let grant = store::grant(&mut service.db.read().await?, &request.grant_id).await?;
    grant.ok_or_else(powercontext_access::no_such_binding)
}

/// The active grants on a Scope, and those above it that reach it.
pub async fn list(service: &Service, request: GetScopeRequest) -> Result<Grants> {
    let mut connection = service.db.read().await?;
    let tree = with_ancestors(&mut connection, vec![request.scope_id.clone()]).await?;
    let lineage = tree.lineage_ids(tree.get("scope_id", &request.scope_id)?).collect();
    let mut items = store::grants_on(&mut connection, lineage).await?;
    let now = service.clock.now();
    items.retain(|grant| is_active(grant, now) && (grant.subtree || grant.scope_id() == request.scope_id));
    items.sort_by(|a, b| (&a.name, a.revision).cmp(&(&b.name, b.revision)));
    Ok(Grants { items })
}
