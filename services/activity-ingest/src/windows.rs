//! What reports read: cursors to freeze, then the events in each Scope's window.

use std::collections::HashMap;

use powercontext_db::{Argument, Row, Statement, keys, list, sql, table};
use powercontext_model::Result;
use powercontext_proto::*;

use crate::{Service, adapters, events::store::CURRENT, observations};

pub async fn freeze(service: &Service, request: FreezeActivityRequest) -> Result<FrozenActivity> {
    let mut connection = service.db.read().await?;
    let query = sql!(
        "SELECT scope_id, latest, purged_before FROM activity_cursors WHERE scope_id IN (?)",
        keys(request.heads.iter().map(|head| &head.scope_id))
    );
    let cursors: HashMap<_, _> = connection
        .all(query, |row| {
            Ok((row.text("scope_id")?, (row.int("latest")?, row.int("purged_before")?)))
        })
        .await?
        .into_iter()
        .collect();
    let seen = observations::read(&mut connection, &request.heads, request.boundaries.first().copied()).await?;
    let scope = |(head, seen): (&ScopeHead, observations::Seen)| {
        let (cursor, purged_before) = cursors.get(&head.scope_id).copied().unwrap_or_default();
        FrozenScope {
            cursor,
            purged_before: (purged_before != 0).then_some(purged_before),
            observation: seen.of(head.revision),
            boundaries: request
                .boundaries
                .iter()
                .map(|time| seen.head_at(*time, head.revision))
                .collect(),
            spans: request
                .boundaries
                .windows(2)
                .map(|pair| seen.span(pair[0], pair[1]))
                .collect(),
        }
    };
    Ok(FrozenActivity {
        scopes: request.heads.iter().zip(seen).map(scope).collect(),
        adapters: adapters::coverage(&mut connection, &request.root_scope_ids, request.synced_after).await?,
    })
}

/// A bit for each wanted value of an enum. None stands for all.
pub fn mask(values: &[i32]) -> i64 {
    values
        .iter()
        .map(|value| 1 << value)
        .reduce(|a, b| a | b)
        .unwrap_or(0xffff)
}

/// A query over the events `t` that count in the windows `w`. [`over_windows`] gives it its first arguments.
macro_rules! in_windows {
    ($before:literal, $after:literal) => {
        concat!(
            "WITH w (n, scope_id, high, since, until) AS (?) ",
            $before,
            " FROM w CROSS JOIN activities t ON t.scope_id = w.scope_id AND t.happened_at >= w.since AND t.happened_at < w.until
              WHERE t.place + 0 <= w.high AND t.hidden_from > w.high AND (? >> t.source) & 1 = 1 AND (? >> t.time_basis) & 1 = 1
              AND (? = 0 OR t.agent_label IN (?)) ",
            $after
        )
    };
}

fn over_windows<'a>(
    text: &'static str,
    request: &'a ReadActivityRequest,
    wanted: impl Fn(usize) -> bool,
) -> Statement<'a> {
    let mut ranges = Vec::new();
    for (n, window) in request
        .windows
        .iter()
        .enumerate()
        .filter(|(n, window)| window.cursor > 0 && wanted(*n))
    {
        let current = request.include_current.then_some((CURRENT, CURRENT + 1));
        for (since, until) in [(window.start, window.end)].into_iter().chain(current) {
            ranges.push([
                (n as i64).into(),
                (&window.scope_id).into(),
                window.cursor.into(),
                since.into(),
                until.into(),
            ]);
        }
    }
    let by_label = !request.agent_labels.is_empty();
    sql!(
        text,
        table(ranges),
        mask(&request.sources),
        mask(&request.time_bases),
        by_label,
        list(&request.agent_labels)
    )
}

pub async fn read(service: &Service, request: ReadActivityRequest) -> Result<WindowContents> {
    let mut connection = service.db.read().await?;
    let mut windows = vec![WindowContent::default(); request.windows.len()];
    let counting = in_windows!(
        "SELECT /*+ ORDERED USE_NL(t) */ w.n, t.assigned, t.source, t.time_basis, COUNT(*) AS total",
        "GROUP BY 1, 2, 3, 4"
    );
    let add_count = |row: &Row| {
        let count = EventCount {
            assigned: row.int("assigned")? == 1,
            source: row.int("source")? as i32,
            time_basis: row.int("time_basis")? as i32,
            count: row.int("total")?,
        };
        windows[row.index("n")?].counts.push(count);
        Ok(())
    };
    connection
        .each(over_windows(counting, &request, |_| true), add_count)
        .await?;
    let totals: Vec<i64> = windows
        .iter()
        .map(|window| window.counts.iter().map(|count| count.count).sum())
        .collect();
    if request.listed == 0 || request.list_up_to.is_some_and(|most| totals.iter().sum::<i64>() > most) {
        return Ok(WindowContents { windows });
    }

    // Ranking costs a sort, so only the windows that hold more than is listed pay for it.
    let every = in_windows!(
        "SELECT /*+ ORDERED USE_NL(t) */ w.n, t.happened_at, t.place, t.body",
        ""
    );
    let newest = in_windows!(
        "SELECT /*+ ORDERED USE_NL(a) */ r.n, a.happened_at, a.place, a.body FROM (SELECT /*+ ORDERED USE_NL(t) */ w.n, t.scope_id, t.place,
             ROW_NUMBER() OVER (PARTITION BY w.n, t.assigned ORDER BY t.happened_at DESC, t.place DESC) AS standing",
        ") r CROSS JOIN activities a ON a.scope_id = r.scope_id AND a.place = r.place WHERE r.standing <= ?"
    );
    let mut newest = over_windows(newest, &request, |n| totals[n] > request.listed);
    newest.arguments.push(Argument::from(request.listed));
    let read = |row: &Row| {
        Ok((
            row.index("n")?,
            (row.int("happened_at")?, row.int("place")?),
            row.message::<ActivityEvent>("body")?,
        ))
    };
    let mut found = connection
        .all(
            over_windows(every, &request, |n| (1..=request.listed).contains(&totals[n])),
            read,
        )
        .await?;
    found.extend(connection.all(newest, read).await?);
    found.sort_by_cached_key(|(_, order, _)| std::cmp::Reverse(*order));
    found
        .into_iter()
        .for_each(|(n, _, event)| windows[n].events.push(event));
    Ok(WindowContents { windows })
}
