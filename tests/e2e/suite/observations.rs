//! When Handoffs were seen: by the gateway, or by a sweep. Each test has its own databases, since a sweep sees them all.

use crate::support::*;

/// Commits through a gateway that has reports switched off, so that nothing observes it.
fn unseen(quiet: &Deployment, scope: &Scope, objective: &str) {
    scope.through(&quiet.api).hand_off(work(objective));
}

fn sweep(deployment: &Deployment) {
    deployment.api.reports("activities/sync", json!({})).ok();
}

#[test]
fn the_gateway_observes_a_commit_once_and_a_sweep_sees_what_it_missed() {
    let own = Deployment::private(&[]);
    let quiet = own.replica(&["--no-reports"]);
    let (seen, missed) = (own.api.scope("Seen"), own.api.scope("Missed"));
    let observation = |scope: &Scope| scope.report()["scopes"][0]["observation"].take();
    sweep(&own);
    let prepared = seen.prepare(work("Observed"));
    let start = now();
    seen.commit(&prepared).ok();
    let by_host = observation(&seen);
    by_host.has(json!({"revision": 1, "time_basis": "host_observed"}));
    assert!(
        (start..now()).contains(&by_host["observed_at"].text().to_owned()),
        "{by_host}"
    );

    unseen(&quiet, &missed, "Unobserved");
    missed.record(event("Before or after?", &now()));
    let unknown =
        json!({"observation": null, "activity_status": "unknown", "handoff_activity_relation": "not_comparable"});
    missed.within(&missed.report()).has(unknown);
    sweep(&own);
    let by_sweep = observation(&missed);
    by_sweep.has(json!({"revision": 1, "time_basis": "first_seen"}));

    seen.commit(&prepared).ok();
    sweep(&own);
    assert_eq!([observation(&seen), observation(&missed)], [by_host, by_sweep]);
    seen.report().has(json!({"scopes": [{"activity_count": 0}]}));
    own.api.scope("Without a Handoff");
    let known = own.api.list_reports("scopes/list-known", json!({}));
    assert_eq!(known.each("/scope_id"), sorted([&seen.id, &missed.id]));
}

#[test]
fn a_sweep_runs_on_its_timer() {
    let own = Deployment::private(&["--sweep-interval", "1"]);
    let quiet = own.replica(&["--no-reports"]);
    let scopes = ["A", "B", "C"].map(|title| own.api.scope(title));
    for scope in &scopes {
        unseen(&quiet, scope, "Unobserved");
    }
    eventually("all three are known", || {
        (own.api.list_reports("scopes/list-known", json!({})).items().len() == 3).then_some(())
    });
    scopes[0]
        .report()
        .has(json!({"scopes": [{"observation": {"time_basis": "first_seen"}}]}));
}

#[test]
fn a_boundary_is_unknown_unless_the_next_revision_is_known_to_be_later() {
    let own = Deployment::private(&[]);
    let quiet = own.replica(&["--no-reports"]);
    let root = own.api.scope("Boundaries");
    let (vague, pinned) = (root.child("Vague"), root.child("Pinned"));
    vague.hand_off(work("Old"));
    pinned.hand_off(work("Old"));
    let (start, end) = (root.instant(), root.instant());

    // No sweep looks between the period's end and Vague's commit, so it may have been made at any time.
    unseen(&quiet, &vague, "Made later");
    sweep(&own);
    unseen(&quiet, &pinned, "Made later");
    sweep(&own);

    let period = between(&start, &end);
    let report = root.report_with(period.clone());
    pinned
        .within(&report)
        .has(json!({"baseline_basis": "observed", "end_basis": "observed", "content": {"objective": "Old"}}));
    vague.within(&report).has(json!({
        "baseline_basis": "baseline_unknown", "end_basis": "end_unknown", "status": "unknown", "handoff": null,
        "content": null, "baseline": null,
    }));
    report.has(json!({
        "coverage": {"baseline_unknown_scopes": 1, "end_unknown_scopes": 1}, "summary": {"unknown_count": 1},
        "changes": {"completed": [], "current_period": {"new_revision_count": 0}},
    }));
    assert!(!root.markdown(period).contains("Made later"));
}
