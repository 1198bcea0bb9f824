//! What Scopes hold, for statistics.

use std::collections::HashMap;

use powercontext_db::{Row, keys, sql};
use powercontext_model::Result;
use powercontext_proto::{
    ArtifactCounts, Counts, Ratio, ReceiptStatus, ResolveSelectionRequest, ScopeCounts, ScopeIds, Statistics,
    StatisticsRequest, WorkCounts, WorkKind,
};
use powercontext_rpc::call;

use crate::{Service, artifacts::content, heads};

pub async fn statistics(service: &Service, request: StatisticsRequest) -> Result<Statistics> {
    let request = ResolveSelectionRequest::from(request);
    let scopes = call!(service.catalog, resolve_scope_selection(request.clone()))
        .await?
        .items;
    let ScopeCounts { counts } = count(service, scopes[..].into()).await?;
    Ok(Statistics::new(request.selection, scopes, &counts, service.clock.now()))
}

pub async fn count(service: &Service, ScopeIds { scope_ids }: ScopeIds) -> Result<ScopeCounts> {
    service.upgrade_heads().await?;
    let mut connection = service.db.for_reports().read().await?;
    let mut counts: HashMap<String, Counts> = HashMap::new();
    for head in heads::of_scopes(&mut connection, &scope_ids).await? {
        let scope = Counts {
            sources: head.source_count,
            handoff_revisions: head.mark.revision,
            handoff_result_coverage_rate: Some(Ratio {
                numerator: 0,
                denominator: head.mark.revision + head.mark.publication_count,
            }),
            evidence_availability_rate: head.tally.readable_claims,
            seconds_to_acceptance: head.tally.seconds_to_acceptance,
            seconds_to_outcome: head.tally.seconds_to_outcome,
            seconds_to_verified_action: head.tally.seconds_to_verified_action,
            artifacts: Some(ArtifactCounts {
                handoff: head.mark.revision.min(1),
                ..Default::default()
            }),
            work_records: Some(WorkCounts {
                invalid: head.mark.invalid_record_count,
                ..Default::default()
            }),
            ..Default::default()
        };
        counts.insert(head.mark.scope_id, scope);
    }

    let query = sql!(
        "SELECT scope_id, family, COUNT(*) AS total FROM artifact_heads WHERE scope_id IN (?) GROUP BY scope_id, family",
        keys(&scope_ids)
    );
    let add_artifacts = |row: &Row| {
        let artifacts = counts
            .entry(row.text("scope_id")?)
            .or_default()
            .artifacts
            .get_or_insert_default();
        *match row.text("family")?.as_str() {
            content::MEMORY => &mut artifacts.memory,
            content::EXPERIENCE => &mut artifacts.experience,
            content::SKILL => &mut artifacts.skill,
            _ => &mut artifacts.handoff,
        } += row.int("total")?;
        Ok(())
    };
    connection.each(query, add_artifacts).await?;

    let query = sql!(
        "SELECT scope_id, kind, COUNT(*) AS total, COUNT(DISTINCT subject) AS handoffs,
             COUNT(DISTINCT CASE WHEN status = ? THEN subject END) AS questioned,
             COUNT(DISTINCT CASE WHEN committed = 1 THEN subject END) AS exact_handoffs
         FROM work_records WHERE scope_id IN (?) GROUP BY scope_id, kind",
        ReceiptStatus::NeedsClarification as i64,
        keys(&scope_ids)
    );
    let add_records = |row: &Row| {
        let scope = counts.entry(row.text("scope_id")?).or_default();
        let (work, total) = (scope.work_records.get_or_insert_default(), row.int("total")?);
        match WorkKind::try_from(row.int("kind")? as i32) {
            Ok(WorkKind::Contract) => work.contracts = total,
            Ok(WorkKind::Boundary) => work.boundaries = total,
            Ok(WorkKind::Receipt) => {
                work.receipts = total;
                scope.clarification_rate = Some(Ratio {
                    numerator: row.int("questioned")?,
                    denominator: row.int("handoffs")?,
                });
            }
            Ok(WorkKind::Outcome) => {
                work.outcomes = total;
                // An Outcome names a Handoff only by citing an accepted Receipt on it.
                scope.handoff_result_coverage_rate.get_or_insert_default().numerator = row.int("exact_handoffs")?;
            }
            Ok(WorkKind::Unspecified) | Err(_) => {}
        }
        Ok(())
    };
    connection.each(query, add_records).await?;
    Ok(ScopeCounts {
        counts: scope_ids
            .iter()
            .map(|id| counts.remove(id).unwrap_or_default())
            .collect(),
    })
}
