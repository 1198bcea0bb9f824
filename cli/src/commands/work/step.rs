//! Presenting what a step of the loop did, or why it was refused.

use powercontext_model::{Code, Error, Result};
use powercontext_proto::{ArtifactRef, Scope, WorkStep};
use serde_json::{Value, json};

use super::words;
use crate::{
    output::Output,
    session::{Interface, Session},
};

/// The fields of a step that every command of the loop prints as JSON.
const COMMON_FIELDS: [&str; 9] = [
    "created",
    "revision",
    "reference",
    "standing",
    "since",
    "waiting_on",
    "position",
    "author",
    "recorded_at",
];

/// The service names the request's fields, which are also the tools'. A shell needs the flag.
pub fn advise(session: &Session<'_>, mut error: Error) -> Error {
    let details = error.details.clone().unwrap_or_default();
    let head = details["current_revision"].as_i64();
    let advice = match (error.code, head) {
        (Code::RevisionConflict, Some(head)) => {
            format!("Read it with `powercontext resume`, then run this again with `--after {head}`.")
        }
        (Code::WorkHeld, _) => "To take it from them, run this again with `--take-over`.".into(),
        _ => return error,
    };
    if let (Interface::Shell, Some(problem)) = (session.caller.interface, details["problem"].as_str()) {
        error.message = format!("{problem} {advice}");
    }
    match head {
        // Scripts written for 0.1.0 read a whole reference here.
        Some(head) if error.code == Code::RevisionConflict => {
            error.with(json!({"current_revision": ArtifactRef::handoff(head)}))
        }
        _ => error,
    }
}

/// `said` is what the step did, and `details` its own JSON fields. Both are followed by where the work now stands.
pub fn output(scope: &Scope, step: &WorkStep, said: String, mut details: Value) -> Result<Output> {
    let standing = words::standing(step.standing(), None, step.waiting_on.as_deref());
    let text = if step.created {
        format!("{said}\nStanding: {standing}.")
    } else {
        format!("{said}\nThis was recorded already, so nothing changed. Standing: {standing}.")
    };
    let step = json!(step);
    for field in COMMON_FIELDS {
        if details.get(field).is_none() {
            details[field] = step[field].clone();
        }
    }
    Output::about(scope, text, details)
}
