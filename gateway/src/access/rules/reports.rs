//! Reports. An envelope is the caller's own text, so every Scope that it names is checked again.

use std::collections::HashSet;

use powercontext_model::Result;
use powercontext_proto::{CompareRequest, ExactSelection, ReportRequest, ScopeSelection};

use super::common::select;
use crate::access::Check;

async fn read_envelope(check: &Check<'_>, field: &str, envelope: &Option<ExactSelection>) -> Result<()> {
    let Some(envelope) = envelope else { return Ok(()) };
    if check.is_unlimited() {
        return Ok(());
    }
    for entry in &envelope.entries {
        check.require_read(field, &entry.scope_id).await?;
    }
    // An honest envelope also names the Scopes above its entries, and a report shows nothing else of those.
    let above = check.policy(|policy| {
        let lineages = envelope
            .entries
            .iter()
            .flat_map(|entry| policy.lineage(&entry.scope_id).skip(1));
        lineages.map(str::to_owned).collect::<HashSet<_>>()
    });
    let above = above.await?;
    let roots = envelope.entries.iter().map(|entry| &entry.root_scope_id);
    for scope_id in roots {
        if !above.contains(scope_id) {
            check.require_read(field, scope_id).await?;
        }
    }
    Ok(())
}

/// A bound caller's report covers its subtree unless it selects otherwise.
pub async fn report(check: &Check<'_>, request: &mut ReportRequest) -> Result<()> {
    read_envelope(check, "baseline_selection", &request.baseline_selection).await?;
    if request.exact_selection.is_some() {
        return read_envelope(check, "exact_selection", &request.exact_selection).await;
    }
    if request.selection.is_none() {
        request.selection = check.bound.map(ScopeSelection::subtree);
    }
    select(check, &mut request.selection).await
}

pub async fn compare(check: &Check<'_>, request: &mut CompareRequest) -> Result<()> {
    read_envelope(check, "baseline", &request.baseline).await?;
    read_envelope(check, "end", &request.end).await
}
