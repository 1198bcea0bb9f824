//! `handoff-report`: asking for a report, and printing it.

mod activity;
mod files;
mod request;
mod saved;

use std::path::PathBuf;

use clap::Subcommand;
use powercontext_model::{Code, Error, Result};
use powercontext_proto::*;

use self::request::Frame;
pub use self::request::{Options, When};
use super::{attach, init};
use crate::{
    output::{self, BOLD, DIM, Output, paint},
    session::Session,
};

#[derive(Subcommand)]
pub enum Command {
    /// Where every Scope stands now
    #[command(
        after_help = "Examples:\n  powercontext report show\n  powercontext report show --disposition blocked --locale en\n  powercontext report show --replay monday.json"
    )]
    Show(Show),
    /// What happened in a week, beside the week before
    #[command(
        after_help = "Examples:\n  powercontext report weekly\n  powercontext report weekly --previous > last-week.md"
    )]
    Weekly(Periodic),
    /// What happened in a month, beside the month before
    #[command(after_help = "Example:\n  powercontext report monthly --date 2027-01-15")]
    Monthly(Periodic),
    /// What happened between two times
    #[command(after_help = "Example:\n  powercontext report custom --from 2027-01-04 --to 2027-01-18")]
    Custom(Custom),
    /// Save a report as JSON, to verify, replay or compare later
    #[command(after_help = "Example:\n  powercontext report export --output monday.json")]
    Export(files::Export),
    /// Compare an export with another, or with now
    #[command(after_help = "Example:\n  powercontext report diff monday.json friday.json")]
    Diff(files::Diff),
    /// Recheck a JSON export's digests, offline
    Verify { file: PathBuf },
    /// Which project this checkout belongs to
    #[command(subcommand)]
    Workspace(Workspace),
    /// Observed events: Git commits, sessions and others
    #[command(subcommand)]
    Activity(activity::Command),
}

#[derive(Subcommand)]
pub enum Workspace {
    /// List the projects that this checkout may belong to. Writes nothing
    Detect(attach::Part),
    /// Join a known project
    Attach(attach::Args),
    /// Leave the project. Nothing is deleted
    Detach,
}

#[derive(clap::Args)]
pub struct Show {
    /// Show exactly what this export showed
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Periodic {
    #[command(flatten)]
    when: When,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Custom {
    /// A date or a time
    #[arg(long)]
    from: String,
    /// A date or a time, which is not included
    #[arg(long)]
    to: String,
    #[command(flatten)]
    frame: Frame,
    #[command(flatten)]
    options: Options,
}

pub async fn run(session: &Session<'_>, command: Command) -> Result<Output> {
    let request = match command {
        Command::Show(Show { replay: None, options }) => options.request(session).await?,
        Command::Show(Show {
            replay: Some(path),
            options,
        }) => ReportRequest {
            exact_selection: Some(saved::envelope(&path)?),
            ..options.presentation()?
        },
        Command::Weekly(Periodic { when, options }) => when.request(session, "week", options).await?,
        Command::Monthly(Periodic { when, options }) => when.request(session, "month", options).await?,
        Command::Custom(Custom {
            from,
            to,
            frame,
            options,
        }) => {
            frame
                .request(
                    session,
                    PeriodRequest {
                        preset: "custom".into(),
                        start: Some(from),
                        end: Some(to),
                        ..Default::default()
                    },
                    options,
                )
                .await?
        }
        Command::Export(args) => return files::export(session, args).await,
        Command::Diff(args) => return files::diff(session, args).await,
        Command::Verify { file } => return files::verify(&file),
        Command::Workspace(Workspace::Detect(part)) => return attach::detect(session, part).await,
        Command::Workspace(Workspace::Attach(args)) => return attach::run(session, args).await,
        Command::Workspace(Workspace::Detach) => return attach::detach(session).await,
        Command::Activity(command) => return activity::run(session, command).await,
    };
    Ok(show(session.document(request, session.global.json).await?))
}

impl Session<'_> {
    /// Records what is new in Git, and the Handoffs that nobody observed. A failure shows as a gap in the report.
    async fn refresh(&self) {
        self.try_sync(None).await;
        self.api
            .sync_handoff_report_activities(SyncActivitiesRequest::default())
            .await
            .ok();
    }

    pub async fn document(&self, mut request: ReportRequest, as_json: bool) -> Result<Document> {
        request.format = Some(if as_json { "json" } else { "markdown" }.into());
        let document = self.api.get_handoff_report(request.clone()).await;
        let start = if request.period.as_ref().is_some_and(|period| period.preset == "custom") {
            "--from"
        } else {
            "--date"
        };
        let in_flags = |error: Error| {
            let flags = [
                ("period.start", start),
                ("period.end", "--to"),
                ("period.timezone", "--timezone"),
            ];
            Error {
                message: flags
                    .iter()
                    .fold(error.message, |text, (field, flag)| text.replace(field, flag)),
                ..error
            }
        };
        let lacks_zone = |error: &Error| {
            error.code == Code::InvalidReportPeriod
                && error
                    .details
                    .as_ref()
                    .is_some_and(|it| it["field"] == "period.timezone")
        };
        match request
            .period
            .as_mut()
            .filter(|period| period.timezone.is_none() && document.as_ref().is_err_and(lacks_zone))
        {
            // The Scopes share no zone. The user's own is the natural one, and the report names it.
            Some(period) => period.timezone = Some(init::own_timezone()),
            None => return document.map_err(in_flags),
        }
        self.api.get_handoff_report(request).await.map_err(in_flags)
    }

    pub async fn report(&self, request: ReportRequest) -> Result<Report> {
        powercontext_model::json::parse("report", &self.document(request, true).await?.body)
    }
}

/// The document as it is. On a terminal its headings stand out, and its front matter steps back.
pub fn show(document: Document) -> Output {
    let text = String::from_utf8_lossy(&document.body);
    if document.format == "json" {
        return Output::raw(output::safe_json(&text));
    }
    let (front, body) = text.split_at(text.find("\n\n").unwrap_or(0));
    let line = |line: &str| if line.starts_with('#') { paint(BOLD, line) } else { line.to_owned() } + "\n";
    Output::raw(paint(DIM, front) + &body.lines().map(line).collect::<String>())
}
