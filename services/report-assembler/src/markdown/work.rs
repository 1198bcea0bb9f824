//! Where work stands, and the records behind that, in words.

use powercontext_proto::{
    Author, Membership, Named, OutcomeStatus, Presence, Report, Scope, ScopeReport, Standing, WorkEvent, WorkKind,
    WorkStatus,
};

use super::{
    escape::{block, inline},
    page::Page,
};

/// One Scope's part of a report, with its description at hand.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub id: &'a str,
    pub scope: &'a Scope,
    pub report: &'a ScopeReport,
}

impl<'a> Item<'a> {
    pub fn all(report: &'a Report) -> Vec<Self> {
        let item = |report: &'a ScopeReport| {
            let scope = report.scope.as_ref()?;
            Some(Self {
                id: &scope.scope_id,
                scope,
                report,
            })
        };
        report.scopes.iter().filter_map(item).collect()
    }

    /// It has not been archived or moved out, so what it waits on still matters.
    pub fn is_present(&self) -> bool {
        self.report.presence() == Presence::Selected
    }

    /// The Handoff's next action, unless an Outcome or a new contract has overtaken it, or the work is done.
    pub fn next_action(&self) -> Option<&'a str> {
        let is_overtaken = matches!(self.report.standing(), Standing::InReview | Standing::Done) || self.is_new_round();
        if is_overtaken {
            return None;
        }
        self.report.content.as_ref()?.next_text()
    }

    /// A contract has begun the work anew, and no Handoff has followed it.
    pub fn is_new_round(&self) -> bool {
        self.report.standing() == Standing::InProgress && self.report.waiting_on.is_none()
    }

    pub fn needs_a_decision(&self) -> bool {
        matches!(
            self.report.standing(),
            Standing::Question | Standing::Declined | Standing::InReview
        )
    }
}

/// A name, with the host that acted for it. Only a name from a personal token is called verified.
pub fn who(page: &Page, author: &Author) -> String {
    let mut name = inline(&author.name);
    if let Some(agent) = author.agent.as_ref().filter(|agent| **agent != author.name) {
        name = page.fill("md.via", &[("name", &name), ("agent", &inline(agent))]);
    }
    page.noted(&name, author.verified.then(|| page.word("md.verified").into()))
}

/// "Succeeded", "Failed" and so on.
pub fn result(page: &Page, outcome: &WorkEvent) -> &'static str {
    let status = OutcomeStatus::from_name(outcome.status()).unwrap_or(OutcomeStatus::Unknown);
    page.locale.term("outcome_status", status)
}

/// As in "Ready" or "In review (Failed)".
pub fn standing(page: &Page, report: &ScopeReport) -> String {
    if report.standing.is_none() {
        return page.locale.term("work_status", WorkStatus::Unknown).into();
    }
    let mut notes = Vec::new();
    if let (Standing::InReview | Standing::Done, Some(outcome)) = (report.standing(), &report.outcome) {
        notes.push(result(page, outcome).into());
    }
    match report.presence() {
        Presence::Archived => notes.push(page.locale.term("membership", Membership::Archived).into()),
        Presence::Absent => notes.push(page.word("md.absent").into()),
        Presence::Selected | Presence::Unspecified => {}
    }
    page.noted(page.locale.term("standing", report.standing()), notes)
}

/// Whom the work waits on and since when, as far as each is known.
pub fn wait(page: &Page, report: &ScopeReport) -> Vec<String> {
    let key = if report.standing() == Standing::InProgress {
        "md.held_by"
    } else {
        "md.waiting_on"
    };
    let person = report
        .waiting_on
        .as_ref()
        .map(|name| page.fill(key, &[("name", &inline(name))]));
    let since = report
        .since
        .map(|time| page.fill("md.since", &[("time", &page.time(time))]));
    person.into_iter().chain(since).collect()
}

/// As in "4 Scopes (1 blocked, 3 done)". Work that was set aside unfinished is counted apart.
pub fn standing_counts(page: &Page, items: &[Item]) -> String {
    let key = |item: &Item| match item.report.standing {
        None => "unknown",
        Some(_) if !item.is_present() && !matches!(item.report.standing(), Standing::Done | Standing::NotStarted) => {
            "away"
        }
        Some(_) => item.report.standing().name(),
    };
    let parts = Standing::NAMES.iter().chain(&["away", "unknown"]).filter_map(|name| {
        let count = items.iter().filter(|item| key(item) == *name).count();
        page.count(&format!("md.standing.{name}"), count as i64)
    });
    page.noted(&page.locale.count("md.scopes", items.len() as i64), parts)
}

/// Each blocked Scope, with what it is for and what it waits on.
pub fn blockers(page: &Page, items: &[Item]) -> Vec<String> {
    let mut lines = Vec::new();
    for item in items
        .iter()
        .filter(|item| item.is_present() && item.report.standing() == Standing::Blocked)
    {
        let Some(content) = &item.report.content else { continue };
        let name = page.noted(&page.names.plain(item.id), wait(page, item.report));
        let next = content
            .next_text()
            .map(|next| page.labelled(page.word("field.next_action"), &block(next, "    ")));
        lines.push(page.nested(page.labelled(&name, &block(&content.objective, "  ")), next));
    }
    lines
}

/// The questions, refusals and Outcomes that wait for someone, the oldest first.
pub fn waiting(page: &Page, items: &[Item]) -> Vec<String> {
    let mut waiting: Vec<_> = items
        .iter()
        .filter(|item| item.is_present() && item.needs_a_decision())
        .collect();
    waiting.sort_by_key(|item| item.report.since);
    let line = |item: &&Item| {
        let report = item.report;
        let cause = if report.standing() == Standing::InReview {
            &report.outcome
        } else {
            &report.receipt
        };
        let name = page.noted(&page.names.plain(item.id), wait(page, report));
        page.nested(name, cause.as_ref().map(|event| record(page, event, "    ")))
    };
    waiting.iter().map(line).collect()
}

/// As in "Declined (codex, 2027-01-04 09:30): the reason". Its further lines begin with `indent`.
pub fn record(page: &Page, event: &WorkEvent, indent: &str) -> String {
    let label = match event.kind() {
        WorkKind::Receipt => page.word(&format!("transfer_state.{}", event.status())).into(),
        WorkKind::Outcome => page.fill("md.outcome", &[("result", &result(page, event))]),
        kind => page.locale.term("work_kind", kind).to_owned(),
    };
    let person = match (event.answerer(), &event.author) {
        (Some(receiver), Some(author)) if event.kind() == WorkKind::Receipt && receiver != author.name => {
            Some(page.fill(
                "md.recorded_by",
                &[("name", &inline(receiver)), ("author", &who(page, author))],
            ))
        }
        (_, Some(author)) => Some(who(page, author)),
        (receiver, None) => receiver.map(inline),
    };
    let label = page.noted(
        &label,
        person.into_iter().chain(event.recorded_at.map(|time| page.time(time))),
    );
    match &event.summary {
        Some(summary) => page.labelled(&label, &block(summary, indent)),
        None => label,
    }
}
