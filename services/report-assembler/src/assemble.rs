//! From a frozen selection, read in full, to the report's model. No I/O.

use std::{cmp::Reverse, collections::HashMap};

use powercontext_model::text::composed;
use powercontext_proto::*;

use crate::{
    changes, filters,
    frozen::{Frozen, Row, total},
    status,
};

type Adapters<'a> = HashMap<&'a str, Vec<&'a AdapterCoverage>>;

/// Fills in what follows from the selection. The rest of `report` is the caller's.
pub fn report(frozen: Frozen, mut report: Report) -> Report {
    let Frozen { envelope, rows } = frozen;
    let mut adapters = Adapters::new();
    envelope
        .adapters
        .iter()
        .for_each(|adapter| adapters.entry(&adapter.root_scope_id).or_default().push(adapter));
    let period = envelope.period.as_ref();
    let mut coverage = coverage(&envelope, &rows, &adapters);
    report.changes = period.map(|period| changes::over_period(&rows, period, envelope.previous_period.as_ref()));

    report.scopes.reserve_exact(rows.len());
    for mut row in rows {
        let watched = adapters
            .get(row.entry.root_scope_id.as_str())
            .is_some_and(|adapters| status::is_watched(adapters));
        let activity = status::activity(&row, period, watched);
        coverage.activity_after_handoff_scopes += i64::from(activity == ActivityStatus::ActivityAfterHandoff);
        coverage.activity_without_handoff_scopes += i64::from(activity == ActivityStatus::ActivityWithoutHandoff);
        report
            .unassigned_activity
            .extend(row.events.events.extract_if(.., |event| event.assigned == Some(false)));
        report.scopes.push(scope(row, activity));
    }
    if report.detail() == Detail::Summary {
        report.scopes.iter_mut().for_each(abridge);
    }
    report.scopes.sort_by_cached_key(|scope| {
        let (title, id) = scope
            .scope
            .as_ref()
            .map(|scope| (composed(&scope.title).to_lowercase(), scope.scope_id.clone()))
            .unzip();
        (scope.status, title, id)
    });
    if let Some(changes) = &mut report.changes {
        let ids = report
            .scopes
            .iter()
            .filter_map(|scope| Some(&scope.scope.as_ref()?.scope_id));
        let places: HashMap<_, _> = ids.zip(0..).collect();
        changes
            .scopes
            .sort_by_cached_key(|change| places.get(&change.scope_id).copied());
    }
    report
        .unassigned_activity
        .sort_by_cached_key(|event| Reverse(event.occurred_at.or(event.observed_at)));
    report.set_report_kind(if period.is_some() {
        ReportKind::Periodic
    } else {
        ReportKind::Handoff
    });
    Report {
        scope_ids: report
            .scopes
            .iter()
            .filter_map(|scope| Some(scope.scope.as_ref()?.scope_id.clone()))
            .collect(),
        summary: Some(status::counts(report.scopes.iter().map(ScopeReport::status))),
        coverage: Some(coverage),
        selection: envelope.selection,
        filters: envelope.filters,
        period: envelope.period,
        ..report
    }
}

fn scope(row: Row, activity: ActivityStatus) -> ScopeReport {
    let address = |artifact: Option<ArtifactRef>| {
        artifact.is_some().then(|| ArtifactAddress {
            scope_id: row.entry.scope_id.clone(),
            artifact,
        })
    };
    let period = row.entry.period.as_ref();
    ScopeReport {
        status: status::work(&row).into(),
        reporting_status: status::reporting(&row, activity).into(),
        activity_status: activity.into(),
        handoff_activity_relation: status::relation(&row).into(),
        activity_count: status::assigned(&row.events.counts),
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
        outcome: row.view.outcome,
        published_handoffs: row.view.published_handoffs,
        history: row.view.history,
        timeline: row.view.timeline,
    }
}

