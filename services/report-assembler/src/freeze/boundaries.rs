//! Which Handoff and which Work records stood at a period's two boundaries.
//!
//! Stamps decide that. A revision without one, which 0.1.0 stored or which was imported, is placed by when it was
//! observed, and a boundary that observations cannot settle is unknown.

use std::collections::HashSet;

use powercontext_model::{Error, Result};
use powercontext_proto::{
    Among, ArtifactRef, BoundaryBasis, FrozenScope, Mark, ObservedHead, Period, PeriodMarks, PeriodMarksRequest,
    ResolvePeriodRequest, RevisionStamp, ScopeSelection, SelectionEntry,
};
use powercontext_rpc::call;

use crate::{
    Service,
    frozen::{Row, stamp},
};

const LISTED_REVISIONS: usize = 20;

/// How far a Scope had reached at each boundary. Whatever has no stamp counts as earlier than both.
pub struct Reach {
    pub start: Mark,
    pub end: Mark,
    stamps: Vec<RevisionStamp>,
}

/// Reads the history only of the Scopes that have changed since the period began.
pub async fn reach(service: &Service, heads: Vec<Mark>, period: &Period) -> Result<Vec<Reach>> {
    let has_changed = |head: &Mark| head.changed_at >= Some(period.start);
    let request = PeriodMarksRequest {
        heads: heads.iter().filter(|head| has_changed(head)).cloned().collect(),
        start: period.start,
        end: period.complete.then_some(period.end),
    };
    let mut changed = Vec::new().into_iter();
    if !request.heads.is_empty() {
        changed = call!(service.handoffs, read_period_marks(request))
            .await?
            .scopes
            .into_iter();
    }
    let mut reaches = Vec::with_capacity(heads.len());
    for head in heads {
        let mut reach = if has_changed(&head) {
            let Some(PeriodMarks {
                start: Some(start),
                end: Some(end),
                stamps,
            }) = changed.next()
            else {
                return Err(Error::internal("a Scope's marks are missing"));
            };
            Reach { start, end, stamps }
        } else {
            Reach {
                start: head.clone(),
                end: head,
                stamps: Vec::new(),
            }
        };
        // Sources that only claim to be Work records are not placed in time, and a later one must not alter the period.
        if period.complete {
            reach.end.invalid_record_count = 0;
        }
        reaches.push(reach);
    }
    Ok(reaches)
}

/// Those of the Scopes that existed just before a time.
pub async fn existing(service: &Service, scope_ids: Vec<String>, time: i64) -> Result<HashSet<String>> {
    if scope_ids.is_empty() {
        return Ok(HashSet::new());
    }
    let request = ResolvePeriodRequest {
        selection: Some(ScopeSelection::exact(scope_ids)),
        start: time,
        end: time,
        among: Some(Among::default()),
    };
    let entries = call!(service.catalog, resolve_catalog_period(request)).await?.at_end;
    Ok(entries
        .into_iter()
        .filter_map(|entry| Some(entry.scope?.scope_id))
        .collect())
}

/// Settles the boundaries that observations alone leave open: one that is still to come has today's head, and a Scope
/// that was made after one had no Handoff there.
pub async fn settle(
    service: &Service,
    reaches: &[Reach],
    seen: &mut [FrozenScope],
    period: &Period,
    now: i64,
) -> Result<()> {
    for (index, time) in [period.start, period.end].into_iter().enumerate() {
        let mut open = Vec::new();
        for (Reach { start, .. }, seen) in reaches.iter().zip(&mut *seen) {
            let head = &mut seen.boundaries[index];
            if time > now {
                *head = ObservedHead {
                    revision: start.revision,
                    certain: true,
                    observation: seen.observation,
                };
            } else if !head.certain && head.revision == 0 && start.imported_revision == 0 {
                open.push((&start.scope_id, head));
            }
        }
        let existed = existing(service, open.iter().map(|(id, _)| String::clone(id)).collect(), time).await?;
        for (id, head) in open {
            head.certain = !existed.contains(id);
        }
    }
    Ok(())
}

