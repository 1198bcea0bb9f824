//! The periodic report, in RFC 0082's eight sections.

use std::collections::{BTreeSet, HashMap};

use powercontext_proto::*;

use super::{
    Item, Page, activity, answers, blockers, changes, coverage,
    escape::{block, inline},
    generated_summary, status_counts, waiting,
};

pub fn write(page: &mut Page, report: &Report, period: &Period, items: &[Item]) {
    let no_changes = Changes::default();
    let changed = report.changes.as_ref().unwrap_or(&no_changes);
    overview(page, report, period, changed, items);
    handoffs(page, changed, items);
    observed(page, report, changed, items);

    page.section(2, "md.before_and_after");
    changes::before_and_after(page, changed, false);

    page.section(2, "md.next_actions");
    let next = |item: &Item| {
        Some(page.labelled(
            &page.name(item.id),
            &block(item.report.content.as_ref()?.next_text()?, "  "),
        ))
    };
    page.list_or(&items.iter().filter_map(next).collect::<Vec<_>>(), "md.no_next_actions");

    page.section(2, "md.gaps");
    page.list(&coverage::gaps(page, report, items));
    omissions(page, items);
    generated_summary(page, report);
}

/// Whole days show as dates, the last one included.
fn range(page: &Page, period: &Period) -> String {
    match period.preset.as_str() {
        "custom" => page.fill(
            "md.range",
            &[("start", &page.time(period.start)), ("end", &page.time(period.end))],
        ),
        _ => page.fill(
            "md.range",
            &[
                ("start", &page.format_time(period.start, "md.date")),
                ("end", &page.format_time(period.end - 1, "md.date")),
            ],
        ),
    }
}

fn overview(page: &mut Page, report: &Report, period: &Period, changed: &Changes, items: &[Item]) {
    page.section(2, "md.period_overview");
    let notes = [inline(&period.timezone)]
        .into_iter()
        .chain((!period.complete).then(|| page.word("md.incomplete").into()));
    let mut lines = vec![
        page.noted(&range(page, period), notes),
        status_counts(page, report.summary),
    ];
    lines.extend(
        coverage::selection(page, report)
            .into_iter()
            .chain(changes::completed(page, changed)),
    );
    page.list(&lines);

    let periods = [changed.current_period.as_ref(), changed.previous_period.as_ref()];
    let row = |label: &str, read: &dyn Fn(&PeriodTotals) -> String| {
        [label.to_owned()]
            .into_iter()
            .chain(periods.map(|totals| totals.map(read).unwrap_or_default()))
            .collect()
    };
    let mut rows = vec![
        page.header(&["md.measure", "md.this_period", "md.previous_period"]),
        row(page.word("md.new_handoffs"), &|totals| {
            totals.new_revision_count.to_string()
        }),
        row(page.word("md.scopes_with_handoffs"), &|totals| {
            totals.scopes_with_new_revisions.to_string()
        }),
    ];
    let sources: BTreeSet<_> = periods
        .iter()
        .flatten()
        .flat_map(|totals| &totals.activity_by_source)
        .map(SourceCount::source)
        .collect();
    for source in sources {
        rows.push(row(page.locale.term("source", source), &|totals| {
            let count = totals
                .activity_by_source
                .iter()
                .find(|count| count.source() == source)
                .map_or(0, |count| count.count);
            if totals.activity_purged {
                format!("≥ {count}")
            } else {
                count.to_string()
            }
        }));
    }
    page.table(&rows);
    page.titled_list(3, "md.blockers", &blockers(page, items));
    page.titled_list(3, "md.waiting", &waiting(page, items));
}

