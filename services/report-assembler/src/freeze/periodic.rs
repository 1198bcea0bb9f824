//! Freezing a period: who was selected at each boundary, and which Handoff stood there.

use std::collections::{BTreeMap, HashSet};

use powercontext_model::{Error, Result};
use powercontext_proto::*;

use super::{heads, replay, resolve, row};
use crate::{
    Service, filters,
    frozen::{Frozen, Row, shared},
    period,
};

type Rows = BTreeMap<String, Row>;

pub async fn freeze(
    service: &Service,
    frozen: &mut Frozen,
    request: &ReportRequest,
    wanted: &PeriodRequest,
) -> Result<()> {
    let (now, filters, selection) = (service.clock.now(), frozen.filters(), frozen.envelope.selection.clone());
    let by_id = |rows: Vec<Row>| {
        rows.into_iter()
            .map(|row| (row.entry.scope_id.clone(), row))
            .collect::<Rows>()
    };
    let catalog = async |as_of| {
        Ok::<_, Error>(by_id(
            resolve(service, selection.clone(), true, as_of)
                .await?
                .entries
                .into_iter()
                .map(row)
                .collect(),
        ))
    };
    let today = catalog(None).await?;
    let shown = today
        .values()
        .filter(|row| filters.include_archived || !row.entry.archived);
    frozen.envelope.locale = shared(shown.clone().map(|row| row.entry.locale.as_deref())).map(str::to_owned);
    let period = period::resolve(wanted, shared(shown.map(|row| row.entry.timezone.as_deref())), now)?;
    let previous = request
        .compare_to_previous_period
        .then(|| period::previous(&period, now))
        .transpose()?;
    let start = match &request.baseline_selection {
        Some(envelope) => by_id(replay::baseline(service, envelope.clone()).await?),
        None => catalog(Some(period.start)).await?,
    };
    let (end, today) = if period.complete {
        (catalog(Some(period.end)).await?, today)
    } else {
        (today, Rows::new())
    };
    let given = request
        .baseline_selection
        .as_ref()
        .map(|_| start.values().map(|row| row.entry.clone()).collect::<Vec<_>>());
    select(frozen, start, end, today);

    let boundaries: Vec<_> = previous
        .iter()
        .map(|previous| previous.start)
        .chain([period.start, period.end])
        .collect();
    (frozen.envelope.period, frozen.envelope.previous_period) = (Some(period.clone()), previous);
    let mut known = heads(service, frozen, boundaries.clone()).await?;
    for (index, time) in boundaries.into_iter().enumerate().rev().take(2) {
        settle(
            service,
            &frozen.rows,
            &mut known,
            index,
            Some(time).filter(|time| *time <= now),
        )
        .await?;
    }
    for (row, (imported, seen)) in frozen.rows.iter_mut().zip(known) {
        let given = given.as_ref().and_then(|entries| {
            entries
                .binary_search_by(|entry| entry.scope_id.cmp(&row.entry.scope_id))
                .ok()
                .map(|at| &entries[at])
        });
        place(row, imported, seen, given)?;
    }
    Ok(())
}

/// Makes a row of each Scope that is selected at the start, at the end or today, described as it was at the end.
fn select(frozen: &mut Frozen, mut start: Rows, mut end: Rows, mut today: Rows) {
    let filters = frozen.filters();
    let presence = |row: Option<&Row>| match row {
        Some(Row { described, .. }) if !filters::matches(&filters, &described.scope, &described.profile) => {
            Presence::Absent
        }
        Some(row) if row.entry.archived => Presence::Archived,
        Some(_) => Presence::Selected,
        None => Presence::Absent,
    };
    let is_shown = |row: &Row| filters.include_archived || !row.entry.archived;
    let mut ids: Vec<_> = start.keys().chain(end.keys()).chain(today.keys()).cloned().collect();
    ids.sort();
    ids.dedup();
    for id in ids {
        let (start, end, today) = (start.remove(&id), end.remove(&id), today.remove(&id));
        let (baseline_presence, end_presence) = (presence(start.as_ref()), presence(end.as_ref()));
        let shown = |row: &Option<Row>| row.as_ref().is_some_and(is_shown);
        let selected = |row: &Option<Row>| shown(row) && presence(row.as_ref()) != Presence::Absent;
        let at_a_boundary = selected(&start) || selected(&end);
        frozen.envelope.total_included_scopes += i64::from(shown(&start) || shown(&end));
        frozen.envelope.catalog_matched_scopes += i64::from(at_a_boundary);
        frozen.envelope.archived_scopes += i64::from(end.is_some() && !shown(&start) && !shown(&end));
        if !at_a_boundary && !selected(&today) {
            continue;
        }
        let mut entry = PeriodEntry::default();
        entry.set_baseline_presence(if at_a_boundary {
            baseline_presence
        } else {
            Presence::Absent
        });
        entry.set_end_presence(if at_a_boundary { end_presence } else { Presence::Absent });
        entry.baseline_catalog_revision = start.as_ref().map(|row| row.entry.catalog_revision);
        let baseline = start.as_ref().map(|row| Box::new(row.described.clone()));
        // The language and the zone are the reader's settings, not part of what happened, so they are today's.
        let settings = today
            .as_ref()
            .map(|row| (row.entry.locale.clone(), row.entry.timezone.clone()));
        if let Some(mut row) = end.or(start).or(today) {
            settings
                .into_iter()
                .for_each(|own| (row.entry.locale, row.entry.timezone) = own);
            frozen.rows.push(Row {
                entry: SelectionEntry {
                    period: Some(entry),
                    ..row.entry
                },
                baseline,
                ..row
            });
        }
    }
}

