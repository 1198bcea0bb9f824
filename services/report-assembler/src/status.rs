//! A Scope's three statuses, which say different things and never stand in for each other. No I/O.

use powercontext_proto::{
    ActivityRelation, ActivityStatus, AdapterCoverage, AdapterGap, AdapterState, Disposition, EvidenceChecks,
    EvidenceStatus, HandoffContent, Period, ReportingStatus, StatusCounts, TimeBasis, WorkStatus,
};

use crate::frozen::{Row, assigned};

/// What the Handoff declares.
pub fn work(row: &Row) -> WorkStatus {
    match row.view.content.as_ref().map(HandoffContent::disposition) {
        _ if row.end_is_unknown() => WorkStatus::Unknown,
        Some(Disposition::Blocked) => WorkStatus::Blocked,
        Some(Disposition::Complete) => WorkStatus::Complete,
        Some(_) => WorkStatus::Continuable,
        None => WorkStatus::NoHandoff,
    }
}

pub fn counts(statuses: impl Iterator<Item = WorkStatus>) -> StatusCounts {
    let mut counts = StatusCounts::default();
    for status in statuses {
        *match status {
            WorkStatus::Blocked => &mut counts.blocked_count,
            WorkStatus::Continuable => &mut counts.continuable_count,
            WorkStatus::Complete => &mut counts.complete_count,
            WorkStatus::NoHandoff => &mut counts.no_handoff_count,
            _ => &mut counts.unknown_count,
        } += 1;
    }
    counts
}

pub fn lacks_evidence(checks: &Option<EvidenceChecks>) -> bool {
    checks
        .iter()
        .flat_map(|checks| &checks.checks)
        .any(|check| check.status() == EvidenceStatus::Unavailable)
}

/// How complete the Handoff is as a record.
pub fn reporting(row: &Row, activity: ActivityStatus) -> ReportingStatus {
    match &row.view.content {
        _ if row.end_is_unknown() => ReportingStatus::Unknown,
        None if activity == ActivityStatus::ActivityWithoutHandoff => ReportingStatus::ActivityWithoutHandoff,
        None => ReportingStatus::NoHandoff,
        Some(_) if lacks_evidence(&row.view.evidence_checks) => ReportingStatus::EvidenceUnavailable,
        Some(content) if !content.omissions.is_empty() => ReportingStatus::ReportedWithOmissions,
        Some(_) => ReportingStatus::Reported,
    }
}

/// Whether events may have been purged from the time in which the Scope's events count.
pub fn is_purged(row: &Row, period: Option<&Period>) -> bool {
    row.entry.activity_purged_before > Some(row.window(period).start)
}

/// Whether events can be placed before or after the Handoff.
pub fn relation(row: &Row) -> ActivityRelation {
    match (&row.entry.handoff_ref, row.entry.observation) {
        (None, _) if !row.end_is_unknown() => ActivityRelation::NoHandoff,
        (_, Some(_)) => ActivityRelation::Comparable,
        _ => ActivityRelation::NotComparable,
    }
}

/// Whether a tree's adapters would have seen any work. One that was switched off does not spoil another's word.
fn is_watched(adapters: &[&AdapterCoverage]) -> bool {
    let mut on = adapters
        .iter()
        .filter(|adapter| adapter.state() != AdapterState::Unauthorized)
        .peekable();
    on.peek().is_some()
        && on.all(|adapter| {
            adapter.state() == AdapterState::Ok && adapter.gaps().all(|gap| gap == AdapterGap::HistoryCut)
        })
}

/// What was observed beside the Handoff. "None" is said only where something would have been seen.
pub fn activity(row: &Row, period: Option<&Period>, adapters: &[&AdapterCoverage]) -> ActivityStatus {
    let has = |basis| {
        row.events
            .counts
            .iter()
            .any(|count| count.assigned && count.time_basis() == basis)
    };
    let after_handoff = assigned(if period.is_some() {
        &row.later_events
    } else {
        &row.events.counts
    });
    // Between a commit and the sweep that first saw it, an event could be on either side.
    let is_placed = row
        .entry
        .observation
        .is_none_or(|seen| seen.time_basis() == TimeBasis::HostObserved);
    let sees_all = is_watched(adapters) && !row.entry.unwatched && !is_purged(row, period);
    match relation(row) {
        ActivityRelation::NoHandoff if assigned(&row.events.counts) > 0 || has(TimeBasis::Unknown) => {
            ActivityStatus::ActivityWithoutHandoff
        }
        ActivityRelation::Comparable if after_handoff > 0 => ActivityStatus::ActivityAfterHandoff,
        _ if has(TimeBasis::CurrentOnly) => ActivityStatus::CurrentOnly,
        ActivityRelation::NotComparable => ActivityStatus::Unknown,
        _ if sees_all && is_placed && !has(TimeBasis::Unknown) => ActivityStatus::NoneObserved,
        _ => ActivityStatus::Unknown,
    }
}
