//! What has shipped: the first-parent line of each repository's default branch, by committer time.
//!
//! These rows have a cursor of their own, on the repository's Scope, and are hidden and added as events are.

use std::collections::{BTreeSet, HashSet};

use powercontext_db::{Connection, Row, keys, list, rows, sql, table};
use powercontext_model::Result;
use powercontext_proto::{ActivityBatch, GitCommit, ReadShippedRequest, Shipped, ShippedCommit};
use prost::Message;

use crate::{
    Service,
    commits::{History, committed_at},
    ledger::{Ledger, NEVER},
};

struct Line {
    order: i64,
    commit: ShippedCommit,
}

/// A row, as it is stored and as a move carries it.
#[derive(Clone, PartialEq, Message)]
pub struct Shipment {
    #[prost(int64, tag = "1")]
    pub place: i64,
    #[prost(int64, tag = "2")]
    pub order: i64,
    #[prost(int64, tag = "3")]
    pub observed_at: i64,
    #[prost(message, required, tag = "4")]
    pub commit: ShippedCommit,
}

/// Takes in what a batch says of the default branch, and what `history` has learned of commits that shipped earlier.
pub async fn update(
    ledger: &mut Ledger,
    repository: &str,
    batch: &ActivityBatch,
    history: &History,
    now: i64,
) -> Result<()> {
    let restated = history.commits().iter().filter(|commit| commit.is_changed());
    let restated = restated.filter_map(|commit| commit.stored.as_ref()?.entry.facts.committed_at);
    let arrived = || batch.commits.iter().filter(|commit| commit.shipped_order.is_some());
    let times = arrived().chain(&batch.unshipped).map(committed_at).chain(restated);
    let stored = visible_at(&mut ledger.transaction, repository, times.collect()).await?;

    let unshipped: HashSet<_> = batch.unshipped.iter().map(|commit| commit.sha.as_str()).collect();
    let mut known = HashSet::new();
    let mut added = Vec::new();
    for (place, line) in stored {
        known.insert(line.commit.sha.clone());
        let commit = completed(line.commit.clone(), history);
        if unshipped.contains(commit.sha.as_str()) {
            hide(ledger, &commit, place).await?;
        } else if commit != line.commit {
            hide(ledger, &commit, place).await?;
            added.push(Line { commit, ..line });
        }
    }
    for commit in arrived() {
        if !history.is_purged(&commit.sha) && known.insert(commit.sha.clone()) {
            added.push(new_line(commit, repository, history));
        }
    }
    let mut shipments = Vec::with_capacity(added.len());
    for Line { order, commit } in added {
        shipments.push(Shipment {
            place: advance(ledger, repository).await?,
            order,
            observed_at: now,
            commit,
        });
    }
    insert(&mut ledger.transaction, repository, &shipments).await
}

fn new_line(commit: &GitCommit, repository: &str, history: &History) -> Line {
    let scope_of = |sha: &str| history.get(sha)?.entry.assigned_to();
    // A merge that nothing ties to a Scope ships the work of the branch that it merged.
    let scope_id = scope_of(&commit.sha).or_else(|| scope_of(commit.merged.as_deref()?));
    let shipped = ShippedCommit {
        sha: commit.sha.clone(),
        title: commit.subject.clone(),
        scope_id: scope_id.map(str::to_owned),
        repository_scope_id: repository.into(),
        committed_at: committed_at(commit),
        author: commit.author.clone(),
    };
    Line {
        order: commit.shipped_order(),
        commit: completed(shipped, history),
    }
}

/// Gives a shipped commit the title and the Scope that its event has.
fn completed(mut commit: ShippedCommit, history: &History) -> ShippedCommit {
    if let Some(known) = history.get(&commit.sha) {
        commit.title = commit.title.or_else(|| known.entry.event.title.clone());
        commit.scope_id = known.entry.assigned_to().map(str::to_owned).or(commit.scope_id);
    }
    commit
}

/// The visible rows with these committer times, each with its place.
async fn visible_at(transaction: &mut Connection, repository: &str, times: BTreeSet<i64>) -> Result<Vec<(i64, Line)>> {
    let query = sql!(
        "SELECT place, shipped_order, body FROM shipped_commits
         WHERE scope_id = ? AND committed_at IN (?) AND hidden_from = ?",
        repository,
        keys(times),
        NEVER
    );
    let read = |row: &Row| {
        let line = Line {
            order: row.int("shipped_order")?,
            commit: row.message("body")?,
        };
        Ok((row.int("place")?, line))
    };
    transaction.all(query, read).await
}

