//! Delivering one exact revision to another Scope. Its origin goes with it, and nothing else does.

use powercontext_db::{Row, sql};
use powercontext_model::{Code, Error, Result, ScopeId, ids};
use powercontext_proto::{
    ArtifactAddress, ArtifactRef, HandoffStamp, Origin, Publication, PublishArtifactRequest, ResolveCatalogRequest,
    ScopeSelection, StoredRevision,
};
use powercontext_rpc::call;

use super::{content, store};
use crate::{Service, actor::Actor};

pub async fn publish(service: &Service, request: PublishArtifactRequest) -> Result<Publication> {
    let (source, target_id) = (request.source.unwrap_or_default(), request.target_scope_id);
    let reference = source.artifact.clone().unwrap_or_default();
    content::check_family("source.artifact.family", &reference.family)?;
    service.read(ScopeId::new(&target_id)).await?;
    let source_id = ScopeId::new(&source.scope_id);
    let original = store::get(&mut service.read(source_id).await?, source_id, &reference).await?;
    if source.scope_id == target_id {
        return Err(Error::invalid("target_scope_id", "must differ from source.scope_id"));
    }
    let original =
        original.ok_or_else(|| Code::NotFound.at("source.artifact", "names no revision of the source Scope"))?;
    if request.same_tree_only {
        check_same_tree(service, &source.scope_id, &target_id).await?;
    }
    let content_digest = content::digest(&original)?;

    let mut write = service
        .write(ScopeId::new(&target_id), Actor::named(request.author))
        .await?;
    let query = sql!(
        "SELECT /*+ ORDERED USE_NL(t) */ p.artifact_id, t.body FROM publications p CROSS JOIN revisions t
         ON t.scope_id = p.scope_id AND t.family = p.family AND t.artifact_id = p.artifact_id AND t.revision = 1
         WHERE p.scope_id = ? AND p.idempotency_key = ?",
        &target_id,
        &request.idempotency_key
    );
    let first = write
        .transaction
        .optional(query, |row: &Row| {
            Ok((row.text("artifact_id")?, row.message::<StoredRevision>("body")?.origin))
        })
        .await?;
    let copy = |artifact_id| ArtifactRef {
        family: reference.family.clone(),
        artifact_id,
        revision: 1,
    };
    let copy = match first {
        Some((artifact_id, Some(origin))) if origin.source.as_ref() == Some(&source) => copy(artifact_id),
        Some(_) => {
            return Err(Code::ArtifactPublicationConflict
                .at("idempotency_key", "already published something else into this Scope"));
        }
        None => {
            let evidence_scope_id = original
                .origin
                .map_or(source.scope_id.clone(), |origin| origin.evidence_scope_id);
            let stored = StoredRevision {
                created_at: original.handoff.is_none().then_some(write.now),
                stamp: Some(write.stamp(HandoffStamp {
                    checkout: original.stamp.and_then(|stamp| stamp.checkout),
                    ..Default::default()
                })),
                handoff: original.handoff,
                content: original.content,
                origin: Some(Origin {
                    source: Some(source.clone()),
                    content_digest: content_digest.clone(),
                    evidence_scope_id,
                }),
                ..Default::default()
            };
            let copy = copy(ids::base32("pub_"));
            write.add_revision(&copy, &stored, store::State::Active).await?;
            write.add_publication(&request.idempotency_key, &copy).await?;
            write.commit().await?;
            copy
        }
    };
    let target = ArtifactAddress {
        scope_id: target_id,
        artifact: Some(copy),
    };
    Ok(Publication {
        source: Some(source),
        target: Some(target),
        content_digest: content_digest.replace("sha256:", ""),
    })
}

async fn check_same_tree(service: &Service, source_id: &str, target_id: &str) -> Result<()> {
    let selection = Some(ScopeSelection::exact(vec![source_id.into(), target_id.into()]));
    let catalog = call!(
        service.catalog,
        resolve_catalog(ResolveCatalogRequest {
            selection,
            include_archived: true,
            ..Default::default()
        })
    )
    .await?;
    match &catalog.entries[..] {
        [a, b] if a.root_scope_id == b.root_scope_id => Ok(()),
        _ => Err(Code::Forbidden.at("target_scope_id", "is outside the tree that this caller is bound to")),
    }
}
