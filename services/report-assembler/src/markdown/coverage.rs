//! What a report leaves out or does not know, in words.

use std::collections::{BTreeMap, BTreeSet};

use powercontext_model::clock::DAY;
use powercontext_proto::{AdapterCoverage, AdapterKind, Named, ReferenceFilter, Report, Standing};

use super::{escape::inline, page::Page, work::Item};

/// That the report is only part of its selection, if it is.
pub fn selection(page: &Page, report: &Report) -> Vec<String> {
    let Some(coverage) = &report.coverage else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    let filters = filters(page, report);
    if !filters.is_empty() {
        let key = if coverage.partly_counted {
            "md.filtered.alone"
        } else {
            "md.filtered"
        };
        let counts = [
            ("selected", &coverage.selected_scopes as _),
            ("total", &coverage.total_included_scopes as _),
        ];
        lines.push(page.noted(&page.fill(key, &counts), filters));
    }
    if !coverage.partly_counted {
        lines.extend(page.count("md.archived", coverage.archived_scopes));
    }
    lines
}

/// Each filter that is in force, with its values.
pub fn filters(page: &Page, report: &Report) -> Vec<String> {
    let Some(filters) = &report.filters else {
        return Vec::new();
    };
    fn terms(page: &Page, group: &str, values: impl Iterator<Item = impl Named>) -> Vec<String> {
        values.map(|value| page.locale.term(group, value).to_owned()).collect()
    }
    let texts = |texts: &[String]| texts.iter().map(|text| inline(text)).collect();
    let reference = |filter: &ReferenceFilter| inline(&format!("{} {}", filter.kind, filter.value()));
    let lists = [
        ("field.standing", terms(page, "standing", filters.standings())),
        ("md.filter.author", texts(&filters.authors)),
        ("field.waiting_on", texts(&filters.waiting_on)),
        ("field.kind", terms(page, "kind", filters.kinds())),
        ("field.labels", texts(&filters.labels)),
        ("field.disposition", terms(page, "work_status", filters.dispositions())),
        (
            "field.external_references",
            filters.external_references.iter().map(reference).collect(),
        ),
        ("md.filter.source", terms(page, "source", filters.activity_sources())),
        ("md.filter.agent", texts(&filters.agent_labels)),
        ("md.filter.time_basis", terms(page, "time_basis", filters.time_bases())),
    ];
    let given = lists.into_iter().filter(|(_, values)| !values.is_empty());
    given
        .map(|(key, values)| page.labelled(page.word(key), &values.join(" / ")))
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
    lines.extend(scans(page, report, items));
    if report.events().next().is_some() {
        lines.push(page.word("md.gap.event_times").into());
    }
    if report.period.is_some()
        && items
            .iter()
            .any(|it| it.report.handoff.is_some() && it.report.recorded_at.is_none())
    {
        lines.push(page.word("md.gap.handoff_times").into());
    }
    lines
}

/// When Git was last read, and for which open work that was much longer ago.
fn scans(page: &Page, report: &Report, items: &[Item]) -> Vec<String> {
    let Some(latest) = report.coverage.as_ref().and_then(|coverage| coverage.scanned_at) else {
        return Vec::new();
    };
    let read = |time| scan_time(page, time, report.generated_at);
    let mut lines = vec![page.fill("md.scanned", &[("time", &read(latest))])];
    let mut behind: BTreeMap<i64, Vec<String>> = BTreeMap::new();
    for item in items
        .iter()
        .filter(|item| item.is_present() && item.report.standing() != Standing::Done)
    {
        if let Some(time) = item.report.scanned_at.filter(|time| *time < latest - DAY) {
            behind.entry(time).or_default().push(item.id.to_owned());
        }
    }
    for (time, scope_ids) in behind {
        lines.push(page.fill(
            "md.scanned.behind",
            &[("scopes", &page.name_all(&scope_ids)), ("time", &read(time))],
        ));
    }
    lines
}

/// A scan's time, with its age if that is a day or more.
pub fn scan_time(page: &Page, scanned_at: i64, now: i64) -> String {
    page.noted(
        &page.time(scanned_at),
        page.count("md.days_ago", (now - scanned_at) / DAY),
    )
}

/// Each kind of adapter's state: one word if all the trees agree, and otherwise how many are in each. Only Git is
/// mentioned while it is off.
fn adapters(page: &Page, report: &Report, adapters: &[AdapterCoverage]) -> Vec<String> {
    let entries = report.exact_selection.iter().flat_map(|envelope| &envelope.entries);
    let trees = entries.map(|entry| &entry.root_scope_id).collect::<BTreeSet<_>>().len() as i64;
    let mut lines = Vec::new();
    for kind in [AdapterKind::Git, AdapterKind::CodingSession, AdapterKind::Other] {
        let own: Vec<_> = adapters.iter().filter(|adapter| adapter.kind() == kind).collect();
        if own.is_empty() && (kind != AdapterKind::Git || trees == 0) {
            continue;
        }
        let mut states = BTreeMap::new();
        if (own.len() as i64) < trees {
            states.insert("off", trees - own.len() as i64);
        }
        for adapter in &own {
            *states.entry(adapter.state().name()).or_default() += 1;
        }
        let mut said = Vec::new();
        for (state, count) in states {
            let share = if count < trees {
                page.count("md.trees", count)
            } else {
                None
            };
            said.push(page.noted(page.word(&format!("adapter_state.{state}")), share));
        }
        let gaps: BTreeSet<_> = own.iter().flat_map(|adapter| adapter.gaps()).collect();
        said.extend(gaps.into_iter().map(|gap| page.locale.term("adapter_gap", gap).into()));
        let label = page.noted(page.word("md.adapters"), [page.locale.term("adapter", kind).into()]);
        lines.push(page.labelled(&label, &page.join(said)));
    }
    lines
}
