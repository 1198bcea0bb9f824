//! The standing: what people want to know about a Scope's work. The first rule that matches wins.

use powercontext_model::text::clip;
use powercontext_proto::{Disposition, Progress, ReceiptStatus, Standing, StandingDetails, WorkEvent};

use super::BRIEF;
use crate::actor::name_of;

pub fn standing(progress: &Progress) -> Standing {
    if progress.contract_is_open {
        return Standing::InProgress;
    }
    let Some(head) = &progress.head else {
        return match progress.last_outcome {
            Some(_) => Standing::InReview,
            None => Standing::NotStarted,
        };
    };
    match progress.last_answer.as_deref().and_then(WorkEvent::receipt_status) {
        _ if head.disposition() == Disposition::Complete => Standing::Done,
        _ if progress.holder_outcome.is_some() => Standing::InReview,
        _ if progress.holder.is_some() => Standing::InProgress,
        Some(ReceiptStatus::NeedsClarification) => Standing::Question,
        Some(ReceiptStatus::Declined) => Standing::Declined,
        _ if head.disposition() == Disposition::Blocked => Standing::Blocked,
        _ => Standing::Ready,
    }
}

/// The standing, since when it holds, on whom it waits, and why.
pub fn standing_details(progress: &Progress) -> StandingDetails {
    let standing = standing(progress);
    let stamp = progress.head.as_ref().and_then(|head| head.stamp.as_ref());
    let sender = stamp.and_then(|stamp| name_of(&stamp.author));
    let addressee = stamp.and_then(|stamp| stamp.to.as_deref());
    let requester = progress
        .contract
        .as_ref()
        .and_then(|contract| name_of(&contract.author));
    let holder = progress.holder.as_deref();
    let outcome = match standing {
        Standing::InReview => progress.holder_outcome.as_deref().or(progress.last_outcome.as_deref()),
        Standing::Done => progress.last_outcome.as_deref(),
        _ => None,
    };

    // Each is a time and a text.
    let by_record = |event: Option<&WorkEvent>| event.map_or((None, None), |it| (it.recorded_at, it.summary.clone()));
    let gist = || progress.head.as_ref().map(|head| head.gist.clone());
    let by_head = || (stamp.and_then(|stamp| stamp.recorded_at), gist());
    let ((since, reason), waiting_on) = match standing {
        Standing::InProgress if progress.contract_is_open => (by_record(progress.contract.as_deref()), None),
        Standing::InProgress => (
            (holder.and_then(|holder| holder.recorded_at), gist()),
            holder.and_then(WorkEvent::answerer),
        ),
        Standing::InReview => (by_record(outcome), sender.or(requester)),
        Standing::Question | Standing::Declined => (by_record(progress.last_answer.as_deref()), sender),
        Standing::Blocked => (by_head(), addressee.or(requester).or(sender)),
        Standing::Ready => (by_head(), addressee),
        Standing::Done => (by_head(), None),
        Standing::NotStarted | Standing::Unspecified => ((None, None), None),
    };
    StandingDetails {
        standing: standing.into(),
        since,
        waiting_on: waiting_on.map(str::to_owned),
        reason: reason.map(|reason| clip(&reason, BRIEF)),
        holder: progress.holder.clone(),
        outcome: outcome.cloned().map(Box::new),
        contract: progress.contract.clone(),
    }
}
