//! The smallest valid form of each record. A test overrides the fields that it is about.

use super::{Json, Value, json, unique};

pub fn declared(text: &str) -> Value {
    json!({"text": text, "basis": "declared", "evidence": []})
}

pub fn verified(text: &str, citation: &Value) -> Value {
    json!({"text": text, "basis": "verified", "evidence": [citation]})
}

pub fn cite(source_id: &str) -> Value {
    json!({"kind": "source", "source_ref": {"name": "content", "source_id": source_id}})
}

pub fn revision(number: i64) -> Value {
    json!({"family": "handoff", "artifact_id": "handoff", "revision": number})
}

pub fn work(objective: &str) -> Value {
    json!({
        "objective": objective, "state": [declared("The parser is written")], "disposition": "continuable",
        "next_action": declared("Run the tests"), "omissions": [],
    })
}

pub fn work_that_is(disposition: &str, objective: &str) -> Value {
    work(objective).with(json!({"disposition": disposition}))
}

/// Handoff content with a statement for each citation.
pub fn draft(objective: &str, citations: &[&Value]) -> Value {
    let state: Value = citations
        .iter()
        .map(|citation| json!({"text": "Seen", "citations": [citation]}))
        .collect();
    json!({"objective": objective, "state": state, "disposition": "continuable", "next_action": null, "omissions": []})
}

pub fn contract(objective: &str) -> Value {
    json!({"objective": objective, "in_scope": ["The parser"], "completion_criteria": ["The tests pass"]})
}

pub fn acceptance(revision: Value) -> Value {
    json!({
        "source_id": unique(), "receiver": "codex", "status": "accepted", "selection": "exact", "revision": revision,
        "receiver_checks": {"live_state": "confirmed", "capability": "confirmed", "authorization": "confirmed"},
    })
}

/// A Receipt that is not an acceptance.
pub fn objection(status: &str, number: i64) -> Value {
    acceptance(revision(number)).with(json!({"status": status, "receiver_checks": null, "message": "Which branch?"}))
}

pub fn outcome(status: &str, receipt: &Value) -> Value {
    json!({
        "objective": "Fix the parser", "status": status, "summary": "The attempt ended",
        "handoff_receipt_ref": receipt, "observations": [declared("The build ran")],
    })
}

pub fn experience(lesson: &str) -> Value {
    json!({"situation": "A release", "action": "Tried it", "outcome": "It worked", "lesson": lesson})
}

/// An Activity Event that happened at a time that its source reports.
pub fn event(title: &str, occurred_at: &str) -> Value {
    untimed_event(title, "source_reported").with(json!({"occurred_at": occurred_at}))
}

pub fn untimed_event(title: &str, time_basis: &str) -> Value {
    json!({"source": "coding_session", "source_event_id": unique(), "time_basis": time_basis, "title": title})
}

/// The options of a periodic report.
pub fn between(start: &str, end: &str) -> Value {
    json!({"report_kind": "periodic", "period": {"preset": "custom", "start": start, "end": end, "timezone": "UTC"}})
}

pub fn binding_key(external_id: &str) -> Value {
    json!({"integration": "codex", "kind": "session", "external_id": external_id})
}
