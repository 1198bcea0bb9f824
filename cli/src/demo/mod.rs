//! `demo`: a sample project in a throw-away folder, made through the same operations that any client has.

mod steps;
mod story;
#[cfg(test)]
mod tests;

use std::time::Duration;

use powercontext_model::{Clock, Result, clock::DAY};
use powercontext_proto::{Detail, PeriodRequest, Report, ReportRequest, ScopeSelection};
use powercontext_rpc::edge::{Guard, Limit, Limits, Server, Tokens};

use crate::{
    commands::{init, report},
    hosting,
    input::io_error,
    output::{self, Output},
    server,
};

#[derive(clap::Args)]
pub struct Args {
    /// The dashboard's port [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// The report's language [default: yours]
    #[arg(long, value_name = "en|zh-CN")]
    locale: Option<String>,
    /// Print the week's brief, or with --json its full report, and exit
    #[arg(long)]
    no_serve: bool,
}

pub async fn run(args: Args, as_json: bool) -> Result<Output> {
    let home = tempfile::Builder::new()
        .prefix("powercontext-demo-")
        .tempdir()
        .map_err(|error| io_error("write to", &std::env::temp_dir(), error))?;
    let clock = Clock::default();
    let hosted = hosting::host(hosting::Plan::embedded(home.path(), clock.clone()))?;
    let api = hosted.api()?;
    let (timezone, locale) = (init::own_timezone(), init::locale_of(args.locale).tag());
    let weekly = |selection, time: i64| ReportRequest {
        selection,
        period: Some(PeriodRequest {
            previous: false,
            preset: "week".into(),
            start: jiff::Timestamp::from_microsecond(time)
                .ok()
                .map(|time| time.to_string()),
            end: None,
            timezone: Some(timezone.clone()),
        }),
        compare_to_previous_period: as_json,
        detail: (!as_json).then_some(Detail::Brief.into()),
        format: Some(if as_json { "json" } else { "markdown" }.into()),
        ..Default::default()
    };
    let now = clock.now();
    let empty = api
        .get_handoff_report(ReportRequest {
            format: Some("json".into()),
            ..weekly(None, now)
        })
        .await?;
    let start = powercontext_model::json::parse::<Report>("report", &empty.body)?
        .period
        .unwrap_or_default()
        .start;
    // A week that has only just begun has no room for the story, so it is told of the one before.
    let week = if now - start > 2 * DAY {
        start..now
    } else {
        start - 7 * DAY + DAY / 12..start - DAY
    };
    let root = story::tell(&api, &clock, week.clone(), locale, &timezone).await?;

    let document = api
        .get_handoff_report(weekly(Some(ScopeSelection::subtree(&root)), week.start))
        .await?;
    if args.no_serve {
        return Ok(report::show(document));
    }
    output::print(&(report::show(document).text + "\n")).ok();
    anstream::eprintln!("The dashboard is at the address below. Ctrl-C stops it, and deletes the sample.");
    let (host, limit) = ("127.0.0.1", || Limit::new(64, Duration::from_secs(30)));
    let current = server::token::in_place_of_user_check(home.path())?;
    let guard = Guard::new(
        host,
        Tokens {
            current,
            ..Default::default()
        },
        Vec::new(),
    )?;
    let limits = Limits {
        requests: limit(),
        reports: limit(),
    };
    server::serve(
        Server {
            host: host.into(),
            port: args.port,
            tls: None,
            guard,
            limits: limits.into(),
            idle_timeout: Duration::from_secs(30),
            drain_delay: Duration::ZERO,
        },
        hosted,
    )
    .await?;
    Ok(Output::default())
}
