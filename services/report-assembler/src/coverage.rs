//! What a report does and does not know. No I/O.

use std::collections::HashMap;

use powercontext_proto::{
    ActivitySource, AdapterCoverage, AdapterGap, AdapterKind, AdapterState, BoundaryBasis, Coverage, ExactSelection,
    TimeBasis, WorkStatus,
};

use crate::{
    filters,
    frozen::{Row, total},
    status,
};

/// An envelope's adapters, by the tree that they watch.
pub struct Adapters<'a>(HashMap<&'a str, Vec<&'a AdapterCoverage>>);

impl<'a> Adapters<'a> {
    pub fn new(envelope: &'a ExactSelection) -> Self {
        let mut by_root: HashMap<&str, Vec<_>> = HashMap::new();
        for adapter in &envelope.adapters {
            by_root.entry(&adapter.root_scope_id).or_default().push(adapter);
        }
        Self(by_root)
    }

    pub fn of(&self, row: &Row) -> &[&'a AdapterCoverage] {
        self.0.get(row.entry.root_scope_id.as_str()).map_or(&[], Vec::as_slice)
    }
}

/// The counts that depend on each Scope's activity status are left to the caller.
pub fn of(envelope: &ExactSelection, rows: &[Row], adapters: &Adapters) -> Coverage {
    let scopes = |test: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| test(row)).count() as i64;
    let events = || rows.iter().flat_map(|row| &row.events.counts);
    Coverage {
        total_included_scopes: envelope
            .total_included_scopes
            .saturating_add(scopes(&Row::is_between_boundaries)),
        catalog_matched_scopes: envelope
            .catalog_matched_scopes
            .saturating_add(scopes(&Row::is_between_boundaries)),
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
        scanned_at: rows.iter().filter_map(|row| row.entry.scanned_at).max(),
        partly_counted: envelope.partly_counted,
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
    let lacks = |row: &Row, source, kind| match adapters.of(row).iter().find(|adapter| adapter.kind() == kind) {
        Some(adapter) if adapter.state() != AdapterState::Ok => true,
        Some(adapter) => {
            source == ActivitySource::GitWorktree && adapter.gaps().any(|gap| gap == AdapterGap::WorktreeUnreadable)
        }
        // Nobody expects "other" sources until one is set up.
        None => kind != AdapterKind::Other,
    };
    let wanted = envelope
        .filters
        .as_ref()
        .map_or(&[][..], |filters| &filters.activity_sources);
    sources
        .into_iter()
        .filter(|(source, kind)| rows.iter().any(|row| lacks(row, *source, *kind)))
        .map(|(source, _)| source.into())
        .filter(|source| filters::any(wanted, |wanted| wanted == source))
        .collect()
}
