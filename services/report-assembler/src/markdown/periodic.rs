//! The periodic report, in RFC 0082's sections.

use std::collections::{BTreeSet, HashMap};

use powercontext_proto::{
    ActivityStatus, BoundaryBasis, Changes, Citation, HandoffContent, Period, PeriodTotals, Report, SourceCount,
    Standing, WorkStatus,
};

use super::{
    activity, changes, coverage,
    escape::{block, inline},
    page::Page,
    work::{self, Item},
};

pub fn write(page: &mut Page, report: &Report, period: &Period, items: &[Item]) {
    let no_changes = Changes::default();
    let changed = report.changes.as_ref().unwrap_or(&no_changes);
    overview(page, report, period, changed, items);
    handoffs(page, changed, items);
    observed(page, report, changed, items);

    page.section(2, "md.before_and_after");
    changes::before_and_after(page, changed, &changes::ALWAYS_NEW);

    page.section(2, "md.next_actions");
    let next = |item: &Item| Some(page.labelled(&page.names.plain(item.id), &block(item.next_action()?, "  ")));
    let lines: Vec<_> = items.iter().filter(|item| item.is_present()).filter_map(next).collect();
    page.list_or(&lines, "md.none");

    page.section(2, "md.gaps");
    page.list_or(&coverage::gaps(page, report, items), "md.none");
    page.titled_list(3, "field.omissions", &omissions(page, items));
}

fn overview(page: &mut Page, report: &Report, period: &Period, changed: &Changes, items: &[Item]) {
    page.section(2, "md.period_overview");
    let mut notes = vec![inline(&period.timezone)];
    if !period.complete {
        notes.push(page.word("md.incomplete").into());
    }
    let mut lines = vec![
        page.noted(&page.range(period), notes),
        work::standing_counts(page, items),
    ];
    lines.extend(coverage::selection(page, report));
    lines.extend(changes::completed(page, changed));
    page.list(&lines);
    page.table(
        &["md.measure", "md.this_period", "md.previous_period"],
        &totals(page, changed),
    );
    page.titled_list(3, "md.blockers", &work::blockers(page, items));
    page.titled_list(3, "md.waiting", &work::waiting(page, items));
}

/// A row for each measure, with this period's value and the previous one's.
fn totals(page: &Page, changed: &Changes) -> Vec<Vec<String>> {
    let periods = [changed.current_period.as_ref(), changed.previous_period.as_ref()];
    let row = |label: &str, read: &dyn Fn(&PeriodTotals) -> String| {
        let [current, previous] = periods.map(|totals| totals.map_or(String::new(), read));
        vec![label.to_owned(), current, previous]
    };
    let mut rows = vec![
        row(page.word("md.new_handoffs"), &|totals| {
            totals.new_revision_count.to_string()
        }),
        row(page.word("md.scopes_with_handoffs"), &|totals| {
            totals.scopes_with_new_revisions.to_string()
        }),
    ];
    let by_source = periods.iter().flatten().flat_map(|totals| &totals.activity_by_source);
    for source in by_source.map(SourceCount::source).collect::<BTreeSet<_>>() {
        rows.push(row(page.locale.term("source", source), &|totals| {
            let own = totals.activity_by_source.iter().find(|count| count.source() == source);
            let count = own.map_or(0, |count| count.count);
            if totals.activity_purged {
                format!("≥ {count}")
            } else {
                count.to_string()
            }
        }));
    }
    if periods.iter().flatten().any(|totals| totals.shipped_count > 0) {
        rows.push(row(page.word("md.shipped_commits"), &|totals| {
            totals.shipped_count.to_string()
        }));
    }
    rows
}

fn handoffs(page: &mut Page, changed: &Changes, items: &[Item]) {
    page.section(2, "md.handoff_changes");
    let counts: HashMap<_, _> = changed
        .scopes
        .iter()
        .map(|it| (it.scope_id.as_str(), it.new_revision_count))
        .collect();
    let (mut rows, mut unchanged) = (Vec::new(), Vec::new());
    for item in items {
        match counts.get(item.id) {
            Some(&count @ 1..) => rows.push(handoff_row(page, item, count)),
            _ if item.is_present() && item.report.handoff.is_some() && item.report.standing() != Standing::Done => {
                unchanged.push(page.names.plain(item.id));
            }
            _ => {}
        }
    }
    let header = [
        "md.scope",
        "md.new_handoffs",
        "md.at_start",
        "md.at_end",
        "md.last_by",
        "field.standing",
    ];
    page.table(&header, &rows);
    if rows.is_empty() {
        page.say("md.no_new_handoffs");
    }
    let mut lines = changes::membership(page, changed);
    if !unchanged.is_empty() {
        lines.insert(0, page.labelled(page.word("md.quiet"), &page.join(unchanged)));
    }
    page.list(&lines);

    let records = |item: &Item| {
        let records = item
            .report
            .work_records
            .iter()
            .map(|event| work::record(page, event, "    "));
        page.nested(page.names.plain(item.id), records)
    };
    let lines: Vec<_> = items
        .iter()
        .filter(|item| !item.report.work_records.is_empty())
        .map(records)
        .collect();
    page.titled_list(3, "md.work_records", &lines);
}

