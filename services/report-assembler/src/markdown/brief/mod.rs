//! The brief: what an owner needs to know, on one screen, in words that need no glossary.
//!
//! Each Scope has at most one line. The sections come in order of urgency, and an empty one is left out.

mod lines;

use std::{cmp::Reverse, collections::BTreeMap};

use powercontext_proto::{AdapterCoverage, AdapterKind, AdapterState, Changes, Membership, Presence, Report, Standing};

use self::lines::Writer;
use super::{coverage, page::Page, work::Item};

/// With the title, six headings, a "more" under each, the blank lines and the closing line, this makes 80.
const MOST_ITEMS: usize = 59;
/// What each section may list, however long the others are.
const SURE_ITEMS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Decisions,
    Blocked,
    Finished,
    Shipped,
    InProgress,
    Quiet,
}

impl Section {
    fn of_standing(standing: Standing) -> Self {
        match standing {
            Standing::Question | Standing::Declined | Standing::InReview => Self::Decisions,
            Standing::Blocked => Self::Blocked,
            Standing::Done => Self::Finished,
            _ => Self::InProgress,
        }
    }

    fn key(self) -> &'static str {
        match self {
            Self::Decisions => "brief.decisions",
            Self::Blocked => "brief.blocked",
            Self::Finished => "brief.finished",
            Self::Shipped => "brief.shipped",
            Self::InProgress => "brief.in_progress",
            Self::Quiet => "brief.quiet",
        }
    }
}

/// A section's first lines, and how many things it is about.
#[derive(Default)]
struct Listing {
    lines: Vec<String>,
    total: i64,
}

pub fn write(page: &mut Page, report: &Report, items: &[Item]) {
    page.heading(1, &title(page, report));
    let mut listings = listings(page, report, items);
    if listings.is_empty() {
        let is_filtered = !coverage::filters(page, report).is_empty();
        page.say(if is_filtered { "md.none" } else { "brief.nothing" });
    }
    fit(&mut listings);
    for (section, Listing { mut lines, total }) in listings {
        let left_out = page.count("brief.more", total - lines.len() as i64);
        let heading = page.noted(page.word(section.key()), left_out.as_ref().map(|_| total.to_string()));
        lines.extend(left_out);
        page.compact_list(&heading, &lines);
    }
    page.paragraph(&closing_line(page, report, items));
}

fn title(page: &Page, report: &Report) -> String {
    let time = match &report.period {
        Some(period) => page.noted(
            &page.range(period),
            (!period.complete).then(|| page.word("brief.so_far").into()),
        ),
        None => page.time(report.generated_at),
    };
    page.labelled(
        page.subject(report).as_deref().unwrap_or(page.word("brief.title")),
        &time,
    )
}

fn listings(page: &Page, report: &Report, items: &[Item]) -> BTreeMap<Section, Listing> {
    let changes = report.changes.as_ref();
    let mut sections: BTreeMap<Section, Vec<&Item>> = BTreeMap::new();
    for item in items {
        if let Some(section) = section(item, changes) {
            sections.entry(section).or_default().push(item);
        }
    }
    let writer = Writer::new(page, report);
    let mut listings: BTreeMap<Section, Listing> = BTreeMap::new();
    for (section, mut items) in sections {
        match section {
            Section::Finished => items.sort_by_key(|item| Reverse((item.report.standing(), item.report.since))),
            Section::InProgress => items.sort_by_key(|item| Reverse((item.report.activity_count, item.report.since))),
            _ => items.sort_by_key(|item| item.report.since),
        }
        let lines = items.iter().take(MOST_ITEMS).map(|item| writer.line(item)).collect();
        listings.insert(
            section,
            Listing {
                lines,
                total: items.len() as i64,
            },
        );
    }
    for left_out in report.exact_selection.iter().flat_map(|envelope| &envelope.left_out) {
        let listing = listings.entry(Section::of_standing(left_out.standing())).or_default();
        listing.total = listing.total.saturating_add(left_out.count.max(0));
    }
    let shipped = changes
        .and_then(|changes| changes.current_period.as_ref())
        .map_or(0, |it| it.shipped_count);
    if shipped > 0 {
        let titles = report.shipped.iter().filter_map(|commit| commit.title.as_deref());
        let lines = titles.take(SURE_ITEMS).map(lines::gist).collect();
        listings.insert(Section::Shipped, Listing { lines, total: shipped });
    }
    listings
}

