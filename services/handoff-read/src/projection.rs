//! The report side's forms of what continuity holds. No I/O.

use powercontext_model::text::clip;
use powercontext_proto::{
    ArtifactRef, HandoffRevision, HandoffView, Mark, RevisionSummary, Snapshot, Timeline, WorkEvent,
};

pub fn view(snapshot: Snapshot) -> HandoffView {
    HandoffView {
        content: snapshot.content,
        transfer_state: snapshot.transfer_state,
        outcome_state: snapshot.outcome_state,
        receipt: snapshot.receipt,
        outcome: snapshot.outcome,
        published_handoffs: snapshot.published_handoffs,
        stamp: snapshot.stamp,
        standing: snapshot.standing,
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
    let stamp = revision.stamp.unwrap_or_default();
    RevisionSummary {
        author: stamp.author,
        recorded_at: stamp.recorded_at,
        revision: ArtifactRef::revision_of(&revision.handoff_ref),
        objective: clip(&content.objective, 200),
        disposition: content.disposition,
        next_action: content.next_text().map(|text| clip(text, 200)),
        state_count: content.state.len() as i64,
        omission_count: content.omissions.len() as i64,
    }
}
