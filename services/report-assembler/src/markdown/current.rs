//! The point-in-time report.

use powercontext_model::tree;
use powercontext_proto::*;

use super::{
    Item, Page, activity, answers, blockers, coverage,
    escape::{block, inline},
    generated_summary, receipt, status_counts, waiting,
};

pub fn write(page: &mut Page, report: &Report, items: &[Item]) {
    page.section(2, "md.overview");
    let lines: Vec<_> = [status_counts(page, report.summary)]
        .into_iter()
        .chain(coverage::selection(page, report))
        .collect();
    page.list(&lines);

    page.section(2, "md.blockers");
    page.list_or(&blockers(page, items), "md.no_blockers");
    page.titled_list(2, "md.waiting", &waiting(page, items));

    page.section(2, "md.scope_status");
    let header = page.header(&[
        "md.scope",
        "field.disposition",
        "field.transfer_state",
        "field.outcome_state",
        "md.reporting",
        "md.activity",
    ]);
    let drawn = tree::draw(&items.iter().map(|item| item.scope).collect::<Vec<_>>());
    let rows = drawn
        .into_iter()
        .map(|(lines, index)| status_row(page, lines, items[index]));
    page.table(&[header].into_iter().chain(rows).collect::<Vec<_>>());

    page.section(2, "md.scope_details");
    let has_details = |report: &ScopeReport| {
        let has_timeline = report
            .timeline
            .as_ref()
            .is_some_and(|timeline| timeline.record_count > 0);
        report.content.is_some()
            || has_timeline
            || !report.activities.is_empty()
            || !report.published_handoffs.is_empty()
    };
    let detailed: Vec<_> = items.iter().filter(|item| has_details(item.report)).collect();
    if detailed.is_empty() {
        page.say("md.no_handoffs");
    }
    detailed
        .into_iter()
        .for_each(|item| details(page, *item, report.detail()));

    let unassigned = report
        .coverage
        .as_ref()
        .map_or(0, |coverage| coverage.unassigned_activity_count);
    if unassigned > 0 {
        page.section(2, "md.unassigned");
        activity::unassigned(page, &report.unassigned_activity, unassigned, activity::FEW);
    }
    page.section(2, "md.coverage");
    page.list(&coverage::gaps(page, report, items));
    if report.generated_summary.is_some() {
        generated_summary(page, report);
    }
}

fn status_row(page: &Page, lines: String, Item { id, report, .. }: Item) -> Vec<String> {
    let [transfer, outcome] = answers(page, report);
    let reporting = report
        .content
        .as_ref()
        .map(|_| page.locale.term("reporting_status", report.reporting_status()));
    let count = (report.activity_count > 0).then(|| report.activity_count.to_string());
    let activity = page.noted(page.locale.term("activity_status", report.activity_status()), count);
    let status = page.locale.term("work_status", report.status()).into();
    vec![
        lines + &page.name(id),
        status,
        transfer,
        outcome,
        reporting.unwrap_or_default().into(),
        activity,
    ]
}

fn details(page: &mut Page, Item { id, scope, report }: Item, detail: Detail) {
    page.heading(3, &page.tagged_name(id));
    let mut facts = vec![page.labelled(page.word("field.disposition"), &standing(page, report))];
    facts.extend(receipt(page, report).map(|receipt| page.labelled(page.word("field.transfer_state"), &receipt)));
    if let Some(outcome) = &report.outcome {
        let [_, state] = answers(page, report);
        facts.push(page.labelled(
            page.word("field.outcome_state"),
            &[&state, " — ", &block(outcome.summary(), "  ")].concat(),
        ));
    }
    if !scope.external_references.is_empty() {
        let references = scope
            .external_references
            .iter()
            .map(|it| format!("{} {}", inline(&it.kind), inline(&it.value)));
        facts.push(page.labelled(page.word("field.external_references"), &page.join(references)));
    }
    page.list(&facts);

    if let Some(content) = &report.content {
        page.section(4, "field.objective");
        page.paragraph(&block(&content.objective, ""));
        page.titled_list(
            4,
            "field.state",
            &content.state.iter().map(|it| block(&it.text, "  ")).collect::<Vec<_>>(),
        );
        if let Some(next) = content.next_text() {
            page.section(4, "field.next_action");
            page.paragraph(&block(next, ""));
        }
        page.titled_list(
            4,
            "field.omissions",
            &content
                .omissions
                .iter()
                .map(|it| block(&it.text, "  "))
                .collect::<Vec<_>>(),
        );
        if detail == Detail::Full {
            page.titled_list(4, "field.evidence", &evidence(page, content, &report.evidence_checks));
        }
    }
    page.titled_list(
        4,
        "md.observed",
        &activity::lines(page, &report.activities, report.activity_count, activity::FEW),
    );
    page.titled_list(
        4,
        "md.published",
        &report
            .published_handoffs
            .iter()
            .map(|it| published(page, it))
            .collect::<Vec<_>>(),
    );
    history(page, report);
}

