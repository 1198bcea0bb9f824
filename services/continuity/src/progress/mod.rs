//! What a Scope's steps add up to, and the one standing that follows from that. No I/O.
//!
//! A write applies its step to the [`Progress`] in the Scope's head row. A report on an earlier mark, and the upgrade of
//! old data, [`replay`] the same steps from the journal.

mod standing;
pub mod tally;

use powercontext_model::text::clip;
use powercontext_proto::{
    ArtifactRef, Disposition, HandoffContent, HandoffRevision, HandoffStamp, HeadSummary, OutcomeState, Progress,
    ReceiptStatus, Standing, TransferState, WorkEvent, WorkKind,
};
pub use standing::{standing, standing_details};

use crate::actor::same_name;

/// The most characters of a text that a head row keeps, or a list shows.
const BRIEF: usize = 300;

/// Takes a new head.
pub fn commit(progress: &mut Progress, revision: i64, content: &HandoffContent, stamp: &HandoffStamp) {
    let last_statement = content.state.last().map(|statement| statement.text.as_str());
    let gist = match content.disposition() {
        Disposition::Continuable => content.next_text().unwrap_or(&content.objective),
        _ => last_statement.unwrap_or(&content.objective),
    };
    let head = HeadSummary {
        revision,
        disposition: content.disposition,
        gist: clip(gist, BRIEF),
        stamp: Some(HandoffStamp {
            question: None,
            answer: None,
            ..stamp.clone()
        }),
    };
    *progress = Progress {
        head: Some(head),
        contract: progress.contract.take(),
        last_outcome: progress.last_outcome.take(),
        ..Default::default()
    };
}

/// Takes a Work record. A boundary only prepares a Handoff, and changes nothing.
pub fn record(progress: &mut Progress, event: &WorkEvent) {
    match event.kind() {
        WorkKind::Contract => {
            let was = standing(progress);
            progress.contract_is_open |= matches!(was, Standing::NotStarted | Standing::InReview | Standing::Done);
            progress.contract = Some(event.clone().into());
        }
        WorkKind::Receipt if is_about_head(progress, event) => receipt(progress, event),
        WorkKind::Outcome => outcome(progress, event),
        WorkKind::Receipt | WorkKind::Boundary | WorkKind::Unspecified => {}
    }
}

pub fn is_about_head(progress: &Progress, event: &WorkEvent) -> bool {
    progress
        .head
        .as_ref()
        .is_some_and(|head| event.handoff_ref == ArtifactRef::handoff(head.revision))
}

pub fn is_held_by(progress: &Progress, name: Option<&str>) -> bool {
    progress
        .holder
        .as_ref()
        .is_some_and(|holder| same_name(holder.answerer(), name))
}

/// The question that the head's last answer asks, if it does.
pub fn open_question(progress: &Progress) -> Option<&WorkEvent> {
    let last = progress.last_answer.as_deref();
    last.filter(|answer| answer.receipt_status() == Some(ReceiptStatus::NeedsClarification))
}

fn receipt(progress: &mut Progress, event: &WorkEvent) {
    let is_holders = is_held_by(progress, event.answerer());
    if event.receipt_status() == Some(ReceiptStatus::Accepted) {
        if !is_holders {
            progress.holder_outcome = None;
        }
        progress.holder = Some(event.clone().into());
    } else if is_holders {
        progress.holder = None;
        progress.holder_outcome = None;
    }
    progress.last_answer = Some(event.clone().into());
    progress.contract_is_open = false;
}

fn outcome(progress: &mut Progress, event: &WorkEvent) {
    progress.last_outcome = Some(event.clone().into());
    let is_about_head = is_about_head(progress, event);
    if event.handoff_ref.is_some() && progress.head.is_some() && !is_about_head {
        // It is late, or about a published Handoff.
        return;
    }
    let is_holders = is_about_head && is_held_by(progress, event.answerer());
    let ends_next_round = progress.contract_is_open && progress.holder_outcome.is_some();
    if is_holders || ends_next_round {
        progress.holder_outcome = Some(event.clone().into());
    }
    progress.contract_is_open = false;
}

/// The progress after `head` and these records, which are in journal order. They must include every contract and
/// Outcome, and the Receipts on the head.
pub fn replay(head: Option<&HandoffRevision>, events: &[WorkEvent]) -> Progress {
    let mut progress = Progress::default();
    let mut later = events;
    if let Some(HandoffRevision {
        handoff_ref: Some(reference),
        content: Some(content),
        stamp,
    }) = head
    {
        let follows_head = |event: &WorkEvent| {
            event.base_revision() >= reference.revision || event.handoff_ref.as_ref() == Some(reference)
        };
        let (earlier, rest) = events.split_at(events.iter().position(follows_head).unwrap_or(events.len()));
        for event in earlier {
            record(&mut progress, event);
        }
        commit(
            &mut progress,
            reference.revision,
            content,
            stamp.as_ref().unwrap_or(&HandoffStamp::default()),
        );
        later = rest;
    }
    for event in later {
        record(&mut progress, event);
    }
    progress
}

/// Cuts the texts short, so that a head row stays small.
pub fn shorten(progress: &mut Progress) {
    let Progress {
        contract,
        holder,
        holder_outcome,
        last_answer,
        last_outcome,
        ..
    } = progress;
    for event in [contract, holder, holder_outcome, last_answer, last_outcome]
        .into_iter()
        .flatten()
    {
        if let Some(summary) = &mut event.summary {
            *summary = clip(summary, BRIEF);
        }
    }
}

/// The two states that RFC 1223 defines for one exact Handoff.
pub struct Transfer<'a> {
    pub state: TransferState,
    pub outcome_state: OutcomeState,
    /// The last Receipt, which decides the transfer.
    pub receipt: Option<&'a WorkEvent>,
    /// The last Outcome that cites that very Receipt. It covers the Handoff, whatever its status.
    pub outcome: Option<&'a WorkEvent>,
}

pub fn transfer<'a>(handoff: Option<&ArtifactRef>, events: &'a [WorkEvent]) -> Transfer<'a> {
    let newest_first = |kind| {
        let about = move |event: &&WorkEvent| event.kind() == kind && event.handoff_ref.as_ref() == handoff;
        events.iter().rev().filter(about)
    };
    let receipt = handoff.and(newest_first(WorkKind::Receipt).next());
    let outcome = receipt.and_then(|receipt| {
        newest_first(WorkKind::Outcome).find(|outcome| outcome.handoff_receipt_ref == receipt.source)
    });
    let state = match receipt.and_then(WorkEvent::receipt_status) {
        _ if handoff.is_none() => TransferState::NotApplicable,
        Some(ReceiptStatus::Accepted) => TransferState::Accepted,
        Some(ReceiptStatus::NeedsClarification) => TransferState::NeedsClarification,
        Some(ReceiptStatus::Declined) => TransferState::Declined,
        Some(ReceiptStatus::Unspecified) | None => TransferState::AwaitingReceipt,
    };
    let outcome_state = match (state, outcome) {
        (TransferState::Accepted, Some(_)) => OutcomeState::Covered,
        (TransferState::Accepted, None) => OutcomeState::AwaitingOutcome,
        _ => OutcomeState::NotExpected,
    };
    Transfer {
        state,
        outcome_state,
        receipt,
        outcome,
    }
}

#[cfg(test)]
mod tests;
