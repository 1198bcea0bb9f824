//! `handoff-report activity`.

use clap::Subcommand;
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use powercontext_model::{Code, Error, Result, ids};
use powercontext_proto::{
    ActivityEvent, ActivitySource, AdapterKind, Agent, Check, ListActivitiesRequest, Named, PurgeActivitiesRequest,
    SyncActivitiesRequest, TimeBasis,
};
use serde_json::json;

use crate::{
    input::{choice, named, numbers},
    output::{Output, line, name, plural, table},
    session::Session,
};

#[derive(Subcommand)]
pub enum Command {
    /// Scan this clone and its worktrees, and look for Handoffs that nobody observed
    Sync,
    /// Allow the Git adapter to scan this clone, with all of its worktrees
    Authorize {
        /// Forbid it
        #[arg(long)]
        revoke: bool,
    },
    /// List one Scope's events, in the order that they were recorded
    List(List),
    /// Record an event by hand
    #[command(
        after_help = "Example:\n  powercontext report activity record --title \"Design review\" --at 2027-01-05T14:00"
    )]
    Record(Record),
    /// Delete one Scope's events that were recorded before a time. No later scan brings them back
    Purge {
        /// A date or a time
        #[arg(long, value_name = "TIME")]
        before: String,
    },
}

#[derive(clap::Args)]
pub struct List {
    #[arg(long, value_parser = choice::<ActivitySource>())]
    source: Vec<String>,
    #[arg(long, value_parser = choice::<TimeBasis>())]
    time_basis: Vec<String>,
    /// A date or a time
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// A date or a time, which is not included
    #[arg(long, value_name = "TIME")]
    to: Option<String>,
    /// 1 to 100
    #[arg(long, default_value_t = 100)]
    limit: i64,
    /// Where the last page ended
    #[arg(long, allow_hyphen_values = true)]
    cursor: Option<String>,
}

#[derive(clap::Args)]
pub struct Record {
    #[arg(long)]
    title: String,
    #[arg(long)]
    summary: Option<String>,
    #[arg(long, default_value = "other", value_parser = ["other", "coding-session"])]
    source: String,
    /// When it happened [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Who did it
    #[arg(long, value_name = "LABEL")]
    agent: Option<String>,
    /// Your own id for it, so that a repeat records nothing new
    #[arg(long)]
    id: Option<String>,
}

/// A time with no offset is the user's own.
fn instant(flag: &str, text: &str) -> Result<i64> {
    let time = text
        .trim()
        .parse::<Timestamp>()
        .or_else(|_| TimeZone::system().to_timestamp(text.trim().parse::<DateTime>()?));
    time.map(Timestamp::as_microsecond)
        .map_err(|_| Error::invalid(flag, "must be a date or a time, such as 2027-01-04 or 2027-01-04T09:00"))
}

pub async fn run(session: &Session<'_>, command: Command) -> Result<Output> {
    match command {
        Command::Sync => sync(session).await,
        Command::Authorize { revoke } => {
            let binding = session.attachment().await?.ok_or_else(|| session.unbound())?;
            let (adapter, scope) = (
                session.authorize(&binding, AdapterKind::Git, !revoke).await?,
                session.get(&binding.scope_id).await?,
            );
            let text = format!(
                "The Git adapter {} scan this clone for {}.",
                if revoke { "may not" } else { "may" },
                name(&scope)
            );
            Output::about(&scope, text, json!({"adapter": adapter}))
        }
        Command::List(args) => list(session, args).await,
        Command::Record(args) => record(session, args).await,
        Command::Purge { before } => {
            let (observed_before, scope) = (instant("--before", &before)?, session.scope().await?);
            let purged = session
                .api
                .purge_handoff_report_activities(PurgeActivitiesRequest {
                    scope_id: scope.scope_id.clone(),
                    observed_before,
                })
                .await?;
            Output::about(
                &scope,
                format!("Deleted {} of {}.", plural(purged.deleted_count, "event"), name(&scope)),
                purged,
            )
        }
    }
}

