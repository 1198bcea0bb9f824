//! Tying checkouts to Scopes: detect, attach and detach.

use crate::support::*;

/// A repository that no other test knows. Nothing is ever fetched from it.
fn repository() -> Value {
    json!({"provider": "other", "normalized_remote": format!("https://git.example/{}/parser.git", unique())})
}

fn attach(scope: &Scope, workspace: &str, repository: &Value, options: Value) -> Reply {
    let request = json!({"workspace_instance_id": workspace, "repository_ref": repository, "expected_version": null});
    scope.reports("workspace-bindings/attach", request.with(options))
}

fn attached(title: &str, repository: &Value, signals: Value) -> (Scope, String) {
    let (scope, workspace) = (scope(title), unique());
    attach(&scope, &workspace, repository, json!({"transient_signals": signals})).ok();
    (scope, workspace)
}

fn detect(workspace: &str, repository: &Value, signals: Value) -> Value {
    let request =
        json!({"workspace_instance_id": workspace, "repository_ref": repository, "transient_signals": signals});
    api().reports("workspace-bindings/detect", request).ok()
}

fn binding(workspace: &str) -> Reply {
    api().reports("workspace-bindings/get", json!({"workspace_instance_id": workspace}))
}

#[test]
fn a_renamed_folder_keeps_its_binding() {
    let repository = repository();
    let (scope, workspace) = attached("Renamed", &repository, json!({"folder_name": "old"}));
    detect(
        &workspace,
        &repository,
        json!({"folder_name": unique(), "branch": unique()}),
    )
    .has(json!({
        "binding": {"scope_id": scope.id, "state": "confirmed", "version": 1},
        "candidates": [{"scope_id": scope.id, "strength": "exact"}],
    }));
}

#[test]
fn a_clone_a_copy_or_a_linked_worktree_gets_a_candidate_and_stays_unbound_until_attached() {
    let repository = repository();
    let (scope, original) = attached("Cloned", &repository, Value::Null);
    let clone = unique();
    let strong = json!({"scope_id": scope.id, "title": "Cloned", "strength": "strong", "signals": ["remote"]});
    detect(&clone, &repository, Value::Null).has(json!({"binding": null, "candidates": [strong]}));
    let copy = detect(
        &unique(),
        &json!({"provider": "local"}),
        json!({"related_workspace_ids": [original]}),
    );
    copy.has(json!({"binding": null, "candidates": [{"scope_id": scope.id, "signals": ["related_workspace"]}]}));
    binding(&clone).error(404, "workspace_not_bound");

    attach(&scope, &clone, &repository, json!({})).ok();
    for workspace in [&original, &clone] {
        binding(workspace)
            .ok()
            .has(json!({"workspace_instance_id": workspace, "scope_id": scope.id}));
    }
}

#[test]
fn a_fork_is_only_a_weak_candidate_and_ranks_below_the_same_remote() {
    let (lineage, fork) = (json!({"root_commit": unique()}), repository());
    let (upstream, _) = attached("Upstream", &repository(), lineage.clone());
    let weak = json!({"scope_id": upstream.id, "strength": "weak", "signals": ["lineage"]});
    detect(&unique(), &fork, lineage.clone()).has(json!({"binding": null, "candidates": [weak]}));

    let (own, _) = attached("Fork", &fork, lineage.clone());
    detect(&unique(), &fork, lineage).has(json!({"candidates": [{"scope_id": own.id, "strength": "strong"}, weak]}));
}

#[test]
fn a_repository_id_outlives_a_moved_remote() {
    let id = json!({"provider": "github", "repository_id": unique()});
    let (scope, _) = attached("Transferred", &repository().with(id.clone()), Value::Null);
    let candidate = json!({"scope_id": scope.id, "strength": "strong", "signals": ["repository_id"]});
    detect(&unique(), &repository().with(id), Value::Null).has(json!({"candidates": [candidate]}));
}

#[test]
fn the_parts_of_a_monorepo_differ_by_subpath() {
    let repository = repository();
    let part = |subpath: &str| repository.with(json!({"subpath": subpath}));
    let (web, _) = attached("Web", &part("apps/web"), Value::Null);
    attached("Server", &part("apps/server"), Value::Null);
    let found = detect(&unique(), &part("./apps//web/"), Value::Null);
    found["candidates"]
        .only(json!({"strength": "strong"}))
        .has(json!({"scope_id": web.id}));
    for outside in ["../web", "/home/user/web"] {
        attach(&web, &unique(), &part(outside), json!({})).invalid("subpath");
    }
}

