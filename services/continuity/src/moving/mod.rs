//! Moving a project's records to another store, with their ids, positions and stamps.

pub mod export;
pub mod import;
mod items;

use powercontext_db::{keys, rows, sql};
use powercontext_model::{Result, ScopeId};
use powercontext_proto::{CloseProjectRequest, Empty, GetScopeRequest, ProjectMove};
use powercontext_rpc::call;

use crate::Service;

async fn project(service: &Service, scope_id: ScopeId<'_>) -> Result<ProjectMove> {
    let scope_id = scope_id.into();
    call!(service.catalog, get_project_move(GetScopeRequest { scope_id })).await
}

/// Closes each of a project's Scopes to writes, or opens it again.
pub async fn close(service: &Service, request: CloseProjectRequest) -> Result<Empty> {
    let scope_ids = project(service, ScopeId::new(&request.scope_id)).await?.scope_ids;
    let mut transaction = service.db.write().await?;
    let new = rows(scope_ids.iter().map(|id| [id.into()]));
    transaction
        .execute(sql!("INSERT IGNORE INTO scope_heads (scope_id) VALUES ?", new))
        .await?;
    let ids = keys(&scope_ids);
    let update = match &request.moved_to {
        Some(url) => sql!("UPDATE scope_heads SET moved_to = ? WHERE scope_id IN (?)", url, ids),
        None => sql!("UPDATE scope_heads SET moved_to = NULL WHERE scope_id IN (?)", ids),
    };
    transaction.execute(update).await?;
    transaction.commit().await?;
    Ok(Empty {})
}
