//! Users, grants and audit events in the database.

use powercontext_access::{Rights, is_active};
use powercontext_db::{Connection, Row, keys, sql};
use powercontext_model::{Code, Result, ids, request, text::name_key};
use powercontext_proto::{Action, AuditEvent, AuditKind, Grant, Role, User};
use prost::Message;

use crate::store::Change;

/// The `scope_id` column of a role on the server.
pub const SERVER: &str = "";

fn body<M: Message + Default>(row: &Row) -> Result<M> {
    row.message("body")
}

/// Finds a name in any letter case. Work tells its authors apart in no other way, so two users never differ only in that.
pub async fn user(connection: &mut Connection, name: &str) -> Result<Option<User>> {
    let query = sql!("SELECT body FROM users WHERE name = ?", name_key(name));
    connection.optional(query, body).await
}

pub async fn users_after(connection: &mut Connection, name: &str, limit: i64) -> Result<Vec<User>> {
    let query = sql!(
        "SELECT body FROM users WHERE name > ? ORDER BY name LIMIT ?",
        name,
        limit
    );
    connection.all(query, body).await
}

pub async fn users_changed(connection: &mut Connection, after: i64) -> Result<Vec<User>> {
    let query = sql!("SELECT body FROM users WHERE revision > ?", after);
    connection.all(query, body).await
}

pub async fn grant(connection: &mut Connection, grant_id: &str) -> Result<Option<Grant>> {
    let query = sql!("SELECT body FROM grants WHERE grant_id = ?", grant_id);
    connection.optional(query, body).await
}

pub async fn active_grants_of(connection: &mut Connection, name: &str, now: i64) -> Result<Vec<Grant>> {
    let query = sql!("SELECT body FROM grants WHERE name = ? ORDER BY revision", name);
    let mut grants: Vec<Grant> = connection.all(query, body).await?;
    grants.retain(|grant| is_active(grant, now));
    Ok(grants)
}

/// What the caller may do. The operator's rights are those of a server admin.
pub async fn callers_rights(connection: &mut Connection, now: i64) -> Result<Rights> {
    let grants = match request::principal() {
        Some(name) => active_grants_of(connection, &name, now).await?,
        None => vec![Grant {
            role: Role::ServerAdmin.into(),
            ..Default::default()
        }],
    };
    Ok(grants.iter().collect())
}

/// Revoked and expired ones too.
pub async fn grants_on(connection: &mut Connection, scope_ids: Vec<&str>) -> Result<Vec<Grant>> {
    let query = sql!("SELECT body FROM grants WHERE scope_id IN (?)", keys(scope_ids));
    connection.all(query, body).await
}

pub async fn grants_changed(connection: &mut Connection, after: i64) -> Result<Vec<Grant>> {
    let query = sql!("SELECT body FROM grants WHERE revision > ?", after);
    connection.all(query, body).await
}

/// The last audit event's number and nonce.
pub async fn last_event(connection: &mut Connection) -> Result<Option<(i64, i64)>> {
    let query = sql!("SELECT event_number, nonce FROM audit_events ORDER BY event_number DESC LIMIT 1");
    let read = |row: &Row| Ok((row.int("event_number")?, row.int("nonce")?));
    connection.optional(query, read).await
}

/// Refuses a change to someone's access if the caller says which revision they saw, and it is not the current one.
pub fn require_revision(expected: Option<i64>, current: i64) -> Result<()> {
    if expected.is_some_and(|expected| expected != current) {
        return Err(Code::AccessChanged.at("expected_revision", "is out of date: someone has changed this access"));
    }
    Ok(())
}

/// Writes changes of access for one operation, each with its audit event.
pub struct Ledger<'a> {
    change: &'a mut Change,
    operation: &'a str,
    last_number: i64,
}

impl<'a> Ledger<'a> {
    pub async fn open(change: &'a mut Change, operation: &'a str) -> Result<Self> {
        let last = last_event(&mut change.transaction).await?;
        Ok(Self {
            change,
            operation,
            last_number: last.map_or(0, |(number, _)| number),
        })
    }

    pub fn now(&self) -> i64 {
        self.change.effective_at
    }

    pub fn connection(&mut self) -> &mut Connection {
        &mut self.change.transaction
    }

    /// Numbers and stamps an event, and returns its number.
    pub async fn append(&mut self, event: AuditEvent) -> Result<i64> {
        self.last_number += 1;
        let event = AuditEvent {
            number: self.last_number,
            occurred_at: self.now(),
            operation: self.operation.into(),
            request_id: request::id(),
            ..event
        };
        let insert = sql!(
            "INSERT INTO audit_events (event_number, nonce, body) VALUES (?, ?, ?)",
            event.number,
            ids::nonce(),
            event.encode_to_vec()
        );
        self.connection().execute(insert).await?;
        Ok(event.number)
    }

    pub async fn save_user(&mut self, kind: AuditKind, mut user: User) -> Result<User> {
        let event = AuditEvent {
            kind: kind.into(),
            actor: request::principal(),
            action: Action::ServerAdmin.into(),
            name: Some(user.name.clone()),
            ..Default::default()
        };
        user.revision = self.append(event).await?;
        let save = sql!(
            "REPLACE INTO users (name, revision, body) VALUES (?, ?, ?)",
            name_key(&user.name),
            user.revision,
            user.encode_to_vec()
        );
        self.connection().execute(save).await?;
        Ok(user)
    }

    pub async fn save_grant(&mut self, kind: AuditKind, mut grant: Grant) -> Result<Grant> {
        let action = match grant.scope_id {
            Some(_) => Action::Admin,
            None => Action::ServerAdmin,
        };
        let event = AuditEvent {
            kind: kind.into(),
            actor: request::principal(),
            action: action.into(),
            scope_id: grant.scope_id.clone(),
            name: Some(grant.name.clone()),
            role: Some(grant.role),
            grant_id: Some(grant.grant_id.clone()),
            ..Default::default()
        };
        grant.revision = self.append(event).await?;
        let save = sql!(
            "REPLACE INTO grants (grant_id, name, scope_id, revision, body) VALUES (?, ?, ?, ?, ?)",
            &grant.grant_id,
            &grant.name,
            grant.scope_id.as_deref().unwrap_or(SERVER),
            grant.revision,
            grant.encode_to_vec()
        );
        self.connection().execute(save).await?;
        Ok(grant)
    }

    /// Stores a new grant, made by the caller.
    pub async fn grant(&mut self, grant: Grant) -> Result<Grant> {
        let grant = Grant {
            grant_id: ids::base32("grt_"),
            granted_by: request::principal(),
            created_at: self.now(),
            ..grant
        };
        self.save_grant(AuditKind::Granted, grant).await
    }

    pub async fn revoke(&mut self, grant: Grant) -> Result<Grant> {
        let grant = Grant {
            revoked_at: Some(self.now()),
            revoked_by: request::principal(),
            ..grant
        };
        self.save_grant(AuditKind::GrantRevoked, grant).await
    }
}
