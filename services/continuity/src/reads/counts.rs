//! What Scopes hold, for statistics.

use std::collections::HashMap;

use powercontext_db::{Row, keys, sql};
use powercontext_model::Result;
use powercontext_proto::*;

use crate::{Service, artifacts::content};

pub async fn count(service: &Service, ScopeIds { scope_ids }: ScopeIds) -> Result<ScopeCounts> {
    let mut connection = service.db.for_reports().read().await?;
    let mut counts: HashMap<String, Counts> = HashMap::new();
    for head in super::heads(&mut connection, scope_ids.iter()).await? {
        let scope = Counts {
            sources: head.source_count,
            handoff_revisions: head.mark.revision,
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
        "SELECT scope_id, kind, COUNT(*) AS total, COUNT(DISTINCT subject) AS subjects,
             COUNT(CASE WHEN available = 1 THEN 1 END) AS available,
             COUNT(DISTINCT CASE WHEN status = ? THEN subject END) AS questioned,
             COUNT(DISTINCT CASE WHEN committed = 1 AND status IN (0, ?) THEN subject END) AS accepted
         FROM work_records WHERE scope_id IN (?) GROUP BY scope_id, kind",
        ReceiptStatus::NeedsClarification as i64,
        ReceiptStatus::Accepted as i64,
        keys(&scope_ids)
    );
    let add_records = |row: &Row| {
        let scope = counts.entry(row.text("scope_id")?).or_default();
        let (records, subjects, available, questioned, accepted) = (
            row.int("total")?,
            row.int("subjects")?,
            row.int("available")?,
            row.int("questioned")?,
            row.int("accepted")?,
        );
        let (work, coverage) = (
            scope.work_records.get_or_insert_default(),
            scope.handoff_result_coverage_rate.get_or_insert_default(),
        );
        match WorkKind::try_from(row.int("kind")? as i32).unwrap_or_default() {
            WorkKind::Receipt => {
                (work.receipts, coverage.denominator) = (records, accepted);
                scope.clarification_rate = Some(Ratio {
                    numerator: questioned,
                    denominator: subjects,
                });
                scope.evidence_availability_rate = Some(Ratio {
                    numerator: available,
                    denominator: records,
                });
            }
            // An Outcome has a subject only by citing an accepted Receipt on a committed Handoff.
            WorkKind::Outcome => (work.outcomes, coverage.numerator) = (records, accepted),
            WorkKind::Boundary => work.boundaries = records,
            WorkKind::Contract | WorkKind::Unspecified => work.contracts = records,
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
