//! Adapters: authorization, batches, the attribution of commits, and coverage gaps.

use crate::support::*;

pub struct Adapter {
    root: Scope,
    key: Value,
}

impl Adapter {
    fn unauthorized(root: &Scope) -> Self {
        Self {
            root: root.clone(),
            key: json!({"scope_id": root.id, "kind": "git", "instance_id": unique()}),
        }
    }

    pub fn on(root: &Scope) -> Self {
        let adapter = Self::unauthorized(root);
        adapter.authorize(true);
        adapter
    }

    fn authorize(&self, authorized: bool) {
        self.root
            .api
            .reports(
                "adapters/authorize",
                json!({"adapter": self.key, "authorized": authorized}),
            )
            .ok();
    }

    fn state(&self) -> Value {
        self.root.reports("adapters/list", json!({})).ok()["items"]
            .only(json!({"key": self.key}))
            .clone()
    }

    fn send_at(&self, version: &Value, batch: Value) -> Reply {
        let batch = batch.with(json!({"adapter": self.key, "expected_version": version}));
        self.root.api.reports("activities/record-batch", batch)
    }

    pub fn send(&self, batch: Value) -> Reply {
        self.send_at(&self.state()["version"], batch)
    }
}

pub fn commit(subject: &str, authored_at: &str) -> Value {
    json!({"sha": format!("{:0>40}", unique()), "author": "codex", "authored_at": authored_at, "subject": subject})
}

#[test]
fn an_adapter_records_nothing_until_it_is_authorized_or_once_that_is_withdrawn() {
    let root = scope("Permission");
    let adapter = Adapter::unauthorized(&root);
    let batch = || json!({"commits": [commit("Add the parser", &now())]});
    adapter
        .send_at(&json!(0), batch())
        .error(403, "activity_permission_required");
    adapter.authorize(true);
    adapter.send(batch()).ok().has(json!({"recorded": 1}));
    adapter.authorize(false);
    adapter.send(batch()).error(403, "activity_permission_required");
    assert_eq!(root.activities(json!({})).items().len(), 1);
}

#[test]
fn a_batch_and_its_cursor_are_stored_together_or_not_at_all() {
    let root = scope("Atomic");
    let adapter = Adapter::on(&root);
    let event_in =
        |scope: &Scope, title| event(title, &now()).with(json!({"scope_id": scope.id, "source": "git_commit"}));
    let first = event_in(&root, "First");
    let stale = adapter.state()["version"].take();
    adapter
        .send(json!({"events": [first], "cursor": "one"}))
        .ok()
        .has(json!({"recorded": 1, "adapter": {"cursor": "one"}}));

    let second = event_in(&root, "Second");
    let and = |other: Value| json!({"events": [second, other], "cursor": "two"});
    adapter
        .send(and(first.with(json!({"title": "Rewritten"}))))
        .error(409, "activity_event_conflict");
    adapter
        .send(and(event_in(&root, "Lost").with(json!({"scope_id": "scp_missing"}))))
        .error(404, "scope_not_found");
    adapter
        .send_at(&stale, and(first.clone()))
        .error(409, "adapter_conflict");
    adapter.state().has(json!({"cursor": "one"}));
    assert_eq!(root.activities(json!({})).each("/title"), json!(["First"]));

    adapter
        .send(and(first))
        .ok()
        .has(json!({"recorded": 1, "adapter": {"cursor": "two"}}));
}

#[test]
fn an_adapter_that_is_off_idle_failing_or_unauthorized_is_a_gap_and_never_no_activity() {
    let root = scope("Gaps");
    root.hand_off(work("Watched"));
    let assert_state = |state: Option<&str>| {
        let report = root.report();
        assert_eq!(
            report["coverage"]["adapters"].each("/state"),
            json!(Vec::from_iter(state))
        );
        let gap = report["coverage"]["unavailable_activity_sources"]
            .items()
            .contains(&json!("git_commit"));
        assert_eq!(gap, state != Some("ok"), "{state:?}");
        report["scopes"][0].has(json!({"activity_status": if gap { "unknown" } else { "none_observed" }}));
    };
    assert_state(None);
    let adapter = Adapter::on(&root);
    assert_state(Some("never_run"));
    adapter.send(json!({"partial": true})).ok();
    assert_state(Some("never_run"));
    adapter.send(json!({})).ok();
    assert_state(Some("ok"));
    adapter.send(json!({"error": "The object store is damaged"})).ok();
    adapter
        .state()
        .has(json!({"last_error": "The object store is damaged"}));
    assert_state(Some("failing"));
    assert_mentions(&root.markdown(json!({})), &["the last scan failed"]);
    adapter
        .send(json!({}))
        .ok()
        .has(json!({"adapter": {"last_error": null}}));
    assert_state(Some("ok"));
    adapter.authorize(false);
    assert_state(Some("unauthorized"));
}

