//! Delivering one exact revision to another Scope.

use crate::support::*;

#[test]
fn publication_copies_one_exact_revision_with_its_origin_and_digest_and_nothing_else() {
    let (source, target) = (scope("Source"), scope("Target"));
    source.remember("Private note");
    let first = source.create("experience", experience("First lesson"));
    let original = api().get(&source.artifact_path(&first)).ok();
    source
        .replace(&first, json!({"content": experience("Second lesson")}))
        .ok();

    let publication = source.publish_as("key", &first, &target).is(201);
    let address = json!({"scope_id": source.id, "artifact": first});
    publication.has(json!({"source": address, "target": {"scope_id": target.id, "artifact": {"revision": 1}}}));
    assert_eq!(
        original["content_digest"],
        format!("sha256:{}", publication["content_digest"].text())
    );
    api()
        .get(&target.artifact_path(&publication["target"]["artifact"]))
        .ok()
        .has(json!({
            "content": original["content"], "content_digest": original["content_digest"], "sources": [],
            "origin": {"source": address, "content_digest": original["content_digest"]},
        }));
    let only_the_copy = json!({"sources": 0, "artifacts": {"memory": 0, "handoff": 0, "experience": 1, "skill": 0}});
    target.statistics().has(json!({"totals": only_the_copy}));
}

#[test]
fn publication_is_idempotent_by_target_and_key() {
    let (source, target) = (scope("Source"), scope("Target"));
    let (first, second) = (source.hand_off(work("First")), source.hand_off(work("Second")));
    let replies = race(4, |_| source.publish_as("key", &first, &target).is(201));
    assert!(replies.iter().all(|reply| *reply == replies[0]));
    source
        .publish_as("key", &second, &target)
        .error(409, "artifact_publication_conflict");
    source.publish_as("key", &second, &scope("Another target")).is(201);
    source
        .publish_as("missing", &revision(3), &target)
        .error(404, "not_found");
    source.publish_as("itself", &first, &source).invalid("target_scope_id");
    assert_eq!(target.artifacts("handoff").items().len(), 1);
}

#[test]
fn a_published_handoff_shows_in_the_target_and_its_evidence_resolves_in_its_origin() {
    let [origin, relay, target] = ["Origin", "Relay", "Target"].map(scope);
    let head = origin
        .commit(&origin.prepare_as("boundary", work("Carry me")).ok()["handoff"])
        .ok();
    let copy = relay.publish(&origin.publish(&head["reference"], &relay), &target);

    target.latest().has(json!({"status": "empty"}));
    target.source("boundary").error(404, "source_not_found");
    let shown = json!({"published_handoffs": [{
        "handoff_ref": copy, "objective": "Carry me",
        "origin": {"source": {"scope_id": relay.id}, "evidence_scope_id": origin.id},
    }]});
    target.continuity().has(shown.clone());
    target
        .within(&target.report())
        .has(shown)
        .has(json!({"status": "no_handoff"}));
    assert_mentions(&target.markdown(json!({})), &["Carry me"]);

    let checks =
        || target.exact(copy.clone()).ok().has(json!({"content": head["content"]}))["evidence_checks"].each("/status");
    assert_eq!(checks(), json!(["available", "available"]));
    target.acknowledge(acceptance(copy.clone())).ok();
    // A Source of the target that merely has the same id is no evidence for it.
    target.evidence("boundary");
    origin.lose("boundary");
    assert_eq!(checks(), json!(["unavailable", "unavailable"]));
}

#[test]
fn a_bound_caller_publishes_from_its_own_scope_within_its_tree_unless_the_host_allows_more() {
    let (root, outsider) = (scope("Root"), scope("Outsider"));
    let (mine, sibling) = (root.child("Mine").bound(), root.child("Sibling"));
    let head = mine.hand_off(work("Result"));
    mine.publish(&head, &sibling);
    mine.publish_as("out", &head, &outsider).error(403, "forbidden");
    let theirs = sibling.hand_off(work("Not mine to give"));
    sibling
        .through(&mine.api)
        .publish_as("pull", &theirs, &mine)
        .error(403, "forbidden");

    let generous = shared().replica(&["--no-reports", "--cross-tree-publication"]);
    mine.through(&generous.api).bound().publish(&head, &outsider);
    assert_eq!(outsider.artifacts("handoff").items().len(), 1);
}
