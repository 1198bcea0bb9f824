//! Reading and listing Artifacts.

use powercontext_db::{Row, sql};
use powercontext_model::{Code, Error, Result, ScopeId, page::Page};
use powercontext_proto::{
    Artifact, ArtifactPage, ArtifactRef, GetArtifactRequest, GetArtifactRevisionRequest, HANDOFF, HandoffContent,
    LineageSource, ListArtifactRevisionsRequest, ListArtifactsRequest, StoredRevision,
};

use super::{content, store};
use crate::Service;

pub fn not_found() -> Error {
    Code::ArtifactNotFound.at("artifact_id", "names no such Artifact or revision in this Scope")
}

/// A revision without its content.
fn brief(scope_id: ScopeId<'_>, reference: ArtifactRef, mut stored: StoredRevision) -> Result<Artifact> {
    let content_digest = content::digest(&stored)?;
    // A copy's citations belong to its origin, and are not its own provenance.
    let own_handoff = match stored.origin {
        Some(_) => None,
        None => stored.handoff.as_ref(),
    };
    for citation in own_handoff.into_iter().flat_map(HandoffContent::citations) {
        stored
            .source_ids
            .extend(citation.source_ref.as_ref().map(|source| source.source_id.clone()));
        stored.artifacts.extend(citation.artifact_ref.clone());
    }
    let source = |source_id| LineageSource {
        source_type: LineageSource::SOURCE_TYPE.into(),
        source_id,
    };
    Ok(Artifact {
        scope_id: scope_id.into(),
        family: reference.family,
        artifact_id: reference.artifact_id,
        revision: reference.revision,
        content: None,
        sources: stored.source_ids.into_iter().map(source).collect(),
        artifacts: stored.artifacts,
        content_digest,
        created_at: stored.created_at,
        restored_from_revision: stored.restored_from_revision,
        reason: stored.reason,
        created_by: None,
        origin: stored.origin,
    })
}

pub fn whole(scope_id: ScopeId<'_>, reference: ArtifactRef, stored: StoredRevision) -> Result<Artifact> {
    Ok(Artifact {
        content: Some(content::as_json(&stored)?.to_string()),
        ..brief(scope_id, reference, stored)?
    })
}

pub async fn head(service: &Service, request: GetArtifactRequest) -> Result<Artifact> {
    let GetArtifactRequest {
        scope_id,
        family,
        artifact_id,
    } = request;
    let scope_id = ScopeId::new(&scope_id);
    content::check_family("family", &family)?;
    let (revision, stored) = store::head(&mut service.read(scope_id).await?, scope_id, &family, &artifact_id)
        .await?
        .ok_or_else(not_found)?;
    whole(
        scope_id,
        ArtifactRef {
            family,
            artifact_id,
            revision,
        },
        stored,
    )
}

pub async fn revision(service: &Service, request: GetArtifactRevisionRequest) -> Result<Artifact> {
    let GetArtifactRevisionRequest {
        scope_id,
        family,
        artifact_id,
        revision,
    } = request;
    let scope_id = ScopeId::new(&scope_id);
    content::check_family("family", &family)?;
    let reference = ArtifactRef {
        family,
        artifact_id,
        revision,
    };
    let stored = store::get(&mut service.read(scope_id).await?, scope_id, &reference)
        .await?
        .ok_or_else(not_found)?;
    whole(scope_id, reference, stored)
}

pub async fn heads(service: &Service, request: ListArtifactsRequest) -> Result<ArtifactPage> {
    let ListArtifactsRequest {
        scope_id,
        family,
        limit,
        cursor,
    } = request;
    let scope_id = ScopeId::new(&scope_id);
    content::check_family("family", &family)?;
    let mut connection = service.read(scope_id).await?;
    let page = Page::new(format!("artifacts {scope_id} {family}"), limit, cursor.as_deref())?;
    let item = |artifact_id, revision, stored| {
        brief(
            scope_id,
            ArtifactRef {
                family: family.clone(),
                artifact_id,
                revision,
            },
            stored,
        )
    };
    let query = sql!(
        "SELECT /*+ ORDERED USE_NL(t) */ h.artifact_id, h.revision, t.body FROM artifact_heads h CROSS JOIN revisions t
         ON t.scope_id = h.scope_id AND t.family = h.family AND t.artifact_id = h.artifact_id AND t.revision = h.revision
         WHERE h.scope_id = ? AND h.family = ? AND h.artifact_id > ? ORDER BY h.artifact_id LIMIT ?",
        scope_id,
        &family,
        page.after_text(),
        page.fetch()
    );
    let mut items = connection
        .all(query, |row: &Row| {
            item(row.text("artifact_id")?, row.int("revision")?, row.message("body")?)
        })
        .await?;
    if family == HANDOFF && page.after_text() < HANDOFF {
        let own = store::head(&mut connection, scope_id, HANDOFF, HANDOFF).await?;
        items.extend(
            own.map(|(revision, stored)| item(HANDOFF.into(), revision, stored))
                .transpose()?,
        );
        items.sort_by(|a, b| a.artifact_id.cmp(&b.artifact_id));
    }
    let next_cursor = page.finish(&mut items, |artifact| artifact.artifact_id.clone());
    Ok(ArtifactPage { items, next_cursor })
}

pub async fn revisions(service: &Service, request: ListArtifactRevisionsRequest) -> Result<ArtifactPage> {
    let ListArtifactRevisionsRequest {
        scope_id,
        family,
        artifact_id,
        limit,
        cursor,
    } = request;
    let scope_id = ScopeId::new(&scope_id);
    content::check_family("family", &family)?;
    let mut connection = service.read(scope_id).await?;
    let page = Page::new(
        format!("revisions {scope_id} {family} {artifact_id}"),
        limit,
        cursor.as_deref(),
    )?;
    let below = page.after_number()?.unwrap_or(i64::MAX);
    let mut found = store::newest(&mut connection, scope_id, &family, &artifact_id, below, page.fetch()).await?;
    if found.is_empty() {
        return Err(not_found());
    }
    let next_cursor = page.finish(&mut found, |(revision, _)| *revision);
    let item = |(revision, stored)| {
        brief(
            scope_id,
            ArtifactRef {
                family: family.clone(),
                artifact_id: artifact_id.clone(),
                revision,
            },
            stored,
        )
    };
    Ok(ArtifactPage {
        items: found.into_iter().map(item).collect::<Result<_>>()?,
        next_cursor,
    })
}
