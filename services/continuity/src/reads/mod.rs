//! The read-only RPCs of the report side. Each takes a batch, runs a fixed number of statements, and uses the pool
//! that is set aside for reports.

pub mod counts;

use std::collections::HashMap;

use powercontext_db::{Connection, Row, Statement, Value, keys, sql, table};
use powercontext_model::{Code, Error, Result};
use powercontext_proto::*;

use crate::{
    Service, evidence,
    heads::Head,
    work::record::{Record, subject},
};

const TIMELINE_EVENTS: i64 = 64;
const PUBLISHED_HANDOFFS: i64 = 20;
/// The most stored bytes that one call reads.
const BUDGET: usize = 64 << 20;

async fn heads(connection: &mut Connection, scope_ids: impl Iterator<Item = &String>) -> Result<Vec<Head>> {
    connection
        .all(
            sql!("SELECT * FROM scope_heads WHERE scope_id IN (?)", keys(scope_ids)),
            Head::read,
        )
        .await
}

pub async fn marks(service: &Service, request: ScopeIds) -> Result<Marks> {
    let heads = heads(&mut service.db.for_reports().read().await?, request.scope_ids.iter()).await?;
    Ok(Marks {
        marks: heads.into_iter().map(|head| head.mark).collect(),
    })
}

pub async fn scan(service: &Service, request: ScanMarksRequest) -> Result<Marks> {
    let query = sql!(
        "SELECT * FROM scope_heads WHERE scope_id > ? AND revision > 0 ORDER BY scope_id LIMIT ?",
        request.after_scope_id,
        request.limit
    );
    Ok(Marks {
        marks: service
            .db
            .for_reports()
            .read()
            .await?
            .all(query, |row| Ok(Head::read(row)?.mark))
            .await?,
    })
}

/// Reads rows of `n, body, …` for a list of marks, within the budget.
struct Reader {
    connection: Connection,
    bytes: usize,
}

impl Reader {
    async fn new(service: &Service) -> Result<Self> {
        Ok(Self {
            connection: service.db.for_reports().read().await?,
            bytes: 0,
        })
    }

    async fn read<T: Send>(
        &mut self,
        query: Statement<'_>,
        into: &mut [T],
        add: impl Fn(&mut T, &Row) -> Result<()> + Send + Sync,
    ) -> Result<()> {
        let visit = |row: &Row| {
            self.bytes += row.bytes("body")?.len();
            if self.bytes > BUDGET {
                let error = Code::HandoffReportTooLarge
                    .error("The selected Handoffs hold over 64 MiB. Select fewer Scopes, or leave out history.");
                return Err(
                    error.with(serde_json::json!({"estimated_bytes": self.bytes, "selected_scopes": into.len()}))
                );
            }
            add(&mut into[row.index("n")?], row)
        };
        self.connection.each(query, visit).await
    }

    /// Each mark's last `count` revisions, newest first.
    async fn revisions(&mut self, marks: &[Mark], count: i64) -> Result<Vec<Vec<HandoffRevision>>> {
        let query = sql!(
            "WITH w (n, scope_id, low, high) AS (?) SELECT /*+ ORDERED USE_NL(t) */ w.n, t.body, t.revision FROM w
             CROSS JOIN revisions t ON t.scope_id = w.scope_id AND t.family = ? AND t.artifact_id = ? AND t.revision > w.low AND t.revision <= w.high",
            table(ranges(marks, count, |mark| mark.revision)),
            HANDOFF,
            HANDOFF
        );
        let mut found = vec![Vec::new(); marks.len()];
        let add = |list: &mut Vec<_>, row: &Row| {
            list.push(HandoffRevision {
                handoff_ref: ArtifactRef::handoff(row.int("revision")?),
                content: row.message::<StoredRevision>("body")?.handoff,
            });
            Ok(())
        };
        self.read(query, &mut found, add).await?;
        found
            .iter_mut()
            .for_each(|list| list.sort_by_key(|item| -ArtifactRef::revision_of(&item.handoff_ref)));
        Ok(found)
    }
}

/// For each mark that reaches anywhere: its place, its Scope, and the range of the last `count` up to it.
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

/// Callers cache what they read at a mark, so a mark that the Scope has not reached yet must be refused.
async fn check_reached(connection: &mut Connection, marks: &[Mark]) -> Result<()> {
    let heads = heads(connection, marks.iter().map(|mark| &mark.scope_id)).await?;
    let heads: HashMap<_, _> = heads.iter().map(|head| (&head.mark.scope_id, &head.mark)).collect();
    let reach = |mark: &Mark| {
        [
            mark.revision,
            mark.work_record_count,
            mark.invalid_record_count,
            mark.publication_count,
        ]
    };
    let beyond = |mark: &&Mark| {
        let head = heads.get(&mark.scope_id).map_or([0; 4], |head| reach(head));
        reach(mark)
            .into_iter()
            .zip(head)
            .any(|(wanted, reached)| wanted > reached)
    };
    match marks.iter().find(beyond) {
        Some(Mark { scope_id, .. }) => {
            let error = Code::SelectionNotResolvable.error(format!(
                "Scope {scope_id} has no such Handoff revision or Work records."
            ));
            Err(error.with(serde_json::json!({"scope_id": scope_id})))
        }
        None => Ok(()),
    }
}

