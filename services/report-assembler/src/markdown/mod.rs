//! The human projection of the model, in either locale. No I/O. Only our own words are translated.

mod activity;
mod changes;
mod coverage;
mod current;
mod escape;
mod page;
mod periodic;

use jiff::tz::TimeZone;
use page::Page;
use powercontext_model::{clock, words::Locale};
use powercontext_proto::*;

use self::escape::{block, inline};
use crate::frozen::shared;

/// One Scope's part of a report, with its description at hand.
#[derive(Clone, Copy)]
struct Item<'a> {
    id: &'a str,
    scope: &'a Scope,
    report: &'a ScopeReport,
}

pub fn report(report: &Report, locale: Locale, digest: &str) -> String {
    let items: Vec<_> = report
        .scopes
        .iter()
        .filter_map(|report| {
            report.scope.as_ref().map(|scope| Item {
                id: &scope.scope_id,
                scope,
                report,
            })
        })
        .collect();
    let entries = report.exact_selection.iter().flat_map(|envelope| &envelope.entries);
    let zone = report
        .period
        .as_ref()
        .map(|period| period.timezone.as_str())
        .or_else(|| shared(entries.map(|entry| entry.timezone.as_deref())));
    let described = items
        .iter()
        .filter_map(|item| Some((item.scope, item.report.profile.as_ref()?)));
    let mut page = Page::new(locale, zone.and_then(clock::zone).unwrap_or(TimeZone::UTC), described);
    page.front_matter(&[
        ("schema", &report.schema),
        ("locale", &report.locale),
        ("format", &report.format),
        ("report_kind", report.report_kind().name()),
        ("selection_digest", &report.selection_digest),
        ("report_digest", digest),
    ]);
    let kind = report.period.as_ref().map_or("handoff", |period| &period.preset);
    let root = report
        .selection
        .as_ref()
        .and_then(|selection| page.title(selection.root_scope_id.as_ref()?));
    let title: Vec<_> = root
        .into_iter()
        .chain([page.word(&format!("md.title.{kind}"))])
        .collect();
    page.heading(1, &title.join(" "));
    match &report.period {
        Some(period) => periodic::write(&mut page, report, period, &items),
        None => current::write(&mut page, report, &items),
    }
    page.section(2, "md.metadata");
    let generated = page.fill(
        "md.generated",
        &[
            ("time", &page.time(report.generated_at)),
            ("zone", &page.zone.iana_name().unwrap_or("UTC")),
        ],
    );
    page.list(&[generated, page.word("md.trust").into()]);
    page.finish()
}

pub fn comparison<'a>(
    comparison: &Comparison,
    scopes: impl Iterator<Item = (&'a Scope, &'a ScopeProfile)>,
    locale: Locale,
    digest: &str,
) -> String {
    let mut page = Page::new(locale, TimeZone::UTC, scopes);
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
    let sides = [
        ("md.before", comparison.baseline_summary),
        ("md.after", comparison.end_summary),
    ];
    let mut lines = sides
        .map(|(key, counts)| page.labelled(page.word(key), &status_counts(&page, counts)))
        .to_vec();
    lines.extend(
        changes::completed(&page, changed)
            .into_iter()
            .chain(changes::membership(&page, changed)),
    );
    lines.extend(page.count("md.gap.purged", comparison.purged_activity_scope_ids.len() as i64));
    page.list(&lines);
    page.section(2, "md.before_and_after");
    changes::before_and_after(&mut page, changed, true);
    page.section(2, "md.metadata");
    page.say("md.trust");
    page.finish()
}

/// As in "4 Scopes (1 blocked, 3 complete)".
fn status_counts(page: &Page, counts: Option<StatusCounts>) -> String {
    let StatusCounts {
        blocked_count,
        continuable_count,
        no_handoff_count,
        complete_count,
        unknown_count,
    } = counts.unwrap_or_default();
    let counts = [
        blocked_count,
        continuable_count,
        no_handoff_count,
        complete_count,
        unknown_count,
    ];
    let parts = WorkStatus::NAMES
        .iter()
        .zip(counts)
        .filter_map(|(name, count)| page.count(&format!("md.status.{name}"), count));
    page.noted(&page.locale.count("md.scopes", counts.iter().sum()), parts)
}

