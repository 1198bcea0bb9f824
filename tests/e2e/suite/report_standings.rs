//! Authors, standings and Work records in reports, and the filters on them.

use crate::support::*;

/// A step of the work loop, by someone with a name.
fn step(scope: &Scope, operation: &str, author: &str, request: Value) -> Value {
    scope
        .post(
            &format!("/v1/work/{operation}"),
            request.with(json!({"author": author})),
        )
        .ok()
}

fn hand_off(scope: &Scope, author: &str, extra: Value) -> Value {
    let request = json!({"objective": "Fix the parser", "state": [unique()], "next_action": "Run the tests"});
    step(scope, "hand-off", author, request.with(extra))
}

fn accept(scope: &Scope, author: &str) {
    let checks = acceptance(revision(1))["receiver_checks"].take();
    let request = json!({"status": "accepted", "revision": 1, "receiver_checks": checks, "take_over": true});
    step(scope, "acknowledge", author, request);
}

#[test]
fn a_report_says_who_and_when_and_filters_by_standing_author_and_who_is_waited_on() {
    let root = scope("Standings");
    let [ready, asked, failed] = ["Ready", "Asked", "Failed"].map(|title| root.child(title));
    let sent = hand_off(&ready, "sender", json!({"to": "codex"}));
    hand_off(&asked, "reviewer", json!({}));
    step(
        &asked,
        "acknowledge",
        "codex",
        json!({"status": "needs_clarification", "revision": 1, "message": "Which branch?"}),
    );
    step(&failed, "contract", "owner", json!({"contract": contract("Ship it")}));
    step(
        &failed,
        "outcome",
        "codex",
        json!({"status": "failed", "summary": "The build broke"}),
    );

    let report = root.report();
    ready.within(&report).has(json!({
        "author": {"name": "sender", "verified": false}, "recorded_at": sent["recorded_at"],
        "standing": "ready", "since": sent["recorded_at"], "waiting_on": "codex",
    }));
    failed.within(&report).has(json!({
        "status": "no_handoff", "standing": "in_review", "waiting_on": "owner", "outcome": {"status": "failed"},
    }));
    assert_mentions(
        &root.markdown(json!({})),
        &["In review (Failed)", "The build broke", "waiting on reviewer"],
    );

    for (filters, selected) in [
        (
            json!({"standings": ["question", "in_review"]}),
            json!([asked.id, failed.id]),
        ),
        (json!({"standings": ["not_started"]}), json!([root.id])),
        (json!({"authors": ["Sender", "owner"]}), json!([ready.id, failed.id])),
        (json!({"waiting_on": ["REVIEWER"]}), json!([asked.id])),
        (json!({"waiting_on": ["codex"], "standings": ["blocked"]}), json!([])),
    ] {
        root.report_with(json!({"filters": filters}))
            .has(json!({"scope_ids": selected}));
    }
}

#[test]
fn work_that_is_started_finished_and_archived_in_one_period_is_shown_as_completed() {
    let root = scope("Tidy");
    let start = root.instant();
    let tidied = root.child("Tidied");
    hand_off(&tidied, "sender", json!({}));
    accept(&tidied, "codex");
    tidied.record(event("A session", &now()));
    step(
        &tidied,
        "outcome",
        "codex",
        json!({"status": "partial", "summary": "Most of it works"}),
    );
    step(&tidied, "close", "sender", json!({}));
    tidied.archive();
    let period = between(&start, &root.instant());

    let report = root.report_with(period.clone());
    report.has(json!({"changes": {"completed": [tidied.id], "current_period": {"activity_count": 1}}}));
    tidied.within(&report).has(json!({
        "standing": "done", "presence": "archived", "outcome": {"status": "partial"},
        "work_records": [{"kind": "handoff-receipt"}, {"kind": "task-outcome", "author": {"name": "codex"}}],
    }));
    assert_mentions(
        &root.markdown(period.with(json!({"detail": "brief"}))),
        &["Finished", "Tidied", "Most of it works"],
    );
}

#[test]
fn work_that_was_archived_or_moved_out_gives_no_blocker_and_no_next_action() {
    let root = scope("Shelved");
    let [archived, moved] = ["Archived", "Moved"].map(|title| root.child(title));
    for scope in [&archived, &moved] {
        hand_off(scope, "sender", json!({"disposition": "blocked"}));
    }
    let start = root.instant();
    archived.archive();
    moved.update(json!({"parent_scope_id": null})).ok();
    let period = between(&start, &root.instant());
    for detail in ["full", "brief"] {
        let markdown = root.markdown(period.with(json!({"detail": detail})));
        assert!(
            !markdown.contains("Run the tests") && !markdown.contains("Block"),
            "{markdown}"
        );
    }
}

