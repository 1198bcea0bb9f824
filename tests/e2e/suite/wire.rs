//! What every route shares: discovery, request ids and the error envelope.

use crate::support::*;

#[test]
fn the_server_describes_itself_and_claims_no_model() {
    api().get("/health/live").ok().has(json!({"status": "ok"}));
    api().get("/health/ready").ok().has(json!({"status": "ready"}));
    api()
        .get("/v1/server-info")
        .ok()
        .has(json!({"product": "powercontext"}));
    api()
        .get("/v1/capabilities")
        .ok()
        .has(json!({"memory_extraction": false, "handoff_generation": false}));
}

#[test]
fn every_reply_has_a_request_id_of_the_servers_own() {
    let caller = api().header("x-powercontext-request-id", "0123456789abcdef");
    let ids =
        ["/v1/capabilities", "/v1/nowhere"].map(|path| caller.get(path).header("x-powercontext-request-id").to_owned());
    assert!(
        ids.iter().all(|id| id.len() == 16 && id != "0123456789abcdef") && ids[0] != ids[1],
        "{ids:?}"
    );
}

#[test]
fn unknown_routes_and_methods_use_the_error_envelope() {
    api().get("/v1/nowhere").error(404, "not_found");
    api().get("/v1/handoff/commit").error(405, "method_not_allowed");
    api()
        .send("DELETE", &scope("Permanent").path(""), None)
        .error(405, "method_not_allowed");
}

#[test]
fn a_refusal_names_the_field_and_the_rule_echoes_nothing_and_stores_nothing() {
    let scope = scope("Refusals");
    for (fault, field) in [
        (json!({"objective": 7}), "handoff.objective"),
        (json!({"objective": "private ".repeat(1100)}), "handoff.objective"),
        (json!({"disposition": "private"}), "handoff.disposition"),
        (json!({"state": "private"}), "handoff.state"),
        (json!({"state": vec![declared("private"); 65]}), "handoff.state"),
        (
            json!({"state": [declared("Fine"), declared("")]}),
            "handoff.state[1].text",
        ),
        (json!({"omissions": ["private", "private"]}), "handoff.omissions[1]"),
        (json!({"priority": "private"}), "handoff.priority"),
        (json!({"trust": "private"}), "handoff.trust"),
    ] {
        let refusal = scope.prepare_as("boundary", work("Refuse me").with(fault));
        refusal.invalid(field);
        assert!(!refusal.text.contains("private"), "{refusal}");
    }
    scope
        .exact(revision(1).with(json!({"revision": "1"})))
        .invalid("revision.revision");
    scope.get("/sources?colour=red").error(422, "invalid_request");
    assert_eq!(scope.sources(), json!([]));
}

#[test]
fn a_body_that_is_not_one_json_object_is_refused() {
    let valid = new_scope("Trailing").to_string();
    let nested = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    for body in [
        &b""[..],
        b"{",
        b"null",
        b"\xff\xfe",
        format!("{valid} {{}}").as_bytes(),
        nested.as_bytes(),
    ] {
        api()
            .send("POST", "/v1/scopes", Some(body.into()))
            .error(422, "invalid_request");
    }
    let deep_content = format!(r#"{{"content":{nested}}}"#);
    api()
        .send("POST", &scope("Deep").path("/sources"), Some(deep_content.into()))
        .error(422, "invalid_request");
}
