//! Packing a project's Scopes with their history, its bindings and its workspaces, in one parcel.

use powercontext_db::{Connection, keys, sql};
use powercontext_model::{Result, parcel};
use powercontext_proto::{
    CatalogRevision, ExportParcelRequest, OutsideReference, OutsideReferenceKind, Parcel, ScopeBinding,
    WorkspaceBinding,
};
use prost::Message;

use crate::{Service, access::references, bindings, projects::members};

/// Stores of different releases exchange this, so a field's number never changes.
#[derive(Clone, PartialEq, Message)]
pub struct MovedCatalog {
    /// Oldest first, without their numbers.
    #[prost(message, repeated, tag = "1")]
    pub revisions: Vec<CatalogRevision>,
    #[prost(message, repeated, tag = "2")]
    pub bindings: Vec<ScopeBinding>,
    #[prost(message, repeated, tag = "3")]
    pub workspaces: Vec<WorkspaceBinding>,
}

pub async fn catalog(service: &Service, request: ExportParcelRequest) -> Result<Parcel> {
    let mut connection = service.db.for_reports().read().await?;
    let tree = service.tree(&mut connection).await?;
    let scope_ids = members(&tree, &request.scope_id)?;
    let is_inside = |id: &String| scope_ids.binary_search(id).is_ok();

    let mut outside_references = Vec::new();
    for node in scope_ids.iter().filter_map(|id| tree.find(id)) {
        let outside = node.scope.context_references.iter().filter(|id| !is_inside(id));
        outside_references.extend(outside.map(|id| OutsideReference {
            kind: OutsideReferenceKind::ContextReference.into(),
            scope_id: node.scope.scope_id.clone(),
            outside_scope_id: id.clone(),
        }));
    }
    let outside = outside_references.iter().map(|it| it.outside_scope_id.clone());
    let closed = references::closed_among(service, &mut connection, outside.collect()).await?;
    outside_references.retain(|reference| !closed.contains(&reference.outside_scope_id));
    let mut moved = MovedCatalog {
        revisions: history(&mut connection, &scope_ids).await?,
        ..Default::default()
    };
    // The digest leaves bindings and workspaces out, because the receiving store may keep its own in their place.
    let digest = parcel::wrap(&moved, &request).digest;
    for (key, scope_id) in bindings::all(&mut connection).await? {
        if is_inside(&scope_id) {
            let key = Some(key);
            moved.bindings.push(ScopeBinding { key, scope_id });
        }
    }
    let query = sql!("SELECT body FROM workspaces");
    moved.workspaces = connection.all(query, |row| row.message("body")).await?;
    moved
        .workspaces
        .retain(|workspace: &WorkspaceBinding| is_inside(&workspace.scope_id));
    Ok(Parcel {
        digest,
        outside_references,
        ..parcel::wrap(&moved, &request)
    })
}

/// Every revision of these Scopes, oldest first, with no reference to any other Scope. The ids are ascending.
pub(super) async fn history(connection: &mut Connection, scope_ids: &[String]) -> Result<Vec<CatalogRevision>> {
    let query = sql!(
        "SELECT /*+ INDEX(r scope_revisions_by_scope) */ r.body FROM scope_revisions r WHERE r.scope_id IN (?)",
        keys(scope_ids)
    );
    let mut revisions: Vec<CatalogRevision> = connection.all(query, |row| row.message("body")).await?;
    // An imported revision is stamped 0, and is older than any time.
    revisions.sort_by_key(|revision| (revision.effective_at > 0, revision.catalog_revision));
    let is_inside = |id: &String| scope_ids.binary_search(id).is_ok();
    let mut latest_time = 0;
    for revision in &mut revisions {
        revision.catalog_revision = 0;
        // The receiving store has only these times to tell the order by.
        latest_time = revision.effective_at.max(latest_time);
        revision.effective_at = latest_time;
        if let Some(scope) = &mut revision.scope {
            scope.parent_scope_id.take_if(|parent| !is_inside(parent));
            scope.context_references.retain(is_inside);
        }
    }
    Ok(revisions)
}
