//! The four Work operations. Each checks its record, then stores it as a Source and as a line of the timeline.

pub mod record;
mod store;

use powercontext_model::{Error, Result, digest};
use powercontext_proto::*;
use record::Record;

use crate::{Service, handoff};

/// Stores a record, or finds that this is a retry. Also returns the head as it was when the record was first stored.
async fn keep(
    service: &Service,
    scope_id: &str,
    source_id: &str,
    record: &Record,
    expected: Option<i64>,
) -> Result<(StoredWork, i64)> {
    let event = record.validate(&mut service.read(scope_id).await?, scope_id).await?;
    let (mut stored, content_digest) = (record.as_source()?, digest::of_message(record)?);
    let mut write = service.write(scope_id).await?;
    stored.base_revision = write.head.mark.revision;
    let (position, base) = match write.append(source_id, event.kind.into(), &stored).await? {
        Some(first) => (first.position, first.stored.base_revision),
        None if expected.is_some_and(|expected| expected != stored.base_revision) => {
            return Err(handoff::conflict("expected_revision", stored.base_revision));
        }
        None => {
            let position = write.head.source_count;
            write.add_to_timeline(source_id, record, event).await?;
            write.commit().await.map(|()| (position, stored.base_revision))?
        }
    };
    let source = Some(SourceRef::content(source_id));
    Ok((
        StoredWork {
            kind: record.kind().into(),
            source,
            position,
            content_digest,
        },
        base,
    ))
}

pub async fn create_contract(service: &Service, request: CreateWorkContractRequest) -> Result<StoredWork> {
    let record = Record::Contract(request.contract.unwrap_or_default());
    Ok(keep(service, &request.scope_id, &request.source_id, &record, None)
        .await?
        .0)
}

pub async fn record_outcome(service: &Service, request: RecordTaskOutcomeRequest) -> Result<StoredWork> {
    let record = Record::Outcome(request.outcome.unwrap_or_default());
    Ok(keep(service, &request.scope_id, &request.source_id, &record, None)
        .await?
        .0)
}

pub async fn prepare_current(service: &Service, request: HandoffCurrentWorkRequest) -> Result<PreparedWork> {
    let work = request.handoff.unwrap_or_default();
    let content = content_of(&work, &request.source_id);
    let record = Record::Boundary(work);
    let (boundary, base) = keep(
        service,
        &request.scope_id,
        &request.source_id,
        &record,
        request.expected_revision,
    )
    .await?;
    Ok(PreparedWork {
        boundary: Some(boundary),
        handoff: Some(handoff::prepared(request.scope_id, base, content)),
    })
}

/// Each statement cites the boundary, then its claim's own evidence.
fn content_of(work: &CurrentWork, boundary_id: &str) -> HandoffContent {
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
        omissions: work
            .omissions
            .iter()
            .map(|text| Omission {
                text: text.clone(),
                citation: None,
            })
            .collect(),
        generation: None,
    }
}

pub async fn acknowledge(service: &Service, request: AcknowledgeHandoffRequest) -> Result<Acknowledgement> {
    if request.selection() == HandoffSelection::Latest {
        return Err(Error::invalid(
            "selection",
            "must be exact or prepared: continue first, then acknowledge the revision that you read",
        ));
    }
    let AcknowledgeHandoffRequest {
        scope_id,
        selection,
        prepared,
        revision,
        ..
    } = request;
    let continued = ContinueHandoffRequest {
        scope_id: scope_id.clone(),
        selection,
        prepared: prepared.clone(),
        revision,
    };
    let resolution = handoff::resolve(service, continued).await?;
    let mut lost: Vec<_> = resolution
        .evidence_checks
        .iter()
        .flat_map(|check| check.unavailable_evidence.clone())
        .collect();
    let mut seen = std::collections::HashSet::new();
    lost.retain(|citation| seen.insert(citation.clone()));
    let record = Record::Receipt(Receipt {
        schema: Receipt::SCHEMA.into(),
        trust: Receipt::TRUST.into(),
        receiver: request.receiver,
        status: request.status,
        selection,
        selected_revision: resolution.selected_revision.clone(),
        prepared_digest: prepared.as_ref().map(digest::of_message).transpose()?,
        receiver_checks: request.receiver_checks,
        evidence_status: if lost.is_empty() {
            EvidenceStatus::Available
        } else {
            EvidenceStatus::Unavailable
        }
        .into(),
        unavailable_evidence: lost,
        message: request.message,
    });
    let (receipt, _) = keep(service, &scope_id, &request.source_id, &record, None).await?;
    Ok(Acknowledgement {
        resolution: Some(resolution),
        receipt: Some(receipt),
        receipt_identity: None,
    })
}
