//! Periodic reports, over custom periods around real instants.

use crate::support::*;

#[test]
fn a_past_period_shows_the_handoffs_that_stood_at_its_boundaries() {
    let root = scope("Sprint");
    let (done, idle, late) = (root.child("Done"), root.child("Idle"), root.child("Late"));
    done.hand_off(work_that_is("blocked", "At the start"));
    idle.hand_off(work("Untouched"));
    let start = root.instant();
    done.hand_off(work("In between"));
    done.hand_off(work_that_is("complete", "At the end"));
    let end = root.instant();
    done.hand_off(work("Afterwards"));
    late.hand_off(work("Afterwards"));

    let report = root.report_with(between(&start, &end));
    report.has(json!({
        "report_kind": "periodic", "period": {"start": start, "end": end, "timezone": "UTC", "complete": true},
        "changes": {
            "completed": [done.id], "previous_period": null,
            "current_period": {"new_revision_count": 2, "scopes_with_new_revisions": 1, "activity_count": 0},
        },
    }));
    done.within(&report).has(json!({
        "status": "complete", "handoff": {"artifact": revision(3)}, "content": {"objective": "At the end"},
        "baseline": {"handoff": {"artifact": revision(1)}, "content": {"objective": "At the start"}},
        "baseline_basis": "observed", "end_basis": "observed",
    }));
    idle.within(&report)
        .has(json!({"status": "continuable", "baseline": {"handoff": {"artifact": revision(1)}}}));
    late.within(&report)
        .has(json!({"status": "no_handoff", "end_basis": "observed"}));
    let change = report["changes"]["scopes"].only(json!({"scope_id": done.id, "new_revision_count": 2}));
    assert_eq!(change["observations"].each("/revision"), json!([3, 2]));
    change["fields"].only(json!({"field": "objective", "before": "At the start", "after": "At the end"}));

    for locale in ["en", "zh-CN"] {
        let markdown = root.markdown(between(&start, &end).with(json!({"locale": locale})));
        assert_mentions(&markdown, &["At the start", "At the end", "Run the tests"]);
        assert!(!markdown.contains("Afterwards"), "{markdown}");
    }
}

#[test]
fn no_observation_is_called_a_commit_time() {
    let scope = scope("Honest");
    let start = now();
    scope.hand_off(work("Seen"));
    let period = between(&start, &scope.instant());
    let report = scope.report_with(period.clone());
    assert_eq!(
        report["scopes"][0]["observation"].keys(),
        ["observed_at", "revision", "time_basis"]
    );
    scope
        .get("/artifacts/handoff/handoff")
        .ok()
        .has(json!({"created_at": null}));
    let everything = format!("{report}{}{}", scope.markdown(period), scope.markdown(json!({}))).to_lowercase();
    for claim in ["committed_at", "committed at", "committed on"] {
        assert!(!everything.contains(claim), "{everything}");
    }
}

#[test]
fn a_period_that_has_not_ended_uses_the_current_heads_and_says_so() {
    let scope = scope("Open");
    scope.hand_off(work("So far"));
    scope
        .report_with(between(&hours_from_now(-1), &hours_from_now(1)))
        .has(json!({
            "period": {"complete": false}, "scopes": [{"content": {"objective": "So far"}, "baseline": null}],
            "changes": {"added": [scope.id]},
        }));
}

#[test]
fn a_callers_baseline_stands_for_the_start_as_exact_input() {
    let scope = scope("Baseline");
    scope.hand_off(work("Saved"));
    let saved = scope.report()["exact_selection"].take();
    scope.hand_off(work("Observed at the start"));
    let start = scope.instant();
    scope.hand_off(work("At the end"));
    let period = between(&start, &scope.instant());

    let report = scope.report_with(period.with(json!({"baseline_selection": saved})));
    let baseline = json!({"content": {"objective": "Saved"}});
    report.has(json!({"scopes": [{"baseline_basis": "exact_input", "end_basis": "observed", "baseline": baseline}]}));
    assert_eq!(frozen(&api().replay(&report, json!({}))), frozen(&report));

    let mut forged = saved.clone();
    forged["entries"][0]["handoff_ref"] = revision(9);
    scope
        .request_report(period.with(json!({"baseline_selection": forged})))
        .error(422, "selection_not_resolvable");
    scope.request_report(json!({"baseline_selection": saved})).is(422);
}

