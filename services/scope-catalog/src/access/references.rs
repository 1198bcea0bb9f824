//! Keeping the ids of closed Scopes out of the Context References that a principal is shown.
//!
//! The gateway cannot do this, because a report reaches it already written and digested.

use std::collections::HashSet;

use powercontext_db::Connection;
use powercontext_model::{Result, request};
use powercontext_proto::{Action, Catalog, CatalogPeriod, CatalogRevisions, FoundScopes, Scope, ScopePage};

use super::store::callers_rights;
use crate::Service;

/// A reply that holds Scopes.
pub trait HoldsScopes {
    fn scopes(&mut self) -> Vec<&mut Scope>;
}

impl HoldsScopes for Scope {
    fn scopes(&mut self) -> Vec<&mut Scope> {
        vec![self]
    }
}

impl HoldsScopes for ScopePage {
    fn scopes(&mut self) -> Vec<&mut Scope> {
        self.items.iter_mut().collect()
    }
}

impl HoldsScopes for FoundScopes {
    fn scopes(&mut self) -> Vec<&mut Scope> {
        self.items.iter_mut().flat_map(|found| &mut found.scope).collect()
    }
}

impl HoldsScopes for Catalog {
    fn scopes(&mut self) -> Vec<&mut Scope> {
        self.entries.iter_mut().flat_map(|entry| &mut entry.scope).collect()
    }
}

impl HoldsScopes for CatalogPeriod {
    fn scopes(&mut self) -> Vec<&mut Scope> {
        let entries = [&mut self.at_start, &mut self.changed, &mut self.at_end];
        entries
            .into_iter()
            .flatten()
            .flat_map(|entry| &mut entry.scope)
            .collect()
    }
}

impl HoldsScopes for CatalogRevisions {
    fn scopes(&mut self) -> Vec<&mut Scope> {
        self.revisions
            .iter_mut()
            .flat_map(|revision| &mut revision.scope)
            .collect()
    }
}

/// Takes the references that the caller may not read out of a reply.
pub async fn hide_closed<Reply: HoldsScopes>(service: &Service, mut reply: Reply) -> Result<Reply> {
    if request::principal().is_none() {
        return Ok(reply);
    }
    let scopes = reply.scopes();
    // The reply's own Scopes are readable, and most references name one of them.
    let shown: HashSet<_> = scopes.iter().map(|scope| &scope.scope_id).collect();
    let references = scopes.iter().flat_map(|scope| &scope.context_references);
    let others: HashSet<_> = references.filter(|id| !shown.contains(id)).cloned().collect();
    if others.is_empty() {
        return Ok(reply);
    }
    let closed = closed_among(service, &mut service.db.read().await?, others).await?;
    for scope in scopes {
        scope.context_references.retain(|id| !closed.contains(id));
    }
    Ok(reply)
}

/// Those of the Scopes that the caller may not read.
pub async fn closed_among(
    service: &Service,
    connection: &mut Connection,
    mut scope_ids: HashSet<String>,
) -> Result<HashSet<String>> {
    let now = service.clock.now();
    let rights = callers_rights(connection, now).await?;
    scope_ids.retain(|id| !rights.allows(Action::Read, [id.as_str()], now));
    if scope_ids.is_empty() {
        return Ok(scope_ids);
    }
    let tree = service.tree_around(connection, &scope_ids).await?;
    let is_readable = |node| rights.allows(Action::Read, tree.lineage_ids(node), now);
    scope_ids.retain(|id| !tree.find(id).is_some_and(is_readable));
    Ok(scope_ids)
}
