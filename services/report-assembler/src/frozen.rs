//! A frozen selection: an envelope, with what has been read for each of its Scopes. No I/O.

use std::ops::Range;

use powercontext_proto::{
    ArtifactRef, BoundaryBasis, CatalogEntry, EventCount, ExactSelection, HandoffView, Mark, Observation, Period,
    Presence, ReportFilters, Scope, ScopeProfile, SelectionEntry, Shipped, StandingDetails, TimeBasis, WindowContent,
    WorkEvent, json::TIMES,
};

/// An envelope, with its entries moved into rows.
pub struct Frozen {
    pub envelope: ExactSelection,
    /// By ascending Scope id.
    pub rows: Vec<Row>,
    pub shipped: Shipped,
    /// What the rows' views were read with; `None` until they are read.
    pub views_read: Option<Extras>,
}

/// What to read beside each Handoff.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Extras {
    pub evidence_checks: bool,
    pub history: bool,
}

/// A Scope as the catalog described it at one revision.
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
    /// Lets handoff-read use its cache. An envelope has none, so a replay reads everything anew.
    pub nonce: Option<i64>,
    pub view: HandoffView,
    /// The Scope and its Handoff at a period's start.
    pub baseline: Option<Box<Described>>,
    pub baseline_view: Option<Box<HandoffView>>,
    /// The contracts, Receipts and Outcomes of the period.
    pub work_records: Vec<WorkEvent>,
    pub events: WindowContent,
    /// The part of a period's events that came after the Handoff.
    pub later_events: Vec<EventCount>,
    /// Only for an envelope of 0.1.0, which does not hold the previous period's totals.
    pub previous_events: Vec<EventCount>,
    /// Only for a brief: whether the last week had no event.
    pub is_silent: bool,
    /// Some commit of this Scope reached a default branch in the period.
    pub has_shipped: bool,
}

impl From<CatalogEntry> for Row {
    fn from(resolved: CatalogEntry) -> Self {
        let described = Described {
            scope: resolved.scope.unwrap_or_default(),
            profile: resolved.profile.unwrap_or_default(),
        };
        let entry = SelectionEntry {
            scope_id: described.scope.scope_id.clone(),
            catalog_revision: resolved.catalog_revision,
            root_scope_id: resolved.root_scope_id,
            locale: resolved.locale,
            timezone: resolved.timezone,
            archived: resolved.archived,
            ..Default::default()
        };
        Self {
            entry,
            described,
            ..Default::default()
        }
    }
}

impl Row {
    /// The Handoff's revision; 0 for none.
    pub fn revision(&self) -> i64 {
        ArtifactRef::revision_of(&self.entry.handoff_ref)
    }

    /// Whether the Scope is in the selection: now, or at the period's end.
    pub fn presence(&self) -> Presence {
        match &self.entry.period {
            Some(period) => period.end_presence(),
            None if self.entry.archived => Presence::Archived,
            None => Presence::Selected,
        }
    }

    pub fn end_is_unknown(&self) -> bool {
        self.entry
            .period
            .as_ref()
            .is_some_and(|period| period.end_basis() == BoundaryBasis::EndUnknown)
    }

    /// In the selection at neither of the period's boundaries: it passed through, or was made afterwards.
    pub fn is_between_boundaries(&self) -> bool {
        self.entry.period.as_ref().is_some_and(|period| {
            period.baseline_presence() == Presence::Absent && period.end_presence() == Presence::Absent
        })
    }

    /// `None` if it is not known which Handoff stood at the period's end.
    pub fn standing(&self) -> Option<&StandingDetails> {
        if self.end_is_unknown() {
            return None;
        }
        self.view.standing.as_ref()
    }

    /// The Outcome that the standing rests on, or else the one that answers the Handoff.
    pub fn outcome(&self) -> Option<&WorkEvent> {
        let current = self.standing().and_then(|standing| standing.outcome.as_deref());
        current.or(self.view.outcome.as_deref())
    }

