//! The four Work records, and the operations of RFC 1223 that store them under their caller's ids. These check no more
//! than their base. The loop in `flow` adds the rules of who may do what.

pub mod record;
pub mod store;

use std::collections::HashSet;

use powercontext_model::{Error, Result, ScopeId, digest};
use powercontext_proto::{
    AcknowledgeHandoffRequest, Acknowledgement, Citation, Claim, ContinueHandoffRequest, CreateWorkContractRequest,
    CurrentWork, EvidenceStatus, HandoffContent, HandoffCurrentWorkRequest, HandoffResolution, HandoffSelection,
    Omission, PreparedWork, Receipt, RecordTaskOutcomeRequest, SourceRef, Statement, StoredWork,
};
use record::Record;
use store::Kept;

use crate::{Service, actor::Actor, handoff, heads::Write, progress::tally};

fn stored_work(source_id: &str, position: i64, record: &Record) -> Result<StoredWork> {
    Ok(StoredWork {
        kind: record.kind().into(),
        source: Some(SourceRef::content(source_id)),
        position,
        content_digest: digest::of_message(record)?,
    })
}

/// Checks a record, and stores it unless this is a retry. `field` is where it stands in the request.
async fn store(mut write: Write, source_id: &str, field: &str, record: &Record) -> Result<StoredWork> {
    let event = record
        .validate(&mut write.transaction, write.head.scope_id(), field)
        .await?;
    let position = match write.keep(source_id, record, event).await? {
        Kept::Retry(first) => first.position,
        Kept::New(_) => write.commit().await?.source_count,
    };
    stored_work(source_id, position, record)
}

pub async fn create_contract(service: &Service, request: CreateWorkContractRequest) -> Result<StoredWork> {
    let write = service
        .write(ScopeId::new(&request.scope_id), Actor::named(request.author))
        .await?;
    store(
        write,
        &request.source_id,
        "contract",
        &Record::Contract(request.contract.unwrap_or_default()),
    )
    .await
}

pub async fn record_outcome(service: &Service, request: RecordTaskOutcomeRequest) -> Result<StoredWork> {
    let write = service
        .write(ScopeId::new(&request.scope_id), Actor::named(request.author))
        .await?;
    store(
        write,
        &request.source_id,
        "outcome",
        &Record::Outcome(request.outcome.unwrap_or_default()),
    )
    .await
}

pub async fn prepare_current(service: &Service, request: HandoffCurrentWorkRequest) -> Result<PreparedWork> {
    let HandoffCurrentWorkRequest {
        scope_id,
        source_id,
        expected_revision,
        ..
    } = request;
    let scope_id = ScopeId::new(&scope_id);
    let work = request.handoff.unwrap_or_default();
    let content = content_of(&work, &source_id);
    let record = Record::Boundary(work);
    let mut write = service.write(scope_id, Actor::named(request.author)).await?;
    let event = record.validate(&mut write.transaction, scope_id, "handoff").await?;
    let head = write.head.mark.revision;
    let (position, base) = match write.keep(&source_id, &record, event).await? {
        Kept::Retry(first) => (first.position, first.stored.base_revision),
        Kept::New(_) if expected_revision.is_some_and(|expected| expected != head) => {
            return Err(handoff::conflict("expected_revision", head));
        }
        Kept::New(_) => (write.commit().await?.source_count, head),
    };
    Ok(PreparedWork {
        boundary: Some(stored_work(&source_id, position, &record)?),
        handoff: Some(handoff::prepared(scope_id, base, content)),
    })
}

/// Each statement cites the boundary, then its claim's own evidence.
pub fn content_of(work: &CurrentWork, boundary_id: &str) -> HandoffContent {
    let statement = |claim: &Claim| {
        let mut citations = vec![Citation::source(boundary_id)];
        for citation in &claim.evidence {
            if !citations.contains(citation) {
                citations.push(citation.clone());
            }
        }
        Statement {
            text: claim.text.clone(),
            citations,
        }
    };
    HandoffContent {
        schema: HandoffContent::SCHEMA.into(),
        objective: work.objective.clone(),
        state: work.state.iter().map(statement).collect(),
        disposition: work.disposition,
        next_action: work.next_action.as_ref().map(statement),
        omissions: work.omissions.iter().cloned().map(Omission::from).collect(),
        generation: None,
    }
}

/// Resolves the Handoff that a request answers, and makes the Receipt on it.
pub async fn receipt(service: &Service, request: &AcknowledgeHandoffRequest) -> Result<(Receipt, HandoffResolution)> {
    if request.selection() == HandoffSelection::Latest {
        let rule = "must be exact or prepared: continue first, then acknowledge the revision that you read";
        return Err(Error::invalid("selection", rule));
    }
    let answered = ContinueHandoffRequest {
        scope_id: request.scope_id.clone(),
        selection: request.selection,
        prepared: request.prepared.clone(),
        revision: request.revision.clone(),
    };
    let resolution = handoff::resolve(service, answered).await?;
    let mut seen = HashSet::new();
    let lost = resolution
        .evidence_checks
        .iter()
        .flat_map(|check| &check.unavailable_evidence);
    let lost: Vec<_> = lost.filter(|citation| seen.insert(*citation)).cloned().collect();
    let evidence_status = if lost.is_empty() {
        EvidenceStatus::Available
    } else {
        EvidenceStatus::Unavailable
    };
    let receipt = Receipt {
        schema: Receipt::SCHEMA.into(),
        trust: Receipt::TRUST.into(),
        receiver: request.receiver.clone(),
        status: request.status,
        selection: request.selection,
        selected_revision: resolution.selected_revision.clone(),
        prepared_digest: request.prepared.as_ref().map(digest::of_message).transpose()?,
        receiver_checks: request.receiver_checks,
        evidence_status: evidence_status.into(),
        unavailable_evidence: lost,
        message: request.message.clone(),
    };
    Ok((receipt, resolution))
}

pub async fn acknowledge(service: &Service, request: AcknowledgeHandoffRequest) -> Result<Acknowledgement> {
    let (receipt, resolution) = receipt(service, &request).await?;
    let mut write = service
        .write(ScopeId::new(&request.scope_id), Actor::named(request.author))
        .await?;
    tally::claims(&mut write.head.tally, &resolution.evidence_checks);
    let receipt = store(write, &request.source_id, "", &Record::Receipt(receipt)).await?;
    Ok(Acknowledgement {
        resolution: Some(resolution),
        receipt: Some(receipt),
        receipt_identity: None,
    })
}
