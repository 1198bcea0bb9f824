//! The statements that find a window's events.
//!
//! An event counts in a window if its row was visible at the window's cursor, and it happened within the window. A
//! commit that replaces others counts only if it was made before the window's end, and then they do not.

use std::ops::Range;

use powercontext_db::{Argument, Connection, Row, Statement, list, sql, table};
use powercontext_model::Result;
use powercontext_proto::{ActivityEvent, ActivitySource, EventCount, ReadActivityRequest, Window, json::TIMES};

use crate::ledger::{CURRENT, NEVER, Stored, mask, tally};

/// How many of a Scope's latest changes are searched for the ancestors and descendants of its Handoff's commit.
const ANCESTRY_DEPTH: i64 = 256;

/// Some of the assigned, or of the unassigned, events of one window.
#[derive(Clone)]
pub struct Slice {
    /// The window's index in the request.
    pub window: usize,
    pub assigned: bool,
    pub times: Range<i64>,
}

/// Joins the slices `w` to their events `t`. [`Query::over`] gives it its arguments.
macro_rules! over_slices {
    ($columns:literal, $rest:literal) => {
        concat!(
            "WITH w (n, scope_id, assigned, high, since, until, origin, closes) AS (?)
             SELECT /*+ ORDERED USE_NL(t) INDEX(t activities_in_order) */ ",
            $columns,
            " FROM w CROSS JOIN activities t ON t.scope_id = w.scope_id AND t.assigned = w.assigned
                 AND t.happened_at >= w.since AND t.happened_at < w.until
             WHERE t.place + 0 <= w.high AND t.hidden_from > w.high
                 AND t.origin_at >= w.origin AND t.made_at < w.closes AND t.replaced_at >= w.closes
                 AND (? >> t.source) & 1 = 1 AND (? >> t.time_basis) & 1 = 1 AND (? = 0 OR t.agent_label IN (?)) ",
            $rest
        )
    };
}

/// An event, with what orders it among its window's.
pub struct Listed {
    pub window: usize,
    pub happened_at: i64,
    pub place: i64,
    pub event: ActivityEvent,
}

impl Listed {
    fn read(window: usize, row: &Row) -> Result<Self> {
        Ok(Self {
            window,
            happened_at: row.int("happened_at")?,
            place: row.int("place")?,
            event: row.message("body")?,
        })
    }
}

fn read_count(row: &Row) -> Result<(usize, EventCount)> {
    let count = EventCount {
        assigned: row.flag("assigned")?,
        source: row.int("source")? as i32,
        time_basis: row.int("time_basis")? as i32,
        count: row.int("total")?,
    };
    Ok((row.index("n")?, count))
}

pub fn is_open_ended(window: &Window) -> bool {
    window.end >= TIMES.end
}

/// A replacement of older work counts after a Handoff, as it may have new content. In a period it does not.
fn earliest_origin(window: &Window) -> i64 {
    if window.after_handoff || is_open_ended(window) {
        -NEVER
    } else {
        window.start
    }
}

pub struct Query<'a> {
    pub connection: Connection,
    pub request: &'a ReadActivityRequest,
}

impl<'a> Query<'a> {
    /// A host's sighting of a Handoff is no activity beside it.
    fn sources(&self) -> i64 {
        mask(&self.request.sources) & !mask(&[ActivitySource::HandoffObservation.into()])
    }

