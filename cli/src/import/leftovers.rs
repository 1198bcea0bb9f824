//! Naming what the file holds besides. A table that is not listed here is reported by its name.

use powercontext_model::Result;
use sqlx::AssertSqlSafe;

use super::{
    file::{File, Release},
    summary::{Summary, Topic},
};

/// By the start of their names after `pc_`: tables that are imported, that belong to what another table counts, or
/// that only serve the original's own workers.
const COVERED: &[&str] = &[
    "artifact_candidate_versions",
    "artifact_heads",
    "artifact_lineage_",
    "artifact_processing_",
    "artifact_publications",
    "artifacts",
    "access_relationship",
    "atomic_memory_current",
    "candidate_versions",
    "lexical_projection_versions",
    "memory_fts_index",
    "memory_source_windows",
    "schema_revision",
    "scope_bindings",
    "scope_context_references",
    "scope_creation_requests",
    "scope_external_references",
    "scope_settings",
    "scopes",
    "server_identity",
    "source_cursors",
    "source_journal_heads",
    "sources",
    "topic_memory_",
];
const COVERED_IN_FIRST_RELEASE: &[&str] = &["handoff_report_", "memory_entry_"];

const NO_PLACE: &str = "Nothing here corresponds to them";
const KINDS: &[(&str, &[&str])] = &[
    ("Owners of Artifacts, and the audit trail of access", &["access_"]),
    (
        "Review candidates",
        &["candidate_", "artifact_candidate_", "retained_dream_candidate_"],
    ),
    ("Tags and handles of Artifacts", &["artifact_tags", "artifact_handles"]),
    (
        "Skill packages and installations",
        &["skill_", "agent_skill_", "external_skill_"],
    ),
    ("Usage figures", &["model_usage_", "recall_"]),
    (
        "Settings and runs of models",
        &["profile_policies", "dream_runs", "decision_", "recurrence_"],
    ),
    ("Connectors", &["connector_", "source_definition_"]),
];
const OTHER: &str = "Other rows";

const HISTORY: Topic = Topic::LeftOut(
    "Earlier versions of Projects and Workstreams",
    "Only the latest is imported",
);
const LIFECYCLE: Topic = Topic::LeftOut(
    "Marks on deprecated or retired skills",
    "The skills themselves are imported",
);

pub async fn name(file: &mut File, summary: &mut Summary) -> Result<()> {
    for table in file.tables.clone() {
        let is_among = |starts: &[&str]| starts.iter().any(|start| table.starts_with(&format!("pc_{start}")));
        if is_among(COVERED) || (file.release == Release::Projects && is_among(COVERED_IN_FIRST_RELEASE)) {
            continue;
        }
        let what = KINDS
            .iter()
            .find(|(_, starts)| is_among(starts))
            .map_or(OTHER, |(what, _)| what);
        note_rows(file, &table, "", Topic::LeftOut(what, NO_PLACE), summary).await?;
    }
    match file.release {
        Release::Projects => {
            for table in [
                "pc_handoff_report_project_revisions",
                "pc_handoff_report_workstream_revisions",
            ] {
                // Each entry's versions count from 1, so as many are above the first as below the latest.
                note_rows(file, table, "WHERE version > 1", HISTORY, summary).await?;
            }
        }
        Release::Scopes => {
            let query = "SELECT artifact_id, scope_id FROM pc_artifact_heads WHERE family = 'skill' AND lifecycle_state != 'active'";
            for (artifact_id, scope_id) in file.all::<(String, String)>(query).await? {
                summary.note(LIFECYCLE, format!("{artifact_id} in {scope_id}"));
            }
        }
    }
    Ok(())
}

/// For a server that has no routes for activity.
pub async fn name_activity(file: &mut File, summary: &mut Summary) -> Result<()> {
    let topic = Topic::LeftOut("Activity Events", "The server runs with --no-reports");
    note_rows(file, "pc_handoff_report_activities", "", topic, summary).await
}

async fn note_rows(file: &mut File, table: &str, filter: &str, topic: Topic, summary: &mut Summary) -> Result<()> {
    if !file.has(table) {
        return Ok(());
    }
    let query = format!("SELECT COUNT(*) FROM \"{}\" {filter}", table.replace('"', "\"\""));
    if let [(rows @ 1..,)] = file.all::<(i64,)>(AssertSqlSafe(query)).await?[..] {
        summary.note_many(topic, format!("{rows} in the table {table}"), rows);
    }
    Ok(())
}
