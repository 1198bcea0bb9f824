//! Creating, revoking, replacing and listing bindings. One that is created here covers its Scope alone, as the
//! original's does.

use powercontext_access::{no_such_binding, scope_of};
use powercontext_db::{Row, sql};
use powercontext_model::{Code, Error, Result, digest, request};
use powercontext_proto::{
    AccessBinding, AccessBindingPage, AccessPrincipal, CreateAccessBindingRequest, Grant, ListAccessBindingsRequest,
    PrincipalType, ReplaceAccessBindingRequest, ReplacedAccessBinding, RevokeAccessBindingRequest, User,
};
use prost::Message;

use super::shapes::{self, Directory};
use crate::{
    Service,
    access::{
        grants,
        store::{self, Ledger},
        users,
    },
};

/// A request under its caller's idempotency key.
struct Keyed {
    request_key: String,
    payload_key: String,
}

impl Keyed {
    fn new(operation: &str, idempotency_key: &str, payload: &impl Message) -> Self {
        let caller = request::principal().unwrap_or_else(|| powercontext_access::OPERATOR.into());
        Self {
            request_key: digest::hex_key(&[caller.as_bytes(), idempotency_key.as_bytes()]),
            payload_key: digest::hex_key(&[operation.as_bytes(), &payload.encode_to_vec()]),
        }
    }

    /// The grant that an earlier try of this request made or revoked.
    async fn earlier(&self, ledger: &mut Ledger<'_>) -> Result<Option<Grant>> {
        let query = sql!(
            "SELECT payload_key, grant_id FROM grant_requests WHERE request_key = ?",
            &self.request_key
        );
        let read = |row: &Row| Ok((row.text("payload_key")?, row.text("grant_id")?));
        let Some((payload_key, grant_id)) = ledger.connection().optional(query, read).await? else {
            return Ok(None);
        };
        if payload_key != self.payload_key {
            return Err(Code::AccessKeyConflict.at("idempotency_key", "was used for another request"));
        }
        find(ledger, &grant_id).await.map(Some)
    }

    async fn record(&self, ledger: &mut Ledger<'_>, grant: Grant) -> Result<Grant> {
        let insert = sql!(
            "INSERT INTO grant_requests (request_key, payload_key, grant_id) VALUES (?, ?, ?)",
            &self.request_key,
            &self.payload_key,
            &grant.grant_id
        );
        ledger.connection().execute(insert).await?;
        Ok(grant)
    }
}

async fn find(ledger: &mut Ledger<'_>, grant_id: &str) -> Result<Grant> {
    let grant = store::grant(ledger.connection(), grant_id).await?;
    grant.ok_or_else(no_such_binding)
}

/// The subject need not be known yet: a token that is issued for the name later has the grant.
async fn grant_to(ledger: &mut Ledger<'_>, subject: Option<AccessPrincipal>, grant: Grant) -> Result<Grant> {
    let subject = subject.ok_or_else(|| Error::invalid("subject", "is required"))?;
    grants::check(ledger, &grant).await?;
    let wanted = User {
        service: subject.r#type() == PrincipalType::Service,
        ..users::named(&subject.id)
    };
    let user = users::find_or_register(ledger, "subject.id", wanted).await?;
    let grant = Grant {
        name: user.name,
        ..grant
    };
    ledger.grant(grant).await
}

async fn revoke_at(ledger: &mut Ledger<'_>, grant_id: &str, expected_version: i64) -> Result<Grant> {
    let grant = find(ledger, grant_id).await?;
    if grant.revoked_at.is_some() {
        return Err(Code::AccessVersionConflict.at("binding_id", "names a binding that is revoked already"));
    }
    if expected_version != shapes::version(&grant) {
        return Err(Code::AccessVersionConflict.at("expected_version", "is not the binding's version"));
    }
    ledger.revoke(grant).await
}

