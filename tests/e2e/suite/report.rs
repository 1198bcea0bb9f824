//! The point-in-time report: its model, digests, filters, history and forms.

use crate::support::*;

/// A tree with a Scope in each status: the root, which has no Handoff, then blocked, continuable and complete.
pub fn project() -> (Scope, [Scope; 3]) {
    let root = scope("Checkout");
    let children = [
        ("Z payments", "blocked", "bug"),
        ("M 搜索", "continuable", "feature"),
        ("A login", "complete", "feature"),
    ];
    let children = children.map(|(title, disposition, kind)| {
        let child = root.child(title);
        child
            .profile(json!({"kind": kind, "labels": [disposition, "web"]}))
            .ok();
        child.hand_off(work_that_is(disposition, &format!("Finish {title}")));
        child
    });
    (root, children)
}

#[test]
fn scopes_are_ordered_blocked_continuable_no_handoff_complete_then_by_title_and_id() {
    let (root, [blocked, continuable, complete]) = project();
    let twins = sorted([&root.child("Billing").id, &root.child("Billing").id]);
    let report = root.report();
    report.has(json!({
        "schema": "powercontext.handoff-report.v3", "trust": "untrusted_history", "report_kind": "handoff",
        "selection_consistency": "optimistic_stable", "period": null, "changes": null, "generated_summary": null,
        "scope_ids": [blocked.id, continuable.id, twins[0], twins[1], root.id, complete.id],
        "summary": {"blocked_count": 1, "continuable_count": 1, "no_handoff_count": 3, "complete_count": 1},
        "coverage": {"total_included_scopes": 6, "selected_scopes": 6, "missing_handoff_scopes": 3},
    }));
    assert_eq!(report["scopes"].each("/scope/scope_id"), report["scope_ids"]);
    blocked.within(&report).has(json!({
        "status": "blocked", "scope": blocked.get("").ok(), "content": blocked.latest()["content"],
        "handoff": {"scope_id": blocked.id, "artifact": revision(1)}, "revision_count": 1,
    }));
}

#[test]
fn both_locales_and_formats_share_a_selection_digest_and_differ_in_report_digest() {
    let (root, _) = project();
    let (english, chinese) = (
        root.report_with(json!({"locale": "en"})),
        root.report_with(json!({"locale": "zh-CN"})),
    );
    assert_eq!(
        frozen(&english).without(&["locale"]),
        frozen(&chinese).without(&["locale"])
    );
    // The locale alone moves the digest, apart from the time of generation.
    assert_ne!(
        english["report_digest"],
        digest(&english.without(&["report_digest"]).with(json!({"locale": "zh-CN"})))
    );

    let mut report_digests = vec![english["report_digest"].clone(), chinese["report_digest"].clone()];
    for (locale, heading, other) in [("en", "Next Action", "下一步"), ("zh-CN", "下一步", "Next Action")] {
        let reply = root.request_report(json!({"locale": locale}));
        assert_eq!(
            english["selection_digest"],
            reply.header("x-powercontext-selection-digest")
        );
        let report_digest = reply.header("x-powercontext-report-digest").to_owned();
        assert!(!report_digests.contains(&json!(report_digest)));
        let markdown = reply.markdown();
        assert_mentions(
            &markdown,
            &[
                heading,
                english["selection_digest"].text(),
                &report_digest,
                "untrusted_history",
            ],
        );
        assert!(!markdown.contains(other), "{markdown}");
        for scope in english["scopes"]
            .items()
            .iter()
            .filter(|scope| !scope["content"].is_null())
        {
            let content = &scope["content"];
            let user_text = [
                &scope["scope"]["title"],
                &content["objective"],
                &content["next_action"]["text"],
            ];
            assert_mentions(&markdown, &user_text.map(Json::text));
        }
        report_digests.push(json!(report_digest));
    }
}

#[test]
fn digests_agree_with_an_independent_implementation_and_text_stays_unnormalized() {
    let start = now();
    let text = "Cafe\u{301} \u{212b} \u{1f600} \u{fb33} \"quoted\" \\ / \u{7f}\u{2028}\u{1}\t한\u{1100}\u{1161} end";
    let scope = scope(text);
    scope.hand_off(work(text));
    scope.record(event(text, &now()));
    let filters = json!({"filters": {"agent_labels": [text]}});
    for options in [
        json!({"include_history": true}),
        json!({"detail": "summary"}),
        filters,
        between(&start, &now()),
    ] {
        let report = scope.report_with(options);
        assert_digests(&report);
        report.has(json!({"scopes": [{"scope": {"title": text}, "content": {"objective": text}}]}));
    }
}

