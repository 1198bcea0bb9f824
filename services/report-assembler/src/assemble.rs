//! From a frozen selection, read in full, to the report's model. No I/O.

use std::{cmp::Reverse, collections::HashMap};

use powercontext_model::{clock::DAY, text::name_key};
use powercontext_proto::{
    ActivitySource, ActivityStatus, ArtifactAddress, ArtifactRef, Baseline, Detail, EvidenceStatus, Period, Report,
    ReportKind, ScopeReport, Standing,
};

use crate::{
    changes, coverage,
    frozen::{Frozen, Row, assigned, total},
    read::NEWEST,
    status,
};

/// Work under way has gone quiet after this long with no step and no event.
pub const QUIET_AFTER: i64 = 7 * DAY;

/// The time that a report speaks of: the period's end, or the time of the report if that is earlier.
pub fn as_of(period: Option<&Period>, generated_at: i64) -> i64 {
    period.map_or(generated_at, |period| period.end.min(generated_at))
}

/// Fills in what follows from the selection. The rest of `report` is the caller's.
pub fn report(frozen: Frozen, mut report: Report) -> Report {
    report.changes = changes::over_period(&frozen);
    let Frozen {
        envelope,
        rows,
        shipped,
        ..
    } = frozen;
    let adapters = coverage::Adapters::new(&envelope);
    let mut coverage = coverage::of(&envelope, &rows, &adapters);
    let period = envelope.period.as_ref();
    let quiet_before = as_of(period, report.generated_at) - QUIET_AFTER;

    report.scopes.reserve_exact(rows.len());
    for mut row in rows {
        let activity = status::activity(&row, period, adapters.of(&row));
        coverage.activity_after_handoff_scopes += i64::from(activity == ActivityStatus::ActivityAfterHandoff);
        coverage.activity_without_handoff_scopes += i64::from(activity == ActivityStatus::ActivityWithoutHandoff);
        let unassigned = row.events.events.extract_if(.., |event| event.assigned == Some(false));
        report.unassigned_activity.extend(unassigned);
        let quiet = activity != ActivityStatus::CurrentOnly && is_quiet(&row, quiet_before);
        report.scopes.push(ScopeReport {
            quiet,
            ..scope(row, activity)
        });
    }
    report.shipped = shipped.commits;
    let detail = report.detail();
    if detail != Detail::Full {
        report.shipped.truncate(NEWEST as usize);
        for scope in &mut report.scopes {
            abridge(scope, detail);
        }
    }
    sort(&mut report);
    report.set_report_kind(if period.is_some() {
        ReportKind::Periodic
    } else {
        ReportKind::Handoff
    });
    Report {
        summary: Some(status::counts(report.scopes.iter().map(ScopeReport::status))),
        coverage: Some(coverage),
        selection: envelope.selection,
        filters: envelope.filters,
        period: envelope.period,
        ..report
    }
}

/// Orders the Scopes by status, title and id, their changes likewise, and loose events by time.
fn sort(report: &mut Report) {
    report.scopes.sort_by_cached_key(|own| {
        let name = own
            .scope
            .as_ref()
            .map(|scope| (name_key(&scope.title), scope.scope_id.clone()));
        (own.status, name)
    });
    let scopes = report.scopes.iter().filter_map(|own| own.scope.as_ref());
    report.scope_ids = scopes.map(|scope| scope.scope_id.clone()).collect();
    if let Some(changes) = &mut report.changes {
        let positions: HashMap<_, _> = report.scope_ids.iter().zip(0..).collect();
        changes
            .scopes
            .sort_by_cached_key(|change| positions.get(&change.scope_id).copied());
    }
    report
        .unassigned_activity
        .sort_by_key(|event| Reverse(event.occurred_at.or(event.observed_at)));
}

fn is_quiet(row: &Row, quiet_before: i64) -> bool {
    let Some(standing) = row.standing() else { return false };
    let last_step = row
        .work_records
        .iter()
        .map(|record| record.recorded_at)
        .fold(standing.since, Option::max);
    let handed_off_at = row.entry.observation.map(|seen| seen.observed_at);
    row.is_silent
        && matches!(standing.standing(), Standing::Ready | Standing::InProgress)
        && last_step.max(handed_off_at).is_some_and(|time| time < quiet_before)
}

fn scope(row: Row, activity: ActivityStatus) -> ScopeReport {
    let address = |artifact: Option<ArtifactRef>| {
        artifact.is_some().then(|| ArtifactAddress {
            scope_id: row.entry.scope_id.clone(),
            artifact,
        })
    };
    let period = row.entry.period.as_ref();
    let standing = row.standing().cloned();
    let stamp = row.view.stamp.as_ref();
    ScopeReport {
        author: stamp.and_then(|stamp| stamp.author.clone()),
        recorded_at: stamp.and_then(|stamp| stamp.recorded_at),
        standing: standing.as_ref().map(|own| own.standing),
        since: standing.as_ref().and_then(|own| own.since),
        waiting_on: standing.as_ref().and_then(|own| own.waiting_on.clone()),
        reason: standing.as_ref().and_then(|own| own.reason.clone()),
        contract: standing.and_then(|own| own.contract),
        outcome: row.outcome().cloned().map(Box::new),
        presence: row.presence().into(),
        scanned_at: row.entry.scanned_at,
        quiet: false,
        commit_count: total(
            row.events
                .counts
                .iter()
                .filter(|count| count.assigned && count.source() == ActivitySource::GitCommit),
        ),
        status: status::work(&row).into(),
        reporting_status: status::reporting(&row, activity).into(),
        activity_status: activity.into(),
        handoff_activity_relation: status::relation(&row).into(),
        activity_count: assigned(&row.events.counts),
        revision_count: row.revision(),
        handoff: address(row.entry.handoff_ref.clone()),
        observation: row.entry.observation,
        baseline_basis: period.map(|period| period.baseline_basis),
        end_basis: period.map(|period| period.end_basis),
        baseline: row.baseline_view.map(|view| Baseline {
            handoff: period.and_then(|period| address(period.baseline_handoff_ref.clone())),
            content: view.content,
            evidence_checks: view.evidence_checks,
        }),
        scope: Some(row.described.scope),
        profile: Some(row.described.profile),
        activities: row.events.events,
        content: row.view.content,
        evidence_checks: row.view.evidence_checks,
        transfer_state: row.view.transfer_state,
        outcome_state: row.view.outcome_state,
        receipt: row.view.receipt,
        work_records: row.work_records,
        published_handoffs: row.view.published_handoffs,
        history: row.view.history,
        timeline: row.view.timeline,
    }
}

/// Leaves out what a summary or a brief does not show. A brief keeps the last statement, which says how work ended or
/// why it is blocked.
fn abridge(scope: &mut ScopeReport, detail: Detail) {
    let kept_statements = usize::from(detail == Detail::Brief);
    let mut handoffs = vec![(&mut scope.content, &mut scope.evidence_checks)];
    if let Some(baseline) = &mut scope.baseline {
        handoffs.push((&mut baseline.content, &mut baseline.evidence_checks));
    }
    for (content, checks) in handoffs {
        if let Some(content) = content {
            content
                .state
                .drain(..content.state.len().saturating_sub(kept_statements));
            content.omissions.clear();
            for statement in content.state.iter_mut().chain(&mut content.next_action) {
                statement.citations.clear();
            }
        }
        if let Some(checks) = checks {
            checks
                .checks
                .retain(|check| check.status() == EvidenceStatus::Unavailable);
        }
    }
}
