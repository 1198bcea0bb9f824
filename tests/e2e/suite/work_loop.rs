//! The loop's operations, in what the model test leaves out: stamps, contracts, checkouts, open pages and lists.

use crate::support::*;

const COMMIT: &str = "33e41d3c0ffee0c0ffee0c0ffee0c0ffee0c0ffe";

fn step(scope: &Scope, operation: &str, author: &str, request: Value) -> Reply {
    scope.post(
        &format!("/v1/work/{operation}"),
        request.with(json!({"author": author})),
    )
}

fn hand_off(scope: &Scope, author: &str, fields: Value) -> Reply {
    step(
        scope,
        "hand-off",
        author,
        json!({"objective": "Parse", "state": ["Quotes work"]}).with(fields),
    )
}

fn accept(scope: &Scope, author: &str, revision: i64) -> Value {
    let checks = json!({"live_state": "confirmed", "capability": "confirmed", "authorization": "confirmed"});
    step(
        scope,
        "acknowledge",
        author,
        json!({"status": "accepted", "revision": revision, "receiver_checks": checks}),
    )
    .ok()
}

fn resume(scope: &Scope) -> Value {
    scope.post("/v1/work/resume", json!({})).ok()
}

fn list(project: &Scope, filters: Value) -> Value {
    api().post("/v1/work/list", project.subtree().with(filters)).ok()
}

#[test]
fn a_caller_cannot_call_itself_verified() {
    let scope = scope("Stamps");
    let request =
        json!({"objective": "Parse", "state": ["x"], "author": {"name": "sender", "agent": "codex", "verified": true}});
    let stamp = scope.post("/v1/work/hand-off", request).ok();
    let author = json!({"name": "sender", "agent": "codex", "verified": false});
    resume(&scope)
        .has(json!({"author": author, "recorded_at": stamp["recorded_at"].text(), "records": [{"author": author}]}));
}

#[test]
fn a_failed_outcome_on_a_contract_is_in_review_and_stays_in_view_once_closed() {
    let scope = scope("Delegated");
    step(&scope, "contract", "owner", json!({"contract": contract("Parse")}))
        .ok()
        .has(json!({"standing": "in_progress"}));
    let failed = json!({"status": "failed", "summary": "The grammar is ambiguous"});
    step(&scope, "outcome", "codex", failed.clone())
        .ok()
        .has(json!({"standing": "in_review", "waiting_on": "owner"}));
    step(&scope, "outcome", "codex", failed)
        .ok()
        .has(json!({"created": false}));
    step(&scope, "close", "owner", json!({})).ok();
    resume(&scope).has(json!({
        "standing": "done", "outcome": {"status": "failed", "author": {"name": "codex"}},
        "content": {"objective": "Parse", "state": [{"text": "The grammar is ambiguous"}], "next_action": null},
    }));

    step(&scope, "contract", "owner", json!({"contract": contract("Try again")})).ok();
    let succeeded = json!({"status": "succeeded", "summary": "It parses"});
    step(&scope, "outcome", "codex", succeeded)
        .ok()
        .has(json!({"record": {"handoff_receipt_ref": null}}));
}

#[test]
fn whichever_operation_commits_the_checkout_and_the_open_question_are_kept() {
    let scope = scope("Carried");
    hand_off(&scope, "sender", json!({"checkout": {"commit": "33e41d3"}})).invalid("checkout.commit");
    hand_off(
        &scope,
        "sender",
        json!({"checkout": {"commit": COMMIT, "branch": "parser", "uncommitted_files": 0}}),
    )
    .ok();
    let question = "Which dialect? ".repeat(40).trim().to_owned();
    step(
        &scope,
        "acknowledge",
        "codex",
        json!({"status": "needs_clarification", "revision": 1, "message": question}),
    )
    .ok();
    scope.hand_off(work("Through the two calls of the original"));
    let state = resume(&scope);
    state.has(json!({"checkout": {"commit": COMMIT, "branch": "parser"}, "checkout_carried": true, "question": {"summary": question}}));
    assert!(
        !state["content"].to_string().contains(COMMIT),
        "an old commit is no evidence for new claims"
    );
}