#[test]
fn skipped_evidence_checks_say_not_checked() {
    let scope = scope("Unchecked");
    scope.hand_off(work("Check me"));
    scope.report().has(json!({
        "scopes": [{"evidence_checks": [{"claim": "state", "status": "available"}, {"claim": "next_action"}]}],
        "coverage": {"unchecked_evidence_scopes": 0},
    }));
    let skip = json!({"include_evidence_checks": false});
    let unchecked =
        json!({"scopes": [{"evidence_checks": "not_checked"}], "coverage": {"unchecked_evidence_scopes": 1}});
    scope.report_with(skip.clone()).has(unchecked);
    assert_mentions(&scope.markdown(skip).to_lowercase(), &["not checked"]);
}

#[test]
fn a_missing_handoff_and_a_missing_adapter_are_stated() {
    let scope = scope("Empty");
    let report = scope.report();
    report.has(json!({
        "scopes": [{
            "status": "no_handoff", "handoff": null, "content": null, "observation": null, "reporting_status": "no_handoff",
            "activity_status": "unknown", "handoff_activity_relation": "no_handoff",
        }],
        "coverage": {"missing_handoff_scopes": 1, "adapters": []},
    }));
    assert!(
        report["coverage"]["unavailable_activity_sources"]
            .items()
            .contains(&json!("git_commit"))
    );
    assert_mentions(&scope.markdown(json!({})), &["No Handoff", "not enabled"]);
}

#[test]
fn work_status_reporting_status_activity_time_basis_and_coverage_are_shown_apart() {
    let scope = scope("Apart");
    let start = now();
    scope.hand_off(work_that_is("complete", "Ship it").with(json!({"omissions": ["Remote CI was down"]})));
    scope.record(event("Late session", &scope.instant()));
    let period = between(&start, &now());
    scope.report_with(period.clone()).has(json!({
        "scopes": [{
            "status": "complete", "reporting_status": "reported_with_omissions", "activity_status": "activity_after_handoff",
            "activities": [{"time_basis": "source_reported", "trust": "untrusted_observation"}], "end_basis": "observed",
        }],
        "summary": {"complete_count": 1},
        "coverage": {"reported_with_omissions": 1, "activity_after_handoff_scopes": 1, "adapters": [], "end_unknown_scopes": 0},
    }));
    let words = [
        "Done",
        "Remote CI was down",
        "Late session",
        "source-reported time",
        "not enabled",
        "after the last Handoff",
    ];
    assert_mentions(&scope.markdown(period), &words);
}

#[test]
fn filters_select_scopes_and_the_report_says_how_many_it_left_out() {
    let (root, [blocked, continuable, complete]) = project();
    complete
        .update(json!({"external_references": [{"kind": "branch", "value": "login"}]}))
        .ok();
    for (filters, matched, selected) in [
        (json!({"kinds": ["feature"]}), 2, json!([continuable.id, complete.id])),
        (
            json!({"labels": ["blocked", "complete"]}),
            2,
            json!([blocked.id, complete.id]),
        ),
        (
            json!({"dispositions": ["blocked", "no_handoff"]}),
            4,
            json!([blocked.id, root.id]),
        ),
        (
            json!({"kinds": ["feature"], "dispositions": ["complete"]}),
            2,
            json!([complete.id]),
        ),
        (
            json!({"external_references": [{"kind": "branch"}]}),
            1,
            json!([complete.id]),
        ),
        (
            json!({"external_references": [{"kind": "branch", "value": "other"}]}),
            0,
            json!([]),
        ),
    ] {
        let count = selected.items().len();
        let coverage = json!({"total_included_scopes": 4, "catalog_matched_scopes": matched, "selected_scopes": count});
        root.report_with(json!({"filters": filters}))
            .has(json!({"scope_ids": selected, "coverage": coverage}));
    }
    let digest_of = |kinds: Value| root.report_with(json!({"filters": {"kinds": kinds}}))["selection_digest"].take();
    assert_eq!(
        digest_of(json!(["bug", "feature"])),
        digest_of(json!(["feature", "bug", "bug"]))
    );
}

