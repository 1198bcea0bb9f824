//! Finalize, commit and continue: a Scope's one linear history of Handoffs.

use powercontext_db::{Connection, sql};
use powercontext_model::{Code, Error, Result};
use powercontext_proto::*;
use serde_json::json;

use crate::{
    Service,
    artifacts::store,
    evidence::{self, Cited},
};

pub fn prepared(scope_id: String, base: i64, content: HandoffContent) -> PreparedHandoff {
    let base = ArtifactRef::handoff(base);
    PreparedHandoff {
        schema: PreparedHandoff::SCHEMA.into(),
        scope_id,
        base,
        content: Some(content),
        generation: None,
    }
}

pub fn conflict(field: &str, head: i64) -> Error {
    let rule = match head {
        0 => "names a revision, but the Scope has no Handoff".into(),
        _ => format!("is stale: the head is revision {head}. Read it, then hand off again"),
    };
    Code::RevisionConflict
        .at(field, &rule)
        .with(json!({"current_revision": head}))
}

/// The rules of content that need no database.
pub fn check_content(field: &str, content: &HandoffContent) -> Result<()> {
    refuse_generation(field, &content.generation)?;
    let omissions = content
        .omissions
        .iter()
        .enumerate()
        .flat_map(|(i, o)| Cited::all("omissions", Some(i), o.citation.as_slice()));
    evidence::of_content(content)
        .into_iter()
        .chain(omissions)
        .try_for_each(|cited| cited.check_shape(field))
}

fn refuse_generation(field: &str, generation: &Option<String>) -> Result<()> {
    let refusal = || {
        Code::InvalidHandoffGeneration.at(
            &format!("{field}.generation"),
            "must be null: this server generates no Handoffs",
        )
    };
    generation.as_ref().map_or(Ok(()), |_| Err(refusal()))
}

/// The base and the content of a Prepared Handoff that is for this Scope.
fn open(field: &str, scope_id: &str, prepared: PreparedHandoff) -> Result<(i64, HandoffContent)> {
    if prepared.scope_id != scope_id {
        return Err(Error::invalid(
            &format!("{field}.scope_id"),
            "must be the request's scope_id; publish to cross Scopes",
        ));
    }
    if prepared.base.as_ref().is_some_and(|base| !base.is_own_handoff()) {
        return Err(Error::invalid(
            &format!("{field}.base"),
            "must have family handoff and artifact_id handoff",
        ));
    }
    refuse_generation(field, &prepared.generation)?;
    let content = prepared.content.unwrap_or_default();
    check_content(&format!("{field}.content"), &content)?;
    Ok((ArtifactRef::revision_of(&prepared.base), content))
}

pub async fn finalize(service: &Service, request: FinalizeHandoffRequest) -> Result<PreparedHandoff> {
    let (scope_id, content) = (request.scope_id, request.draft.unwrap_or_default());
    let mut connection = service.read(&scope_id).await?;
    check_content("draft", &content)?;
    evidence::require(&mut connection, &scope_id, "draft", evidence::of_content(&content)).await?;
    let base = store::head_number(&mut connection, &scope_id, HANDOFF, HANDOFF).await?;
    Ok(prepared(scope_id, base, content))
}

pub async fn commit(service: &Service, request: CommitHandoffRequest) -> Result<CommittedHandoff> {
    let scope_id = &request.scope_id;
    let mut connection = service.read(scope_id).await?;
    let (base, content) = open("handoff", scope_id, request.handoff.unwrap_or_default())?;
    if let Some(revision) = already_there(&mut connection, scope_id, base, &content).await? {
        return Ok(committed(revision, content, false));
    }
    evidence::require(
        &mut connection,
        scope_id,
        "handoff.content",
        evidence::of_content(&content),
    )
    .await?;
    drop(connection);

    // The row exists, because the Scope holds the evidence.
    let mut transaction = service.db.write().await?;
    let advance = sql!(
        "UPDATE scope_heads SET revision = ? WHERE scope_id = ? AND revision = ?",
        base + 1,
        scope_id,
        base
    );
    if transaction.execute(advance).await? == 0 {
        let revision = already_there(&mut transaction, scope_id, base, &content).await?;
        return Ok(committed(
            revision.ok_or_else(|| Error::internal("the head moved back"))?,
            content,
            false,
        ));
    }
    let stored = StoredRevision {
        handoff: Some(content),
        ..Default::default()
    };
    store::insert(
        &mut transaction,
        scope_id,
        &ArtifactRef::handoff(base + 1).unwrap_or_default(),
        &stored,
    )
    .await?;
    transaction.commit().await?;
    Ok(committed(base + 1, stored.handoff.unwrap_or_default(), true))
}

