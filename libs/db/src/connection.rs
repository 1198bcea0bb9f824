//! Running statements on a connection, and ending its transaction.

use std::{convert::identity, sync::Arc, time::Instant};

use futures_util::TryStreamExt;
use powercontext_model::{Error, Result};
use sqlx::{AssertSqlSafe, Encode, Executor, MySql, Type, encode::IsNull, error::BoxDynError, mysql::MySqlTypeInfo};
use tokio::time::timeout;

use crate::{
    failure,
    location::Dialect,
    pool::{Driver, Lane, Lease, PING_TIMEOUT, Pools, Target},
    row::Row,
    sql,
    statement::{Part, Statement, Value},
};

/// Room for one step's writes. An import's thousands would make one huge statement.
const MOST_DEFERRED_VALUES: usize = 32;

pub struct Connection {
    /// Present until the connection is dropped.
    lease: Option<Lease>,
    target: Arc<Target>,
    in_transaction: bool,
    /// Set while a statement runs, so it stays set if that fails or is abandoned.
    interrupted: bool,
    /// The writes that go with the next statement.
    deferred: Option<Part<'static>>,
}

type Visit<'a> = &'a mut (dyn FnMut(&Row) -> Result<()> + Send);

impl Connection {
    pub(crate) async fn lease(pools: &Pools, lane: Lane) -> Result<Self> {
        let mut connection = Self {
            lease: Some(pools.lease(lane).await?),
            target: pools.target.clone(),
            in_transaction: lane == Lane::Write,
            interrupted: false,
            deferred: None,
        };
        if connection.in_transaction && connection.dialect() == Dialect::Sqlite {
            // A transaction that needed the write lock only later would fail at once instead of waiting for it.
            connection.defer(sql!("BEGIN IMMEDIATE")).await?;
        }
        Ok(connection)
    }

    /// Only schema changes and full-text matching may depend on this.
    pub fn dialect(&self) -> Dialect {
        self.target.location.dialect()
    }

    /// Returns how many rows changed.
    pub async fn execute(&mut self, statement: Statement<'_>) -> Result<u64> {
        self.run(statement, &mut |_| Ok(())).await
    }

    /// A write whose result nobody reads. On SQLite it is sent with the next statement, which fails if it does.
    ///
    /// Each trip to SQLite's thread takes about 40 µs. This saves four of a Handoff's seven, and a fifth of its time.
    pub async fn defer(&mut self, statement: Statement<'_>) -> Result<()> {
        let is_full = self
            .deferred
            .as_ref()
            .is_some_and(|it| it.values.len() > MOST_DEFERRED_VALUES);
        if is_full || self.dialect() == Dialect::OceanBase {
            self.execute(statement).await?;
            return Ok(());
        }
        for part in statement.parts(Dialect::Sqlite) {
            self.deferred = Some(self.deferred.take().unwrap_or_default().followed_by(part));
        }
        Ok(())
    }

    /// Shows `visit` each row as it arrives.
    pub async fn each(
        &mut self,
        statement: Statement<'_>,
        mut visit: impl FnMut(&Row) -> Result<()> + Send,
    ) -> Result<()> {
        self.run(statement, &mut visit).await?;
        Ok(())
    }

    pub async fn all<T: Send>(
        &mut self,
        statement: Statement<'_>,
        read: impl Fn(&Row) -> Result<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let collect = |row: &Row| {
            items.push(read(row)?);
            Ok(())
        };
        self.each(statement, collect).await?;
        Ok(items)
    }

    pub async fn optional<T: Send>(
        &mut self,
        statement: Statement<'_>,
        read: impl Fn(&Row) -> Result<T> + Send + Sync,
    ) -> Result<Option<T>> {
        Ok(self.all(statement, read).await?.pop())
    }

    /// Whether the query finds any row.
    pub async fn exists(&mut self, statement: Statement<'_>) -> Result<bool> {
        Ok(self.optional(statement, |_| Ok(())).await?.is_some())
    }

    /// Returns once the transaction is on disk.
    pub async fn commit(mut self) -> Result<()> {
        self.script("COMMIT").await?;
        self.in_transaction = false;
        if !self.target.is_current() {
            return Err(failure::unavailable(
                "its file was replaced during this write, which is not in the new one",
            ));
        }
        Ok(())
    }

    /// Runs SQL that has no parameters, without preparing it.
    pub async fn script(&mut self, text: &'static str) -> Result<()> {
        self.send(Message::Script(text), &mut |_| Ok(())).await?;
        Ok(())
    }

    async fn run(&mut self, statement: Statement<'_>, visit: Visit<'_>) -> Result<u64> {
        let mut changed = 0;
        for part in statement.parts(self.dialect()) {
            changed += self.send(Message::Prepared(part), visit).await?;
        }
        Ok(changed)
    }

