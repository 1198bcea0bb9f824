//! Reading what a frozen selection names. Each read is one call for all of its Scopes.

use std::{collections::HashSet, ops::Range};

use powercontext_model::Result;
use powercontext_proto::{
    ArtifactRef, Detail, ExactSelection, HandoffView, Mark, ReadActivityRequest, ReadHandoffsRequest,
    ReadShippedRequest, Window, WindowContent, WorkRange, WorkRanges,
};
use powercontext_rpc::call;

use crate::{
    Service,
    frozen::{Extras, Frozen, Row, assigned},
    limits::{self, MOST_EVENTS},
};

/// How many events of each Scope, or how many shipped commits, are listed where not all are.
pub const NEWEST: i64 = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Events {
    Counted,
    Listed,
}

impl From<Detail> for Events {
    fn from(detail: Detail) -> Self {
        if detail == Detail::Full {
            Self::Listed
        } else {
            Self::Counted
        }
    }
}

impl Frozen {
    pub async fn read_handoffs(&mut self, service: &Service, extras: Extras) -> Result<()> {
        if self.views_read.replace(extras) == Some(extras) {
            return Ok(());
        }
        let views = views(service, self.rows.iter().map(Row::mark).collect(), extras).await?;
        for (row, view) in self.rows.iter_mut().zip(views) {
            row.view = view;
        }
        Ok(())
    }

    /// Reads the Handoffs that stood at a period's start. Those at its end must have been read.
    pub async fn read_baselines(&mut self, service: &Service, extras: Extras) -> Result<()> {
        let (mut marks, mut moved) = (Vec::new(), Vec::new());
        for row in &mut self.rows {
            match row
                .entry
                .period
                .as_ref()
                .map(|period| ArtifactRef::revision_of(&period.baseline_handoff_ref))
            {
                None | Some(0) => {}
                Some(revision) if revision == row.revision() => row.baseline_view = Some(Box::new(row.view.clone())),
                Some(revision) => {
                    marks.push(Mark { revision, ..row.mark() });
                    moved.push(row);
                }
            }
        }
        let views = views(
            service,
            marks,
            Extras {
                history: false,
                ..extras
            },
        )
        .await?;
        for (row, view) in moved.into_iter().zip(views) {
            row.baseline_view = Some(Box::new(view));
        }
        Ok(())
    }

    /// Reads each Scope's last so many Work records, but for the boundaries, which only repeat its Handoffs.
    pub async fn read_work_records(&mut self, service: &Service, count: impl Fn(&Row) -> i64) -> Result<()> {
        let selected = self.rows.len();
        let rows: Vec<_> = self.rows.iter_mut().filter(|row| count(row) > 0).collect();
        if rows.is_empty() {
            return Ok(());
        }
        limits::check_work_records(rows.iter().map(|row| count(row)).fold(0, i64::saturating_add), selected)?;
        let range = |row: &Row| WorkRange {
            scope_id: row.entry.scope_id.clone(),
            after: row.entry.work_record_count - count(row),
            through: row.entry.work_record_count,
        };
        let ranges = rows.iter().map(|row| range(row)).collect();
        let lists = call!(service.handoffs, read_work_records(WorkRanges { ranges }))
            .await?
            .lists;
        for (row, list) in rows.into_iter().zip(lists) {
            row.work_records = list.records;
        }
        Ok(())
    }

    /// Reads the events that each entry counts.
    pub async fn read_activity(&mut self, service: &Service, events: Events) -> Result<()> {
        let period = self.envelope.period.as_ref();
        let request = ReadActivityRequest {
            include_current: period.is_none_or(|period| !period.complete),
            listed: match (events, period) {
                (Events::Counted, _) => 0,
                (Events::Listed, Some(_)) => MOST_EVENTS,
                (Events::Listed, None) => NEWEST,
            },
            list_up_to: period.map(|_| MOST_EVENTS),
            ..self.activity_request(|row| {
                Some(Window {
                    after_handoff: period.is_none() && row.entry.stamped,
                    handoff_commit: row.entry.handoff_commit.clone(),
                    ..window(row, row.window(period))
                })
            })
        };
        let previous = self.activity_request(|row| match &self.envelope {
            ExactSelection {
                previous_period: Some(period),
                previous_totals: None,
                ..
            } => Some(window(row, period.start..period.end)),
            _ => None,
        });
        let (current, previous) = tokio::try_join!(activity(service, request), activity(service, previous))?;
        for ((row, current), previous) in self.rows.iter_mut().zip(current).zip(previous) {
            row.events = current;
            row.previous_events = previous.counts;
        }
        Ok(())
    }