/// Each blocked Scope, with what it is for and what it waits on.
fn blockers(page: &Page, items: &[Item]) -> Vec<String> {
    let blocker = |item: &Item| {
        let content = item
            .report
            .content
            .as_ref()
            .filter(|_| item.report.status() == WorkStatus::Blocked)?;
        let mut lines = vec![page.labelled(&page.name(item.id), &block(&content.objective, "  "))];
        lines.extend(
            content
                .next_text()
                .map(|next| page.labelled(page.word("field.next_action"), &block(next, "    "))),
        );
        Some(lines.join("\n  - "))
    };
    items.iter().filter_map(blocker).collect()
}

/// As in "Declined (codex): the reason".
fn receipt(page: &Page, report: &ScopeReport) -> Option<String> {
    let receipt = report.receipt.as_ref()?;
    let answer = page.noted(
        page.locale.term("transfer_state", report.transfer_state()),
        receipt.receiver.as_deref().map(inline),
    );
    Some(
        receipt
            .summary
            .as_ref()
            .map(|message| page.labelled(&answer, &block(message, "  ")))
            .unwrap_or(answer),
    )
}

/// The Receipts that wait for their sender, and how many Handoffs wait for their receiver.
fn waiting(page: &Page, items: &[Item]) -> Vec<String> {
    let count = |test: fn(&ScopeReport) -> bool| items.iter().filter(|item| test(item.report)).count() as i64;
    let sent_back = items.iter().filter(|item| {
        matches!(
            item.report.transfer_state(),
            TransferState::NeedsClarification | TransferState::Declined
        )
    });
    let sent_back =
        sent_back.filter_map(|item| Some([&page.name(item.id), " — ", &receipt(page, item.report)?].concat()));
    let awaited = [
        page.count(
            "md.awaiting_receipt",
            count(|report| report.transfer_state() == TransferState::AwaitingReceipt),
        ),
        page.count(
            "md.awaiting_outcome",
            count(|report| report.outcome_state() == OutcomeState::AwaitingOutcome),
        ),
    ];
    sent_back.chain(awaited.into_iter().flatten()).collect()
}

/// The words for where a Handoff's transfer and Outcome stand, each empty where there is nothing to say.
fn answers(page: &Page, report: &ScopeReport) -> [String; 2] {
    let transfer = Some(report.transfer_state()).filter(|state| *state != TransferState::NotApplicable);
    let outcome = Some(report.outcome_state()).filter(|state| *state != OutcomeState::NotExpected);
    let status = report
        .outcome
        .as_ref()
        .and_then(|outcome| OutcomeStatus::from_name(outcome.status()));
    let status = status.map(|status| page.locale.term("outcome_status", status).to_owned());
    [
        transfer
            .map(|state| page.locale.term("transfer_state", state).into())
            .unwrap_or_default(),
        outcome
            .map(|state| page.noted(page.locale.term("outcome_state", state), status))
            .unwrap_or_default(),
    ]
}

fn generated_summary(page: &mut Page, report: &Report) {
    page.section(2, "md.summary");
    let Some(summary) = &report.generated_summary else {
        return page.say("md.summary.not_requested");
    };
    if let Some(reason) = &summary.reason {
        return page.say(&format!("md.summary.{reason}"));
    }
    page.say("md.summary.warning");
    let citation = |id: &String| match id.rsplit_once('@') {
        Some((scope, revision)) => format!("{} r{revision}", page.name(scope)),
        None => report
            .events()
            .find(|event| &event.event_id == id)
            .map_or_else(|| inline(id), |it| activity::cited(page, it)),
    };
    let claims = summary
        .claims
        .iter()
        .map(|claim| page.noted(&block(&claim.text, "  "), claim.citations.iter().map(citation)));
    page.list_or(
        &claims
            .chain(page.count("md.summary.dropped", summary.dropped_claim_count))
            .collect::<Vec<_>>(),
        "md.none",
    );
}
