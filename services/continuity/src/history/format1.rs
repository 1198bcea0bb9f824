//! Records that have no stamp: those that 0.1.0 stored, and imported ones. What they do say is read from where they say
//! it. Their times and authors stay unknown.

use powercontext_db::{Connection, Row, sql, table};
use powercontext_model::{Result, json};
use powercontext_proto::{
    HANDOFF, HandoffContent, HandoffStamp, Mark, Receipt, StoredRevision, StoredSource, Tally, WorkEvent, WorkKind,
};

use crate::{checkout, progress::tally};

/// Takes a revision's stamp out of it. For one that has none, its citations tell the commit and the workspace.
pub fn stamp_of(stored: &mut StoredRevision) -> HandoffStamp {
    let mut stamp = stored.stamp.take().unwrap_or_default();
    if let Some(content) = &stored.handoff
        && stamp.checkout.is_none()
    {
        stamp.checkout = checkout::cited_by(content);
        if stamp.recorded_at.is_none() {
            stamp.session = sending_workspace(content);
        }
    }
    stamp
}

/// The CLI of 0.1.0 named a boundary `handoff:WORKSPACE:CONTENT:BASE`, and cited it first.
fn sending_workspace(content: &HandoffContent) -> Option<String> {
    let boundary = content.state.first()?.citations.first()?.source_ref.as_ref()?;
    match boundary.source_id.split(':').collect::<Vec<_>>()[..] {
        ["handoff", workspace, _, _] => Some(workspace.to_owned()),
        _ => None,
    }
}

/// Looks up which revision was the head when each old record was stored. That is all that orders it among the commits.
pub async fn add_base_revisions(
    connection: &mut Connection,
    marks: &[Mark],
    events: &mut [Vec<WorkEvent>],
) -> Result<()> {
    let mut old: Vec<(&Mark, &mut WorkEvent)> = Vec::new();
    for (mark, events) in marks.iter().zip(events) {
        old.extend(
            events
                .iter_mut()
                .filter(|event| event.base_revision.is_none())
                .map(|event| (mark, event)),
        );
    }
    let wanted = old.iter().zip(0i64..);
    let query = sql!(
        "WITH w (n, scope_id, place) AS (?) SELECT /*+ ORDERED USE_NL(t) */ w.n, t.body FROM w
         CROSS JOIN sources t ON t.scope_id = w.scope_id AND t.place = w.place",
        table(wanted.map(|((mark, event), n)| [n.into(), (&mark.scope_id).into(), event.position.into()]))
    );
    let read = |row: &Row| Ok((row.index("n")?, row.message::<StoredSource>("body")?.base_revision));
    for (n, base_revision) in connection.all(query, read).await? {
        old[n].1.base_revision = Some(base_revision);
    }
    Ok(())
}

/// What a Scope's Receipts add to its metrics. Its waits are unknown.
pub async fn tally(connection: &mut Connection, mark: &Mark) -> Result<Tally> {
    let mut sums = Tally::default();
    if mark.work_record_count == 0 {
        return Ok(sums);
    }
    let query = sql!(
        "SELECT body FROM sources WHERE scope_id = ? AND role = ?",
        &mark.scope_id,
        WorkKind::Receipt as i64
    );
    let read = |row: &Row| {
        let text: String = json::parse("content", row.message::<StoredSource>("body")?.content.as_bytes())?;
        json::parse::<Receipt>("content", text.as_bytes())
    };
    let receipts = connection.all(query, read).await?;
    let answered = receipts.iter().zip(0i64..).filter_map(|(receipt, n)| {
        let handoff = receipt.selected_revision.as_ref()?;
        Some([n.into(), (&handoff.artifact_id).into(), handoff.revision.into()])
    });
    let query = sql!(
        "WITH w (n, artifact_id, revision) AS (?) SELECT /*+ ORDERED USE_NL(t) */ w.n, t.body FROM w
         CROSS JOIN revisions t ON t.scope_id = ? AND t.family = ? AND t.artifact_id = w.artifact_id
             AND t.revision = w.revision",
        table(answered),
        &mark.scope_id,
        HANDOFF
    );
    let count = |row: &Row| {
        if let Some(content) = row.message::<StoredRevision>("body")?.handoff {
            tally::claims(
                &mut sums,
                &content.evidence_checks(&receipts[row.index("n")?].unavailable_evidence),
            );
        }
        Ok(())
    };
    connection.each(query, count).await?;
    Ok(sums)
}
