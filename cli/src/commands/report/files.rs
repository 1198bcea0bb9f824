//! Exports: writing one, and comparing two.

use std::path::PathBuf;

use powercontext_model::{Error, Result};
use powercontext_proto::{CompareRequest, Detail, ReportRequest};
use serde_json::json;

use super::{
    document::{Format, show},
    request::{Options, When, locale_tag},
    saved::envelope,
};
use crate::{
    input::io_error,
    output::{Output, line},
    session::Session,
    workspace::replace_file,
};

#[derive(clap::Args)]
pub struct Export {
    /// [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[arg(hide = true, conflicts_with = "output")]
    file: Option<PathBuf>,
    /// [default: json, or markdown for a FILE that ends in .md]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Export a periodic report
    #[arg(long, value_parser = ["week", "month"], required_if_eq("previous", "true"))]
    period: Option<String>,
    #[command(flatten)]
    when: When,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Diff {
    baseline: PathBuf,
    /// [default: the baseline's selection, now]
    end: Option<PathBuf>,
    /// [default: the project's]
    #[arg(long, value_name = "en|zh-CN")]
    locale: Option<String>,
}

pub async fn export(session: &Session<'_>, args: Export) -> Result<Output> {
    let path = args.output.or(args.file).filter(|path| path != "-");
    let extension = path.as_ref().and_then(|path| path.extension());
    let format = match args.format {
        Some(format) => format,
        None if extension.is_some_and(|extension| extension.eq_ignore_ascii_case("md")) => Format::Markdown,
        None => Format::Json,
    };
    let mut request = match &args.period {
        Some(preset) => args.when.request(session, preset, args.options).await?,
        None if args.when.date.is_some() => return Err(Error::invalid("--date", "needs --period")),
        None => args.options.request(session).await?,
    };
    request.download = true;
    let selection = request.selection.clone();
    let document = session.document(request, format).await?;
    let Some(path) = path else { return Ok(show(document)) };
    // A device or a pipe cannot be replaced by renaming.
    let written = if path.exists() && !path.is_file() {
        std::fs::write(&path, &document.body)
    } else {
        replace_file(&path, &document.body)
    };
    written.map_err(|error| io_error("write", &path, error))?;
    let shown = path.display().to_string();
    let details = json!({
        "file": shown, "selection": selection,
        "selection_digest": document.selection_digest, "report_digest": document.report_digest,
    });
    Output::new(format!("Wrote {} ({}).", line(&shown), document.report_digest), details)
}

pub async fn diff(session: &Session<'_>, args: Diff) -> Result<Output> {
    let baseline = envelope(&args.baseline)?;
    let end = match &args.end {
        Some(path) => Some(envelope(path)?),
        None => {
            session.refresh().await;
            let same_selection = ReportRequest {
                selection: baseline.selection.clone(),
                filters: baseline.filters.clone(),
                detail: Some(Detail::Summary.into()),
                include_evidence_checks: Some(false),
                ..Default::default()
            };
            session.report(same_selection).await?.exact_selection
        }
    };
    let request = CompareRequest {
        baseline: Some(baseline),
        end,
        format: Some(Format::of(session).name().into()),
        locale: locale_tag(args.locale.as_deref())?,
        download: false,
    };
    session.api.compare_handoff_reports(request).await.map(show)
}
