//! Finding Scopes by index, so that a report of open or recent work need not read all the others.

use std::collections::BTreeSet;

use powercontext_db::{Row, keys, sql};
use powercontext_model::Result;
use powercontext_proto::{FindWorkRequest, FoundWork, HANDOFF, StepRange};

use crate::Service;

const MOST: usize = 50_000;

pub async fn work(service: &Service, request: FindWorkRequest) -> Result<FoundWork> {
    if !request.standings.is_empty() {
        service.upgrade_heads().await?;
    }
    let mut connection = service.db.for_reports().read().await?;
    let limit = MOST as i64 + 1;
    let scope_id = |row: &Row| row.text("scope_id");
    let standings = keys(request.standings.iter().map(|standing| i64::from(*standing)));
    let query = sql!(
        "SELECT scope_id FROM scope_heads WHERE standing IN (?) LIMIT ?",
        standings,
        limit
    );
    let mut found = BTreeSet::from_iter(connection.all(query, scope_id).await?);

    if let Some(StepRange {
        start,
        end,
        begun_before,
    }) = request.steps
    {
        // A stamp of 0 is unknown, and lies in no range.
        let start = start.max(1);
        let query = sql!(
            "SELECT /*+ ORDERED USE_NL(w r) */ s.scope_id FROM (
                 SELECT scope_id FROM work_records WHERE recorded_at >= ? AND recorded_at < ?
                 UNION SELECT scope_id FROM revisions
                 WHERE recorded_at >= ? AND recorded_at < ? AND family = ? AND artifact_id = ?
             ) s
             LEFT JOIN work_records w ON w.scope_id = s.scope_id AND w.ordinal = 1
             LEFT JOIN revisions r ON r.scope_id = s.scope_id AND r.family = ? AND r.artifact_id = ?
                 AND r.revision = 1
             WHERE w.recorded_at < ? OR r.recorded_at < ? LIMIT ?",
            start,
            end,
            start,
            end,
            HANDOFF,
            HANDOFF,
            HANDOFF,
            HANDOFF,
            begun_before,
            begun_before,
            limit
        );
        found.extend(connection.all(query, scope_id).await?);
    }
    if found.len() > MOST {
        return Ok(FoundWork {
            scope_ids: Vec::new(),
            too_many: true,
        });
    }
    Ok(FoundWork {
        scope_ids: found.into_iter().collect(),
        too_many: false,
    })
}
