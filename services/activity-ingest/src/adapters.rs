//! Adapters: who may record, and how far each has read.

use powercontext_db::{Connection, Row, list as among, sql};
use powercontext_model::{Error, Result, digest};
use powercontext_proto::{Adapter, AdapterKey, Adapters, AuthorizeAdapterRequest, ListAdaptersRequest};
use prost::Message;

use crate::{Service, ledger::Ledger};

/// The key that a request names, which its field rules have made sure of.
pub fn required(key: Option<AdapterKey>) -> Result<AdapterKey> {
    key.ok_or_else(|| Error::invalid("adapter", "is required"))
}

/// The twin key of an adapter's `current_only` events.
pub fn current_twin(key: &AdapterKey) -> Vec<u8> {
    let kind = key.kind.to_le_bytes();
    digest::key(&[key.scope_id.as_bytes(), &kind, key.instance_id.as_bytes()]).to_vec()
}

/// A query for adapters `a` that [`read_with_cursor`] can read.
macro_rules! select_with_cursor {
    ($rest:literal) => {
        concat!(
            "SELECT /*+ ORDERED USE_NL(c) */ a.body, COALESCE(c.body, '') AS scan_cursor FROM adapters a
             LEFT JOIN adapter_cursors c ON c.scope_id = a.scope_id AND c.kind = a.kind AND c.instance_id = a.instance_id ",
            $rest
        )
    };
}

/// Release 0.1.0 kept the cursor in the adapter's own body, where it stays until a scan moves it.
fn read_with_cursor(row: &Row) -> Result<Adapter> {
    let mut adapter: Adapter = row.message("body")?;
    let cursor = row.text("scan_cursor")?;
    if !cursor.is_empty() {
        adapter.cursor = Some(cursor);
    }
    Ok(adapter)
}

pub async fn with_cursor(connection: &mut Connection, key: &AdapterKey) -> Result<Option<Adapter>> {
    let query = sql!(
        select_with_cursor!("WHERE a.scope_id = ? AND a.kind = ? AND a.instance_id = ?"),
        &key.scope_id,
        key.kind,
        &key.instance_id
    );
    connection.optional(query, read_with_cursor).await
}

/// The other adapters of the same kind and Scope, without their cursors.
pub async fn beside(connection: &mut Connection, key: &AdapterKey) -> Result<Vec<Adapter>> {
    let query = sql!(
        "SELECT body FROM adapters WHERE scope_id = ? AND kind = ? AND instance_id <> ?",
        &key.scope_id,
        key.kind,
        &key.instance_id
    );
    connection.all(query, |row| row.message("body")).await
}

/// Stores an adapter that had the cursor `old_cursor`.
pub async fn save(transaction: &mut Connection, root: &str, adapter: &Adapter, old_cursor: Option<&str>) -> Result<()> {
    let key = required(adapter.key.clone())?;
    let mut body = adapter.clone();
    let cursor = body.cursor.take();
    let replace = sql!(
        "REPLACE INTO adapters (scope_id, kind, instance_id, root_scope_id, body) VALUES (?, ?, ?, ?, ?)",
        &key.scope_id,
        key.kind,
        &key.instance_id,
        root,
        body.encode_to_vec()
    );
    transaction.execute(replace).await?;
    if let Some(cursor) = cursor {
        let text = if old_cursor == Some(&cursor) {
            "INSERT IGNORE INTO adapter_cursors (scope_id, kind, instance_id, body) VALUES (?, ?, ?, ?)"
        } else {
            "REPLACE INTO adapter_cursors (scope_id, kind, instance_id, body) VALUES (?, ?, ?, ?)"
        };
        let statement = sql!(text, &key.scope_id, key.kind, &key.instance_id, cursor);
        transaction.execute(statement).await?;
    }
    Ok(())
}

/// Hides what adapters last said of their checkouts' present state, since nothing will bring that up to date.
pub async fn hide_current(ledger: &mut Ledger, keys: &[&AdapterKey]) -> Result<()> {
    let twins: Vec<_> = keys.iter().map(|key| current_twin(key)).collect();
    for row in ledger.twins(twins.iter().map(Vec::as_slice).collect()).await? {
        if row.is_visible() {
            ledger.hide(&row).await?;
        }
    }
    Ok(())
}

pub async fn forget(transaction: &mut Connection, key: &AdapterKey) -> Result<()> {
    for text in [
        "DELETE FROM adapters WHERE scope_id = ? AND kind = ? AND instance_id = ?",
        "DELETE FROM adapter_cursors WHERE scope_id = ? AND kind = ? AND instance_id = ?",
    ] {
        let delete = sql!(text, &key.scope_id, key.kind, &key.instance_id);
        transaction.execute(delete).await?;
    }
    Ok(())
}

pub async fn authorize(service: &Service, request: AuthorizeAdapterRequest) -> Result<Adapter> {
    let key = required(request.adapter)?;
    let root = service.tree_of(&key.scope_id).await?.root;
    let mut ledger = Ledger::open(&service.db, &root).await?;
    let mut adapter = match with_cursor(&mut ledger.transaction, &key).await? {
        Some(revoked) if request.implied && !revoked.authorized && !revoked.detached => return Ok(revoked),
        Some(known) => known,
        None => Adapter {
            key: Some(key.clone()),
            ..Default::default()
        },
    };
    adapter.authorized = request.authorized;
    adapter.detached = request.implied && !request.authorized;
    adapter.version += 1;
    if !adapter.authorized {
        hide_current(&mut ledger, &[&key]).await?;
    }
    save(&mut ledger.transaction, &root, &adapter, adapter.cursor.as_deref()).await?;
    ledger.commit().await?;
    Ok(adapter)
}

pub async fn list(service: &Service, request: ListAdaptersRequest) -> Result<Adapters> {
    let query = sql!(
        select_with_cursor!("WHERE a.scope_id = ? AND (? = 0 OR a.instance_id IN (?)) ORDER BY a.kind, a.instance_id"),
        &request.scope_id,
        !request.instance_ids.is_empty(),
        among(&request.instance_ids)
    );
    let items = service.db.read().await?.all(query, read_with_cursor).await?;
    if items.is_empty() {
        service.tree_of(&request.scope_id).await?;
    }
    Ok(Adapters { items })
}
