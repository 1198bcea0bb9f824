//! Profiles: versions, keys, inherited settings and archiving.

use crate::support::*;

#[test]
fn a_profile_is_at_version_zero_until_set_and_a_stale_version_conflicts() {
    let scope = scope("Profile");
    let unset = json!({"version": 0, "key": null, "kind": null, "labels": [], "catalog_state": "included"});
    scope.reports("profiles/get", json!({})).ok().has(unset);
    let fields = json!({"kind": "bug", "labels": ["parser"], "default_locale": "en", "timezone": "Asia/Shanghai"});
    let profile = scope.profile(fields.clone()).ok();
    profile.has(fields).has(json!({"version": 1}));
    scope
        .reports("profiles/update", json!({"expected_version": 0, "kind": "feature"}))
        .error(409, "scope_profile_conflict");
    scope
        .within(&scope.report())
        .has(json!({"profile": profile, "scope": {"version": 1}}));
}

#[test]
fn a_profile_refuses_an_unknown_locale_or_zone() {
    let scope = scope("Settings");
    scope
        .profile(json!({"default_locale": "fr"}))
        .error(422, "unsupported_report_locale");
    scope.profile(json!({"timezone": "Mars/Olympus"})).is(422)["error"].has(json!({"details": {"field": "timezone"}}));
    scope.reports("profiles/get", json!({})).ok().has(json!({"version": 0}));
}

#[test]
fn a_key_is_unique_in_its_tree_and_among_roots_and_lookup_lists_what_a_move_made_ambiguous() {
    let (one, two) = (scope("One"), scope("Two"));
    let (root_key, key) = (json!({"key": unique()}), json!({"key": unique()}));
    one.profile(root_key.clone()).ok();
    two.profile(root_key).error(409, "scope_profile_conflict");

    let (first, second) = (one.child("First"), two.child("Second"));
    first.profile(key.clone()).ok();
    one.child("Sibling")
        .child("Nephew")
        .profile(key.clone())
        .error(409, "scope_profile_conflict");
    second.profile(key.clone()).ok();
    let lookup = || {
        api()
            .list_reports("profiles/list", one.subtree().with(key.clone()))
            .each("/scope_id")
    };
    assert_eq!(lookup(), json!([first.id]));
    second.update(json!({"parent_scope_id": one.id})).ok();
    assert_eq!(lookup(), sorted([&first.id, &second.id]));
    assert_eq!(api().list_reports("profiles/list", one.subtree()).items().len(), 5);
}

#[test]
fn locale_and_zone_come_from_the_nearest_ancestor_and_disagreement_is_not_guessed_at() {
    let root = scope("Root");
    let middle = root.child("Middle");
    let leaf = middle.child("Leaf");
    let week = json!({"period": {"preset": "week"}});
    leaf.report().has(json!({"locale": "zh-CN"}));
    leaf.request_report(week.clone()).error(422, "invalid_report_period");

    root.profile(json!({"default_locale": "en", "timezone": "Europe/Berlin"}))
        .ok();
    leaf.report_with(week.clone())
        .has(json!({"locale": "en", "period": {"timezone": "Europe/Berlin"}}));
    middle.profile(json!({"timezone": "Asia/Tokyo"})).ok();
    leaf.report_with(week.clone())
        .has(json!({"locale": "en", "period": {"timezone": "Asia/Tokyo"}}));

    root.request_report(week).error(422, "invalid_report_period");
    leaf.profile(json!({"default_locale": "zh-CN"})).ok();
    let explicit = root.report_with(json!({"period": {"preset": "week", "timezone": "UTC"}}));
    explicit.has(json!({"locale": "zh-CN", "period": {"timezone": "UTC"}}));
}

#[test]
fn archiving_hides_a_subtree_from_reports_and_deletes_nothing() {
    let root = scope("Root");
    let shelved = root.child("Shelved");
    let below = shelved.child("Below");
    below.hand_off(work("Kept"));
    shelved.archive();

    root.report()
        .has(json!({"scope_ids": [root.id], "coverage": {"archived_scopes": 2, "selected_scopes": 1}}));
    assert_eq!(
        api().list_reports("profiles/list", root.subtree()).each("/scope_id"),
        json!([root.id])
    );
    let everything = json!({"scope_ids": [below.id, root.id, shelved.id], "coverage": {"archived_scopes": 0}});
    root.report_with(json!({"filters": {"include_archived": true}}))
        .has(everything.clone());
    below.latest().has(json!({"content": {"objective": "Kept"}}));
    assert_eq!(below.hand_off(work("Still writable")), revision(2));

    shelved.profile(json!({"catalog_state": "included"})).ok();
    root.report().has(everything);
}
