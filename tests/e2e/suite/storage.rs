//! Faults that databases have caused in similar tools.

use crate::{
    adapters::{Adapter, commit},
    support::*,
};

/// Equal under some collation or normal form, and distinct as bytes.
const LOOKALIKES: [&str; 5] = ["Run-a", "run-a", "run-\u{e1}", "run-a\u{301}", "run-a\0"];

#[test]
fn ids_that_differ_in_case_accent_or_normal_form_are_distinct() {
    let (scope, sender, salt) = (scope("Ids"), scope("Sender"), unique());
    let head = sender.hand_off(work("Deliver"));
    let bound = LOOKALIKES.map(|id| {
        let salted = format!("{salt}{id}");
        scope.capture(id, id).is(202);
        scope.record(event("Same", "2026-03-01T00:00:00Z").with(json!({"source_event_id": salted})));
        sender.publish_as(id, &head, &scope).is(201);
        let made = api().create_scope(new_scope(id).with(json!({"idempotency_key": salted})));
        made.bind(&binding_key(&salted));
        made.id
    });
    for (id, bound) in LOOKALIKES.into_iter().zip(bound) {
        scope.source(id).ok().has(json!({"source_id": id, "content": id}));
        assert_eq!(api().bound_scope(&binding_key(&format!("{salt}{id}"))).id, bound);
    }
    assert_eq!(scope.activities(json!({})).items().len(), LOOKALIKES.len());
    assert_eq!(scope.artifacts("handoff").items().len(), LOOKALIKES.len());
    scope
        .finalize(draft("Near miss", &[&cite("RUN-A")]))
        .error(404, "handoff_evidence_not_found");
}

/// OceanBase turns a list of 1,000 keys or more into a table, and drops those that it takes for duplicates.
#[test]
fn lookalike_ids_and_binary_keys_stay_distinct_in_long_lists() {
    let own = Deployment::private(&[]);
    let ids = LOOKALIKES
        .map(String::from)
        .into_iter()
        .chain((0..1100).map(|n| format!("filler-{n}")));
    let scopes: Vec<_> = ids
        .map(|id| json!({"scope": {"scope_id": id, "title": "Same", "summary": "Same", "version": 1}}))
        .collect();
    own.api.post("/v1/import/catalog", json!({"scopes": scopes})).ok();
    let lookalikes = LOOKALIKES.map(|id| Scope {
        id: id.into(),
        api: own.api.clone(),
    });
    for scope in &lookalikes {
        scope.hand_off(work(&scope.id));
    }
    let report = own.api.report(json!({}));
    for scope in &lookalikes {
        scope.within(&report).has(json!({"content": {"objective": scope.id}}));
    }

    let adapter = Adapter::on(&lookalikes[0]);
    let batch = json!({"commits": (0..2000).map(|n| commit(&format!("Step {n}"), &now())).collect::<Vec<_>>()});
    adapter.send(batch.clone()).ok().has(json!({"recorded": 2000}));
    adapter.send(batch).ok().has(json!({"recorded": 0}));
}

#[test]
fn the_longest_ids_in_four_byte_characters_are_kept_whole() {
    let scope = scope("Long ids");
    for last in ['\u{1f600}', '\u{1f601}'] {
        let id = format!("{}{last}", "\u{1f600}".repeat(255));
        scope.capture(&id, &last.to_string()).is(202);
        scope.source(&id).ok().has(json!({"source_id": id, "content": last}));
        scope.capture(&format!("{id}x"), "too long").invalid("source_id");
    }
}

#[test]
fn eight_clients_of_two_processes_hand_off_at_once_and_all_succeed() {
    let replica = shared().replica(&[]);
    race(8, |i| {
        let scope = [api(), &replica.api][i % 2].scope("Concurrent");
        for number in 1..=10 {
            assert_eq!(scope.hand_off(work(&format!("Step {number}"))), revision(number));
        }
    });
}

#[test]
fn the_first_writes_to_a_scope_may_race() {
    for _ in 0..5 {
        let scope = scope("First use");
        race(8, |_| scope.prepare(work("At once")));
        assert_eq!(scope.sources().each("/position"), (1..=8).collect::<Value>());
    }
}

