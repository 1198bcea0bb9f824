//! Adapters: who may record, how far each has read, and how well they cover a tree.

use std::collections::BTreeMap;

use powercontext_db::{Connection, keys, sql};
use powercontext_model::Result;
use powercontext_proto::*;
use prost::Message;

use crate::{Service, events::store::Ledger};

pub async fn get(connection: &mut Connection, key: &AdapterKey) -> Result<Option<Adapter>> {
    let query = sql!(
        "SELECT body FROM adapters WHERE scope_id = ? AND kind = ? AND instance_id = ?",
        &key.scope_id,
        key.kind,
        &key.instance_id
    );
    connection.optional(query, |row| row.message("body")).await
}

pub async fn save(mut ledger: Ledger, root: &str, adapter: Adapter) -> Result<Adapter> {
    let AdapterKey {
        scope_id,
        kind,
        instance_id,
    } = adapter.key.clone().unwrap_or_default();
    ledger
        .transaction
        .execute(sql!(
            "REPLACE INTO adapters (scope_id, kind, instance_id, root_scope_id, body) VALUES (?, ?, ?, ?, ?)",
            scope_id,
            kind,
            instance_id,
            root,
            adapter.encode_to_vec()
        ))
        .await?;
    ledger.commit().await.map(|()| adapter)
}

pub async fn authorize(service: &Service, request: AuthorizeAdapterRequest) -> Result<Adapter> {
    let key = request.adapter.unwrap_or_default();
    let root = service.root_of(&key.scope_id).await?;
    let mut ledger = Ledger::open(&service.db, &root).await?;
    let old = get(&mut ledger.transaction, &key).await?.unwrap_or_default();
    save(
        ledger,
        &root,
        Adapter {
            key: Some(key),
            authorized: request.authorized,
            version: old.version + 1,
            ..old
        },
    )
    .await
}

pub async fn list(service: &Service, request: ListAdaptersRequest) -> Result<Adapters> {
    let query = sql!(
        "SELECT body FROM adapters WHERE scope_id = ? ORDER BY kind, instance_id",
        &request.scope_id
    );
    let items = service.db.read().await?.all(query, |row| row.message("body")).await?;
    if items.is_empty() {
        service.root_of(&request.scope_id).await?;
    }
    Ok(Adapters { items })
}

pub async fn coverage(
    connection: &mut Connection,
    roots: &[String],
    synced_after: Option<i64>,
) -> Result<Vec<AdapterCoverage>> {
    let mut groups: BTreeMap<_, Vec<Adapter>> = BTreeMap::new();
    let query = sql!(
        "SELECT root_scope_id, kind, body FROM adapters WHERE root_scope_id IN (?)",
        keys(roots)
    );
    for (root, kind, adapter) in connection
        .all(query, |row| {
            Ok((
                row.text("root_scope_id")?,
                row.int("kind")? as i32,
                row.message("body")?,
            ))
        })
        .await?
    {
        groups.entry((root, kind)).or_default().push(adapter);
    }
    let cover = |((root_scope_id, kind), adapters): (_, Vec<Adapter>)| AdapterCoverage {
        root_scope_id,
        kind,
        ..summarize(&adapters, synced_after)
    };
    Ok(groups.into_iter().map(cover).collect())
}

/// One failing checkout is a gap. One that is merely idle, or shallow, is not, as long as another has read on.
fn summarize(adapters: &[Adapter], synced_after: Option<i64>) -> AdapterCoverage {
    let authorized: Vec<_> = adapters.iter().filter(|adapter| adapter.authorized).collect();
    let state = match authorized.iter().filter_map(|adapter| adapter.last_success_at).max() {
        _ if authorized.is_empty() => AdapterState::Unauthorized,
        _ if authorized.iter().any(|adapter| adapter.last_error.is_some()) => AdapterState::Failing,
        None => AdapterState::NeverRun,
        last if last < synced_after => AdapterState::Stale,
        _ => AdapterState::Ok,
    };
    let cut = i32::from(AdapterGap::HistoryCut);
    let whole = authorized
        .iter()
        .any(|adapter| adapter.last_success_at.is_some() && !adapter.gaps.contains(&cut));
    let mut gaps: Vec<_> = authorized
        .iter()
        .flat_map(|adapter| adapter.gaps.clone())
        .filter(|gap| *gap != cut || !whole)
        .collect();
    gaps.sort();
    gaps.dedup();
    AdapterCoverage {
        state: state.into(),
        gaps,
        ..Default::default()
    }
}
