//! Moving a project's activity to another store.
//!
//! What counts now is moved, and not the rows that only an earlier report could see. No unassigned commit takes its
//! subject along, since this service cannot tell which are pushed. Adapters arrive without their cursors, so the next
//! scan reads the repository again, and sends the subjects that a server may have.

pub mod export;
pub mod import;
mod items;

use powercontext_db::sql;
use powercontext_model::Result;
use powercontext_proto::{CloseProjectRequest, Empty, GetScopeRequest, ProjectMove};
use powercontext_rpc::call;

use crate::{Service, ledger::Ledger};

async fn project(service: &Service, scope_id: &str) -> Result<ProjectMove> {
    let scope_id = scope_id.to_owned();
    call!(service.catalog, get_project_move(GetScopeRequest { scope_id })).await
}

/// Closes a project to new events, or opens it again.
pub async fn close(service: &Service, request: CloseProjectRequest) -> Result<Empty> {
    let root = project(service, &request.scope_id).await?.scope_id;
    let statement = match &request.moved_to {
        Some(url) => sql!(
            "REPLACE INTO moved_projects (scope_id, moved_to) VALUES (?, ?)",
            &root,
            url
        ),
        None => sql!("DELETE FROM moved_projects WHERE scope_id = ?", &root),
    };
    let mut ledger = Ledger::open(&service.db, &root).await?;
    ledger.transaction.execute(statement).await?;
    ledger.commit().await?;
    Ok(Empty {})
}