#[test]
fn huge_integers_lone_surrogates_and_nuls_are_kept_exactly_or_refused_without_an_echo() {
    let scope = scope("Odd values");
    let post = |path: &str, body: String| api().send("POST", path, Some(body.into()));
    let capture = |value: &str| {
        let fields = format!(r#""scope_id":"{}","source_id":"odd","content":"text""#, scope.id);
        post(
            "/v1/sources/content",
            format!(r#"{{{fields},"metadata":{{"value":{value}}}}}"#),
        )
    };
    let create = |value: &str| post(&scope.path("/sources"), format!(r#"{{"content":[{value}]}}"#));

    for (value, trace) in [
        ("9007199254740993", "900719925474099"),
        ("1180591620717411303425", "180591620717411"),
        (r#""a\ud800b""#, "d800"),
    ] {
        for reply in [capture(value), create(value)] {
            reply.error(422, "invalid_request");
            assert!(!reply.text.contains(trace), "{reply}");
        }
    }
    let nul = r#""a\u0000b""#;
    for value in ["9007199254740991", nul] {
        assert_mentions(&api().get(create(value).header("location")).text, &[value]);
    }
    // Metadata cannot be read back, but a retry shows what was kept.
    capture(nul).is(202);
    capture(nul).is(202);
    capture(r#""ab""#).error(409, "source_conflict");

    let lone = post(
        "/v1/scopes",
        r#"{"title":"a\ud800b","summary":"s","idempotency_key":"k"}"#.into(),
    );
    lone.invalid("title");
    scope.hand_off(work("a\0b"));
    scope
        .report()
        .has(json!({"scopes": [{"content": {"objective": "a\0b"}}]}));
}

#[test]
fn lookups_whose_only_argument_is_null_and_writes_inside_writes_work() {
    let scope = api().create_scope(new_scope("Nulls").with(json!({"parent_scope_id": null})));
    scope.update(json!({"parent_scope_id": null})).ok();
    scope.profile(json!({"key": null})).ok();
    api()
        .post("/v1/scope-bindings/resolve", json!({"explicit_scope_id": null}))
        .ok();
    assert_eq!(scope.activities(json!({"period_start": null})), json!([]));
    // Creating an Artifact writes a Source as well, on the Scope's first use.
    scope.create("experience", experience("Keep transactions flat"));
    assert_eq!(scope.sources().items().len(), 1);
}

#[test]
fn a_lock_held_past_the_timeout_gives_a_typed_error_and_a_retry_succeeds() {
    // Longer than OceanBase's 10 s for a query, so that the database gives up first.
    let own = Deployment::private(&["--no-reports", "--request-timeout", "12"]);
    let scope = own.api.scope("Locked");
    let prepared = scope.prepare(work("Wait for it"));
    let mut holder = own.store.connect("continuity");
    holder.execute("BEGIN");
    assert_eq!(
        holder.execute("UPDATE scope_heads SET change_count = change_count + 1"),
        1
    );

    scope
        .commit(&prepared)
        .unavailable(&["database_unavailable", "deadline_exceeded"]);
    scope.latest().has(json!({"status": "empty"}));
    holder.execute("ROLLBACK");
    scope.commit(&prepared).ok().has(json!({"reference": revision(1)}));
}

#[test]
fn acknowledged_writes_cursors_and_the_server_id_outlive_a_kill() {
    let own = Deployment::private(&[]);
    let scope = own.api.scope("Durable");
    scope.hand_off(work("Survive"));
    scope.accept(1);
    scope.record(event("A session", &scope.instant()));
    let cursor = escaped(scope.get("/sources?limit=1").ok()["next_cursor"].text());
    let state = |api: &Api| {
        let (scope, server) = (scope.through(api), api.get("/v1/server-info").ok());
        json!([
            frozen(&scope.report()),
            scope.get(&format!("/sources?limit=1&cursor={cursor}")).ok(),
            server
        ])
    };
    let before = state(&own.api);
    assert_eq!(state(&own.restart(&[]).api), before);
}
