//! Each Scope's last notice, and whether it is still to be delivered. Only the holder of the lease writes here.

use std::collections::HashMap;

use powercontext_db::{Db, Row, Statement, keys, rows, sql};
use powercontext_model::{Result, clock::SECOND};

/// The wait before another attempt doubles from a second up to this.
const LONGEST_WAIT: i64 = 60 * SECOND;

pub struct Due {
    pub scope_id: String,
    pub failures: i64,
}

/// Takes pairs of a Scope's id and its notice's. Each becomes due, unless it is that Scope's last notice already.
pub async fn add(db: &Db, news: &[(&str, String)], now: i64) -> Result<()> {
    let query = sql!(
        "SELECT scope_id, notice_id FROM notices WHERE scope_id IN (?)",
        keys(news.iter().map(|(scope_id, _)| *scope_id))
    );
    let read = |row: &Row| Ok((row.text("scope_id")?, row.text("notice_id")?));
    let last: HashMap<_, _> = db.read().await?.all(query, read).await?.into_iter().collect();
    let new: Vec<_> = news
        .iter()
        .filter(|(scope_id, id)| last.get(*scope_id) != Some(id))
        .map(|(scope_id, id)| [(*scope_id).into(), id.into(), now.into(), 0_i64.into()])
        .collect();
    if new.is_empty() {
        return Ok(());
    }
    let add = sql!(
        "REPLACE INTO notices (scope_id, notice_id, due_at, failures) VALUES ?",
        rows(new)
    );
    write(db, add).await
}

/// The longest waiting first.
pub async fn due(db: &Db, now: i64, limit: usize) -> Result<Vec<Due>> {
    let query = sql!(
        "SELECT /*+ INDEX(notices notices_by_due_time) */ scope_id, failures FROM notices WHERE due_at <= ?
         ORDER BY due_at LIMIT ?",
        now,
        limit as i64
    );
    let read = |row: &Row| {
        Ok(Due {
            scope_id: row.text("scope_id")?,
            failures: row.int("failures")?,
        })
    };
    db.read().await?.all(query, read).await
}

/// Notes the notice that was delivered, which may be newer than the one that became due.
pub async fn settle(db: &Db, due: &Due, notice_id: &str) -> Result<()> {
    let settle = sql!(
        "UPDATE notices SET notice_id = ?, due_at = NULL, failures = 0 WHERE scope_id = ?",
        notice_id,
        &due.scope_id
    );
    write(db, settle).await
}

pub async fn postpone(db: &Db, due: &Due, now: i64) -> Result<()> {
    let wait = (SECOND << due.failures.min(16)).min(LONGEST_WAIT);
    let postpone = sql!(
        "UPDATE notices SET due_at = ?, failures = ? WHERE scope_id = ?",
        now + wait,
        due.failures + 1,
        &due.scope_id
    );
    write(db, postpone).await
}

pub async fn remove(db: &Db, due: &Due) -> Result<()> {
    write(db, sql!("DELETE FROM notices WHERE scope_id = ?", &due.scope_id)).await
}

async fn write(db: &Db, statement: Statement<'_>) -> Result<()> {
    let mut transaction = db.write().await?;
    transaction.execute(statement).await?;
    transaction.commit().await
}
