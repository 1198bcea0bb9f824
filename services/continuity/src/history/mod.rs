//! Reading what Scopes held at their marks. Each read takes a batch of marks, and runs one statement.

mod format1;

pub use format1::stamp_of;
use powercontext_db::{Connection, Row, Statement, Value, sql, table};
use powercontext_model::{Code, Result};
use powercontext_proto::{
    ArtifactRef, HANDOFF, HandoffContent, HandoffRevision, Mark, Progress, PublishedHandoff, StoredHead,
    StoredRevision, WorkEvent, WorkKind,
};

use crate::progress;

const TIMELINE_EVENTS: i64 = 64;
const PUBLISHED_HANDOFFS: i64 = 20;
/// The most stored bytes that one request reads.
const BUDGET: usize = 64 << 20;

/// How the rows of Work records name an exact Handoff.
pub fn subject(reference: &ArtifactRef) -> String {
    format!("{}@{}", reference.artifact_id, reference.revision)
}

/// All that a Scope's standing at a mark follows from.
pub struct Story {
    pub head: Option<HandoffRevision>,
    /// Every contract and Outcome, and the Receipts on the head, in journal order.
    pub events: Vec<WorkEvent>,
}

impl Story {
    pub fn progress(&self) -> Progress {
        progress::replay(self.head.as_ref(), &self.events)
    }
}

pub struct Reader<'a> {
    connection: &'a mut Connection,
    bytes: usize,
}

impl<'a> Reader<'a> {
    pub fn new(connection: &'a mut Connection) -> Self {
        Self { connection, bytes: 0 }
    }

    /// Sorts a query's rows into a list for each of `count` marks. A row has its mark's index as `n`, and a `body`.
    pub async fn lists<T: Send>(
        &mut self,
        count: usize,
        query: Statement<'_>,
        read: impl Fn(&Row) -> Result<T> + Send + Sync,
    ) -> Result<Vec<Vec<T>>> {
        let mut lists: Vec<_> = std::iter::repeat_with(Vec::new).take(count).collect();
        let visit = |row: &Row| {
            self.bytes += row.bytes("body")?.len();
            if self.bytes > BUDGET {
                let error = Code::HandoffReportTooLarge
                    .error("The selected Handoffs hold over 64 MiB. Select fewer Scopes, or leave out history.");
                return Err(error.with(serde_json::json!({"estimated_bytes": self.bytes, "selected_scopes": count})));
            }
            lists[row.index("n")?].push(read(row)?);
            Ok(())
        };
        self.connection.each(query, visit).await?;
        Ok(lists)
    }

    /// The same for rows of Work records, each list in journal order.
    pub async fn events(&mut self, count: usize, query: Statement<'_>) -> Result<Vec<Vec<WorkEvent>>> {
        let mut lists = self.lists(count, query, |row| row.message::<WorkEvent>("body")).await?;
        for events in &mut lists {
            events.sort_by_key(|event| event.position);
        }
        Ok(lists)
    }

    /// Each mark's last `count` revisions, newest first.
    pub async fn revisions(&mut self, marks: &[Mark], count: i64) -> Result<Vec<Vec<HandoffRevision>>> {
        let query = sql!(
            "WITH w (n, scope_id, low, high) AS (?) SELECT /*+ ORDERED USE_NL(t) */ w.n, t.body, t.revision FROM w
             CROSS JOIN revisions t ON t.scope_id = w.scope_id AND t.family = ? AND t.artifact_id = ?
                 AND t.revision > w.low AND t.revision <= w.high",
            table(ranges(marks, count, |mark| mark.revision)),
            HANDOFF,
            HANDOFF
        );
        let read = |row: &Row| {
            let mut stored: StoredRevision = row.message("body")?;
            Ok(HandoffRevision {
                handoff_ref: ArtifactRef::handoff(row.int("revision")?),
                stamp: Some(stamp_of(&mut stored)),
                content: stored.handoff,
            })
        };
        let mut lists = self.lists(marks.len(), query, read).await?;
        for revisions in &mut lists {
            revisions.sort_by_key(|item| -ArtifactRef::revision_of(&item.handoff_ref));
        }
        Ok(lists)
    }

    pub async fn stories(&mut self, marks: &[Mark]) -> Result<Vec<Story>> {
        let heads = self.revisions(marks, 1).await?;
        let with_records = marks.iter().zip(0i64..).filter(|(mark, _)| mark.work_record_count > 0);
        let wanted = with_records.map(|(mark, n)| {
            let head = subject(&ArtifactRef {
                family: HANDOFF.into(),
                artifact_id: HANDOFF.into(),
                revision: mark.revision,
            });
            [
                n.into(),
                (&mark.scope_id).into(),
                head.into(),
                mark.work_record_count.into(),
            ]
        });
        // `+ 0` keeps the index on ordinals, which would also read every boundary, from being chosen.
        let query = sql!(
            "WITH w (n, scope_id, subject, high) AS (?)
             SELECT /*+ ORDERED USE_NL(t) */ w.n, t.body FROM w
             CROSS JOIN work_records t ON t.scope_id = w.scope_id AND t.kind IN (?, ?) AND t.ordinal + 0 <= w.high
             UNION ALL SELECT /*+ ORDERED USE_NL(t) */ w.n, t.body FROM w
             CROSS JOIN work_records t ON t.scope_id = w.scope_id AND t.kind = ? AND t.subject = w.subject
                 AND t.ordinal + 0 <= w.high",
            table(wanted),
            WorkKind::Contract as i64,
            WorkKind::Outcome as i64,
            WorkKind::Receipt as i64
        );
        let mut events = self.events(marks.len(), query).await?;
        format1::add_base_revisions(self.connection, marks, &mut events).await?;
        let story = |(mut heads, events): (Vec<_>, _)| Story {
            head: heads.pop(),
            events,
        };
        Ok(heads.into_iter().zip(events).map(story).collect())
    }