#[test]
fn each_record_is_in_its_own_period_and_a_failure_outlives_the_next_handoff() {
    let scope = scope("Periods");
    let first = scope.instant();
    hand_off(&scope, "sender", json!({}));
    let second = scope.instant();
    accept(&scope, "codex");
    step(
        &scope,
        "outcome",
        "codex",
        json!({"status": "failed", "summary": "The build broke"}),
    );
    hand_off(&scope, "codex", json!({"after": 1}));
    let third = scope.instant();
    step(
        &scope,
        "acknowledge",
        "reviewer",
        json!({"status": "declined", "revision": 2, "message": "Not mine"}),
    );

    let quiet = json!({"scopes": [{"standing": "ready", "receipt": null, "work_records": []}]});
    scope.report_with(between(&first, &second)).has(quiet);
    let markdown = scope.markdown(between(&second, &third));
    assert!(
        markdown.contains("The build broke") && !markdown.contains("Not mine"),
        "{markdown}"
    );
    let brief = scope.markdown(between(&second, &third).with(json!({"detail": "brief"})));
    assert_mentions(&brief, &["after a failed attempt"]);
}

#[test]
fn a_comparison_lists_a_new_receiver_a_new_result_contracts_and_activity() {
    let root = scope("Compared");
    let (retried, planned) = (root.child("Retried"), root.child("Planned"));
    hand_off(&retried, "sender", json!({}));
    accept(&retried, "codex");
    retried.record(event("First session", &now()));
    step(
        &retried,
        "outcome",
        "codex",
        json!({"status": "failed", "summary": "The build broke"}),
    );
    let before = root.report();
    accept(&retried, "reviewer");
    retried.record(event("Second session", &now()));
    step(
        &retried,
        "outcome",
        "reviewer",
        json!({"status": "succeeded", "summary": "The build is green"}),
    );
    step(
        &planned,
        "contract",
        "owner",
        json!({"contract": contract("Write the manual")}),
    );
    let after = root.report();

    let comparison = api().compare(&before, &after, json!({})).ok();
    let change = comparison["report"]["changes"]["scopes"].only(json!({"scope_id": retried.id}));
    change.has(json!({"new_activity_count": 1, "new_activities": [{"title": "Second session"}]}));
    change["fields"].only(json!({"field": "receiver", "before": "codex", "after": "reviewer"}));
    change["fields"].only(json!({"field": "outcome", "before": "failed", "after": "succeeded"}));
    let markdown = api()
        .compare(&before, &after, json!({"format": "markdown", "locale": "en"}))
        .markdown();
    assert_mentions(
        &markdown,
        &[
            "Failed → Succeeded",
            "The build is green",
            "Write the manual",
            "Second session",
        ],
    );
    assert!(
        !markdown.contains("Covered") && !markdown.contains("First session"),
        "{markdown}"
    );
}

#[test]
fn a_comparison_names_a_mismatch_and_tells_archiving_from_removal() {
    let root = scope("Mismatched");
    let shelved = root.child("Shelved");
    let empty = root.report();
    hand_off(&shelved, "sender", json!({}));
    let before = root.report();
    root.child("Added");
    let grown = root.report();
    for (baseline, end, cause) in [
        (&before, &scope("Another project").report(), "another project"),
        (
            &before,
            &root.report_with(json!({"filters": {"kinds": ["bug"]}})),
            "other filters",
        ),
        (&before, &root.report_with(json!({"detail": "brief"})), "brief"),
        (&before, &empty, "other order"),
        (&grown, &before, "other order"),
    ] {
        let refusal = api().compare(baseline, end, json!({}));
        refusal.invalid("end");
        assert_mentions(&refusal.text, &[cause]);
    }
    shelved.archive();
    let changes =
        json!({"archived": [shelved.id], "removed": [], "scopes": [{"end_handoff_ref": revision(1), "fields": []}]});
    api()
        .compare(&grown, &root.report(), json!({}))
        .ok()
        .has(json!({"report": {"changes": changes}}));
}

#[test]
fn pasted_colours_are_dropped_and_pasted_code_keeps_its_shape() {
    let scope = scope("Pasted");
    hand_off(
        &scope,
        "sender",
        json!({"state": ["\u{1b}[31mFAILED\u{1b}[0m test_quotes", "if ready:\n\tinside()"]}),
    );
    let markdown = scope.markdown(json!({})).replace('\u{a0}', " ");
    assert_mentions(&markdown, &["- FAILED test_quotes", "- if ready:  \n      inside()"]);
}