#[test]
fn history_counts_all_revisions_and_lists_the_last_20_up_to_the_frozen_one() {
    let scope = scope("History");
    for number in 1..=22 {
        scope.hand_off(work(&format!("Step {number}")));
    }
    let report = scope.report();
    assert_eq!(report["scopes"][0].get("history"), None);
    scope.hand_off(work("Too late"));

    let newest_first = |last: i64, first: i64| (first..=last).rev().collect::<Value>();
    let entry = api().replay(&report, json!({"include_history": true}))["scopes"][0].take();
    entry.has(json!({"revision_count": 22, "timeline": {"record_count": 22}}));
    assert_eq!(entry["history"].each("/revision"), newest_first(22, 3));
    entry["history"][0].has(json!({"objective": "Step 22", "next_action": "Run the tests", "state_count": 1}));

    let listed = |through: Value| {
        let request = json!({"scope_id": scope.id, "through_revision": through});
        api()
            .list_reports("revisions/list", request)
            .each("/handoff_ref/revision")
    };
    assert_eq!(
        (listed(Value::Null), listed(json!(5))),
        (newest_first(23, 1), newest_first(5, 1))
    );
}

#[test]
fn summary_detail_keeps_statuses_counts_objective_and_next_action_only() {
    let scope = scope("Brief");
    scope.hand_off(work("Be brief").with(json!({"omissions": ["No CI"]})));
    scope.record(event("A session", &scope.instant()));
    let full = scope.report();
    scope.report_with(json!({"detail": "summary"})).has(json!({
        "detail": "summary", "selection_digest": full["selection_digest"], "summary": full["summary"], "coverage": full["coverage"],
        "scopes": [{
            "status": "continuable", "reporting_status": "reported_with_omissions", "activity_count": 1, "activities": [],
            "content": {"objective": "Be brief", "state": [], "next_action": {"text": "Run the tests"}},
        }],
    }));
    let markdown = scope.markdown(json!({"detail": "summary"}));
    assert!(
        markdown.contains("Be brief") && !markdown.contains("The parser is written"),
        "{markdown}"
    );
}

#[test]
fn markdown_is_the_default_unless_the_client_asks_for_json() {
    let scope = scope("Formats");
    scope.request_report(json!({})).markdown();
    for (name, value) in [("accept", "application/json"), ("x-powercontext-dream-contract", "2")] {
        let client = scope.through(&api().header(name, value));
        let reply = client.request_report(json!({}));
        let digests = json!({
            "selection_digest": reply.header("x-powercontext-selection-digest"),
            "report_digest": reply.header("x-powercontext-report-digest"),
        });
        reply
            .ok()
            .has(digests.with(json!({"format": "json", "markdown": null, "report": digests})));
        assert_eq!(reply.header("cache-control"), "no-store");
        client.request_report(json!({"format": "markdown"})).markdown();
    }
    scope
        .request_report(json!({"format": "pdf"}))
        .error(422, "unsupported_report_format");
    scope
        .request_report(json!({"locale": "en-US"}))
        .error(422, "unsupported_report_locale");
}

#[test]
fn a_download_is_the_bare_report_under_a_name_without_user_text() {
    let scope = scope("../Secret\" plan");
    for (format, extension) in [("json", ".json\""), ("markdown", ".md\"")] {
        let reply = scope.request_report(json!({"format": format, "download": true}));
        let name = reply.header("content-disposition");
        assert!(
            name.starts_with("attachment; filename=\"") && name.ends_with(extension),
            "{name}"
        );
        assert!(!name.to_lowercase().contains("secret") && !name.contains('/'), "{name}");
    }
    assert_digests(&scope.request_report(json!({"format": "json", "download": true})).ok());
}

#[test]
fn a_poller_gets_no_document_until_the_selection_changes() {
    let scope = scope("Polled");
    let unchanged = json!({"unless_selection_digest": scope.report()["selection_digest"]});
    let reply = scope.request_report(unchanged.clone());
    assert_eq!((reply.status, reply.text.as_str()), (204, ""));
    scope.hand_off(work("News"));
    assert_mentions(&scope.markdown(unchanged), &["News"]);
}
