//! The search index's rows. The messages here are stored, so a field's number and type never change.

use std::collections::HashMap;

use powercontext_db::{Connection, Db, FullText, Row, full_text, keys, rows, sql, table};
use powercontext_model::Result;
use powercontext_proto::{RecordKey, Series};
use prost::Message;

pub const TERMS: FullText = full_text!("search_terms");

#[derive(Clone, PartialEq, Message)]
pub struct IndexedScope {
    /// That of the last head whose records were all indexed.
    #[prost(int64, optional, tag = "1")]
    pub nonce: Option<i64>,
    /// By the number of their series.
    #[prost(map = "int32, message", tag = "2")]
    pub last_records: HashMap<i32, LastRecord>,
}

#[derive(Clone, Copy, PartialEq, Message)]
pub struct LastRecord {
    #[prost(int64, tag = "1")]
    pub number: i64,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

pub struct Entry {
    pub key: RecordKey,
    pub recorded_at: Option<i64>,
    pub terms: Vec<String>,
}

/// What one step changes in the index.
#[derive(Default)]
pub struct Update {
    /// The series whose entries are all dropped.
    pub dropped: Vec<(String, Series)>,
    pub entries: Vec<Entry>,
    pub scopes: Vec<(String, IndexedScope)>,
}

pub async fn save_count(db: &Db) -> Result<i64> {
    let query = sql!("SELECT save_count FROM search_lock WHERE id = 1");
    Ok(db
        .read()
        .await?
        .optional(query, |row| row.int("save_count"))
        .await?
        .unwrap_or(0))
}

/// A Scope that has never been indexed is left out.
pub async fn scopes(db: &Db, scope_ids: Vec<&String>) -> Result<HashMap<String, IndexedScope>> {
    let query = sql!(
        "SELECT scope_id, body FROM search_scopes WHERE scope_id IN (?)",
        keys(scope_ids)
    );
    let read = |row: &Row| Ok((row.text("scope_id")?, row.message("body")?));
    Ok(db.read().await?.all(query, read).await?.into_iter().collect())
}

/// Returns false, and stores nothing, if someone else has saved since `save_count` was read.
pub async fn save(db: &Db, save_count: i64, mut update: Update) -> Result<bool> {
    let mut transaction = db.write().await?;
    let create = sql!("INSERT IGNORE INTO search_lock (id, save_count, last_entry_id) VALUES (1, 0, 0)");
    transaction.execute(create).await?;
    let lock = sql!(
        "SELECT last_entry_id FROM search_lock WHERE id = 1 AND save_count = ? FOR UPDATE",
        save_count
    );
    let Some(last_entry_id) = transaction.optional(lock, |row| row.int("last_entry_id")).await? else {
        return Ok(false);
    };
    let advance = sql!(
        "UPDATE search_lock SET save_count = save_count + 1, last_entry_id = ? WHERE id = 1",
        last_entry_id + update.entries.len() as i64
    );
    transaction.execute(advance).await?;
    drop_series(&mut transaction, &update.dropped).await?;

    update.entries.sort_by_key(|entry| entry.recorded_at);
    let (mut values, mut terms) = (Vec::new(), Vec::new());
    for (id, entry) in (last_entry_id + 1..).zip(update.entries) {
        let key = entry.key;
        values.push([id.into(), key.scope_id.into(), key.series.into(), key.number.into()]);
        terms.push((id, entry.terms));
    }
    let insert = sql!(
        "INSERT INTO search_entries (id, scope_id, series, ordinal) VALUES ?",
        rows(values)
    );
    transaction.execute(insert).await?;
    TERMS.insert(&mut transaction, &terms).await?;

    let values = update
        .scopes
        .iter()
        .map(|(id, scope)| [id.into(), scope.encode_to_vec().into()]);
    let replace = sql!("REPLACE INTO search_scopes (scope_id, body) VALUES ?", rows(values));
    transaction.execute(replace).await?;
    transaction.commit().await?;
    Ok(true)
}

async fn drop_series(transaction: &mut Connection, dropped: &[(String, Series)]) -> Result<()> {
    let query = sql!(
        "WITH w (scope_id, series) AS (?)
         SELECT /*+ ORDERED USE_NL(t) */ t.id FROM w
         CROSS JOIN search_entries t ON t.scope_id = w.scope_id AND t.series = w.series",
        table(dropped.iter().map(|(id, series)| [id.into(), (*series as i64).into()]))
    );
    let ids = transaction.all(query, |row| row.int("id")).await?;
    let delete = sql!("DELETE FROM search_entries WHERE id IN (?)", keys(ids.iter().copied()));
    transaction.execute(delete).await?;
    TERMS.delete(transaction, ids).await
}

/// The last entries under `below` that have all of the terms: their ids, and their records' keys.
pub async fn matches(
    connection: &mut Connection,
    terms: &[String],
    below: i64,
    count: i64,
) -> Result<(Vec<i64>, Vec<RecordKey>)> {
    let ids = TERMS.last(connection, terms, below, count).await?;
    let query = sql!(
        "SELECT id, scope_id, series, ordinal FROM search_entries WHERE id IN (?) ORDER BY id DESC",
        keys(ids)
    );
    let read = |row: &Row| {
        let key = RecordKey {
            scope_id: row.text("scope_id")?,
            series: row.int("series")? as i32,
            number: row.int("ordinal")?,
        };
        Ok((row.int("id")?, key))
    };
    Ok(connection.all(query, read).await?.into_iter().unzip())
}
