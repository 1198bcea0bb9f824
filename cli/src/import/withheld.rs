//! What the original hides, or will hide, and this product could not. It is left out, so that an import makes nothing
//! more visible than it was.

use std::collections::HashSet;

use futures_util::TryStreamExt;
use powercontext_model::Result;
use powercontext_proto::Artifact;
use serde_json::Value;

use super::{
    citations::MEMORY,
    file::{File, Release},
    summary::{Summary, Topic},
};

pub const FORGOTTEN: Topic = Topic::LeftOut(
    "Revisions of forgotten memories",
    "They would be readable here. Citations of them show as unavailable",
);
const FORGOTTEN_SOURCES: Topic = Topic::LeftOut("Sources of forgotten memories", "They repeat the forgotten text");
const EXPIRING: Topic = Topic::LeftOut("Working notes that expire", "A Source here would never expire");
const RULES: Topic = Topic::LeftOut(
    "Access rules in force",
    "Only the server's operator and admins can read the imported Scopes, until `powercontext grant` lets others in",
);

/// The ids of one Scope's forgotten memories.
pub struct Forgotten(HashSet<String>);

impl Forgotten {
    pub async fn read(file: &mut File, scope_id: &str) -> Result<Self> {
        let query = match file.release {
            // The text of a merged memory lives on in the one that it was merged into.
            Release::Scopes => {
                "SELECT artifact_id FROM pc_artifact_heads WHERE scope_id = ? AND family = 'atomic-memory'
                 AND lifecycle_state != 'active' AND merged_into_id IS NULL"
            }
            // A retired entry has no head.
            Release::Projects => {
                "SELECT entry_id FROM pc_memory_entry_versions WHERE scope_id = ?1
                 EXCEPT SELECT entry_id FROM pc_memory_entry_heads WHERE scope_id = ?1"
            }
        };
        let ids = file.rows::<(String,)>(query, scope_id).map_ok(|(id,)| id);
        Ok(Self(ids.try_collect().await?))
    }

    pub fn includes(&self, artifact: &Artifact) -> bool {
        artifact.family == MEMORY && self.0.contains(&artifact.artifact_id)
    }

    /// Why a Source with this stored value is left out, if it is.
    pub fn reason_to_withhold(&self, source: &Value) -> Option<Topic> {
        let made = &source["internal"]["target"];
        if made["family"] == MEMORY && made["artifact_id"].as_str().is_some_and(|id| self.0.contains(id)) {
            return Some(FORGOTTEN_SOURCES);
        }
        if source["working_note"] == true && !source["metadata"]["expires_at"].is_null() {
            return Some(EXPIRING);
        }
        None
    }
}

/// Names each rule, so that the operator can grant it again. None is imported, since a name there may be another
/// person's here.
pub async fn name_access_rules(file: &mut File, summary: &mut Summary) -> Result<()> {
    if !file.has("pc_access_relationships") {
        return Ok(());
    }
    let query = "SELECT subject_id, role, COALESCE(scope_id, 'the server') FROM pc_access_relationships
                 WHERE state = 'active' AND (expires_at IS NULL OR unixepoch(expires_at) > unixepoch())
                 ORDER BY subject_id = 'server-token', subject_id, scope_id, role";
    for (subject, role, place) in file.all::<(String, String, String)>(query).await? {
        summary.note(RULES, format!("{subject} as {role} on {place}"));
    }
    Ok(())
}