/// Fixes a row at the period's end, and notes its start. `given` is its entry in the caller's own baseline.
pub fn place(row: &mut Row, reach: &Reach, seen: &FrozenScope, given: Option<&SelectionEntry>) -> Result<()> {
    let known = |mark: &Mark, observed: &ObservedHead| match mark.recorded_at {
        Some(time) => Some((mark.revision, Some(stamp(mark.revision, time)))),
        None if observed.certain => Some((observed.revision, observed.observation)),
        None => None,
    };
    let start = known(&reach.start, &seen.boundaries[0]).map(|(revision, _)| revision);
    let end = known(&reach.end, &seen.boundaries[1]);
    let given = given.filter(|entry| {
        entry
            .period
            .as_ref()
            .is_none_or(|period| period.end_basis() != BoundaryBasis::EndUnknown)
    });
    let (baseline, baseline_basis) = match (given, start) {
        (Some(entry), _) => (
            Some(ArtifactRef::revision_of(&entry.handoff_ref)),
            BoundaryBasis::ExactInput,
        ),
        (None, Some(revision)) => (Some(revision), BoundaryBasis::Observed),
        (None, None) => (None, BoundaryBasis::BaselineUnknown),
    };
    // An imported revision without a stamp was made long before it arrived, so it is never a period's change.
    let imported = if reach.start.recorded_at.is_none() {
        reach.start.imported_revision.min(reach.start.revision)
    } else {
        0
    };
    let observed = &seen.spans[0];
    let new_revision_count = match (baseline, end) {
        (Some(baseline), Some((end, _))) if baseline > end => {
            return Err(Error::invalid(
                "baseline_selection",
                "must not hold a Handoff from after the period's end",
            ));
        }
        (Some(baseline), Some((end, _))) => (end - baseline.max(imported)).max(0),
        _ => observed.count + reach.end.revision - reach.start.revision,
    };

    row.set_mark(&reach.end);
    row.entry.handoff_ref = end.and_then(|(revision, _)| ArtifactRef::handoff(revision));
    row.entry.observation = end.and_then(|(_, observation)| observation);
    let stamped = reach.stamps.iter().map(|own| stamp(own.revision, own.recorded_at));
    let period = row.entry.period.get_or_insert_default();
    period.set_baseline_basis(baseline_basis);
    period.set_end_basis(if end.is_some() {
        BoundaryBasis::Observed
    } else {
        BoundaryBasis::EndUnknown
    });
    period.baseline_handoff_ref = baseline.and_then(ArtifactRef::handoff);
    period.new_revision_count = new_revision_count;
    period.new_work_record_count = reach.end.work_record_count - reach.start.work_record_count;
    period.observations = stamped
        .chain(observed.observations.iter().copied())
        .take(LISTED_REVISIONS)
        .collect();
    Ok(())
}

#[cfg(test)]
mod tests {
    use powercontext_proto::{ObservedSpan, PeriodEntry};

    use super::*;

    /// A Scope whose first two revisions have no stamp, and whose third was made in the period.
    fn placed(start_is_certain: bool, imported_revision: i64) -> PeriodEntry {
        let start = Mark {
            revision: 2,
            imported_revision,
            ..Default::default()
        };
        let end = Mark {
            revision: 3,
            recorded_at: Some(50),
            ..start.clone()
        };
        let observed = |certain| ObservedHead {
            revision: 1,
            certain,
            observation: None,
        };
        let seen = FrozenScope {
            boundaries: vec![observed(start_is_certain), observed(false)],
            spans: vec![ObservedSpan::default()],
            ..Default::default()
        };
        let mut row = Row::default();
        place(
            &mut row,
            &Reach {
                start,
                end,
                stamps: Vec::new(),
            },
            &seen,
            None,
        )
        .unwrap();
        assert_eq!((row.revision(), row.entry.observation), (3, Some(stamp(3, 50))));
        row.entry.period.unwrap()
    }

    #[test]
    fn observations_place_revisions_that_have_no_stamp() {
        let period = placed(true, 0);
        assert_eq!(
            (period.baseline_handoff_ref, period.new_revision_count),
            (ArtifactRef::handoff(1), 2)
        );
    }

    #[test]
    fn a_boundary_that_observations_leave_open_is_unknown_and_stamped_revisions_still_count() {
        let period = placed(false, 0);
        assert_eq!(
            (period.baseline_basis(), period.new_revision_count),
            (BoundaryBasis::BaselineUnknown, 1)
        );
    }

    #[test]
    fn an_imported_revision_is_no_change() {
        assert_eq!(placed(true, 2).new_revision_count, 1);
    }
}
