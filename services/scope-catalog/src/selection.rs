//! The RPCs over the one resolver.

use powercontext_db::{Row, keys, sql};
use powercontext_model::Result;
use powercontext_proto::{
    Catalog, CatalogChange, CatalogChanges, CatalogRevisions, DescribeScopesRequest, ListCatalogChangesRequest,
    ReadCatalogRevisionsRequest, ResolveCatalogRequest, ResolveSelectionRequest, ScopeName, ScopePage, ScopeSelection,
};

use crate::{
    Service, history, store,
    tree::{Node, Options},
};

pub async fn catalog(service: &Service, request: ResolveCatalogRequest) -> Result<Catalog> {
    let mut connection = service.db.for_reports().read().await?;
    let selection = request.selection.unwrap_or_default();
    if let Some(time) = request.as_of {
        let current = service.tree(&mut connection).await?;
        let revision = store::last_before(&mut connection, time).await?;
        let mut past = store::tree_at(&mut connection, &current, revision).await?;
        for (node, _) in store::moved_in(&mut connection, revision, time).await? {
            past.put(node);
        }
        let options = Options {
            include_archived: request.include_archived,
            skip_unknown: true,
        };
        return past.resolve_within(&current, &selection, options);
    }
    let Some(scope_ids) = history::part(&mut connection, &selection, request.among).await? else {
        return service
            .tree(&mut connection)
            .await?
            .resolve(&selection, request.include_archived);
    };
    let part = store::with_ancestors(&mut connection, scope_ids).await?;
    Ok(Catalog {
        partial: true,
        ..part.resolve(&selection, request.include_archived)?
    })
}

pub async fn scopes(service: &Service, request: ResolveSelectionRequest) -> Result<ScopePage> {
    let ResolveSelectionRequest {
        selection,
        include_archived,
    } = request;
    let entries = catalog(
        service,
        ResolveCatalogRequest {
            selection,
            include_archived,
            ..Default::default()
        },
    )
    .await?
    .entries;
    Ok(ScopePage {
        items: entries.into_iter().filter_map(|entry| entry.scope).collect(),
        next_cursor: None,
    })
}

pub async fn revisions(service: &Service, request: ReadCatalogRevisionsRequest) -> Result<CatalogRevisions> {
    let query = sql!(
        "SELECT body FROM scope_revisions WHERE revision IN (?)",
        keys(request.catalog_revisions)
    );
    Ok(CatalogRevisions {
        revisions: service
            .db
            .for_reports()
            .read()
            .await?
            .all(query, |row| row.message("body"))
            .await?,
    })
}

/// Reads only the named Scopes and their ancestors, so its cost does not grow with the catalog.
pub async fn describe(service: &Service, request: DescribeScopesRequest) -> Result<Catalog> {
    if request.scope_ids.is_empty() {
        return Ok(Catalog::default());
    }
    let tree = store::with_ancestors(&mut service.db.read().await?, request.scope_ids.clone()).await?;
    let mut catalog = tree.resolve_within(
        &tree,
        &ScopeSelection::exact(request.scope_ids),
        Options::WHATEVER_EXISTS,
    )?;
    for entry in &mut catalog.entries {
        let Some(parent) = entry.scope.as_ref().and_then(|scope| scope.parent_scope_id.as_ref()) else {
            continue;
        };
        let name = |node: &Node| ScopeName {
            scope_id: node.scope.scope_id.clone(),
            title: node.scope.title.clone(),
        };
        entry.path = tree.lineage(tree.get("parent_scope_id", parent)?).map(name).collect();
        entry.path.reverse();
    }
    Ok(catalog)
}

pub async fn changes(service: &Service, request: ListCatalogChangesRequest) -> Result<CatalogChanges> {
    let query = sql!(
        "SELECT revision, scope_id FROM scope_revisions WHERE revision > ? ORDER BY revision LIMIT ?",
        request.after_revision,
        request.limit
    );
    let read = |row: &Row| {
        Ok(CatalogChange {
            catalog_revision: row.int("revision")?,
            scope_id: row.text("scope_id")?,
        })
    };
    let mut connection = service.db.read().await?;
    let last = sql!("SELECT nonce FROM scope_revisions ORDER BY revision DESC LIMIT 1");
    let nonce = connection.optional(last, |row| row.int("nonce")).await?.unwrap_or(0);
    Ok(CatalogChanges {
        changes: connection.all(query, read).await?,
        nonce,
    })
}
