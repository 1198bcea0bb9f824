//! The hashes by which the Git adapter recognizes copies of a commit. This service keeps them, and does not judge them.

use std::collections::BTreeSet;

use powercontext_db::{Connection, keys, rows, sql};
use powercontext_model::{Result, digest};
use powercontext_proto::Likeness;
use prost::Message;

/// Keeps a repository's new likenesses, and returns all that share a key with one of them and have company in it.
pub async fn exchange(transaction: &mut Connection, repository: &str, given: &[Likeness]) -> Result<Vec<Likeness>> {
    let key = |likeness: &Likeness| digest::key(&[repository.as_bytes(), likeness.key.as_bytes()]).to_vec();
    let values = given.iter().map(|likeness| {
        [
            key(likeness).into(),
            (&likeness.sha).into(),
            likeness.kind.into(),
            likeness.encode_to_vec().into(),
        ]
    });
    let insert = sql!(
        "INSERT IGNORE INTO likenesses (likeness_key, sha, kind, body) VALUES ?",
        rows(values)
    );
    transaction.execute(insert).await?;

    let query = sql!(
        "SELECT body FROM likenesses WHERE likeness_key IN (?)",
        keys(given.iter().map(key).collect::<BTreeSet<_>>())
    );
    let mut found: Vec<Likeness> = transaction.all(query, |row| row.message("body")).await?;
    found.sort_by(|a, b| a.key.cmp(&b.key));
    let groups = found.chunk_by(|a, b| a.key == b.key);
    let shared = groups.filter(|group| group.iter().any(|likeness| likeness.sha != group[0].sha));
    Ok(shared.flatten().cloned().collect())
}
