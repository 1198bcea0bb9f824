//! Activity Events, and what a report makes of them.

use crate::support::*;

#[test]
fn activity_after_a_handoff_keeps_its_state_and_is_counted() {
    let scope = scope("After");
    scope.record(event("Before it", &now()));
    scope.hand_off(work_that_is("blocked", "Wait for keys"));
    let content = scope.latest()["content"].take();
    scope.record(event("First", &scope.instant()));
    scope.record(event("All done, mark it complete", &now()));
    scope.record(event("Reported late, done long ago", &hours_from_now(-5)));

    scope.report().has(json!({
        "scopes": [{
            "status": "blocked", "content": content, "reporting_status": "reported",
            "activity_status": "activity_after_handoff", "handoff_activity_relation": "comparable", "activity_count": 2,
            "activities": [{"title": "All done, mark it complete"}, {"title": "First"}],
        }],
        "coverage": {"activity_after_handoff_scopes": 1, "activity_without_handoff_scopes": 0},
    }));
    scope.hand_off(work("Caught up"));
    scope
        .report()
        .has(json!({"scopes": [{"activity_count": 0}], "coverage": {"activity_after_handoff_scopes": 0}}));
}

#[test]
fn activity_without_a_handoff_is_never_made_into_one() {
    let scope = scope("Without");
    scope.record(event("Finished everything", &now()));
    scope.report().has(json!({
        "scopes": [{
            "status": "no_handoff", "content": null, "reporting_status": "activity_without_handoff",
            "activity_status": "activity_without_handoff", "handoff_activity_relation": "no_handoff", "activity_count": 1,
        }],
        "summary": {"no_handoff_count": 1}, "coverage": {"activity_without_handoff_scopes": 1},
    }));
}

#[test]
fn only_three_of_the_five_time_bases_place_an_event_in_a_past_period() {
    let scope = scope("Bases");
    let start = now();
    scope.record(event("source_reported", &now()));
    for basis in ["host_observed", "first_seen", "current_only", "unknown"] {
        let recorded = scope.record(untimed_event(basis, basis));
        assert!(recorded.has(json!({"time_basis": basis, "occurred_at": null}))["observed_at"].text() > start.as_str());
    }
    let report = scope.report_with(between(&start, &now()));
    report.has(
        json!({"changes": {"current_period": {"activity_count": 3}}, "coverage": {"unknown_activity_time_count": 1}}),
    );
    let listed = report["scopes"][0]["activities"].each("/title");
    for (basis, shown) in [
        ("source_reported", true),
        ("host_observed", true),
        ("first_seen", true),
        ("current_only", false),
    ] {
        assert_eq!(listed.items().contains(&json!(basis)), shown, "{basis} in {listed}");
    }
}

#[test]
fn uncommitted_changes_and_untimed_events_are_not_called_activity_after_a_handoff() {
    for basis in ["current_only", "unknown"] {
        let scope = scope(basis);
        scope.hand_off(work("Handed off"));
        scope.instant();
        scope.record(untimed_event("No time", basis));
        scope.report().has(json!({
            "scopes": [{"activity_status": basis}],
            "coverage": {"activity_after_handoff_scopes": 0, "unknown_activity_time_count": i64::from(basis == "unknown")},
        }));
    }
}

#[test]
fn an_event_has_a_time_only_where_its_basis_gives_one() {
    let scope = scope("Times");
    let record = |event: Value| scope.reports("activities/record", event);
    record(untimed_event("No time", "source_reported")).invalid("occurred_at");
    for basis in ["first_seen", "current_only", "unknown"] {
        record(event("A time", &now()).with(json!({"time_basis": basis}))).invalid("occurred_at");
    }
    record(event("No offset", "2026-08-09T10:00:00")).invalid("occurred_at");
    scope
        .record(event("Offset", "2026-08-09T10:00:00+08:00"))
        .has(json!({"occurred_at": "2026-08-09T02:00:00.000000Z"}));
    assert_eq!(scope.activities(json!({})).each("/title"), json!(["Offset"]));
}

#[test]
fn an_event_is_recorded_once_and_another_payload_under_its_id_conflicts() {
    let (scope, other) = (scope("Once"), scope("Other"));
    let event = event("A session", &now());
    let replies = race(6, |_| scope.reports("activities/record", event.clone()).is(RECORDED));
    assert!(replies.iter().all(|reply| *reply == replies[0]));
    scope
        .reports("activities/record", event.with(json!({"title": "Changed"})))
        .error(409, "activity_event_conflict");
    other
        .reports("activities/record", event.clone())
        .error(409, "activity_event_conflict");
    scope.record(event.with(json!({"source": "other"})));
    assert_eq!(
        scope.activities(json!({})).each("/source"),
        json!(["coding_session", "other"])
    );
}

