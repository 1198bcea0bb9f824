//! Exports: writing one, checking one, and comparing two.

use std::path::{Path, PathBuf};

use powercontext_model::{Code, Result, digest};
use powercontext_proto::*;
use serde_json::json;

use super::{
    Options, When,
    saved::{envelope, read},
    show,
};
use crate::{
    input::io_error,
    output::{BAD, GOOD, Output, line, paint},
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
    #[arg(long, value_parser = ["json", "markdown"])]
    format: Option<String>,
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
    let is_markdown = path
        .as_ref()
        .and_then(|path| path.extension())
        .is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
    let request = match &args.period {
        Some(preset) => args.when.request(session, preset, args.options).await?,
        None if args.when.date.is_some() => {
            return Err(powercontext_model::Error::invalid("--date", "needs --period"));
        }
        None => args.options.request(session).await?,
    };
    let selection = request.selection.clone();
    let document = session
        .document(request, args.format.map_or(!is_markdown, |format| format == "json"))
        .await?;
    let Some(path) = path else { return Ok(show(document)) };
    let written = if path.exists() && !path.is_file() {
        std::fs::write(&path, &document.body)
    } else {
        replace_file(&path, &document.body)
    };
    written.map_err(|error| io_error("write", &path, error))?;
    let shown = path.display().to_string();
    let details = json!({"file": shown, "selection": selection, "selection_digest": document.selection_digest, "report_digest": document.report_digest});
    Output::new(format!("Wrote {} ({}).", line(&shown), document.report_digest), details)
}

pub async fn diff(session: &Session<'_>, args: Diff) -> Result<Output> {
    let baseline = envelope(&args.baseline)?;
    let end = match &args.end {
        Some(path) => Some(envelope(path)?),
        None => {
            session.refresh().await;
            let (selection, filters) = (baseline.selection.clone(), baseline.filters.clone());
            session
                .report(ReportRequest {
                    selection,
                    filters,
                    detail: Some(Detail::Summary.into()),
                    ..Default::default()
                })
                .await?
                .exact_selection
        }
    };
    let format = Some(if session.global.json { "json" } else { "markdown" }.into());
    let request = CompareRequest {
        baseline: Some(baseline),
        end,
        format,
        locale: args.locale,
        download: false,
    };
    session.api.compare_handoff_reports(request).await.map(show)
}

/// Uses the reference implementation of the digest, not the one that made it.
pub fn verify(path: &Path) -> Result<Output> {
    let mut report = read(path)?;
    if ![Report::SCHEMA, Comparison::SCHEMA].contains(&report["schema"].as_str().unwrap_or_default()) {
        return Err(Code::InvalidRequest.error(format!(
            "{} is not a report of the schema {}.",
            path.display(),
            Report::SCHEMA
        )));
    }
    let claimed = report
        .as_object_mut()
        .and_then(|members| members.shift_remove("report_digest"))
        .unwrap_or_default();
    let mut checks = vec![("report_digest", claimed, digest::of_json(&report)?)];
    if report["schema"] == Report::SCHEMA {
        checks.push((
            "selection_digest",
            report["selection_digest"].clone(),
            digest::of_json(&report["exact_selection"])?,
        ));
    }
    let mut details =
        json!({"valid": checks.iter().all(|(_, claimed, actual)| claimed == actual), "selection": report["selection"]});
    let mut lines = Vec::new();
    for (name, claimed, actual) in checks {
        let verdict = if claimed == actual {
            paint(GOOD, "matches")
        } else {
            paint(BAD, "does not match; the content gives")
        };
        lines.push(format!("{name} {verdict} {actual}"));
        details[name] = json!({"claimed": claimed, "actual": actual});
    }
    lines.push(
        if details["valid"] == true {
            "The file is intact."
        } else {
            "The file has changed since it was exported."
        }
        .into(),
    );
    Ok(Output {
        failed: details["valid"] == false,
        ..Output::new(lines.join("\n"), details)?
    })
}
