//! Redaction reaches every service, and continuity may call none on the report side, so the gateway leads the job.
//!
//! Each step can be repeated, so a job that was cut off is resumed from its cursor or simply run again.

use std::time::{Duration, Instant};

use powercontext_model::{Result, page::Page, redaction, request};
use powercontext_proto::{
    Check, RedactRequest, Redacted, RefreshSearchIndexRequest, ResolveCatalogRequest, ScopeSelection,
};
use powercontext_rpc::call;

use crate::Gateway;

const SCOPES_AT_ONCE: usize = 200;
/// After this long, a request returns a cursor instead of beginning another step.
const TIME_BUDGET: Duration = Duration::from_secs(5);

/// `send` makes the call to continuity.
pub async fn everywhere<F: Future<Output = Result<Redacted>>>(
    gateway: &Gateway,
    mut request: RedactRequest,
    send: impl Fn(RedactRequest) -> F,
) -> Result<Redacted> {
    let began = Instant::now();
    request.check()?;
    let name = request::principal().or(request.author.take().map(|author| author.name));
    let mark = redaction::mark(
        &request.text,
        name.as_deref(),
        powercontext_model::Clock::default().now(),
    )?;
    let scope_ids = subtree(gateway, &request.scope_id).await?;
    let page = Page::new(format!("redact {}", request.scope_id), None, request.cursor.as_deref())?;
    let step = async |scope_ids: &[String], is_last_step| {
        let step = RedactRequest {
            scope_ids: scope_ids.to_vec(),
            mark: mark.clone(),
            is_last_step,
            ..request.clone()
        };
        let mut records = send(step.clone()).await?.records;
        records += call!(gateway.catalog, redact_catalog(step.clone())).await?.records;
        if gateway.reports.is_some() {
            records += call!(gateway.activity()?, redact_activity(step)).await?.records;
        }
        Ok::<_, powercontext_model::Error>(records)
    };

    let mut redacted = Redacted {
        mark: mark.clone(),
        ..Default::default()
    };
    let mut done_through = page.after_text();
    for chunk in scope_ids[scope_ids.partition_point(|id| id.as_str() <= done_through)..].chunks(SCOPES_AT_ONCE) {
        redacted.records += step(chunk, false).await?;
        done_through = &chunk[chunk.len() - 1];
        if began.elapsed() > TIME_BUDGET {
            redacted.next_cursor = Some(page.cursor(done_through));
            return Ok(redacted);
        }
    }
    redacted.records += step(&scope_ids, true).await?;
    if gateway.reports.is_some() {
        let refresh = RefreshSearchIndexRequest { erase_deleted: true };
        if call!(gateway.handoffs()?, refresh_search_index(refresh)).await?.behind {
            redacted.next_cursor = Some(page.cursor(done_through));
        }
    }
    Ok(redacted)
}

/// By ascending id.
async fn subtree(gateway: &Gateway, scope_id: &str) -> Result<Vec<String>> {
    let request = ResolveCatalogRequest {
        selection: Some(ScopeSelection::subtree(scope_id)),
        include_archived: true,
        ..Default::default()
    };
    let entries = call!(gateway.catalog, resolve_catalog(request)).await?.entries;
    let mut scope_ids: Vec<_> = entries
        .into_iter()
        .filter_map(|entry| Some(entry.scope?.scope_id))
        .collect();
    scope_ids.sort();
    Ok(scope_ids)
}