/// `None` for a Scope with nothing to tell, such as one that was finished before the period.
fn section(item: &Item, changes: Option<&Changes>) -> Option<Section> {
    let report = item.report;
    let change = || changes?.scopes.iter().find(|change| change.scope_id == item.id);
    match (report.standing(), report.presence()) {
        (Standing::Done, _) => (change()?.new_revision_count > 0).then_some(Section::Finished),
        (Standing::NotStarted | Standing::Unspecified, Presence::Selected) => {
            (report.activity_count > 0).then_some(Section::InProgress)
        }
        (Standing::NotStarted | Standing::Unspecified, _) => None,
        (_, Presence::Selected) if report.quiet => Some(Section::Quiet),
        (standing, Presence::Selected) => Some(Section::of_standing(standing)),
        (_, Presence::Archived) => (change()?.membership() != Membership::Unchanged).then_some(Section::Finished),
        (_, Presence::Absent | Presence::Unspecified) => None,
    }
}

/// Cuts the listings down to the lines that there is room for. Spare room goes to the more urgent.
fn fit(listings: &mut BTreeMap<Section, Listing>) {
    let sure: usize = listings
        .values()
        .map(|listing| listing.lines.len().min(SURE_ITEMS))
        .sum();
    let mut spare = MOST_ITEMS - sure;
    for listing in listings.values_mut() {
        let extra = listing.lines.len().saturating_sub(SURE_ITEMS).min(spare);
        spare -= extra;
        listing.lines.truncate(SURE_ITEMS + extra);
    }
}

/// What the brief rests on, and what it may lack.
fn closing_line(page: &Page, report: &Report, items: &[Item]) -> String {
    let coverage = report.coverage.clone().unwrap_or_default();
    let git: Vec<_> = coverage
        .adapters
        .iter()
        .filter(|adapter| adapter.kind() == AdapterKind::Git)
        .collect();
    let is_read = |adapter: &&AdapterCoverage| matches!(adapter.state(), AdapterState::Ok | AdapterState::Stale);
    let unfinished = items.iter().filter(|item| item.report.standing() != Standing::Done);
    let oldest_scan = unfinished
        .filter_map(|item| item.report.scanned_at)
        .min()
        .or(coverage.scanned_at);
    let basis = match oldest_scan {
        _ if !git.iter().any(is_read) => page.word("brief.basis.no_git").into(),
        Some(time) => {
            let time = coverage::scan_time(page, time, report.generated_at);
            page.fill("brief.basis.git_until", &[("time", &time)])
        }
        None => page.word("brief.basis.git").into(),
    };
    // With no Scope there is no project, and so nothing is known of its repository.
    let mut sentences = Vec::from_iter((!items.is_empty()).then_some(basis));
    let has_gap = |adapter: &&AdapterCoverage| !is_read(adapter) || !adapter.gaps.is_empty();
    if (git.iter().any(is_read) && git.iter().any(has_gap)) || coverage.purged_activity_scopes > 0 {
        sentences.push(page.word("brief.gap").into());
    }
    if coverage.end_unknown_scopes > 0 {
        sentences.push(page.word("brief.undated").into());
    }
    let filters = coverage::filters(page, report);
    if !filters.is_empty() {
        sentences.push(page.fill("brief.filtered", &[("filters", &page.join(filters))]));
    }
    sentences.push(page.fill("md.zone", &[("zone", &page.zone_name())]));
    sentences.join(page.word("md.space"))
}
