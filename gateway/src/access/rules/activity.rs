//! Adapters and their scans.

use powercontext_model::Result;
use powercontext_proto::{Action, AdapterKey};

use crate::access::{Check, policy::Place};

/// An adapter credits any Scope of its repository's tree, and none outside it.
pub async fn contribute_to_tree(check: &Check<'_>, adapter: &mut Option<AdapterKey>) -> Result<()> {
    check.require_unbound()?;
    let scope_id = adapter.as_ref().map_or("", |key| &key.scope_id);
    check
        .require(Action::Contribute, "adapter.scope_id", Place::Subtree(scope_id))
        .await
}

/// A sync only brings up to date what a reader is about to see.
pub async fn read_if_named(check: &Check<'_>, scope_id: &mut Option<String>) -> Result<()> {
    match scope_id {
        Some(scope_id) => check.require_read("scope_id", scope_id).await,
        None => Ok(()),
    }
}
