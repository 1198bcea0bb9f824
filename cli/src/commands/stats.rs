//! `stats`.

use powercontext_model::Result;
use powercontext_proto::*;

use super::Breadth;
use crate::{
    output::{Output, line, table},
    session::Session,
};

fn row(title: &str, counts: Counts) -> Vec<String> {
    let (artifacts, work) = (
        counts.artifacts.unwrap_or_default(),
        counts.work_records.unwrap_or_default(),
    );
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
    [line(title)]
        .into_iter()
        .chain(numbers.map(|number| number.to_string()))
        .collect()
}

pub async fn run(session: &Session<'_>, args: Breadth) -> Result<Output> {
    let request = StatisticsRequest {
        selection: Some(session.selection(args.all).await?),
        include_archived: args.include_archived,
    };
    let statistics = session.api.get_statistics(request).await?;
    let totals = statistics.totals.unwrap_or_default();
    let header = [
        "SCOPE",
        "SOURCES",
        "HANDOFFS",
        "CONTRACTS",
        "RECEIPTS",
        "OUTCOMES",
        "MEMORIES",
        "EXPERIENCE",
        "SKILLS",
    ]
    .map(String::from)
    .to_vec();
    let scopes = statistics
        .by_scope
        .iter()
        .map(|scope| row(&scope.title, scope.counts.unwrap_or_default()));
    let mut text = table(
        &[header]
            .into_iter()
            .chain(scopes)
            .chain([row("Total", totals)])
            .collect::<Vec<_>>(),
    ) + "\n";
    for (ratio, meaning) in [
        (totals.clarification_rate, "answered Handoffs needed clarification"),
        (
            totals.evidence_availability_rate,
            "Receipts found all evidence readable",
        ),
        (totals.handoff_result_coverage_rate, "accepted Handoffs have an Outcome"),
    ] {
        let Ratio { numerator, denominator } = ratio.unwrap_or_default();
        text += &format!("\n{numerator} of {denominator} {meaning}");
    }
    Output::new(text, statistics)
}
