//! The Scope catalog: creation, versions, parents and selections.

use crate::support::*;

#[test]
fn creating_a_scope_is_idempotent_by_key_under_a_race() {
    let request = new_scope("Once");
    let made = race(6, |_| api().post("/v1/scopes", request.clone()).is(201));
    assert!(made.iter().all(|scope| *scope == made[0]));
    let random = made[0].has(json!({"version": 1}))["scope_id"]
        .text()
        .strip_prefix("scp_")
        .unwrap();
    assert!(
        random.len() == 26 && random.chars().all(|c| "0123456789abcdefghjkmnpqrstvwxyz".contains(c)),
        "{random}"
    );
    api()
        .post("/v1/scopes", request.with(json!({"title": "Twice"})))
        .error(409, "scope_idempotency_conflict");
}

#[test]
fn an_update_replaces_the_whole_scope_if_its_version_is_current() {
    let child = scope("Parent").child("Child");
    let update = json!({"expected_version": 1, "title": "Renamed", "summary": "Moved out"});
    let replies = race(4, |_| api().put(&child.path(""), update.clone()));
    assert_eq!(replies.iter().filter(|reply| reply.status == 200).count(), 1);
    for lost in replies.iter().filter(|reply| reply.status != 200) {
        lost.error(409, "scope_version_conflict")
            .has(json!({"expected_version": 1, "current_version": 2}));
    }
    child
        .get("")
        .ok()
        .has(json!({"title": "Renamed", "parent_scope_id": null, "version": 2}));
}

#[test]
fn parents_never_form_a_cycle() {
    let top = scope("Top");
    let bottom = top.child("Middle").child("Bottom");
    for parent in [&top, &bottom] {
        let refusal = top.update(json!({"parent_scope_id": parent.id}));
        refusal
            .error(422, "invalid_scope_relationship")
            .has(json!({"relationship": "Parent"}));
    }
    top.update(json!({"context_references": [top.id]}))
        .error(422, "invalid_scope_relationship");
    top.get("").ok().has(json!({"parent_scope_id": null, "version": 1}));
}

#[test]
fn racing_moves_in_two_processes_never_close_a_ring() {
    let replica = shared().replica(&["--no-reports"]);
    for size in [2, 3].repeat(6) {
        let ring: Vec<_> = (0..size).map(|i| [api(), &replica.api][i % 2].scope("Ring")).collect();
        let replies = race(size, |i| {
            let moved = json!({
                "expected_version": 1, "title": "Ring", "summary": "Moved", "parent_scope_id": ring[(i + 1) % size].id,
            });
            ring[i].api.put(&ring[i].path(""), moved)
        });
        let refused: Vec<_> = replies.iter().filter(|reply| reply.status != 200).collect();
        assert_eq!(refused.len(), 1);
        refused[0].error(422, "invalid_scope_relationship");
        assert_eq!(
            ring.iter()
                .filter(|scope| scope.get("").ok()["parent_scope_id"].is_null())
                .count(),
            1
        );
    }
}

#[test]
fn a_parent_grants_no_reading_in_either_direction() {
    let parent = scope("Parent");
    let child = parent.child("Child");
    for (owner, reader, word) in [(&parent, &child, "walrus"), (&child, &parent, "penguin")] {
        owner.remember(&format!("The {word} is private"));
        let citation = owner.evidence(word);
        assert_mentions(&owner.context(word), &[word]);
        assert_eq!(reader.context(word), "");
        reader.source(word).error(404, "source_not_found");
        reader
            .finalize(draft("Borrow", &[&citation]))
            .error(404, "handoff_evidence_not_found");
    }
    parent.hand_off(work("The parent's own"));
    child.latest().has(json!({"status": "empty"}));
}

#[test]
fn moving_a_scope_changes_nothing_that_it_owns() {
    let (old, new, library) = (scope("Old"), scope("New"), scope("Library"));
    let moved = old.child("Moved");
    let key = binding_key(&unique());
    moved.bind(&key);
    moved.update(json!({"context_references": [library.id]})).ok();
    library.remember("Tabs are forbidden");
    moved.remember("Tabs are four wide");
    moved.hand_off(work("Carry on"));
    moved.accept(1);
    moved.record(event("A session", &now()));
    let owned = || {
        let bound = api().bound_scope(&key).id;
        json!([
            moved.sources(),
            moved.latest(),
            moved.continuity(),
            moved.context("tabs"),
            moved.activities(json!({})),
            bound
        ])
    };

    let before = owned();
    moved
        .update(json!({"parent_scope_id": new.id}))
        .ok()
        .has(json!({"context_references": [library.id]}));
    assert_eq!(owned(), before);
    old.report().has(json!({"scope_ids": [old.id]}));
    new.report().has(json!({"scope_ids": [moved.id, new.id]}));
}