fn handoff_row(page: &Page, Item { id, report, .. }: &Item, count: i64) -> Vec<String> {
    let status = |content: Option<&HandoffContent>, basis: BoundaryBasis| {
        let status = match (content, basis) {
            (Some(content), _) => page.locale.term("work_status", content.disposition()),
            (None, BoundaryBasis::Observed | BoundaryBasis::ExactInput) => page.word("work_status.no_handoff"),
            (None, _) => page.word("work_status.unknown"),
        };
        page.noted(
            status,
            (basis == BoundaryBasis::ExactInput).then(|| page.word("md.given").into()),
        )
    };
    let baseline = report.baseline.as_ref().and_then(|baseline| baseline.content.as_ref());
    let author = report.author.as_ref().map(|author| work::who(page, author));
    vec![
        page.names.plain(id),
        count.to_string(),
        status(baseline, report.baseline_basis()),
        status(report.content.as_ref(), report.end_basis()),
        page.join(author.into_iter().chain(report.recorded_at.map(|time| page.time(time)))),
        work::standing(page, report),
    ]
}

/// Sections three and four: the events beside a Handoff, then those with none.
fn observed(page: &mut Page, report: &Report, changed: &Changes, items: &[Item]) {
    page.section(2, "md.observed");
    let totals = changed.current_period.clone().unwrap_or_default();
    page.list_or(
        &activity::by_source(page, &totals.activity_by_source, report.events()),
        "md.no_activity",
    );
    page.titled_list(
        3,
        "md.shipped",
        &activity::shipped(page, &report.shipped, totals.shipped_count),
    );
    let active = items
        .iter()
        .filter(|item| item.report.activity_count > 0 || !item.report.activities.is_empty());
    let (without, with): (Vec<&Item>, Vec<_>) = active.partition(|item| item.report.status() == WorkStatus::NoHandoff);
    for item in with {
        events(page, item);
    }

    page.section(2, "md.outside");
    let (unassigned, untimed) = report.coverage.as_ref().map_or((0, 0), |it| {
        (it.unassigned_activity_count, it.unknown_activity_time_count)
    });
    if without.is_empty() && unassigned == 0 && untimed == 0 {
        page.say("md.none");
    }
    page.list(page.count("md.gap.unknown_time", untimed).as_slice());
    for item in without {
        events(page, item);
    }
    if unassigned > 0 {
        page.section(3, "md.unassigned");
        activity::unassigned(page, &report.unassigned_activity, unassigned, activity::MANY);
    }
}

fn events(page: &mut Page, Item { id, report, .. }: &Item) {
    page.heading(3, &page.names.tagged(id));
    let mut lines = activity::lines(page, &report.activities, report.activity_count, activity::MANY);
    if lines.is_empty() {
        lines.extend(page.count("md.events", report.activity_count));
    }
    if report.activity_status() == ActivityStatus::ActivityAfterHandoff {
        lines.push(page.word("md.some_after").into());
    }
    page.list(&lines);
}

fn omissions(page: &Page, items: &[Item]) -> Vec<String> {
    let mut lines = Vec::new();
    for Item { id, report, .. } in items {
        let mut add = |text: &str| lines.push(page.labelled(&page.names.plain(id), text));
        for omission in report.content.iter().flat_map(|content| &content.omissions) {
            add(&block(&omission.text, "  "));
        }
        let checks = report.evidence_checks.iter().flat_map(|it| &it.checks);
        let lost: BTreeSet<_> = checks
            .flat_map(|check| &check.unavailable_evidence)
            .map(Citation::label)
            .collect();
        if !lost.is_empty() {
            add(&page.noted(
                page.word("reporting_status.evidence_unavailable"),
                lost.iter().map(|it| inline(it)),
            ));
        }
    }
    lines
}
