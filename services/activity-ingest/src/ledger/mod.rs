//! A transaction on one tree's events.
//!
//! Each Scope has a cursor, which numbers the changes to its events. A row is never rewritten: it is hidden from the
//! next cursor on, and another may be added in its stead. So a report that froze an earlier cursor replays as it was.

mod entry;
pub mod tally;

use std::collections::BTreeMap;

pub(crate) use entry::select_stored;
pub use entry::{CURRENT, CommitFacts, Entry, NEVER, PURGED, Rewrite, Stored, agent_label, commit_twin, event_key};
use powercontext_db::{Connection, Db, Row, Value, keys, rows, sql};
use powercontext_model::{Error, Result, digest, parcel};
use prost::Message;
use tally::Tally;

/// A Scope's row, which is also its lock.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Cursors {
    /// The number of the last change to its events.
    pub latest: i64,
    /// The same for its repository's shipped commits.
    pub shipped: i64,
    pub purged_before: i64,
    pub unseen_before: i64,
}

impl Cursors {
    pub fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            latest: row.int("latest")?,
            shipped: row.int("shipped")?,
            purged_before: row.int("purged_before")?,
            unseen_before: row.int("unseen_before")?,
        })
    }
}

/// How a new row is found again, and whether reports see it.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// An event, found by its source and its id there.
    Event,
    /// An event that is kept only to recognize a retry of it.
    Receipt,
    /// A commit, found by its twin key alone, since it may have several rows over time.
    Commit,
}

struct Locked {
    stored: Cursors,
    changed: Cursors,
    /// A hash of the Scope's id, which begins the `event_key` of each of its commits.
    key_prefix: [u8; 16],
}

pub struct Ledger {
    pub transaction: Connection,
    scopes: BTreeMap<String, Locked>,
    tally: Tally,
}

impl Ledger {
    /// Locks the tree's root first, because the rows of one commit may lie in different Scopes.
    pub async fn open(db: &Db, root: &str) -> Result<Self> {
        let mut ledger = Self {
            transaction: db.write().await?,
            scopes: BTreeMap::new(),
            tally: Tally::default(),
        };
        ledger.cursors(root).await?;
        Ok(ledger)
    }

    /// Refuses new events for a project that has moved to a server.
    pub async fn check_open(&mut self, root: &str) -> Result<()> {
        let query = sql!("SELECT moved_to FROM moved_projects WHERE scope_id = ?", root);
        match self.transaction.optional(query, |row| row.text("moved_to")).await? {
            Some(url) => Err(parcel::moved(&url)),
            None => Ok(()),
        }
    }

    /// Locks a Scope. Changes to its cursors are saved with the transaction.
    pub async fn cursors(&mut self, scope_id: &str) -> Result<&mut Cursors> {
        if !self.scopes.contains_key(scope_id) {
            let create = sql!("INSERT IGNORE INTO activity_cursors (scope_id) VALUES (?)", scope_id);
            self.transaction.execute(create).await?;
            let lock = sql!(
                "SELECT latest, shipped, purged_before, unseen_before FROM activity_cursors
                 WHERE scope_id = ? FOR UPDATE",
                scope_id
            );
            let stored = self.transaction.optional(lock, Cursors::read).await?;
            let stored = stored.ok_or_else(|| Error::internal("a Scope's cursor vanished"))?;
            let locked = Locked {
                stored,
                changed: stored,
                key_prefix: digest::key(&[scope_id.as_bytes()]),
            };
            self.scopes.insert(scope_id.into(), locked);
        }
        Ok(&mut self.scopes.get_mut(scope_id).expect("it was just locked").changed)
    }

    async fn advance(&mut self, scope_id: &str) -> Result<i64> {
        let cursors = self.cursors(scope_id).await?;
        cursors.latest += 1;
        Ok(cursors.latest)
    }

    /// Every row that has one of these twin keys, in any tree.
    pub async fn twins(&mut self, twins: Vec<&[u8]>) -> Result<Vec<Stored>> {
        let query = sql!(
            "SELECT /*+ INDEX(t activities_by_twin) */ t.scope_id, t.place, t.hidden_from, t.happened_at, t.origin_at,
                 t.made_at, t.replaced_at, t.twin_key, t.facts, t.body FROM activities t WHERE t.twin_key IN (?)",
            keys(twins)
        );
        self.transaction.all(query, Stored::read).await
    }