#[test]
fn an_unknown_scope_is_not_found_wherever_it_is_named() {
    let known = scope("Known");
    let unknown = Scope {
        id: known.id.to_uppercase(),
        api: api().clone(),
    };
    for reply in [
        unknown.get(""),
        unknown.get("/sources"),
        unknown.capture("run", "text"),
        unknown.prepare_as("boundary", work("Nowhere")),
        unknown.post("/v1/handoff/continue", json!({"selection": "latest"})),
        unknown.post("/v1/context/prepare", json!({"query": "anything"})),
        unknown.request_report(json!({})),
        unknown.reports("profiles/get", json!({})),
        unknown.reports("continuity/get", json!({})),
        unknown.reports("revisions/list", json!({})),
        unknown.reports("activities/record", event("Lost", &now())),
        api().post("/v1/statistics", unknown.alone()),
        known.update(json!({"parent_scope_id": unknown.id})),
        known.update(json!({"context_references": [unknown.id]})),
        known.publish_as("key", &known.hand_off(work("Deliver")), &unknown),
    ] {
        reply.error(404, "scope_not_found");
    }
}

#[test]
fn scopes_are_listed_by_id_in_pages_and_filtered() {
    let (parent, word) = (scope("Listed"), unique());
    let children: Vec<_> = (0..5).map(|i| parent.child(&format!("Case{word} {i}"))).collect();
    let grandchild = children[0].child("Grandchild");
    grandchild
        .update(json!({"external_references": [{"kind": word, "value": "PC-142"}]}))
        .ok();
    let ids = |query: String| api().list(&format!("/v1/scopes?{query}&")).each("/scope_id");

    let all = sorted(children.iter().map(|child| &child.id));
    assert_eq!(ids(format!("parent_scope_id={}", parent.id)), all);
    assert_eq!(ids(format!("query=Case{word}&query_field=title")), all);
    assert_eq!(ids(format!("query=case{word}&query_field=title")), json!([]));
    assert_eq!(ids(format!("external_reference_kind={word}")), json!([grandchild.id]));
    api().get("/v1/scopes?query=alone").invalid("query");
    api().get("/v1/scopes?limit=101").invalid("limit");
}

#[test]
fn reports_statistics_and_the_resolver_agree_on_all_exact_and_subtree() {
    let own = Deployment::private(&[]);
    let api = &own.api;
    let default = api.get("/v1/scopes/default").ok()["scope_id"].text().to_owned();
    let (root, other) = (api.scope("Root"), api.scope("Other"));
    let (child, archived) = (root.child("Child"), root.child("Archived"));
    let grandchild = child.child("Grandchild");
    archived.child("Hidden with it");
    archived.archive();
    child.update(json!({"context_references": [other.id]})).ok();

    let exact = json!({"selection": {"mode": "exact", "scope_ids": [other.id, grandchild.id]}});
    let all = json!({"selection": {"mode": "all"}});
    let everything = sorted([&default, &root.id, &other.id, &child.id, &grandchild.id]);
    for (selection, expected) in [
        (all, everything.clone()),
        (exact, sorted([&other.id, &grandchild.id])),
        (root.subtree(), json!([root.id, child.id, grandchild.id])),
        (child.subtree(), json!([child.id, grandchild.id])),
    ] {
        assert_eq!(
            api.post("/v1/scopes/selection/resolve", selection.clone()).ok()["items"].each("/scope_id"),
            expected
        );
        api.post("/v1/statistics", selection.clone())
            .ok()
            .has(json!({"scope_ids": expected}));
        let report = api.report(selection);
        assert_eq!(report["scope_ids"].items().len(), expected.items().len());
        assert!(
            expected
                .items()
                .iter()
                .all(|id| report["scope_ids"].items().contains(id)),
            "{report}"
        );
    }
    let by_default = api.report(json!({}));
    assert_eq!(
        by_default.has(json!({"selection": {"mode": "all"}}))["exact_selection"]["entries"].each("/scope_id"),
        everything
    );
}

#[test]
fn a_selection_takes_only_the_argument_of_its_mode() {
    let id = scope("Modes").id;
    for selection in [
        json!({"mode": "exact"}),
        json!({"mode": "exact", "scope_ids": [id, id]}),
        json!({"mode": "subtree", "scope_ids": [id]}),
        json!({"mode": "all", "root_scope_id": id}),
        json!({"mode": "latest"}),
    ] {
        for path in [
            "/v1/scopes/selection/resolve",
            "/v1/statistics",
            "/v1/handoff-reports/get",
        ] {
            api().post(path, json!({"selection": selection})).invalid("selection");
        }
    }
}
