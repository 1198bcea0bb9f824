//! A report's filters. No I/O.

use powercontext_model::text::name_key;
use powercontext_proto::{ExternalReference, ReferenceFilter, ReportFilters, Standing};

use crate::{
    frozen::{Described, Row},
    status,
};

/// The standings of work that has begun and is not done.
pub const OPEN: [Standing; 6] = [
    Standing::Question,
    Standing::Declined,
    Standing::Blocked,
    Standing::InReview,
    Standing::Ready,
    Standing::InProgress,
];

fn sort_unique<T: Ord>(items: &mut Vec<T>) {
    items.sort();
    items.dedup();
}

/// One spelling for filters that mean the same, so that they give one digest.
pub fn normalized(mut filters: ReportFilters) -> ReportFilters {
    sort_unique(&mut filters.kinds);
    sort_unique(&mut filters.labels);
    sort_unique(&mut filters.dispositions);
    sort_unique(&mut filters.standings);
    sort_unique(&mut filters.authors);
    sort_unique(&mut filters.waiting_on);
    sort_unique(&mut filters.activity_sources);
    sort_unique(&mut filters.agent_labels);
    sort_unique(&mut filters.time_bases);
    filters
        .external_references
        .sort_by(|a, b| (&a.kind, &a.value).cmp(&(&b.kind, &b.value)));
    filters.external_references.dedup();
    filters
}

/// An empty list matches everything.
pub fn any<T>(wanted: &[T], matches: impl FnMut(&T) -> bool) -> bool {
    wanted.is_empty() || wanted.iter().any(matches)
}

fn is_same_word(a: &str, b: &str) -> bool {
    name_key(a) == name_key(b)
}

/// The filters that the catalog alone can answer.
pub fn match_description(filters: &ReportFilters, Described { scope, profile }: &Described) -> bool {
    let is_like = |filter: &ReferenceFilter, reference: &ExternalReference| {
        filter.kind == reference.kind && filter.value.as_ref().is_none_or(|value| *value == reference.value)
    };
    any(&filters.kinds, |kind| profile.kind == Some(*kind))
        && any(&filters.labels, |label| {
            profile.labels.iter().any(|own| is_same_word(own, label))
        })
        && any(&filters.external_references, |filter| {
            scope.external_references.iter().any(|own| is_like(filter, own))
        })
}

/// Whether some filter needs each Scope's Handoff.
pub fn concern_work(filters: &ReportFilters) -> bool {
    !(filters.dispositions.is_empty()
        && filters.standings.is_empty()
        && filters.authors.is_empty()
        && filters.waiting_on.is_empty())
}

/// Whether some events are left out.
pub fn concern_events(filters: &ReportFilters) -> bool {
    !(filters.activity_sources.is_empty() && filters.agent_labels.is_empty() && filters.time_bases.is_empty())
}

/// The filters on where the work stands. The row's Handoff must have been read.
pub fn match_work(filters: &ReportFilters, row: &Row) -> bool {
    let standing = row.standing();
    let author = match &row.entry.handoff_ref {
        Some(_) => row.view.stamp.as_ref().and_then(|stamp| stamp.author.as_ref()),
        None => standing.and_then(|standing| standing.contract.as_ref()?.author.as_ref()),
    };
    let waiting_on = standing.and_then(|standing| standing.waiting_on.as_ref());
    any(&filters.dispositions, |wanted| *wanted == i32::from(status::work(row)))
        && any(&filters.standings, |wanted| {
            standing.is_some_and(|own| own.standing == *wanted)
        })
        && any(&filters.authors, |name| {
            author.is_some_and(|own| is_same_word(&own.name, name))
        })
        && any(&filters.waiting_on, |name| {
            waiting_on.is_some_and(|own| is_same_word(own, name))
        })
}