fn handoffs(page: &mut Page, changed: &Changes, items: &[Item]) {
    page.section(2, "md.handoff_changes");
    let counts: HashMap<_, _> = changed
        .scopes
        .iter()
        .map(|change| (change.scope_id.as_str(), change.new_revision_count))
        .collect();
    let at = |content: Option<&HandoffContent>, handoff: Option<&ArtifactAddress>, basis: BoundaryBasis| {
        let Some((content, handoff)) = content.zip(handoff) else {
            let is_known = matches!(basis, BoundaryBasis::Observed | BoundaryBasis::ExactInput);
            return page
                .locale
                .term(
                    "work_status",
                    if is_known {
                        WorkStatus::NoHandoff
                    } else {
                        WorkStatus::Unknown
                    },
                )
                .to_owned();
        };
        let notes = [
            format!("r{}", ArtifactRef::revision_of(&handoff.artifact)),
            page.locale.term("boundary_basis", basis).into(),
        ];
        page.noted(page.locale.term("work_status", content.disposition()), notes)
    };
    let row = |Item { id, report, .. }: &Item| {
        let count = counts.get(id).filter(|count| **count > 0)?;
        let baseline = report.baseline.as_ref();
        let start = at(
            baseline.and_then(|it| it.content.as_ref()),
            baseline.and_then(|it| it.handoff.as_ref()),
            report.baseline_basis(),
        );
        let [transfer, outcome] = answers(page, report);
        Some(vec![
            page.name(id),
            count.to_string(),
            start,
            at(report.content.as_ref(), report.handoff.as_ref(), report.end_basis()),
            transfer,
            outcome,
        ])
    };
    let header = page.header(&[
        "md.scope",
        "md.new_handoffs",
        "md.at_start",
        "md.at_end",
        "md.receipt_now",
        "md.outcome_now",
    ]);
    let rows: Vec<_> = [header].into_iter().chain(items.iter().filter_map(row)).collect();
    page.table(&rows);
    if rows.len() == 1 {
        page.say("md.no_new_handoffs");
    }
    let has_moved = |item: &&Item| counts.get(item.id).is_some_and(|count| *count > 0);
    let quiet: Vec<_> = items
        .iter()
        .filter(|item| item.report.handoff.is_some() && !has_moved(item))
        .map(|item| page.name(item.id))
        .collect();
    let quiet = (!quiet.is_empty()).then(|| page.labelled(page.word("md.quiet"), &page.join(quiet)));
    page.list(
        &quiet
            .into_iter()
            .chain(changes::membership(page, changed))
            .collect::<Vec<_>>(),
    );
}

/// Sections three and four: the events beside a Handoff, then those with none.
fn observed(page: &mut Page, report: &Report, changed: &Changes, items: &[Item]) {
    page.section(2, "md.observed");
    let counts = changed
        .current_period
        .as_ref()
        .map_or(&[][..], |totals| &totals.activity_by_source);
    page.list_or(&activity::by_source(page, counts, report.events()), "md.no_activity");
    let active = items
        .iter()
        .filter(|item| item.report.activity_count > 0 || !item.report.activities.is_empty());
    let (without, with): (Vec<&Item>, Vec<_>) = active.partition(|item| item.report.status() == WorkStatus::NoHandoff);
    let list = |page: &mut Page, item: &Item| {
        page.heading(3, &page.tagged_name(item.id));
        let status =
            Some(item.report.activity_status()).filter(|status| *status == ActivityStatus::ActivityAfterHandoff);
        let count = page
            .count("md.events", item.report.activity_count)
            .map(|count| page.noted(&count, status.map(|_| page.word("md.some_after").into())));
        count.into_iter().for_each(|count| page.paragraph(&count));
        page.list(&activity::lines(
            page,
            &item.report.activities,
            item.report.activity_count,
            activity::MANY,
        ));
    };
    with.into_iter().for_each(|item| list(page, item));

    page.section(2, "md.outside");
    let (unassigned, untimed) = report.coverage.as_ref().map_or((0, 0), |it| {
        (it.unassigned_activity_count, it.unknown_activity_time_count)
    });
    if without.is_empty() && unassigned == 0 && untimed == 0 {
        page.say("md.none");
    }
    page.list(
        &[
            page.count("md.without_handoff", without.len() as i64),
            page.count("md.gap.unknown_time", untimed),
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>(),
    );
    without.into_iter().for_each(|item| list(page, item));
    if unassigned > 0 {
        page.section(3, "md.unassigned");
        activity::unassigned(page, &report.unassigned_activity, unassigned, activity::MANY);
    }
}

fn omissions(page: &mut Page, items: &[Item]) {
    let mut lines = Vec::new();
    for Item { id, report, .. } in items {
        let omitted = report
            .content
            .iter()
            .flat_map(|content| &content.omissions)
            .map(|omission| block(&omission.text, "  "));
        let lost: BTreeSet<_> = report
            .evidence_checks
            .iter()
            .flat_map(|it| &it.checks)
            .flat_map(|it| &it.unavailable_evidence)
            .map(Citation::label)
            .collect();
        let lost = (!lost.is_empty()).then(|| {
            page.noted(
                page.word("reporting_status.evidence_unavailable"),
                lost.iter().map(|it| inline(it)),
            )
        });
        lines.extend(omitted.chain(lost).map(|text| page.labelled(&page.name(id), &text)));
    }
    page.titled_list(3, "field.omissions", &lines);
}
