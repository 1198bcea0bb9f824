//! Which Scopes a period's report covers. No I/O.
//!
//! It covers those that were selected at any time in the period. Two more kinds are covered only if something happened
//! in them then: those that were archived throughout, and those that were made afterwards, as a project is whose commits
//! are older than it.

use std::collections::BTreeMap;

use powercontext_proto::{CatalogEntry, ExactSelection, PeriodEntry, Presence, SelectionEntry};

use super::query::Query;
use crate::{filters, frozen::Row};

/// One Scope's states in the selection.
#[derive(Default)]
pub struct History {
    pub start: Option<Row>,
    pub changed: Vec<Row>,
    pub end: Option<Row>,
    pub today: Option<Row>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    Selected,
    /// Archived for as long as it was in the selection.
    Archived,
    /// In the selection today, and never during the period.
    Later,
}

pub struct Member {
    pub row: Row,
    pub claim: Claim,
}

/// Each Scope's history, by id. `start` is the catalog's, or the caller's own baseline.
pub fn histories(
    start: Vec<Row>,
    changed: Vec<CatalogEntry>,
    end: Vec<CatalogEntry>,
    today: &[CatalogEntry],
) -> Vec<History> {
    let mut all: BTreeMap<String, History> = BTreeMap::new();
    for row in start {
        let id = row.entry.scope_id.clone();
        all.entry(id).or_default().start = Some(row);
    }
    for row in changed.into_iter().map(Row::from) {
        all.entry(row.entry.scope_id.clone()).or_default().changed.push(row);
    }
    for row in end.into_iter().map(Row::from) {
        let id = row.entry.scope_id.clone();
        all.entry(id).or_default().end = Some(row);
    }
    for row in today.iter().cloned().map(Row::from) {
        let id = row.entry.scope_id.clone();
        all.entry(id).or_default().today = Some(row);
    }
    all.into_values().collect()
}

impl History {
    fn in_period(&self) -> impl Iterator<Item = &Row> {
        self.start.iter().chain(&self.changed).chain(&self.end)
    }

    /// Adds the Scope to the envelope's counts. Those at neither boundary are added later, if they stay in the report.
    pub fn count(&self, query: &Query, envelope: &mut ExactSelection) {
        let is_matched = |row: &Row| filters::match_description(&query.filters, &row.described);
        let is_at_a_boundary = self.start.iter().chain(&self.end).any(is_matched);
        match self.claim(query) {
            Some(Claim::Selected) if is_at_a_boundary => {
                envelope.total_included_scopes += 1;
                envelope.catalog_matched_scopes += 1;
            }
            Some(Claim::Selected) => {}
            _ if self.in_period().any(|row| query.includes(row)) => envelope.total_included_scopes += 1,
            _ if self.end.is_some() => envelope.archived_scopes += 1,
            _ => {}
        }
    }

    fn claim(&self, query: &Query) -> Option<Claim> {
        let is_matched = |row: &&Row| filters::match_description(&query.filters, &row.described);
        if self.in_period().filter(is_matched).any(|row| query.includes(row)) {
            Some(Claim::Selected)
        } else if self.in_period().any(|row| is_matched(&row)) {
            Some(Claim::Archived)
        } else if self.in_period().next().is_none() && self.today.iter().any(|row| is_matched(&row)) {
            Some(Claim::Later)
        } else {
            None
        }
    }

    /// The Scope as it was last described in the period, if the report may cover it.
    pub fn into_member(mut self, query: &Query) -> Option<Member> {
        let claim = self.claim(query)?;
        let presence = |row: &Option<Row>| match row {
            Some(row) if !filters::match_description(&query.filters, &row.described) => Presence::Absent,
            Some(row) if row.entry.archived => Presence::Archived,
            Some(_) => Presence::Selected,
            None => Presence::Absent,
        };
        let period = PeriodEntry {
            baseline_presence: presence(&self.start).into(),
            end_presence: presence(&self.end).into(),
            baseline_catalog_revision: self.start.as_ref().map(|row| row.entry.catalog_revision),
            ..Default::default()
        };
        let baseline = self.start.as_ref().map(|row| Box::new(row.described.clone()));
        // The language and the zone are the reader's settings, not part of what happened, so they are today's.
        let settings = self
            .today
            .as_ref()
            .map(|row| (row.entry.locale.clone(), row.entry.timezone.clone()));
        let Row {
            entry: last, described, ..
        } = self.end.or(self.changed.pop()).or(self.start).or(self.today)?;
        let (locale, timezone) = settings.unwrap_or((last.locale, last.timezone));
        let entry = SelectionEntry {
            scope_id: last.scope_id,
            catalog_revision: last.catalog_revision,
            root_scope_id: last.root_scope_id,
            archived: last.archived,
            locale,
            timezone,
            period: Some(period),
            ..Default::default()
        };
        let row = Row {
            entry,
            described,
            baseline,
            ..Default::default()
        };
        Some(Member { row, claim })
    }
}