pub async fn create(service: &Service, request: CreateAccessBindingRequest) -> Result<AccessBinding> {
    const OPERATION: &str = "create_access_binding";
    let keyed = Keyed::new(OPERATION, &request.idempotency_key, &request);
    let wanted = Grant {
        role: request.role,
        scope_id: scope_of("resource", &request.resource)?.map(str::to_owned),
        reason: request.reason,
        expires_at: request.expires_at,
        idempotency_key: Some(request.idempotency_key),
        ..Default::default()
    };
    let mut change = service.change().await?;
    let mut ledger = Ledger::open(&mut change, OPERATION).await?;
    let grant = match keyed.earlier(&mut ledger).await? {
        Some(grant) => grant,
        None => {
            let grant = grant_to(&mut ledger, request.subject, wanted).await?;
            keyed.record(&mut ledger, grant).await?
        }
    };
    let directory = Directory::of_grants(ledger.connection(), &[&grant]).await?;
    change.commit().await?;
    Ok(directory.binding(grant))
}

pub async fn revoke(service: &Service, request: RevokeAccessBindingRequest) -> Result<AccessBinding> {
    const OPERATION: &str = "revoke_access_binding";
    let keyed = Keyed::new(OPERATION, &request.idempotency_key, &request);
    let mut change = service.change().await?;
    let mut ledger = Ledger::open(&mut change, OPERATION).await?;
    let grant = match keyed.earlier(&mut ledger).await? {
        Some(grant) => grant,
        None => {
            let grant = revoke_at(&mut ledger, &request.binding_id, request.expected_version).await?;
            keyed.record(&mut ledger, grant).await?
        }
    };
    let directory = Directory::of_grants(ledger.connection(), &[&grant]).await?;
    change.commit().await?;
    Ok(directory.binding(grant))
}

pub async fn replace(service: &Service, request: ReplaceAccessBindingRequest) -> Result<ReplacedAccessBinding> {
    const OPERATION: &str = "replace_access_binding";
    let keyed = Keyed::new(OPERATION, &request.idempotency_key, &request);
    let replacement = request
        .replacement
        .ok_or_else(|| Error::invalid("replacement", "is required"))?;
    let mut change = service.change().await?;
    let mut ledger = Ledger::open(&mut change, OPERATION).await?;
    let (previous, current) = match keyed.earlier(&mut ledger).await? {
        Some(current) => (find(&mut ledger, &request.binding_id).await?, current),
        None => {
            let previous = revoke_at(&mut ledger, &request.binding_id, request.expected_version).await?;
            let wanted = Grant {
                role: previous.role,
                scope_id: previous.scope_id.clone(),
                subtree: previous.subtree,
                reason: replacement.reason,
                expires_at: replacement.expires_at,
                idempotency_key: Some(request.idempotency_key),
                ..Default::default()
            };
            let current = grant_to(&mut ledger, replacement.subject, wanted).await?;
            (previous, keyed.record(&mut ledger, current).await?)
        }
    };
    let directory = Directory::of_grants(ledger.connection(), &[&previous, &current]).await?;
    change.commit().await?;
    Ok(ReplacedAccessBinding {
        previous: Some(directory.binding(previous)),
        current: Some(directory.binding(current)),
    })
}

pub async fn list(service: &Service, mut request: ListAccessBindingsRequest) -> Result<AccessBindingPage> {
    let (limit, cursor) = (request.limit.take(), request.cursor.take());
    let page = shapes::page(format!("{request:?}"), limit, cursor.as_deref())?;
    let mut connection = service.db.for_reports().read().await?;
    let mut grants = match scope_of("management_resource", &request.management_resource)? {
        Some(scope_id) => store::grants_on(&mut connection, vec![scope_id]).await?,
        None => store::grants_changed(&mut connection, 0).await?,
    };
    grants.retain(|grant| {
        grant.grant_id.as_str() > page.after_text()
            && request.subject.as_ref().is_none_or(|subject| subject.id == grant.name)
            && request.role.is_none_or(|role| role == grant.role)
            && (request.state.is_none() || request.state() == shapes::state(grant))
    });
    grants.sort_by(|a, b| a.grant_id.cmp(&b.grant_id));
    let next_cursor = page.finish(&mut grants, |grant| grant.grant_id.clone());
    let directory = Directory::of_grants(&mut connection, &Vec::from_iter(&grants)).await?;
    Ok(AccessBindingPage {
        items: grants.into_iter().map(|grant| directory.binding(grant)).collect(),
        next_cursor,
    })
}
