//! Lists of Activity Events.

use std::{cmp::Reverse, collections::BTreeMap};

use powercontext_proto::{ActivityEvent, ShippedCommit, SourceCount, TimeBasis};

use super::{escape::inline, page::Page};
use crate::frozen::is_timed;

/// How many events a list shows, where they are background and where they are the subject. The JSON has more.
pub const FEW: usize = 5;
pub const MANY: usize = 50;
const NAMED_AUTHORS: usize = 8;

/// The newest `most` events, day by day if they are more than a few. `total` counts those that are not listed too.
pub fn lines(page: &Page, events: &[ActivityEvent], total: i64, most: usize) -> Vec<String> {
    let shown = &events[..events.len().min(most)];
    if shown.is_empty() {
        return Vec::new();
    }
    let date = |event: &ActivityEvent| time(event).map(|time| page.format_time(time, "md.date"));
    let mut lines = Vec::new();
    if shown.len() <= FEW {
        lines.extend(shown.iter().map(|event| line(page, event, "md.time", None)));
    } else {
        for day in shown.chunk_by(|a, b| date(a) == date(b)) {
            let sole_author = author(&day[0]).filter(|name| day.iter().all(|event| author(event) == Some(name)));
            let heading = page.noted(
                date(&day[0]).as_deref().unwrap_or(page.word("md.undated")),
                sole_author.map(inline),
            );
            lines.push(page.nested(
                heading,
                day.iter().map(|event| line(page, event, "md.time_of_day", sole_author)),
            ));
        }
    }
    lines.extend(page.count("md.more_events", total.max(events.len() as i64) - shown.len() as i64));
    lines
}

/// The newest commits that reached a default branch, of `total`.
pub fn shipped(page: &Page, commits: &[ShippedCommit], total: i64) -> Vec<String> {
    let mut lines = Vec::new();
    for commit in commits.iter().take(MANY) {
        let title = commit.title.as_deref().map_or(page.word("md.untitled").into(), inline);
        let mut notes = Vec::from_iter(commit.scope_id.as_ref().map(|id| page.names.plain(id)));
        notes.push(short_sha(&commit.sha));
        lines.push(page.noted(&format!("{} · {title}", page.time(commit.committed_at)), notes));
    }
    lines.extend(page.count("md.more_events", total - lines.len() as i64));
    lines
}

fn short_sha(sha: &str) -> String {
    inline(sha.get(..7).unwrap_or(sha))
}

fn time(event: &ActivityEvent) -> Option<i64> {
    if !is_timed(event.time_basis()) {
        return None;
    }
    event.occurred_at.or(event.observed_at)
}

fn author(event: &ActivityEvent) -> Option<&str> {
    event
        .agent
        .as_ref()
        .and_then(|agent| agent.label.as_deref().or(agent.provider.as_deref()))
}

fn reference<'a>(event: &'a ActivityEvent, kind: &str) -> Option<&'a str> {
    event
        .source_ref
        .as_ref()
        .filter(|it| it.kind == kind)
        .map(|it| it.external_id.as_str())
}

fn title(page: &Page, event: &ActivityEvent) -> String {
    let files = reference(event, "changed_files").and_then(|count| page.count("md.changed_files", count.parse().ok()?));
    let title = files.or_else(|| event.title.as_deref().or(event.summary.as_deref()).map(inline));
    title.unwrap_or_else(|| page.word("md.untitled").into())
}

/// A commit's short hash, or else the kind of source.
fn origin(page: &Page, event: &ActivityEvent) -> String {
    match reference(event, "commit") {
        Some(sha) => short_sha(sha),
        None => page.locale.term("md.source", event.source()).into(),
    }
}

pub fn cited(page: &Page, event: &ActivityEvent) -> String {
    format!("{} · {}", origin(page, event), title(page, event))
}

/// An author whom a heading names already is left out.
fn line(page: &Page, event: &ActivityEvent, time_format: &str, named_above: Option<&str>) -> String {
    let mut notes = Vec::from_iter(author(event).filter(|name| Some(*name) != named_above).map(inline));
    notes.extend(
        event
            .vcs_context
            .as_ref()
            .and_then(|context| context.branch.as_deref())
            .map(inline),
    );
    notes.push(origin(page, event));
    if event.time_basis() != TimeBasis::SourceReported {
        notes.push(page.locale.term("time_basis", event.time_basis()).into());
    }
    match time(event) {
        Some(time) => page.noted(
            &format!("{} · {}", page.format_time(time, time_format), title(page, event)),
            notes,
        ),
        None => page.noted(&title(page, event), notes),
    }
}

pub fn unassigned(page: &mut Page, events: &[ActivityEvent], total: i64, most: usize) {
    page.paragraph(&page.locale.count("md.unassigned.count", total));
    page.list(&lines(page, events, total, most));
}

/// A line for each source: how many events, and from whom by their own account.
pub fn by_source<'a>(
    page: &Page,
    counts: &[SourceCount],
    events: impl Iterator<Item = &'a ActivityEvent>,
) -> Vec<String> {
    let mut authors: BTreeMap<_, i64> = BTreeMap::new();
    for event in events.filter(|event| is_timed(event.time_basis())) {
        if let Some(label) = event.agent.as_ref().and_then(|agent| agent.label.as_deref()) {
            *authors.entry((event.source, label)).or_default() += 1;
        }
    }
    let line = |count: &SourceCount| {
        let mut own: Vec<_> = authors
            .iter()
            .filter(|((source, _), _)| *source == count.source)
            .collect();
        own.sort_by_key(|(_, events)| Reverse(**events));
        let others = page.count("md.more_authors", own.len() as i64 - NAMED_AUTHORS as i64);
        let named = own
            .iter()
            .take(NAMED_AUTHORS)
            .map(|((_, label), events)| format!("{} × {events}", inline(label)));
        page.labelled(
            page.locale.term("source", count.source()),
            &page.noted(&count.count.to_string(), named.chain(others)),
        )
    };
    counts.iter().map(line).collect()
}