/// Settles one boundary where observations alone could not. One that is still to come (`past` is `None`) has today's
/// heads, and a Scope that was made after it had no Handoff.
async fn settle(
    service: &Service,
    rows: &[Row],
    known: &mut [(i64, FrozenScope)],
    index: usize,
    past: Option<i64>,
) -> Result<()> {
    let mut open = Vec::new();
    for (row, (imported, seen)) in rows.iter().zip(known) {
        let head = &mut seen.boundaries[index];
        if past.is_none() {
            *head = ObservedHead {
                revision: row.revision(),
                certain: true,
                observation: seen.observation,
            };
        } else if !head.certain && head.revision == 0 && *imported == 0 {
            open.push((&row.entry.scope_id, head));
        }
    }
    if !open.is_empty() {
        let selection = ScopeSelection::exact(open.iter().map(|(id, _)| (*id).clone()).collect());
        let entries = resolve(service, Some(selection), true, past).await?.entries;
        let existed: HashSet<_> = entries
            .into_iter()
            .filter_map(|entry| Some(entry.scope?.scope_id))
            .collect();
        open.into_iter()
            .for_each(|(id, head)| head.certain = !existed.contains(id));
    }
    Ok(())
}

/// Puts the end's Handoff in place of the head, and notes the start's. `given` is the caller's own baseline.
fn place(row: &mut Row, imported: i64, mut seen: FrozenScope, given: Option<&SelectionEntry>) -> Result<()> {
    let mut boundary = || seen.boundaries.pop().filter(|head| head.certain);
    let (end, start) = (boundary(), boundary());
    let span = seen.spans.pop().unwrap_or_default();
    let is_known = |entry: &&SelectionEntry| {
        entry
            .period
            .as_ref()
            .is_none_or(|period| period.end_basis() != BoundaryBasis::EndUnknown)
    };
    let (baseline, basis) = match (given.filter(is_known), start) {
        (Some(entry), _) => (
            Some(ArtifactRef::revision_of(&entry.handoff_ref)),
            BoundaryBasis::ExactInput,
        ),
        (None, Some(head)) => (Some(head.revision), BoundaryBasis::Observed),
        (None, None) => (None, BoundaryBasis::BaselineUnknown),
    };
    let period = row.entry.period.get_or_insert_default();
    period.set_baseline_basis(basis);
    period.set_end_basis(if end.is_some() {
        BoundaryBasis::Observed
    } else {
        BoundaryBasis::EndUnknown
    });
    period.baseline_handoff_ref = baseline.and_then(ArtifactRef::handoff);
    period.new_revision_count = match (baseline, end) {
        (Some(baseline), Some(end)) if baseline > end.revision => {
            return Err(Error::invalid(
                "baseline_selection",
                "must not hold a Handoff from after the period's end",
            ));
        }
        (Some(baseline), Some(end)) => (end.revision - baseline.max(imported)).max(0),
        _ => span.count,
    };
    period.observations = span.observations;
    period.previous_revision_count = seen.spans.pop().map_or(0, |span| span.count);
    row.entry.handoff_ref = end.and_then(|head| ArtifactRef::handoff(head.revision));
    row.entry.observation = end.and_then(|head| head.observation);
    Ok(())
}
