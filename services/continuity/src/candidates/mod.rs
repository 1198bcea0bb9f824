//! An Outcome's way into prepared context: someone proposes an Experience that cites it, and a reviewer approves that.
//!
//! A Candidate is no Artifact, so nothing that reads Artifacts can show one that is pending or rejected.

pub mod store;

use powercontext_model::{Code, Error, Result, ScopeId, ids, json};
use powercontext_proto::{
    ApproveCandidateRequest, ArtifactRef, Candidate, CandidateHistory, CandidatePage, CandidateStatus, Citation,
    ExperienceArtifact, GetCandidateRequest, GetExperienceRequest, HandoffStamp, ListCandidatesRequest, Named,
    ProposeExperienceRequest, RejectCandidateRequest, ReviseCandidateRequest, SourceRef, StoredRevision,
};
use serde_json::json;
use store::Versions;

use crate::{
    Service,
    actor::Actor,
    artifacts::{self, content::EXPERIENCE, store::State},
    evidence::{self, Flaw},
    heads::Write,
};

const DEFAULT_LIMIT: i64 = 50;
/// All versions are one row, which must stay within what a database takes.
const MOST_VERSIONS: i64 = 50;

pub async fn propose(service: &Service, request: ProposeExperienceRequest) -> Result<Candidate> {
    let current = Candidate {
        candidate_id: ids::hex("cand_"),
        version: 1,
        family: Candidate::FAMILY.into(),
        candidate_kind: Candidate::CANDIDATE_KIND.into(),
        status: CandidateStatus::Pending.into(),
        proposal: request.proposal,
        source_refs: request.source_refs,
        artifact_refs: request.artifact_refs,
        target: request.target,
        reason: request.reason,
        result_artifact: None,
        decision_reason: None,
    };
    let mut write = service.write(ScopeId::new(&request.scope_id), Actor::default()).await?;
    check_evidence(&mut write, &current).await?;
    let earlier = Vec::new();
    commit(write, Versions { earlier, current }).await
}

pub async fn revise(service: &Service, request: ReviseCandidateRequest) -> Result<Candidate> {
    let scope_id = ScopeId::new(&request.scope_id);
    let mut write = service.write(scope_id, Actor::default()).await?;
    let mut versions = store::get(&mut write.transaction, scope_id, &request.candidate_id).await?;
    require_pending(&versions.current, request.expected_version)?;
    if versions.current.version >= MOST_VERSIONS {
        let rule = format!("names a Candidate that has {MOST_VERSIONS} versions; propose a new one");
        return Err(Error::invalid("candidate_id", &rule));
    }
    versions.earlier.push(versions.current.clone());
    let revised = &mut versions.current;
    revised.version += 1;
    revised.proposal = request.proposal;
    revised.reason = request.reason;
    if request.source_refs.is_empty() && request.artifact_refs.is_empty() {
        revised.target = request.target.or(revised.target.take());
    } else {
        revised.source_refs = request.source_refs;
        revised.artifact_refs = request.artifact_refs;
        revised.target = request.target;
    }
    check_evidence(&mut write, revised).await?;
    commit(write, versions).await
}

/// Stores the proposal as an Experience whose provenance is the Candidate's evidence.
pub async fn approve(service: &Service, request: ApproveCandidateRequest) -> Result<Candidate> {
    let scope_id = ScopeId::new(&request.scope_id);
    let mut write = service.write(scope_id, Actor::named(request.author)).await?;
    let mut versions = store::get(&mut write.transaction, scope_id, &request.candidate_id).await?;
    let candidate = &mut versions.current;
    if candidate.status() == CandidateStatus::Approved && candidate.version == request.expected_version {
        return Ok(versions.current);
    }
    require_pending(candidate, request.expected_version)?;
    let reference = match &candidate.target {
        Some(target) => successor(&mut write, target).await?,
        None => ArtifactRef {
            family: EXPERIENCE.into(),
            artifact_id: ids::hex("exp_"),
            revision: 1,
        },
    };
    let stored = StoredRevision {
        content: json::write(&candidate.proposal)?,
        source_ids: candidate
            .source_refs
            .iter()
            .map(|source| source.source_id.clone())
            .collect(),
        artifacts: candidate.artifact_refs.clone(),
        created_at: Some(write.now),
        stamp: Some(write.stamp(HandoffStamp::default())),
        candidate_id: Some(candidate.candidate_id.clone()),
        ..Default::default()
    };
    write.add_revision(&reference, &stored, State::Active).await?;
    candidate.set_status(CandidateStatus::Approved);
    candidate.result_artifact = Some(reference);
    commit(write, versions).await
}

pub async fn reject(service: &Service, request: RejectCandidateRequest) -> Result<Candidate> {
    let scope_id = ScopeId::new(&request.scope_id);
    let mut write = service.write(scope_id, Actor::default()).await?;
    let mut versions = store::get(&mut write.transaction, scope_id, &request.candidate_id).await?;
    require_pending(&versions.current, request.expected_version)?;
    versions.current.set_status(CandidateStatus::Rejected);
    versions.current.decision_reason = Some(request.reason);
    commit(write, versions).await
}

pub async fn get(service: &Service, request: GetCandidateRequest) -> Result<Candidate> {
    Ok(versions(service, &request).await?.current)
}

pub async fn history(service: &Service, request: GetCandidateRequest) -> Result<CandidateHistory> {
    Ok(versions(service, &request).await?.history())
}

