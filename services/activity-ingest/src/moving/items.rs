//! What a parcel of activity holds. Stores of different releases exchange these, so a field's number never changes.

use powercontext_proto::{ActivityEvent, ActivitySource};
use prost::Message;

use crate::ledger::{CommitFacts, Entry, Rewrite, Stored};

/// The sections of each Scope.
pub const EVENTS: u32 = 0;
pub const SHIPPED: u32 = 1;
pub const SIGHTINGS: u32 = 2;
pub const ADAPTERS: u32 = 3;
pub const CURSORS: u32 = 4;
pub const SECTIONS: u32 = 5;

/// An [`Entry`] at its place.
#[derive(Clone, PartialEq, Message)]
pub struct MovedEvent {
    #[prost(int64, tag = "1")]
    pub place: i64,
    /// A purged commit has none. Only its twin key moves, so that no scan brings it back.
    #[prost(message, optional, tag = "2")]
    pub event: Option<ActivityEvent>,
    #[prost(bytes = "vec", tag = "3")]
    pub twin: Vec<u8>,
    #[prost(int64, tag = "4")]
    happened_at: i64,
    #[prost(int64, optional, tag = "5")]
    origin_at: Option<i64>,
    #[prost(int64, optional, tag = "6")]
    made_at: Option<i64>,
    #[prost(int64, optional, tag = "7")]
    replaced_at: Option<i64>,
    #[prost(message, required, tag = "8")]
    facts: CommitFacts,
}

impl From<Stored> for MovedEvent {
    fn from(row: Stored) -> Self {
        let purged = Self {
            place: row.place,
            twin: row.entry.twin.clone(),
            ..Default::default()
        };
        if row.is_purged() {
            return purged;
        }
        let mut entry = row.entry;
        if entry.event.source() == ActivitySource::GitCommit && !entry.event.assigned() {
            entry.event.title = None;
            entry.event.summary = None;
            entry.event.vcs_context = None;
        }
        Self {
            event: Some(entry.event),
            happened_at: entry.happened_at,
            origin_at: entry.rewrite.map(|rewrite| rewrite.origin_at),
            made_at: entry.rewrite.map(|rewrite| rewrite.made_at),
            replaced_at: entry.replaced_at,
            facts: entry.facts,
            ..purged
        }
    }
}

impl MovedEvent {
    /// `None` for a purged commit.
    pub fn entry(&self) -> Option<Entry> {
        let rewrite = self.origin_at.zip(self.made_at);
        Some(Entry {
            event: self.event.clone()?,
            twin: self.twin.clone(),
            happened_at: self.happened_at,
            rewrite: rewrite.map(|(origin_at, made_at)| Rewrite { origin_at, made_at }),
            replaced_at: self.replaced_at,
            facts: self.facts.clone(),
        })
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct MovedCursors {
    #[prost(int64, tag = "1")]
    pub latest: i64,
    #[prost(int64, tag = "2")]
    pub shipped: i64,
    #[prost(int64, tag = "3")]
    pub purged_before: i64,
    #[prost(int64, tag = "4")]
    pub unseen_before: i64,
}
