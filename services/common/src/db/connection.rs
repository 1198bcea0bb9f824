//! Running statements and reading rows.

use futures_util::TryStreamExt;
use sqlx::{
    AssertSqlSafe, MySql, Row as _, Sqlite, Transaction,
    mysql::{MySqlDatabaseError, MySqlRow},
    pool::PoolConnection,
    sqlite::SqliteRow,
};

use super::{
    lease::Lease,
    statement::{Statement, Value},
};
use crate::{Code, Error, Result};

pub enum Connection {
    SqliteRead(PoolConnection<Sqlite>),
    SqliteWrite(Transaction<'static, Sqlite>),
    OceanBase(Lease),
}

/// Evaluates `body` with the driver's connection, and with `row` as the way to wrap that driver's rows.
macro_rules! with_driver {
    ($connection:expr, |$driver:ident, $row:pat_param| $body:expr) => {
        match $connection {
            Connection::SqliteRead(inner) => with_driver!(@ inner, Sqlite, $driver, $row, $body),
            Connection::SqliteWrite(inner) => with_driver!(@ inner, Sqlite, $driver, $row, $body),
            Connection::OceanBase(inner) => with_driver!(@ inner, OceanBase, $driver, $row, $body),
        }
    };
    (@ $inner:ident, $kind:ident, $driver:ident, $row:pat_param, $body:expr) => {{
        let ($driver, $row) = (&mut **$inner, Row::$kind);
        $body
    }};
}

impl Connection {
    /// Runs a statement, shows `visit` each row as it arrives, and returns how many rows were changed.
    async fn run(
        &mut self,
        statement: Statement<'_>,
        visit: &mut (dyn FnMut(&Row) -> Result<()> + Send),
    ) -> Result<u64> {
        let sqlite = matches!(self, Self::SqliteRead(_) | Self::SqliteWrite(_));
        let mut changed = 0;
        for part in statement.parts(sqlite) {
            with_driver!(self, |driver, row| {
                // The text is a constant with placeholders repeated; values only ever travel as parameters.
                let mut query = sqlx::query(AssertSqlSafe(part.text));
                for value in &part.values {
                    query = match &**value {
                        Value::Text(text) => query.bind(text),
                        Value::Int(number) => query.bind(*number),
                        Value::Bytes(bytes) => query.bind(&**bytes),
                    };
                }
                let mut results = sqlx::Executor::fetch_many(driver, query);
                while let Some(result) = results.try_next().await? {
                    match result {
                        sqlx::Either::Left(done) => changed += done.rows_affected(),
                        sqlx::Either::Right(found) => visit(&row(found))?,
                    }
                }
            });
        }
        Ok(changed)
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
        with_driver!(self, |driver, _| sqlx::Executor::execute(driver, text).await.map(drop)?);
        Ok(())
    }

    /// Returns once the transaction is on disk.
    pub async fn commit(self) -> Result<()> {
        match self {
            Self::SqliteWrite(transaction) => Ok(transaction.commit().await?),
            Self::OceanBase(lease) => Ok(lease.commit().await?),
            Self::SqliteRead(_) => Err(Error::internal("a read connection was asked to commit")),
        }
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