pub async fn list(service: &Service, request: ListCandidatesRequest) -> Result<CandidatePage> {
    let scope_id = ScopeId::new(&request.scope_id);
    let mut connection = service.read(scope_id).await?;
    let is_other = |given: &Option<String>, ours| given.as_ref().is_some_and(|given| given != ours);
    if is_other(&request.family, Candidate::FAMILY) || is_other(&request.candidate_kind, Candidate::CANDIDATE_KIND) {
        return Ok(CandidatePage::default());
    }
    let status = request.status.map_or(CandidateStatus::Pending, |_| request.status());
    let limit = request.limit.unwrap_or(DEFAULT_LIMIT);
    let mut candidates = store::after(&mut connection, scope_id, status, request.cursor(), limit + 1).await?;
    let mut next_cursor = None;
    if candidates.len() as i64 > limit {
        candidates.truncate(limit as usize);
        next_cursor = candidates.last().map(|last| last.candidate_id.clone());
    }
    Ok(CandidatePage {
        next_cursor,
        candidates,
    })
}

pub async fn experience(service: &Service, request: GetExperienceRequest) -> Result<ExperienceArtifact> {
    let scope_id = ScopeId::new(&request.scope_id);
    let reference = request.artifact.filter(|artifact| artifact.family == EXPERIENCE);
    let reference = reference.ok_or_else(|| Error::invalid("artifact.family", "must be experience"))?;
    let mut connection = service.read(scope_id).await?;
    let stored = artifacts::store::get(&mut connection, scope_id, &reference).await?;
    let stored = stored.ok_or_else(artifacts::read::not_found)?;
    Ok(ExperienceArtifact {
        artifact: Some(reference),
        content: stored.content,
        source_refs: stored.source_ids.iter().map(|id| SourceRef::content(id)).collect(),
        artifact_refs: stored.artifacts,
    })
}

async fn versions(service: &Service, request: &GetCandidateRequest) -> Result<Versions> {
    let scope_id = ScopeId::new(&request.scope_id);
    let mut connection = service.read(scope_id).await?;
    store::get(&mut connection, scope_id, &request.candidate_id).await
}

async fn commit(mut write: Write, versions: Versions) -> Result<Candidate> {
    store::put(&mut write.transaction, write.head.scope_id(), &versions).await?;
    write.commit().await?;
    Ok(versions.current)
}

/// Nobody decides on a version that they have not read.
fn require_pending(candidate: &Candidate, expected_version: i64) -> Result<()> {
    let (status, current_version) = (candidate.status().name(), candidate.version);
    if expected_version != current_version {
        let message = format!("The Candidate is at version {current_version}, not {expected_version}. Read it again.");
        let details = json!({"expected_version": expected_version, "current_version": current_version});
        return Err(Code::CandidateConflict.error(message).with(details));
    }
    if candidate.status() != CandidateStatus::Pending {
        let message = format!("The Candidate has been {status} already.");
        return Err(Code::CandidateTerminal.error(message).with(json!({"status": status})));
    }
    Ok(())
}

async fn check_evidence(write: &mut Write, candidate: &Candidate) -> Result<()> {
    let sources = candidate.source_refs.iter().map(|source| Citation {
        source_ref: Some(source.clone()),
        ..Citation::source(&source.source_id)
    });
    let citations: Vec<_> = sources
        .chain(candidate.artifact_refs.iter().cloned().map(Citation::artifact))
        .collect();
    if citations.is_empty() {
        return Err(Error::invalid(
            "source_refs",
            "or artifact_refs must cite something, such as an Outcome",
        ));
    }
    if let Some(target) = &candidate.target {
        if target.family != EXPERIENCE {
            return Err(Error::invalid("target.family", "must be experience"));
        }
        if !candidate.artifact_refs.contains(target) {
            let error = Error::invalid("artifact_refs", "must include the target");
            return Err(error.with(json!({"reason": "target_not_in_artifact_refs"})));
        }
    }
    let cited: Vec<_> = citations
        .iter()
        .map(|citation| (write.head.scope_id(), citation))
        .collect();
    let flaws = evidence::flaws(&mut write.transaction, &cited).await?;
    let Some((index, flaw)) = flaws.first() else {
        return Ok(());
    };
    let field = match index.checked_sub(candidate.source_refs.len()) {
        Some(index) => format!("artifact_refs[{index}]"),
        None => format!("source_refs[{index}]"),
    };
    let rule = match flaw {
        Flaw::Missing => "names nothing in this Scope",
        Flaw::NotCitable => "is an Artifact's own Source; cite the Artifact",
    };
    Err(Error::invalid(&field, rule))
}

/// The revision after `target`, if that is still its Experience's head.
async fn successor(write: &mut Write, target: &ArtifactRef) -> Result<ArtifactRef> {
    let scope_id = write.head.scope_id();
    let head = artifacts::store::head_number(&mut write.transaction, scope_id, EXPERIENCE, &target.artifact_id).await?;
    let at = |revision| ArtifactRef {
        revision,
        ..target.clone()
    };
    if head != target.revision {
        let message =
            format!("The Experience that this would replace is now at revision {head}. Revise the Candidate.");
        return Err(Code::ArtifactConflict.error(message).with(json!({"current": at(head)})));
    }
    Ok(at(head + 1))
}
