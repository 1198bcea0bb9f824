//! `handoff-report`: asking for a report, and printing it.

mod activity;
mod document;
mod files;
mod request;
mod saved;
pub mod tool;
mod verify;

use std::path::PathBuf;

use clap::Subcommand;
use powercontext_model::Result;
use powercontext_proto::{PeriodRequest, ReportRequest};

pub use self::document::show;
use self::{
    document::{Format, renamed},
    request::{Frame, Options, When},
};
use super::attach;
use crate::{output::Output, session::Session};

#[derive(Subcommand)]
pub enum Command {
    /// Where every Scope stands now
    #[command(
        after_help = "Examples:\n  powercontext report show\n  powercontext report show --standing blocked --locale en\n  powercontext report show --replay monday.json"
    )]
    Show(Show),
    /// What happened in a week, beside the week before
    #[command(after_help = "Examples:\n  powercontext report weekly\n  powercontext report weekly --previous --brief")]
    Weekly(Periodic),
    /// What happened in a month, beside the month before
    #[command(after_help = "Example:\n  powercontext report monthly --date 2027-01")]
    Monthly(Periodic),
    /// What happened between two times
    #[command(after_help = "Example:\n  powercontext report custom --from 2027-01-04 --to 2027-01-18")]
    Custom(Custom),
    /// Save a report, to verify, replay or compare later
    #[command(after_help = "Example:\n  powercontext report export --output monday.json")]
    Export(files::Export),
    /// Compare an export with another, or with now
    #[command(after_help = "Example:\n  powercontext report diff monday.json friday.json")]
    Diff(files::Diff),
    /// Recheck an export's digests, offline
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
    let start_flag = if matches!(command, Command::Custom(_)) {
        "--from"
    } else {
        "--date"
    };
    let flags = [
        ("period.start", start_flag),
        ("period.end", "--to"),
        ("period.timezone", "--timezone"),
        ("baseline_selection", "--baseline"),
        ("the detail brief", "--brief"),
        ("the detail summary", "--detail summary"),
        ("filters.standings", "--standing"),
    ];
    dispatch(session, command).await.map_err(|error| renamed(error, &flags))
}

async fn dispatch(session: &Session<'_>, command: Command) -> Result<Output> {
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
        Command::Custom(custom) => {
            let period = PeriodRequest {
                preset: "custom".into(),
                start: Some(custom.from),
                end: Some(custom.to),
                ..Default::default()
            };
            custom.frame.request(session, period, custom.options).await?
        }
        Command::Export(args) => return files::export(session, args).await,
        Command::Diff(args) => return files::diff(session, args).await,
        Command::Verify { file } => return verify::run(&file),
        Command::Workspace(Workspace::Detect(part)) => return attach::detect(session, part).await,
        Command::Workspace(Workspace::Attach(args)) => return attach::run(session, args).await,
        Command::Workspace(Workspace::Detach) => return attach::detach(session).await,
        Command::Activity(command) => return activity::run(session, command).await,
    };
    session.document(request, Format::of(session)).await.map(show)
}
