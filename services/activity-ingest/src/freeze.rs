//! The first step of a report: each Scope's cursor and Handoff observations, and how well adapters cover it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use powercontext_db::{Connection, Row, keys, sql};
use powercontext_model::Result;
use powercontext_proto::{Adapter, FreezeActivityRequest, FrozenActivity, FrozenScope, ShippedMark};

use crate::{Service, coverage::TreeAdapters, ledger::Cursors, observations};

pub async fn freeze(service: &Service, request: FreezeActivityRequest) -> Result<FrozenActivity> {
    let mut connection = service.db.read().await?;
    // Adapters come first, so that the cursors hold at least what their last scans recorded.
    let adapters = adapters_by_root(&mut connection, &request.root_scope_ids).await?;
    let mut repositories = BTreeMap::new();
    for (root, adapters) in &adapters {
        for key in adapters.iter().filter_map(|adapter| adapter.key.as_ref()) {
            repositories.insert(key.scope_id.clone(), root.clone());
        }
    }
    let scope_ids = request.heads.iter().map(|head| &head.scope_id);
    let cursors = cursors(&mut connection, scope_ids.chain(repositories.keys()).collect()).await?;
    // A Scope that has never had an event has no row.
    let cursors_of = |scope_id: &str| cursors.get(scope_id).copied().unwrap_or_default();
    let sightings = observations::read(&mut connection, &request.heads, request.boundaries.first().copied()).await?;

    let mut frozen = FrozenActivity::default();
    let mut trees = HashMap::new();
    for (root, adapters) in adapters {
        let tree = TreeAdapters::new(adapters);
        frozen.adapters.extend(tree.coverage(&root, request.synced_after));
        trees.insert(root, tree);
    }
    for (head, seen) in request.heads.iter().zip(sightings) {
        let cursors = cursors_of(&head.scope_id);
        let boundaries = request.boundaries.iter();
        let spans = request.boundaries.windows(2);
        frozen.scopes.push(FrozenScope {
            cursor: cursors.latest,
            purged_before: Some(cursors.purged_before).filter(|time| *time != 0),
            unseen_before: Some(cursors.unseen_before).filter(|time| *time != 0),
            scanned_at: (trees.get(&head.root_scope_id)).and_then(|tree| tree.scanned_at(&head.scope_id)),
            observation: seen.of(head.revision),
            boundaries: boundaries.map(|time| seen.head_at(*time, head.revision)).collect(),
            spans: spans.map(|pair| seen.span(pair[0], pair[1])).collect(),
        });
    }
    for (scope_id, root_scope_id) in repositories {
        let cursor = cursors_of(&scope_id).shipped;
        if cursor > 0 {
            frozen.shipped.push(ShippedMark {
                scope_id,
                root_scope_id,
                cursor,
            });
        }
    }
    Ok(frozen)
}

async fn adapters_by_root(connection: &mut Connection, roots: &[String]) -> Result<BTreeMap<String, Vec<Adapter>>> {
    let query = sql!(
        "SELECT root_scope_id, body FROM adapters WHERE root_scope_id IN (?)",
        keys(roots)
    );
    let mut by_root: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let add = |row: &Row| {
        let adapters = by_root.entry(row.text("root_scope_id")?).or_default();
        adapters.push(row.message("body")?);
        Ok(())
    };
    connection.each(query, add).await?;
    Ok(by_root)
}

async fn cursors(connection: &mut Connection, scope_ids: BTreeSet<&String>) -> Result<HashMap<String, Cursors>> {
    let query = sql!(
        "SELECT scope_id, latest, shipped, purged_before, unseen_before FROM activity_cursors WHERE scope_id IN (?)",
        keys(scope_ids)
    );
    let read = |row: &Row| Ok((row.text("scope_id")?, Cursors::read(row)?));
    Ok(connection.all(query, read).await?.into_iter().collect())
}