    /// One round trip. After `visit` fails, the remaining rows are still read, so that the connection stays usable.
    async fn send(&mut self, message: Message<'_>, visit: Visit<'_>) -> Result<u64> {
        if self.interrupted {
            return Err(Error::internal("a failed connection was used again"));
        }
        self.interrupted = true;
        let message = match self.deferred.take() {
            Some(writes) => Message::Prepared(writes.followed_by(message.into_part())),
            None => message,
        };
        let mut visited = Ok(());
        let mut visit_until_error = |row: Row| {
            if visited.is_ok() {
                visited = visit(&row);
            }
        };
        let lease = self.lease.as_mut().expect("only dropping takes it");
        let sent = lease.driver.send(message, &mut visit_until_error).await;
        let changed = sent.map_err(|error| self.target.location.failure(&error))?;
        self.interrupted = false;
        visited?;
        Ok(changed)
    }
}

impl Drop for Connection {
    /// Gives the connection back to its pool, with no transaction open, or closes it.
    fn drop(&mut self) {
        let Some(mut lease) = self.lease.take() else { return };
        lease.last_used = Instant::now();
        if self.interrupted {
            // It may still owe a reply. Closing it also rolls back.
            drop(Lease::take(lease));
        } else if self.in_transaction {
            tokio::spawn(roll_back(lease));
        }
    }
}

async fn roll_back(mut lease: Lease) {
    let mut no_rows = |_| {};
    let rollback = lease.driver.send(Message::Script("ROLLBACK"), &mut no_rows);
    if !matches!(timeout(PING_TIMEOUT, rollback).await, Ok(Ok(_))) {
        drop(Lease::take(lease));
    }
}

enum Message<'a> {
    Prepared(Part<'a>),
    Script(&'static str),
}

impl<'a> Message<'a> {
    fn into_part(self) -> Part<'a> {
        match self {
            Self::Prepared(part) => part,
            Self::Script(text) => Part {
                text: text.into(),
                values: Vec::new(),
            },
        }
    }
}

/// The two drivers have the same methods, and no trait that names them all.
macro_rules! send {
    ($connection:expr, $message:expr, $visit:expr, $row:path, $bytes:path) => {{
        let mut results = match $message {
            Message::Script(text) => $connection.fetch_many(text),
            Message::Prepared(part) => {
                // The text is a constant with its placeholders repeated. Values only ever travel as parameters.
                let mut query = sqlx::query(AssertSqlSafe(part.text));
                for value in &part.values {
                    query = match &**value {
                        Value::Int(number) => query.bind(*number),
                        Value::Bytes(bytes) => query.bind($bytes(&**bytes)),
                        Value::Text(text) => query.bind(text),
                    };
                }
                $connection.fetch_many(query)
            }
        };
        let mut changed = 0;
        while let Some(result) = results.try_next().await? {
            match result {
                sqlx::Either::Left(done) => changed = done.rows_affected(),
                sqlx::Either::Right(row) => $visit($row(row)),
            }
        }
        Ok(changed)
    }};
}

impl Driver {
    async fn send(&mut self, message: Message<'_>, visit: &mut (dyn FnMut(Row) + Send)) -> sqlx::Result<u64> {
        match self {
            Self::Sqlite(connection) => send!(connection, message, visit, Row::Sqlite, identity),
            Self::OceanBase(connection) => send!(connection, message, visit, Row::OceanBase, VarString),
        }
    }
}

/// Bytes for OceanBase. sqlx would send them as a BLOB, which no index serves: every lookup would scan its table.
struct VarString<'a>(&'a [u8]);

impl Type<MySql> for VarString<'_> {
    fn type_info() -> MySqlTypeInfo {
        <str as Type<MySql>>::type_info()
    }
}

impl Encode<'_, MySql> for VarString<'_> {
    fn encode_by_ref(&self, buffer: &mut Vec<u8>) -> Result<IsNull, BoxDynError> {
        Encode::<MySql>::encode_by_ref(&self.0, buffer)
    }
}

#[cfg(test)]
mod tests {
    use powercontext_migrations::SCOPE_CATALOG;

    use crate::{Db, Location, Settings, sql};

    #[tokio::test]
    async fn a_deferred_write_is_seen_by_the_next_read_and_one_that_fails_commits_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let location = Location::Sqlite(folder.path().join("test.db"));
        let db = Db::new(location, &SCOPE_CATALOG, Settings::default());
        let insert = |id: &'static str| sql!("INSERT INTO scopes (scope_id, revision) VALUES (?, 1)", id);
        let find = |id: &'static str| sql!("SELECT revision FROM scopes WHERE scope_id = ?", id);

        let mut transaction = db.write().await.unwrap();
        transaction.defer(insert("read")).await.unwrap();
        assert!(transaction.exists(find("read")).await.unwrap());
        transaction.defer(insert("kept")).await.unwrap();
        transaction.commit().await.unwrap();

        let mut transaction = db.write().await.unwrap();
        transaction.defer(insert("lost")).await.unwrap();
        transaction.defer(insert("kept")).await.unwrap();
        assert!(transaction.commit().await.is_err());

        let mut connection = db.write().await.unwrap();
        assert!(connection.exists(find("kept")).await.unwrap());
        assert!(!connection.exists(find("lost")).await.unwrap());
    }
}
