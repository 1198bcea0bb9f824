//! Everything that a receiver needs, in one call. It writes nothing.

use powercontext_model::{Result, ScopeId};
use powercontext_proto::{
    ArtifactRef, HandoffContent, HandoffSelection, ResumeWorkRequest, WorkEvent, WorkKind, WorkState,
};

use crate::{
    Service, evidence, handoff,
    history::{Reader, stamp_of, subject},
    progress::{self, standing_details},
    work::{record::Record, store},
};

pub async fn resume(service: &Service, request: ResumeWorkRequest) -> Result<WorkState> {
    let scope_id = ScopeId::new(&request.scope_id);
    let named = handoff::named(scope_id, request.revision, request.published, request.prepared)?;
    let (head, mut connection) = service.head(scope_id).await?;
    let marks = std::slice::from_ref(&head.mark);
    let mut reader = Reader::new(&mut connection);
    let story = reader.story(&head.mark).await?;
    let records = reader.linked_timeline(&head.mark).await?;
    let published_handoffs = reader.published(marks).await?.remove(0);
    let standing = standing_details(&story.progress());

    let mut shown = handoff::select(&mut connection, &head.mark, named).await?;
    let stamp = stamp_of(&mut shown.stored);
    let evidence_scope_id = String::from(shown.evidence_scope_id(scope_id));
    let content = shown.stored.handoff;
    let evidence_checks = match &content {
        Some(content) => evidence::check(&mut connection, ScopeId::new(&evidence_scope_id), content).await?,
        None => Vec::new(),
    };

    let is_head =
        shown.selection != HandoffSelection::Prepared && shown.reference == ArtifactRef::handoff(head.mark.revision);
    let answers = match &shown.reference {
        _ if is_head => story.events,
        Some(reference) => store::answers(&mut connection, scope_id, &subject(reference)).await?,
        None => Vec::new(),
    };
    let transfer = progress::transfer(shown.reference.as_ref(), &answers);
    let outcome = match standing.outcome.as_deref() {
        Some(outcome) if is_head => Some(outcome),
        _ => transfer.outcome,
    };
    let outcome_details = match Record::of_event(&mut connection, scope_id, outcome).await? {
        Some(Record::Outcome(outcome)) => Some(outcome),
        _ => None,
    };
    let contract = match Record::of_event(&mut connection, scope_id, standing.contract.as_deref()).await? {
        Some(Record::Contract(contract)) => Some(contract),
        _ => None,
    };
    Ok(WorkState {
        trust: WorkState::TRUST.into(),
        scope_id: scope_id.into(),
        position: head.position(),
        current_revision: story.head.and_then(|head| head.handoff_ref).map(|head| head.revision),
        records_since: records_since(&records, shown.reference.as_ref(), content.as_ref()),
        transfer_state: transfer.state.into(),
        outcome_state: transfer.outcome_state.into(),
        receipt: transfer.receipt.cloned().map(Box::new),
        outcome: outcome.cloned().map(Box::new),
        standing: standing.standing,
        since: standing.since,
        waiting_on: standing.waiting_on,
        reason: standing.reason,
        holder: standing.holder,
        contract_record: standing.contract,
        reference: shown.reference,
        author: stamp.author,
        recorded_at: stamp.recorded_at,
        to: stamp.to,
        checkout: stamp.checkout,
        checkout_carried: stamp.checkout_carried,
        question: stamp.question,
        answer: stamp.answer,
        content,
        evidence_checks,
        evidence_scope_id,
        outcome_details,
        contract,
        records,
        published_handoffs,
    })
}

/// The records that came after a Handoff. For a published one, those that are about it.
fn records_since(
    records: &[WorkEvent],
    reference: Option<&ArtifactRef>,
    content: Option<&HandoffContent>,
) -> Vec<WorkEvent> {
    let (Some(reference), Some(content)) = (reference, content) else {
        return if content.is_some() {
            Vec::new()
        } else {
            records.to_vec()
        };
    };
    if !reference.is_own_handoff() {
        return records
            .iter()
            .filter(|event| event.handoff_ref.as_ref() == Some(reference))
            .cloned()
            .collect();
    }
    let citations = content.citations();
    // A record with no stamp may be imported, with no known base, so there the Handoff's own boundary marks the place.
    let is_own_boundary = |event: &WorkEvent| {
        event.kind() == WorkKind::Boundary && citations.iter().any(|citation| citation.source_ref == event.source)
    };
    let is_before = |event: &WorkEvent| match event.recorded_at {
        Some(_) => event.base_revision() < reference.revision,
        None => is_own_boundary(event),
    };
    records[records.iter().rposition(is_before).map_or(0, |last| last + 1)..].to_vec()
}
