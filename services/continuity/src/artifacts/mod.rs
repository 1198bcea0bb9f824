//! Artifacts: one model of identity, revision and provenance for memory, experience, skills and Handoffs.

pub mod content;
pub mod index;
pub mod publication;
pub mod read;
pub mod store;

use powercontext_db::{Row, sql};
use powercontext_model::{Code, Error, Result, ScopeId, ids, json};
use powercontext_proto::{
    Artifact, ArtifactRef, CreateArtifactRequest, ForgetRequest, Forgotten, HandoffStamp, Memory, MemoryRecord,
    RememberRequest, Remembered, ReplaceArtifactRequest, StoredRevision, StoredSource,
};
use serde_json::json;

use crate::{Service, actor::Actor, heads::Write, journal::store::SYSTEM};

/// Stores a revision with a Source of its own as its provenance, and commits.
async fn write_revision(mut write: Write, reference: ArtifactRef, mut stored: StoredRevision) -> Result<Artifact> {
    let source_id = ids::hex("src_");
    write
        .append(
            &source_id,
            SYSTEM,
            StoredSource {
                content: stored.content.clone(),
                ..Default::default()
            },
        )
        .await?;
    stored.source_ids = vec![source_id];
    stored.created_at = Some(write.now);
    stored.stamp = Some(write.stamp(HandoffStamp::default()));
    write.add_revision(&reference, &stored, store::State::Active).await?;
    read::whole(write.commit().await?.scope_id(), reference, stored)
}

async fn write_first(write: Write, family: &str, stored: StoredRevision) -> Result<Artifact> {
    let reference = ArtifactRef {
        family: family.into(),
        artifact_id: ids::hex("art_"),
        revision: 1,
    };
    write_revision(write, reference, stored).await
}

pub async fn create(service: &Service, request: CreateArtifactRequest) -> Result<Artifact> {
    let stored = StoredRevision {
        content: content::checked(&request.family, &request.content)?,
        ..Default::default()
    };
    let write = service
        .write(ScopeId::new(&request.scope_id), Actor::named(None))
        .await?;
    Ok(Artifact {
        content: None,
        ..write_first(write, &request.family, stored).await?
    })
}

pub async fn remember(service: &Service, request: RememberRequest) -> Result<Remembered> {
    if request.expected_revision.is_some() {
        return Err(Error::invalid(
            "expected_revision",
            "must be null: each note is an Artifact of its own",
        ));
    }
    let memory = Memory {
        schema: Memory::SCHEMA.into(),
        kind: request.kind,
        text: request.text,
        creation: None,
    };
    let stored = StoredRevision {
        content: json::write(&memory)?,
        reason: request.reason,
        ..Default::default()
    };
    let write = service
        .write(ScopeId::new(&request.scope_id), Actor::named(request.author))
        .await?;
    let Artifact {
        family,
        artifact_id,
        revision,
        ..
    } = write_first(write, content::MEMORY, stored).await?;
    let artifact = Some(ArtifactRef {
        family,
        artifact_id,
        revision,
    });
    let record = MemoryRecord {
        artifact,
        kind: memory.kind,
        text: memory.text,
        state: store::State::Active.name().into(),
        ..Default::default()
    };
    Ok(Remembered {
        changed: true,
        records: vec![record],
    })
}

/// Takes a note out of context and search. Its revisions stay, so whatever cites it still resolves.
pub async fn forget(service: &Service, request: ForgetRequest) -> Result<Forgotten> {
    let ForgetRequest { scope_id, artifact_id } = request;
    let scope_id = ScopeId::new(&scope_id);
    let mut write = service.write(scope_id, Actor::named(None)).await?;
    let query = sql!(
        "SELECT family, revision, searchable FROM artifact_heads WHERE scope_id = ? AND family IN (?, ?) AND artifact_id = ?",
        scope_id,
        content::MEMORY,
        content::EXPERIENCE,
        &artifact_id
    );
    let read = |row: &Row| {
        let reference = ArtifactRef {
            family: row.text("family")?,
            artifact_id: artifact_id.clone(),
            revision: row.int("revision")?,
        };
        Ok((reference, row.flag("searchable")?))
    };
    let head = write.transaction.optional(query, read).await?;
    let (reference, is_active) =
        head.ok_or_else(|| Code::ArtifactNotFound.at("artifact_id", "names no note in this Scope"))?;
    if is_active {
        let stored = store::get(&mut write.transaction, scope_id, &reference).await?;
        let stored = stored.ok_or_else(|| Error::internal("an Artifact's head has no revision"))?;
        write.move_head(&reference, &stored, store::State::Forgotten).await?;
        write.commit().await?;
    }
    Ok(Forgotten {
        artifact: Some(reference),
        changed: is_active,
    })
}

pub async fn replace(service: &Service, request: ReplaceArtifactRequest) -> Result<Artifact> {
    let ReplaceArtifactRequest {
        scope_id,
        family,
        artifact_id,
        restored_from_revision,
        reason,
        ..
    } = request;
    let scope_id = ScopeId::new(&scope_id);
    let content = content::checked(&family, &request.content)?;
    let stored = StoredRevision {
        content,
        restored_from_revision,
        reason,
        ..Default::default()
    };
    let mut write = service.write(scope_id, Actor::named(None)).await?;
    let provided = request
        .if_match
        .ok_or_else(|| Code::PreconditionRequired.at("If-Match", "is required: send the head's ETag"))?;
    let head = store::head_number(&mut write.transaction, scope_id, &family, &artifact_id).await?;
    if head == 0 {
        return Err(read::not_found());
    }
    let current = Artifact::etag(head);
    if provided != current {
        let error = Code::StaleEtag.at("If-Match", &format!("must be the head's ETag, {current}"));
        return Err(error
            .with(json!({"provided_etag": powercontext_model::text::clip(&provided, 64), "current_etag": current})));
    }
    let reference = ArtifactRef {
        family,
        artifact_id,
        revision: head + 1,
    };
    if let Some(revision) = restored_from_revision {
        let old = store::get(
            &mut write.transaction,
            scope_id,
            &ArtifactRef {
                revision,
                ..reference.clone()
            },
        )
        .await?;
        let old = old.ok_or_else(|| Error::invalid("restored_from_revision", "names no revision of this Artifact"))?;
        if stored.reason.is_none() {
            return Err(Error::invalid("reason", "is required to restore a revision"));
        }
        if content::as_json(&old)? != content::as_json(&stored)? {
            return Err(Error::invalid("content", "must equal the revision that it restores"));
        }
    }
    write_revision(write, reference, stored).await
}
