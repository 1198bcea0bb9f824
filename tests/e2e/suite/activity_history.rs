//! A long history of events: counting it, purging it, and what a host may add to it.

use crate::{adapters::Adapter, support::*};

/// Commits an hour apart from 2020 on, each shipped.
fn commits(numbers: std::ops::Range<i64>, salt: &str) -> Vec<Value> {
    let commit = |number: i64| {
        let time = jiff::Timestamp::from_second(1_577_836_800 + 3600 * number).unwrap();
        json!({
            "sha": format!("{number:x}-{salt}"), "author": "codex", "subject": number.to_string(),
            "authored_at": time.to_string(), "committed_at": time.to_string(), "shipped_order": number,
        })
    };
    numbers.map(commit).collect()
}

#[test]
fn tallies_count_what_rows_do_through_replacements_and_a_purge_of_several_batches() {
    let (root, salt) = (scope("Long"), unique());
    let adapter = Adapter::on(&root);
    let history = commits(0..2500, &salt);
    adapter.send(json!({"commits": history})).ok();
    let before = root.report();
    let squash = commits(2500..2501, &salt).remove(0);
    let replaced = [&history[0]["sha"], &history[2499]["sha"]];
    let replacements = json!([{"sha": squash["sha"], "replaced": replaced, "same_change": true}]);
    adapter
        .send(json!({"commits": [squash], "replacements": replacements}))
        .ok();

    // A filter by author counts row by row, and so does a replay at an older cursor.
    for report in [
        root.report(),
        root.report_with(json!({"filters": {"agent_labels": ["codex"]}})),
    ] {
        report.has(json!({"coverage": {"unassigned_activity_count": 2499}}));
        let titles = report["unassigned_activity"].each("/title");
        assert_eq!(titles.items().len(), 20);
        assert_eq!(titles.items()[..2], [json!("2500"), json!("2498")]);
    }
    assert_eq!(frozen(&api().replay(&before, json!({}))), frozen(&before));

    root.reports("activities/purge", json!({"observed_before": now()}))
        .ok()
        .has(json!({"deleted_count": 2499}));
    adapter
        .send(json!({"commits": history}))
        .ok()
        .has(json!({"recorded": 0}));
    root.report().has(json!({"coverage": {"unassigned_activity_count": 0}}));
}

#[test]
fn a_purged_event_is_not_recorded_again_and_one_dated_in_the_future_leaves_no_gap_there() {
    let scope = scope("Purged");
    let mistyped = event("A session", "2072-01-04T10:00:00Z");
    scope.record(mistyped.clone());
    scope.purge();
    scope.record(mistyped);
    assert_eq!(scope.activities(json!({})), json!([]));
    let start = now();
    scope.hand_off(work("After the purge"));
    scope
        .report_with(between(&start, &hours_from_now(1)))
        .has(json!({"coverage": {"purged_activity_scopes": 0}}));
}

#[test]
fn a_server_purges_old_events_only_if_told_to_and_then_as_it_starts() {
    let own = Deployment::private(&[]);
    let scopes = ["One", "Two"].map(|title| own.api.scope(title));
    for scope in &scopes {
        scope.record(event("Old", &now()));
    }
    let age = "UPDATE activities SET observed_at = 1";
    assert_eq!(own.store.connect("activity-ingest").execute(age), 2);
    scopes[0].record(event("New", &now()));
    let titles = |own: &Deployment| {
        let titles = |scope: &Scope| scope.through(&own.api).activities(json!({})).each("/title");
        json!(scopes.iter().map(titles).collect::<Vec<_>>())
    };

    let own = own.restart(&[]);
    assert_eq!(titles(&own), json!([["Old", "New"], ["Old"]]));
    let own = own.restart(&["--retention-days", "400"]);
    eventually("the old events are purged", || {
        (titles(&own) == json!([["New"], []])).then_some(())
    });
}

#[test]
fn events_are_listed_by_time_basis() {
    let scope = scope("Bases");
    scope.record(event("Reported", &now()));
    scope.record(untimed_event("Seen", "first_seen"));
    let listed = scope.activities(json!({"time_bases": ["first_seen"]}));
    assert_eq!(listed.each("/title"), json!(["Seen"]));
}

#[test]
fn a_host_records_that_it_saw_a_handoff_and_that_is_no_activity_after_it() {
    let scope = scope("Observed");
    scope.hand_off(work("Seen by its host"));
    let sighting = untimed_event("Committed", "host_observed").with(json!({"source": "handoff_observation"}));
    scope
        .reports("activities/record", sighting.clone())
        .invalid("source_ref");
    let sighting = sighting.with(json!({"source_ref": {"kind": "handoff", "external_id": "1"}}));
    scope
        .reports("activities/record", sighting.with(json!({"time_basis": "first_seen"})))
        .invalid("time_basis");
    scope.record(sighting);
    assert_eq!(
        scope.activities(json!({})).each("/source"),
        json!(["handoff_observation"])
    );
    scope
        .report()
        .has(json!({"scopes": [{"activity_count": 0, "observation": {"revision": 1, "time_basis": "host_observed"}}]}));
}
