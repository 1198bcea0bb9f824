//! What a report leaves out or does not know, in words.

use std::collections::{BTreeMap, BTreeSet};

use powercontext_proto::*;

use super::{Item, Page, escape::inline};

/// That the report is only part of its selection, if it is.
pub fn selection(page: &Page, report: &Report) -> Vec<String> {
    let (Some(coverage), Some(filters)) = (&report.coverage, &report.filters) else {
        return Vec::new();
    };
    let terms = |group: &str, names: Vec<&str>| {
        names
            .into_iter()
            .map(|name| page.word(&format!("{group}.{name}")).to_owned())
            .collect()
    };
    let texts = |texts: &[String]| texts.iter().map(|text| inline(text)).collect();
    let reference = |filter: &ReferenceFilter| inline(&format!("{} {}", filter.kind, filter.value()));
    let lists: [(&str, Vec<String>); 7] = [
        ("field.kind", terms("kind", filters.kinds().map(Named::name).collect())),
        ("field.labels", texts(&filters.labels)),
        (
            "field.disposition",
            terms("work_status", filters.dispositions().map(Named::name).collect()),
        ),
        (
            "field.external_references",
            filters.external_references.iter().map(reference).collect(),
        ),
        (
            "md.filter.source",
            terms("source", filters.activity_sources().map(Named::name).collect()),
        ),
        ("md.filter.agent", texts(&filters.agent_labels)),
        (
            "md.filter.time_basis",
            terms("time_basis", filters.time_bases().map(Named::name).collect()),
        ),
    ];
    let given = lists.into_iter().filter(|(_, values)| !values.is_empty());
    let given: Vec<_> = given
        .map(|(key, values)| page.labelled(page.word(key), &values.join(" / ")))
        .collect();
    let counts = page.fill(
        "md.filtered",
        &[
            ("selected", &coverage.selected_scopes),
            ("total", &coverage.total_included_scopes),
        ],
    );
    let filtered = (!given.is_empty()).then(|| page.noted(&counts, given));
    filtered
        .into_iter()
        .chain(page.count("md.archived", coverage.archived_scopes))
        .collect()
}

pub fn gaps(page: &Page, report: &Report, items: &[Item]) -> Vec<String> {
    let Some(coverage) = &report.coverage else {
        return Vec::new();
    };
    let counts = [
        ("md.gap.unavailable_evidence", coverage.unavailable_evidence_scopes),
        ("md.gap.unchecked_evidence", coverage.unchecked_evidence_scopes),
        ("md.gap.omissions", coverage.reported_with_omissions),
        ("md.gap.baseline_unknown", coverage.baseline_unknown_scopes),
        ("md.gap.end_unknown", coverage.end_unknown_scopes),
        ("md.gap.purged", coverage.purged_activity_scopes),
        ("md.gap.unknown_time", coverage.unknown_activity_time_count),
        ("md.gap.invalid_records", coverage.invalid_record_count),
    ];
    let mut lines: Vec<_> = counts
        .into_iter()
        .filter_map(|(key, count)| page.count(key, count))
        .collect();
    lines.extend(adapters(page, report, &coverage.adapters));
    if !report.unassigned_activity.is_empty() || items.iter().any(|item| !item.report.activities.is_empty()) {
        lines.push(page.word("md.gap.event_times").into());
    }
    if report.period.is_some() && items.iter().any(|item| item.report.handoff.is_some()) {
        lines.push(page.word("md.gap.handoff_times").into());
    }
    lines
}

/// Each kind of adapter's state: one word if all the trees agree, and otherwise how many are in each.
fn adapters(page: &Page, report: &Report, adapters: &[AdapterCoverage]) -> Vec<String> {
    let entries = report.exact_selection.iter().flat_map(|envelope| &envelope.entries);
    let trees = entries.map(|entry| &entry.root_scope_id).collect::<BTreeSet<_>>().len() as i64;
    let mut lines = Vec::new();
    for kind in [AdapterKind::Git, AdapterKind::CodingSession, AdapterKind::Other] {
        let own = || adapters.iter().filter(|adapter| adapter.kind() == kind);
        let mut states = BTreeMap::from([("off", trees - own().count() as i64)]);
        own().for_each(|adapter| *states.entry(adapter.state().name()).or_default() += 1);
        states.retain(|_, count| *count > 0);
        if kind == AdapterKind::Other && own().next().is_none() {
            continue;
        }
        let state = |(name, count): (&&str, &i64)| {
            page.noted(
                page.word(&format!("adapter_state.{name}")),
                page.count("md.trees", *count).filter(|_| *count < trees),
            )
        };
        let gaps: BTreeSet<_> = own().flat_map(AdapterCoverage::gaps).collect();
        let gaps = gaps.into_iter().map(|gap| page.locale.term("adapter_gap", gap).into());
        let said = page.join(states.iter().map(state).chain(gaps));
        let label = page.noted(page.word("md.adapters"), [page.locale.term("adapter", kind).into()]);
        lines.push(page.labelled(
            &label,
            if said.is_empty() {
                page.word("adapter_state.off")
            } else {
                &said
            },
        ));
    }
    lines
}
