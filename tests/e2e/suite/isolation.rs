//! Handing off needs nothing from the report side.

use crate::support::*;

/// Every Handoff operation once. The Scope's id is masked, so that two runs compare.
fn transcript(scope: &Scope) -> String {
    let prepared = scope.prepare_as("boundary", work("Carry on"));
    let stale = scope.prepare_as("stale", work("Too slow")).ok();
    let receipt = json!({"name": "content", "source_id": "receipt"});
    let replies = [
        scope.capture("run", "12 tests passed"),
        scope.post(
            "/v1/work/contracts/create",
            json!({"source_id": "contract", "contract": contract("Carry on")}),
        ),
        scope.finalize(draft("Draft", &[&cite("run")])),
        scope.commit(&prepared.ok()["handoff"]),
        scope.commit(&stale["handoff"]),
        scope.exact(revision(1)),
        scope.acknowledge(acceptance(revision(1)).with(json!({"source_id": "receipt"}))),
        scope.post(
            "/v1/work/outcomes/record",
            json!({"source_id": "outcome", "outcome": outcome("failed", &receipt)}),
        ),
        scope.get("/artifacts/handoff/handoff"),
        scope.get("/sources"),
        prepared,
    ];
    assert_eq!(
        replies.each_ref().map(|reply| reply.status),
        [202, 202, 200, 200, 409, 200, 200, 202, 200, 200, 200]
    );
    replies.map(|reply| reply.text).join("\n").replace(&scope.id, "SCOPE")
}

#[test]
fn with_reports_off_every_handoff_operation_answers_as_before() {
    let off = shared().replica(&["--no-reports"]);
    let (bound, key) = (off.api.scope("Off"), binding_key(&unique()));
    bound.bind(&key);
    assert_eq!(transcript(&off.api.bound_scope(&key)), transcript(&scope("On")));
}

#[test]
fn with_reports_off_there_are_no_report_routes_pages_or_databases() {
    let home = scratch_path();
    let off = Deployment::start(
        &Store::Sqlite { home: home.clone() },
        &["--no-reports", "--sweep-interval", "1"],
    );
    let counted = off.api.scope("Off");
    counted.hand_off(work("Counted"));
    counted.statistics().has(json!({"totals": {"handoff_revisions": 1}}));
    for name in ["handoff-read.db", "activity-ingest.db"] {
        assert!(!home.join(name).exists(), "{name}");
    }

    let off = shared().replica(&["--no-reports"]);
    let (all, remaining) = (api().get("/openapi.json").ok(), off.api.get("/openapi.json").ok());
    let is_report = |path: &&str| path.starts_with("/v1/handoff-reports/") || *path == "/v1/search";
    let (reports, others): (Vec<_>, Vec<_>) = all["paths"].keys().into_iter().partition(is_report);
    assert_eq!(remaining["paths"].keys(), others);
    assert!(reports.len() > 10);
    for path in reports {
        off.api.post(path, json!({})).error(404, "not_found");
    }
    for page in ["/", "/handoff-reports"] {
        assert_eq!(api().get(page).status, 200);
        off.api.get(page).error(404, "not_found");
    }
}

#[test]
fn with_the_report_services_killed_handoffs_succeed_and_a_report_is_a_503() {
    // With so long a deadline, the error's code shows that the gateway did not wait for it.
    let mut split = Deployment::split(&shared().store, &["--report-timeout", "100"]);
    let before = split.api.scope("Before");
    before.report();
    for service in REPORT_SERVICES {
        split.kill(service);
    }
    assert_eq!(transcript(&before), transcript(&split.api.scope("After")));
    before.request_report(json!({})).unavailable(&["service_unavailable"]);
    split.api.get("/health/ready").ok();

    split.kill("scope-catalog");
    assert_eq!(before.hand_off(work("With only continuity left")), revision(2));
}
