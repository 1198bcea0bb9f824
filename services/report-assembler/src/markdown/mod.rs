//! The human projections of the model, in either locale. No I/O. Only our own words are translated.

mod activity;
mod brief;
mod changes;
mod coverage;
mod current;
mod details;
mod escape;
mod names;
mod narrative;
mod page;
mod periodic;
mod work;

use jiff::tz::TimeZone;
use powercontext_model::{clock, words::Locale};
use powercontext_proto::{Changes, Comparison, Named, Report, StatusCounts};

use self::{names::Names, page::Page, work::Item};
use crate::frozen::{Row, agreed};

/// The full form or the summary, in RFC 0082's sections.
pub fn report(report: &Report, locale: Locale, digest: &str) -> String {
    let items = Item::all(report);
    let mut page = page(report, &items, locale);
    page.front_matter(&[
        ("schema", &report.schema),
        ("locale", &report.locale),
        ("format", &report.format),
        ("report_kind", report.report_kind().name()),
        ("selection_digest", &report.selection_digest),
        ("report_digest", digest),
    ]);
    let kind = report.period.as_ref().map_or("handoff", |period| &period.preset);
    let title = page.word(&format!("md.title.{kind}"));
    match page.subject(report) {
        Some(subject) => page.heading(1, &format!("{subject} {title}")),
        None => page.heading(1, title),
    }
    match &report.period {
        Some(period) => periodic::write(&mut page, report, period, &items),
        None => current::write(&mut page, report, &items),
    }
    narrative::write(&mut page, report);
    page.section(2, "md.metadata");
    let generated = page.fill(
        "md.generated",
        &[("time", &page.time(report.generated_at)), ("zone", &page.zone_name())],
    );
    page.list(&[generated, page.word("md.trust").into()]);
    page.finish()
}

/// The brief, for someone who has a minute.
pub fn brief(report: &Report, locale: Locale) -> String {
    let items = Item::all(report);
    let mut page = page(report, &items, locale);
    brief::write(&mut page, report, &items);
    page.finish()
}

/// An empty page in the period's zone, or else in the one that the Scopes agree on.
fn page<'a>(report: &Report, items: &[Item<'a>], locale: Locale) -> Page<'a> {
    let entries = report.exact_selection.iter().flat_map(|envelope| &envelope.entries);
    let zone = match &report.period {
        Some(period) => Some(period.timezone.as_str()),
        None => agreed(entries.map(|entry| &entry.timezone)),
    };
    let described = items
        .iter()
        .filter_map(|item| Some((item.scope, item.report.profile.as_ref()?)));
    Page::new(
        locale,
        zone.and_then(clock::zone).unwrap_or(TimeZone::UTC),
        Names::new(described),
    )
}

/// `rows` are the baseline's, then the end's.
pub fn comparison(comparison: &Comparison, rows: &[&Row], locale: Locale, digest: &str) -> String {
    let zone = agreed(rows.iter().map(|row| &row.entry.timezone)).and_then(clock::zone);
    let names = Names::new(rows.iter().map(|row| (&row.described.scope, &row.described.profile)));
    let mut page = Page::new(locale, zone.unwrap_or(TimeZone::UTC), names);
    page.front_matter(&[
        ("schema", &comparison.schema),
        ("locale", &comparison.locale),
        ("format", &comparison.format),
        ("baseline_selection_digest", &comparison.baseline_selection_digest),
        ("selection_digest", &comparison.selection_digest),
        ("report_digest", digest),
    ]);
    page.section(1, "md.title.comparison");
    page.section(2, "md.overview");
    let no_changes = Changes::default();
    let changed = comparison.changes.as_ref().unwrap_or(&no_changes);
    let mut lines = vec![
        page.labelled(
            page.word("md.before"),
            &status_counts(&page, comparison.baseline_summary),
        ),
        page.labelled(page.word("md.after"), &status_counts(&page, comparison.end_summary)),
    ];
    lines.extend(changes::completed(&page, changed));
    lines.extend(changes::membership(&page, changed));
    lines.extend(page.count("md.gap.purged", comparison.purged_activity_scope_ids.len() as i64));
    page.list(&lines);
    page.section(2, "md.before_and_after");
    changes::before_and_after(&mut page, changed, &changes::SAID_BY_STANDING);
    page.section(2, "md.metadata");
    page.list(&[
        page.fill("md.zone", &[("zone", &page.zone_name())]),
        page.word("md.trust").into(),
    ]);
    page.finish()
}

/// As in "4 Scopes (1 blocked, 3 complete)".
fn status_counts(page: &Page, counts: Option<StatusCounts>) -> String {
    let counts = counts.unwrap_or_default();
    let counts = [
        ("md.status.blocked", counts.blocked_count),
        ("md.status.continuable", counts.continuable_count),
        ("md.status.no_handoff", counts.no_handoff_count),
        ("md.status.complete", counts.complete_count),
        ("md.status.unknown", counts.unknown_count),
    ];
    let total = counts.iter().map(|(_, count)| count).sum();
    let parts = counts.into_iter().filter_map(|(key, count)| page.count(key, count));
    page.noted(&page.locale.count("md.scopes", total), parts)
}
