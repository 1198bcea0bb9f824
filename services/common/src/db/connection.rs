//! Running statements and reading rows.

use std::{borrow::Cow, convert::identity, mem};

use futures_util::TryStreamExt;
use sqlx::{
    AssertSqlSafe, Encode, Executor, MySql, Row as _, Sqlite, Type,
    encode::IsNull,
    error::BoxDynError,
    mysql::{MySqlDatabaseError, MySqlRow, MySqlTypeInfo},
    sqlite::SqliteRow,
};

use super::{
    group,
    pool::{Driver, Lease},
    statement::{Part, Statement, Value},
};
use crate::{Code, Error, Result};

/// A loop of writes would otherwise make one long statement, which is never seen again.
const MOST_DEFERRED_VALUES: usize = 24;

pub struct Connection {
    lease: Lease,
    /// Statements that travel with the next one. A trip to SQLite's thread costs more than most statements do.
    deferred: Part<'static>,
}

type Visit<'a> = &'a mut (dyn FnMut(&Row) -> Result<()> + Send);

impl Connection {
    pub(super) fn new(lease: Lease) -> Self {
        // A transaction that later needs the write lock would fail at once instead of waiting for it.
        let begins = lease.is_for_writes() && lease.is_sqlite() && !lease.is_in_group();
        let text = if begins { "BEGIN IMMEDIATE;" } else { "" }.into();
        Self { lease, deferred: Part { text, values: Vec::new() } }
    }

    /// One round trip. Shows `visit` each row as it arrives, and returns how many rows the last statement changed.
    async fn send(&mut self, part: Part<'_>, prepare: bool, visit: Visit<'_>) -> Result<u64> {
        let deferred = mem::take(&mut self.deferred);
        let text = deferred.text + &part.text;
        let values = deferred
            .values
            .iter()
            .map(|value| &**value as &Value)
            .chain(part.values.iter().map(|value| &**value as &Value));
        if mem::replace(&mut self.lease.interrupted, true) {
            return Err(Error::internal("a failed connection was used again"));
        }
        self.lease.in_transaction = self.lease.is_for_writes();
        let (mut changed, mut visited) = (0, Ok(()));
        macro_rules! run {
            ($connection:expr, $row:path, $bytes:path) => {{
                // The text is constants with placeholders repeated; values only ever travel as parameters.
                let mut results = match prepare {
                    false => $connection.fetch_many(AssertSqlSafe(text)),
                    true => {
                        $connection.fetch_many(values.fold(
                            sqlx::query(AssertSqlSafe(text)),
                            |query, value| match value {
                                Value::Int(number) => query.bind(*number),
                                Value::Bytes(bytes) => query.bind($bytes(&**bytes)),
                                Value::Text(text) => query.bind(text),
                            },
                        ))
                    }
                };
                while let Some(result) = results.try_next().await? {
                    match result {
                        sqlx::Either::Left(done) => changed = done.rows_affected(),
                        sqlx::Either::Right(found) => visited = visited.and_then(|()| visit(&$row(found))),
                    }
                }
            }};
        }
        match self.lease.driver() {
            Driver::Sqlite(connection) => run!(connection, Row::Sqlite, identity),
            Driver::OceanBase(connection) => run!(connection, Row::OceanBase, VarString),
        }
        self.lease.interrupted = false;
        visited.map(|()| changed)
    }

    async fn run(&mut self, statement: Statement<'_>, visit: Visit<'_>) -> Result<u64> {
        let mut changed = 0;
        for part in statement.parts(self.lease.is_sqlite()) {
            changed += self.send(part, true, visit).await?;
        }
        Ok(changed)
    }

    /// Runs a write whose result is not needed, no later than the next statement or the commit, which may get its error.
    pub async fn defer(&mut self, statement: Statement<'_>) -> Result<()> {
        if self.lease.is_sqlite()
            && self.deferred.values.len() < MOST_DEFERRED_VALUES
            && let [part] = &statement.parts(true)[..]
        {
            self.deferred.text.extend([&part.text, ";"]);
            self.deferred.values.extend(part.values.iter().map(|value| Cow::Owned(value.to_static())));
            return Ok(());
        }
        self.execute(statement).await.map(drop)
    }

