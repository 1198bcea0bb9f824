//! Taking a caller's envelope in place of freezing. Nothing here resolves a selection or reads a head.

use std::{collections::HashMap, mem};

use powercontext_model::{Code, Error, Result};
use powercontext_proto::*;
use powercontext_rpc::call;

use crate::{
    Service, filters,
    frozen::{Described, Frozen, Row},
    period,
};

fn unresolvable(field: &str, rule: &str) -> Error {
    Code::SelectionNotResolvable.at(field, rule)
}

/// The report of `envelope`, exactly. The request may repeat what the envelope fixes, but not differ from it.
pub async fn exact(service: &Service, request: &ReportRequest, envelope: ExactSelection, list: bool) -> Result<Frozen> {
    let same_period = |wanted: &PeriodRequest| {
        let fixed = envelope.period.as_ref()?;
        let wanted = period::resolve(wanted, Some(&fixed.timezone), fixed.start).ok()?;
        Some((wanted.start, wanted.end) == (fixed.start, fixed.end))
    };
    let agreements = [
        (
            "selection",
            request
                .selection
                .clone()
                .map(|own| Some(super::normalized(own)) == envelope.selection),
        ),
        (
            "filters",
            request
                .filters
                .clone()
                .map(|own| Some(filters::normalized(own)) == envelope.filters),
        ),
        (
            "period",
            request.period.as_ref().map(|own| same_period(own) == Some(true)),
        ),
        (
            "report_kind",
            request
                .report_kind
                .map(|_| (request.report_kind() == ReportKind::Periodic) == envelope.period.is_some()),
        ),
        (
            "compare_to_previous_period",
            request
                .compare_to_previous_period
                .then_some(envelope.previous_period.is_some()),
        ),
        ("baseline_selection", request.baseline_selection.as_ref().map(|_| false)),
    ];
    if let Some((field, _)) = agreements.iter().find(|(_, agrees)| *agrees == Some(false)) {
        return Err(Error::invalid(
            field,
            "must be left out or agree with exact_selection, which fixes it",
        ));
    }
    let mut frozen = thaw(service, "exact_selection", envelope).await?;
    frozen.read_activity(service, list).await?;
    if frozen.purged().next().is_some() {
        return Err(unresolvable(
            "exact_selection",
            "counts events that have been purged, or that this server never had",
        ));
    }
    Ok(frozen)
}

/// The Scopes that an envelope selected at its end, with their Handoffs checked to exist.
pub async fn baseline(service: &Service, envelope: ExactSelection) -> Result<Vec<Row>> {
    let mut frozen = thaw(service, "baseline_selection", envelope).await?;
    frozen.read_handoffs(service, false, false).await?;
    frozen.rows.retain(|row| {
        row.entry
            .period
            .as_ref()
            .is_none_or(|period| period.end_presence() != Presence::Absent)
    });
    Ok(frozen.rows)
}

/// Checks an envelope's shape, and reads the catalog revisions that it names.
pub async fn thaw(service: &Service, field: &str, mut envelope: ExactSelection) -> Result<Frozen> {
    let entries = mem::take(&mut envelope.entries);
    if !entries.is_sorted_by(|a, b| a.scope_id < b.scope_id) {
        return Err(Error::invalid(
            &format!("{field}.entries"),
            "must name each Scope once, by ascending id",
        ));
    }
    let is_periodic = envelope.period.is_some();
    if entries.iter().any(|entry| entry.period.is_some() != is_periodic)
        || (envelope.previous_period.is_some() && !is_periodic)
    {
        return Err(Error::invalid(
            &format!("{field}.period"),
            "must be given for the envelope and all its entries, or for none",
        ));
    }
    for period in envelope.period.iter().chain(&envelope.previous_period) {
        period::zone(&period.timezone)?;
        if period.start >= period.end || !["week", "month", "custom"].contains(&period.preset.as_str()) {
            return Err(Code::InvalidReportPeriod.at(&format!("{field}.period"), "must be as a report gave it"));
        }
    }
    let at_start = |entry: &SelectionEntry| entry.period.as_ref()?.baseline_catalog_revision;
    let mut catalog_revisions: Vec<_> = entries
        .iter()
        .map(|entry| entry.catalog_revision)
        .chain(entries.iter().filter_map(at_start))
        .collect();
    catalog_revisions.sort();
    catalog_revisions.dedup();
    let revisions = call!(
        service.catalog,
        read_catalog_revisions(ReadCatalogRevisionsRequest { catalog_revisions })
    )
    .await?
    .revisions;
    let describe = |stored: CatalogRevision| {
        Some((
            stored.catalog_revision,
            Described {
                scope: stored.scope?,
                profile: stored.profile?,
            },
        ))
    };
    let known: HashMap<_, _> = revisions.into_iter().filter_map(describe).collect();

    let row = |(index, entry): (usize, SelectionEntry)| {
        let foreign = |what| {
            unresolvable(
                &format!("{field}.entries[{index}]"),
                &format!("names a {what} that its Scope does not have here"),
            )
        };
        let find = |revision| {
            known
                .get(&revision)
                .filter(|found| found.scope.scope_id == entry.scope_id)
                .cloned()
                .ok_or_else(|| foreign("catalog revision"))
        };
        let mut handoffs = entry
            .handoff_ref
            .iter()
            .chain(entry.period.iter().flat_map(|period| &period.baseline_handoff_ref));
        if !handoffs.all(ArtifactRef::is_own_handoff) {
            return Err(foreign("Handoff"));
        }
        let mut observations = entry
            .observation
            .iter()
            .chain(entry.period.iter().flat_map(|period| &period.observations));
        if !observations.all(|seen| matches!(seen.time_basis(), TimeBasis::HostObserved | TimeBasis::FirstSeen)) {
            return Err(foreign("kind of observation"));
        }
        Ok(Row {
            described: find(entry.catalog_revision)?,
            baseline: at_start(&entry).map(find).transpose()?.map(Box::new),
            entry,
            ..Default::default()
        })
    };
    Ok(Frozen {
        rows: entries.into_iter().enumerate().map(row).collect::<Result<_>>()?,
        envelope,
    })
}
