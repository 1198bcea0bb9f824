//! A project's Scopes, and whether it is arriving in this store or has left it.

use powercontext_db::{Connection, Row, sql};
use powercontext_model::{Error, Result, parcel};
use powercontext_proto::{MoveState, Scope};

use crate::tree::Tree;

/// A row of `project_moves`.
pub struct MoveRow {
    pub arrival: Option<MoveState>,
    /// `None` for the operator.
    pub mover: Option<String>,
    pub moved_to: Option<String>,
}

impl MoveRow {
    pub async fn of(connection: &mut Connection, scope_id: &str) -> Result<Option<Self>> {
        let query = sql!(
            "SELECT arrival, mover, moved_to FROM project_moves WHERE scope_id = ?",
            scope_id
        );
        let read = |row: &Row| {
            let arrival = MoveState::try_from(row.int("arrival")? as i32).map_err(Error::internal)?;
            Ok(Self {
                arrival: (arrival != MoveState::Unspecified).then_some(arrival),
                mover: Some(row.text("mover")?).filter(|name| !name.is_empty()),
                moved_to: row.optional_text("moved_to")?,
            })
        };
        connection.optional(query, read).await
    }

    pub fn state(&self) -> Option<MoveState> {
        match self.moved_to {
            Some(_) => Some(MoveState::Left),
            None => self.arrival,
        }
    }
}

/// The ids of a project's Scopes, ascending.
pub fn members(tree: &Tree, project_id: &str) -> Result<Vec<String>> {
    let project = tree.get("scope_id", project_id)?;
    if project.scope.parent_scope_id.is_some() {
        return Err(Error::invalid("scope_id", "must name a top-level Scope"));
    }
    let nodes = tree.subtree(project).into_iter();
    let mut scope_ids: Vec<_> = nodes.map(|node| node.scope.scope_id.clone()).collect();
    scope_ids.sort();
    Ok(scope_ids)
}

/// Refuses a change to a Scope that is in a project that has left, or that would put it into one.
pub async fn check_open(transaction: &mut Connection, tree: &Tree, scope: &Scope) -> Result<()> {
    let places = [Some(&scope.scope_id), scope.parent_scope_id.as_ref()];
    let nodes = places.into_iter().flatten().filter_map(|id| tree.find(id));
    let mut roots: Vec<_> = nodes.filter_map(|node| tree.lineage_ids(node).last()).collect();
    roots.dedup();
    for root in roots {
        if let Some(url) = MoveRow::of(transaction, root).await?.and_then(|row| row.moved_to) {
            return Err(parcel::moved(&url));
        }
    }
    Ok(())
}
