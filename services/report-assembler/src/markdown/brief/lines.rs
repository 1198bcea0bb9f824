//! A Scope's one line in the brief: its name, where it stands, and why.

use std::collections::{HashMap, HashSet};

use powercontext_model::{
    clock::DAY,
    text::{clip, visible},
};
use powercontext_proto::{Named, OutcomeStatus, Report, ScopeReport, Standing, WorkEvent, WorkKind};

use crate::{
    assemble::as_of,
    markdown::{
        escape::inline,
        page::Page,
        work::{self, Item},
    },
};

const LONGEST_TEXT: usize = 160;
const LONGEST_TITLE: usize = 80;
/// A date older than this is given with its year.
const SAME_SEASON: i64 = 180 * DAY;

/// Someone's text, short and on one line.
pub fn gist(text: &str) -> String {
    inline(&clip(&visible(text), LONGEST_TEXT))
}

pub struct Writer<'a> {
    page: &'a Page<'a>,
    as_of: i64,
    /// Each Scope's project, if the brief covers several.
    projects: HashMap<&'a str, &'a str>,
}

impl<'a> Writer<'a> {
    pub fn new(page: &'a Page<'a>, report: &'a Report) -> Self {
        let entries = report.exact_selection.iter().flat_map(|envelope| &envelope.entries);
        let mut projects: HashMap<_, _> = entries
            .map(|it| (it.scope_id.as_str(), it.root_scope_id.as_str()))
            .collect();
        if projects.values().collect::<HashSet<_>>().len() == 1 {
            projects.clear();
        }
        Self {
            page,
            as_of: as_of(report.period.as_ref(), report.generated_at),
            projects,
        }
    }

    pub fn line(&self, item: &Item) -> String {
        let page = self.page;
        let mut clauses = vec![self.state(item)];
        let is_under_way = matches!(
            item.report.standing(),
            Standing::Ready | Standing::InProgress | Standing::NotStarted
        );
        if is_under_way && item.is_present() {
            clauses.extend(page.count("brief.commits", item.report.commit_count));
        }
        clauses.extend(page.count("brief.failures", earlier_failures(item.report)));
        let mut line = page.labelled(&self.name(item), &page.join(clauses));
        for sentence in self.reasons(item) {
            if !line.ends_with(['.', '?', '!', '…', '。', '？', '！']) {
                line += page.word("md.stop");
            }
            line.extend([page.word("md.space"), &sentence]);
        }
        line
    }

    /// The title, told from its namesakes by its project, its key or its parent, and never by an id.
    fn name(&self, item: &Item) -> String {
        let names = &self.page.names;
        let title = inline(&clip(&item.scope.title, LONGEST_TITLE));
        let project = self
            .projects
            .get(item.id)
            .filter(|root| **root != item.id)
            .and_then(|root| names.title(root));
        let key = item.report.profile.as_ref().and_then(|profile| profile.key.as_deref());
        let parent = item
            .scope
            .parent_scope_id
            .as_ref()
            .and_then(|parent| names.title(parent));
        match (project, key, parent) {
            (Some(project), ..) => format!("{project} / {title}"),
            _ if !names.has_namesake(item.id) => title,
            (None, Some(key), _) => self.page.noted(&title, [inline(key)]),
            (None, None, Some(parent)) => format!("{parent} / {title}"),
            (None, None, None) => title,
        }
    }

    /// As in "waiting on codex since 4 Jan".
    fn state(&self, item: &Item) -> String {
        let report = item.report;
        let waiting_on = report.waiting_on.as_deref();
        let (state, person) = match report.standing() {
            Standing::Done => ("done", report.author.as_ref().map(|author| author.name.as_str())),
            _ if !item.is_present() => return self.page.word("brief.set_aside").into(),
            Standing::NotStarted | Standing::Unspecified => return self.page.word("brief.begun").into(),
            Standing::Ready => ("ready", waiting_on),
            Standing::InProgress => ("held", waiting_on),
            Standing::Question | Standing::Declined | Standing::InReview | Standing::Blocked => ("waiting", waiting_on),
        };
        let state_alone = match person {
            Some(name) => self
                .page
                .fill(&format!("brief.{state}.who"), &[("name", &inline(name))]),
            None => self.page.word(&format!("brief.{state}")).into(),
        };
        let Some(since) = report.since else { return state_alone };
        let format = if since > self.as_of - SAME_SEASON {
            "brief.date"
        } else {
            "md.date"
        };
        let key = if state == "done" { "brief.on" } else { "brief.since" };
        self.page.fill(
            key,
            &[("state", &state_alone), ("date", &self.page.format_time(since, format))],
        )
    }

    /// The sentences that say why it stands so, or what comes next.
    fn reasons(&self, item: &Item) -> Vec<String> {
        let (page, report) = (self.page, item.report);
        let last_statement = report
            .content
            .as_ref()
            .and_then(|content| content.state.last())
            .map(|it| gist(&it.text));
        let next = item
            .next_action()
            .map(|next| page.labelled(page.word("brief.next"), &gist(next)));
        let answer = |key| {
            let receipt = report.receipt.as_ref()?;
            Some(page.fill(
                key,
                &[
                    ("name", &inline(receipt.answerer()?)),
                    ("text", &gist(receipt.summary())),
                ],
            ))
        };
        let outcome = |key| {
            let outcome = report.outcome.as_ref()?;
            Some(page.fill(
                key,
                &[
                    ("result", &work::result(page, outcome)),
                    ("text", &gist(outcome.summary())),
                ],
            ))
        };
        let sentences = match report.standing() {
            Standing::Done => {
                let summary = report.outcome.as_ref().map(|outcome| gist(outcome.summary()));
                let closing =
                    last_statement.filter(|it| Some(it) != summary.as_ref() && *it != gist(&item.scope.title));
                [outcome("brief.outcome"), closing]
            }
            _ if !item.is_present() => [None, None],
            Standing::Question => [answer("brief.question"), None],
            Standing::Declined => [answer("brief.declined"), None],
            Standing::InReview => [outcome("brief.review"), None],
            Standing::Blocked => [last_statement, next],
            _ if item.is_new_round() => {
                let goal = report.contract.as_ref().map(|contract| gist(contract.summary()));
                [goal.map(|goal| page.labelled(page.word("brief.goal"), &goal)), None]
            }
            _ => [next, None],
        };
        sentences.into_iter().flatten().collect()
    }
}

/// The period's failed attempts, other than the one that the line gives as its result.
fn earlier_failures(report: &ScopeReport) -> i64 {
    let shown = match report.standing() {
        Standing::InReview | Standing::Done => report.outcome.as_ref().map(|outcome| outcome.position),
        _ => None,
    };
    let is_failure =
        |record: &&WorkEvent| record.kind() == WorkKind::Outcome && record.status() == OutcomeStatus::Failed.name();
    report
        .work_records
        .iter()
        .filter(is_failure)
        .filter(|record| Some(record.position) != shown)
        .count() as i64
}