async fn sync(session: &Session<'_>) -> Result<Output> {
    let binding = session.attachment().await?;
    let scope = match &binding {
        Some(binding) => session.get(&binding.scope_id).await?,
        None => session.scope().await?,
    };
    let mut recorded = 0;
    if let Some(binding) = binding
        && session.workspace().is_ok_and(|workspace| workspace.has_git())
    {
        let advice =
            "The Git adapter is not authorized for this checkout. Run `powercontext report activity authorize`.";
        recorded = session
            .sync(session.workspace()?, &binding)
            .await?
            .ok_or_else(|| Code::ActivityPermissionRequired.error(advice))?
            .recorded;
    }
    let mut synced = session
        .api
        .sync_handoff_report_activities(SyncActivitiesRequest {
            scope_id: Some(scope.scope_id.clone()),
            source: None,
        })
        .await?;
    synced.recorded += recorded;
    Output::about(
        &scope,
        format!(
            "Recorded {} for {}.",
            plural(synced.recorded, "new event"),
            name(&scope)
        ),
        synced,
    )
}

async fn list(session: &Session<'_>, args: List) -> Result<Output> {
    let scope = session.scope().await?;
    let request = ListActivitiesRequest {
        scope_id: scope.scope_id.clone(),
        sources: numbers::<ActivitySource>("--source", &args.source)?,
        period_start: args.from.map(|text| instant("--from", &text)).transpose()?,
        period_end: args.to.map(|text| instant("--to", &text)).transpose()?,
        limit: Some(args.limit),
        cursor: args.cursor,
        time_bases: numbers::<TimeBasis>("--time-basis", &args.time_basis)?,
    };
    let page = session.api.list_handoff_report_activities(request).await?;
    let row = |event: &ActivityEvent| {
        let time = event
            .occurred_at
            .or(event.observed_at)
            .and_then(|time| Timestamp::from_microsecond(time).ok());
        let time = time.map(|time| {
            TimeZone::system()
                .to_datetime(time)
                .strftime("%Y-%m-%d %H:%M")
                .to_string()
        });
        let assigned = if event.assigned == Some(false) { "no" } else { "yes" };
        vec![
            time.unwrap_or_default(),
            event.time_basis().name().into(),
            event.source().name().into(),
            assigned.into(),
            line(event.title()),
        ]
    };
    let header = ["TIME", "BASIS", "SOURCE", "ASSIGNED", "TITLE"]
        .map(String::from)
        .to_vec();
    let mut text = format!("{} in {}", plural(page.items.len(), "event"), name(&scope));
    if !page.items.is_empty() {
        text += &format!(
            "\n{}",
            table(
                &[header]
                    .into_iter()
                    .chain(page.items.iter().map(row))
                    .collect::<Vec<_>>()
            )
        );
    }
    text.extend(
        page.next_cursor
            .as_ref()
            .map(|cursor| format!("\nFor more, add --cursor {}", line(cursor))),
    );
    Output::about(&scope, text, page)
}

async fn record(session: &Session<'_>, args: Record) -> Result<Output> {
    let (occurred_at, scope) = (
        args.at.map(|text| instant("--at", &text)).transpose()?,
        session.scope().await?,
    );
    let mut event = ActivityEvent {
        scope_id: scope.scope_id.clone(),
        source: named::<ActivitySource>("--source", &args.source)?.into(),
        source_event_id: args.id.unwrap_or_else(|| ids::hex("manual:")),
        time_basis: if occurred_at.is_some() {
            TimeBasis::SourceReported
        } else {
            TimeBasis::HostObserved
        }
        .into(),
        occurred_at,
        title: Some(args.title),
        summary: args.summary,
        agent: args.agent.map(|label| Agent {
            provider: None,
            label: Some(label),
        }),
        ..Default::default()
    };
    event.check()?;
    let recorded = session.api.record_handoff_report_activity(event).await?;
    Output::about(&scope, format!("Recorded an event in {}.", name(&scope)), recorded)
}
