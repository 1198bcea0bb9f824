//! A frozen selection, and reading the Handoffs and the events that it names.

use std::ops::Range;

use powercontext_model::Result;
use powercontext_proto::{json::TIMES, *};
use powercontext_rpc::call;

use crate::Service;

pub const MOST_SCOPES: usize = 5000;
pub const MOST_EVENTS: i64 = 20_000;
/// How many of each Scope's events a point-in-time report lists.
const NEWEST_EVENTS: i64 = 20;

/// An envelope, with its entries moved into rows.
pub struct Frozen {
    pub envelope: ExactSelection,
    /// By ascending Scope id.
    pub rows: Vec<Row>,
}

#[derive(Clone, Default)]
pub struct Described {
    pub scope: Scope,
    pub profile: ScopeProfile,
}

/// One Scope's entry, and what has been read for it so far.
#[derive(Default)]
pub struct Row {
    pub entry: SelectionEntry,
    pub described: Described,
    /// Of the head row that was frozen. A replay has none, and is read past the cache.
    pub nonce: Option<i64>,
    pub view: HandoffView,
    /// Both as they were at a period's start.
    pub baseline: Option<Box<Described>>,
    pub baseline_view: Option<Box<HandoffView>>,
    pub events: WindowContent,
    /// The part of a period's events that came after the Handoff.
    pub later_events: Vec<EventCount>,
    pub previous_events: Vec<EventCount>,
}

impl Row {
    pub fn revision(&self) -> i64 {
        ArtifactRef::revision_of(&self.entry.handoff_ref)
    }

    pub fn end_is_unknown(&self) -> bool {
        self.entry
            .period
            .as_ref()
            .is_some_and(|period| period.end_basis() == BoundaryBasis::EndUnknown)
    }

    /// Selected today, but at neither of the period's boundaries. It belongs only if it has activity in the period.
    pub fn is_late(&self) -> bool {
        let absent =
            |period: &PeriodEntry| [period.baseline_presence(), period.end_presence()] == [Presence::Absent; 2];
        self.entry.period.as_ref().is_some_and(absent)
    }

    /// The time in which the Scope's events count: the period, or else since its Handoff was observed.
    pub fn window(&self, period: Option<&Period>) -> Range<i64> {
        match (period, &self.entry.handoff_ref, self.entry.observation) {
            (Some(period), ..) => period.start..period.end,
            (None, None, _) => TIMES,
            (None, _, Some(observation)) => observation.observed_at..TIMES.end,
            (None, _, None) => TIMES.end..TIMES.end,
        }
    }

    fn mark(&self, revision: i64) -> Mark {
        let SelectionEntry {
            work_record_count,
            invalid_record_count,
            publication_count,
            ..
        } = self.entry;
        let scope_id = self.entry.scope_id.clone();
        Mark {
            scope_id,
            revision,
            work_record_count,
            invalid_record_count,
            publication_count,
            imported_revision: 0,
            nonce: self.nonce,
        }
    }
}

pub fn total<'a>(counts: impl IntoIterator<Item = &'a EventCount>) -> i64 {
    counts.into_iter().map(|count| count.count).sum()
}

impl Frozen {
    pub fn filters(&self) -> ReportFilters {
        self.envelope.filters.clone().unwrap_or_default()
    }

    pub fn whole_envelope(&self) -> ExactSelection {
        ExactSelection {
            entries: self.rows.iter().map(|row| row.entry.clone()).collect(),
            ..self.envelope.clone()
        }
    }

    pub async fn read_handoffs(
        &mut self,
        service: &Service,
        check_evidence: bool,
        include_history: bool,
    ) -> Result<()> {
        let marks = self.rows.iter().map(|row| row.mark(row.revision())).collect();
        let request = ReadHandoffsRequest {
            marks,
            check_evidence,
            include_history,
        };
        let views = call!(service.handoffs, read_handoffs(request)).await?.views;
        for (row, view) in self.rows.iter_mut().zip(views) {
            row.view = view;
        }
        Ok(())
    }

