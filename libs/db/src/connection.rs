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
    statement::{Part, Statement, Value},
};

pub struct Connection {
    /// Present until the connection is dropped.
    lease: Option<Lease>,
    target: Arc<Target>,
    in_transaction: bool,
    /// Set while a statement runs, so it stays set if that fails or is abandoned.
    interrupted: bool,
}

type Visit<'a> = &'a mut (dyn FnMut(&Row) -> Result<()> + Send);

impl Connection {
    pub(crate) async fn lease(pools: &Pools, lane: Lane) -> Result<Self> {
        let mut connection = Self {
            lease: Some(pools.lease(lane).await?),
            target: pools.target.clone(),
            in_transaction: lane == Lane::Write,
            interrupted: false,
        };
        if connection.in_transaction && connection.dialect() == Dialect::Sqlite {
            // A transaction that needed the write lock only later would fail at once instead of waiting for it.
            connection.script("BEGIN IMMEDIATE").await?;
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
