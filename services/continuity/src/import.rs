//! Taking over another installation's Sources and revisions, under their ids and numbers.

use powercontext_db::sql;
use powercontext_model::{Code, Error, Result, ScopeId, json};
use powercontext_proto::{
    ArtifactRef, Check, Citation, HANDOFF, HandoffContent, ImportRecordsRequest, ImportedRecords, ImportedRevision,
    ImportedSource, InvalidRecord, Origin, StoredRevision, StoredSource, WorkEvent, WorkKind,
};
use serde_json::Value;

use crate::{
    Service,
    actor::Actor,
    artifacts::{content, store},
    evidence::{self, Cited},
    handoff,
    heads::Write,
    journal::{
        self,
        store::{Entry, PLAIN, SYSTEM},
    },
    work::record::Record,
};

pub async fn records(service: &Service, request: ImportRecordsRequest) -> Result<ImportedRecords> {
    let mut write = service.write(ScopeId::new(&request.scope_id), Actor::default()).await?;
    let mut imported = ImportedRecords::default();
    for revision in request.revisions {
        imported.revisions += i64::from(add_revision(&mut write, revision).await?);
    }
    for source in request.sources {
        add_source(&mut write, source, &mut imported).await?;
    }
    if imported.revisions + imported.sources > 0 {
        write.derive_again().await?;
        write.commit().await?;
    }
    Ok(imported)
}

pub fn conflict(write: &Write, what: String) -> Error {
    Code::ImportConflict.error(format!(
        "Scope {} already holds something else where {what} belongs.",
        write.head.mark.scope_id
    ))
}

/// Whether the revision was new.
async fn add_revision(write: &mut Write, imported: ImportedRevision) -> Result<bool> {
    let artifact = imported.artifact.unwrap_or_default();
    let mut reference = ArtifactRef {
        family: artifact.family,
        artifact_id: artifact.artifact_id,
        revision: artifact.revision,
    };
    reference.check()?;
    content::check_family("family", &reference.family)?;
    let json = artifact.content.unwrap_or_default();
    let mut stored = StoredRevision {
        created_at: artifact.created_at,
        restored_from_revision: artifact.restored_from_revision,
        reason: artifact.reason,
        origin: artifact.origin,
        source_ids: artifact.sources.into_iter().map(|source| source.source_id).collect(),
        artifacts: artifact.artifacts,
        ..Default::default()
    };
    if reference.family == HANDOFF {
        // The rules are checked on a copy, because checking trims, and what was stored must not change.
        let checked = HandoffContent {
            generation: None,
            ..json::message("content", &json)?
        };
        handoff::check_content("content", &checked)?;
        let content = HandoffContent {
            schema: checked.schema,
            generation: None,
            ..json::parse("content", json.as_bytes())?
        };
        let citations = content.citations();
        stored
            .source_ids
            .retain(|id| !citations.contains(&&Citation::source(id)));
        stored
            .artifacts
            .retain(|artifact| !citations.contains(&&Citation::artifact(artifact.clone())));
        stored.handoff = Some(content);
    } else {
        stored.content = json::free_form("content", &json)?.to_string();
    }
    let content_digest = content::digest(&stored)?;
    stored.origin = stored.origin.map(|origin| Origin {
        content_digest,
        ..origin
    });

    let scope_id = write.head.scope_id();
    let head = store::head_number(
        &mut write.transaction,
        scope_id,
        &reference.family,
        &reference.artifact_id,
    )
    .await?;
    if reference.revision != head + 1 {
        let there = store::get(&mut write.transaction, scope_id, &reference).await?;
        return match there.is_some_and(|there| (there.handoff, there.content) == (stored.handoff, stored.content)) {
            true => Ok(false),
            false => Err(conflict(
                write,
                format!("revision {} of {}", reference.revision, reference.artifact_id),
            )),
        };
    }
    let state = if imported.inactive {
        store::State::Forgotten
    } else {
        store::State::Active
    };
    write.add_revision(&reference, &stored, state).await?;
    if reference.is_own_handoff() {
        write.head.mark.imported_revision = reference.revision;
    } else if stored.origin.is_some() && reference.revision == 1 {
        let key = imported.idempotency_key.as_ref().unwrap_or(&reference.artifact_id);
        let taken = sql!(
            "SELECT 1 FROM publications WHERE scope_id = ? AND idempotency_key = ?",
            write.head.scope_id(),
            key
        );
        if write.transaction.optional(taken, |_| Ok(())).await?.is_some() {
            return Err(conflict(write, format!("the publication of {}", reference.artifact_id)));
        }
        write.add_publication(key, &reference).await?;
    }
    Ok(true)
}

