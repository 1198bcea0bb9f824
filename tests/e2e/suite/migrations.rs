//! Creating, migrating and connecting to databases.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::*;

fn migrate(store: &Store, service: &str) -> Result<(), String> {
    let output = server_command(&["migrate", "--service", service])
        .args(store.flags(service))
        .output()
        .unwrap();
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

#[test]
fn a_missing_data_folder_is_created_private_to_the_user() {
    let home = scratch_path().join("not").join("yet");
    let own = Deployment::start(&Store::Sqlite { home: home.clone() }, &[]);
    own.api.scope("Private").hand_off(work("Mine alone"));
    let files: Vec<_> = fs::read_dir(&home)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(
        DATABASES
            .iter()
            .all(|name| files.contains(&home.join(format!("{name}.db")))),
        "{files:?}"
    );
    for path in files.iter().chain([&home]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn processes_that_migrate_a_missing_database_at_once_all_succeed() {
    let store = Store::fresh();
    for result in race(4, |_| migrate(&store, "scope-catalog")) {
        result.unwrap();
    }
    let own = Deployment::start(&store, &["--no-reports"]);
    own.api.get("/v1/scopes/default").ok();
    own.api
        .get("/v1/scopes")
        .ok()
        .has(json!({"items": [{"title": "Default"}]}));
}

#[test]
fn a_database_from_a_newer_release_is_refused_with_the_reason() {
    let store = Store::fresh();
    migrate(&store, "scope-catalog").unwrap();
    store
        .connect("scope-catalog")
        .execute("INSERT INTO schema_migrations (version, name) VALUES (9999, 'scope-catalog')");
    let serving = Process::refusal(run_command(&["--service", "scope-catalog"]).args(store.flags("scope-catalog")));
    for refusal in [serving, migrate(&store, "scope-catalog").unwrap_err()] {
        assert_mentions(&refusal, &["newer", "9999"]);
    }
}

#[test]
fn a_migration_that_was_cut_off_resumes_with_nothing_lost() {
    let own = Deployment::private(&[]);
    let scope = own.api.scope("Interrupted");
    scope.hand_off(work("Keep me"));
    scope.record(event("Keep me too", &scope.instant()));
    let (before, store) = (scope.report(), own.store.clone());
    drop(own);

    // As a cut leaves it: no version is recorded, and the last table of each migration is not there yet.
    for (service, last_table) in DATABASES
        .into_iter()
        .zip(["workspaces", "publications", "sweeps", "adapters"])
    {
        let mut database = store.connect(service);
        assert!(database.execute("DELETE FROM schema_migrations") > 0);
        database.execute(&format!("DROP TABLE {last_table}"));
    }
    let own = Deployment::start(&store, &[]);
    let scope = scope.through(&own.api);
    assert_eq!(frozen(&scope.report()), frozen(&before));
    scope.publish(&revision(1), &scope.child("Target"));
    own.api.reports("activities/sync", json!({})).ok();
    own.api
        .reports("workspace-bindings/get", json!({"workspace_instance_id": "none"}))
        .error(404, "workspace_not_bound");
}
