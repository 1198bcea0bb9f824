//! One row of a result, read by column name.

use powercontext_model::{Error, Result};
use sqlx::{MySql, Row as _, Sqlite, mysql::MySqlRow, sqlite::SqliteRow};

pub enum Row {
    Sqlite(SqliteRow),
    OceanBase(MySqlRow),
}

impl Row {
    fn get<'r, T: sqlx::Decode<'r, Sqlite> + sqlx::Decode<'r, MySql>>(&'r self, column: &str) -> Result<T> {
        let value = match self {
            Self::Sqlite(row) => row.try_get_unchecked(column),
            Self::OceanBase(row) => row.try_get_unchecked(column),
        };
        value.map_err(Error::internal)
    }

    pub fn int(&self, column: &str) -> Result<i64> {
        self.get(column)
    }

    pub fn optional_int(&self, column: &str) -> Result<Option<i64>> {
        self.get(column)
    }

    pub fn flag(&self, column: &str) -> Result<bool> {
        Ok(self.int(column)? != 0)
    }

    /// An integer that is an index into a list of the caller's.
    pub fn index(&self, column: &str) -> Result<usize> {
        self.int(column)?.try_into().map_err(Error::internal)
    }

    pub fn bytes(&self, column: &str) -> Result<&[u8]> {
        self.get(column)
    }

    pub fn text(&self, column: &str) -> Result<String> {
        let text = str::from_utf8(self.bytes(column)?).map_err(Error::internal)?;
        Ok(text.to_owned())
    }

    pub fn optional_text(&self, column: &str) -> Result<Option<String>> {
        let bytes: Option<&[u8]> = self.get(column)?;
        bytes.map(|_| self.text(column)).transpose()
    }

    pub fn message<M: prost::Message + Default>(&self, column: &str) -> Result<M> {
        M::decode(self.bytes(column)?).map_err(Error::internal)
    }

    pub fn optional_message<M: prost::Message + Default>(&self, column: &str) -> Result<Option<M>> {
        let bytes: Option<&[u8]> = self.get(column)?;
        bytes.map(M::decode).transpose().map_err(Error::internal)
    }
}
