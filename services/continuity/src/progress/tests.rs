use powercontext_proto::{Author, Named, SourceRef};

use super::*;

/// Plays steps such as `hand:a`, `accept:b` or `outcome:b`, one second apart, and gives the standing, its time and
/// whom it waits on. It also checks that a replay from the journal gives the same.
fn after(steps: &str) -> (&'static str, Option<i64>, Option<String>) {
    let (mut progress, mut events, mut head) = (Progress::default(), Vec::new(), None::<HandoffRevision>);
    for (step, time) in steps.split_whitespace().zip(1..) {
        let (verb, name) = step.split_once(':').unwrap();
        let (name, to) = name
            .split_once('>')
            .map_or((name, None), |(name, to)| (name, Some(to.to_owned())));
        let author = Some(Author::from(name.to_owned()));
        let revision = head
            .as_ref()
            .map_or(0, |head| ArtifactRef::revision_of(&head.handoff_ref));
        let (kind, status, about) = match verb {
            "contract" => (WorkKind::Contract, "", 0),
            "accept" => (WorkKind::Receipt, "accepted", revision),
            "ask" => (WorkKind::Receipt, "needs_clarification", revision),
            "decline" => (WorkKind::Receipt, "declined", revision),
            "outcome" => (WorkKind::Outcome, "failed", revision),
            "late" => (WorkKind::Outcome, "failed", revision - 1),
            disposition => {
                let disposition = Disposition::from_name(disposition)
                    .unwrap_or(Disposition::Continuable)
                    .into();
                let content = HandoffContent {
                    disposition,
                    ..Default::default()
                };
                let stamp = HandoffStamp {
                    author,
                    to,
                    recorded_at: Some(time),
                    ..Default::default()
                };
                commit(&mut progress, revision + 1, &content, &stamp);
                let handoff_ref = ArtifactRef::handoff(revision + 1);
                head = Some(HandoffRevision {
                    handoff_ref,
                    content: Some(content),
                    stamp: Some(stamp),
                });
                continue;
            }
        };
        events.push(WorkEvent {
            kind: kind.into(),
            status: Some(status.into()),
            receiver: Some(name.into()),
            handoff_ref: ArtifactRef::handoff(about),
            base_revision: Some(revision),
            recorded_at: Some(time),
            author,
            ..Default::default()
        });
        record(&mut progress, events.last().unwrap());
    }
    assert_eq!(replay(head.as_ref(), &events), progress, "{steps}");
    let details = standing_details(&progress);
    (details.standing().name(), details.since, details.waiting_on)
}

#[test]
fn each_history_has_its_standing() {
    let table = [
        ("", "not_started", None, None),
        ("contract:a", "in_progress", Some(1), None),
        ("contract:a outcome:b", "in_review", Some(2), Some("a")),
        ("contract:a outcome:b contract:a", "in_progress", Some(3), None),
        ("hand:a", "ready", Some(1), None),
        ("hand:a>b contract:c", "ready", Some(1), Some("b")),
        ("blocked:a>b", "blocked", Some(1), Some("b")),
        ("contract:c blocked:a", "blocked", Some(2), Some("c")),
        ("blocked:a", "blocked", Some(1), Some("a")),
        ("blocked:a accept:b", "in_progress", Some(2), Some("b")),
        ("hand:a ask:b", "question", Some(2), Some("a")),
        ("hand:a decline:b", "declined", Some(2), Some("a")),
        ("hand:a accept:b decline:c", "in_progress", Some(2), Some("b")),
        ("hand:a accept:b ask:B", "question", Some(3), Some("a")),
        ("hand:a accept:b accept:c outcome:b", "in_progress", Some(3), Some("c")),
        ("hand:a accept:b outcome:b", "in_review", Some(3), Some("a")),
        ("hand:a accept:b outcome:b accept:b", "in_review", Some(3), Some("a")),
        ("hand:a accept:b outcome:b accept:c", "in_progress", Some(4), Some("c")),
        ("hand:a accept:b hand:b late:b", "ready", Some(3), None),
        ("hand:a accept:b outcome:b complete:a", "done", Some(4), None),
        ("hand:a complete:a contract:a late:b", "in_progress", Some(3), None),
    ];
    for (steps, standing, since, waiting_on) in table {
        assert_eq!(after(steps), (standing, since, waiting_on.map(String::from)), "{steps}");
    }
}

#[test]
fn only_an_outcome_on_the_last_receipt_covers() {
    let event = |kind: WorkKind, id: &str, status: &str| WorkEvent {
        kind: kind.into(),
        source: Some(SourceRef::content(id)),
        handoff_receipt_ref: Some(SourceRef::content(id)),
        handoff_ref: ArtifactRef::handoff(1),
        status: Some(status.into()),
        ..Default::default()
    };
    let receipt = |id, status| event(WorkKind::Receipt, id, status);
    let outcome = |of| event(WorkKind::Outcome, of, "failed");
    let states = |events: &[WorkEvent]| {
        let transfer = transfer(ArtifactRef::handoff(1).as_ref(), events);
        (transfer.state.name(), transfer.outcome_state.name())
    };
    assert_eq!(states(&[]), ("awaiting_receipt", "not_expected"));
    assert_eq!(
        states(&[receipt("a", "accepted"), outcome("a")]),
        ("accepted", "covered")
    );
    assert_eq!(
        states(&[receipt("a", "accepted"), receipt("b", "accepted"), outcome("a")]),
        ("accepted", "awaiting_outcome")
    );
    assert_eq!(
        states(&[receipt("a", "accepted"), outcome("a"), receipt("b", "declined")]),
        ("declined", "not_expected")
    );
}
