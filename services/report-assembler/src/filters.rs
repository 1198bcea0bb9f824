//! A report's filters. No I/O.

use powercontext_model::text::composed;
use powercontext_proto::*;

fn tidy<T: Ord>(items: &mut Vec<T>) {
    items.sort();
    items.dedup();
}

/// One spelling for filters that mean the same, so that they give one digest.
pub fn normalized(mut filters: ReportFilters) -> ReportFilters {
    let ReportFilters {
        kinds,
        dispositions,
        activity_sources,
        time_bases,
        labels,
        agent_labels,
        ..
    } = &mut filters;
    [kinds, dispositions, activity_sources, time_bases]
        .into_iter()
        .for_each(tidy);
    [labels, agent_labels].into_iter().for_each(tidy);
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

/// The filters that the catalog alone can answer.
pub fn matches(filters: &ReportFilters, scope: &Scope, profile: &ScopeProfile) -> bool {
    let is_like = |filter: &ReferenceFilter, reference: &ExternalReference| {
        filter.kind == reference.kind && filter.value.as_ref().is_none_or(|value| *value == reference.value)
    };
    any(&filters.kinds, |kind| profile.kind == Some(*kind))
        && any(&filters.labels, |label| {
            profile.labels.iter().any(|own| composed(own) == composed(label))
        })
        && any(&filters.external_references, |filter| {
            scope.external_references.iter().any(|own| is_like(filter, own))
        })
}
