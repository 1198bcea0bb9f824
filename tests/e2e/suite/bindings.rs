//! Finding the current Scope, and keeping a bound caller in it.

use crate::support::*;

#[test]
fn the_current_scope_is_the_explicit_one_then_the_first_bound_key_then_the_default() {
    let own = Deployment::private(&["--no-reports"]);
    let api = &own.api;
    let [explicit, first, second, default] = ["Explicit", "First", "Second", "Fallback"].map(|title| api.scope(title));
    let [unbound, first_key, second_key] = ["unbound", "first", "second"].map(binding_key);
    first.bind(&first_key);
    second.bind(&second_key);
    api.get("/v1/scopes/default").ok().has(json!({"title": "Default"}));
    api.put("/v1/scopes/default", json!({"scope_id": default.id})).ok();

    let keys = json!({"binding_keys": [unbound, first_key, second_key]});
    let resolve = |options: Value| api.post("/v1/scope-bindings/resolve", keys.with(options));
    let clear = |key: &Value| api.post("/v1/scope-bindings/clear", json!({"key": key})).ok()["cleared"].take();
    resolve(json!({"explicit_scope_id": explicit.id}))
        .ok()
        .has(json!({"scope_id": explicit.id}));
    resolve(json!({"explicit_scope_id": "scp_missing"})).error(404, "scope_not_found");
    for (key, bound) in [(&first_key, &first), (&second_key, &second)] {
        resolve(json!({})).ok().has(json!({"scope_id": bound.id}));
        assert_eq!([clear(key), clear(key)], [true, false]);
    }
    resolve(json!({})).ok().has(json!({"scope_id": default.id}));
    resolve(json!({"allow_default": false})).error(404, "scope_not_found");
}

#[test]
fn a_bound_caller_cannot_name_another_scope_to_write_to() {
    let mine = scope("Mine").bound();
    let other = scope("Other");
    let prepared = other.prepare(work("Theirs"));
    let intruder = other.through(&mine.api);
    for reply in [
        intruder.capture("run", "text"),
        intruder.contract(contract("Intrude")),
        intruder.prepare_as("boundary", work("Intrude")),
        intruder.commit(&prepared),
        intruder.acknowledge(objection("declined", 1)),
        intruder.outcome(outcome("failed", &Value::Null)),
        intruder.post("/v1/memory/remember", json!({"kind": "decision", "text": "Intrude"})),
        intruder.reports("activities/record", event("Intrude", &now())),
        mine.api.post(&other.path("/sources"), json!({"content": "text"})),
        mine.api.post(
            &other.path("/artifacts"),
            json!({"family": "experience", "content": experience("Intrude")}),
        ),
    ] {
        reply.error(403, "forbidden");
    }
    assert_eq!(other.sources().items().len(), 1);
    assert_eq!(mine.hand_off(work("My own")), revision(1));
}
