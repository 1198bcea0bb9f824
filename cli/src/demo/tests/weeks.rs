//! Random histories over several weeks, with archiving, moves and late answers.

use std::collections::BTreeMap;

use powercontext_model::{Code, Result, clock::SECOND};
use powercontext_proto::*;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::Value;

use super::{MONDAY, Store, WEEK, weekly};
use crate::demo::steps::{self, Note, Project};

const WEEKS: i64 = 5;
const STEPS_A_WEEK: i64 = 40;

/// The Work records that were made, by Scope and position, each with its week.
type Records = BTreeMap<(String, i64), i64>;

/// Takes one random step in one of `scopes`. It may move to `elsewhere`, another project, and back.
async fn step(
    project: &Project<'_>,
    elsewhere: &str,
    scopes: &mut Vec<String>,
    random: &mut StdRng,
) -> Result<Option<WorkStep>> {
    let scope = scopes.choose(random).unwrap().clone();
    let name = *["sender", "codex", "reviewer"].choose(random).unwrap();
    let text = format!("Text {}", random.random::<u32>());
    let step = match random.random_range(0..14) {
        0 => {
            let parent = [&scope, &project.root].choose(random).unwrap().to_string();
            scopes.push(
                project
                    .scope(&text, Some(&parent), UpdateProfileRequest::default())
                    .await?,
            );
            return Ok(None);
        }
        1 => {
            let state = [CatalogState::Archived, CatalogState::Included].choose(random).unwrap();
            project.set_state(&scope, *state).await?;
            return Ok(None);
        }
        2 => {
            let parent = *[elsewhere, &project.root, scopes.choose(random).unwrap()]
                .choose(random)
                .unwrap();
            let own = project
                .api
                .get_scope(GetScopeRequest {
                    scope_id: scope.clone(),
                })
                .await?;
            let request = UpdateScopeRequest {
                scope_id: scope,
                expected_version: own.version,
                title: text,
                summary: own.summary,
                parent_scope_id: Some(parent.into()),
                ..Default::default()
            };
            project.api.update_scope(request).await?;
            return Ok(None);
        }
        3 => {
            project.ship(name, &text, Some(&scope)).await?;
            return Ok(None);
        }
        4 => project.contract(name, &scope, &text, "It works").await?,
        5 | 6 => project.accept(name, &scope).await?,
        7 => {
            let status = [ReceiptStatus::Declined, ReceiptStatus::NeedsClarification]
                .choose(random)
                .unwrap();
            project.answer(name, &scope, *status, Some(&text)).await?
        }
        8 | 9 => {
            let status = [OutcomeStatus::Failed, OutcomeStatus::Succeeded]
                .choose(random)
                .unwrap();
            project.outcome(name, &scope, *status, &text).await?
        }
        10 => project.close(name, &scope).await?,
        _ => {
            let disposition = random.random_bool(0.3).then_some(Disposition::Blocked);
            let note = Note {
                objective: &text,
                state: &["Begun"],
                next: Some("Go on"),
                disposition,
                ..Note::default()
            };
            project.hand_off(name, &scope, note).await?
        }
    };
    Ok(Some(step))
}

/// A report without what tells when it was asked for. The envelope has the activity cursors of that moment.
fn lasting(report: &Report) -> Value {
    let mut json = serde_json::to_value(report).unwrap();
    for key in ["generated_at", "exact_selection", "selection_digest", "report_digest"] {
        json.as_object_mut().unwrap().remove(key);
    }
    json
}

/// The views of a week that must never change once it is over.
fn views(root: &str, week: i64) -> [ReportRequest; 4] {
    let filters = ReportFilters {
        standings: vec![Standing::Blocked.into(), Standing::InReview.into()],
        ..Default::default()
    };
    [
        ReportRequest {
            selection: None,
            ..weekly(root, week, Detail::Full)
        },
        ReportRequest {
            include_history: true,
            ..weekly(root, week, Detail::Full)
        },
        ReportRequest {
            filters: Some(filters),
            ..weekly(root, week, Detail::Summary)
        },
        weekly(root, week, Detail::Brief),
    ]
}

async fn check_history(seed: u64) {
    let (store, mut random) = (Store::new(), StdRng::seed_from_u64(seed));
    let (project, elsewhere) = (store.project("Project").await, store.project("Elsewhere").await);
    let mut scopes = Vec::new();
    for key in ["a", "b", "c", "d"] {
        scopes.push(project.work(key, key, ScopeKind::Feature).await.unwrap());
    }
    let (mut made, mut first_reports) = (Records::new(), Vec::new());
    for week in 0..WEEKS {
        for number in 0..STEPS_A_WEEK {
            steps::set(
                &store.clock,
                MONDAY + week * WEEK + number * (WEEK / STEPS_A_WEEK) + 60 * SECOND,
            );
            match step(&project, &elsewhere.root, &mut scopes, &mut random).await {
                Ok(Some(WorkStep {
                    scope_id,
                    created: true,
                    record: Some(record),
                    ..
                })) => {
                    made.insert((scope_id, record.position), week);
                }
                Ok(_) => {}
                // The loop refuses many random steps, such as an answer where there is no Handoff.
                Err(error) => assert!(error.code != Code::Internal && !error.is_transient(), "{error}"),
            }
        }
        steps::set(&store.clock, MONDAY + (week + 1) * WEEK + SECOND);
        project.scan(Vec::new()).await.unwrap();
        let mut reports = Vec::new();
        for request in views(&project.root, week) {
            reports.push(store.report(request).await);
        }
        first_reports.push(reports);
    }

    let mut reported = Records::new();
    for (first, week) in first_reports.iter().zip(0..) {
        for (view, request) in views(&project.root, week).into_iter().enumerate() {
            let again = store.report(request).await;
            assert_eq!(
                lasting(&again),
                lasting(&first[view]),
                "seed {seed}, week {week}, view {view}"
            );
            let next = store.report(views(&project.root, week + 1)[view].clone()).await;
            let totals = (
                again.changes.unwrap().current_period,
                next.changes.unwrap().previous_period,
            );
            assert_eq!(totals.0, totals.1, "seed {seed}, week {week}, view {view}");
        }
        for scope in &first[0].scopes {
            for record in &scope.work_records {
                let key = (scope.scope.as_ref().unwrap().scope_id.clone(), record.position);
                assert_eq!(
                    reported.insert(key, week),
                    None,
                    "seed {seed}: a record is in two weeks"
                );
            }
        }
    }
    assert!(made.len() > 20, "seed {seed} made only {} records", made.len());
    assert_eq!(reported, made, "seed {seed}");
}

#[tokio::test]
async fn a_finished_week_never_changes_and_holds_each_of_its_work_records_once() {
    for seed in 0..2 {
        check_history(seed).await;
    }
}