/// `detail: summary`.
fn abridge(scope: &mut ScopeReport) {
    let baseline = scope
        .baseline
        .as_mut()
        .map(|baseline| (&mut baseline.content, &mut baseline.evidence_checks));
    for (content, checks) in baseline
        .into_iter()
        .chain([(&mut scope.content, &mut scope.evidence_checks)])
    {
        if let Some(content) = content {
            content.state.clear();
            content.omissions.clear();
            content.next_action.iter_mut().for_each(|next| next.citations.clear());
        }
        checks.iter_mut().for_each(|checks| {
            checks
                .checks
                .retain(|check| check.status() == EvidenceStatus::Unavailable)
        });
    }
}

fn coverage(envelope: &ExactSelection, rows: &[Row], adapters: &Adapters) -> Coverage {
    let scopes = |test: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| test(row)).count() as i64;
    let events = || rows.iter().flat_map(|row| &row.events.counts);
    Coverage {
        total_included_scopes: envelope.total_included_scopes.saturating_add(scopes(&Row::is_late)),
        catalog_matched_scopes: envelope.catalog_matched_scopes.saturating_add(scopes(&Row::is_late)),
        selected_scopes: rows.len() as i64,
        archived_scopes: envelope.archived_scopes,
        missing_handoff_scopes: scopes(&|row| status::work(row) == WorkStatus::NoHandoff),
        reported_with_omissions: scopes(&|row| {
            row.view
                .content
                .as_ref()
                .is_some_and(|content| !content.omissions.is_empty())
        }),
        unchecked_evidence_scopes: scopes(&|row| row.view.content.is_some() && row.view.evidence_checks.is_none()),
        unavailable_evidence_scopes: scopes(&|row| status::lacks_evidence(&row.view.evidence_checks)),
        unassigned_activity_count: total(events().filter(|count| !count.assigned)),
        unknown_activity_time_count: total(events().filter(|count| count.time_basis() == TimeBasis::Unknown)),
        unavailable_activity_sources: unavailable_sources(envelope, rows, adapters),
        adapters: envelope.adapters.clone(),
        purged_activity_scopes: scopes(&|row| status::is_purged(row, envelope.period.as_ref())),
        baseline_unknown_scopes: scopes(&|row| {
            row.entry
                .period
                .as_ref()
                .is_some_and(|period| period.baseline_basis() == BoundaryBasis::BaselineUnknown)
        }),
        end_unknown_scopes: scopes(&Row::end_is_unknown),
        invalid_record_count: rows.iter().map(|row| row.entry.invalid_record_count).sum(),
        ..Default::default()
    }
}

fn unavailable_sources(envelope: &ExactSelection, rows: &[Row], adapters: &Adapters) -> Vec<i32> {
    let sources = [
        (ActivitySource::GitCommit, AdapterKind::Git),
        (ActivitySource::GitWorktree, AdapterKind::Git),
        (ActivitySource::CodingSession, AdapterKind::CodingSession),
        (ActivitySource::Other, AdapterKind::Other),
    ];
    let lacks = |row: &Row, source, kind| {
        match adapters
            .get(row.entry.root_scope_id.as_str())
            .and_then(|all| all.iter().find(|adapter| adapter.kind() == kind))
        {
            Some(adapter) if adapter.state() != AdapterState::Ok => true,
            Some(adapter) => {
                source == ActivitySource::GitWorktree && adapter.gaps().any(|gap| gap == AdapterGap::WorktreeUnreadable)
            }
            // Nobody expects "other" sources until one is set up.
            None => kind != AdapterKind::Other,
        }
    };
    let wanted = envelope
        .filters
        .as_ref()
        .map_or(&[][..], |filters| &filters.activity_sources);
    let unavailable = sources
        .into_iter()
        .filter(|(source, kind)| rows.iter().any(|row| lacks(row, *source, *kind)));
    unavailable
        .map(|(source, _)| source.into())
        .filter(|source| filters::any(wanted, |wanted| wanted == source))
        .collect()
}
