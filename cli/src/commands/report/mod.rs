//! `handoff-report`: asking for a report, and printing it.

mod activity;
mod files;

use std::path::PathBuf;

use clap::Subcommand;
use powercontext_common::{Code, Error, Result};
use powercontext_proto::*;

use super::{attach, init};
use crate::{
    input::{choice, numbers},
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

#[derive(clap::Args, Default)]
pub struct Options {
    /// Every project, not only this one
    #[arg(long)]
    all: bool,
    /// [default: the project's]
    #[arg(long, value_name = "en|zh-CN")]
    pub locale: Option<String>,
    /// summary keeps statuses, counts, objectives and next actions
    #[arg(long, value_parser = choice::<Detail>())]
    pub detail: Option<String>,
    /// Add each Scope's last 20 revisions and its timeline
    #[arg(long)]
    history: bool,
    /// Do not look the evidence up
    #[arg(long)]
    no_evidence_checks: bool,
    /// Add a model's narrative, if the server has one configured
    #[arg(long)]
    generated_summary: bool,
    /// Do not scan Git first
    #[arg(long)]
    no_sync: bool,
    #[arg(long, value_parser = choice::<ScopeKind>(), help_heading = "Filters")]
    kind: Vec<String>,
    #[arg(long, help_heading = "Filters")]
    label: Vec<String>,
    #[arg(long, value_parser = choice::<WorkStatus>(), help_heading = "Filters")]
    disposition: Vec<String>,
    #[arg(long, value_name = "KIND[=VALUE]", help_heading = "Filters")]
    reference: Vec<String>,
    #[arg(long, value_parser = choice::<ActivitySource>(), help_heading = "Filters")]
    source: Vec<String>,
    #[arg(long, value_name = "LABEL", help_heading = "Filters")]
    agent: Vec<String>,
    #[arg(long, value_parser = choice::<TimeBasis>(), help_heading = "Filters")]
    time_basis: Vec<String>,
    #[arg(long, help_heading = "Filters")]
    include_archived: bool,
}

#[derive(clap::Args)]
pub struct Show {
    /// Show exactly what this export showed
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args, Default)]
pub struct When {
    /// Any day in the period [default: today]
    #[arg(long, value_name = "YYYY-MM-DD")]
    pub date: Option<String>,
    /// The period before that
    #[arg(long)]
    pub previous: bool,
    #[command(flatten)]
    frame: Frame,
}

#[derive(clap::Args, Default)]
struct Frame {
    /// An IANA name [default: the project's]
    #[arg(long)]
    timezone: Option<String>,
    /// Take this export as the period's start
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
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
        Command::Show(Show { replay: Some(path), options }) => {
            ReportRequest { exact_selection: Some(files::envelope(&path)?), ..options.presentation()? }
        }
        Command::Weekly(Periodic { when, options }) => when.request(session, "week", options).await?,
        Command::Monthly(Periodic { when, options }) => when.request(session, "month", options).await?,
        Command::Custom(Custom { from, to, frame, options }) => {
            frame
                .request(
                    session,
                    PeriodRequest { preset: "custom".into(), start: Some(from), end: Some(to), timezone: None },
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

impl Options {
    /// How a report is shown, as opposed to what it selects.
    fn presentation(&self) -> Result<ReportRequest> {
        let reference = |text: &String| {
            let (kind, value) =
                text.split_once('=').map_or((text.as_str(), None), |(kind, value)| (kind, Some(value.to_owned())));
            ReferenceFilter { kind: kind.trim().into(), value }
        };
        let filters = ReportFilters {
            kinds: numbers::<ScopeKind>("--kind", &self.kind)?,
            labels: self.label.clone(),
            dispositions: numbers::<WorkStatus>("--disposition", &self.disposition)?,
            external_references: self.reference.iter().map(reference).collect(),
            include_archived: self.include_archived,
            activity_sources: numbers::<ActivitySource>("--source", &self.source)?,
            agent_labels: self.agent.clone(),
            time_bases: numbers::<TimeBasis>("--time-basis", &self.time_basis)?,
        };
        Ok(ReportRequest {
            filters: Some(filters).filter(|filters| *filters != ReportFilters::default()),
            include_evidence_checks: Some(!self.no_evidence_checks),
            include_history: self.history,
            include_generated_summary: self.generated_summary,
            detail: numbers::<Detail>("detail", self.detail.as_slice())?.pop(),
            locale: self.locale.clone(),
            ..Default::default()
        })
    }

    /// Syncs, and asks for the present.
    pub async fn request(self, session: &Session<'_>) -> Result<ReportRequest> {
        let request = ReportRequest { selection: Some(session.selection(self.all).await?), ..self.presentation()? };
        if !self.no_sync {
            session.refresh().await;
        }
        Ok(request)
    }
}

impl Frame {
    async fn request(self, session: &Session<'_>, period: PeriodRequest, options: Options) -> Result<ReportRequest> {
        Ok(ReportRequest {
            period: Some(PeriodRequest { timezone: self.timezone, ..period }),
            baseline_selection: self.baseline.as_deref().map(files::envelope).transpose()?,
            compare_to_previous_period: true,
            ..options.request(session).await?
        })
    }
}

impl When {
    pub async fn request(self, session: &Session<'_>, preset: &str, options: Options) -> Result<ReportRequest> {
        let period = PeriodRequest { preset: preset.into(), start: self.date, ..Default::default() };
        let mut request = self.frame.request(session, period, options).await?;
        if self.previous {
            // Only the server knows the project's zone, and so where the period before begins.
            let probe = ReportRequest {
                selection: request.selection.clone(),
                period: request.period.clone(),
                detail: Some(Detail::Summary.into()),
                ..Default::default()
            };
            let Period { start, timezone, .. } = session.report(probe).await?.period.unwrap_or_default();
            let inside = jiff::Timestamp::from_microsecond(start - 1).map_err(Error::internal)?;
            request.period = Some(PeriodRequest {
                preset: preset.into(),
                start: Some(inside.to_string()),
                end: None,
                timezone: Some(timezone),
            });
        }
        Ok(request)
    }
}

impl Session<'_> {
    /// Records what is new in Git, and the Handoffs that nobody observed. A failure shows as a gap in the report.
    async fn refresh(&self) {
        self.try_sync(None).await;
        self.api.sync_handoff_report_activities(SyncActivitiesRequest::default()).await.ok();
    }

    pub async fn document(&self, mut request: ReportRequest, as_json: bool) -> Result<Document> {
        request.format = Some(if as_json { "json" } else { "markdown" }.into());
        let document = self.api.get_handoff_report(request.clone()).await;
        let start =
            if request.period.as_ref().is_some_and(|period| period.preset == "custom") { "--from" } else { "--date" };
        let in_flags = |error: Error| {
            let flags = [("period.start", start), ("period.end", "--to"), ("period.timezone", "--timezone")];
            Error {
                message: flags.iter().fold(error.message, |text, (field, flag)| text.replace(field, flag)),
                ..error
            }
        };
        let lacks_zone = |error: &Error| {
            error.code == Code::InvalidReportPeriod
                && error.details.as_ref().is_some_and(|it| it["field"] == "period.timezone")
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
        powercontext_common::json::parse("report", &self.document(request, true).await?.body)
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