    pub async fn execute(&mut self, statement: Statement<'_>) -> Result<u64> {
        self.run(statement, &mut |_| Ok(())).await
    }

    pub async fn each(
        &mut self,
        statement: Statement<'_>,
        mut visit: impl FnMut(&Row) -> Result<()> + Send,
    ) -> Result<()> {
        self.run(statement, &mut visit).await.map(drop)
    }

    pub async fn all<T: Send>(
        &mut self,
        statement: Statement<'_>,
        read: impl Fn(&Row) -> Result<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.each(statement, |row| read(row).map(|item| items.push(item))).await?;
        Ok(items)
    }

    pub async fn optional<T: Send>(
        &mut self,
        statement: Statement<'_>,
        read: impl Fn(&Row) -> Result<T> + Send + Sync,
    ) -> Result<Option<T>> {
        Ok(self.all(statement, read).await?.pop())
    }

    /// Runs SQL that has no parameters, without preparing it.
    pub(super) async fn script(&mut self, text: &'static str) -> Result<()> {
        let prepare = !self.deferred.values.is_empty();
        self.send(Part { text: text.into(), values: Vec::new() }, prepare, &mut |_| Ok(())).await.map(drop)
    }

    /// Returns once the transaction is on disk.
    pub async fn commit(mut self) -> Result<()> {
        if self.lease.has_company() {
            self.script(group::KEEP).await?;
            return self.lease.pass_on().await;
        }
        self.script("COMMIT").await?;
        self.lease.in_transaction = false;
        Ok(())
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

pub enum Row {
    Sqlite(SqliteRow),
    OceanBase(MySqlRow),
}

impl Row {
    fn get<'r, T: sqlx::Decode<'r, Sqlite> + sqlx::Decode<'r, MySql>>(&'r self, column: usize) -> Result<T> {
        Ok(match self {
            Self::Sqlite(row) => row.try_get_unchecked(column)?,
            Self::OceanBase(row) => row.try_get_unchecked(column)?,
        })
    }

    pub fn int(&self, column: usize) -> Result<i64> {
        self.get(column)
    }

    /// An integer that is a place in a list of the caller's.
    pub fn index(&self, column: usize) -> Result<usize> {
        self.int(column).map(|index| index as usize)
    }

    pub fn bytes(&self, column: usize) -> Result<&[u8]> {
        self.get(column)
    }

    pub fn text(&self, column: usize) -> Result<String> {
        str::from_utf8(self.bytes(column)?).map(str::to_owned).map_err(Error::internal)
    }

    pub fn message<M: prost::Message + Default>(&self, column: usize) -> Result<M> {
        M::decode(self.bytes(column)?).map_err(Error::internal)
    }
}

pub(super) fn number(error: &sqlx::Error) -> Option<u16> {
    Some(error.as_database_error()?.try_downcast_ref::<MySqlDatabaseError>()?.number())
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let (cause, transient) = match (&error, number(&error)) {
            // OceanBase's messages can quote keys, so only the number is shown. These are: too many connections, access
            // withdrawn, shutdown, a table not there yet, lock wait, deadlock, interrupted, and from 4000 its own timeouts and lost leaders.
            (_, Some(n)) => (
                format!("OceanBase error {n}"),
                matches!(n, 1040 | 1044 | 1045 | 1053 | 1146 | 1205 | 1213 | 1317 | 4000..),
            ),
            // SQLite's generic error and its broken constraints are our faults; the rest are the file's or the disk's.
            (sqlx::Error::Database(error), _) => {
                let primary = error.code().and_then(|code| code.parse::<u32>().ok()).map(|code| code & 0xff);
                (error.message().to_owned(), !matches!(primary, Some(1 | 19)))
            }
            (sqlx::Error::ColumnDecode { .. } | sqlx::Error::ColumnIndexOutOfBounds { .. }, _) => {
                (error.to_string(), false)
            }
            _ => (error.to_string(), true),
        };
        if !transient {
            return Self::internal(cause);
        }
        tracing::warn!(cause, request_id = crate::rpc::request_id(), "the database is unavailable");
        Code::DatabaseUnavailable.error(format!("The database is unavailable: {cause}."))
    }
}
