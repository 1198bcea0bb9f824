//! Accepting, questioning or declining one exact Handoff.

use powercontext_model::{Error, Result, ScopeId, digest};
use powercontext_proto::{
    AcknowledgeHandoffRequest, AcknowledgeWorkRequest, HandoffSelection, ReceiptStatus, WorkEvent, WorkKind, WorkStep,
};

use super::step::{self, Effect};
use crate::{
    Service,
    actor::{Actor, same_name},
    handoff,
    heads::Write,
    history::subject,
    progress::{is_about_head, is_held_by, tally},
    work::{self, record::Record, store},
};

pub async fn acknowledge(service: &Service, request: AcknowledgeWorkRequest) -> Result<WorkStep> {
    let scope_id = ScopeId::new(&request.scope_id);
    let actor = Actor::new(request.author, request.session);
    let receiver = request.receiver.or(actor.name().map(str::to_owned));
    let receiver = receiver.ok_or_else(|| Error::invalid("receiver", "is required unless there is an author"))?;
    let named = handoff::named(scope_id, request.revision, request.published, request.prepared)?;
    if named.selection() == HandoffSelection::Latest {
        return Err(Error::invalid(
            "revision",
            "is required: answer the exact revision that resume showed",
        ));
    }
    let answer = AcknowledgeHandoffRequest {
        scope_id: named.scope_id,
        receiver,
        status: request.status,
        selection: named.selection,
        receiver_checks: request.receiver_checks,
        prepared: named.prepared,
        revision: named.revision,
        message: request.message,
        ..Default::default()
    };
    let (receipt, resolution) = work::receipt(service, &answer).await?;
    let subject = receipt
        .selected_revision
        .as_ref()
        .map_or(receipt.prepared_digest().into(), subject);
    let record = Record::Receipt(receipt);

    let mut write = service.write(scope_id, actor).await?;
    let event = WorkEvent {
        author: write.actor.author.clone(),
        alignment: request.alignment,
        content_digest: Some(digest::of_message(&record)?),
        ..record.validate(&mut write.transaction, scope_id, "").await?
    };
    let answers = store::answers(&mut write.transaction, scope_id, &subject).await?;
    if let Some(first) = repeated(&write, &event, &answers) {
        return Ok(step::record_reply(&write.head, Effect::Repeated, first.clone()));
    }
    step::require_seen(&write, request.seen_position)?;
    if takes_head(&write, &event)
        && let Some(holder) = step::unfinished_hold(&write.head)
        && !same_name(holder.answerer(), event.answerer())
        && !request.take_over
    {
        return Err(step::held(&write.head, holder));
    }
    tally::claims(&mut write.head.tally, &resolution.evidence_checks);
    step::commit_record(write, "receipt:", &record, event).await
}

fn is_acceptance(event: &WorkEvent) -> bool {
    event.receipt_status() == Some(ReceiptStatus::Accepted)
}

fn takes_head(write: &Write, event: &WorkEvent) -> bool {
    is_acceptance(event) && is_about_head(&write.head.progress, event)
}

/// The earlier Receipt that `new` would only repeat. `answers` are those on the same Handoff.
fn repeated<'a>(write: &Write, new: &WorkEvent, answers: &'a [WorkEvent]) -> Option<&'a WorkEvent> {
    let receipts = answers.iter().rev().filter(|event| event.kind() == WorkKind::Receipt);
    let mut namesakes = receipts.filter(|receipt| same_name(receipt.answerer(), new.answerer()));
    if !is_acceptance(new) {
        // An acceptance under this name in between makes it a new answer, which releases the work.
        let own = namesakes
            .take_while(|receipt| !is_acceptance(receipt))
            .find(|receipt| write.actor.made(receipt));
        return own.filter(|own| own.sent_digest() == new.sent_digest());
    }
    let last = namesakes.next().filter(|last| is_acceptance(last))?;
    let has_finished = answers.iter().any(|outcome| outcome.handoff_receipt_ref == last.source);
    let still_holds = !takes_head(write, new) || is_held_by(&write.head.progress, new.answerer());
    (has_finished || (write.actor.made(last) && still_holds)).then_some(last)
}