    pub async fn read_baselines(&mut self, service: &Service, check_evidence: bool) -> Result<()> {
        let mark = |row: &Row| Some(row.mark(row.entry.period.as_ref()?.baseline_handoff_ref.as_ref()?.revision));
        let (marks, rows): (Vec<_>, Vec<_>) = self.rows.iter_mut().filter_map(|row| Some((mark(row)?, row))).unzip();
        if !marks.is_empty() {
            let request = ReadHandoffsRequest {
                marks,
                check_evidence,
                include_history: false,
            };
            let views = call!(service.handoffs, read_handoffs(request)).await?.views;
            for (row, view) in rows.into_iter().zip(views) {
                row.baseline_view = Some(Box::new(view));
            }
        }
        Ok(())
    }

    /// Counts the events in each row's windows, and lists those of its main one if `list` is set.
    pub async fn read_activity(&mut self, service: &Service, list: bool) -> Result<()> {
        let ExactSelection {
            period,
            previous_period,
            ..
        } = &self.envelope;
        let main = ReadActivityRequest {
            include_current: period.as_ref().is_none_or(|period| !period.complete),
            listed: i64::from(list) * if period.is_some() { MOST_EVENTS } else { NEWEST_EVENTS },
            list_up_to: period.as_ref().map(|_| MOST_EVENTS),
            ..self.request(|row| Some(row.window(period.as_ref())))
        };
        let later = self.request(|row| {
            let period = period.as_ref()?;
            Some(row.entry.observation?.observed_at.max(period.start)..period.end)
        });
        let previous = self.request(|row| Some(row.window(Some(previous_period.as_ref()?))));
        let (main, later, previous) =
            tokio::try_join!(read(service, main), read(service, later), read(service, previous))?;
        for (((row, main), later), previous) in self.rows.iter_mut().zip(main).zip(later).zip(previous) {
            (row.events, row.later_events, row.previous_events) = (main, later.counts, previous.counts);
        }
        Ok(())
    }

    /// A window for each row. One with no events to find has the cursor 0.
    fn request(&self, range: impl Fn(&Row) -> Option<Range<i64>>) -> ReadActivityRequest {
        let window = |row: &Row| match (range(row), row.entry.activity_cursor) {
            (Some(Range { start, end }), cursor @ 1..) => Window {
                scope_id: row.entry.scope_id.clone(),
                cursor,
                start,
                end,
                ..Default::default()
            },
            _ => Window::default(),
        };
        let ReportFilters {
            activity_sources: sources,
            time_bases,
            agent_labels,
            ..
        } = self.filters();
        let windows = self.rows.iter().map(window).collect();
        ReadActivityRequest {
            windows,
            sources,
            time_bases,
            agent_labels,
            ..Default::default()
        }
    }

    /// The Scopes whose windows no longer hold as many events as were frozen.
    pub fn purged(&self) -> impl Iterator<Item = &String> {
        let differs = |row: &&Row| {
            let previous = row
                .entry
                .period
                .as_ref()
                .map_or(0, |period| period.previous_activity_count);
            (total(&row.events.counts), total(&row.previous_events)) != (row.entry.activity_count, previous)
        };
        self.rows.iter().filter(differs).map(|row| &row.entry.scope_id)
    }
}

async fn read(service: &Service, request: ReadActivityRequest) -> Result<Vec<WindowContent>> {
    match request.windows.iter().all(|window| window.cursor == 0) {
        true => Ok(vec![WindowContent::default(); request.windows.len()]),
        false => Ok(call!(service.activity, read_activity(request)).await?.windows),
    }
}

/// The value that every item has, if there is one.
pub fn shared<'a>(mut values: impl Iterator<Item = Option<&'a str>>) -> Option<&'a str> {
    let first = values.next()??;
    values.all(|value| value == Some(first)).then_some(first)
}
