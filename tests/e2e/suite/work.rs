//! Work Contracts, Receipts, Outcomes, and the continuity that follows from them.

use crate::support::*;

fn handed_off(title: &str) -> Scope {
    let scope = scope(title);
    scope.hand_off(work("Fix the parser"));
    scope
}

/// The projection and the report must agree.
#[track_caller]
fn assert_states(scope: &Scope, transfer: &str, outcome: &str) {
    let states = json!({"transfer_state": transfer, "outcome_state": outcome});
    scope.continuity().has(states.clone());
    scope.within(&scope.report()).has(states);
}

#[test]
fn accepting_needs_all_three_checks_confirmed() {
    let scope = handed_off("Checks");
    scope
        .acknowledge(acceptance(revision(1)).without(&["receiver_checks"]))
        .invalid("receiver_checks");
    for (check, failure) in [
        ("live_state", "mismatch"),
        ("capability", "insufficient"),
        ("authorization", "insufficient"),
    ] {
        for answer in [failure, "not_checked"] {
            let mut receipt = acceptance(revision(1));
            receipt["receiver_checks"][check] = json!(answer);
            scope.acknowledge(receipt).invalid("receiver_checks");
        }
    }
    assert_states(&scope, "awaiting_receipt", "not_expected");
    scope.stored(&scope.accept(1)).has(json!({
        "trust": "untrusted_observation", "status": "accepted", "selected_revision": revision(1),
        "prepared_digest": null, "evidence_status": "available",
    }));
}

#[test]
fn accepting_needs_readable_evidence_and_asking_does_not() {
    let scope = scope("Unreadable");
    scope
        .commit(&scope.prepare_as("boundary", work("Fix it")).ok()["handoff"])
        .ok();
    scope.lose("boundary");
    scope.acknowledge(acceptance(revision(1))).invalid("status");
    let question = scope.acknowledge(objection("needs_clarification", 1)).ok();
    let stored = scope.stored(&question["receipt"]["source"]);
    stored.has(json!({"evidence_status": "unavailable", "unavailable_evidence": [cite("boundary")]}));
}

#[test]
fn asking_and_declining_need_a_reason() {
    let scope = handed_off("Reasons");
    for status in ["needs_clarification", "declined"] {
        scope
            .acknowledge(objection(status, 1).without(&["message"]))
            .invalid("message");
        scope
            .acknowledge(objection(status, 1).with(json!({"message": " "})))
            .invalid("message");
        scope.acknowledge(objection(status, 1)).ok();
        assert_states(&scope, status, "not_expected");
        scope
            .continuity()
            .has(json!({"receipt": {"summary": "Which branch?", "receiver": "codex"}}));
    }
}

#[test]
fn latest_cannot_be_acknowledged() {
    let scope = handed_off("Latest");
    scope
        .acknowledge(acceptance(Value::Null).with(json!({"selection": "latest"})))
        .invalid("selection");
    scope
        .acknowledge(acceptance(revision(2)))
        .error(404, "artifact_not_found");
    assert_states(&scope, "awaiting_receipt", "not_expected");
}

#[test]
fn only_an_outcome_that_cites_the_current_receipt_covers_it_even_if_it_failed() {
    let scope = scope("Coverage");
    assert_states(&scope, "not_applicable", "not_expected");
    scope.hand_off(work("First"));
    let on_old_revision = scope.accept(1);
    scope.hand_off(work("Second"));
    assert_states(&scope, "awaiting_receipt", "not_expected");
    let (earlier, current) = (scope.accept(2), scope.accept(2));
    assert_states(&scope, "accepted", "awaiting_outcome");

    for other in [&Value::Null, &on_old_revision, &earlier] {
        scope.outcome(outcome("succeeded", other)).is(202);
        assert_states(&scope, "accepted", "awaiting_outcome");
    }
    scope.outcome(outcome("failed", &current)).is(202);
    assert_states(&scope, "accepted", "covered");
    scope
        .continuity()
        .has(json!({"outcome": {"status": "failed", "handoff_receipt_ref": current}}));
    scope
        .reports("continuity/get", json!({"revision": 1}))
        .ok()
        .has(json!({"receipt": {"source": on_old_revision}}));
}

#[test]
fn an_outcome_cannot_cite_an_objection_or_a_receipt_for_an_uncommitted_handoff() {
    let scope = handed_off("Citable");
    let declined = scope.acknowledge(objection("declined", 1)).ok();
    scope
        .outcome(outcome("failed", &declined["receipt"]["source"]))
        .invalid("handoff_receipt_ref");

    let prepared = scope.prepare(work("Never committed"));
    let receipt = acceptance(Value::Null).with(json!({"selection": "prepared", "prepared": prepared}));
    let receipt = scope.acknowledge(receipt).ok()["receipt"]["source"].take();
    scope
        .stored(&receipt)
        .has(json!({"selected_revision": null, "prepared_digest": digest(&prepared)}));
    let refusal = scope.outcome(outcome("succeeded", &receipt));
    refusal.invalid("handoff_receipt_ref");
    assert_mentions(&refusal.text, &["commit", "acknowledge"]);
    assert_states(&scope, "declined", "not_expected");
}

