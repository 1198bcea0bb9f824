//! The rows of events and cursors.
//!
//! A report counts a commit once. That is settled here, when a copy arrives, so that counting needs no more than an
//! index. A copy that loses stays in the table, hidden from its Scope's next cursor on, so an older report replays as it was.

use std::collections::{BTreeMap, HashMap, hash_map::Entry};

use powercontext_db::{Connection, Db, Row, keys, rows, sql};
use powercontext_model::{Code, Result};
use powercontext_proto::*;
use prost::Message;

/// The `hidden_from` of an event that counts.
pub const NEVER: i64 = i64::MAX;
/// The `happened_at` of a `current_only` event: later than any time.
pub const CURRENT: i64 = 1 << 62;

pub struct NewEvent {
    pub event: ActivityEvent,
    pub key: [u8; 16],
    pub twin: [u8; 16],
    /// Of the events with its twin key, only one counts.
    pub counts_once: bool,
    pub happened_at: i64,
}

pub fn agent_label(event: &ActivityEvent) -> &str {
    event.agent.as_ref().map_or("", Agent::label)
}

/// The copy of a piece of work that counts.
struct Counted {
    scope_id: String,
    place: i64,
    assigned: bool,
}

/// A transaction on one tree's events.
pub struct Ledger {
    pub transaction: Connection,
    /// The locked Scopes' cursors, as they were and as they are.
    cursors: BTreeMap<String, (i64, i64)>,
}

impl Ledger {
    /// Locks the tree's root first, because copies of a commit arrive in different Scopes.
    pub async fn open(db: &Db, root: &str) -> Result<Self> {
        let mut ledger = Self {
            transaction: db.write().await?,
            cursors: BTreeMap::new(),
        };
        ledger.lock(root).await?;
        Ok(ledger)
    }

    async fn lock(&mut self, scope_id: &str) -> Result<&mut i64> {
        if !self.cursors.contains_key(scope_id) {
            self.transaction
                .execute(sql!(
                    "INSERT IGNORE INTO activity_cursors (scope_id) VALUES (?)",
                    scope_id
                ))
                .await?;
            let lock = sql!(
                "SELECT latest FROM activity_cursors WHERE scope_id = ? FOR UPDATE",
                scope_id
            );
            let latest = self
                .transaction
                .optional(lock, |row| row.int("latest"))
                .await?
                .unwrap_or(0);
            self.cursors.insert(scope_id.into(), (latest, latest));
        }
        Ok(&mut self.cursors.get_mut(scope_id).expect("it was just locked").1)
    }

    async fn advance(&mut self, scope_id: &str) -> Result<i64> {
        let latest = self.lock(scope_id).await?;
        *latest += 1;
        Ok(*latest)
    }

    async fn counted(&mut self, twins: Vec<&[u8]>) -> Result<Vec<(Vec<u8>, Counted)>> {
        let query = sql!(
            "SELECT twin_key, scope_id, place, assigned FROM activities WHERE twin_key IN (?) AND hidden_from = ?",
            keys(twins),
            NEVER
        );
        let read = |row: &Row| {
            Ok((
                row.bytes("twin_key")?.to_vec(),
                Counted {
                    scope_id: row.text("scope_id")?,
                    place: row.int("place")?,
                    assigned: row.int("assigned")? == 1,
                },
            ))
        };
        self.transaction.all(query, read).await
    }

    async fn hide(&mut self, Counted { scope_id, place, .. }: Counted) -> Result<()> {
        let cursor = self.advance(&scope_id).await?;
        self.transaction
            .execute(sql!(
                "UPDATE activities SET hidden_from = ? WHERE scope_id = ? AND place = ?",
                cursor,
                scope_id,
                place
            ))
            .await
            .map(drop)
    }

    /// Stops counting the events with these twin keys.
    pub async fn withdraw(&mut self, twins: &[[u8; 16]]) -> Result<()> {
        for (_, counted) in self.counted(twins.iter().map(|twin| &twin[..]).collect()).await? {
            self.hide(counted).await?;
        }
        Ok(())
    }

    /// Drops the retries, and fails for an event whose identity already stands for something else.
    async fn unseen(&mut self, events: Vec<NewEvent>) -> Result<Vec<NewEvent>> {
        let query = sql!(
            "SELECT event_key, body FROM activities WHERE event_key IN (?)",
            keys(events.iter().map(|new| &new.key[..]))
        );
        let stored: HashMap<_, _> = self
            .transaction
            .all(query, |row| {
                Ok((row.bytes("event_key")?.to_vec(), row.message("body")?))
            })
            .await?
            .into_iter()
            .collect();
        let (mut fresh, mut places) = (Vec::<NewEvent>::with_capacity(events.len()), HashMap::<_, usize>::new());
        for new in events {
            match stored
                .get(&new.key[..])
                .or_else(|| Some(&fresh[*places.get(&new.key)?].event))
            {
                Some(first) if is_retry(first, &new.event) => {}
                Some(_) => {
                    return Err(Code::ActivityEventConflict
                        .at("source_event_id", "already stands for another event of this source"));
                }
                None => {
                    places.insert(new.key, fresh.len());
                    fresh.push(new);
                }
            }
        }
        Ok(fresh)
    }

