//! From a report's flags to its request.

use std::path::PathBuf;

use powercontext_model::{Result, words::Locale};
use powercontext_proto::{
    ActivitySource, Detail, PeriodRequest, ReferenceFilter, ReportFilters, ReportRequest, ScopeKind, Standing,
    TimeBasis, WorkStatus,
};

use super::saved;
use crate::{
    input::{choice, named, numbers},
    session::Session,
};

#[derive(clap::Args, Default)]
pub struct Options {
    /// Every project, not only this one
    #[arg(long)]
    all: bool,
    /// [default: the project's]
    #[arg(long, value_name = "en|zh-CN")]
    pub locale: Option<String>,
    /// One screen for an owner: decisions, blockers, what was finished and shipped, what is under way
    #[arg(long, conflicts_with_all = ["detail", "history", "generated_summary"])]
    brief: bool,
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
    #[arg(long, value_parser = choice::<Standing>(), help_heading = "Filters")]
    standing: Vec<String>,
    /// Who made the Handoff or, with none, the contract
    #[arg(long, value_name = "NAME", help_heading = "Filters")]
    author: Vec<String>,
    /// Whom the work waits on
    #[arg(long, value_name = "NAME", help_heading = "Filters")]
    waiting_on: Vec<String>,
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

#[derive(clap::Args, Default)]
pub struct When {
    /// Any day in the period, or the period itself: 2027-01-04, 2027-W01, 2027-01 [default: today]
    #[arg(long)]
    pub date: Option<String>,
    /// The period before that
    #[arg(long)]
    pub previous: bool,
    #[command(flatten)]
    frame: Frame,
}

#[derive(clap::Args, Default)]
pub struct Frame {
    /// An IANA name [default: the project's]
    #[arg(long)]
    timezone: Option<String>,
    /// Take this export as the period's start
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

pub fn locale_tag(typed: Option<&str>) -> Result<Option<String>> {
    typed
        .map(|name| Ok(Locale::typed("locale", name)?.tag().to_owned()))
        .transpose()
}

impl Options {
    /// How a report is shown, as opposed to what it selects.
    pub fn presentation(&self) -> Result<ReportRequest> {
        let reference = |text: &String| {
            let (kind, value) = text
                .split_once('=')
                .map_or((text.as_str(), None), |(kind, value)| (kind, Some(value.to_owned())));
            ReferenceFilter {
                kind: kind.trim().into(),
                value,
            }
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
            standings: numbers::<Standing>("--standing", &self.standing)?,
            authors: self.author.clone(),
            waiting_on: self.waiting_on.clone(),
        };
        let detail = match &self.detail {
            Some(name) => Some(named::<Detail>("detail", name)?),
            None => self.brief.then_some(Detail::Brief),
        };
        Ok(ReportRequest {
            filters: Some(filters).filter(|filters| *filters != ReportFilters::default()),
            include_evidence_checks: Some(!self.no_evidence_checks),
            include_history: self.history,
            include_generated_summary: self.generated_summary,
            detail: detail.map(i32::from),
            locale: locale_tag(self.locale.as_deref())?,
            ..Default::default()
        })
    }

    /// Syncs, and asks for the present.
    pub async fn request(self, session: &Session<'_>) -> Result<ReportRequest> {
        let request = ReportRequest {
            selection: Some(session.selection(self.all).await?),
            ..self.presentation()?
        };
        if !self.no_sync {
            session.refresh().await;
        }
        Ok(request)
    }
}

impl Frame {
    pub async fn request(
        self,
        session: &Session<'_>,
        period: PeriodRequest,
        options: Options,
    ) -> Result<ReportRequest> {
        let baseline_selection = self.baseline.as_deref().map(saved::envelope).transpose()?;
        let request = options.request(session).await?;
        Ok(ReportRequest {
            period: Some(PeriodRequest {
                timezone: self.timezone,
                ..period
            }),
            baseline_selection,
            // A brief does not show the previous period.
            compare_to_previous_period: request.detail() != Detail::Brief,
            ..request
        })
    }
}

impl When {
    pub async fn request(self, session: &Session<'_>, preset: &str, options: Options) -> Result<ReportRequest> {
        let period = PeriodRequest {
            preset: preset.into(),
            start: self.date,
            previous: self.previous,
            ..Default::default()
        };
        self.frame.request(session, period, options).await
    }
}
