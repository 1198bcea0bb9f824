//! Sources, and Artifacts of all four families on one model.

use crate::support::*;

#[test]
fn a_capture_is_idempotent_and_the_journal_has_no_gaps() {
    let scope = scope("Journal");
    let capture = |metadata: Value| {
        scope.post(
            "/v1/sources/content",
            json!({"source_id": "a/b c", "content": " kept as is\n", "metadata": metadata}),
        )
    };
    let first = capture(json!({"x": 1, "y": 2})).is(202);
    assert_eq!(capture(json!({"y": 2, "x": 1})).is(202), first);
    capture(json!({"x": 2})).error(409, "source_conflict");
    let read = json!({"content": " kept as is\n", "position": 1, "content_digest": digest(&json!(" kept as is\n"))});
    scope.source("a/b c").ok().has(read);

    race(6, |i| scope.capture(&i.to_string(), "racing").is(202));
    assert_eq!(scope.sources().each("/position"), (1..=7).collect::<Value>());
}

#[test]
fn any_json_value_can_be_a_source() {
    let scope = scope("Values");
    for content in [json!({"nested": [1, null, "字"]}), json!(false), Value::Null] {
        let reply = api().post(&scope.path("/sources"), json!({"content": content}));
        let made = reply.is(201);
        assert_eq!(api().get(reply.header("location")).ok(), made);
        made.has(json!({"content": content, "content_digest": digest(&content)}));
    }
}

#[test]
fn every_family_has_immutable_revisions_behind_an_etag() {
    let scope = scope("Families");
    let skill = |text: &str| json!({"name": "release", "description": "Cut a release", "instructions": text, "validation": ["Tag exists"]});
    for (family, old, new) in [
        (
            "atomic-memory",
            json!({"kind": "decision", "text": "Old"}),
            json!({"kind": "decision", "text": "New"}),
        ),
        ("experience", experience("Old"), experience("New")),
        ("skill", skill("Old\n"), skill("New\n")),
    ] {
        let artifact = scope.create(family, old.clone());
        let path = scope.artifact_path(&artifact);
        let replacement = json!({"content": new});
        api()
            .put(&path, replacement.clone())
            .error(428, "precondition_required");
        scope
            .replace(&artifact, replacement.clone())
            .ok()
            .has(json!({"revision": 2}));
        scope.replace(&artifact, replacement).error(412, "revision_conflict");

        let head = api().get(&path);
        assert_eq!(head.header("etag"), "\"revision:2\"");
        head.ok()
            .has(json!({"content": new, "content_digest": digest(&head.ok()["content"])}));
        assert_eq!(
            api().header("if-none-match", head.header("etag")).get(&path).status,
            304
        );
        let first = api().get(&format!("{path}/revisions/1")).ok();
        first.has(json!({"content": old}));
        api()
            .get(&format!("{path}/revisions/3"))
            .error(404, "artifact_not_found");

        // What was read can be written back unchanged.
        let restore = json!({"content": first["content"], "restored_from_revision": 1, "reason": "Undo"});
        let second = artifact.with(json!({"revision": 2}));
        scope
            .replace(&second, restore.with(json!({"content": new})))
            .invalid("content");
        scope.replace(&second, restore.clone()).ok().has(restore);
        assert_eq!(
            api().list(&format!("{path}/revisions?")).each("/revision"),
            json!([3, 2, 1])
        );
        scope
            .artifacts(family)
            .has(json!([{"artifact_id": artifact["artifact_id"], "revision": 3}]));
    }
}

#[test]
fn of_racing_replacements_one_wins() {
    let scope = scope("Replace race");
    let artifact = scope.create("experience", experience("First"));
    let mut statuses = race(5, |i| {
        scope
            .replace(&artifact, json!({"content": experience(&i.to_string())}))
            .status
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 412, 412, 412, 412]);
}

#[test]
fn an_artifacts_own_source_is_readable_and_not_citable() {
    let scope = scope("Provenance");
    let artifact = scope.create("experience", experience("Test first"));
    let source_id = api().get(&scope.artifact_path(&artifact)).ok()["sources"][0]["source_id"].take();
    scope
        .source(source_id.text())
        .ok()
        .has(json!({"content": {"lesson": "Test first"}}));
    scope
        .finalize(draft("Circular", &[&cite(source_id.text())]))
        .error(422, "source_not_eligible");
}

#[test]
fn content_that_breaks_its_familys_rules_is_refused() {
    let scope = scope("Rules");
    let create = |family: &str, content: Value| {
        api().post(&scope.path("/artifacts"), json!({"family": family, "content": content}))
    };
    create("experience", experience(" ")).invalid("content.lesson");
    create("skill", experience("Wrong shape")).invalid("content");
    create("recipe", json!({"text": "Unknown"})).invalid("family");
    create("handoff", draft("Not by commit", &[&cite("missing")])).invalid("family");
    assert_eq!(scope.sources(), json!([]));
}