#[test]
fn equal_names_associate_nothing_and_a_folder_without_git_is_bound_by_naming_a_scope() {
    let name = unique();
    let signals = json!({"folder_name": name, "branch": name});
    let (scope, _) = attached(&name, &repository(), signals.clone());
    let nothing = json!({"binding": null, "candidates": [], "more_candidates": false});
    let folder = unique();
    detect(&folder, &repository(), signals.clone()).has(nothing.clone());
    detect(&folder, &Value::Null, signals).has(nothing);
    attach(&scope, &folder, &json!({"provider": "local"}), json!({}))
        .ok()
        .has(json!({"scope_id": scope.id}));
}

#[test]
fn attach_and_detach_compare_and_swap_and_remove_no_handoff() {
    let (repository, workspace) = (repository(), unique());
    let (first, second) = (scope("First"), scope("Second"));
    first.hand_off(work("Kept"));
    let attach_at =
        |scope, version: Value| attach(scope, &workspace, &repository, json!({"expected_version": version}));
    let detach = |version: i64| {
        api().reports(
            "workspace-bindings/detach",
            json!({"workspace_instance_id": workspace, "expected_version": version}),
        )
    };
    attach_at(&first, json!(1)).error(409, "workspace_binding_conflict");
    let replies = race(4, |_| attach_at(&first, Value::Null));
    assert_eq!(replies.iter().filter(|reply| reply.status == 200).count(), 1);
    attach_at(&second, Value::Null).error(409, "workspace_binding_conflict");

    detach(2).error(409, "workspace_binding_conflict");
    detach(1).ok().has(json!({"state": "detached", "version": 2}));
    binding(&workspace).error(404, "workspace_not_bound");
    let found = detect(&workspace, &repository, Value::Null);
    found.has(json!({"binding": {"state": "detached", "version": 2}, "candidates": []}));
    first.latest().has(json!({"content": {"objective": "Kept"}}));

    attach_at(&second, Value::Null).error(409, "workspace_binding_conflict");
    attach_at(&second, json!(2))
        .ok()
        .has(json!({"scope_id": second.id, "state": "confirmed", "version": 3}));
}

#[test]
fn every_spelling_of_a_remote_is_kept_as_one_without_its_secret() {
    let (scope, owner) = (scope("Remotes"), unique());
    let kept = [
        format!("git@git.example:{owner}/r.git"),
        format!("ssh://git@git.example/{owner}/r"),
        format!("https://user:s3cret@GIT.EXAMPLE/{owner}/r/"),
        format!("https://git.example:443/{owner}/r.git?token=s3cret#s3cret"),
    ]
    .map(|remote| {
        let repository = json!({"provider": "other", "normalized_remote": remote});
        let workspace = unique();
        attach(&scope, &workspace, &repository, json!({})).ok();
        binding(&workspace).ok()["repository_ref"]["normalized_remote"]
            .text()
            .to_owned()
    });
    assert!(kept.iter().all(|remote| *remote == kept[0]), "{kept:?}");
    assert!(
        kept[0].contains(&format!("git.example/{owner}/r")) && !kept[0].contains("s3cret"),
        "{kept:?}"
    );
}

#[test]
fn a_local_path_is_never_kept_as_a_remote() {
    let scope = scope("Paths");
    for path in [
        "/home/private/parser",
        "file:///home/private/parser",
        "../private/parser",
    ] {
        let reply = attach(
            &scope,
            &unique(),
            &json!({"provider": "local", "normalized_remote": path}),
            json!({}),
        );
        assert!(
            [200, 422].contains(&reply.status) && !reply.text.contains("private/parser"),
            "{reply}"
        );
    }
}

#[test]
fn detect_lists_at_most_20_candidates_and_leaves_archived_scopes_out() {
    let repository = repository();
    let scopes: Vec<_> = (0..21).map(|_| attached("Many", &repository, Value::Null).0).collect();
    let all = sorted(scopes.iter().map(|scope| &scope.id));
    let found = detect(&unique(), &repository, Value::Null);
    assert_eq!(
        found.has(json!({"more_candidates": true}))["candidates"].each("/scope_id"),
        json!(all.items()[..20])
    );

    scopes[0].archive();
    let found = detect(&unique(), &repository, Value::Null);
    let rest = sorted(scopes[1..].iter().map(|scope| &scope.id));
    assert_eq!(
        found.has(json!({"more_candidates": false}))["candidates"].each("/scope_id"),
        rest
    );
}