    /// Counts the part of a period's events that came after each Handoff. The Handoffs must have been read.
    pub async fn read_later_activity(&mut self, service: &Service) -> Result<()> {
        let request = self.activity_request(|row| {
            let period = self.envelope.period.as_ref()?;
            let handed_off_at = row.entry.observation?.observed_at;
            let later = window(row, handed_off_at.max(period.start)..period.end);
            match &row.view.stamp {
                Some(stamp) if row.entry.stamped && handed_off_at >= period.start => Some(Window {
                    after_handoff: true,
                    handoff_commit: stamp.own_commit().map(str::to_owned),
                    ..later
                }),
                _ => Some(later),
            }
        });
        for (row, later) in self.rows.iter_mut().zip(activity(service, request).await?) {
            row.later_events = later.counts;
        }
        Ok(())
    }

    /// Notes which Scopes had no event of any kind in a range of time.
    pub async fn read_silence(&mut self, service: &Service, range: Range<i64>) -> Result<()> {
        let request = ReadActivityRequest {
            windows: self.rows.iter().map(|row| window(row, range.clone())).collect(),
            ..Default::default()
        };
        for (row, recent) in self.rows.iter_mut().zip(activity(service, request).await?) {
            row.is_silent = assigned(&recent.counts) == 0;
        }
        Ok(())
    }

    /// Reads the selected Scopes' commits that reached a default branch in the period.
    pub async fn read_shipped(&mut self, service: &Service) -> Result<()> {
        let Some(period) = &self.envelope.period else {
            return Ok(());
        };
        if self.envelope.shipped.is_empty() || self.rows.is_empty() {
            return Ok(());
        }
        let request = ReadShippedRequest {
            marks: self.envelope.shipped.clone(),
            start: period.start,
            end: period.end,
            scope_ids: self.rows.iter().map(|row| row.entry.scope_id.clone()).collect(),
            agent_labels: self.filters().agent_labels,
            listed: MOST_EVENTS,
        };
        self.shipped = call!(service.activity, read_shipped(request)).await?;
        let commits = self.shipped.commits.iter();
        let owners: HashSet<_> = commits
            .map(|it| it.scope_id.as_ref().unwrap_or(&it.repository_scope_id))
            .collect();
        for row in &mut self.rows {
            row.has_shipped = owners.contains(&row.entry.scope_id);
        }
        Ok(())
    }

    /// A request for a window of each row, under the report's filters.
    pub fn activity_request(&self, window_of: impl Fn(&Row) -> Option<Window>) -> ReadActivityRequest {
        let filters = self.filters();
        let with_events = |row: &Row| window_of(row).filter(|window| window.cursor > 0);
        ReadActivityRequest {
            // The empty window has the cursor 0, and so no events.
            windows: self
                .rows
                .iter()
                .map(|row| with_events(row).unwrap_or_default())
                .collect(),
            sources: filters.activity_sources,
            time_bases: filters.time_bases,
            agent_labels: filters.agent_labels,
            ..Default::default()
        }
    }
}

pub fn window(row: &Row, range: Range<i64>) -> Window {
    Window {
        scope_id: row.entry.scope_id.clone(),
        cursor: row.entry.activity_cursor,
        start: range.start,
        end: range.end,
        ..Default::default()
    }
}

/// The content of each window. No call is made if none can have an event.
pub async fn activity(service: &Service, request: ReadActivityRequest) -> Result<Vec<WindowContent>> {
    if request.windows.iter().all(|window| window.cursor == 0) {
        return Ok(vec![WindowContent::default(); request.windows.len()]);
    }
    Ok(call!(service.activity, read_activity(request)).await?.windows)
}

async fn views(service: &Service, marks: Vec<Mark>, extras: Extras) -> Result<Vec<HandoffView>> {
    if marks.is_empty() {
        return Ok(Vec::new());
    }
    let request = ReadHandoffsRequest {
        marks,
        check_evidence: extras.evidence_checks,
        include_history: extras.history,
    };
    Ok(call!(service.handoffs, read_handoffs(request)).await?.views)
}