#[test]
fn membership_changes_are_read_from_the_catalog_as_it_was() {
    let root = scope("Members");
    let [removed, archived, unarchived, renamed] =
        ["Removed", "Archived", "Unarchived", "Old name"].map(|title| root.child(title));
    unarchived.archive();
    let start = now();
    let added = root.child("Added");
    removed.update(json!({"parent_scope_id": null})).ok();
    archived.archive();
    unarchived.profile(json!({"catalog_state": "included"})).ok();
    renamed.update(json!({"title": "New name"})).ok();
    let end = now();
    renamed.update(json!({"title": "Later name"})).ok();
    let (quiet, active) = (root.child("Made later"), root.child("Made later, with earlier work"));
    active.record(event("Earlier work", &start));

    let report = root.report_with(between(&start, &end));
    let changes = report["changes"]
        .has(json!({"removed": [removed.id], "archived": [archived.id], "unarchived": [unarchived.id]}));
    changes["scopes"].only(json!({"scope_id": added.id, "membership": "added", "baseline_scope": null}));
    changes["scopes"].only(json!({"baseline_scope": {"title": "Old name"}, "end_scope": {"title": "New name"}}));
    active.within(&report).has(json!({"activity_count": 1}));
    assert!(!report["scope_ids"].items().contains(&json!(quiet.id)));
}

#[test]
fn periods_are_half_open_and_the_previous_one_stands_beside_this_one() {
    let scope = scope("Edges");
    for (title, time) in [
        ("Two weeks before", "2026-02-22T15:59:59.999999Z"),
        ("The week before", "2026-03-01T15:59:59.999999Z"),
        ("First instant", "2026-03-01T16:00:00Z"),
        ("Last instant", "2026-03-08T15:59:59.999999Z"),
        ("The week after", "2026-03-08T16:00:00Z"),
    ] {
        scope.record(event(title, time));
    }
    let period = json!({"preset": "week", "start": "2026-03-04", "timezone": "Asia/Shanghai"});
    scope.report_with(json!({"period": period, "compare_to_previous_period": true})).has(json!({
        "scopes": [{"activities": [{"title": "Last instant"}, {"title": "First instant"}]}],
        "changes": {
            "current_period": {"activity_count": 2, "activity_by_source": [{"source": "coding_session", "count": 2}]},
            "previous_period": {"activity_count": 1, "period": {"end": "2026-03-01T16:00:00.000000Z"}},
        },
    }));
}

#[test]
fn weeks_and_months_follow_their_zone_across_daylight_saving_and_year_ends() {
    let scope = scope("Calendar");
    for (preset, timezone, instant, start, end) in [
        (
            "week",
            "Asia/Shanghai",
            "2026-08-09T23:59:59+08:00",
            "2026-08-02T16",
            "2026-08-09T16",
        ),
        (
            "week",
            "America/New_York",
            "2026-03-08T12:00:00Z",
            "2026-03-02T05",
            "2026-03-09T04",
        ),
        ("week", "UTC", "2026-01-01T00:00:00Z", "2025-12-29T00", "2026-01-05T00"),
        (
            "month",
            "Europe/Berlin",
            "2026-09-30T22:00:00Z",
            "2026-09-30T22",
            "2026-10-31T23",
        ),
        ("month", "UTC", "2024-02-29", "2024-02-01T00", "2024-03-01T00"),
    ] {
        let resolved = json!({"start": format!("{start}:00:00.000000Z"), "end": format!("{end}:00:00.000000Z"), "timezone": timezone});
        for field in ["start", "end"] {
            let period = json!({"preset": preset, field: instant, "timezone": timezone});
            scope.report_with(json!({"period": period}))["period"].has(resolved.clone());
        }
    }
}

#[test]
fn a_bad_boundary_preset_or_zone_is_an_invalid_period() {
    let scope = scope("Bad periods");
    let year =
        json!({"preset": "custom", "start": "2024-01-01T00:00:00Z", "end": "2025-01-01T00:00:00Z", "timezone": "UTC"});
    scope.report_with(json!({"period": year}));
    for fault in [
        json!({"end": "2025-01-01T00:00:01Z"}),
        json!({"end": "2024-01-01T00:00:00Z"}),
        json!({"end": null}),
        json!({"start": "last Tuesday"}),
        json!({"preset": "fortnight"}),
        json!({"timezone": "Mars/Olympus"}),
        json!({"timezone": null}),
    ] {
        scope
            .request_report(json!({"period": year.with(fault)}))
            .error(422, "invalid_report_period");
    }
    scope
        .request_report(json!({"report_kind": "periodic"}))
        .error(422, "invalid_report_period");
}
