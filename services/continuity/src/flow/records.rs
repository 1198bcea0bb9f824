//! The records that begin and end a round of work: the contract and the Outcome.

use powercontext_model::{Code, Error, Result, ScopeId, digest};
use powercontext_proto::{
    ArtifactRef, Check, Progress, ReceiptStatus, ReportOutcomeRequest, SetContractRequest, SourceRef, TaskOutcome,
    WorkEvent, WorkKind, WorkStep,
};

use super::step::{self, Effect};
use crate::{
    Service,
    actor::{Actor, name_of, same_name},
    artifacts,
    heads::Write,
    history::Reader,
    work::{
        record::{self, Record},
        store,
    },
};

pub async fn set_contract(service: &Service, request: SetContractRequest) -> Result<WorkStep> {
    let scope_id = ScopeId::new(&request.scope_id);
    let record = Record::Contract(request.contract.unwrap_or_default());
    let content_digest = digest::of_message(&record)?;
    let mut write = service
        .write(scope_id, Actor::new(request.author, request.session))
        .await?;
    if let Some(last) = write.head.progress.contract.as_deref()
        && last.sent_digest() == content_digest
    {
        return Ok(step::record_reply(&write.head, Effect::Repeated, last.clone()));
    }
    step::require_seen(&write, request.seen_position)?;
    let event = record.validate(&mut write.transaction, scope_id, "contract").await?;
    step::commit_record(write, "contract:", &record, event).await
}

pub async fn report_outcome(service: &Service, request: ReportOutcomeRequest) -> Result<WorkStep> {
    let scope_id = ScopeId::new(&request.scope_id);
    let mut write = service
        .write(scope_id, Actor::new(request.author.clone(), request.session.clone()))
        .await?;
    let story = Reader::new(&mut write.transaction).story(&write.head.mark).await?;
    let receipts = store::recent_receipts(&mut write.transaction, scope_id).await?;
    let acceptance = acceptance_for(&write, &request, &receipts, &story.events)?;
    let objective = match request.objective {
        Some(objective) => objective,
        None => objective_of(&mut write, acceptance).await?,
    };
    let observations = if request.observations.is_empty() {
        vec![request.summary.clone().into()]
    } else {
        request.observations
    };
    let mut outcome = TaskOutcome {
        objective,
        status: request.status,
        summary: request.summary,
        handoff_receipt_ref: acceptance.and_then(|acceptance| acceptance.source.clone()),
        observations,
        checks: request.checks,
        produced_artifacts: request.produced_artifacts,
        remaining_work: request.remaining_work,
        ..Default::default()
    };
    outcome.check()?;
    let record = Record::Outcome(outcome);

    // The same Outcome after a new contract is the result of another attempt.
    let is_own_outcome = |event: &&WorkEvent| event.kind() == WorkKind::Outcome && write.actor.made(event);
    let same_round = |event: &&WorkEvent| acceptance.is_some() || event.kind() != WorkKind::Contract;
    if let Some(last) = story.events.iter().rev().take_while(same_round).find(is_own_outcome)
        && last.sent_digest() == digest::of_message(&record)?
    {
        return Ok(step::record_reply(&write.head, Effect::Repeated, last.clone()));
    }
    step::require_seen(&write, request.seen_position)?;
    let event = record.validate(&mut write.transaction, scope_id, "").await?;
    step::commit_record(write, "outcome:", &record, event).await
}