/// The revision that makes this commit needless: the one that it made before, or a head of the same content.
/// `None` if it may go ahead, and a conflict if its base is stale.
async fn already_there(
    connection: &mut Connection,
    scope_id: &str,
    base: i64,
    content: &HandoffContent,
) -> Result<Option<i64>> {
    let (head, stored) = store::head(connection, scope_id, HANDOFF, HANDOFF)
        .await?
        .unwrap_or_default();
    if base + 1 < head {
        let made = store::get(
            connection,
            scope_id,
            &ArtifactRef::handoff(base + 1).unwrap_or_default(),
        )
        .await?;
        if made.is_some_and(|made| made.handoff.as_ref() == Some(content)) {
            return Ok(Some(base + 1));
        }
    }
    match stored.handoff.as_ref() == Some(content) {
        true => Ok(Some(head)),
        false if base == head => Ok(None),
        false => Err(conflict("handoff.base", head)),
    }
}

fn committed(revision: i64, content: HandoffContent, created: bool) -> CommittedHandoff {
    let citations = content.citations();
    CommittedHandoff {
        reference: ArtifactRef::handoff(revision),
        source_refs: citations
            .iter()
            .filter_map(|citation| citation.source_ref.clone())
            .collect(),
        artifact_refs: citations
            .iter()
            .filter_map(|citation| citation.artifact_ref.clone())
            .collect(),
        content: Some(content),
        created,
    }
}

/// Continue.
pub async fn resolve(service: &Service, request: ContinueHandoffRequest) -> Result<HandoffResolution> {
    let selection = request.selection();
    let scope_id = request.scope_id;
    let mut connection = service.read(&scope_id).await?;
    let (selected_revision, current_revision, stored) = match (selection, request.prepared, request.revision) {
        (HandoffSelection::Latest, None, None) => {
            let (head, stored) = store::head(&mut connection, &scope_id, HANDOFF, HANDOFF)
                .await?
                .unwrap_or_default();
            (ArtifactRef::handoff(head), ArtifactRef::handoff(head), stored)
        }
        (HandoffSelection::Prepared, Some(prepared), None) => {
            let (_, content) = open("prepared", &scope_id, prepared)?;
            let head = store::head_number(&mut connection, &scope_id, HANDOFF, HANDOFF).await?;
            (
                None,
                ArtifactRef::handoff(head),
                StoredRevision {
                    handoff: Some(content),
                    ..Default::default()
                },
            )
        }
        (HandoffSelection::Exact, None, Some(exact)) if exact.family == HANDOFF => {
            let stored = store::get(&mut connection, &scope_id, &exact).await?;
            let stored =
                stored.ok_or_else(|| Code::ArtifactNotFound.at("revision", "names no Handoff of this Scope"))?;
            let revision = store::head_number(&mut connection, &scope_id, HANDOFF, &exact.artifact_id).await?;
            (Some(exact.clone()), Some(ArtifactRef { revision, ..exact }), stored)
        }
        (HandoffSelection::Exact, None, Some(_)) => return Err(Error::invalid("revision.family", "must be handoff")),
        (selection, prepared, _) => {
            let field = if prepared.is_some() != (selection == HandoffSelection::Prepared) {
                "prepared"
            } else {
                "revision"
            };
            let needed_by = if field == "prepared" { "prepared" } else { "exact" };
            return Err(Error::invalid(
                field,
                &format!("must be given with the selection {needed_by}, and with no other"),
            ));
        }
    };
    let mut resolution = HandoffResolution {
        trust: HandoffResolution::TRUST.into(),
        status: ResolutionStatus::Empty.into(),
        selected_revision,
        current_revision,
        ..Default::default()
    };
    if let Some(content) = &stored.handoff {
        // A published copy's citations resolve where it was written.
        let evidence_scope = stored
            .origin
            .as_ref()
            .map_or(&scope_id, |origin| &origin.evidence_scope_id);
        resolution.evidence_checks = evidence::check(&mut connection, evidence_scope, content).await?;
        resolution.set_status(ResolutionStatus::Resolved);
        resolution.set_selection(selection);
    }
    Ok(HandoffResolution {
        scope_id,
        content: stored.handoff,
        ..resolution
    })
}