#[test]
fn a_period_says_that_its_adapter_has_not_run_since_it_ended_or_that_history_is_cut() {
    let root = scope("Stale");
    let adapter = Adapter::on(&root);
    adapter.send(json!({})).ok();
    let period = between(&hours_from_now(-1), &now());
    root.report_with(period.clone())
        .has(json!({"coverage": {"adapters": [{"state": "stale"}]}}));
    adapter.send(json!({"gaps": ["history_cut"]})).ok();
    root.report_with(period.clone())
        .has(json!({"coverage": {"adapters": [{"state": "ok", "gaps": ["history_cut"]}]}}));
    assert_mentions(&root.markdown(period), &["history is cut"]);
}

#[test]
fn a_commit_is_assigned_by_a_trailer_of_its_tree_then_by_its_worktree_and_by_nothing_else() {
    let (root, stranger) = (scope("Attribution"), scope("Stranger"));
    let (named, bound) = (root.child("Named"), root.child("Bound"));
    named.profile(json!({"key": "named"})).ok();
    let commits = [
        ("By id", json!({"trailer": named.id, "bound_scope_id": bound.id})),
        ("By key", json!({"trailer": "named"})),
        ("By worktree", json!({"bound_scope_id": bound.id})),
        ("Another tree", json!({"trailer": stranger.id})),
        ("Work on Named", json!({})),
    ];
    Adapter::on(&root)
        .send(json!({"commits": commits.map(|(subject, signal)| commit(subject, &now()).with(signal))}))
        .ok();

    let report = root.report();
    assert_eq!(
        named.within(&report)["activities"].each("/title"),
        json!(["By key", "By id"])
    );
    assert_eq!(
        bound.within(&report)["activities"].each("/title"),
        json!(["By worktree"])
    );
    assert_eq!(
        report["unassigned_activity"].each("/title"),
        json!(["Work on Named", "Another tree"])
    );
    assert_eq!(stranger.activities(json!({})), json!([]));
}

#[test]
fn a_commit_counts_once_across_clones_rebases_and_amends_and_an_assigned_copy_wins() {
    let root = scope("Twins");
    let child = root.child("Feature");
    let (clone, worktree) = (Adapter::on(&root), Adapter::on(&root));
    let original = commit("Add the parser", &now());
    let rebased = commit("Add the parser", original["authored_at"].text());
    clone.send(json!({"commits": [original, rebased]})).ok();
    let before = root.report();
    before.has(json!({"coverage": {"unassigned_activity_count": 1}}));

    let mine = json!({"bound_scope_id": child.id});
    let typo = commit("Fix the lexr", &now()).with(mine.clone());
    worktree
        .send(json!({"commits": [original.with(mine.clone()), typo]}))
        .ok();
    worktree
        .send(json!({"commits": [commit("Fix the lexer", &now()).with(mine)], "amended": [typo]}))
        .ok();
    clone
        .send(json!({"commits": [original]}))
        .ok()
        .has(json!({"recorded": 0}));
    let report = root.report();
    report.has(json!({"unassigned_activity": []}));
    assert_eq!(
        child.within(&report)["activities"].each("/title"),
        json!(["Fix the lexer", "Add the parser"])
    );
    assert_eq!(frozen(&api().replay(&before, json!({}))), frozen(&before));
}

#[test]
fn a_new_scan_replaces_the_adapters_uncommitted_changes() {
    let root = scope("Dirty");
    root.hand_off(work("Clean"));
    let adapter = Adapter::on(&root);
    let dirty =
        |title| untimed_event(title, "current_only").with(json!({"scope_id": root.id, "source": "git_worktree"}));
    for (events, status) in [
        (json!([dirty("1 file")]), "current_only"),
        (json!([dirty("2 files")]), "current_only"),
        (json!([]), "none_observed"),
    ] {
        adapter.send(json!({"events": events, "replaces_current": true})).ok();
        let entry = root.report()["scopes"][0].take();
        assert_eq!(
            entry.has(json!({"activity_status": status}))["activities"].each("/title"),
            events.each("/title")
        );
    }
}