/// The acceptance that an Outcome belongs to: its actor's own, else one of the same name. `None` for work that was
/// delegated by a contract and not handed off. `receipts` are newest first, and `events` hold the contracts and Outcomes.
fn acceptance_for<'a>(
    write: &Write,
    request: &ReportOutcomeRequest,
    receipts: &'a [WorkEvent],
    events: &[WorkEvent],
) -> Result<Option<&'a WorkEvent>> {
    let (actor, progress) = (&write.actor, &write.head.progress);
    let is_wanted = |receipt: &WorkEvent| {
        let has_id = |id: &String| receipt.source == Some(SourceRef::content(id));
        request.receipt.as_ref().is_none_or(has_id)
            && request
                .revision
                .is_none_or(|revision| receipt.handoff_ref == ArtifactRef::handoff(revision))
    };
    let candidates: Vec<_> = receipts
        .iter()
        .filter(|receipt| is_wanted(receipt) && still_stands(receipt, receipts))
        .collect();
    let has_name = |receipt: &WorkEvent| {
        let names = [receipt.answerer(), name_of(&receipt.author)];
        actor.name().is_some() && names.into_iter().any(|name| same_name(name, actor.name()))
    };
    let own = candidates.iter().find(|receipt| actor.made(receipt));
    let namesakes = || candidates.iter().find(|receipt| has_name(receipt));
    // 0.1.0 did not record who accepted, so its last acceptance may be anyone's.
    let unstamped = || candidates.first().filter(|receipt| receipt.recorded_at.is_none());
    let acceptance = own.or_else(namesakes).or_else(unstamped).copied();

    let is_explicit = request.receipt.is_some() || request.revision.is_some();
    if !is_explicit && is_delegated(progress, acceptance, events) {
        return Ok(None);
    }
    if acceptance.is_some() {
        return Ok(acceptance);
    }
    let problem = match (&progress.holder, &progress.head) {
        (Some(holder), _) if !is_explicit => {
            format!(
                "The work is held by {}, and an Outcome belongs to whoever accepted it.",
                step::quoted(holder.answerer())
            )
        }
        (_, Some(head)) => format!(
            "Acknowledge the exact revision first: the head is revision {}.",
            head.revision
        ),
        (_, None) if request.objective.is_some() && !is_explicit => return Ok(None),
        (_, None) => "Commit a Handoff and acknowledge that exact revision, or record a contract.".into(),
    };
    Err(Code::InvalidRequest.error(format!(
        "There is no accepted Receipt of yours for this Outcome to cite. {problem}"
    )))
}

/// Whether the work in hand comes from a contract alone: no Handoff and no acceptance has followed the last contract,
/// and any acceptance before it has had its Outcome.
fn is_delegated(progress: &Progress, acceptance: Option<&WorkEvent>, events: &[WorkEvent]) -> bool {
    let Some(contract) = &progress.contract else {
        return false;
    };
    let is_settled = |acceptance: &WorkEvent| {
        let is_its_outcome = |event: &WorkEvent| event.handoff_receipt_ref == acceptance.source;
        events
            .iter()
            .any(|event| event.position < contract.position && is_its_outcome(event))
    };
    let ended_the_round = |outcome: &WorkEvent| outcome.handoff_ref.is_none() && outcome.position > contract.position;
    let follows_head = progress
        .head
        .as_ref()
        .is_none_or(|head| contract.base_revision() >= head.revision);
    let is_own_round = progress.contract_is_open || progress.last_outcome.as_deref().is_some_and(ended_the_round);
    follows_head && (progress.head.is_none() || is_own_round) && acceptance.is_none_or(is_settled)
}

/// Whether a Receipt accepts a committed Handoff, and its receiver has not questioned or declined that one since.
fn still_stands(receipt: &WorkEvent, receipts: &[WorkEvent]) -> bool {
    let accepts = |receipt: &WorkEvent| receipt.receipt_status() == Some(ReceiptStatus::Accepted);
    let withdraws = |later: &WorkEvent| {
        later.handoff_ref == receipt.handoff_ref && !accepts(later) && same_name(later.answerer(), receipt.answerer())
    };
    let mut later = receipts.iter().take_while(|other| other.position > receipt.position);
    accepts(receipt) && receipt.handoff_ref.is_some() && !later.any(withdraws)
}

async fn objective_of(write: &mut Write, acceptance: Option<&WorkEvent>) -> Result<String> {
    let (connection, scope_id) = (&mut write.transaction, write.head.scope_id());
    let objective = match acceptance.and_then(|acceptance| acceptance.handoff_ref.as_ref()) {
        Some(handoff) => {
            let stored = artifacts::store::get(connection, scope_id, handoff).await?;
            stored
                .and_then(|stored| stored.handoff)
                .map(|content| content.objective)
        }
        None => record::objective(connection, scope_id, &write.head.progress).await?,
    };
    objective.ok_or_else(|| {
        Error::invalid(
            "objective",
            "is required, as there is no Handoff or contract to take it from",
        )
    })
}
