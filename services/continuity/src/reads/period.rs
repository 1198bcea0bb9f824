//! What Scopes held at a period's boundaries, and the Work records between them.

use powercontext_db::{Connection, Row, Statement, Value, sql, table};
use powercontext_model::Result;
use powercontext_proto::{
    HANDOFF, Mark, PeriodMarks, PeriodMarksList, PeriodMarksRequest, RevisionStamp, WorkKind, WorkRanges,
    WorkRecordLists, WorkRecords,
};

use crate::{Service, history::Reader};

const LISTED_STAMPS: usize = 20;

/// The position and the stamp of each item in one of a Scope's sequences. A stamp of 0 is unknown.
type Stamps = Vec<(i64, i64)>;

/// It reads the stamps of a Scope's whole history, but none of its texts.
pub async fn marks(service: &Service, request: PeriodMarksRequest) -> Result<PeriodMarksList> {
    let heads = &request.heads;
    let mut connection = service.db.for_reports().read().await?;
    let query = sql!(
        "WITH w (n, scope_id, high) AS (?)
         SELECT /*+ ORDERED USE_NL(t) INDEX(t PRIMARY) */ w.n, t.revision AS place, t.recorded_at FROM w
         CROSS JOIN revisions t ON t.scope_id = w.scope_id AND t.family = ? AND t.artifact_id = ? AND t.revision <= w.high",
        table(reaching(heads, |head| head.revision)),
        HANDOFF,
        HANDOFF
    );
    let revisions = stamps(&mut connection, heads.len(), query).await?;
    let query = sql!(
        "WITH w (n, scope_id, high) AS (?) SELECT /*+ ORDERED USE_NL(t) */ w.n, t.ordinal AS place, t.recorded_at FROM w
         CROSS JOIN work_records t ON t.scope_id = w.scope_id AND t.ordinal <= w.high",
        table(reaching(heads, |head| head.work_record_count))
    );
    let records = stamps(&mut connection, heads.len(), query).await?;
    let query = sql!(
        "WITH w (n, scope_id, high) AS (?) SELECT /*+ ORDERED USE_NL(p t) */ w.n, p.ordinal AS place, t.recorded_at FROM w
         CROSS JOIN publications p ON p.scope_id = w.scope_id AND p.ordinal > 0 AND p.ordinal <= w.high
         CROSS JOIN revisions t ON t.scope_id = p.scope_id AND t.family = p.family
             AND t.artifact_id = p.artifact_id AND t.revision = 1",
        table(reaching(heads, |head| head.publication_count))
    );
    let publications = stamps(&mut connection, heads.len(), query).await?;

    let mut scopes = Vec::with_capacity(heads.len());
    for (n, head) in heads.iter().enumerate() {
        let mark_before = |time| {
            let (revision, recorded_at) = last_before(&revisions[n], time);
            Mark {
                revision,
                recorded_at: (recorded_at != 0).then_some(recorded_at),
                work_record_count: last_before(&records[n], time).0,
                publication_count: last_before(&publications[n], time).0,
                commit: None,
                ..head.clone()
            }
        };
        let (start, end) = (mark_before(request.start), mark_before(request.end.unwrap_or(i64::MAX)));
        let between = revisions[n]
            .iter()
            .rev()
            .filter(|(revision, _)| (start.revision + 1..=end.revision).contains(revision));
        let stamps = between
            .take(LISTED_STAMPS)
            .map(|&(revision, recorded_at)| RevisionStamp { revision, recorded_at });
        scopes.push(PeriodMarks {
            stamps: stamps.collect(),
            start: Some(start),
            end: Some(end),
        });
    }
    Ok(PeriodMarksList { scopes })
}

/// The last item that is stamped before a time, or has no stamp; zeros for none. An earlier item with a later stamp
/// counts with it, since position gives the order.
fn last_before(stamps: &Stamps, time: i64) -> (i64, i64) {
    let last = stamps
        .iter()
        .rfind(|(_, recorded_at)| *recorded_at == 0 || *recorded_at < time);
    last.copied().unwrap_or((0, 0))
}

/// For each head that reaches anywhere: its index, its Scope, and how far.
fn reaching(heads: &[Mark], reach: fn(&Mark) -> i64) -> impl Iterator<Item = [Value<'_>; 3]> {
    let heads = heads.iter().zip(0i64..).filter(move |(head, _)| reach(head) > 0);
    heads.map(move |(head, n)| [n.into(), (&head.scope_id).into(), reach(head).into()])
}

async fn stamps(connection: &mut Connection, count: usize, query: Statement<'_>) -> Result<Vec<Stamps>> {
    let mut lists = vec![Stamps::new(); count];
    let add = |row: &Row| {
        lists[row.index("n")?].push((row.int("place")?, row.int("recorded_at")?));
        Ok(())
    };
    connection.each(query, add).await?;
    for list in &mut lists {
        list.sort_unstable();
    }
    Ok(lists)
}

pub async fn work_records(service: &Service, WorkRanges { ranges }: WorkRanges) -> Result<WorkRecordLists> {
    let wanted = ranges.iter().zip(0i64..);
    let query = sql!(
        "WITH w (n, scope_id, low, high) AS (?) SELECT /*+ ORDERED USE_NL(t) */ w.n, t.body FROM w
         CROSS JOIN work_records t ON t.scope_id = w.scope_id AND t.ordinal > w.low AND t.ordinal <= w.high
         WHERE t.kind + 0 <> ?",
        table(wanted.map(|(range, n)| [
            n.into(),
            (&range.scope_id).into(),
            range.after.into(),
            range.through.into()
        ])),
        WorkKind::Boundary as i64
    );
    let mut connection = service.db.for_reports().read().await?;
    let lists = Reader::new(&mut connection).events(ranges.len(), query).await?;
    Ok(WorkRecordLists {
        lists: lists.into_iter().map(|records| WorkRecords { records }).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fast_clock_does_not_hold_back_what_came_after_it() {
        let stamps = vec![(1, 0), (2, 20), (3, 900), (4, 40)];
        assert_eq!([10, 30, 50].map(|time| last_before(&stamps, time).0), [1, 2, 4]);
    }
}