/// As in "Blocked (revision 2, observed at a time)".
fn standing(page: &Page, report: &ScopeReport) -> String {
    let observed = report.observation.map(|it| {
        page.fill(
            &format!("md.seen.{}", it.time_basis().name()),
            &[("time", &page.time(it.observed_at))],
        )
    });
    let notes = page
        .count("md.revision", report.revision_count)
        .into_iter()
        .chain(observed);
    page.noted(page.locale.term("work_status", report.status()), notes)
}

fn evidence(page: &Page, content: &HandoffContent, checks: &Option<EvidenceChecks>) -> Vec<String> {
    let lost: Vec<_> = checks
        .iter()
        .flat_map(|checks| &checks.checks)
        .flat_map(|check| &check.unavailable_evidence)
        .collect();
    let (unavailable, others): (Vec<_>, Vec<_>) = content
        .citations()
        .into_iter()
        .partition(|citation| lost.contains(citation));
    let groups = [
        ("md.evidence.unavailable", unavailable),
        (
            if checks.is_some() {
                "md.evidence.readable"
            } else {
                "md.evidence.not_checked"
            },
            others,
        ),
    ];
    let line = |(key, citations): (&str, Vec<&Citation>)| {
        page.labelled(
            page.word(key),
            &page.join(citations.iter().map(|it| inline(&it.label()))),
        )
    };
    groups
        .into_iter()
        .filter(|(_, citations)| !citations.is_empty())
        .map(line)
        .collect()
}

fn published(page: &Page, handoff: &PublishedHandoff) -> String {
    let source = handoff.origin.as_ref().and_then(|origin| origin.source.as_ref());
    let revision = source.and_then(|source| page.count("md.revision", ArtifactRef::revision_of(&source.artifact)));
    let from = page.fill(
        "md.from",
        &[(
            "scope",
            &source.map(|source| page.name(&source.scope_id)).unwrap_or_default(),
        )],
    );
    let status = page.locale.term("work_status", handoff.disposition()).into();
    let mut lines = vec![page.labelled(
        &page.noted(&from, revision.into_iter().chain([status])),
        &block(&handoff.objective, "  "),
    )];
    lines.extend(
        handoff
            .next_action
            .as_ref()
            .map(|next| page.labelled(page.word("field.next_action"), &block(next, "    "))),
    );
    lines.join("\n  - ")
}

fn history(page: &mut Page, report: &ScopeReport) {
    let revision = |it: &RevisionSummary| {
        let label = page.noted(
            &format!("r{}", it.revision),
            [page.locale.term("work_status", it.disposition()).into()],
        );
        page.labelled(&label, &inline(&it.objective))
    };
    let earlier = page
        .count("md.earlier", report.revision_count - report.history.len() as i64)
        .filter(|_| !report.history.is_empty());
    page.titled_list(
        4,
        "md.history",
        &report.history.iter().map(revision).chain(earlier).collect::<Vec<_>>(),
    );

    let Some(timeline) = &report.timeline else { return };
    let record = |event: &WorkEvent| {
        let group = [
            (WorkKind::Boundary, "work_status"),
            (WorkKind::Receipt, "transfer_state"),
            (WorkKind::Outcome, "outcome_status"),
        ];
        let group = group.into_iter().find(|(kind, _)| *kind == event.kind());
        let status = group
            .zip(event.status.as_ref())
            .map(|((_, group), status)| page.word(&format!("{group}.{status}")).to_owned());
        let label = page.noted(
            page.locale.term("work_kind", event.kind()),
            status.into_iter().chain(event.receiver.as_deref().map(inline)),
        );
        event
            .summary
            .as_ref()
            .map(|summary| page.labelled(&label, &inline(summary)))
            .unwrap_or(label)
    };
    let earlier = page.count("md.earlier", timeline.record_count - timeline.events.len() as i64);
    page.titled_list(
        4,
        "md.timeline",
        &earlier
            .into_iter()
            .chain(timeline.events.iter().map(record))
            .collect::<Vec<_>>(),
    );
}