    pub async fn insert(&mut self, entries: &[&Entry], role: Role) -> Result<()> {
        let mut values = Vec::with_capacity(entries.len());
        for entry in entries {
            let place = self.advance(&entry.event.scope_id).await?;
            if role != Role::Receipt {
                self.tally.add(entry);
            }
            let key = match role {
                Role::Event | Role::Receipt => event_key(&entry.event).to_vec(),
                // Nothing looks this key up. One that rises keeps a long history from scattering writes over the index.
                Role::Commit => [
                    &self.scopes[&entry.event.scope_id].key_prefix[..8],
                    &place.to_be_bytes(),
                ]
                .concat(),
            };
            values.push(columns(entry, place, key, role));
        }
        let insert = sql!(
            "INSERT INTO activities (scope_id, place, hidden_from, happened_at, origin_at, made_at, replaced_at,
                 observed_at, assigned, source, time_basis, agent_label, event_key, twin_key, facts, body) VALUES ?",
            rows(values)
        );
        self.transaction.execute(insert).await?;
        Ok(())
    }

    /// Takes a visible row out of every report that is frozen from now on.
    pub async fn hide(&mut self, row: &Stored) -> Result<()> {
        let cursor = self.advance(&row.scope_id).await?;
        self.tally.remove(&row.entry);
        // An adapter's past states would otherwise pile up under the key that each of its scans looks up.
        let twin = match row.entry.happened_at {
            CURRENT => event_key(&row.entry.event).to_vec(),
            _ => row.entry.twin.clone(),
        };
        let update = sql!(
            "UPDATE activities SET hidden_from = ?, twin_key = ? WHERE scope_id = ? AND place = ?",
            cursor,
            twin,
            &row.scope_id,
            row.place
        );
        self.transaction.execute(update).await?;
        Ok(())
    }

    /// Empties rows of one Scope for every cursor. Only their keys stay.
    pub async fn erase(&mut self, scope_id: &str, rows: &[Stored]) -> Result<()> {
        for row in rows.iter().filter(|row| row.is_visible()) {
            self.tally.remove(&row.entry);
        }
        let update = sql!(
            "UPDATE activities SET hidden_from = ?, happened_at = ?, observed_at = ?, agent_label = '', facts = '',
                 body = '' WHERE scope_id = ? AND place IN (?)",
            PURGED,
            NEVER,
            NEVER,
            scope_id,
            keys(rows.iter().map(|row| row.place))
        );
        self.transaction.execute(update).await?;
        Ok(())
    }

    pub async fn commit(mut self) -> Result<()> {
        for (scope_id, Locked { stored, changed, .. }) in &self.scopes {
            if stored != changed {
                let update = sql!(
                    "UPDATE activity_cursors SET latest = ?, shipped = ?, purged_before = ?, unseen_before = ?
                     WHERE scope_id = ?",
                    changed.latest,
                    changed.shipped,
                    changed.purged_before,
                    changed.unseen_before,
                    scope_id
                );
                self.transaction.execute(update).await?;
            }
        }
        self.tally.save(&mut self.transaction).await?;
        self.transaction.commit().await
    }
}

fn columns(entry: &Entry, place: i64, key: Vec<u8>, role: Role) -> [Value<'_>; 16] {
    let event = &entry.event;
    let hidden_from = if role == Role::Receipt { place } else { NEVER };
    [
        (&event.scope_id).into(),
        place.into(),
        hidden_from.into(),
        entry.happened_at.into(),
        entry.rewrite.map_or(NEVER, |rewrite| rewrite.origin_at).into(),
        entry.rewrite.map_or(-NEVER, |rewrite| rewrite.made_at).into(),
        entry.replaced_at.unwrap_or(NEVER).into(),
        event.observed_at().into(),
        event.assigned().into(),
        event.source.into(),
        event.time_basis.into(),
        agent_label(event).into(),
        key.into(),
        entry.twin[..].into(),
        entry.facts.encode_to_vec().into(),
        event.encode_to_vec().into(),
    ]
}

/// A bit for each wanted value of an enum, for `(? >> column) & 1`. An empty list stands for all.
pub fn mask(values: &[i32]) -> i64 {
    let bits = values.iter().map(|value| 1 << value);
    bits.reduce(|mask, bit| mask | bit).unwrap_or(0xffff)
}
