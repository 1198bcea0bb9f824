//! Reading one Scope's Artifact revisions and Sources.

use futures_util::TryStreamExt;
use powercontext_gateway::Api;
use powercontext_model::{Error, Result, json};
use powercontext_proto::{Artifact, HANDOFF, ImportedRevision, ImportedSource, Named, Source, WorkKind};
use serde::Deserialize;
use serde_json::Value;

use super::{
    batch::{Batch, revision_name, source_name},
    citations::{self, Citations, MEMORY},
    file::{File, Release},
    summary::{Summary, Topic},
    withheld::{FORGOTTEN, Forgotten},
};

const FAMILIES: Topic = Topic::LeftOut(
    "Revisions of other Artifact families",
    "Only memory, experience, skills and Handoffs exist here",
);
const GENERATION: Topic = Topic::LeftOut(
    "Notes on how a model generated a Handoff",
    "The Handoffs themselves are imported",
);
const METADATA: Topic = Topic::LeftOut(
    "Metadata of Sources",
    "It cannot be stored exactly. The content is imported",
);
const ENTRIES: Topic = Topic::Changed(
    "Versions of memory entries",
    "Each entry is an atomic-memory of its own",
);
const RENAMED: Topic = Topic::Changed("Sources of other types", "They are content Sources, named TYPE:ID");
const REWRITTEN: Topic = Topic::Changed(
    "Handoffs and Work records",
    "Their citations follow what has a new name",
);

pub async fn import(api: &Api, file: &mut File, scope_id: &str, summary: &mut Summary) -> Result<()> {
    let mut citations = Citations::default();
    let revisions = match file.release {
        Release::Scopes => concat!(include_str!("sql/lineage.sql"), include_str!("sql/revisions.sql")),
        Release::Projects => {
            let versions = "SELECT entry_version_id, version FROM pc_memory_entry_versions WHERE scope_id = ?";
            citations.0 = file.rows::<(String, i64)>(versions, scope_id).try_collect().await?;
            if !citations.0.is_empty() {
                summary.note_many(ENTRIES, format!("in {scope_id}"), citations.0.len() as i64);
            }
            concat!(include_str!("sql/lineage.sql"), include_str!("sql/first_revisions.sql"))
        }
    };
    let forgotten = Forgotten::read(file, scope_id).await?;
    let mut batch = Batch::new(api, scope_id, summary);

    let mut rows = file.rows::<(String, Vec<u8>)>(revisions, scope_id);
    while let Some((described, content)) = rows.try_next().await? {
        let mut described: Value = json::parse("revision", described.as_bytes())?;
        for lineage in ["sources", "artifacts"] {
            citations.rewrite(&mut described["artifact"][lineage]);
        }
        let mut revision: ImportedRevision = json::parse("revision", described.to_string().as_bytes())?;
        let artifact = revision.artifact.get_or_insert_default();
        if ![MEMORY, "experience", "skill", HANDOFF].contains(&artifact.family.as_str()) {
            batch.summary.note(FAMILIES, revision_name(scope_id, artifact));
            continue;
        }
        if forgotten.includes(artifact) {
            batch.summary.note(FORGOTTEN, revision_name(scope_id, artifact));
            continue;
        }
        match revision_content(scope_id, artifact, &content, &citations, batch.summary) {
            Ok(content) => {
                artifact.content = Some(content);
                batch.add_revision(revision).await?;
            }
            Err(error) => batch.refuse_revision(artifact, &error),
        }
    }
    drop(rows);

    let sources =
        "SELECT source_type, source_id, journal_position, payload FROM pc_sources WHERE scope_id = ? ORDER BY 3";
    let mut rows = file.rows::<(String, String, i64, Vec<u8>)>(sources, scope_id);
    while let Some((source_type, source_id, position, payload)) = rows.try_next().await? {
        let source_id = citations::source_id(&source_type, &source_id);
        let name = source_name(scope_id, &source_id);
        let stored = stored_value(&payload);
        if let Ok(stored) = &stored
            && let Some(reason) = forgotten.reason_to_withhold(stored)
        {
            batch.summary.note(reason, name);
            continue;
        }
        match stored.and_then(|stored| source(&name, &source_type, stored, &citations, batch.summary)) {
            Ok(source) => {
                batch
                    .add_source(ImportedSource {
                        source_id,
                        position,
                        ..source
                    })
                    .await?
            }
            Err(error) => batch.refuse_source(&source_id, &error),
        }
    }
    batch.send().await
}

fn revision_content(
    scope_id: &str,
    artifact: &Artifact,
    content: &[u8],
    citations: &Citations,
    summary: &mut Summary,
) -> Result<String> {
    let mut content: Value = json::parse("content", content)?;
    if artifact.family == HANDOFF {
        if content
            .get_mut("generation")
            .is_some_and(|generation| !generation.take().is_null())
        {
            summary.note(GENERATION, revision_name(scope_id, artifact));
        }
        if citations.rewrite(&mut content) {
            summary.note(REWRITTEN, revision_name(scope_id, artifact));
        }
    }
    Ok(content.to_string())
}

#[derive(Deserialize)]
struct Captured {
    /// Always text. JSON that was sent as such is in `wire_content`.
    content: String,
    metadata: Option<Value>,
    #[serde(default)]
    wire_content: Value,
    #[serde(default)]
    wire_content_present: bool,
    /// Present in the Source that creating or replacing an Artifact makes.
    internal: Option<Value>,
}

/// What the original stored of a Source, without the wrapping that 1.4.1 adds.
fn stored_value(payload: &[u8]) -> Result<Value> {
    let mut payload: Value = json::parse("payload", payload)?;
    if payload["encoding"] == "powercontext-source-v1" {
        return Ok(payload["value"].take());
    }
    Ok(payload)
}

fn source(
    name: &str,
    source_type: &str,
    payload: Value,
    citations: &Citations,
    summary: &mut Summary,
) -> Result<ImportedSource> {
    if source_type != Source::SOURCE_TYPE {
        summary.note(RENAMED, name);
        return Ok(ImportedSource {
            content: payload.to_string(),
            ..Default::default()
        });
    }
    let mut captured =
        Captured::deserialize(payload).map_err(|_| Error::invalid("payload", "is not a captured Source"))?;
    let kind = captured
        .metadata
        .as_ref()
        .and_then(|metadata| WorkKind::from_name(metadata["kind"].as_str()?));
    if kind.is_some()
        && let Ok(mut record) = serde_json::from_str(&captured.content)
        && citations.rewrite(&mut record)
    {
        captured.content = format!("{record:#}");
        summary.note(REWRITTEN, name);
    }
    let mut metadata = captured
        .metadata
        .map(|metadata| metadata.to_string())
        .filter(|metadata| metadata != "{}");
    if let Some(Err(error)) = metadata
        .as_deref()
        .map(|metadata| json::free_form("metadata", metadata))
    {
        summary.note(METADATA, format!("{name}: {error}"));
        metadata = None;
    }
    let content = if captured.wire_content_present {
        captured.wire_content
    } else {
        captured.content.into()
    };
    Ok(ImportedSource {
        content: content.to_string(),
        metadata,
        system: captured.internal.is_some(),
        ..Default::default()
    })
}
