//! Generating a Candidate. The gateway stands between the model and continuity, so no commit ever waits for a model.

use futures_util::future::try_join_all;
use powercontext_model::{Code, Error, Result};
use powercontext_proto::{
    Check, GenerateExperienceRequest, GeneratedCandidate, GetArtifactRevisionRequest, GetSourceRequest,
    ProposeExperienceRequest,
};
use powercontext_rpc::call;

use crate::Gateway;

/// `send` asks report-assembler, which holds the model's address, for a draft.
pub async fn candidate<F: Future<Output = Result<GeneratedCandidate>>>(
    gateway: &Gateway,
    mut request: GenerateExperienceRequest,
    send: impl FnOnce(GenerateExperienceRequest) -> F,
) -> Result<GeneratedCandidate> {
    request.check()?;
    if gateway.reports.is_none() {
        return Err(Code::GenerationUnavailable.error("This needs a model, and the server runs with --no-reports."));
    }
    let evidence = read_evidence(gateway, &request).await?;
    let Some(draft) = send(GenerateExperienceRequest {
        evidence,
        ..request.clone()
    })
    .await?
    .candidate
    else {
        return Ok(GeneratedCandidate {
            status: "no_op".into(),
            candidate: None,
        });
    };
    let proposal = ProposeExperienceRequest {
        scope_id: request.scope_id,
        proposal: draft.proposal,
        source_refs: request.source_refs,
        artifact_refs: request.artifact_refs,
        target: request.target,
        reason: request.reason,
    };
    Ok(GeneratedCandidate {
        status: "pending".into(),
        candidate: Some(call!(gateway.continuity, propose_experience(proposal)).await?),
    })
}

async fn read_evidence(gateway: &Gateway, request: &GenerateExperienceRequest) -> Result<Vec<String>> {
    if request.source_refs.is_empty() && request.artifact_refs.is_empty() {
        return Err(Error::invalid(
            "source_refs",
            "or artifact_refs must cite something, such as an Outcome",
        ));
    }
    let sources = request.source_refs.iter().map(|source| {
        let get = GetSourceRequest {
            scope_id: request.scope_id.clone(),
            source_type: source.name.clone(),
            source_id: source.source_id.clone(),
        };
        call!(gateway.continuity, get_source(get))
    });
    let artifacts = request.artifact_refs.iter().map(|artifact| {
        let get = GetArtifactRevisionRequest {
            scope_id: request.scope_id.clone(),
            family: artifact.family.clone(),
            artifact_id: artifact.artifact_id.clone(),
            revision: artifact.revision,
        };
        call!(gateway.continuity, get_artifact_revision(get))
    });
    let (sources, artifacts): (Vec<_>, Vec<_>) = (sources.collect(), artifacts.collect());
    let sources = try_join_all(sources).await?.into_iter();
    // A Source's content is JSON, and mostly a string, which reads better without its escapes.
    let mut texts: Vec<String> = sources
        .map(|it| serde_json::from_str(&it.content).unwrap_or(it.content))
        .collect();
    texts.extend(
        try_join_all(artifacts)
            .await?
            .into_iter()
            .filter_map(|artifact| artifact.content),
    );
    Ok(texts)
}
