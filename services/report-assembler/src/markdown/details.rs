//! One Scope's section of the point-in-time report.

use powercontext_proto::{ArtifactRef, Detail, EvidenceChecks, HandoffContent, Named, PublishedHandoff, ScopeReport};

use super::{
    activity,
    escape::{block, inline},
    page::Page,
    work::{self, Item},
};

/// Whether there is anything to put in the section.
pub fn are_known(report: &ScopeReport) -> bool {
    report.content.is_some()
        || report.contract.is_some()
        || report.outcome.is_some()
        || report
            .timeline
            .as_ref()
            .is_some_and(|timeline| timeline.record_count > 0)
        || !report.activities.is_empty()
        || !report.published_handoffs.is_empty()
}

pub fn write(page: &mut Page, item: Item, detail: Detail) {
    let report = item.report;
    page.heading(3, &page.names.tagged(item.id));
    page.list(&facts(page, item));
    if let Some(content) = &report.content {
        page.section(4, "field.objective");
        page.paragraph(&block(&content.objective, ""));
        let state: Vec<_> = content
            .state
            .iter()
            .map(|statement| block(&statement.text, "  "))
            .collect();
        page.titled_list(4, "field.state", &state);
        if let Some(next) = item.next_action() {
            page.section(4, "field.next_action");
            page.paragraph(&block(next, ""));
        }
        let omissions: Vec<_> = content
            .omissions
            .iter()
            .map(|omission| block(&omission.text, "  "))
            .collect();
        page.titled_list(4, "field.omissions", &omissions);
        if detail == Detail::Full {
            page.titled_list(
                4,
                "field.evidence",
                &evidence(page, content, report.evidence_checks.as_ref()),
            );
        }
    }
    let events = activity::lines(page, &report.activities, report.activity_count, activity::FEW);
    page.titled_list(4, "md.observed", &events);
    let published: Vec<_> = report
        .published_handoffs
        .iter()
        .map(|handoff| published(page, handoff))
        .collect();
    page.titled_list(4, "md.published", &published);
    page.titled_list(4, "md.history", &history(page, report));
    if let Some(timeline) = &report.timeline {
        let mut lines = Vec::from_iter(page.count("md.earlier", timeline.record_count - timeline.events.len() as i64));
        lines.extend(timeline.events.iter().map(|event| work::record(page, event, "  ")));
        page.titled_list(4, "md.timeline", &lines);
    }
}

fn facts(page: &Page, item: Item) -> Vec<String> {
    let report = item.report;
    let mut standing = vec![work::standing(page, report)];
    standing.extend(work::wait(page, report));
    let mut facts = vec![page.join(standing)];
    if report.content.is_some() {
        facts.push(handoff(page, report));
    }
    let is_contract_current = report.content.is_none() || item.is_new_round();
    let contract = if is_contract_current {
        report.contract.as_ref()
    } else {
        None
    };
    for event in [contract, report.receipt.as_ref(), report.outcome.as_ref()]
        .into_iter()
        .flatten()
    {
        facts.push(work::record(page, event, "  "));
    }
    let references = &item.scope.external_references;
    if !references.is_empty() {
        let references = references
            .iter()
            .map(|it| format!("{} {}", inline(&it.kind), inline(&it.value)));
        facts.push(page.labelled(page.word("field.external_references"), &page.join(references)));
    }
    facts
}

/// As in "Handoff 2 (codex, 2027-01-04 09:30)". One with no stamp gives the time at which it was first seen.
fn handoff(page: &Page, report: &ScopeReport) -> String {
    let time = match (report.recorded_at, report.observation) {
        (Some(time), _) => Some(page.time(time)),
        (None, Some(seen)) => {
            let key = format!("md.seen.{}", seen.time_basis().name());
            Some(page.fill(&key, &[("time", &page.time(seen.observed_at))]))
        }
        (None, None) => None,
    };
    let author = report.author.as_ref().map(|author| work::who(page, author));
    page.noted(
        &page.locale.count("md.handoff_number", report.revision_count),
        author.into_iter().chain(time),
    )
}

fn evidence(page: &Page, content: &HandoffContent, checks: Option<&EvidenceChecks>) -> Vec<String> {
    let lost: Vec<_> = checks
        .iter()
        .flat_map(|it| &it.checks)
        .flat_map(|check| &check.unavailable_evidence)
        .collect();
    let (unavailable, others): (Vec<_>, Vec<_>) = content.citations().into_iter().partition(|it| lost.contains(it));
    let others_key = if checks.is_some() {
        "md.evidence.readable"
    } else {
        "md.evidence.not_checked"
    };
    let mut lines = Vec::new();
    for (key, citations) in [("md.evidence.unavailable", unavailable), (others_key, others)] {
        if !citations.is_empty() {
            let labels = citations.iter().map(|citation| inline(&citation.label()));
            lines.push(page.labelled(page.word(key), &page.join(labels)));
        }
    }
    lines
}

fn published(page: &Page, handoff: &PublishedHandoff) -> String {
    let source = handoff.origin.as_ref().and_then(|origin| origin.source.as_ref());
    let sender = source.map_or(String::new(), |source| page.names.plain(&source.scope_id));
    let mut notes =
        Vec::from_iter(source.and_then(|it| page.count("md.revision", ArtifactRef::revision_of(&it.artifact))));
    notes.push(page.locale.term("work_status", handoff.disposition()).into());
    let from = page.noted(&page.fill("md.from", &[("scope", &sender)]), notes);
    let next = handoff
        .next_action
        .as_ref()
        .map(|next| page.labelled(page.word("field.next_action"), &block(next, "    ")));
    page.nested(page.labelled(&from, &block(&handoff.objective, "  ")), next)
}

fn history(page: &Page, report: &ScopeReport) -> Vec<String> {
    let mut lines = Vec::new();
    for revision in &report.history {
        let mut notes = vec![page.locale.term("work_status", revision.disposition()).into()];
        notes.extend(revision.author.as_ref().map(|author| work::who(page, author)));
        notes.extend(revision.recorded_at.map(|time| page.time(time)));
        let label = page.noted(&page.locale.count("md.handoff_number", revision.revision), notes);
        lines.push(page.labelled(&label, &inline(&revision.objective)));
    }
    if !lines.is_empty() {
        lines.extend(page.count("md.earlier", report.revision_count - report.history.len() as i64));
    }
    lines
}
