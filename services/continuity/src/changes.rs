//! What has changed, for those who follow this store. There is no queue: each head row says when it was last written.

use powercontext_db::{Row, sql, table};
use powercontext_model::Result;
use powercontext_proto::{ChangedHead, ChangedHeads, HANDOFF, ListChangedHeadsRequest, RevisionRange, RevisionRanges};

use crate::{Service, heads::Head, progress::standing_details};

pub async fn list(service: &Service, request: ListChangedHeadsRequest) -> Result<ChangedHeads> {
    service.upgrade_heads().await?;
    let read_at = service.clock.now();
    // A Scope that was never written to has a time of 0.
    let from = request.changed_at.max(1);
    let query = sql!(
        "SELECT /*+ INDEX(scope_heads heads_by_change) */ scope_id, revision, work_count, invalid_count,
             publication_count, imported_revision, source_count, change_count, nonce, moved_to, state, changed_at, arrived_at
         FROM scope_heads WHERE changed_at >= ? AND (changed_at > ? OR scope_id > ?)
         ORDER BY changed_at, scope_id LIMIT ?",
        from,
        from,
        request.after_scope_id,
        request.limit
    );
    let heads = service.db.for_reports().read().await?.all(query, changed_head).await?;
    Ok(ChangedHeads {
        heads,
        read_at,
        database_id: service.db.identity().await?.database_id,
    })
}

fn changed_head(row: &Row) -> Result<ChangedHead> {
    let head = Head::read(row)?;
    let details = standing_details(&head.progress);
    Ok(ChangedHead {
        mark: Some(head.mark),
        changed_at: row.int("changed_at")?,
        standing: details.standing,
        since: details.since,
        waiting_on: details.waiting_on,
        arrived_at: row.optional_int("arrived_at")?,
    })
}

pub async fn unstamped(service: &Service, RevisionRanges { ranges }: RevisionRanges) -> Result<RevisionRanges> {
    let wanted = ranges.iter().zip(0i64..).map(|(range, n)| {
        [
            n.into(),
            (&range.scope_id).into(),
            range.after.into(),
            range.through.into(),
        ]
    });
    let query = sql!(
        "WITH w (n, scope_id, low, high) AS (?)
         SELECT /*+ ORDERED USE_NL(t) */ w.n, MAX(t.revision) AS revision FROM w
         CROSS JOIN revisions t ON t.scope_id = w.scope_id AND t.family = ? AND t.artifact_id = ?
             AND t.revision > w.low AND t.revision <= w.high
         WHERE t.recorded_at = 0 GROUP BY w.n",
        table(wanted),
        HANDOFF,
        HANDOFF
    );
    let narrowed = |row: &Row| {
        Ok(RevisionRange {
            through: row.int("revision")?,
            ..ranges[row.index("n")?].clone()
        })
    };
    let ranges = service.db.for_reports().read().await?.all(query, narrowed).await?;
    Ok(RevisionRanges { ranges })
}