pub async fn snapshots(service: &Service, Marks { marks }: Marks) -> Result<Snapshots> {
    let mut reader = Reader::new(service).await?;
    check_reached(&mut reader.connection, &marks).await?;
    let snapshot = |mut revisions: Vec<HandoffRevision>| Snapshot {
        content: revisions.pop().and_then(|r| r.content),
        ..Default::default()
    };
    let mut snapshots: Vec<_> = reader.revisions(&marks, 1).await?.into_iter().map(snapshot).collect();

    let answerable = marks.iter().zip(0i64..).filter_map(|(mark, n)| {
        Some([
            n.into(),
            (&mark.scope_id).into(),
            subject(&ArtifactRef::handoff(mark.revision)?).into(),
            mark.work_record_count.into(),
        ])
    });
    let query = sql!(
        "WITH w (n, scope_id, subject, high) AS (?) SELECT /*+ ORDERED USE_NL(t) */ w.n, t.body FROM w
         CROSS JOIN work_records t ON t.scope_id = w.scope_id AND t.kind IN (?, ?) AND t.subject = w.subject AND t.ordinal + 0 <= w.high",
        table(answerable),
        WorkKind::Receipt as i64,
        WorkKind::Outcome as i64
    );
    reader
        .read(query, &mut snapshots, |snapshot, row| {
            row.message("body").map(|event| snapshot.answers.push(event))
        })
        .await?;
    snapshots
        .iter_mut()
        .for_each(|snapshot| snapshot.answers.sort_by_key(|event| event.position));

    let query = sql!(
        "WITH w (n, scope_id, low, high) AS (?) SELECT /*+ ORDERED USE_NL(p t) */ w.n, t.body, t.artifact_id FROM w
         CROSS JOIN publications p ON p.scope_id = w.scope_id AND p.ordinal > w.low AND p.ordinal <= w.high
         CROSS JOIN revisions t ON t.scope_id = p.scope_id AND t.family = p.family AND t.artifact_id = p.artifact_id AND t.revision = 1
         ORDER BY p.ordinal DESC",
        table(ranges(&marks, PUBLISHED_HANDOFFS, |mark| mark.publication_count))
    );
    reader
        .read(query, &mut snapshots, |snapshot, row| {
            published(row).map(|copy| snapshot.published_handoffs.push(copy))
        })
        .await?;
    Ok(Snapshots { snapshots })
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

pub async fn histories(service: &Service, request: ReadHistoriesRequest) -> Result<Histories> {
    let mut reader = Reader::new(service).await?;
    let revisions = reader.revisions(&request.marks, request.revisions).await?;
    let mut histories: Vec<_> = revisions
        .into_iter()
        .map(|revisions| History {
            revisions,
            ..Default::default()
        })
        .collect();
    if !request.timeline {
        return Ok(Histories { histories });
    }
    let recent = || table(ranges(&request.marks, TIMELINE_EVENTS, |mark| mark.work_record_count));
    let query = sql!(
        "WITH w (n, scope_id, low, high) AS (?) SELECT /*+ ORDERED USE_NL(t) */ w.n, t.body FROM w
         CROSS JOIN work_records t ON t.scope_id = w.scope_id AND t.ordinal > w.low AND t.ordinal <= w.high",
        recent()
    );
    reader
        .read(query, &mut histories, |history, row| {
            row.message("body").map(|event| history.timeline.push(event))
        })
        .await?;
    histories
        .iter_mut()
        .for_each(|history| history.timeline.sort_by_key(|event| event.position));
    if let ([mark], [history]) = (&request.marks[..], &mut histories[..]) {
        history.contract = last_contract(&mut reader.connection, mark).await?;
    }
    Ok(Histories { histories })
}

async fn last_contract(connection: &mut Connection, mark: &Mark) -> Result<Option<WorkContract>> {
    let query = sql!(
        "SELECT body FROM work_records WHERE scope_id = ? AND kind = ? AND subject = ? AND ordinal <= ? ORDER BY ordinal DESC LIMIT 1",
        &mark.scope_id,
        WorkKind::Contract as i64,
        "",
        mark.work_record_count
    );
    let Some(source) = connection
        .optional(query, |row| row.message::<WorkEvent>("body"))
        .await?
        .and_then(|event| event.source)
    else {
        return Ok(None);
    };
    let entry = crate::journal::store::get(connection, &mark.scope_id, &source.source_id).await?;
    match entry
        .map(|entry| Record::from_source(WorkKind::Contract, &entry.stored))
        .transpose()?
    {
        Some(Record::Contract(contract)) => Ok(Some(contract)),
        _ => Err(Error::internal("a Work Contract is missing from the journal")),
    }
}

pub async fn missing_evidence(service: &Service, request: Evidence) -> Result<Evidence> {
    let mut citations = Vec::new();
    for scope in &request.scopes {
        citations.extend(
            scope
                .citations
                .iter()
                .map(|citation| (scope.scope_id.as_str(), citation)),
        );
    }
    let flaws = evidence::flaws(&mut service.db.for_reports().read().await?, &citations).await?;
    let missing = |(n, _): (usize, _)| ScopeEvidence {
        scope_id: citations[n].0.into(),
        citations: vec![citations[n].1.clone()],
    };
    Ok(Evidence {
        scopes: flaws.into_iter().map(missing).collect(),
    })
}
