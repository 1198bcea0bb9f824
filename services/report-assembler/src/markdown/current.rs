//! The point-in-time report.

use powercontext_model::tree;
use powercontext_proto::{Report, ReportingStatus};

use super::{
    activity, coverage, details,
    escape::inline,
    page::Page,
    work::{self, Item},
};

pub fn write(page: &mut Page, report: &Report, items: &[Item]) {
    page.section(2, "md.overview");
    let mut lines = vec![work::standing_counts(page, items)];
    lines.extend(coverage::selection(page, report));
    page.list(&lines);

    page.section(2, "md.blockers");
    page.list_or(&work::blockers(page, items), "md.none");
    page.titled_list(2, "md.waiting", &work::waiting(page, items));

    page.section(2, "md.scope_status");
    let scopes: Vec<_> = items.iter().map(|item| item.scope).collect();
    let rows: Vec<_> = tree::draw(&scopes)
        .into_iter()
        .map(|(lines, index)| status_row(page, lines, items[index]))
        .collect();
    let header = [
        "md.scope",
        "field.standing",
        "md.since_when",
        "field.waiting_on",
        "md.handoff",
        "md.reporting",
        "md.activity",
    ];
    page.table(&header, &rows);

    page.section(2, "md.scope_details");
    let detailed: Vec<_> = items.iter().filter(|item| details::are_known(item.report)).collect();
    if detailed.is_empty() {
        page.say("md.no_handoffs");
    }
    for item in detailed {
        details::write(page, *item, report.detail());
    }

    let unassigned = report
        .coverage
        .as_ref()
        .map_or(0, |coverage| coverage.unassigned_activity_count);
    if unassigned > 0 {
        page.section(2, "md.unassigned");
        activity::unassigned(page, &report.unassigned_activity, unassigned, activity::FEW);
    }
    page.section(2, "md.coverage");
    page.list_or(&coverage::gaps(page, report, items), "md.none");
}

/// `lines` draw the Scope's place in the tree.
fn status_row(page: &Page, lines: String, Item { id, report, .. }: Item) -> Vec<String> {
    // The usual case, and those that the Handoff's column says already, are left blank.
    let gaps = match report.reporting_status() {
        status @ (ReportingStatus::ReportedWithOmissions | ReportingStatus::EvidenceUnavailable) => {
            page.locale.term("reporting_status", status)
        }
        _ => "",
    };
    let count = (report.activity_count > 0).then(|| report.activity_count.to_string());
    vec![
        lines + &page.names.plain(id),
        work::standing(page, report),
        report.since.map_or(String::new(), |time| page.time(time)),
        report.waiting_on.as_deref().map_or(String::new(), inline),
        page.locale.term("work_status", report.status()).into(),
        gaps.into(),
        page.noted(page.locale.term("activity_status", report.activity_status()), count),
    ]
}