#[test]
fn a_plain_capture_that_claims_a_work_kind_is_stored_counts_as_invalid_and_covers_nothing() {
    let (scope, donor) = (handed_off("Forgery"), handed_off("Donor"));
    let forge = |source_id: &str, kind: &str, record: Value| {
        let capture = json!({"source_id": source_id, "content": record.to_string(), "metadata": {"kind": kind}});
        scope.post("/v1/sources/content", capture).is(202)["source"].take()
    };
    let forged = forge(
        "receipt",
        "handoff-receipt",
        donor.stored(&donor.accept(1)).without(&["schema"]),
    );
    assert_states(&scope, "awaiting_receipt", "not_expected");
    scope
        .outcome(outcome("succeeded", &forged))
        .invalid("handoff_receipt_ref");

    forge("outcome", "task-outcome", outcome("succeeded", &scope.accept(1)));
    assert_states(&scope, "accepted", "awaiting_outcome");
    scope
        .continuity()
        .has(json!({"timeline": {"record_count": 2, "invalid_record_count": 2}}));
    scope.report().has(json!({"coverage": {"invalid_record_count": 2}}));
    scope.source("outcome").ok();
}

#[test]
fn no_check_status_is_turned_into_passed() {
    let scope = scope("Statuses");
    let check = |status: &str| json!({"name": status, "status": status, "basis": "declared"});
    let with_checks = |checks: Value| outcome("succeeded", &Value::Null).with(json!({"checks": checks}));
    let checks = json!(["failed", "skipped", "timed_out", "unavailable", "cancelled", "unknown"].map(check));
    let stored = scope.outcome(with_checks(checks.clone())).is(202);
    scope
        .stored(&stored["source"])
        .has(json!({"status": "succeeded", "checks": checks}));
    scope
        .outcome(with_checks(json!([check("passed").without(&["status"])])))
        .invalid("checks[0]");
    scope
        .outcome(with_checks(json!([check("ok")])))
        .invalid("checks[0].status");
}

#[test]
fn work_records_and_handoffs_never_enter_prepared_context() {
    let scope = scope("Quiet");
    scope.contract(contract("Tune the zeppelin")).is(202);
    scope.hand_off(work("Tune the zeppelin"));
    scope
        .outcome(outcome("succeeded", &scope.accept(1)).with(json!({"summary": "The zeppelin flies"})))
        .is(202);
    assert_eq!(scope.context("zeppelin"), "");
    scope.remember("The zeppelin needs helium");
    let context = scope.context("zeppelin");
    assert!(
        context.contains("helium") && !context.contains("flies") && !context.contains("Tune"),
        "{context}"
    );
}

#[test]
fn a_verified_claim_has_evidence_and_a_declared_one_has_none() {
    let scope = scope("Claims");
    let run = scope.evidence("run");
    let with_fact = |fact: Value| scope.contract(contract("Fix it").with(json!({"facts": [fact]})));
    with_fact(declared("It fails").with(json!({"basis": "verified"}))).invalid("facts[0]");
    with_fact(verified("It fails", &run).with(json!({"basis": "declared"}))).invalid("facts[0]");
    with_fact(verified("It fails", &cite("missing"))).error(404, "handoff_evidence_not_found");
    let produced = outcome("succeeded", &Value::Null).with(json!({"produced_artifacts": [revision(1)]}));
    scope.outcome(produced).error(404, "handoff_evidence_not_found");

    let stored = with_fact(verified("It fails", &run)).is(202);
    let record = scope.stored(&stored["source"]);
    stored.has(json!({"kind": "work-contract", "position": 2, "content_digest": digest(&record)}));
    scope.continuity().has(json!({"contract": record}));
}

#[test]
fn a_retried_receipt_stores_nothing_new() {
    let scope = handed_off("Retried receipt");
    let receipt = acceptance(revision(1));
    let replies = race(4, |_| scope.acknowledge(receipt.clone()).ok());
    assert!(replies.iter().all(|reply| *reply == replies[0]));
    scope
        .acknowledge(receipt.with(json!({"receiver": "reviewer"})))
        .error(409, "source_conflict");
    scope.continuity().has(json!({"timeline": {"record_count": 2}}));
}

#[test]
fn the_timeline_keeps_the_last_64_records_in_journal_order_and_counts_all() {
    let scope = handed_off("Timeline");
    scope.outcome(outcome("partial", &scope.accept(1))).is(202);
    let kinds = scope.continuity()["timeline"].has(json!({"truncated": false}))["events"].each("/kind");
    assert_eq!(kinds, json!(["handoff-boundary", "handoff-receipt", "task-outcome"]));

    scope.evidence("not-a-work-record");
    let positions: Vec<_> = (0..66)
        .map(|i| scope.contract(contract(&format!("Step {i}"))).is(202)["position"].take())
        .collect();
    let timeline = scope.continuity()["timeline"].take();
    timeline.has(json!({"record_count": 69, "invalid_record_count": 0, "truncated": true}));
    assert_eq!(timeline["events"].each("/position"), json!(positions[2..]));
    let times: Vec<jiff::Timestamp> = serde_json::from_value(timeline["events"].each("/recorded_at"))
        .map(|times: Vec<String>| times.iter().map(|time| time.parse().unwrap()).collect())
        .unwrap();
    assert!(times.is_sorted());
}
