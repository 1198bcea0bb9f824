//! When Handoffs were made, and which Scopes a sweep knows. Each test has its own databases, since a sweep sees them all.

use crate::support::*;

#[test]
fn a_handoff_is_placed_by_its_stamp_even_if_reports_were_off() {
    let own = Deployment::private(&[]);
    let without_reports = own.replica(&["--no-reports"]);
    let scope = own.api.scope("Stamped");
    scope.hand_off(work("Old"));
    let (start, end) = (scope.instant(), scope.instant());
    scope.through(&without_reports.api).hand_off(work("Made later"));

    let report = scope.report();
    let entry = scope.within(&report);
    let observation = json!({"revision": 2, "time_basis": "host_observed", "observed_at": entry["recorded_at"]});
    entry.has(json!({"observation": observation, "handoff_activity_relation": "comparable"}));
    assert!(
        (end.clone()..now()).contains(&entry["recorded_at"].text().to_owned()),
        "{entry}"
    );
    scope.report_with(between(&start, &end)).has(json!({
        "scopes": [{"baseline_basis": "observed", "end_basis": "observed", "content": {"objective": "Old"}}],
        "changes": {"current_period": {"new_revision_count": 0}},
    }));

    own.api.reports("activities/sync", json!({})).ok();
    assert_eq!(frozen(&scope.report()), frozen(&report));
}

#[test]
fn a_sweep_runs_on_its_timer_and_knows_the_scopes_with_a_handoff() {
    let own = Deployment::private(&["--sweep-interval", "1"]);
    own.api.scope("Without a Handoff");
    let scopes = ["A", "B", "C"].map(|title| own.api.scope(title));
    for scope in &scopes {
        scope.hand_off(work("Known"));
    }
    let known = eventually("all three are known", || {
        let known = own.api.list_reports("scopes/list-known", json!({}));
        (known.items().len() == 3).then_some(known)
    });
    assert_eq!(known.each("/scope_id"), sorted(scopes.iter().map(|scope| &scope.id)));
}
