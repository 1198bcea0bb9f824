//! `status` and `inbox`: open work, most urgent first.

use std::time::Duration;

use powercontext_model::{Result, text::clip};
use powercontext_proto::{ListWorkRequest, WorkItem, WorkList};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::{Instant, sleep};

use super::words;
use crate::{
    output::{self, DIM, Output, line, paint, table},
    session::{Interface, Session},
};

/// Nobody reads more lines than this, and the most urgent come first.
const SHOWN: i64 = 100;
const PAGE_SIZE: i64 = 1000;
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Codex gives up on a tool after a minute.
const LONGEST_TOOL_WAIT: Duration = Duration::from_secs(50);

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {
    /// Every project, not only this one
    #[arg(long)]
    #[serde(skip)]
    all: bool,
    /// How many lines to show, up to 1,000 [default: 100, or everything with --json]
    #[arg(long, value_name = "N")]
    #[serde(skip)]
    limit: Option<i64>,
}

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inbox {
    /// Wait until something does
    #[arg(long)]
    #[serde(default)]
    wait: bool,
}

pub async fn status(session: &Session<'_>, args: Status) -> Result<Output> {
    let request = ListWorkRequest {
        selection: Some(session.selection(args.all).await?),
        ..Default::default()
    };
    let limit = args.limit.or((!session.global.json).then_some(SHOWN));
    let list = match limit {
        Some(_) => session.api.list_work(ListWorkRequest { limit, ..request }).await?,
        None => all_pages(session, request).await?,
    };
    show(session, list, "There is no open work.")
}

pub async fn inbox(session: &Session<'_>, args: Inbox) -> Result<Output> {
    let name = session.own_name().await?;
    let request = ListWorkRequest {
        waiting_on: Some(name.clone()),
        ..Default::default()
    };
    let deadline = session.word(None, Some(Instant::now() + LONGEST_TOOL_WAIT));
    let mut list = all_pages(session, request.clone()).await?;
    let mut outage = None;
    while args.wait && list.items.is_empty() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        sleep(POLL_INTERVAL).await;
        match all_pages(session, request.clone()).await {
            Ok(now) => (list, outage) = (now, None),
            // A wait outlasts a server's restart.
            Err(error) if error.is_transient() => {
                if outage.is_none() {
                    output::warn(format!("Still waiting, although the last look failed. {error}"));
                }
                outage = Some(error);
            }
            Err(error) => return Err(error),
        }
    }
    match outage {
        Some(error) => Err(error),
        None => show(session, list, &format!("Nothing waits on {}.", words::quoted(&name))),
    }
}

async fn all_pages(session: &Session<'_>, mut request: ListWorkRequest) -> Result<WorkList> {
    request.limit = Some(PAGE_SIZE);
    let mut list = session.api.list_work(request.clone()).await?;
    while let Some(cursor) = list.next_cursor.take() {
        request.cursor = Some(cursor);
        let page = session.api.list_work(request.clone()).await?;
        list.items.extend(page.items);
        list.next_cursor = page.next_cursor;
    }
    Ok(list)
}

fn show(session: &Session<'_>, list: WorkList, when_empty: &str) -> Result<Output> {
    let mut text = if list.items.is_empty() {
        when_empty.into()
    } else if session.caller.interface == Interface::Tools {
        let lines: Vec<_> = list
            .items
            .iter()
            .map(|item| format!("> - {}", line(&sentence(item))))
            .collect();
        format!(
            "Open work, most urgent first. `switch_scope` joins one.\n{}",
            lines.join("\n")
        )
    } else {
        let counts = list.counts.iter().filter(|it| it.count > 0);
        let counts: Vec<_> = counts
            .map(|it| format!("{} {}", it.count, words::spaced(it.standing())))
            .collect();
        format!("{}\n\n{}", rows(&list.items), paint(DIM, counts.join(", ")))
    };
    if list.next_cursor.is_some() {
        let (shown, total) = (list.items.len(), list.counts.iter().map(|it| it.count).sum::<i64>());
        let advice = session.word(" `--limit N` shows more, and `--scope` one part.", "");
        text += &format!("\nThese are the {shown} most urgent of {total}.{advice}");
    }
    Output::new(text, list)
}

fn rows(items: &[WorkItem]) -> String {
    let project = |item: &WorkItem| item.path.first().map_or(&item.title, |top| &top.title).clone();
    let has_several_projects = items.iter().any(|item| project(item) != project(&items[0]));
    let mut rows = vec![
        ["STANDING", "FOR", "WAITING ON", "KEY", "TITLE", "WHY"]
            .map(String::from)
            .to_vec(),
    ];
    for item in items {
        let mut title = clip(&line(&item.title), 40);
        if has_several_projects && !item.path.is_empty() {
            title = format!("{} / {title}", clip(&line(&project(item)), 17));
        }
        rows.push(vec![
            standing(item),
            item.since.map_or("-".into(), words::age),
            item.waiting_on.as_deref().map_or("-".into(), line),
            line(handle(item)),
            title,
            clip(&line(item.reason()), 80),
        ]);
    }
    table(&rows)
}

/// What `--scope` takes.
fn handle(item: &WorkItem) -> &str {
    item.key.as_deref().unwrap_or(&item.scope_id)
}

fn standing(item: &WorkItem) -> String {
    match &item.outcome {
        Some(outcome) => format!("{} ({outcome})", words::spaced(item.standing())),
        None => words::spaced(item.standing()),
    }
}

/// One item in one line. It holds users' text.
pub(super) fn sentence(item: &WorkItem) -> String {
    let mut text = format!("{}: {}, {}", handle(item), clip(&item.title, 80), standing(item));
    if let Some(since) = item.since {
        text += &format!(" for {}", words::age(since));
    }
    if let Some(name) = &item.waiting_on {
        text += &format!(", waiting on {}", clip(name, 64));
    }
    if let Some(reason) = &item.reason {
        text += &format!(". {}", clip(reason, 120));
    }
    text.replace('\n', " ")
}
