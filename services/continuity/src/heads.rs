//! Each Scope's head row: proof that the Scope exists, its counters and standing, and the lock that orders its writes.

use powercontext_db::{Connection, Row, Statement, keys, sql};
use powercontext_model::{Error, Result, ScopeId, digest, ids, parcel, text::name_key};
use powercontext_proto::{Empty, GetScopeRequest, LastWriter, Mark, Progress, StoredHead, Tally};
use powercontext_rpc::call;
use prost::Message;

use crate::{Service, actor::Actor, history::Reader, progress};

/// Head rows of format 1 are given their standing this many to a transaction.
const UPGRADE_BATCH: i64 = 100;

/// A query for [`Head::read`], from its `WHERE` on.
macro_rules! select_heads {
    ($rest:literal) => {
        concat!(
            "SELECT scope_id, revision, work_count, invalid_count, publication_count, imported_revision, source_count,
                 change_count, nonce, changed_at, moved_to, state FROM scope_heads ",
            $rest
        )
    };
}
pub(crate) use select_heads;

pub struct Head {
    pub mark: Mark,
    pub source_count: i64,
    pub change_count: i64,
    /// The server that the Scope has moved to, if it has.
    pub moved_to: Option<String>,
    pub progress: Progress,
    pub tally: Tally,
    pub last_writer: Option<LastWriter>,
    /// The row is of format 1, or has never been written to, so the three fields above are yet to be derived.
    needs_deriving: bool,
}

/// How the `waiting_on` column holds a name.
pub fn waiting_key(name: &str) -> Vec<u8> {
    digest::key(&[name_key(name).as_bytes()]).to_vec()
}

impl Head {
    pub fn read(row: &Row) -> Result<Self> {
        let state: Option<StoredHead> = row.optional_message("state")?;
        let mut head = Self {
            mark: Mark {
                scope_id: row.text("scope_id")?,
                revision: row.int("revision")?,
                work_record_count: row.int("work_count")?,
                invalid_record_count: row.int("invalid_count")?,
                publication_count: row.int("publication_count")?,
                imported_revision: row.int("imported_revision")?,
                nonce: Some(row.int("nonce")?),
                changed_at: Some(row.int("changed_at")?),
                ..Default::default()
            },
            source_count: row.int("source_count")?,
            change_count: row.int("change_count")?,
            moved_to: row.optional_text("moved_to")?,
            ..Self::empty(ScopeId::new(""))
        };
        if let Some(state) = state {
            head.take_state(state);
        }
        Ok(head)
    }

    fn empty(scope_id: ScopeId<'_>) -> Self {
        Self {
            mark: Mark {
                scope_id: scope_id.into(),
                ..Default::default()
            },
            source_count: 0,
            change_count: 0,
            moved_to: None,
            progress: Progress::default(),
            tally: Tally::default(),
            last_writer: None,
            needs_deriving: true,
        }
    }

    fn take_state(&mut self, state: StoredHead) {
        self.progress = state.progress.unwrap_or_default();
        self.tally = state.tally.unwrap_or_default();
        self.last_writer = state.last_writer;
        self.needs_deriving = false;
    }

    pub fn scope_id(&self) -> ScopeId<'_> {
        ScopeId::new(&self.mark.scope_id)
    }

    /// How many steps the Scope has seen.
    pub fn position(&self) -> i64 {
        self.mark.revision + self.mark.work_record_count
    }

    /// The statement that stores this head.
    fn update(&mut self, now: i64) -> Statement<'_> {
        progress::shorten(&mut self.progress);
        let standing = progress::standing_details(&self.progress);
        let state = StoredHead {
            progress: Some(self.progress.clone()),
            tally: Some(self.tally),
            last_writer: self.last_writer.clone(),
        };
        let mark = &self.mark;
        sql!(
            "UPDATE scope_heads SET revision = ?, work_count = ?, invalid_count = ?, publication_count = ?,
                 imported_revision = ?, source_count = ?, change_count = ?, nonce = ?, changed_at = ?, state = ?,
                 standing = ?, since = ?, waiting_on = ? WHERE scope_id = ?",
            mark.revision,
            mark.work_record_count,
            mark.invalid_record_count,
            mark.publication_count,
            mark.imported_revision,
            self.source_count,
            self.change_count,
            ids::nonce(),
            now,
            state.encode_to_vec(),
            standing.standing,
            standing.since.unwrap_or(0),
            standing.waiting_on.as_deref().map_or(Vec::new(), waiting_key),
            &mark.scope_id
        )
    }
}

/// Gives each head that lacks its state the one that its journal adds up to.
pub async fn derive(connection: &mut Connection, heads: &mut [Head]) -> Result<()> {
    let old: Vec<_> = heads.iter_mut().filter(|head| head.needs_deriving).collect();
    let marks: Vec<_> = old.iter().map(|head| head.mark.clone()).collect();
    for (head, state) in old.into_iter().zip(Reader::new(connection).head_states(&marks).await?) {
        head.take_state(state);
    }
    Ok(())
}

/// In no order. A Scope that has no row is left out.
pub async fn of_scopes(connection: &mut Connection, scope_ids: impl IntoIterator<Item = &String>) -> Result<Vec<Head>> {
    connection
        .all(
            sql!(select_heads!("WHERE scope_id IN (?)"), keys(scope_ids)),
            Head::read,
        )
        .await
}

