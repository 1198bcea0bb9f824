//! An exact selection fixes everything that a report shows.

use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};

use crate::{report::project, support::*};

/// Makes one random change to a tree. The first Scope is its root, and the second is outside it.
fn change(scopes: &mut Vec<Scope>, random: &mut StdRng) {
    let scope = scopes[2..].choose(random).unwrap().clone();
    let other = scopes.choose(random).unwrap().clone();
    let pick = |random: &mut StdRng, words: &[&'static str]| *words.choose(random).unwrap();
    let head = scope.latest()["current_revision"]["revision"].as_i64();
    match (random.random_range(0..12), head) {
        (0, _) => scopes.push(other.child(&unique())),
        (1, _) => drop(scope.update(json!({"title": unique()})).ok()),
        // A move that would close a cycle is refused, which is as good as any other outcome here.
        (2, _) => assert!([200, 422].contains(&scope.update(json!({"parent_scope_id": other.id})).status)),
        (3, _) => {
            let state = pick(random, &["included", "included", "archived"]);
            scope
                .profile(json!({"catalog_state": state, "kind": pick(random, &["bug", "feature"])}))
                .ok();
            scopes[0]
                .profile(json!({"default_locale": pick(random, &["en", "zh-CN"])}))
                .ok();
        }
        (4 | 5, _) => {
            let timed = event(&unique(), &hours_from_now(random.random_range(-1..=0)));
            scope.record(timed.with(json!({"assigned": random.random_bool(0.7)})));
        }
        (6, _) => {
            scope.record(untimed_event(
                &unique(),
                pick(random, &["first_seen", "current_only", "unknown"]),
            ));
            let claim = json!({"source_id": unique(), "content": "Forged", "metadata": {"kind": "task-outcome"}});
            scope.post("/v1/sources/content", claim).is(202);
        }
        (7, Some(head)) => drop(scope.acknowledge(objection("declined", head)).ok()),
        (8, Some(head)) => drop(scope.outcome(outcome("partial", &scope.accept(head))).is(202)),
        (9, Some(head)) if other.id != scope.id => drop(scope.publish(&revision(head), &other)),
        _ => drop(scope.hand_off(work_that_is(
            pick(random, &["blocked", "continuable", "complete"]),
            &unique(),
        ))),
    }
}

#[test]
fn a_replay_gives_the_same_digest_and_content_after_any_later_changes() {
    let mut random = seeded();
    let (root, children) = project();
    let mut scopes = [vec![root.clone(), scope("Elsewhere")], children.to_vec()].concat();
    let history = json!({"include_history": true});
    let mut start = root.instant();
    let mut reports = Vec::new();
    for _ in 0..8 {
        for _ in 0..12 {
            change(&mut scopes, &mut random);
        }
        let end = root.instant();
        for options in [
            json!({}),
            json!({"filters": {"kinds": ["feature"], "dispositions": ["continuable", "blocked"], "include_archived": true}}),
            between(&start, &end).with(json!({"compare_to_previous_period": true})),
            between(&start, &hours_from_now(1)),
        ] {
            reports.push(root.report_with(options.with(history.clone())));
        }
        start = end;
    }
    for _ in 0..20 {
        change(&mut scopes, &mut random);
    }

    // Fresh processes have nothing cached.
    let replica = shared().replica(&[]);
    for report in &reports {
        let replay = replica.api.replay(report, history.clone());
        assert_digests(replay.has(json!({"selection_consistency": "exact_input"})));
        frozen(&replay).has(frozen(report));
    }
    assert_ne!(reports[0]["selection_digest"], root.report()["selection_digest"]);
}

#[test]
fn whatever_a_report_shows_moves_its_selection_digest() {
    let (scope, sender) = (scope("Sensitive"), scope("Sender"));
    let changes: [&dyn Fn() -> Value; 6] = [
        &|| scope.hand_off(work("First")),
        &|| scope.accept(1),
        &|| scope.update(json!({"title": "Renamed"})).ok(),
        &|| scope.profile(json!({"labels": ["new"]})).ok(),
        &|| scope.record(event("A session", &now())),
        &|| sender.publish(&sender.hand_off(work("Delivered")), &scope),
    ];
    for change in changes {
        let before = scope.report()["selection_digest"].take();
        assert_eq!(scope.report()["selection_digest"], before);
        let made = change();
        assert_ne!(scope.report()["selection_digest"], before, "after {made}");
    }
}

#[test]
fn a_selection_that_names_something_foreign_or_missing_is_not_resolvable() {
    let (scope, other) = (scope("Mine"), scope("Other"));
    scope.hand_off(work("Only one"));
    let envelope = scope.report()["exact_selection"].take();
    let foreign_revision = other.report()["exact_selection"]["entries"][0]["catalog_revision"].take();
    for lie in [
        json!({"handoff_ref": revision(2)}),
        json!({"catalog_revision": foreign_revision}),
        json!({"catalog_revision": 1_000_000_000}),
        json!({"scope_id": "scp_elsewhere"}),
        json!({"work_record_count": 2}),
        json!({"publication_count": 1}),
        json!({"activity_cursor": 1, "activity_count": 1}),
    ] {
        let forged = envelope.with(json!({"entries": [envelope["entries"][0].with(lie)]}));
        api()
            .reports("get", json!({"exact_selection": forged}))
            .error(422, "selection_not_resolvable");
    }
}

#[test]
fn a_replay_takes_nothing_that_would_select_again() {
    let scope = scope("Fixed");
    let replay = json!({"exact_selection": scope.report()["exact_selection"]});
    api().reports("get", replay.with(scope.subtree())).markdown();
    let all = json!({"selection": {"mode": "all"}});
    for moving in [
        all,
        json!({"filters": {"kinds": ["bug"]}}),
        between(&hours_from_now(-1), &now()),
    ] {
        api().reports("get", replay.with(moving)).error(422, "invalid_request");
    }
}

#[test]
fn after_a_purge_a_replay_is_refused_while_compare_and_baselines_show_the_gap() {
    let scope = scope("Purged");
    let start = now();
    scope.hand_off(work("Before"));
    scope.record(event("Soon gone", &scope.instant()));
    let before = scope.report();
    scope.hand_off(work("After"));
    assert_eq!(scope.purge(), 1);

    api()
        .reports("get", json!({"exact_selection": before["exact_selection"]}))
        .error(422, "selection_not_resolvable");
    let comparison = api().compare(&before, &scope.report(), json!({})).ok();
    comparison["report"]
        .has(json!({"purged_activity_scope_ids": [scope.id], "changes": {"scopes": [{"new_revision_count": 1}]}}));
    let period = between(&start, &now()).with(json!({"baseline_selection": before["exact_selection"]}));
    scope.report_with(period).has(json!({
        "scopes": [{"baseline": {"content": {"objective": "Before"}}}], "coverage": {"purged_activity_scopes": 1},
    }));
}

#[test]
fn heads_read_in_several_pages_give_the_same_selection_as_one_page() {
    let (root, _) = project();
    let paged = shared().replica(&["--head-page-size", "1"]);
    assert_eq!(frozen(&root.through(&paged.api).report()), frozen(&root.report()));
}
