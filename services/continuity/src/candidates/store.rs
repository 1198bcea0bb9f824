//! The rows of Candidates. One row holds all of a Candidate's versions.

use powercontext_db::{Connection, Row, sql};
use powercontext_model::{Code, Error, Result, ScopeId};
use powercontext_proto::{Candidate, CandidateHistory, CandidateStatus};
use prost::Message;

/// A Candidate as it stands, and as it was.
pub struct Versions {
    pub earlier: Vec<Candidate>,
    pub current: Candidate,
}

impl Versions {
    pub fn read(row: &Row) -> Result<Self> {
        let mut earlier = row.message::<CandidateHistory>("body")?.versions;
        let current = earlier
            .pop()
            .ok_or_else(|| Error::internal("a Candidate has no version"))?;
        Ok(Self { earlier, current })
    }

    pub fn history(&self) -> CandidateHistory {
        CandidateHistory {
            versions: self.earlier.iter().chain([&self.current]).cloned().collect(),
        }
    }
}

pub async fn get(connection: &mut Connection, scope_id: ScopeId<'_>, candidate_id: &str) -> Result<Versions> {
    let query = sql!(
        "SELECT body FROM candidates WHERE scope_id = ? AND candidate_id = ?",
        scope_id,
        candidate_id
    );
    let found = connection.optional(query, Versions::read).await?;
    found.ok_or_else(|| Code::CandidateNotFound.at("candidate_id", "names no Candidate in this Scope"))
}

/// Up to `count` Candidates with this status, by ascending id.
pub async fn after(
    connection: &mut Connection,
    scope_id: ScopeId<'_>,
    status: CandidateStatus,
    after_id: &str,
    count: i64,
) -> Result<Vec<Candidate>> {
    let query = sql!(
        "SELECT body FROM candidates WHERE scope_id = ? AND candidate_id > ? AND status = ? ORDER BY candidate_id LIMIT ?",
        scope_id,
        after_id,
        status as i64,
        count
    );
    connection.all(query, |row| Ok(Versions::read(row)?.current)).await
}

pub async fn put(transaction: &mut Connection, scope_id: ScopeId<'_>, versions: &Versions) -> Result<()> {
    let replace = sql!(
        "REPLACE INTO candidates (scope_id, candidate_id, status, body) VALUES (?, ?, ?, ?)",
        scope_id,
        &versions.current.candidate_id,
        versions.current.status,
        versions.history().encode_to_vec()
    );
    transaction.execute(replace).await?;
    Ok(())
}