    pub async fn story(&mut self, mark: &Mark) -> Result<Story> {
        Ok(self.stories(std::slice::from_ref(mark)).await?.remove(0))
    }

    /// Each mark's last 64 Work records.
    pub async fn timelines(&mut self, marks: &[Mark]) -> Result<Vec<Vec<WorkEvent>>> {
        let query = sql!(
            "WITH w (n, scope_id, low, high) AS (?) SELECT /*+ ORDERED USE_NL(t) */ w.n, t.body FROM w
             CROSS JOIN work_records t ON t.scope_id = w.scope_id AND t.ordinal > w.low AND t.ordinal <= w.high",
            table(ranges(marks, TIMELINE_EVENTS, |mark| mark.work_record_count))
        );
        self.events(marks.len(), query).await
    }

    /// A mark's timeline, in which each boundary that became a Handoff names it. One that was prepared and committed in
    /// two calls could not when it was stored.
    pub async fn linked_timeline(&mut self, mark: &Mark) -> Result<Vec<WorkEvent>> {
        let marks = std::slice::from_ref(mark);
        let mut timelines = self.timelines(marks).await?;
        format1::add_base_revisions(self.connection, marks, &mut timelines).await?;
        let mut events = timelines.remove(0);
        let may_be_sent = |event: &&mut WorkEvent| {
            event.kind() == WorkKind::Boundary && event.handoff_ref.is_none() && event.base_revision() < mark.revision
        };
        let boundaries: Vec<_> = events.iter_mut().filter(may_be_sent).collect();
        let following = |event: &&mut WorkEvent| Mark {
            revision: event.base_revision() + 1,
            ..mark.clone()
        };
        let following: Vec<_> = boundaries.iter().map(following).collect();
        for (boundary, revisions) in boundaries.into_iter().zip(self.revisions(&following, 1).await?) {
            let cites_it = |content: &HandoffContent| {
                content
                    .citations()
                    .iter()
                    .any(|cited| cited.source_ref == boundary.source)
            };
            let made = revisions
                .into_iter()
                .find(|revision| revision.content.as_ref().is_some_and(cites_it));
            boundary.handoff_ref = made.and_then(|revision| revision.handoff_ref);
        }
        Ok(events)
    }

    /// The last 20 Handoffs that were published into each Scope, newest first.
    pub async fn published(&mut self, marks: &[Mark]) -> Result<Vec<Vec<PublishedHandoff>>> {
        let query = sql!(
            "WITH w (n, scope_id, low, high) AS (?) SELECT /*+ ORDERED USE_NL(p t) */ w.n, t.body, t.artifact_id FROM w
             CROSS JOIN publications p ON p.scope_id = w.scope_id AND p.ordinal > w.low AND p.ordinal <= w.high
             CROSS JOIN revisions t ON t.scope_id = p.scope_id AND t.family = p.family
                 AND t.artifact_id = p.artifact_id AND t.revision = 1
             ORDER BY p.ordinal DESC",
            table(ranges(marks, PUBLISHED_HANDOFFS, |mark| mark.publication_count))
        );
        self.lists(marks.len(), query, published).await
    }

    /// What the head rows of these marks must hold, derived from the journal.
    pub async fn head_states(&mut self, marks: &[Mark]) -> Result<Vec<StoredHead>> {
        let mut states = Vec::new();
        for (mark, story) in marks.iter().zip(self.stories(marks).await?) {
            states.push(StoredHead {
                progress: Some(story.progress()),
                tally: Some(format1::tally(self.connection, mark).await?),
                last_writer: None,
            });
        }
        Ok(states)
    }
}

/// For each mark that reaches anywhere: its index, its Scope, and the range of the last `count` up to it.
fn ranges(marks: &[Mark], count: i64, reach: fn(&Mark) -> i64) -> Vec<[Value<'_>; 4]> {
    let reaching = marks
        .iter()
        .zip(0i64..)
        .filter(|(mark, _)| count > 0 && reach(mark) > 0);
    reaching
        .map(|(mark, n)| {
            [
                n.into(),
                (&mark.scope_id).into(),
                (reach(mark) - count).max(0).into(),
                reach(mark).into(),
            ]
        })
        .collect()
}

fn published(row: &Row) -> Result<PublishedHandoff> {
    let stored: StoredRevision = row.message("body")?;
    let content = stored.handoff.unwrap_or_default();
    Ok(PublishedHandoff {
        handoff_ref: Some(ArtifactRef {
            family: HANDOFF.into(),
            artifact_id: row.text("artifact_id")?,
            revision: 1,
        }),
        origin: stored.origin,
        objective: content.objective,
        disposition: content.disposition,
        next_action: content.next_action.map(|next| next.text),
    })
}
