//! Making citations follow the records that get a new name: 0.1.0's memory entries, and Sources of other types.

use std::collections::HashMap;

use powercontext_proto::Source;
use serde_json::{Value, json};

pub const MEMORY: &str = "atomic-memory";

/// The id of a Source here, where all Sources are of one type.
pub fn source_id(source_type: &str, source_id: &str) -> String {
    match source_type {
        Source::SOURCE_TYPE => source_id.into(),
        _ => format!("{source_type}:{source_id}"),
    }
}

/// The revision that each version of a Scope's memory entries becomes, by `entry_version_id`.
#[derive(Default)]
pub struct Citations(pub HashMap<String, i64>);

impl Citations {
    /// Rewrites the citations anywhere in a Handoff or a Work record, and says whether there were any to rewrite.
    pub fn rewrite(&self, value: &mut Value) -> bool {
        if let Some(replacement) = self.replacement(value) {
            *value = replacement;
            return true;
        }
        let mut changed = false;
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| changed |= self.rewrite(item)),
            Value::Object(members) => members.values_mut().for_each(|member| changed |= self.rewrite(member)),
            _ => {}
        }
        changed
    }

    fn replacement(&self, value: &Value) -> Option<Value> {
        let memory = |id: &Value, revision: Value| json!({"family": MEMORY, "artifact_id": id, "revision": revision});
        if let Some(entry) = value.get("memory_citation") {
            let reference = match self.0.get(entry["entry_version_id"].as_str()?) {
                Some(revision) => memory(&entry["entry_id"], (*revision).into()),
                None => self.replacement(&entry["memory_ref"])?,
            };
            return Some(json!({"kind": "artifact", "artifact_ref": reference}));
        }
        // A Scope's memory as a whole has no counterpart. The citation stays well formed, and shows as unavailable.
        if value["family"] == "memory" {
            return Some(memory(&value["artifact_id"], value["revision"].clone()));
        }
        let source_type = value["source_type"]
            .as_str()
            .filter(|name| *name != Source::SOURCE_TYPE)?;
        Some(
            json!({"source_type": Source::SOURCE_TYPE, "source_id": source_id(source_type, value["source_id"].as_str()?)}),
        )
    }
}
