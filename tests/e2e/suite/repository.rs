//! Repositories that an operator configures, made by the `git` command.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::*;

struct Repository(PathBuf);

impl Repository {
    fn init(path: PathBuf) -> Self {
        fs::create_dir_all(&path).unwrap();
        let repository = Self(path);
        repository.git(&["init", "--quiet", "--initial-branch=main"]);
        repository
    }

    fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        git.args([
            "-c",
            "user.name=codex",
            "-c",
            "user.email=codex@example.com",
            "-c",
            "maintenance.auto=false",
        ]);
        let output = git.args(arguments).current_dir(&self.0).output().unwrap();
        assert!(
            output.status.success(),
            "git {arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn commit(&self, message: &str, date: &str) -> String {
        fs::write(self.0.join(unique()), "confidential diff").unwrap();
        self.git(&["add", "."]);
        self.git(&["commit", "--quiet", "--message", message, "--date", date]);
        self.git(&["rev-parse", "HEAD"])
    }
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let read = |path: PathBuf| {
        if path.is_dir() {
            files(&path)
        } else {
            [(path.clone(), fs::read(path).unwrap())].into()
        }
    };
    fs::read_dir(folder)
        .unwrap()
        .flat_map(|entry| read(entry.unwrap().path()))
        .collect()
}

/// More processes on the shared databases, which scan this folder for this Scope.
fn watching(root: &Scope, path: &Path) -> Deployment {
    shared().replica(&["--repository", &format!("{}={}", root.id, path.display())])
}

#[test]
fn a_configured_repository_is_scanned_incrementally_and_left_untouched() {
    let (root, repository) = (scope("Watched"), Repository::init(scratch_path()));
    let child = root.child("Parser");
    let operator = watching(&root, &repository.0);
    let sync = || root.through(&operator.api).reports("activities/sync", json!({})).ok();
    sync().has(json!({"recorded": 0, "adapters": [{"authorized": true, "last_error": null}]}));

    repository.commit("Start the project", "2026-03-02T10:00:00+08:00");
    let sha = repository.commit(
        &format!("Add the parser\n\nScope: {}", child.id),
        "2026-03-03T10:00:00+08:00",
    );
    let before = files(&repository.0);
    sync().has(json!({"recorded": 2}));
    sync().has(json!({"recorded": 0}));
    assert!(files(&repository.0) == before, "a scan wrote to the repository");

    let week = || root.report_with(json!({"period": {"preset": "week", "start": "2026-03-04", "timezone": "UTC"}}));
    let report = week();
    report.has(
        json!({"unassigned_activity": [{"title": "Start the project"}], "coverage": {"adapters": [{"state": "ok"}]}}),
    );
    child.within(&report).has(json!({"activities": [{
        "source": "git_commit", "source_event_id": format!("{}:{sha}", child.id), "title": "Add the parser",
        "occurred_at": "2026-03-03T02:00:00.000000Z", "time_basis": "source_reported",
    }]}));
    for secret in [repository.0.to_str().unwrap(), "confidential diff"] {
        assert!(!format!("{report}{}", sync()).contains(secret));
    }

    // The same work under another hash and another branch name, and then one new commit.
    repository.git(&[
        "commit",
        "--quiet",
        "--amend",
        "--no-edit",
        "--trailer",
        "Reviewed-by: reviewer",
    ]);
    repository.git(&["branch", "--move", "trunk"]);
    repository.commit("Add the lexer", "2026-03-04T10:00:00+08:00");
    sync();
    week().has(json!({"changes": {"current_period": {"activity_count": 3}}}));
}

#[test]
fn a_configured_repository_is_scanned_on_a_timer() {
    // Its own databases, so that its sweeps do not see other tests' commits before their gateway does.
    let own = Deployment::private(&[]);
    let (root, repository) = (own.api.scope("Timed"), Repository::init(scratch_path()));
    let own = own.restart(&[
        "--repository",
        &format!("{}={}", root.id, repository.0.display()),
        "--sweep-interval",
        "1",
    ]);
    let root = root.through(&own.api);
    for subject in ["First", "Second"] {
        repository.commit(subject, &now());
        let titles = || root.activities(json!({"sources": ["git_commit"]})).each("/title");
        eventually("the commit is recorded", || {
            titles().items().contains(&json!(subject)).then_some(())
        });
    }
}

#[test]
fn a_repository_that_cannot_be_read_is_a_typed_error_and_a_gap_until_it_can() {
    let (root, path) = (scope("Missing"), scratch_path());
    let operator = watching(&root, &path);
    let root = root.through(&operator.api);
    let refusal = root.reports("activities/sync", json!({}));
    refusal.error(503, "activity_source_unavailable");
    operator.api.reports("activities/sync", json!({})).ok();
    let adapters = root.reports("adapters/list", json!({}));
    assert!(adapters.ok()["items"][0]["last_error"].is_string(), "{adapters}");
    assert!(!format!("{}{}", refusal.text, adapters.text).contains(path.to_str().unwrap()));
    root.report()
        .has(json!({"coverage": {"adapters": [{"state": "failing"}]}, "scopes": [{"activity_status": "unknown"}]}));

    Repository::init(path).commit("Here now", &now());
    root.reports("activities/sync", json!({})).ok();
    root.report()
        .has(json!({"coverage": {"adapters": [{"state": "ok"}], "unassigned_activity_count": 1}}));
}

#[test]
fn a_request_cannot_name_a_repository() {
    let root = scope("Unconfigured");
    root.reports("activities/sync", json!({"path": scratch_path()}))
        .invalid("path");
    root.reports("activities/sync", json!({}))
        .ok()
        .has(json!({"recorded": 0, "adapters": []}));
    root.reports("activities/sync", json!({"source": "git_commit"}))
        .error(403, "activity_permission_required");
}
