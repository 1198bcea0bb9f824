//! `stats`: how many records each Scope holds, and how well Handoffs are picked up.

use jiff::SignedDuration;
use powercontext_model::Result;
use powercontext_proto::{Counts, Ratio, StatisticsRequest};

use super::Breadth;
use crate::{
    output::{Output, line, plural, table},
    session::Session,
};

const HEADER: [&str; 9] = [
    "SCOPE",
    "SOURCES",
    "HANDOFFS",
    "CONTRACTS",
    "RECEIPTS",
    "OUTCOMES",
    "MEMORIES",
    "EXPERIENCE",
    "SKILLS",
];

/// Counts that are absent are zero.
fn row(title: &str, counts: Option<Counts>) -> Vec<String> {
    let counts = counts.unwrap_or_default();
    let artifacts = counts.artifacts.unwrap_or_default();
    let work = counts.work_records.unwrap_or_default();
    let numbers = [
        counts.sources,
        counts.handoff_revisions,
        work.contracts,
        work.receipts,
        work.outcomes,
        artifacts.memory,
        artifacts.experience,
        artifacts.skill,
    ];
    let mut row = vec![line(title)];
    row.extend(numbers.map(|number| number.to_string()));
    row
}

pub async fn run(session: &Session<'_>, args: Breadth) -> Result<Output> {
    let request = StatisticsRequest {
        selection: Some(session.selection(args.all).await?),
        include_archived: args.include_archived,
    };
    let statistics = session.api.get_statistics(request).await?;
    let mut rows = vec![HEADER.map(String::from).to_vec()];
    rows.extend(statistics.by_scope.iter().map(|scope| row(&scope.title, scope.counts)));
    rows.push(row("Total", statistics.totals));
    let mut text = table(&rows) + "\n";
    if let Some(totals) = &statistics.totals {
        text += &rates(totals);
    }
    Output::new(text, statistics)
}

fn rates(totals: &Counts) -> String {
    let mut text = String::new();
    for (ratio, meaning) in [
        (totals.clarification_rate, "answered Handoffs needed clarification"),
        (
            totals.evidence_availability_rate,
            "claims in answered Handoffs had readable evidence",
        ),
        (totals.handoff_result_coverage_rate, "Handoffs have an Outcome"),
    ] {
        if let Some(Ratio { numerator, denominator }) = ratio {
            text += &format!("\n{numerator} of {denominator} {meaning}");
        }
    }
    for (seconds, event) in [
        (totals.seconds_to_acceptance, "its acceptance"),
        (totals.seconds_to_outcome, "its Outcome"),
    ] {
        if let Some(Ratio {
            numerator,
            denominator: count @ 1..,
        }) = seconds
        {
            let mean = SignedDuration::from_secs(numerator / count);
            text += &format!(
                "\n{mean:#} on average from a Handoff to {event}, over {}",
                plural(count, "Handoff")
            );
        }
    }
    text
}
