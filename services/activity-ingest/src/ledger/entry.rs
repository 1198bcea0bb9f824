//! One row of events: what it says, and where that puts it in time.

use powercontext_db::Row;
use powercontext_model::{Result, digest};
use powercontext_proto::{ActivityEvent, Agent};

/// Later than every cursor and every time.
pub const NEVER: i64 = i64::MAX;
/// The `happened_at` of a `current_only` event: later than any real time.
pub const CURRENT: i64 = 1 << 62;
/// The `hidden_from` of a purged row, which is kept empty so that its event cannot be recorded again.
pub const PURGED: i64 = 0;

/// An event, and what decides the windows that it counts in.
#[derive(Clone, PartialEq)]
pub struct Entry {
    pub event: ActivityEvent,
    /// What finds the rows that belong together: a commit's SHA, or the adapter that a `current_only` event is from.
    pub twin: Vec<u8>,
    pub happened_at: i64,
    /// Set for a commit that replaces others.
    pub rewrite: Option<Rewrite>,
    /// When another commit replaced this one.
    pub replaced_at: Option<i64>,
    pub facts: CommitFacts,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rewrite {
    /// The time of the work that it replaces. A period that begins later does not count it again.
    pub origin_at: i64,
    /// When it was made. A period that ends earlier keeps the work that it replaces.
    pub made_at: i64,
}

/// What is known of a commit beyond its event. This is stored, so a field's number and type never change.
#[derive(Clone, PartialEq, prost::Message)]
pub struct CommitFacts {
    /// The twin key of its first parent.
    #[prost(bytes = "vec", optional, tag = "1")]
    pub parent: Option<Vec<u8>>,
    /// The twin key of the commit that replaced it.
    #[prost(bytes = "vec", optional, tag = "2")]
    pub replaced_by: Option<Vec<u8>>,
    /// Its own message names its Scope.
    #[prost(bool, tag = "3")]
    pub names_scope: bool,
    /// The committer's time, as Git has it.
    #[prost(int64, optional, tag = "4")]
    pub committed_at: Option<i64>,
    /// The latest instant of that second at which it can have been made.
    #[prost(int64, optional, tag = "5")]
    pub made_at: Option<i64>,
}

/// An entry as the table has it.
#[derive(Clone)]
pub struct Stored {
    pub scope_id: String,
    /// Its number among the changes to its Scope's events.
    pub place: i64,
    pub hidden_from: i64,
    pub entry: Entry,
}

/// An event's identity, as a hash.
pub fn event_key(event: &ActivityEvent) -> [u8; 16] {
    digest::key(&[&event.source.to_le_bytes(), event.source_event_id.as_bytes()])
}

/// The twin key of a commit. Forty digits tell commits apart in either of Git's formats.
pub fn commit_twin(sha: &str) -> Vec<u8> {
    sha.bytes().take(40).collect()
}

pub fn agent_label(event: &ActivityEvent) -> &str {
    event.agent.as_ref().map_or("", Agent::label)
}

impl Entry {
    pub fn new(mut event: ActivityEvent, twin: Vec<u8>, happened_at: i64) -> Self {
        event.event_id = event_id(&event);
        Self {
            event,
            twin,
            happened_at,
            rewrite: None,
            replaced_at: None,
            facts: CommitFacts::default(),
        }
    }

    /// The Scope that the work is credited to, if any is.
    pub fn assigned_to(&self) -> Option<&str> {
        self.event.assigned().then_some(&self.event.scope_id)
    }

    /// Credits a commit to a Scope.
    pub fn assign(&mut self, scope_id: &str) {
        let event = &mut self.event;
        if let Some(commit) = &event.source_ref {
            event.source_event_id = format!("{scope_id}:{}", commit.external_id);
        }
        event.scope_id = scope_id.into();
        event.assigned = Some(true);
        event.event_id = event_id(event);
    }
}

fn event_id(event: &ActivityEvent) -> String {
    format!("evt_{:032x}", u128::from_be_bytes(event_key(event)))
}

impl Stored {
    pub fn read(row: &Row) -> Result<Self> {
        let time = |column| Ok::<_, powercontext_model::Error>(Some(row.int(column)?).filter(|time| *time != NEVER));
        let made_at = row.int("made_at")?;
        let entry = Entry {
            event: row.message("body")?,
            twin: row.bytes("twin_key")?.to_vec(),
            happened_at: row.int("happened_at")?,
            rewrite: time("origin_at")?.map(|origin_at| Rewrite { origin_at, made_at }),
            replaced_at: time("replaced_at")?,
            facts: row.message("facts")?,
        };
        Ok(Self {
            scope_id: row.text("scope_id")?,
            place: row.int("place")?,
            hidden_from: row.int("hidden_from")?,
            entry,
        })
    }

    pub fn is_visible(&self) -> bool {
        self.hidden_from == NEVER
    }

    pub fn is_purged(&self) -> bool {
        self.hidden_from == PURGED
    }
}

/// A query for rows `t` that [`Stored::read`] can read.
macro_rules! select_stored {
    ($rest:literal) => {
        concat!(
            "SELECT t.scope_id, t.place, t.hidden_from, t.happened_at, t.origin_at, t.made_at, t.replaced_at,
                 t.twin_key, t.facts, t.body FROM activities t ",
            $rest
        )
    };
}
pub(crate) use select_stored;
