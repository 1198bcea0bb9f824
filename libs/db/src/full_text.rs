//! A full-text index: FTS5 on SQLite, and `FULLTEXT` on OceanBase.
//!
//! Each term is stored as a hash. So both databases match exactly the same terms, whatever their own stop words,
//! collations and length limits; no query can hold an operator; and the index holds nobody's words.

use powercontext_model::{Result, digest};

use crate::{Connection, Dialect, Value, keys, rows, sql};

/// Builds the [`FullText`] of a table. Its migration gives it a column `terms` and, on OceanBase, a key `id`.
#[macro_export]
macro_rules! full_text {
    ($table:literal) => {
        $crate::FullText {
            sqlite: $crate::FullTextQueries {
                insert: concat!("INSERT INTO ", $table, " (rowid, terms) VALUES ?"),
                delete: concat!("DELETE FROM ", $table, " WHERE rowid IN (?)"),
                best: concat!(
                    "SELECT rowid AS id, CAST(-1e9 * bm25(",
                    $table,
                    ") AS INTEGER) AS score FROM ",
                    $table,
                    " WHERE terms MATCH ? ORDER BY score DESC, id DESC LIMIT ?"
                ),
                last: concat!(
                    "SELECT rowid AS id FROM ",
                    $table,
                    " WHERE ",
                    $table,
                    " MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT ?"
                ),
            },
            oceanbase: $crate::FullTextQueries {
                insert: concat!("INSERT INTO ", $table, " (id, terms) VALUES ?"),
                delete: concat!("DELETE FROM ", $table, " WHERE id IN (?)"),
                best: concat!(
                    // The engine skips poor matches only if relevance alone orders them.
                    "SELECT id, CAST(1e9 * relevance AS SIGNED) AS score FROM (
                     SELECT id, MATCH (terms) AGAINST (?) AS relevance FROM ",
                    $table,
                    " WHERE MATCH (terms) AGAINST (?) ORDER BY relevance DESC LIMIT 256) best
                     ORDER BY score DESC, id DESC LIMIT ?"
                ),
                last: concat!(
                    "SELECT id FROM ",
                    $table,
                    " WHERE MATCH (terms) AGAINST (? IN BOOLEAN MODE) AND id < ? ORDER BY id DESC LIMIT ?"
                ),
            },
            recent: concat!(
                "SELECT id FROM (SELECT id, terms FROM ",
                $table,
                " WHERE id < ? ORDER BY id DESC LIMIT 2000) recent WHERE terms LIKE ? ORDER BY id DESC LIMIT ?"
            ),
            merge: concat!("INSERT INTO ", $table, " (", $table, ") VALUES ('optimize')"),
        }
    };
}

pub struct FullText {
    pub sqlite: FullTextQueries,
    pub oceanbase: FullTextQueries,
    /// For OceanBase: the matches among the last entries, found without the index.
    pub recent: &'static str,
    /// For SQLite.
    pub merge: &'static str,
}

pub struct FullTextQueries {
    pub insert: &'static str,
    pub delete: &'static str,
    pub best: &'static str,
    pub last: &'static str,
}

pub struct Ranked {
    pub id: i64,
    /// BM25, in billionths.
    pub score: i64,
}

impl FullText {
    fn queries(&self, connection: &Connection) -> &FullTextQueries {
        match connection.dialect() {
            Dialect::Sqlite => &self.sqlite,
            Dialect::OceanBase => &self.oceanbase,
        }
    }

    /// Adds entries, each an id and its terms. SQLite is fastest when the ids ascend.
    pub async fn insert(&self, transaction: &mut Connection, entries: &[(i64, Vec<String>)]) -> Result<()> {
        let values = entries
            .iter()
            .map(|(id, terms)| [Value::Int(*id), hashed(terms, "", " ")]);
        transaction
            .execute(sql!(self.queries(transaction).insert, rows(values)))
            .await?;
        Ok(())
    }

    pub async fn delete(&self, transaction: &mut Connection, ids: Vec<i64>) -> Result<()> {
        transaction
            .execute(sql!(self.queries(transaction).delete, keys(ids)))
            .await?;
        Ok(())
    }

    /// The entries that have any of the terms, best first, and at most 256. Of equals, the higher id comes first.
    pub async fn best(&self, connection: &mut Connection, terms: &[String], limit: i64) -> Result<Vec<Ranked>> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        let query = match connection.dialect() {
            Dialect::Sqlite => sql!(self.sqlite.best, hashed(terms, "", " OR "), limit),
            Dialect::OceanBase => sql!(
                self.oceanbase.best,
                hashed(terms, "", " "),
                hashed(terms, "", " "),
                limit
            ),
        };
        connection
            .all(query, |row| {
                Ok(Ranked {
                    id: row.int("id")?,
                    score: row.int("score")?,
                })
            })
            .await
    }

    /// The highest ids under `below` whose entries have all of the terms. There must be at least one term.
    pub async fn last(
        &self,
        connection: &mut Connection,
        terms: &[String],
        below: i64,
        limit: i64,
    ) -> Result<Vec<i64>> {
        let all = match connection.dialect() {
            Dialect::Sqlite => hashed(terms, "", " AND "),
            Dialect::OceanBase => {
                // Its index reads every match to find the last ones, and common words fill a page from recent entries.
                let pattern = Value::Text(format!("%{}%", hashes(terms).join("%")));
                let query = sql!(self.recent, below, pattern, limit);
                let recent = connection.all(query, |row| row.int("id")).await?;
                if recent.len() as i64 == limit {
                    return Ok(recent);
                }
                hashed(terms, "+", " ")
            }
        };
        let query = sql!(self.queries(connection).last, all, below, limit);
        connection.all(query, |row| row.int("id")).await
    }

    /// Drops what SQLite still holds of deleted entries. OceanBase does so at its own next compaction.
    pub async fn drop_deleted(&self, transaction: &mut Connection) -> Result<()> {
        match transaction.dialect() {
            Dialect::Sqlite => transaction.script(self.merge).await,
            Dialect::OceanBase => Ok(()),
        }
    }
}

/// In the order of the sorted terms, so that one pattern finds several in an entry.
fn hashes(terms: &[String]) -> Vec<String> {
    let mut sorted: Vec<_> = terms.iter().collect();
    sorted.sort();
    let hash = |term: &String| hex::encode(&digest::key(&[term.as_bytes()])[..7]);
    sorted.into_iter().map(hash).collect()
}

fn hashed(terms: &[String], operator: &str, separator: &str) -> Value<'static> {
    let operands: Vec<_> = hashes(terms).iter().map(|hash| format!("{operator}{hash}")).collect();
    Value::Text(operands.join(separator))
}
