//! How large a report may be. A larger one is refused, and never cut; each refusal names something that helps.

use powercontext_model::{Code, Error, Result};
use serde_json::json;

pub const MOST_SCOPES: usize = 5000;
/// How many Scopes may be read to find those that a filter selects.
pub const MOST_CANDIDATES: usize = 50_000;
pub const MOST_EVENTS: i64 = 20_000;
pub const MOST_BYTES: usize = 10 << 20;
const MOST_WORK_RECORDS: i64 = 50_000;

/// A Scope with a Handoff takes about this much.
pub const SCOPE_BYTES: usize = 2000;
/// An event or a Work record takes about this much.
const EVENT_BYTES: usize = 600;

fn too_large(reason: &str, estimated_bytes: usize, selected_scopes: usize) -> Error {
    let details = json!({"estimated_bytes": estimated_bytes, "selected_scopes": selected_scopes});
    Code::HandoffReportTooLarge
        .error(format!("The report {reason}."))
        .with(details)
}

/// Whether the request is one that leaves out finished work already.
#[derive(Clone, Copy, PartialEq)]
pub enum Breadth {
    Everything,
    Narrowed,
}

pub fn check_scopes(count: usize, most: usize, breadth: Breadth) -> Result<()> {
    if count <= most {
        return Ok(());
    }
    let reason = match breadth {
        Breadth::Everything => {
            "selects over 5,000 Scopes. Ask for the detail brief, keep to open work with filters.standings, or select a subtree"
        }
        Breadth::Narrowed => {
            "selects over 5,000 Scopes even so. Select a subtree, take a shorter period, or name fewer standings with filters.standings"
        }
    };
    Err(too_large(reason, count * SCOPE_BYTES, count))
}

pub fn check_listed_events(count: i64, scopes: usize) -> Result<()> {
    if count <= MOST_EVENTS {
        return Ok(());
    }
    let reason = "selects over 20,000 events. Take a shorter period, filter by source, or ask for the detail summary";
    Err(too_large(reason, (count as usize).saturating_mul(EVENT_BYTES), scopes).with(json!({"selected_events": count})))
}

pub fn check_work_records(count: i64, scopes: usize) -> Result<()> {
    if count <= MOST_WORK_RECORDS {
        return Ok(());
    }
    let reason = "selects over 50,000 Work records. Take a shorter period, or select a subtree";
    Err(too_large(reason, (count as usize).saturating_mul(EVENT_BYTES), scopes))
}

pub fn check_bytes(bytes: usize, scopes: usize) -> Result<()> {
    if bytes <= MOST_BYTES {
        return Ok(());
    }
    let reason = "is over 10 MiB. Ask for the detail summary or the detail brief, or select a subtree";
    Err(too_large(reason, bytes, scopes))
}
