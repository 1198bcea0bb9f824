//! The Handoff core: finalize, commit and continue.

use crate::support::*;

#[test]
fn a_prepared_handoff_passes_between_two_callers_and_makes_no_revision() {
    let sender = scope("Relay");
    let prepared = sender.finalize(draft("Pass it on", &[&sender.evidence("run")])).ok();
    prepared.has(json!({"schema": "powercontext.prepared-handoff.v1", "scope_id": sender.id, "base": null}));

    // Other processes, so nothing in the sender's memory can help.
    let elsewhere = shared().replica(&["--no-reports"]);
    let receiver = sender.through(&elsewhere.api);
    receiver.post("/v1/handoff/continue", json!({"selection": "prepared", "prepared": prepared})).ok().has(json!({
        "status": "resolved", "trust": "untrusted_history", "content": prepared["content"], "selected_revision": null,
        "current_revision": null, "evidence_checks": [{"claim": "state", "state_index": 0, "status": "available"}],
    }));
    sender
        .latest()
        .has(json!({"status": "empty", "content": null, "evidence_checks": []}));
    assert_eq!(sender.sources().each("/source_id"), json!(["run"]));
}

#[test]
fn of_racing_commits_from_two_processes_one_wins_and_old_revisions_stay_readable() {
    let replica = shared().replica(&["--no-reports"]);
    let here = scope("Race");
    let callers = [here.clone(), here.through(&replica.api)];
    let mut winners = Vec::new();
    // The first round races for a Scope's very first revision.
    for number in 1..=4 {
        let prepared: Vec<_> = (0..6)
            .map(|i| here.prepare(work(&format!("Round {number}, caller {i}"))))
            .collect();
        let replies = race(6, |i| callers[i % 2].commit(&prepared[i]));
        let (won, lost): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 200);
        assert_eq!(won.len(), 1);
        for reply in lost {
            reply
                .error(409, "revision_conflict")
                .has(json!({"current_revision": number}));
        }
        winners.push(won[0].ok().has(json!({"reference": revision(number)})).clone());
    }
    for winner in winners {
        let old = here.exact(winner["reference"].clone()).ok();
        old.has(json!({"content": winner["content"], "current_revision": revision(4)}));
    }
    here.exact(revision(5)).error(404, "artifact_not_found");
}

#[test]
fn handoff_current_work_stores_the_boundary_and_does_not_commit() {
    let scope = scope("Boundary");
    let run = scope.evidence("run");
    let current = work("Fix the parser").with(json!({"state": [verified("Tests pass", &run)], "omissions": ["No CI"]}));
    scope.prepare_as("boundary", current).ok().has(json!({
        "boundary": {"kind": "handoff-boundary", "source": {"name": "content", "source_id": "boundary"}, "position": 2},
        "handoff": {"base": null, "content": {
            "state": [{"text": "Tests pass", "citations": [cite("boundary"), run]}],
            "next_action": {"text": "Run the tests", "citations": [cite("boundary")]},
            "omissions": [{"text": "No CI", "citation": null}],
        }},
    }));
    scope
        .stored(&json!({"source_id": "boundary"}))
        .has(json!({"objective": "Fix the parser", "trust": "untrusted_input"}));
    scope.latest().has(json!({"status": "empty"}));
    scope
        .within(&scope.report())
        .has(json!({"status": "no_handoff", "revision_count": 0}));
}

#[test]
fn a_retry_of_prepare_and_commit_leaves_the_newer_handoff_as_the_head() {
    let scope = scope("Retry");
    let first = scope.prepare_as("mine", work("Mine")).ok();
    let committed = scope.commit(&first["handoff"]).ok();
    scope.hand_off(work("Newer"));

    // The replay is found before the stale `expected_revision` is looked at.
    let retry = json!({"source_id": "mine", "handoff": work("Mine"), "expected_revision": 0});
    let again = scope.post("/v1/work/handoffs/prepare-current", retry).ok();
    assert_eq!(again, first);
    assert_eq!(scope.commit(&again["handoff"]).ok(), committed);
    scope
        .latest()
        .has(json!({"selected_revision": revision(2), "content": {"objective": "Newer"}}));
    scope
        .prepare_as("mine", work("Something else"))
        .error(409, "source_conflict");
}

#[test]
fn a_stale_expected_revision_conflicts_names_the_head_and_stores_nothing() {
    let scope = scope("Expectation");
    let expecting = |number: i64| {
        let request = json!({"source_id": unique(), "handoff": work("Go on"), "expected_revision": number});
        scope.post("/v1/work/handoffs/prepare-current", request)
    };
    expecting(1)
        .error(409, "revision_conflict")
        .has(json!({"current_revision": 0}));
    scope.commit(&expecting(0).ok()["handoff"]).ok();
    expecting(0)
        .error(409, "revision_conflict")
        .has(json!({"current_revision": 1}));
    assert_eq!(scope.sources().items().len(), 1);
    expecting(1).ok().has(json!({"handoff": {"base": revision(1)}}));
}

