//! Taking in a project's catalog, which begins its arrival. It can add to no project but that one.

use std::collections::HashMap;

use powercontext_db::sql;
use powercontext_model::{
    Code, Error, Result,
    parcel::{self, check_showable, malformed},
    request, secret,
};
use powercontext_proto::{CatalogRevision, Check, Empty, ImportParcelRequest, MoveState, WorkspaceBinding};

use super::export::{MovedCatalog, history};
use crate::{
    Service,
    access::grants,
    import::{add_binding, add_workspace},
    profiles,
    projects::{MoveRow, members},
    store::Change,
    tree::{Node, Tree},
    workspaces,
};

pub async fn catalog(service: &Service, request: ImportParcelRequest) -> Result<Empty> {
    let project_id = &request.scope_id;
    let moved: MovedCatalog = parcel::decode(&request.content)?;
    let scope_ids = check_history(project_id, &moved.revisions)?;
    let is_inside = |id: &String| scope_ids.binary_search(id).is_ok();

    let mut change = service.change().await?;
    let tree = service.tree(&mut change.transaction).await?;
    let arrived = earlier_attempt(&mut change, &tree, project_id).await?;
    let is_foreign = |id: &&String| tree.find(id).is_some() && arrived.binary_search(id).is_err();
    if let Some(scope_id) = scope_ids.iter().find(is_foreign) {
        return Err(conflict(scope_id));
    }
    let known = history(&mut change.transaction, &arrived).await?;
    let Some(new) = moved.revisions.strip_prefix(&known[..]) else {
        return Err(conflict(project_id));
    };
    append(&mut change, new).await?;
    for binding in moved.bindings.into_iter().filter(|it| is_inside(&it.scope_id)) {
        binding.clone().check()?;
        add_binding(&mut change, binding).await?;
    }
    for workspace in moved.workspaces.into_iter().filter(|it| is_inside(&it.scope_id)) {
        check_is_free(&mut change, &workspace, is_inside).await?;
        check_showable(&workspace)?;
        add_workspace(&mut change, workspace).await?;
    }
    if arrived.is_empty() {
        let begin = sql!(
            "INSERT INTO project_moves (scope_id, arrival, mover) VALUES (?, ?, ?)",
            project_id,
            MoveState::Arriving as i64,
            request::principal().unwrap_or_default()
        );
        change.transaction.execute(begin).await?;
        grants::make_caller_admin(&mut change, "import_project_catalog", project_id).await?;
    }
    change.commit().await?;
    Ok(Empty {})
}

fn conflict(scope_id: &str) -> Error {
    Code::ImportConflict.error(format!(
        "The receiving store already holds something else under the id {scope_id}."
    ))
}

/// The Scopes that this caller's unfinished move of the project has brought in, by ascending id.
async fn earlier_attempt(change: &mut Change, tree: &Tree, project_id: &str) -> Result<Vec<String>> {
    let caller = request::principal();
    match MoveRow::of(&mut change.transaction, project_id).await? {
        None => Ok(Vec::new()),
        Some(row) if row.state() == Some(MoveState::Arriving) && (caller.is_none() || caller == row.mover) => {
            members(tree, project_id)
        }
        Some(_) => Err(conflict(project_id)),
    }
}

/// Sees that the revisions refer only to each other, never make a cycle, and end as one tree beneath the project.
/// Returns the ids of their Scopes, ascending.
fn check_history(project_id: &str, revisions: &[CatalogRevision]) -> Result<Vec<String>> {
    let mut parents: HashMap<&str, Option<&str>> = HashMap::new();
    let mut referred_to = Vec::new();
    for revision in revisions {
        let (Some(scope), Some(profile)) = (&revision.scope, &revision.profile) else {
            return Err(malformed());
        };
        scope.clone().check()?;
        profiles::normalized(profile.clone())?.check()?;
        let parent = scope.parent_scope_id.as_deref();
        let mut above = std::iter::successors(parent, |id| *parents.get(id)?);
        if profile.scope_id != scope.scope_id || above.any(|id| id == scope.scope_id) {
            return Err(malformed());
        }
        parents.insert(&scope.scope_id, parent);
        referred_to.extend(scope.parent_scope_id.iter().chain(&scope.context_references));
    }
    let roots = parents.iter().filter(|(_, parent)| parent.is_none());
    if !roots.map(|(id, _)| *id).eq([project_id])
        || !referred_to.iter().all(|id| parents.contains_key(id.as_str()))
        || !revisions.is_sorted_by_key(|revision| revision.effective_at)
        || revisions.iter().any(|revision| revision.effective_at < 0)
    {
        return Err(Error::invalid("content", "must hold one whole project, and no other"));
    }
    let mut scope_ids: Vec<_> = parents.into_keys().map(str::to_owned).collect();
    scope_ids.sort();
    Ok(scope_ids)
}

async fn append(change: &mut Change, revisions: &[CatalogRevision]) -> Result<()> {
    let last_before = change.revision;
    for revision in revisions {
        check_showable(revision)?;
        secret::refuse(&mut revision.clone())?;
        let Node { scope, profile, .. } = revision.clone().into();
        change.append(&scope, &profile, revision.effective_at).await?;
    }
    let date = sql!(
        "UPDATE scope_revisions SET dated_at = effective_at, effective_at = ? WHERE revision > ? AND effective_at > 0",
        change.effective_at,
        last_before
    );
    change.transaction.execute(date).await?;
    Ok(())
}

async fn check_is_free(
    change: &mut Change,
    workspace: &WorkspaceBinding,
    is_inside: impl Fn(&String) -> bool,
) -> Result<()> {
    let id = &workspace.workspace_instance_id;
    match workspaces::record(&mut change.transaction, id).await? {
        Some(there) if !is_inside(&there.scope_id) => Err(Code::ImportConflict.error(format!(
            "The checkout {id} already belongs to another project in this store."
        ))),
        _ => Ok(()),
    }
}
