//! What is too large is refused with a way out, and never cut silently.

use crate::{
    adapters::{Adapter, commit},
    support::*,
};

/// A debug build on a busy machine can take longer over these sizes than a request may by default.
const UNHURRIED: &[&str] = &["--request-timeout=110", "--report-timeout=110"];

#[test]
fn a_report_over_10_mib_is_refused_and_summary_detail_gets_under_it() {
    let own = Deployment::private(UNHURRIED);
    let root = own.api.scope("Large");
    let state: Value = (0..64)
        .map(|i| declared(&format!("{i:02}{}", "\u{1f600}".repeat(8190))))
        .collect();
    let hand_off = || {
        root.child("2 MiB")
            .hand_off(work("Largest").with(json!({"state": state})))
    };
    for _ in 0..3 {
        hand_off();
    }
    // Over the 4 MiB that gRPC allows by default.
    assert_eq!(
        root.report()["scopes"][2]["content"]["state"].each("/text"),
        state.each("/text")
    );

    for _ in 0..3 {
        hand_off();
    }
    for format in ["json", "markdown"] {
        let refusal = root.request_report(json!({"format": format}));
        let details = refusal.error(413, "handoff_report_too_large");
        assert!(
            details.has(json!({"selected_scopes": 7}))["estimated_bytes"].as_i64() > Some(10 << 20),
            "{refusal}"
        );
        assert_mentions(&refusal.text, &["summary"]);
    }
    root.report_with(json!({"detail": "summary"}))
        .has(json!({"summary": {"continuable_count": 6}}));
}

#[test]
fn a_period_of_over_20000_events_is_refused_and_a_shorter_one_is_not() {
    let own = Deployment::private(UNHURRIED);
    let root = own.api.scope("Prolific");
    let adapter = Adapter::on(&root);
    for (day, count) in [(1, 5000), (2, 5000), (3, 5000), (4, 5000), (5, 1)] {
        let commits: Value = (0..count)
            .map(|i| commit(&i.to_string(), &format!("2026-03-0{day}T12:00:00Z")))
            .collect();
        adapter
            .send(json!({"commits": commits}))
            .ok()
            .has(json!({"recorded": count}));
    }
    root.request_report(between("2026-03-01", "2026-03-06"))
        .error(413, "handoff_report_too_large");
    let shorter = root.report_with(between("2026-03-04", "2026-03-06"));
    assert_eq!(shorter["unassigned_activity"].items().len(), 5001);
    root.report()
        .has(json!({"coverage": {"unassigned_activity_count": 20001}}));
}

#[test]
fn a_report_selects_up_to_5000_scopes() {
    let own = Deployment::private(UNHURRIED);
    let root = own.api.scope("Wide");
    let leaf = json!({"title": "Leaf", "summary": "One of many", "parent_scope_id": root.id, "version": 1});
    let scopes: Vec<_> = (0..4996)
        .map(|n| json!({"scope": leaf.with(json!({"scope_id": format!("scp_{n:026}")}))}))
        .collect();
    for batch in scopes.chunks(500) {
        own.api.post("/v1/import/catalog", json!({"scopes": batch})).ok();
    }
    let last = [(); 4].map(|()| root.child("Leaf"));
    let summary = json!({"detail": "summary", "format": "json"});
    root.request_report(summary.clone())
        .error(413, "handoff_report_too_large")
        .has(json!({"selected_scopes": 5001}));
    assert_mentions(&root.request_report(json!({})).text, &["brief", "filters.standings"]);
    let start = now();
    last[1].hand_off(work_that_is("blocked", "Open among many"));
    last[2].hand_off(work_that_is("complete", "Done among many"));
    let period = between(&start, &now());
    last[1].hand_off(work_that_is("complete", "Done later"));
    last[3].hand_off(work_that_is("blocked", "Blocked later"));
    for filters in [json!({"standings": ["blocked"]}), json!({"dispositions": ["blocked"]})] {
        let filtered = json!({"filters": filters});
        root.report_with(filtered.clone())
            .has(json!({"scope_ids": [last[3].id], "coverage": {"partly_counted": true}}));
        root.report_with(period.with(filtered))
            .has(json!({"scope_ids": [last[1].id]}));
    }
    let brief = root.report_with(period.with(json!({"detail": "brief", "compare_to_previous_period": true})));
    brief.has(json!({"scope_ids": [last[1].id, root.id, last[2].id]}));
    last[0].archive();
    root.report_with(summary)
        .has(json!({"coverage": {"selected_scopes": 5000}}));
}

#[test]
fn a_period_before_a_large_import_keeps_its_scopes() {
    let own = Deployment::private(UNHURRIED);
    let root = own.api.scope("Early");
    let start = now();
    let within = root.child("Within");
    let period = between(&start, &now());
    root.child("Afterwards");
    let scopes: Vec<_> = (0..5001)
        .map(|n| json!({"scope": {"scope_id": format!("scp_{n:026}"), "title": "Old", "summary": "Old", "version": 1}}))
        .collect();
    own.api.post("/v1/import/catalog", json!({"scopes": scopes})).ok();
    root.report_with(period)
        .has(json!({"scope_ids": [root.id, within.id], "changes": {"added": [within.id]}}));
}

#[test]
fn a_page_holds_50_items_unless_asked_for_1_to_100() {
    let scope = scope("Pages");
    for i in 0..51 {
        scope.evidence(&i.to_string());
    }
    let count = |query: &str| scope.get(&format!("/sources{query}")).ok()["items"].items().len();
    assert_eq!([count(""), count("?limit=1"), count("?limit=100")], [50, 1, 51]);
    for limit in [0, 101] {
        scope
            .get(&format!("/sources?limit={limit}"))
            .error(400, "invalid_request");
        scope
            .reports("activities/list", json!({"limit": limit}))
            .invalid("limit");
    }
}