    /// Stores the events that are new, and returns how many of them count.
    pub async fn add(&mut self, events: Vec<NewEvent>) -> Result<i64> {
        let mut events = self.unseen(events).await?;
        // An assigned copy wins, so within a batch it goes first.
        events.sort_by_key(|new| new.counts_once && !new.event.assigned());
        let twins = events
            .iter()
            .filter(|new| new.counts_once)
            .map(|new| &new.twin[..])
            .collect();
        let mut counted: HashMap<_, _> = self.counted(twins).await?.into_iter().collect();

        let mut placed = Vec::with_capacity(events.len());
        for NewEvent {
            event,
            key,
            twin,
            counts_once,
            ..
        } in &mut events
        {
            event.event_id = format!("evt_{:032x}", u128::from_be_bytes(*key));
            let place = self.advance(&event.scope_id).await?;
            let copy = Counted {
                scope_id: event.scope_id.clone(),
                place,
                assigned: event.assigned(),
            };
            let counts = !*counts_once
                || match counted.entry(twin.to_vec()) {
                    Entry::Occupied(rival) if rival.get().assigned || !copy.assigned => false,
                    Entry::Occupied(mut rival) => self.hide(rival.insert(copy)).await.map(|()| true)?,
                    Entry::Vacant(none) => {
                        none.insert(copy);
                        true
                    }
                };
            placed.push((place, if counts { NEVER } else { place }));
        }
        let values = events.iter().zip(&placed).map(
            |(
                NewEvent {
                    event,
                    key,
                    twin,
                    happened_at,
                    ..
                },
                (place, hidden_from),
            )| {
                [
                    (&event.scope_id).into(),
                    (*place).into(),
                    (*hidden_from).into(),
                    (*happened_at).into(),
                    event.observed_at().into(),
                    event.assigned().into(),
                    event.source.into(),
                    event.time_basis.into(),
                    agent_label(event).into(),
                    key[..].into(),
                    twin[..].into(),
                    event.encode_to_vec().into(),
                ]
            },
        );
        self.transaction
            .execute(sql!(
                "INSERT INTO activities (scope_id, place, hidden_from, happened_at, observed_at, assigned, source,
                     time_basis, agent_label, event_key, twin_key, body) VALUES ?",
                rows(values)
            ))
            .await?;
        Ok(placed.iter().filter(|(_, hidden_from)| *hidden_from == NEVER).count() as i64)
    }

    pub async fn commit(mut self) -> Result<()> {
        for (scope_id, (_, latest)) in self.cursors.iter().filter(|(_, (before, after))| before != after) {
            self.transaction
                .execute(sql!(
                    "UPDATE activity_cursors SET latest = ? WHERE scope_id = ?",
                    *latest,
                    scope_id
                ))
                .await?;
        }
        self.transaction.commit().await
    }
}

fn is_retry(first: &ActivityEvent, again: &ActivityEvent) -> bool {
    let mut expected = ActivityEvent {
        event_id: again.event_id.clone(),
        observed_at: again.observed_at,
        ..first.clone()
    };
    // Branches are renamed and worktrees rebound, and the commit is still the same.
    if first.source() == ActivitySource::GitCommit {
        (expected.vcs_context, expected.assigned) = (again.vcs_context.clone(), again.assigned);
    }
    expected == *again
}

/// Deletes events by when they were recorded, and notes how far into time that reached.
pub async fn purge(db: &Db, scope_id: &str, observed_before: i64) -> Result<i64> {
    let mut ledger = Ledger::open(db, scope_id).await?;
    let query = sql!(
        "SELECT COALESCE(MAX(happened_at) + 1, 0) AS reach FROM activities WHERE scope_id = ? AND observed_at < ? AND happened_at < ?",
        scope_id,
        observed_before,
        CURRENT
    );
    let reach = ledger
        .transaction
        .optional(query, |row| row.int("reach"))
        .await?
        .unwrap_or(0)
        .min(json::TIMES.end - 1);
    let deleted = ledger
        .transaction
        .execute(sql!(
            "DELETE FROM activities WHERE scope_id = ? AND observed_at < ?",
            scope_id,
            observed_before
        ))
        .await?;
    let note = sql!(
        "UPDATE activity_cursors SET purged_before = ? WHERE scope_id = ? AND purged_before < ?",
        reach,
        scope_id,
        reach
    );
    ledger.transaction.execute(note).await?;
    ledger.commit().await.map(|()| deleted as i64)
}
