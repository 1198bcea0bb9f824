//! Adding, listing and revoking principals. Each has at most one token.

use std::collections::HashSet;

use powercontext_access::{OPERATOR, is_active, token};
use powercontext_model::{Code, Error, Result, page::Page, request, text};
use powercontext_proto::{
    AddUserRequest, AddedUser, AuditKind, Empty, Grant, Identity, ListUsersRequest, RevokeUserRequest, Role, User,
    UserPage, UserRequest,
};

use super::store::{self, Ledger};
use crate::Service;

pub fn not_found(name: &str) -> Error {
    let name = text::visible(name);
    Code::UserNotFound.error(format!(
        "This server has no user named {name}. An admin of the server adds one with `powercontext user add`."
    ))
}

fn revoked(name: &str) -> Error {
    Code::UserRevoked.error(format!(
        "{name} is revoked. An admin of the server lets them in again with `powercontext user add`."
    ))
}

fn spelled_otherwise(user: &User) -> Error {
    Code::UserExists.error(format!(
        "There is a user named {}, and names must differ in more than letter case.",
        user.name
    ))
}

/// A name stands for its owner in every record, so it must not be able to pass for another.
fn check_name(field: &str, name: &str) -> Result<()> {
    if text::name_key(name) == OPERATOR {
        return Err(Error::invalid(field, "is the operator's name"));
    }
    if name.chars().any(text::is_hidden) || text::composed(name) != name {
        return Err(Error::invalid(
            field,
            "must be in Unicode's composed form, with no control characters",
        ));
    }
    Ok(())
}

/// The user of this name, who is added with no token if need be.
pub(super) async fn find_or_register(ledger: &mut Ledger<'_>, field: &str, wanted: User) -> Result<User> {
    match store::user(ledger.connection(), &wanted.name).await? {
        Some(user) if user.revoked_at.is_some() => Err(revoked(&user.name)),
        Some(user) if user.name != wanted.name => Err(spelled_otherwise(&user)),
        Some(user) => Ok(user),
        None => {
            check_name(field, &wanted.name)?;
            let user = User {
                created_at: ledger.now(),
                ..wanted
            };
            ledger.save_user(AuditKind::UserAdded, user).await
        }
    }
}

pub(super) fn named(name: &str) -> User {
    User {
        name: name.into(),
        ..Default::default()
    }
}

/// Notes someone whom the OIDC provider vouches for, so that work can be granted and addressed to them.
pub async fn register(service: &Service, request: UserRequest) -> Result<Empty> {
    let mut change = service.change().await?;
    let mut ledger = Ledger::open(&mut change, "register_user").await?;
    find_or_register(&mut ledger, "name", named(&request.name)).await?;
    change.commit().await?;
    Ok(Empty {})
}

pub async fn add(service: &Service, request: AddUserRequest) -> Result<AddedUser> {
    check_name("name", &request.name)?;
    let mut change = service.change().await?;
    let mut ledger = Ledger::open(&mut change, "add_user").await?;
    let now = ledger.now();
    if request.expires_at.is_some_and(|end| end <= now) {
        return Err(Error::invalid("expires_at", "must be in the future"));
    }
    let known = store::user(ledger.connection(), &request.name).await?;
    store::require_revision(
        request.expected_revision,
        known.as_ref().map_or(0, |user| user.revision),
    )?;
    // Whoever replaces a token takes its owner for a member, and may not have heard of the revocation.
    if request.replace_token && known.as_ref().is_some_and(|user| user.revoked_at.is_some()) {
        return Err(revoked(&request.name));
    }
    let known = known.filter(|user| user.revoked_at.is_none());
    if let Some(user) = known.as_ref().filter(|user| user.name != request.name) {
        return Err(spelled_otherwise(user));
    }
    let has_live_token = |user: &User| user.has_token && user.expires_at.is_none_or(|end| now < end);
    if known.as_ref().is_some_and(has_live_token) && !request.replace_token {
        return Err(Code::UserExists.error(format!(
            "{} has a token already. Use --replace-token (replace_token) for a new one, which ends the old one.",
            request.name
        )));
    }

    let token = token::generate();
    let user = User {
        name: request.name,
        service: request.service || known.as_ref().is_some_and(|user| user.service),
        has_token: true,
        expires_at: request.expires_at,
        created_at: known.as_ref().map_or(now, |user| user.created_at),
        token_hash: token::hash(&token).to_vec().into(),
        ..Default::default()
    };
    let kind = match known {
        Some(_) => AuditKind::TokenIssued,
        None => AuditKind::UserAdded,
    };
    let mut user = ledger.save_user(kind, user).await?;

    let grants = store::active_grants_of(ledger.connection(), &user.name, now).await?;
    let was_admin = grants.iter().any(|grant| grant.role() == Role::ServerAdmin);
    if request.admin && !was_admin {
        let grant = Grant {
            name: user.name.clone(),
            role: Role::ServerAdmin.into(),
            ..Default::default()
        };
        ledger.grant(grant).await?;
    }
    change.commit().await?;
    user.admin = request.admin || was_admin;
    user.token_hash.clear();
    Ok(AddedUser {
        token,
        user: Some(user),
    })
}

/// Ends a user's token and every grant, so that whoever is given the name later starts with nothing.
pub async fn revoke(service: &Service, request: RevokeUserRequest) -> Result<User> {
    let mut change = service.change().await?;
    let mut ledger = Ledger::open(&mut change, "revoke_user").await?;
    let now = ledger.now();
    let user = store::user(ledger.connection(), &request.name).await?;
    let user = user.ok_or_else(|| not_found(&request.name))?;
    store::require_revision(request.expected_revision, user.revision)?;
    if user.revoked_at.is_some() {
        return Ok(user);
    }
    let user = User {
        has_token: false,
        token_hash: Default::default(),
        revoked_at: Some(now),
        ..user
    };
    let user = ledger.save_user(AuditKind::UserRevoked, user).await?;
    for grant in store::active_grants_of(ledger.connection(), &user.name, now).await? {
        ledger.revoke(grant).await?;
    }
    change.commit().await?;
    Ok(user)
}

pub async fn list(service: &Service, request: ListUsersRequest) -> Result<UserPage> {
    let page = Page::new("users".into(), request.limit, request.cursor.as_deref())?;
    let mut connection = service.db.read().await?;
    let mut items = store::users_after(&mut connection, page.after_text(), page.fetch()).await?;
    let next_cursor = page.finish(&mut items, |user| text::name_key(&user.name));

    let now = service.clock.now();
    let on_server = store::grants_on(&mut connection, vec![store::SERVER]).await?;
    let admins: HashSet<_> = on_server
        .iter()
        .filter(|grant| grant.role() == Role::ServerAdmin && is_active(grant, now))
        .map(|grant| &grant.name)
        .collect();
    for user in &mut items {
        user.admin = admins.contains(&user.name);
        user.token_hash.clear();
    }
    Ok(UserPage { items, next_cursor })
}

pub async fn identity(service: &Service, _: Empty) -> Result<Identity> {
    let Some(name) = request::principal() else {
        return Ok(Identity {
            operator: true,
            admin: true,
            ..Default::default()
        });
    };
    let grants = store::active_grants_of(&mut service.db.read().await?, &name, service.clock.now()).await?;
    Ok(Identity {
        name: Some(name),
        operator: false,
        admin: grants.iter().any(|grant| grant.role() == Role::ServerAdmin),
        grants,
    })
}
