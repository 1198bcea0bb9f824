//! The journal's rows.

use powercontext_db::{Connection, Row, sql};
use powercontext_model::{Code, Result, ScopeId, json, redaction};
use powercontext_proto::StoredSource;
use prost::Message;
use serde_json::Value;

use crate::heads::Write;

/// A Source's role is one of these, or a `WorkKind`.
pub const PLAIN: i64 = 0;
pub const SYSTEM: i64 = 9;

/// Half of OceanBase's packet size.
const BODY_LIMIT: usize = 8 << 20;

pub struct Entry {
    pub source_id: String,
    pub position: i64,
    pub role: i64,
    pub stored: StoredSource,
}

impl Entry {
    pub fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            source_id: row.text("source_id")?,
            position: row.int("place")?,
            role: row.int("role")?,
            stored: row.message("body")?,
        })
    }

    /// By exact value, whatever the order of the metadata's keys.
    pub fn holds(&self, other: &StoredSource) -> bool {
        let metadata =
            |stored: &StoredSource| serde_json::from_str::<Value>(stored.metadata.as_deref().unwrap_or("{}")).ok();
        let is_equal = self.stored.content == other.content && metadata(&self.stored) == metadata(other);
        let unstamped = |stored: &StoredSource| StoredSource {
            content: stored.content.clone(),
            metadata: metadata(stored).map(|metadata| metadata.to_string()),
            ..Default::default()
        };
        is_equal || redaction::is_same(&unstamped(&self.stored), &unstamped(other))
    }
}

pub async fn get(connection: &mut Connection, scope_id: ScopeId<'_>, source_id: &str) -> Result<Option<Entry>> {
    let query = sql!(
        "SELECT source_id, place, role, body FROM sources WHERE scope_id = ? AND source_id = ?",
        scope_id,
        source_id
    );
    connection.optional(query, Entry::read).await
}

impl Write {
    /// Appends a Source at the next position, with this write's stamp. If this is a retry, it returns the first one instead.
    pub async fn append(&mut self, source_id: &str, role: i64, stored: StoredSource) -> Result<Option<Entry>> {
        let stamped = StoredSource {
            author: self.actor.author.clone(),
            recorded_at: Some(self.now),
            ..stored
        };
        self.append_as_given(source_id, role, &stamped).await
    }

    /// Appends a text for statements to cite, unless it is there already.
    pub async fn append_text(&mut self, source_id: &str, text: &str) -> Result<()> {
        let stored = StoredSource {
            content: json::write(&text)?,
            ..Default::default()
        };
        self.append(source_id, PLAIN, stored).await?;
        Ok(())
    }

    /// [`Self::append`] with no stamp of this write's, for a Source that was made elsewhere.
    pub async fn append_as_given(
        &mut self,
        source_id: &str,
        role: i64,
        stored: &StoredSource,
    ) -> Result<Option<Entry>> {
        if stored.encoded_len() > BODY_LIMIT {
            return Err(Code::RequestTooLarge.at("body", "must make a record of at most 8 MiB"));
        }
        let (scope_id, position) = (self.head.scope_id(), self.head.source_count + 1);
        let insert = sql!(
            "INSERT IGNORE INTO sources (scope_id, source_id, place, role, body) VALUES (?, ?, ?, ?, ?)",
            scope_id,
            source_id,
            position,
            role,
            stored.encode_to_vec()
        );
        if self.transaction.execute(insert).await? == 1 {
            self.head.source_count = position;
            return Ok(None);
        }
        match get(&mut self.transaction, scope_id, source_id).await? {
            Some(first) if first.role == role && first.holds(stored) => Ok(Some(first)),
            _ => Err(Code::SourceConflict.at(
                "source_id",
                "already holds other content in this Scope; choose a new id",
            )),
        }
    }
}
