//! Comparing two exact selections. Nothing in either moves.

use std::collections::{BTreeMap, BTreeSet};

use powercontext_model::{Error, Result, digest};
use powercontext_proto::*;

use crate::{
    Service,
    changes::{self, Fields, Side},
    document::Output,
    freeze::replay,
    frozen::{Frozen, Row},
    markdown, status,
};

pub async fn document(service: &Service, request: CompareRequest) -> Result<Document> {
    let output = Output::new(request.format.as_deref(), request.locale.as_deref(), request.download)?;
    let read = async |field, envelope: Option<ExactSelection>| {
        let envelope = envelope.unwrap_or_default();
        let digest = digest::of_message(&envelope)?;
        let mut frozen = replay::thaw(service, field, envelope).await?;
        frozen.read_handoffs(service, false, false).await?;
        frozen.read_activity(service, false).await?;
        Ok::<_, Error>((frozen, digest))
    };
    let (start, baseline_selection_digest) = read("baseline", request.baseline).await?;
    let (end, selection_digest) = read("end", request.end).await?;
    let locale = output.locale(&end);
    let summary = |frozen: &Frozen| Some(status::counts(frozen.rows.iter().map(status::work)));
    let comparison = Comparison {
        schema: Comparison::SCHEMA.into(),
        trust: Comparison::TRUST.into(),
        locale: locale.tag().into(),
        format: output.format.into(),
        baseline_selection_digest,
        selection_digest,
        baseline_summary: summary(&start),
        end_summary: summary(&end),
        changes: Some(differences(&start.rows, &end.rows)),
        purged_activity_scope_ids: start
            .purged()
            .chain(end.purged())
            .cloned()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect(),
        report_digest: String::new(),
    };
    let scopes = end.rows.len();
    output.write(
        &comparison,
        "comparison",
        &comparison.selection_digest,
        scopes,
        locale,
        |digest| {
            let described = start
                .rows
                .iter()
                .chain(&end.rows)
                .map(|row| (&row.described.scope, &row.described.profile));
            markdown::comparison(&comparison, described, locale, digest)
        },
    )
}

fn differences(start: &[Row], end: &[Row]) -> Changes {
    let mut pairs: BTreeMap<&str, [Side; 2]> = BTreeMap::new();
    for (index, rows) in [start, end].into_iter().enumerate() {
        rows.iter()
            .for_each(|row| pairs.entry(&row.entry.scope_id).or_insert([Side::ABSENT; 2])[index] = Side::end(row));
    }
    changes::collect(pairs.into_iter().map(|(scope_id, [start, end])| {
        let mut change = changes::between(scope_id, start, end);
        if let (Some(before), Some(after)) = (start.view, end.view) {
            let [first, last] = [start, end].map(|side| side.handoff_ref.map_or(0, |reference| reference.revision));
            change.new_revision_count = (last - first).max(0);
            // Only here are the answers known at both times. A Receipt has no time, so a period cannot place one.
            let mut fields = Fields(change.fields);
            fields.value("transfer_state", [before, after], |view| {
                Some(view.transfer_state().name())
            });
            fields.value("outcome_state", [before, after], |view| {
                Some(view.outcome_state().name())
            });
            change.fields = fields.0;
        }
        change
    }))
}
