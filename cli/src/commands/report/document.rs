//! Fetching a report, and printing it.

use powercontext_model::{Code, Error, Result};
use powercontext_proto::{Document, Report, ReportRequest, SyncActivitiesRequest};

use crate::{
    commands::init,
    output::{self, BOLD, DIM, Output, paint},
    session::Session,
};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Json,
    Markdown,
}

impl Format {
    /// The one that `--json` asks for.
    pub fn of(session: &Session) -> Self {
        if session.global.json {
            Self::Json
        } else {
            Self::Markdown
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Markdown => "markdown",
        }
    }
}

impl Session<'_> {
    /// Records what is new in Git, and the Handoffs that nobody observed. A failure shows as a gap in the report.
    pub(super) async fn refresh(&self) {
        self.try_sync(None).await;
        self.api
            .sync_handoff_report_activities(SyncActivitiesRequest::default())
            .await
            .ok();
    }

    pub(super) async fn document(&self, mut request: ReportRequest, format: Format) -> Result<Document> {
        request.format = Some(format.name().into());
        let document = self.api.get_handoff_report(request.clone()).await;
        if let Some(period) = &mut request.period
            && period.timezone.is_none()
            && document.as_ref().is_err_and(lacks_zone)
        {
            // The Scopes share no zone. The user's own is the natural one, and the report names it.
            period.timezone = Some(init::own_timezone());
            return self.api.get_handoff_report(request).await;
        }
        document
    }

    pub async fn report(&self, request: ReportRequest) -> Result<Report> {
        // A newer server's report may have fields that this release does not know.
        let report = serde_json::from_slice(&self.document(request, Format::Json).await?.body);
        report.map_err(|error| Code::ServiceUnavailable.error(format!("This release cannot read the report: {error}.")))
    }
}

fn lacks_zone(error: &Error) -> bool {
    let is_about_zone = error
        .details
        .as_ref()
        .is_some_and(|details| details["field"] == "period.timezone");
    error.code == Code::InvalidReportPeriod && is_about_zone
}

/// The same error, naming a caller's own flags or arguments in place of the request's fields.
pub fn renamed(mut error: Error, names: &[(&str, &str)]) -> Error {
    for (field, name) in names {
        error.message = error.message.replace(field, name);
    }
    error
}

/// The document as it is. On a terminal its headings stand out, and its front matter steps back.
pub fn show(document: Document) -> Output {
    let text = String::from_utf8_lossy(&document.body);
    if document.format == Format::Json.name() {
        return Output::raw(output::safe_json(&text));
    }
    let front_matter_end = match text.find("\n\n") {
        Some(end) if text.starts_with("---") => end,
        _ => 0,
    };
    let (front_matter, body) = text.split_at(front_matter_end);
    let mut shown = paint(DIM, front_matter);
    for line in body.lines() {
        if line.starts_with('#') {
            shown += &paint(BOLD, line);
        } else {
            shown += line;
        }
        shown.push('\n');
    }
    Output::raw(shown)
}
