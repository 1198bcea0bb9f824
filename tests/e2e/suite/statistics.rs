//! Statistics, in total and for each Scope.

use crate::support::*;

fn ratio(numerator: i64, denominator: i64) -> Value {
    json!({"numerator": numerator, "denominator": denominator})
}

#[test]
fn statistics_count_records_and_artifacts_in_total_and_for_each_scope() {
    let root = scope("Totals");
    let child = root.child("Part");
    root.evidence("run");
    root.remember("A note");
    let lesson = root.create("experience", experience("Old"));
    root.replace(&lesson, json!({"content": experience("New")})).ok();
    child.contract(contract("Fix it")).is(202);
    child.hand_off(work("First"));
    child.hand_off(work("Second"));
    child.outcome(outcome("succeeded", &child.accept(2))).is(202);
    root.hand_off(work("The root's own"));

    let sources = [&root, &child].map(|scope| scope.sources().items().len());
    root.statistics().has(json!({
        "totals": {
            "sources": sources[0] + sources[1], "handoff_revisions": 3,
            "artifacts": {"memory": 1, "handoff": 2, "experience": 1, "skill": 0},
            "work_records": {"contracts": 1, "boundaries": 3, "receipts": 1, "outcomes": 1, "invalid": 0},
        },
        "by_scope": [
            {"scope_id": root.id, "title": "Totals", "counts": {"sources": sources[0], "handoff_revisions": 1}},
            {"scope_id": child.id, "title": "Part", "counts": {"sources": 5, "handoff_revisions": 2}},
        ],
    }));
}

#[test]
fn rates_are_counts_of_what_the_records_show() {
    let scope = scope("Rates");
    let rates = |clarification, evidence, coverage| {
        json!({"totals": {
            "clarification_rate": clarification, "evidence_availability_rate": evidence, "handoff_result_coverage_rate": coverage,
        }})
    };
    scope.hand_off(work("Questioned twice, then accepted and covered"));
    scope.statistics().has(rates(ratio(0, 0), ratio(0, 0), ratio(0, 1)));
    for _ in 0..2 {
        scope.acknowledge(objection("needs_clarification", 1)).ok();
    }
    let receipt = scope.accept(1);
    for status in ["failed", "succeeded"] {
        scope.outcome(outcome(status, &receipt)).is(202);
    }
    scope.hand_off(work("Accepted, with no Outcome"));
    scope.accept(2);
    scope
        .commit(&scope.prepare_as("lost", work("Declined for lost evidence")).ok()["handoff"])
        .ok();
    scope.lose("lost");
    scope.acknowledge(objection("declined", 3)).ok();
    scope.statistics().has(rates(ratio(1, 3), ratio(8, 10), ratio(1, 3)));
}
