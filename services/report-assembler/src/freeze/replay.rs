//! Taking a caller's envelope in place of freezing. Nothing here resolves a selection or reads a head.

use std::{
    collections::{BTreeSet, HashMap},
    mem,
};

use powercontext_model::{Code, Error, Result};
use powercontext_proto::{
    ArtifactRef, ExactSelection, PeriodRequest, Presence, ReadCatalogRevisionsRequest, ReportKind, ReportRequest,
    SelectionEntry, TimeBasis,
};
use powercontext_rpc::call;

use super::query;
use crate::{
    Service, filters,
    frozen::{Described, Extras, Frozen, Row},
    period,
    read::Events,
};

fn unresolvable(field: &str, rule: &str) -> Error {
    Code::SelectionNotResolvable.at(field, rule)
}

/// The report of `envelope`, exactly.
pub async fn exact(
    service: &Service,
    request: &ReportRequest,
    envelope: ExactSelection,
    events: Events,
) -> Result<Frozen> {
    if let Some(field) = disagreement(request, &envelope) {
        return Err(Error::invalid(
            field,
            "must be left out or agree with exact_selection, which fixes it",
        ));
    }
    let mut frozen = thaw(service, "exact_selection", envelope).await?;
    frozen.read_activity(service, events).await?;
    if frozen.purged().next().is_some() {
        return Err(unresolvable(
            "exact_selection",
            "counts events that have been purged, or that this server never had",
        ));
    }
    frozen.read_shipped(service).await?;
    Ok(frozen)
}

/// A request may repeat what its envelope fixes. This is the first field in which it differs.
fn disagreement(request: &ReportRequest, envelope: &ExactSelection) -> Option<&'static str> {
    let is_same_period = |wanted: &PeriodRequest| {
        envelope.period.as_ref().is_some_and(|fixed| {
            let wanted = period::resolve(wanted, Some(&fixed.timezone), fixed.start);
            wanted.is_ok_and(|wanted| (wanted.start, wanted.end) == (fixed.start, fixed.end))
        })
    };
    let selection = request.selection.clone().map(query::normalized);
    let filters = request.filters.clone().map(filters::normalized);
    let wants_period = request.report_kind() == ReportKind::Periodic;
    if selection.is_some() && selection != envelope.selection {
        Some("selection")
    } else if filters.is_some() && filters != envelope.filters {
        Some("filters")
    } else if !request.period.as_ref().is_none_or(is_same_period) {
        Some("period")
    } else if request.report_kind.is_some() && wants_period != envelope.period.is_some() {
        Some("report_kind")
    } else if request.compare_to_previous_period && envelope.previous_period.is_none() {
        Some("compare_to_previous_period")
    } else if request.baseline_selection.is_some() {
        Some("baseline_selection")
    } else {
        None
    }
}

/// Refuses the envelope of a brief where a whole selection is needed.
pub fn check_is_whole(field: &str, envelope: &ExactSelection) -> Result<()> {
    if envelope.brief {
        return Err(Error::invalid(
            field,
            "is of a brief, which leaves Scopes out; export a full or a summary report",
        ));
    }
    Ok(())
}

/// The Scopes that an envelope selected at its end, with their Handoffs checked to exist.
pub async fn baseline(service: &Service, envelope: ExactSelection) -> Result<Vec<Row>> {
    check_is_whole("baseline_selection", &envelope)?;
    let mut frozen = thaw(service, "baseline_selection", envelope).await?;
    frozen.read_handoffs(service, Extras::default()).await?;
    frozen.rows.retain(|row| row.presence() != Presence::Absent);
    Ok(frozen.rows)
}

/// Checks an envelope's shape, and reads the catalog revisions that it names.
pub async fn thaw(service: &Service, field: &str, mut envelope: ExactSelection) -> Result<Frozen> {
    check_shape(field, &envelope)?;
    let entries = mem::take(&mut envelope.entries);
    let mut named = BTreeSet::new();
    for entry in &entries {
        named.insert(entry.catalog_revision);
        named.extend(
            entry
                .period
                .as_ref()
                .and_then(|period| period.baseline_catalog_revision),
        );
    }
    let request = ReadCatalogRevisionsRequest {
        catalog_revisions: named.into_iter().collect(),
    };
    let mut known = HashMap::new();
    for stored in call!(service.catalog, read_catalog_revisions(request)).await?.revisions {
        if let (Some(scope), Some(profile)) = (stored.scope, stored.profile) {
            known.insert(stored.catalog_revision, Described { scope, profile });
        }
    }
    let mut rows = Vec::with_capacity(entries.len());
    for (index, entry) in entries.into_iter().enumerate() {
        rows.push(row(entry, &known).map_err(|what| {
            unresolvable(
                &format!("{field}.entries[{index}]"),
                &format!("names a {what} that its Scope does not have here"),
            )
        })?);
    }
    Ok(Frozen::new(envelope, rows))
}

fn check_shape(field: &str, envelope: &ExactSelection) -> Result<()> {
    if !envelope.entries.is_sorted_by(|a, b| a.scope_id < b.scope_id) {
        return Err(Error::invalid(
            &format!("{field}.entries"),
            "must name each Scope once, by ascending id",
        ));
    }
    let is_periodic = envelope.period.is_some();
    if envelope
        .entries
        .iter()
        .any(|entry| entry.period.is_some() != is_periodic)
        || (envelope.previous_period.is_some() && !is_periodic)
    {
        let rule = "must be given for the envelope and all its entries, or for none";
        return Err(Error::invalid(&format!("{field}.period"), rule));
    }
    for period in envelope.period.iter().chain(&envelope.previous_period) {
        period::zone(&period.timezone)?;
        if period.start >= period.end || !["week", "month", "custom"].contains(&period.preset.as_str()) {
            return Err(Code::InvalidReportPeriod.at(&format!("{field}.period"), "must be as a report gave it"));
        }
    }
    Ok(())
}

/// An error says what kind of thing the entry names that is not its Scope's.
fn row(entry: SelectionEntry, known: &HashMap<i64, Described>) -> Result<Row, &'static str> {
    let describe = |revision| {
        let own = known
            .get(&revision)
            .filter(|found| found.scope.scope_id == entry.scope_id);
        own.cloned().ok_or("catalog revision")
    };
    let period = entry.period.as_ref();
    let mut handoffs = entry
        .handoff_ref
        .iter()
        .chain(period.and_then(|period| period.baseline_handoff_ref.as_ref()));
    if !handoffs.all(ArtifactRef::is_own_handoff) {
        return Err("Handoff");
    }
    let mut observations = entry
        .observation
        .iter()
        .chain(period.into_iter().flat_map(|period| &period.observations));
    if !observations.all(|seen| matches!(seen.time_basis(), TimeBasis::HostObserved | TimeBasis::FirstSeen)) {
        return Err("kind of observation");
    }
    if period.is_some_and(|period| period.new_work_record_count > entry.work_record_count) {
        return Err("Work record");
    }
    let baseline = period
        .and_then(|period| period.baseline_catalog_revision)
        .map(describe)
        .transpose()?;
    Ok(Row {
        described: describe(entry.catalog_revision)?,
        baseline: baseline.map(Box::new),
        entry,
        ..Default::default()
    })
}
