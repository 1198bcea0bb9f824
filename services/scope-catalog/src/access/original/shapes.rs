//! Our records in the original's shapes.

use std::collections::{BTreeSet, HashSet};

use powercontext_access::{DEPLOYMENT, OPERATOR};
use powercontext_db::{Connection, keys, sql};
use powercontext_model::{Code, Result, page::Page, text::name_key};
use powercontext_proto::{
    AccessAuditEvent, AccessBinding, AccessPrincipal, AccessResource, AuditEvent, AuditKind, BindingState, Grant,
    PrincipalType, ResourceType, User,
};

const ACTIVE_VERSION: i64 = 1;
const REVOKED_VERSION: i64 = 2;

/// The original's pages are larger than ours, and it has its own code for a bad cursor.
pub fn page(listing: String, limit: Option<i64>, cursor: Option<&str>) -> Result<Page> {
    let mut page = Page::new(listing, None, cursor).map_err(|mut error| {
        error.code = Code::InvalidAccessRequest;
        error
    })?;
    page.limit = limit.unwrap_or(100) as usize;
    Ok(page)
}

pub fn resource(scope_id: Option<String>) -> AccessResource {
    match scope_id {
        Some(_) => AccessResource {
            r#type: ResourceType::Scope.into(),
            deployment_id: None,
            scope_id,
        },
        None => AccessResource {
            r#type: ResourceType::Server.into(),
            deployment_id: Some(DEPLOYMENT.into()),
            scope_id: None,
        },
    }
}

pub fn version(grant: &Grant) -> i64 {
    match grant.revoked_at {
        Some(_) => REVOKED_VERSION,
        None => ACTIVE_VERSION,
    }
}

pub fn state(grant: &Grant) -> BindingState {
    match grant.revoked_at {
        Some(_) => BindingState::Revoked,
        None => BindingState::Active,
    }
}

/// Knows which of some names are those of services, since the original gives each name with its type.
pub struct Directory {
    services: HashSet<String>,
}

impl Directory {
    pub async fn of(connection: &mut Connection, names: BTreeSet<&str>) -> Result<Self> {
        let keyed: BTreeSet<_> = names.into_iter().map(name_key).collect();
        let query = sql!("SELECT body FROM users WHERE name IN (?)", keys(keyed));
        let users: Vec<User> = connection.all(query, |row| row.message("body")).await?;
        let services = users.into_iter().filter(|user| user.service).map(|user| user.name);
        Ok(Self {
            services: services.collect(),
        })
    }

    pub async fn of_grants(connection: &mut Connection, grants: &[&Grant]) -> Result<Self> {
        let mut names = BTreeSet::new();
        for grant in grants {
            names.extend([grant.name.as_str(), grant.granted_by(), grant.revoked_by()]);
        }
        Self::of(connection, names).await
    }

    /// No name stands for the operator.
    pub fn principal(&self, name: Option<String>) -> AccessPrincipal {
        let kind = match &name {
            Some(name) if !self.services.contains(name) => PrincipalType::User,
            _ => PrincipalType::Service,
        };
        AccessPrincipal {
            r#type: kind.into(),
            id: name.unwrap_or(OPERATOR.into()),
            description: None,
        }
    }

    pub fn binding(&self, grant: Grant) -> AccessBinding {
        AccessBinding {
            state: state(&grant).into(),
            version: version(&grant),
            subject: Some(self.principal(Some(grant.name))),
            resource: Some(resource(grant.scope_id)),
            role: grant.role,
            granted_by: Some(self.principal(grant.granted_by)),
            reason: grant.reason,
            created_at: grant.created_at,
            expires_at: grant.expires_at,
            policy_revision: grant.revision.to_string(),
            idempotency_key: grant.idempotency_key.unwrap_or_else(|| grant.grant_id.clone()),
            revoked_at: grant.revoked_at,
            revoked_by: grant.revoked_at.map(|_| self.principal(grant.revoked_by)),
            binding_id: grant.grant_id,
        }
    }

    pub fn event(&self, event: AuditEvent) -> AccessAuditEvent {
        let (reason_code, expected_version, result_version) = match event.kind() {
            AuditKind::Granted => ("binding-created", None, Some(ACTIVE_VERSION)),
            AuditKind::GrantRevoked => ("binding-revoked", Some(ACTIVE_VERSION), Some(REVOKED_VERSION)),
            AuditKind::UserAdded => ("principal-added", None, None),
            AuditKind::TokenIssued => ("token-issued", None, None),
            AuditKind::UserRevoked => ("principal-revoked", None, None),
            AuditKind::Refused | AuditKind::Unspecified => ("no-matching-binding", None, None),
        };
        AccessAuditEvent {
            allowed: event.kind() != AuditKind::Refused,
            cursor: event.number,
            event_id: format!("audit_{}", event.number),
            occurred_at: event.occurred_at,
            request_id: event.request_id,
            transport: AccessAuditEvent::TRANSPORT.into(),
            operation: event.operation,
            principal: Some(self.principal(event.actor)),
            actor: None,
            action: event.action,
            resource: Some(resource(event.scope_id)),
            reason_code: reason_code.into(),
            policy_revision: Some(event.number.to_string()),
            matched_subject: None,
            binding_id: event.grant_id,
            target: event.name.map(|name| self.principal(Some(name))),
            role: event.role,
            expected_version,
            result_version,
        }
    }
}
