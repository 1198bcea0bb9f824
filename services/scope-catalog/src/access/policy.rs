//! What gateways follow, so that they can check a request without a call: users, grants, and how Scopes are linked.

use powercontext_db::{Connection, Row, sql};
use powercontext_model::Result;
use powercontext_proto::{PolicyChanges, PolicyPosition, ScopeLinks};

use super::store;
use crate::{Service, tree::Node};

async fn head(connection: &mut Connection) -> Result<PolicyPosition> {
    let query = sql!("SELECT revision, nonce FROM scope_revisions ORDER BY revision DESC LIMIT 1");
    let read = |row: &Row| Ok((row.int("revision")?, row.int("nonce")?));
    let (catalog_revision, catalog_nonce) = connection.optional(query, read).await?.unwrap_or((0, 0));
    let (audit_number, audit_nonce) = store::last_event(connection).await?.unwrap_or((0, 0));
    Ok(PolicyPosition {
        audit_number,
        audit_nonce,
        catalog_revision,
        catalog_nonce,
    })
}

/// Whether this database has passed through the position. After a restore it may not have.
async fn has_passed(connection: &mut Connection, position: &PolicyPosition) -> Result<bool> {
    let event = sql!(
        "SELECT nonce FROM audit_events WHERE event_number = ? AND nonce = ?",
        position.audit_number,
        position.audit_nonce
    );
    let revision = sql!(
        "SELECT nonce FROM scope_revisions WHERE revision = ? AND nonce = ?",
        position.catalog_revision,
        position.catalog_nonce
    );
    Ok((position.audit_number == 0 || connection.exists(event).await?)
        && (position.catalog_revision == 0 || connection.exists(revision).await?))
}

fn links(node: &Node) -> ScopeLinks {
    ScopeLinks {
        scope_id: node.scope.scope_id.clone(),
        parent_scope_id: node.scope.parent_scope_id.clone(),
        context_references: node.scope.context_references.clone(),
    }
}

/// The links that have changed after a revision. A Scope that changed twice comes twice, and the later entry holds.
async fn links_after(service: &Service, connection: &mut Connection, revision: i64) -> Result<Vec<ScopeLinks>> {
    if revision == 0 {
        return Ok(service.tree(connection).await?.nodes().map(links).collect());
    }
    let query = sql!(
        "SELECT body FROM scope_revisions WHERE revision > ? ORDER BY revision",
        revision
    );
    connection.all(query, |row| Ok(links(&crate::store::node(row)?))).await
}

/// The head is read first, so what follows may be newer than it. The next call then sends that again, which is harmless.
pub async fn changes(service: &Service, known: PolicyPosition) -> Result<PolicyChanges> {
    let mut connection = service.db.read().await?;
    let head = head(&mut connection).await?;
    let mut changes = PolicyChanges {
        position: Some(head),
        ..Default::default()
    };
    if head == known {
        return Ok(changes);
    }
    changes.whole = !has_passed(&mut connection, &known).await?;
    let since = if changes.whole {
        PolicyPosition::default()
    } else {
        known
    };
    if head.audit_number > since.audit_number {
        changes.users = store::users_changed(&mut connection, since.audit_number).await?;
        changes.grants = store::grants_changed(&mut connection, since.audit_number).await?;
    }
    if head.catalog_revision > since.catalog_revision {
        changes.scopes = links_after(service, &mut connection, since.catalog_revision).await?;
    }
    Ok(changes)
}