#[test]
fn the_timeline_tells_a_boundary_that_was_sent_from_one_that_was_only_prepared() {
    let scope = scope("Sent");
    scope.hand_off(work("In two calls"));
    hand_off(&scope, "sender", json!({"after": 1, "prepare_only": true}))
        .ok()
        .has(json!({"revision": 1}));
    hand_off(&scope, "sender", json!({"after": 1, "state": ["Escapes work"]})).ok();
    step(&scope, "close", "sender", json!({})).ok();
    assert_eq!(
        resume(&scope)["records"].each("/handoff_ref"),
        json!([revision(1), null, revision(2), revision(3)])
    );
}

#[test]
fn an_open_page_is_refused_only_if_another_actor_has_written() {
    let scope = scope("Pages");
    let shown = hand_off(&scope, "sender", json!({})).ok()["position"].take();
    hand_off(&scope, "sender", json!({"state": ["More"], "seen_position": shown})).ok();
    hand_off(
        &scope,
        "sender",
        json!({"state": ["Still more"], "seen_position": shown}),
    )
    .ok();
    let shown = resume(&scope)["position"].take();
    accept(&scope, "codex", 3);
    hand_off(&scope, "sender", json!({"after": 3, "seen_position": shown})).error(409, "work_changed");
    resume(&scope).has(json!({"current_revision": 3, "waiting_on": "codex"}));
}

#[test]
fn a_list_holds_a_subtrees_open_work_most_urgent_first() {
    let project = scope("Project");
    let [idle, ready, done, archived] = ["Idle", "Ready", "Done", "Archived"].map(|title| project.child(title));
    let blocked = idle.child("Blocked");
    hand_off(&ready, "sender", json!({"to": "Reviewer"})).ok();
    hand_off(
        &blocked,
        "sender",
        json!({"disposition": "blocked", "state": ["No access"]}),
    )
    .ok();
    hand_off(&archived, "sender", json!({})).ok();
    archived.archive();
    step(&done, "close", "sender", json!({})).ok();
    hand_off(&scope("Elsewhere"), "sender", json!({"to": "Reviewer"})).ok();

    let titles = |filters| list(&project, filters)["items"].each("/title");
    assert_eq!(titles(json!({})), json!(["Blocked", "Ready", "Idle"]));
    assert_eq!(titles(json!({"waiting_on": "reviewer"})), json!(["Ready"]));
    assert_eq!(
        titles(json!({"standings": ["done", "ready"], "include_archived": true})),
        json!(["Ready", "Archived", "Done"])
    );
    let first = list(&project, json!({"limit": 2}));
    first["items"][0].has(json!({"reason": "No access", "path": [{"title": "Project"}, {"title": "Idle"}]}));
    assert_eq!(titles(json!({"cursor": first["next_cursor"]})), json!(["Idle"]));
}

#[test]
fn a_list_is_unchanged_until_work_or_the_catalog_changes() {
    let own = Deployment::private(&["--no-reports"]);
    let scope = own.api.scope("Polled").child("Part");
    let poll = |version: &Value| own.api.post("/v1/work/list", json!({"unless_version": version})).ok();
    let mut version = poll(&Value::Null)["version"].take();
    let changes: [&dyn Fn() -> Reply; 2] = [&|| hand_off(&scope, "sender", json!({})), &|| {
        scope.update(json!({"title": "Renamed"}))
    }];
    for change in changes {
        poll(&version).has(json!({"unchanged": true, "items": []}));
        change().ok();
        version = poll(&version).has(json!({"unchanged": false, "items": [{"standing": "ready"}]}))["version"].clone();
    }
}

#[test]
fn statistics_count_each_handoffs_waits_once() {
    let scope = scope("Waits");
    hand_off(&scope, "sender", json!({})).ok();
    accept(&scope, "codex", 1);
    let verified = json!({"text": "Tests pass", "basis": "verified", "evidence": [scope.evidence("run")]});
    for summary in ["First try", "Second try"] {
        step(
            &scope,
            "outcome",
            "codex",
            json!({"status": "partial", "summary": summary, "observations": [verified]}),
        )
        .ok();
    }
    accept(&scope, "reviewer", 1);
    let once = json!({"denominator": 1});
    scope.statistics().has(json!({"totals": {"seconds_to_acceptance": once, "seconds_to_outcome": once, "seconds_to_verified_action": once}}));
}
