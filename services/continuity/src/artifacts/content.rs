//! What each family's content is.

use powercontext_model::{Error, Result, digest, json};
use powercontext_proto::{ArtifactRef, Experience, HANDOFF, Memory, MemoryRecord, Skill, StoredRevision};
use serde_json::Value;

pub const MEMORY: &str = "atomic-memory";
pub const EXPERIENCE: &str = "experience";
pub const SKILL: &str = "skill";

pub fn check_family(field: &str, family: &str) -> Result<()> {
    match family {
        MEMORY | EXPERIENCE | SKILL | HANDOFF => Ok(()),
        _ => Err(Error::invalid(
            field,
            "must be atomic-memory, experience, skill or handoff",
        )),
    }
}

/// Checks content that a caller writes, and returns the JSON to store.
pub fn checked(family: &str, content: &str) -> Result<String> {
    let given = json::free_form("content", content)?;
    match family {
        MEMORY => match json::message::<Memory>("content", content)? {
            Memory { creation: Some(_), .. } => Err(Error::invalid("content.creation", "must be null")),
            memory => json::write(&memory),
        },
        EXPERIENCE => json::write(&json::message::<Experience>("content", content)?),
        SKILL => json::message::<Skill>("content", content).map(|_| given.to_string()),
        _ => Err(Error::invalid(
            "family",
            "must be atomic-memory, experience or skill; a Handoff's revisions come from commit alone",
        )),
    }
}

pub fn as_json(stored: &StoredRevision) -> Result<Value> {
    match &stored.handoff {
        Some(handoff) => serde_json::to_value(handoff),
        None => serde_json::from_str(&stored.content),
    }
    .map_err(Error::internal)
}

pub fn digest(stored: &StoredRevision) -> Result<String> {
    stored
        .handoff
        .as_ref()
        .map_or_else(|| digest::of_json(&as_json(stored)?), digest::of_message)
}

/// Prepared context holds memory and experience. Handoffs and Work records never enter it by themselves.
pub fn is_searchable(family: &str) -> bool {
    matches!(family, MEMORY | EXPERIENCE)
}

/// A memory or an experience as plain text.
pub fn text(family: &str, stored: &StoredRevision) -> Result<String> {
    let content = as_json(stored)?;
    // Imported content is stored as it came, and may lack a part.
    let part = |name: &str| content[name].as_str().unwrap_or_default();
    Ok(match family {
        MEMORY => part("text").into(),
        _ => format!(
            "Situation: {}\nAction: {}\nOutcome: {}\nLesson: {}",
            part("situation"),
            part("action"),
            part("outcome"),
            part("lesson")
        ),
    })
}

pub fn memory_kind(stored: &StoredRevision) -> Result<String> {
    Ok(as_json(stored)?["kind"].as_str().unwrap_or("note").into())
}

pub fn memory_record(reference: ArtifactRef, stored: &StoredRevision, state: &str) -> Result<MemoryRecord> {
    Ok(MemoryRecord {
        artifact: Some(reference),
        kind: memory_kind(stored)?,
        text: text(MEMORY, stored)?,
        state: state.into(),
        ..Default::default()
    })
}
