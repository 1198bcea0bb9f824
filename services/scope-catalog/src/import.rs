//! Taking over another installation's catalog.

use std::sync::Arc;

use powercontext_db::sql;
use powercontext_model::{Error, Result};
use powercontext_proto::{
    ImportCatalogRequest, ImportedCatalog, ImportedScope, Scope, ScopeBinding, ScopeProfile, WorkspaceBinding,
};
use prost::Message;

use crate::{Service, profiles, store::Change, tree::Node, workspaces};

pub async fn catalog(service: &Service, request: ImportCatalogRequest) -> Result<ImportedCatalog> {
    let mut change = service.change().await?;
    let mut tree = Arc::unwrap_or_clone(service.tree(&mut change.transaction).await?);
    let mut added = Vec::new();
    let node = |revision, scope, profile| Node {
        revision,
        scope,
        profile,
    };
    for ImportedScope {
        scope,
        profile,
        idempotency_key,
    } in request.scopes
    {
        let mut scope = scope.unwrap_or_default();
        if tree.find(&scope.scope_id).is_none() {
            scope.context_references.sort();
            let profile = profile.map_or(Ok(profiles::unset(&scope)), profiles::normalized)?;
            let profile = ScopeProfile {
                scope_id: scope.scope_id.clone(),
                ..profile
            };
            // Parents come in one at a time below, so that the tree never holds a cycle.
            tree.put(node(
                tree.revision + 1,
                Scope {
                    parent_scope_id: None,
                    ..scope.clone()
                },
                profile.clone(),
            ));
            added.push((scope, profile, idempotency_key));
        }
    }
    let mut imported = ImportedCatalog {
        scopes: added.len() as i64,
        ..Default::default()
    };
    for (scope, profile, idempotency_key) in added {
        tree.check_relationships(&scope)?;
        // The Scope is older than any period, so no report shows it as newly added.
        change.append(&scope, &profile, 0).await?;
        if let Some(key) = idempotency_key {
            change.claim_key(&key).await?;
        }
        tree.put(node(tree.revision + 1, scope, profile));
    }
    for binding in request.bindings {
        tree.get("bindings.scope_id", &binding.scope_id)?;
        imported.bindings += i64::from(add_binding(&mut change, binding).await?);
    }
    for binding in request.workspaces {
        tree.get("workspaces.scope_id", &binding.scope_id)?;
        imported.workspaces += i64::from(add_workspace(&mut change, binding).await?);
    }
    let mut changed = imported != ImportedCatalog::default();
    if let Some(scope_id) = request.default_scope_id {
        tree.get("default_scope_id", &scope_id)?;
        if change.default_scope_id.is_empty() {
            change.default_scope_id.clone_from(&scope_id);
            changed = true;
        }
        imported.default_scope_kept = change.default_scope_id == scope_id;
    }
    if changed {
        change.commit().await?;
    }
    Ok(imported)
}

/// Whether it was added. A key that is taken is left as it is.
pub async fn add_binding(change: &mut Change, binding: ScopeBinding) -> Result<bool> {
    let key = binding.key.unwrap_or_default();
    let insert = sql!(
        "INSERT IGNORE INTO scope_bindings (integration, kind, external_id, scope_id) VALUES (?, ?, ?, ?)",
        key.integration,
        key.kind,
        key.external_id,
        binding.scope_id
    );
    Ok(change.transaction.execute(insert).await? == 1)
}

/// Whether it was added. A workspace that is known is left as it is.
pub async fn add_workspace(change: &mut Change, mut binding: WorkspaceBinding) -> Result<bool> {
    if binding.version < 1 {
        return Err(Error::invalid("workspaces.version", "must be at least 1"));
    }
    binding.repository_ref = binding.repository_ref.map(workspaces::normalized).transpose()?;
    let insert = sql!(
        "INSERT IGNORE INTO workspaces (workspace_id, body) VALUES (?, ?)",
        &binding.workspace_instance_id,
        binding.encode_to_vec()
    );
    Ok(change.transaction.execute(insert).await? == 1)
}