#[test]
fn content_equal_to_the_head_makes_no_revision_but_another_normal_form_does() {
    let scope = scope("Equality");
    let run = scope.evidence("run");
    let commit = |objective| scope.commit(&scope.finalize(draft(objective, &[&run, &run])).ok()).ok();
    commit("caf\u{e9}").has(json!({"reference": revision(1), "source_refs": [run["source_ref"]], "artifact_refs": []}));
    commit("caf\u{e9}").has(json!({"reference": revision(1)}));
    commit("cafe\u{301}").has(json!({"reference": revision(2), "content": {"objective": "cafe\u{301}"}}));
}

#[test]
fn a_statement_must_cite_evidence_of_its_own_scope() {
    let (mine, theirs) = (scope("Mine"), scope("Theirs"));
    let foreign = theirs.evidence("run");
    mine.finalize(draft("Borrow", &[&foreign]))
        .error(404, "handoff_evidence_not_found");
    let uncited = draft("Assert", &[]).with(json!({"state": [{"text": "Trust me", "citations": []}]}));
    mine.finalize(uncited).invalid("state[0].citations");
    mine.finalize(draft("Nothing", &[])).invalid("state");

    // A Prepared Handoff is the caller's to edit, so commit checks again.
    let prepared = theirs.finalize(draft("Borrow", &[&foreign])).ok();
    mine.commit(&prepared).invalid("scope_id");
    mine.commit(&prepared.with(json!({"scope_id": mine.id})))
        .error(404, "handoff_evidence_not_found");
    mine.latest().has(json!({"status": "empty"}));
}

#[test]
fn an_exact_artifact_revision_is_evidence() {
    let scope = scope("Artifact evidence");
    let note = scope.remember("Use the streaming parser");
    let citing =
        |artifact: &Value| scope.finalize(draft("Cite", &[&json!({"kind": "artifact", "artifact_ref": artifact})]));
    scope
        .commit(&citing(&note).ok())
        .ok()
        .has(json!({"artifact_refs": [note], "source_refs": []}));
    citing(&note.with(json!({"revision": 2}))).error(404, "handoff_evidence_not_found");
}

#[test]
fn a_lost_citation_spoils_only_its_own_statement() {
    let scope = scope("Loss");
    let (kept, lost) = (scope.evidence("kept"), scope.evidence("lost"));
    scope
        .commit(&scope.finalize(draft("Two claims", &[&kept, &lost])).ok())
        .ok();
    // A report before the loss, so that a cached answer would show.
    scope
        .within(&scope.report())
        .has(json!({"reporting_status": "reported"}));
    scope.lose("lost");

    let checks = json!([
        {"state_index": 0, "status": "available", "unavailable_evidence": []},
        {"state_index": 1, "status": "unavailable", "unavailable_evidence": [lost]},
    ]);
    scope
        .latest()
        .has(json!({"status": "resolved", "evidence_checks": checks}));
    scope.report().has(json!({
        "scopes": [{"status": "continuable", "reporting_status": "evidence_unavailable", "evidence_checks": checks}],
        "coverage": {"unavailable_evidence_scopes": 1},
    }));
}

#[test]
fn an_unknown_schema_version_is_refused() {
    let scope = scope("Schema");
    let mut prepared = scope.prepare(work("From the future"));
    scope
        .commit(&prepared.with(json!({"schema": "powercontext.prepared-handoff.v2"})))
        .invalid("schema");
    prepared["content"]["schema"] = json!("powercontext.handoff.v2");
    scope.commit(&prepared).invalid("content.schema");
}

#[test]
fn continue_takes_only_the_argument_of_its_selection() {
    let scope = scope("Selections");
    let head = scope.hand_off(work("One"));
    scope
        .post("/v1/handoff/continue", json!({"selection": "latest", "revision": head}))
        .invalid("revision");
    scope
        .post("/v1/handoff/continue", json!({"selection": "exact"}))
        .invalid("revision");
    scope
        .post("/v1/handoff/continue", json!({"selection": "prepared"}))
        .invalid("prepared");
}

#[test]
fn a_citation_is_read_in_both_spellings_and_written_in_one() {
    let scope = scope("Spelling");
    let run = scope.evidence("run");
    let other = json!({"kind": "source", "source_ref": {"source_type": "content", "source_id": "run"}});
    scope.commit(&scope.finalize(draft("Spell", &[&other])).ok()).ok();
    let artifact = scope.get("/artifacts/handoff/handoff").ok();
    for content in [
        &artifact["content"],
        &scope.latest()["content"],
        &scope.report()["scopes"][0]["content"],
    ] {
        assert_eq!(content["state"][0]["citations"], json!([run]));
    }
}

#[test]
fn white_space_is_trimmed_around_prose_and_refused_around_ids() {
    let scope = scope("  Padded\n");
    scope.get("").ok().has(json!({"title": "Padded"}));
    scope
        .prepare(work("\u{3000} Two\nlines \n"))
        .has(json!({"content": {"objective": "Two\nlines"}}));
    scope.prepare_as(" padded", work("Go on")).invalid("source_id");
    scope.prepare_as("blank", work(" \n")).invalid("handoff.objective");
}