/// A transaction that holds one Scope's lock.
pub struct Write {
    pub transaction: Connection,
    pub head: Head,
    pub actor: Actor,
    /// Read after the lock was taken, so that times follow positions as far as clocks allow.
    pub now: i64,
    position_before: i64,
}

impl Write {
    /// Derives the state anew, after records have been added out of their order.
    pub async fn derive_again(&mut self) -> Result<()> {
        self.head.needs_deriving = true;
        derive(&mut self.transaction, std::slice::from_mut(&mut self.head)).await
    }

    /// Whether this actor has taken every step after `position`.
    pub fn is_only_writer_since(&self, position: i64) -> bool {
        let is_own_run = |last: &LastWriter| self.is_writer(last) && last.since_position <= position;
        position == self.position_before
            || (position < self.position_before && self.head.last_writer.as_ref().is_some_and(is_own_run))
    }

    fn is_writer(&self, writer: &LastWriter) -> bool {
        self.actor.is(writer.name.as_deref(), writer.session.as_deref())
    }

    pub async fn commit(mut self) -> Result<Head> {
        let continues_run = self.head.last_writer.as_ref().is_some_and(|last| self.is_writer(last));
        if self.head.position() != self.position_before && !continues_run {
            self.head.last_writer = Some(LastWriter {
                name: self.actor.name().map(str::to_owned),
                session: self.actor.session.clone(),
                since_position: self.position_before,
            });
        }
        self.transaction.defer(self.head.update(self.now)).await?;
        self.transaction.commit().await?;
        Ok(self.head)
    }
}

impl Service {
    async fn ask_catalog_for(&self, scope_id: ScopeId<'_>) -> Result<()> {
        call!(
            self.catalog,
            get_scope(GetScopeRequest {
                scope_id: scope_id.into()
            })
        )
        .await?;
        Ok(())
    }

    /// A Scope's head, and a connection to read more. Only a Scope that has no row needs scope-catalog, to tell
    /// whether it exists.
    pub(crate) async fn head(&self, scope_id: ScopeId<'_>) -> Result<(Head, Connection)> {
        let mut connection = self.db.read().await?;
        if let Some(head) = connection
            .optional(sql!(select_heads!("WHERE scope_id = ?"), scope_id), Head::read)
            .await?
        {
            return Ok((head, connection));
        }
        drop(connection);
        self.ask_catalog_for(scope_id).await?;
        Ok((Head::empty(scope_id), self.db.read().await?))
    }

    /// A connection, if the Scope exists.
    pub(crate) async fn read(&self, scope_id: ScopeId<'_>) -> Result<Connection> {
        Ok(self.head(scope_id).await?.1)
    }

    pub(crate) async fn write(&self, scope_id: ScopeId<'_>, actor: Actor) -> Result<Write> {
        let write = self.lock(scope_id, actor).await?;
        match &write.head.moved_to {
            Some(url) => Err(parcel::moved(url)),
            None => Ok(write),
        }
    }

    /// As [`Self::write`], for upkeep that a Scope needs even after it has moved to a server.
    pub(crate) async fn lock(&self, scope_id: ScopeId<'_>, actor: Actor) -> Result<Write> {
        let lock = || sql!(select_heads!("WHERE scope_id = ? FOR UPDATE"), scope_id);
        let mut transaction = self.db.write().await?;
        let mut head = transaction.optional(lock(), Head::read).await?;
        if head.is_none() {
            // No other writer may be kept waiting for the catalog.
            drop(transaction);
            self.ask_catalog_for(scope_id).await?;
            transaction = self.db.write().await?;
            transaction
                .execute(sql!("INSERT IGNORE INTO scope_heads (scope_id) VALUES (?)", scope_id))
                .await?;
            head = transaction.optional(lock(), Head::read).await?;
        }
        let mut head = head.ok_or_else(|| Error::internal("a Scope's row vanished"))?;
        derive(&mut transaction, std::slice::from_mut(&mut head)).await?;
        Ok(Write {
            position_before: head.position(),
            transaction,
            head,
            actor,
            now: self.clock.now(),
        })
    }

    /// Stores the standing of every Scope of format 1. If it is cut off, the next call goes on from there.
    pub(crate) async fn upgrade_heads(&self) -> Result<()> {
        loop {
            let query = sql!(
                "SELECT scope_id FROM scope_heads WHERE standing = 0 LIMIT ?",
                UPGRADE_BATCH
            );
            let scope_ids = self.db.read().await?.all(query, |row| row.text("scope_id")).await?;
            if scope_ids.is_empty() {
                return Ok(());
            }
            let mut transaction = self.db.write().await?;
            let lock = sql!(select_heads!("WHERE scope_id IN (?) FOR UPDATE"), keys(&scope_ids));
            let mut heads = transaction.all(lock, Head::read).await?;
            derive(&mut transaction, &mut heads).await?;
            for head in &mut heads {
                transaction.execute(head.update(self.clock.now())).await?;
            }
            transaction.commit().await?;
        }
    }
}

pub async fn check_ready(service: &Service, _: Empty) -> Result<Empty> {
    service.db.check().await?;
    Ok(Empty {})
}
