//! Moving a project to another store. The catalog moves first, and keeps the state of the move for every service.

pub mod export;
pub mod import;

use powercontext_db::sql;
use powercontext_model::{Code, Result};
use powercontext_proto::{CloseProjectRequest, Empty, GetScopeRequest, MoveState, ProjectMove};

use crate::{
    Service,
    projects::{MoveRow, members},
};

pub async fn get(service: &Service, request: GetScopeRequest) -> Result<ProjectMove> {
    let mut connection = service.db.read().await?;
    let tree = service.tree(&mut connection).await?;
    let scope_ids = members(&tree, &request.scope_id)?;
    let row = MoveRow::of(&mut connection, &request.scope_id).await?;
    Ok(ProjectMove {
        scope_id: request.scope_id,
        state: row.as_ref().and_then(MoveRow::state).map(i32::from),
        moved_to: row.and_then(|row| row.moved_to),
        scope_ids,
    })
}

/// Ends an arrival. From then on nothing can be written into the project's past.
pub async fn finish(service: &Service, request: GetScopeRequest) -> Result<Empty> {
    let mut change = service.change().await?;
    members(&*service.tree(&mut change.transaction).await?, &request.scope_id)?;
    let row = MoveRow::of(&mut change.transaction, &request.scope_id).await?;
    if row.is_none_or(|row| row.arrival.is_none()) {
        return Err(Code::ImportConflict.at("scope_id", "names no project that is being moved here"));
    }
    let update = sql!(
        "UPDATE project_moves SET arrival = ? WHERE scope_id = ?",
        MoveState::Arrived as i64,
        &request.scope_id
    );
    change.transaction.execute(update).await?;
    change.commit().await?;
    Ok(Empty {})
}

/// Closes a project's Scopes to changes, or opens them again.
pub async fn close(service: &Service, request: CloseProjectRequest) -> Result<Empty> {
    let mut change = service.change().await?;
    members(&*service.tree(&mut change.transaction).await?, &request.scope_id)?;
    let insert = sql!(
        "INSERT IGNORE INTO project_moves (scope_id, arrival, mover) VALUES (?, 0, '')",
        &request.scope_id
    );
    change.transaction.execute(insert).await?;
    let id = &request.scope_id;
    let update = match &request.moved_to {
        Some(url) => sql!("UPDATE project_moves SET moved_to = ? WHERE scope_id = ?", url, id),
        None => sql!("UPDATE project_moves SET moved_to = NULL WHERE scope_id = ?", id),
    };
    change.transaction.execute(update).await?;
    change.commit().await?;
    Ok(Empty {})
}
