//! Comparing two exact selections.

use crate::{report::project, support::*};

#[test]
fn a_comparison_lists_changed_fields_and_membership_and_nothing_later() {
    let (root, [blocked, continuable, complete]) = project();
    let (steady, revived) = (root.child("Steady"), root.child("Revived"));
    steady.hand_off(work("Unchanged"));
    revived.archive();
    let before = root.report();

    let state = json!({"state": [declared("The parser is written"), declared("It is merged")], "next_action": null});
    blocked.hand_off(work_that_is("complete", "Finish Z payments").with(state));
    blocked.update(json!({"title": "Payments"})).ok();
    continuable.update(json!({"parent_scope_id": null})).ok();
    let added = root.child("Added");
    let after = root.report();

    let comparison = api().compare(&before, &after, json!({})).ok()["report"].take();
    comparison.has(json!({
        "baseline_selection_digest": before["selection_digest"], "selection_digest": after["selection_digest"],
        "baseline_summary": before["summary"], "end_summary": after["summary"],
        "report_digest": digest(&comparison.without(&["report_digest"])),
        "changes": {"added": [added.id], "removed": [continuable.id], "completed": [blocked.id]},
    }));
    let changed = &comparison["changes"]["scopes"];
    assert_eq!(changed.items().len(), 3, "{changed}");
    let change = changed.only(json!({"scope_id": blocked.id, "membership": "unchanged", "comparable": true}));
    change.has(json!({"baseline_handoff_ref": revision(1), "end_handoff_ref": revision(2), "new_revision_count": 1}));
    for field in [
        json!({"field": "title", "before": "Z payments", "after": "Payments"}),
        json!({"field": "disposition", "before": "blocked", "after": "complete"}),
        json!({"field": "state", "added": ["It is merged"], "removed": []}),
        json!({"field": "next_action", "before": "Run the tests", "after": null}),
    ] {
        change["fields"].only(field);
    }
    assert!(!change["fields"].each("/field").items().contains(&json!("objective")));

    complete.hand_off(work("Reopened"));
    blocked.update(json!({"title": "Renamed again"})).ok();
    assert_eq!(api().compare(&before, &after, json!({})).ok()["report"], comparison);
    for (locale, word) in [("en", "Next Action"), ("zh-CN", "下一步")] {
        let markdown = api()
            .compare(&before, &after, json!({"format": "markdown", "locale": locale}))
            .markdown();
        assert_mentions(&markdown, &[word, "Payments", "It is merged", "Added", "M 搜索"]);
    }
}

#[test]
fn a_comparison_shows_archiving_when_both_sides_include_archived_scopes() {
    let root = scope("Shelf");
    let (shelved, revived) = (root.child("Shelved"), root.child("Revived"));
    let report = || root.report_with(json!({"filters": {"include_archived": true}}));
    revived.archive();
    let before = report();
    shelved.archive();
    revived.profile(json!({"catalog_state": "included"})).ok();
    let changes = json!({"archived": [shelved.id], "unarchived": [revived.id], "added": [], "removed": []});
    api()
        .compare(&before, &report(), json!({}))
        .ok()
        .has(json!({"report": {"changes": changes}}));
}

#[test]
fn a_selection_does_not_differ_from_itself() {
    let report = project().0.report();
    api()
        .compare(&report, &report, json!({}))
        .ok()
        .has(json!({"report": {"changes": {"scopes": [], "completed": []}}}));
}

#[test]
fn compare_takes_two_exact_selections_and_nothing_that_moves() {
    let scope = scope("Exact only");
    scope.hand_off(work("One"));
    let report = scope.report();
    for side in ["baseline", "end"] {
        let with_side = |value: Value| api().compare(&report, &report, json!({side: value}));
        for moving in [
            Value::Null,
            json!("latest"),
            json!({"mode": "all"}),
            scope.subtree(),
            report.clone(),
        ] {
            with_side(moving).invalid(side);
        }
        let mut envelope = report["exact_selection"].clone();
        envelope["entries"][0]["handoff_ref"] = revision(2);
        with_side(envelope.clone()).error(422, "selection_not_resolvable");
        envelope["entries"][0]["handoff_ref"]["revision"] = json!("latest");
        with_side(envelope).invalid("revision");
    }
}
