//! The catalog over a period, and reading only part of a large one.

use std::{collections::BTreeSet, sync::Arc};

use powercontext_db::{Connection, Row, keys, sql};
use powercontext_model::Result;
use powercontext_proto::{Among, CatalogPeriod, ResolvePeriodRequest, ScopeSelection, SelectionMode};

use crate::{
    Service, store,
    tree::{Node, Options, Tree},
};

/// A catalog of up to this many revisions is quick to read whole, and then its counts are whole too.
const SMALL_CATALOG: i64 = 5000;

/// The Scopes to read in place of the whole catalog, if that will do.
pub async fn part(
    connection: &mut Connection,
    selection: &ScopeSelection,
    among: Option<Among>,
) -> Result<Option<Vec<String>>> {
    let Some(among) = among else {
        return Ok(None);
    };
    if among.counts_the_rest && store::last_revision(connection).await? <= SMALL_CATALOG {
        return Ok(None);
    }
    Ok(Some(named(selection, among.scope_ids)))
}

/// These Scopes, and those that the selection names.
pub fn named(selection: &ScopeSelection, mut scope_ids: Vec<String>) -> Vec<String> {
    scope_ids.extend(selection.scope_ids.iter().chain(&selection.root_scope_id).cloned());
    scope_ids
}

pub async fn period(service: &Service, request: ResolvePeriodRequest) -> Result<CatalogPeriod> {
    let selection = request.selection.unwrap_or_default();
    let mut connection = service.db.for_reports().read().await?;
    let first = store::last_before(&mut connection, request.start).await?;
    let last = store::last_before(&mut connection, request.end).await?;
    let mut changes = Vec::new();
    let mut tree = Tree::default();
    let mut current = Arc::default();
    if let Some(scope_ids) = part(&mut connection, &selection, request.among).await? {
        for (node, effective_at) in revisions_with_ancestors(&mut connection, scope_ids).await? {
            Tree::put(Arc::make_mut(&mut current), node.clone());
            // An imported revision is stamped 0, and is older than any time.
            if node.revision <= first || effective_at == 0 {
                tree.put(node);
            } else if node.revision <= last {
                changes.push(node);
            }
        }
    } else {
        current = service.tree(&mut connection).await?;
        tree = store::tree_at(&mut connection, &current, first).await?;
        let query = sql!(
            "SELECT body FROM scope_revisions WHERE revision > ? AND revision <= ? AND effective_at > 0",
            first,
            last
        );
        changes = connection.all(query, store::node).await?;
    }
    // What was moved in takes its place by when it was made, and not by when it arrived.
    let mut moved = store::moved_in(&mut connection, first, request.end).await?;
    moved.retain(|(node, _)| current.find(&node.scope.scope_id).is_some());
    let numbers: BTreeSet<_> = moved.iter().map(|(node, _)| node.revision).collect();
    changes.retain(|node| !numbers.contains(&node.revision));
    for (node, dated_at) in moved {
        if dated_at < request.start {
            tree.put(node);
        } else {
            changes.push(node);
        }
    }
    changes.sort_by_key(|node| node.revision);
    replay(tree, changes, &current, &selection)
}

/// Applies a period's changes to the catalog at its start. The `current` one decides what the caller may see.
fn replay(mut tree: Tree, changes: Vec<Node>, current: &Tree, selection: &ScopeSelection) -> Result<CatalogPeriod> {
    let at_start = tree
        .resolve_within(current, selection, Options::WHATEVER_EXISTS)?
        .entries;
    let mut changed = Vec::new();
    for node in changes {
        let scope_id = node.scope.scope_id.clone();
        let carries_its_subtree = tree.find(&scope_id).is_some_and(|old| {
            old.scope.parent_scope_id != node.scope.parent_scope_id
                || old.profile.catalog_state != node.profile.catalog_state
        });
        tree.put(node);
        let node = tree.get("scope_id", &scope_id)?;
        let affected = if carries_its_subtree {
            tree.subtree(node)
        } else {
            vec![node]
        };
        let selected = affected.into_iter().filter(|node| is_selected(&tree, selection, node));
        let scope_ids: Vec<_> = selected.map(|node| node.scope.scope_id.clone()).collect();
        if !scope_ids.is_empty() {
            let exact = ScopeSelection {
                visibility: selection.visibility.clone(),
                ..ScopeSelection::exact(scope_ids)
            };
            changed.extend(tree.resolve_within(current, &exact, Options::WHATEVER_EXISTS)?.entries);
        }
    }
    let at_end = tree
        .resolve_within(current, selection, Options::WHATEVER_EXISTS)?
        .entries;
    Ok(CatalogPeriod {
        at_start,
        changed,
        at_end,
    })
}

fn is_selected(tree: &Tree, selection: &ScopeSelection, node: &Node) -> bool {
    match selection.mode() {
        SelectionMode::Exact => selection.scope_ids.contains(&node.scope.scope_id),
        SelectionMode::Subtree => tree.lineage_ids(node).any(|id| id == selection.root_scope_id()),
        _ => true,
    }
}

/// Every revision, with its time, of these Scopes and of all that were ever above them. One statement for each level.
async fn revisions_with_ancestors(connection: &mut Connection, scope_ids: Vec<String>) -> Result<Vec<(Node, i64)>> {
    let mut wanted = BTreeSet::from_iter(scope_ids);
    let mut known = wanted.clone();
    let mut revisions = Vec::new();
    while !wanted.is_empty() {
        let query = sql!(
            "SELECT /*+ INDEX(r scope_revisions_by_scope) */ r.body, r.effective_at FROM scope_revisions r
             WHERE r.scope_id IN (?)",
            keys(&wanted)
        );
        let read = |row: &Row| Ok((store::node(row)?, row.int("effective_at")?));
        let level = connection.all(query, read).await?;
        let parents = level.iter().filter_map(|(node, _)| node.scope.parent_scope_id.clone());
        wanted = parents.filter(|parent| known.insert(parent.clone())).collect();
        revisions.extend(level);
    }
    Ok(revisions)
}
