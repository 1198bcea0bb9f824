//! The continuity projection: where one exact Handoff stands, from the answers to it. No I/O.

use powercontext_model::text::clip;
use powercontext_proto::*;

/// The last Receipt decides the transfer. Only an Outcome that cites that very Receipt covers it, whatever its status.
pub fn view(snapshot: Snapshot) -> HandoffView {
    let answers = &snapshot.answers;
    let last = |kind: WorkKind| answers.iter().rev().filter(move |event| event.kind() == kind);
    let receipt = last(WorkKind::Receipt).next();
    let transfer = match (
        &snapshot.content,
        receipt.and_then(|receipt| ReceiptStatus::from_name(receipt.status())),
    ) {
        (None, _) => TransferState::NotApplicable,
        (_, Some(ReceiptStatus::Accepted)) => TransferState::Accepted,
        (_, Some(ReceiptStatus::NeedsClarification)) => TransferState::NeedsClarification,
        (_, Some(ReceiptStatus::Declined)) => TransferState::Declined,
        _ => TransferState::AwaitingReceipt,
    };
    let outcome = receipt
        .and_then(|receipt| last(WorkKind::Outcome).find(|outcome| outcome.handoff_receipt_ref == receipt.source));
    let outcome_state = match (transfer, outcome) {
        (TransferState::Accepted, Some(_)) => OutcomeState::Covered,
        (TransferState::Accepted, None) => OutcomeState::AwaitingOutcome,
        _ => OutcomeState::NotExpected,
    };
    HandoffView {
        content: snapshot.content,
        transfer_state: transfer.into(),
        outcome_state: outcome_state.into(),
        receipt: receipt.cloned(),
        outcome: outcome.cloned(),
        published_handoffs: snapshot.published_handoffs,
        ..Default::default()
    }
}

pub fn timeline(mark: &Mark, events: Vec<WorkEvent>) -> Timeline {
    Timeline {
        record_count: mark.work_record_count,
        invalid_record_count: mark.invalid_record_count,
        truncated: mark.work_record_count > events.len() as i64,
        events,
    }
}

pub fn summary(revision: HandoffRevision) -> RevisionSummary {
    let content = revision.content.unwrap_or_default();
    RevisionSummary {
        revision: ArtifactRef::revision_of(&revision.handoff_ref),
        objective: clip(&content.objective, 200),
        disposition: content.disposition,
        next_action: content.next_text().map(|text| clip(text, 200)),
        state_count: content.state.len() as i64,
        omission_count: content.omissions.len() as i64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn receipt(id: &str, status: &str) -> WorkEvent {
        WorkEvent {
            kind: WorkKind::Receipt.into(),
            source: Some(SourceRef::content(id)),
            status: Some(status.into()),
            ..Default::default()
        }
    }

    fn outcome(of: &str) -> WorkEvent {
        WorkEvent {
            kind: WorkKind::Outcome.into(),
            handoff_receipt_ref: Some(SourceRef::content(of)),
            ..Default::default()
        }
    }

    fn states(answers: Vec<WorkEvent>) -> (&'static str, &'static str) {
        let view = view(Snapshot {
            content: Some(HandoffContent::default()),
            answers,
            ..Default::default()
        });
        (view.transfer_state().name(), view.outcome_state().name())
    }

    #[test]
    fn only_an_outcome_on_the_last_receipt_covers() {
        assert_eq!(states(vec![]), ("awaiting_receipt", "not_expected"));
        assert_eq!(
            states(vec![receipt("a", "accepted"), outcome("a")]),
            ("accepted", "covered")
        );
        assert_eq!(
            states(vec![receipt("a", "accepted"), receipt("b", "accepted"), outcome("a")]),
            ("accepted", "awaiting_outcome")
        );
        assert_eq!(
            states(vec![receipt("a", "accepted"), outcome("a"), receipt("b", "declined")]),
            ("declined", "not_expected")
        );
    }
}
