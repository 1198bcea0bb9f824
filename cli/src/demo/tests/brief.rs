//! What a reader is shown.

use powercontext_model::clock::{DAY, SECOND};
use powercontext_proto::*;

use super::{MONDAY, Store, WEEK, weekly};
use crate::demo::{
    steps::{self, Note},
    story,
};

const LOCALES: [&str; 2] = ["en", "zh-CN"];

async fn demo_week(store: &Store) -> String {
    story::tell(&store.api, &store.clock, MONDAY..MONDAY + 6 * DAY, "en", "UTC")
        .await
        .unwrap()
}

fn in_locale(request: ReportRequest, locale: &str) -> ReportRequest {
    ReportRequest {
        locale: Some(locale.into()),
        ..request
    }
}

#[tokio::test]
async fn the_demos_brief_fits_in_30_lines() {
    let store = Store::new();
    let root = demo_week(&store).await;
    for locale in LOCALES {
        let brief = store.text(in_locale(weekly(&root, 0, Detail::Brief), locale)).await;
        assert!(brief.lines().count() <= 30, "{brief}");
        insta::assert_snapshot!(format!("demo_brief_{locale}"), brief);
    }
}

#[tokio::test]
async fn the_demos_weekly_summary_keeps_the_fixed_sections() {
    let store = Store::new();
    let root = demo_week(&store).await;
    for locale in LOCALES {
        let report = store.text(in_locale(weekly(&root, 0, Detail::Summary), locale)).await;
        // The front matter and the last section hold digests and the time of day.
        let sections = &report[report.find("\n# ").unwrap() + 1..report.rfind("\n## ").unwrap()];
        insta::assert_snapshot!(format!("demo_summary_{locale}"), sections);
    }
}

#[tokio::test]
async fn a_week_of_200_scopes_and_2000_commits_fits_in_80_lines_and_says_what_it_left_out() {
    let store = Store::new();
    let project = store.project("Platform").await;
    let mut commits = Vec::new();
    for number in 0..200 {
        let is_quiet = number % 10 == 9;
        let time = MONDAY + 1800 * SECOND * (number + 1);
        steps::set(&store.clock, if is_quiet { time - 2 * WEEK } else { time });
        let title = format!("Task {number}");
        let scope = project
            .work(&title, &format!("t{number}"), ScopeKind::Feature)
            .await
            .unwrap();
        let note = Note {
            objective: &title,
            state: &["The first half is written"],
            next: Some("Write the second half"),
            disposition: (number % 10 == 0).then_some(Disposition::Blocked),
            ..Note::default()
        };
        project.hand_off("sender", &scope, note).await.unwrap();
        match number % 10 {
            1 => drop(
                project
                    .answer(
                        "codex",
                        &scope,
                        ReceiptStatus::NeedsClarification,
                        Some("Which format?"),
                    )
                    .await
                    .unwrap(),
            ),
            2..=4 => drop(project.close("sender", &scope).await.unwrap()),
            5..=7 => drop(project.accept("codex", &scope).await.unwrap()),
            _ => {}
        }
        for step in 0..10 {
            steps::set(&store.clock, time + (step + 1) * SECOND);
            let subject = format!("Change {step} of task {number}");
            let commit = project.new_commit("codex", &subject, (!is_quiet).then_some(&scope));
            commits.push(GitCommit {
                shipped_order: Some(0),
                ..commit
            });
        }
    }
    steps::set(&store.clock, MONDAY + WEEK + DAY);
    project.scan(commits).await.unwrap();
    for locale in LOCALES {
        let brief = store
            .text(in_locale(weekly(&project.root, 0, Detail::Brief), locale))
            .await;
        assert!(brief.lines().count() <= 80, "{brief}");
        insta::assert_snapshot!(format!("busy_brief_{locale}"), brief);
    }
}

#[tokio::test]
async fn absence_is_not_claimed_under_a_filter_or_on_an_old_scan_whose_age_is_given() {
    let store = Store::new();
    let project = store.project("Old").await;
    let note = Note {
        objective: "Parse",
        state: &["Begun"],
        ..Note::default()
    };
    project.hand_off("sender", &project.root, note).await.unwrap();
    project.scan(Vec::new()).await.unwrap();
    let now = |detail| ReportRequest {
        period: None,
        compare_to_previous_period: false,
        ..weekly(&project.root, 0, detail)
    };
    assert_eq!(
        store.report(now(Detail::Full)).await.scopes[0].activity_status(),
        ActivityStatus::NoneObserved
    );

    let filters = ReportFilters {
        agent_labels: vec!["nobody".into()],
        ..Default::default()
    };
    let filtered = store
        .report(ReportRequest {
            filters: Some(filters),
            ..now(Detail::Full)
        })
        .await;
    assert_eq!(filtered.scopes[0].activity_status(), ActivityStatus::Unknown);

    steps::set(&store.clock, store.clock.now() + 34 * DAY);
    for request in [
        now(Detail::Full),
        now(Detail::Brief),
        weekly(&project.root, 1, Detail::Full),
    ] {
        let report = store.report(request.clone()).await;
        assert_eq!(report.scopes[0].activity_status(), ActivityStatus::Unknown);
        assert_eq!(report.coverage.unwrap().adapters[0].state(), AdapterState::Stale);
        let text = store.text(request).await;
        assert!(
            text.contains("(34 days ago)") && !text.contains("None observed"),
            "{text}"
        );
    }
}