    /// Whether the period has a Handoff, a Work record or an event of this Scope.
    pub fn has_news(&self) -> bool {
        self.entry.period.as_ref().is_some_and(|period| {
            period.new_revision_count > 0 || period.new_work_record_count > 0 || timed(&self.events.counts).count() > 0
        })
    }

    /// The time in which the Scope's events count: the period, or else since its Handoff.
    pub fn window(&self, period: Option<&Period>) -> Range<i64> {
        match (period, &self.entry.handoff_ref, self.entry.observation) {
            (Some(period), ..) => period.start..period.end,
            (None, None, _) => TIMES,
            (None, _, Some(observation)) => observation.observed_at..TIMES.end,
            (None, _, None) => TIMES.end..TIMES.end,
        }
    }

    /// How far the Scope had reached.
    pub fn mark(&self) -> Mark {
        Mark {
            scope_id: self.entry.scope_id.clone(),
            revision: self.revision(),
            work_record_count: self.entry.work_record_count,
            invalid_record_count: self.entry.invalid_record_count,
            publication_count: self.entry.publication_count,
            nonce: self.nonce,
            ..Default::default()
        }
    }

    /// Fixes the row at a mark.
    pub fn set_mark(&mut self, mark: &Mark) {
        self.nonce = mark.nonce;
        self.entry.handoff_ref = ArtifactRef::handoff(mark.revision);
        self.entry.work_record_count = mark.work_record_count;
        self.entry.invalid_record_count = mark.invalid_record_count;
        self.entry.publication_count = mark.publication_count;
        self.entry.stamped = mark.recorded_at.is_some();
        self.entry.observation = mark.recorded_at.map(|time| stamp(mark.revision, time));
    }
}

impl Frozen {
    pub fn new(envelope: ExactSelection, rows: Vec<Row>) -> Self {
        Self {
            envelope,
            rows,
            shipped: Shipped::default(),
            views_read: None,
        }
    }

    pub fn row(&self, scope_id: &str) -> Option<&Row> {
        let index = self
            .rows
            .binary_search_by_key(&scope_id, |row| &row.entry.scope_id)
            .ok()?;
        Some(&self.rows[index])
    }

    pub fn filters(&self) -> ReportFilters {
        self.envelope.filters.clone().unwrap_or_default()
    }

    pub fn whole_envelope(&self) -> ExactSelection {
        ExactSelection {
            entries: self.rows.iter().map(|row| row.entry.clone()).collect(),
            ..self.envelope.clone()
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
            total(&row.events.counts) != row.entry.activity_count || total(&row.previous_events) != previous
        };
        self.rows.iter().filter(differs).map(|row| &row.entry.scope_id)
    }
}

/// A revision's stamp as an observation: the service that stored the revision saw it then.
pub fn stamp(revision: i64, recorded_at: i64) -> Observation {
    Observation {
        revision,
        observed_at: recorded_at,
        time_basis: TimeBasis::HostObserved.into(),
    }
}

pub fn total<'a>(counts: impl IntoIterator<Item = &'a EventCount>) -> i64 {
    counts.into_iter().map(|count| count.count).sum()
}

/// Whether an event with this basis has a place in time.
pub fn is_timed(basis: TimeBasis) -> bool {
    !matches!(basis, TimeBasis::CurrentOnly | TimeBasis::Unknown)
}

pub fn timed(counts: &[EventCount]) -> impl Iterator<Item = &EventCount> {
    counts.iter().filter(|count| is_timed(count.time_basis()))
}

/// How many events have a place in time and are tied to the Scope.
pub fn assigned(counts: &[EventCount]) -> i64 {
    total(timed(counts).filter(|count| count.assigned))
}

/// The setting that the Scopes agree on. One that has none, such as the default Scope, has no say.
pub fn agreed<'a>(settings: impl Iterator<Item = &'a Option<String>>) -> Option<&'a str> {
    let mut given = settings.flatten();
    let first = given.next()?;
    given.all(|setting| setting == first).then_some(first)
}
