//! The audit log: recording refusals, and reading it.

use std::collections::HashSet;

use powercontext_db::{Connection, sql};
use powercontext_model::{Result, page::Page};
use powercontext_proto::{AuditEvent, AuditEventPage, AuditKind, Empty, ListAuditEventsRequest, RecordRefusalRequest};

use super::store::Ledger;
use crate::Service;

/// How many events one statement reads while a page is being filled.
const STEP: i64 = 500;

pub async fn record_refusal(service: &Service, request: RecordRefusalRequest) -> Result<Empty> {
    let event = AuditEvent {
        kind: AuditKind::Refused.into(),
        actor: Some(request.name),
        action: request.action,
        scope_id: request.scope_id,
        ..Default::default()
    };
    let mut change = service.change().await?;
    Ledger::open(&mut change, &request.operation)
        .await?
        .append(event)
        .await?;
    change.commit().await?;
    Ok(Empty {})
}

#[derive(Clone, Copy)]
pub(super) enum Order {
    OldestFirst,
    NewestFirst,
}

/// Reads the log from a page's cursor, and keeps the events that are wanted until the page is full.
pub(super) async fn read_page(
    connection: &mut Connection,
    page: &Page,
    order: Order,
    is_wanted: impl Fn(&AuditEvent) -> bool,
) -> Result<(Vec<AuditEvent>, Option<String>)> {
    let mut last = page.after_number()?;
    let mut events = Vec::new();
    while events.len() <= page.limit {
        let query = match order {
            Order::OldestFirst => sql!(
                "SELECT body FROM audit_events WHERE event_number > ? ORDER BY event_number LIMIT ?",
                last.unwrap_or(0),
                STEP
            ),
            Order::NewestFirst => sql!(
                "SELECT body FROM audit_events WHERE event_number < ? ORDER BY event_number DESC LIMIT ?",
                last.unwrap_or(i64::MAX),
                STEP
            ),
        };
        let step: Vec<AuditEvent> = connection.all(query, |row| row.message("body")).await?;
        let Some(end) = step.last() else { break };
        last = Some(end.number);
        events.extend(step.into_iter().filter(&is_wanted));
    }
    let next_cursor = page.finish(&mut events, |event| event.number);
    Ok((events, next_cursor))
}

pub async fn list(service: &Service, request: ListAuditEventsRequest) -> Result<AuditEventPage> {
    let listing = format!("audit {:?} {:?}", request.scope_id, request.name);
    let page = Page::new(listing, request.limit, request.cursor.as_deref())?;
    let mut connection = service.db.for_reports().read().await?;
    let mut subtree = None;
    if let Some(scope_id) = &request.scope_id {
        let tree = service.tree(&mut connection).await?;
        let nodes = tree.subtree(tree.get("scope_id", scope_id)?);
        subtree = Some(HashSet::<_>::from_iter(
            nodes.iter().map(|node| node.scope.scope_id.clone()),
        ));
    }
    let is_wanted = |event: &AuditEvent| {
        let concerns_name = request.name.is_none() || request.name == event.actor || request.name == event.name;
        concerns_name && subtree.as_ref().is_none_or(|ids| ids.contains(event.scope_id()))
    };
    let (items, next_cursor) = read_page(&mut connection, &page, Order::NewestFirst, is_wanted).await?;
    Ok(AuditEventPage { items, next_cursor })
}
