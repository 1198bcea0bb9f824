//! Creating, reading, updating and listing Scopes.

use std::collections::HashSet;

use powercontext_db::sql;
use powercontext_model::{Code, Error, Result, digest, ids, page::Page, redaction, request};
use powercontext_proto::{
    BindingKey, CreateScopeRequest, Empty, ExternalReference, GetScopeRequest, ListScopesRequest, QueryField, Scope,
    ScopePage, ServerId, UpdateScopeRequest,
};
use serde_json::json;

use crate::{
    Service,
    access::{grants, references},
    bindings, profiles, projects,
    store::{self, Change},
};

pub async fn create(service: &Service, mut request: CreateScopeRequest) -> Result<Scope> {
    request.context_references.sort();
    let scope = Scope {
        scope_id: ids::base32("scp_"),
        title: request.title,
        summary: request.summary,
        parent_scope_id: request.parent_scope_id,
        context_references: request.context_references,
        external_references: request.external_references,
        version: 1,
    };
    // At the top each principal has keys of their own, or a guessed key would return someone else's project.
    let key = match (request::principal(), &scope.parent_scope_id) {
        (Some(name), None) => digest::hex_key(&[name.as_bytes(), request.idempotency_key.as_bytes()]),
        _ => request.idempotency_key,
    };
    let mut change = service.change().await?;
    if let Some(first) = change.created_by(&key).await? {
        let repeated = Scope {
            scope_id: first.scope_id.clone(),
            version: first.version,
            ..scope
        };
        if !redaction::is_same(&first, &repeated) {
            return Err(
                Code::ScopeIdempotencyConflict.at("idempotency_key", "already created a Scope with other parameters")
            );
        }
        return Ok(store::get(&mut change.transaction, "idempotency_key", &first.scope_id)
            .await?
            .scope);
    }
    check_place(service, &mut change, &scope).await?;
    change
        .append(&scope, &profiles::unset(&scope), change.effective_at)
        .await?;
    change.claim_key(&key).await?;
    if scope.parent_scope_id.is_none() {
        grants::make_caller_admin(&mut change, "create_scope", &scope.scope_id).await?;
    }
    change.commit().await?;
    Ok(scope)
}

/// Checks the Scope's links, and that it neither is in a project that has left nor would join one.
async fn check_place(service: &Service, change: &mut Change, scope: &Scope) -> Result<()> {
    let mut linked = vec![&scope.scope_id];
    linked.extend(scope.parent_scope_id.iter().chain(&scope.context_references));
    let tree = service.tree_around(&mut change.transaction, linked).await?;
    tree.check_relationships(scope)?;
    projects::check_open(&mut change.transaction, &tree, scope).await
}

pub async fn get(service: &Service, request: GetScopeRequest) -> Result<Scope> {
    Ok(store::get(&mut service.db.read().await?, "scope_id", &request.scope_id)
        .await?
        .scope)
}

pub async fn update(service: &Service, mut request: UpdateScopeRequest) -> Result<Scope> {
    let mut change = service.change().await?;
    let current = store::get(&mut change.transaction, "scope_id", &request.scope_id).await?;
    let version = current.scope.version;
    if version != request.expected_version {
        let error =
            Code::ScopeVersionConflict.error(format!("expected_version is stale: the Scope is at version {version}"));
        return Err(error.with(json!({"expected_version": request.expected_version, "current_version": version})));
    }
    // The caller was not shown the references that are closed to them, so leaving one out does not remove it.
    let before = current.scope.context_references.iter().cloned().collect();
    let unseen = references::closed_among(service, &mut change.transaction, before).await?;
    request.context_references.extend(unseen);
    request.context_references.sort();
    request.context_references.dedup();
    let scope = Scope {
        scope_id: request.scope_id,
        title: request.title,
        summary: request.summary,
        parent_scope_id: request.parent_scope_id,
        context_references: request.context_references,
        external_references: request.external_references,
        version: version + 1,
    };
    check_place(service, &mut change, &scope).await?;
    change.append(&scope, &current.profile, change.effective_at).await?;
    if scope.parent_scope_id.is_none() && current.scope.parent_scope_id.is_some() {
        grants::make_caller_admin(&mut change, "update_scope", &scope.scope_id).await?;
    }
    change.commit().await?;
    Ok(scope)
}

pub async fn list(service: &Service, mut request: ListScopesRequest) -> Result<ScopePage> {
    if request.query.is_some() != request.query_field.is_some() {
        return Err(Error::invalid("query", "must be given together with query_field"));
    }
    let visibility = request.visibility.take();
    let paged = request != ListScopesRequest::default();
    let (limit, cursor) = (request.limit.take(), request.cursor.take());
    let page = Page::new(format!("{request:?}"), limit, cursor.as_deref())?;

    let mut connection = service.db.read().await?;
    let by_binding = request.query_field() == QueryField::BindingExternalId
        || request.binding_integration.is_some()
        || request.binding_kind.is_some();
    let mut bound = HashSet::new();
    if by_binding {
        let matching = bindings::all(&mut connection)
            .await?
            .into_iter()
            .filter(|(key, _)| binding_matches(&request, key));
        bound.extend(matching.map(|(_, scope_id)| scope_id));
    }
    let tree = service.tree(&mut connection).await?;
    let matching = tree
        .visible_nodes(visibility.as_ref())
        .into_iter()
        .map(|node| &node.scope)
        .filter(|scope| {
            scope.scope_id.as_str() > page.after_text()
                && (!by_binding || bound.contains(&scope.scope_id))
                && scope_matches(&request, scope)
        });
    if !paged {
        return Ok(ScopePage {
            items: matching.cloned().collect(),
            next_cursor: None,
        });
    }
    let mut items = matching.take(page.limit + 1).cloned().collect();
    let next_cursor = page.finish(&mut items, |scope: &Scope| scope.scope_id.clone());
    Ok(ScopePage { items, next_cursor })
}

fn allows(filter: &Option<String>, value: &str) -> bool {
    filter.as_ref().is_none_or(|wanted| wanted == value)
}

fn finds(request: &ListScopesRequest, field: QueryField, text: &str) -> bool {
    request.query_field() != field || text.contains(request.query())
}

fn binding_matches(request: &ListScopesRequest, key: &BindingKey) -> bool {
    allows(&request.binding_integration, &key.integration)
        && allows(&request.binding_kind, &key.kind)
        && finds(request, QueryField::BindingExternalId, &key.external_id)
}

fn scope_matches(request: &ListScopesRequest, scope: &Scope) -> bool {
    let by_reference =
        request.external_reference_kind.is_some() || request.query_field() == QueryField::ExternalReferenceValue;
    let reference_matches = |reference: &ExternalReference| {
        allows(&request.external_reference_kind, &reference.kind)
            && finds(request, QueryField::ExternalReferenceValue, &reference.value)
    };
    allows(&request.parent_scope_id, scope.parent_scope_id())
        && finds(request, QueryField::ScopeId, &scope.scope_id)
        && finds(request, QueryField::Title, &scope.title)
        && finds(request, QueryField::Summary, &scope.summary)
        && (!by_reference || scope.external_references.iter().any(reference_matches))
}

pub async fn server_id(service: &Service, _: Empty) -> Result<ServerId> {
    let stored = service
        .db
        .read()
        .await?
        .optional(sql!("SELECT server_id FROM catalog"), |row| row.text("server_id"))
        .await?;
    if let Some(server_id) = stored {
        return Ok(ServerId { server_id });
    }
    let change = service.change().await?;
    let server_id = change.server_id.clone();
    change.commit().await?;
    Ok(ServerId { server_id })
}
