//! The `report` tool of the stdio MCP server.

use clap::ValueEnum;
use powercontext_gateway::mcp::fit;
use powercontext_model::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    document::{Format, renamed, show},
    request::{Options, When},
};
use crate::{output::Output, session::Session};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    #[schemars(extend("enum" = ["now", "week", "month"]))]
    period: Option<String>,
    /// Any day in the period
    date: Option<String>,
    /// The period before that
    #[serde(default)]
    previous: bool,
    #[schemars(extend("enum" = ["full", "summary", "brief"]))]
    detail: Option<String>,
    #[schemars(extend("enum" = ["markdown", "json"]))]
    format: Option<String>,
    #[schemars(extend("enum" = ["en", "zh-CN"]))]
    locale: Option<String>,
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let format = match &args.format {
        Some(name) => Format::from_str(name, true).map_err(|_| Error::invalid("format", "must be markdown or json"))?,
        None => Format::Markdown,
    };
    let mut options = Options::default();
    options.locale = args.locale;
    options.detail = args.detail;
    let mut when = When::default();
    when.date = args.date;
    when.previous = args.previous;
    let request = match args.period.as_deref().unwrap_or("now").to_lowercase().as_str() {
        "now" if when.date.is_some() || when.previous => {
            return Err(Error::invalid("period", "must be week or month with date or previous"));
        }
        "now" => options.request(session).await?,
        "week" | "weekly" => when.request(session, "week", options).await?,
        "month" | "monthly" => when.request(session, "month", options).await?,
        _ => return Err(Error::invalid("period", "must be now, week or month")),
    };
    let document = session.document(request, format).await;
    let output = show(document.map_err(|error| renamed(error, &[("period.start", "date")]))?);
    // Markdown can be cut to fit a host's limit. JSON would no longer parse.
    if format == Format::Json && output.text.len() > fit::RESULT_BYTES {
        let advice =
            "As JSON, this report is too large for a tool. Ask for markdown, or for the detail summary or brief.";
        return Err(Code::HandoffReportTooLarge.error(advice));
    }
    Ok(output)
}