async fn advance(ledger: &mut Ledger, repository: &str) -> Result<i64> {
    let cursors = ledger.cursors(repository).await?;
    cursors.shipped += 1;
    Ok(cursors.shipped)
}

async fn hide(ledger: &mut Ledger, commit: &ShippedCommit, place: i64) -> Result<()> {
    let update = sql!(
        "UPDATE shipped_commits SET hidden_from = ? WHERE scope_id = ? AND committed_at = ? AND place = ?",
        advance(ledger, &commit.repository_scope_id).await?,
        &commit.repository_scope_id,
        commit.committed_at,
        place
    );
    ledger.transaction.execute(update).await?;
    Ok(())
}

/// Stores visible rows for a repository's Scope.
pub async fn insert(transaction: &mut Connection, repository: &str, shipments: &[Shipment]) -> Result<()> {
    let values = shipments.iter().map(|shipment| {
        let commit = &shipment.commit;
        [
            repository.into(),
            commit.committed_at.into(),
            shipment.place.into(),
            NEVER.into(),
            shipment.order.into(),
            shipment.observed_at.into(),
            (&commit.sha).into(),
            commit.scope_id.as_deref().unwrap_or(repository).into(),
            commit.author().into(),
            commit.encode_to_vec().into(),
        ]
    });
    let insert = sql!(
        "INSERT INTO shipped_commits (scope_id, committed_at, place, hidden_from, shipped_order, observed_at, sha,
             owner_id, agent_label, body) VALUES ?",
        rows(values)
    );
    transaction.execute(insert).await?;
    Ok(())
}

/// The Scopes whose commits shipped in a period. An unassigned commit belongs to its repository's Scope.
pub async fn owners(connection: &mut Connection, period: std::ops::Range<i64>) -> Result<Vec<String>> {
    let query = sql!(
        "SELECT /*+ ORDERED USE_NL(t) */ DISTINCT t.owner_id FROM (SELECT DISTINCT scope_id FROM adapters) r
         CROSS JOIN shipped_commits t ON t.scope_id = r.scope_id AND t.committed_at >= ? AND t.committed_at < ?",
        period.start,
        period.end
    );
    connection.all(query, |row| row.text("owner_id")).await
}

/// A query over the rows `t` that count at the marks `w`, in a period and by some authors.
macro_rules! in_period {
    ($columns:literal, $rest:literal) => {
        concat!(
            "WITH w (scope_id, high) AS (?) SELECT /*+ ORDERED USE_NL(t) */ ",
            $columns,
            " FROM w CROSS JOIN shipped_commits t
              ON t.scope_id = w.scope_id AND t.committed_at >= ? AND t.committed_at < ?
              WHERE t.place <= w.high AND t.hidden_from > w.high AND (? = 0 OR t.agent_label IN (?)) ",
            $rest
        )
    };
}

pub async fn read(service: &Service, request: ReadShippedRequest) -> Result<Shipped> {
    let statement = |text| {
        let marks = request.marks.iter();
        sql!(
            text,
            table(marks.map(|mark| [(&mark.scope_id).into(), mark.cursor.into()])),
            request.start,
            request.end,
            !request.agent_labels.is_empty(),
            list(&request.agent_labels)
        )
    };
    let wanted: HashSet<_> = request.scope_ids.iter().map(String::as_bytes).collect();
    let is_wanted = |row: &Row| -> Result<bool> { Ok(wanted.is_empty() || wanted.contains(row.bytes("owner_id")?)) };
    let mut connection = service.db.read().await?;

    let mut shipped = Shipped::default();
    let counting = statement(in_period!("t.owner_id, COUNT(*) AS total", "GROUP BY t.owner_id"));
    let mut unwanted = 0;
    let count = |row: &Row| {
        let total = if is_wanted(row)? {
            &mut shipped.count
        } else {
            &mut unwanted
        };
        *total += row.int("total")?;
        Ok(())
    };
    connection.each(counting, count).await?;
    if request.listed == 0 || shipped.count == 0 {
        return Ok(shipped);
    }

    // The newest of the wanted commits are among this many, however the others lie.
    let mut newest = statement(in_period!(
        "t.owner_id, t.body",
        "ORDER BY t.committed_at DESC, t.shipped_order DESC LIMIT ?"
    ));
    newest.arguments.push(request.listed.saturating_add(unwanted).into());
    let collect = |row: &Row| {
        if is_wanted(row)? {
            shipped.commits.push(row.message("body")?);
        }
        Ok(())
    };
    connection.each(newest, collect).await?;
    shipped.commits.truncate(request.listed as usize);
    Ok(shipped)
}