async fn add_source(write: &mut Write, source: ImportedSource, imported: &mut ImportedRecords) -> Result<()> {
    let ImportedSource {
        source_id,
        position,
        content,
        metadata,
        system,
    } = source;
    let claimed = journal::claimed_kind(metadata.as_deref())?;
    let content = json::parse::<Value>("content", content.as_bytes())?.to_string();
    let stored = StoredSource {
        content,
        metadata,
        ..Default::default()
    };
    let earlier_role = earlier_role(write, &source_id, position, &stored).await?;
    let mut work = None;
    // An invalid record is reported on every run, since the reply to the first may have been lost.
    if let Some(kind) = claimed
        && earlier_role.is_none_or(|role| role == PLAIN)
    {
        match validate(write, kind, &stored).await {
            Ok(valid) => work = Some(valid),
            Err(error) if error.code.http_status() >= 500 => return Err(error),
            Err(error) => imported.invalid_records.push(InvalidRecord {
                source_id: source_id.clone(),
                reason: error.message,
            }),
        }
    }
    if earlier_role.is_some() {
        return Ok(());
    }
    let role = work
        .as_ref()
        .map_or(if system { SYSTEM } else { PLAIN }, |(_, event)| event.kind.into());
    write.head.source_count = position - 1;
    if write.append_as_given(&source_id, role, &stored).await?.is_some() {
        return Err(conflict(write, format!("the Source at position {position}")));
    }
    imported.sources += 1;
    match work {
        Some((record, event)) => {
            write.add_to_timeline(&source_id, &record, event).await?;
            imported.work_records += 1;
        }
        None => write.head.mark.invalid_record_count += i64::from(claimed.is_some()),
    }
    Ok(())
}

/// The role under which an earlier import stored this Source, or `None` if the journal has not reached its position.
async fn earlier_role(write: &mut Write, source_id: &str, position: i64, stored: &StoredSource) -> Result<Option<i64>> {
    if position > write.head.source_count {
        return Ok(None);
    }
    let scope_id = write.head.scope_id();
    let query = sql!(
        "SELECT source_id, place, role, body FROM sources WHERE scope_id = ? AND place = ?",
        scope_id,
        position
    );
    match write.transaction.optional(query, Entry::read).await? {
        Some(there) if there.source_id == source_id && there.holds(stored) => Ok(Some(there.role)),
        Some(_) => Err(conflict(write, format!("the Source at position {position}"))),
        None => Err(Error::invalid("position", "was left empty by an earlier import")),
    }
}

async fn validate(write: &mut Write, kind: WorkKind, stored: &StoredSource) -> Result<(Record, WorkEvent)> {
    // Parsing would fill a missing schema in. The original refuses a capture that poses as a Receipt only if it has one.
    let text: String = json::parse("content", stored.content.as_bytes())?;
    if !json::parse::<Value>("content", text.as_bytes())?["schema"].is_string() {
        return Err(Error::invalid(
            "content.schema",
            "is required: a Work operation always writes it",
        ));
    }
    let (record, scope_id) = (Record::from_source(kind, stored)?, write.head.scope_id());
    let event = record
        .validate(&mut write.transaction, scope_id, record.field())
        .await?;
    // A new Receipt's revision was just resolved; an imported one only says so.
    let answered = event.handoff_ref.clone().map(Citation::artifact);
    let cited = Cited::all("selected_revision", None, answered.as_slice()).collect();
    evidence::require(&mut write.transaction, scope_id, "content", cited).await?;
    Ok((record, event))
}