    /// Adds the arguments of the filters, which end each statement's conditions.
    fn filtered(&self, mut statement: Statement<'a>) -> Statement<'a> {
        let labels = &self.request.agent_labels;
        statement.arguments.extend([
            self.sources().into(),
            mask(&self.request.time_bases).into(),
            Argument::from(!labels.is_empty()),
            list(labels),
        ]);
        statement
    }

    fn over(&self, text: &'static str, slices: &[Slice]) -> Statement<'a> {
        let request = self.request;
        let rows = slices.iter().map(|slice| {
            let window = &request.windows[slice.window];
            [
                (slice.window as i64).into(),
                (&window.scope_id).into(),
                slice.assigned.into(),
                window.cursor.into(),
                slice.times.start.into(),
                slice.times.end.into(),
                earliest_origin(window).into(),
                window.end.into(),
            ]
        });
        self.filtered(sql!(text, table(rows)))
    }

    /// Counts events row by row.
    pub async fn count(&mut self, slices: &[Slice]) -> Result<Vec<(usize, EventCount)>> {
        let text = over_slices!(
            "w.n, t.assigned, t.source, t.time_basis, COUNT(*) AS total",
            "GROUP BY 1, 2, 3, 4"
        );
        self.connection.all(self.over(text, slices), read_count).await
    }

    /// Sums the tallies of some windows, from the bucket after the one that each begins in. A window whose cursor is no
    /// longer its Scope's latest has no rows.
    pub async fn tallies(&mut self, windows: &[usize]) -> Result<Vec<(usize, EventCount)>> {
        let request = self.request;
        let rows = windows.iter().map(|index| {
            let window = &request.windows[*index];
            [
                (*index as i64).into(),
                (&window.scope_id).into(),
                window.cursor.into(),
                tally::bucket_of(window.start).into(),
            ]
        });
        let query = sql!(
            "WITH w (n, scope_id, high, bucket) AS (?)
             SELECT /*+ ORDERED USE_NL(c) USE_NL(t) */ w.n, t.assigned, t.source, t.time_basis,
                 CAST(SUM(t.total) AS SIGNED) AS total
             FROM w CROSS JOIN activity_cursors c ON c.scope_id = w.scope_id AND c.latest = w.high
             CROSS JOIN activity_tallies t ON t.scope_id = w.scope_id AND t.bucket > w.bucket AND t.bucket < ?
             WHERE (? >> t.source) & 1 = 1 AND (? >> t.time_basis) & 1 = 1 GROUP BY 1, 2, 3, 4",
            table(rows),
            tally::bucket_of(CURRENT),
            self.sources(),
            mask(&request.time_bases)
        );
        self.connection.all(query, read_count).await
    }

    pub async fn every(&mut self, slices: &[Slice]) -> Result<Vec<Listed>> {
        let query = self.over(over_slices!("w.n, t.happened_at, t.place, t.body", ""), slices);
        let read = |row: &Row| Listed::read(row.index("n")?, row);
        self.connection.all(query, read).await
    }

    /// The newest events of one slice, read from the end of the index.
    pub async fn newest(&mut self, slice: &Slice, most: i64) -> Result<Vec<Listed>> {
        let window = &self.request.windows[slice.window];
        let mut query = self.filtered(sql!(
            "SELECT /*+ INDEX(t activities_in_order) */ t.happened_at, t.place, t.body FROM activities t
             WHERE t.scope_id = ? AND t.assigned = ? AND t.happened_at >= ? AND t.happened_at < ?
                 AND t.place + 0 <= ? AND t.hidden_from > ? AND t.origin_at >= ? AND t.made_at < ? AND t.replaced_at >= ?
                 AND (? >> t.source) & 1 = 1 AND (? >> t.time_basis) & 1 = 1 AND (? = 0 OR t.agent_label IN (?))
             ORDER BY t.happened_at DESC, t.place DESC LIMIT ?",
            &window.scope_id,
            slice.assigned,
            slice.times.start,
            slice.times.end,
            window.cursor,
            window.cursor,
            earliest_origin(window),
            window.end,
            window.end
        ));
        query.arguments.push(most.into());
        self.connection.all(query, |row| Listed::read(slice.window, row)).await
    }

    /// For each window that names its Handoff's commit: the assigned commits that were recorded since the Handoff, or are
    /// dated after it. Replaced ones are among them, since the line of parents may run through them.
    pub async fn recent_commits(&mut self) -> Result<Vec<(usize, Stored)>> {
        let windows = self.request.windows.iter().zip(0_i64..);
        let rows = windows
            .filter(|(window, _)| window.cursor > 0 && window.handoff_commit.is_some())
            .map(|(window, index)| {
                [
                    index.into(),
                    (&window.scope_id).into(),
                    (window.cursor - ANCESTRY_DEPTH).into(),
                    window.cursor.into(),
                    window.start.into(),
                    window.end.into(),
                ]
            });
        let query = self.filtered(sql!(
            "WITH w (n, scope_id, low, high, since, closes) AS (?)
             SELECT /*+ ORDERED USE_NL(t) */ w.n, t.scope_id, t.place, t.hidden_from, t.happened_at, t.origin_at,
                 t.made_at, t.replaced_at, t.twin_key, t.facts, t.body
             FROM w CROSS JOIN activities t ON t.scope_id = w.scope_id AND t.place > w.low AND t.place <= w.high
             WHERE t.assigned + 0 = 1 AND t.source = ? AND t.hidden_from > w.high
                 AND (t.observed_at >= w.since OR t.happened_at >= w.since) AND t.made_at < w.closes
                 AND (? >> t.source) & 1 = 1 AND (? >> t.time_basis) & 1 = 1 AND (? = 0 OR t.agent_label IN (?))",
            table(rows),
            i32::from(ActivitySource::GitCommit)
        ));
        let read = |row: &Row| Ok((row.index("n")?, Stored::read(row)?));
        self.connection.all(query, read).await
    }
}
