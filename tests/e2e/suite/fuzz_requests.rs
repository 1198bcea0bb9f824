//! Damaged requests to the work loop and the operations around it. The client itself fails a test on any 500.

use crate::{fuzz::damage, support::*};

const ROUNDS: usize = 40;

/// Sends a sound request once, and then damaged copies of it. `prepare` gives each a Scope in the state that it needs.
fn fuzz(api: &Api, path: &str, sound: Value, prepare: impl Fn() -> Scope) {
    let send = |request: &Value| api.post(path, request.clone());
    let addressed = |request: &Value| {
        let scope = prepare();
        serde_json::from_str(&request.to_string().replace("SCOPE", &scope.id)).unwrap()
    };
    let reply = send(&addressed(&sound));
    assert!(reply.status < 300, "{reply}");

    let mut random = seeded();
    let mut refused = 0;
    for _ in 0..ROUNDS {
        let request = addressed(&damage(&sound, &mut random));
        let reply = send(&request);
        if reply.status >= 300 {
            let is_typed = reply.is(reply.status)["error"]["code"].is_string();
            assert!(reply.status < 500 && is_typed, "{reply}");
            refused += 1;
        } else if request["scope_id"].is_string() {
            // Whatever was stored must still be readable.
            api.post("/v1/work/resume", json!({"scope_id": request["scope_id"]}))
                .ok();
        }
    }
    assert!(
        (1..ROUNDS).contains(&refused),
        "the damage to {path} is one-sided: {refused} of {ROUNDS} refused"
    );
}

fn step(scope: &Scope, operation: &str, fields: Value) {
    let request = json!({"author": "reviewer"}).with(fields);
    scope.post(&format!("/v1/work/{operation}"), request).ok();
}

/// A Scope whose Handoff a reviewer has answered.
fn answered(status: &str) -> Scope {
    let scope = scope("Fuzzed");
    step(&scope, "hand-off", json!({"objective": "Fix it", "state": ["Begun"]}));
    step(&scope, "acknowledge", answer(status));
    scope
}

fn answer(status: &str) -> Value {
    let checks = json!({"live_state": "confirmed", "capability": "confirmed", "authorization": "confirmed"});
    json!({"status": status, "revision": 1, "message": "Which branch?", "receiver_checks": checks})
}

fn fuzz_step(operation: &str, status: &str, fields: Value) {
    let caller = json!({
        "scope_id": "SCOPE", "author": {"name": "reviewer", "agent": "codex"}, "session": "one", "seen_position": 3,
    });
    fuzz(api(), &format!("/v1/work/{operation}"), caller.with(fields), || {
        answered(status)
    });
}

fn checkout() -> Value {
    json!({"commit": "a1".repeat(20), "branch": "main", "uncommitted_files": 2, "pushed": false})
}

#[test]
fn a_damaged_handoff_is_stored_readably_or_refused() {
    let cited = json!({"kind": "artifact", "artifact_ref": revision(1)});
    let handoff = json!({
        "objective": "Fix it", "state": ["Plain", verified("Seen", &cited)], "next_action": "Test it",
        "omissions": ["Windows", {"text": "Load", "citation": cited}], "disposition": "blocked",
        "after": 1, "checkout": checkout(), "prepare_only": false,
    });
    fuzz_step("hand-off", "accepted", handoff);
    fuzz_step("answer", "needs_clarification", json!({"text": "Main", "after": 1}));
    let closing = json!({"summary": "Merged", "take_over": true, "checkout": checkout()});
    fuzz_step("close", "accepted", closing);
}

#[test]
fn a_damaged_work_record_is_stored_readably_or_refused() {
    let acceptance = answer("accepted").with(json!({"receiver": "codex", "take_over": true}));
    fuzz_step("acknowledge", "accepted", acceptance);
    fuzz_step("contract", "accepted", json!({"contract": contract("Fix it")}));
    let outcome = json!({
        "status": "partial", "summary": "Most of it", "observations": ["It builds"], "revision": 1,
        "produced_artifacts": [revision(1)], "remaining_work": ["Escapes"],
    });
    fuzz_step("outcome", "accepted", outcome);
}

#[test]
fn a_damaged_read_is_answered_or_refused() {
    let scope = answered("needs_clarification");
    let selection = json!({"mode": "subtree", "root_scope_id": "SCOPE"});
    let list = json!({
        "selection": selection, "standings": ["question", "done"], "waiting_on": "reviewer", "include_archived": true,
        "limit": 1,
    });
    for (path, request) in [
        ("/v1/work/resume", json!({"scope_id": "SCOPE", "revision": 1})),
        ("/v1/work/list", list),
        (
            "/v1/search",
            json!({"query": "fix 分支", "selection": selection, "limit": 1}),
        ),
        ("/v1/scopes/find", json!({"query": "Fuzzed", "limit": 1})),
        (
            "/v1/candidates/list",
            json!({"scope_id": "SCOPE", "status": "pending", "limit": 1}),
        ),
    ] {
        fuzz(api(), path, request, || scope.clone());
    }
}

#[test]
fn a_damaged_proposal_or_redaction_is_stored_readably_or_refused() {
    let proposal = json!({
        "scope_id": "SCOPE", "proposal": experience("Ask early"), "artifact_refs": [revision(1)], "reason": "It recurs",
    });
    let redaction = json!({"scope_id": "SCOPE", "text": "Which branch?", "author": "reviewer"});
    for (path, request) in [("/v1/experience/propose", proposal), ("/v1/redact", redaction)] {
        fuzz(api(), path, request, || answered("needs_clarification"));
    }
}