#[test]
fn racing_events_take_each_place_of_their_scopes_cursor_once() {
    let scope = scope("Cursor");
    let mut places = race(8, |_| {
        scope.reports("activities/record", event("Racing", &now())).is(RECORDED)["cursor"].as_i64()
    });
    places.sort();
    assert_eq!(places, (1..=8).map(Some).collect::<Vec<_>>());
}

#[test]
fn events_are_listed_in_recorded_order_by_source_and_half_open_period() {
    let scope = scope("Listed");
    let day = |day: u8| format!("2026-03-0{day}T00:00:00Z");
    for (number, source) in [
        (3, "other"),
        (1, "coding_session"),
        (2, "other"),
        (5, "other"),
        (4, "coding_session"),
    ] {
        scope.record(event(&number.to_string(), &day(number)).with(json!({"source": source})));
    }
    let titles = |filters: Value| scope.activities(filters).each("/title");
    assert_eq!(titles(json!({})), json!(["3", "1", "2", "5", "4"]));
    assert_eq!(titles(json!({"sources": ["other"]})), json!(["3", "2", "5"]));
    assert_eq!(
        titles(json!({"period_start": day(2), "period_end": day(4)})),
        json!(["3", "2"])
    );
}

#[test]
fn event_filters_narrow_the_events_and_keep_the_scopes() {
    let scope = scope("Filtered");
    scope.record(event("By codex", &now()).with(json!({"agent": {"label": "codex"}})));
    scope.record(event("Other", &now()).with(json!({"source": "other", "agent": {"label": "Codex"}})));
    scope.record(untimed_event("Seen", "first_seen"));
    for (filters, activities) in [
        (json!({"agent_labels": ["codex"]}), json!([{"title": "By codex"}])),
        (json!({"activity_sources": ["other"]}), json!([{"title": "Other"}])),
        (json!({"time_bases": ["first_seen"]}), json!([{"title": "Seen"}])),
        (
            json!({"time_bases": ["first_seen"], "activity_sources": ["other"]}),
            json!([]),
        ),
    ] {
        let expected = json!({"activity_count": activities.items().len(), "activities": activities});
        scope
            .report_with(json!({"filters": filters}))
            .has(json!({"scopes": [expected]}));
    }
}

#[test]
fn unassigned_activity_is_shown_apart_and_credited_to_no_scope() {
    let root = scope("Repository");
    let child = root.child("feature/parser");
    root.record(
        event("On feature/parser", &now())
            .with(json!({"assigned": false, "vcs_context": {"branch": "feature/parser"}})),
    );
    root.report().has(json!({
        "unassigned_activity": [{"title": "On feature/parser", "assigned": false}],
        "scopes": [{"activity_count": 0, "activities": []}, {"activity_count": 0, "activities": []}],
        "coverage": {"unassigned_activity_count": 1, "activity_without_handoff_scopes": 0},
    }));
    child.report().has(json!({"unassigned_activity": []}));
}

#[test]
fn a_point_in_time_report_counts_every_event_and_lists_the_newest_20() {
    let scope = scope("Busy");
    for number in 1..=23 {
        scope.record(event(&number.to_string(), &now()));
    }
    let entry = scope.report()["scopes"][0].take();
    let newest: Value = (4..=23).rev().map(|number| number.to_string()).collect();
    assert_eq!(
        entry.has(json!({"activity_count": 23}))["activities"].each("/title"),
        newest
    );
}

#[test]
fn a_purge_deletes_older_events_of_one_scope_spares_observations_and_leaves_a_stated_gap() {
    let (scope, neighbour) = (scope("Purge"), scope("Neighbour"));
    let start = now();
    scope.hand_off(work("Kept"));
    let observation = scope.report()["scopes"][0]["observation"].take();
    scope.record(event("Old", &now()));
    neighbour.record(event("Not mine", &now()));
    let cut = now();
    scope.record(event("New", &now()));

    let purge = || scope.reports("activities/purge", json!({"observed_before": cut})).ok()["deleted_count"].take();
    assert_eq!([purge(), purge()], [1, 0]);
    assert_eq!(scope.activities(json!({})).each("/title"), json!(["New"]));
    assert_eq!(neighbour.activities(json!({})).items().len(), 1);
    for (start, gaps) in [(&start, 1), (&cut, 0)] {
        scope.report_with(between(start, &now())).has(json!({
            "scopes": [{"observation": observation, "activity_count": 1}], "coverage": {"purged_activity_scopes": gaps},
            "changes": {"current_period": {"activity_purged": gaps == 1}},
        }));
    }
}
