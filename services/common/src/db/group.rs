//! Transactions on SQLite that reach the disk together, because waiting for it is most of what a commit costs.
//!
//! A writer that finds others queued behind it sets a savepoint in place of committing, and passes the connection on
//! with its transaction open. The next one continues from there, and undoes only its own part if it gives up.
//! None of them is answered before the one commit that ends the group.

use sqlx::{Executor, SqliteConnection};
use tokio::sync::oneshot;

use crate::{Code, Error, Result};

pub const KEEP: &str = "SAVEPOINT member";
/// To the latest savepoint of that name.
pub const UNDO: &str = "ROLLBACK TO member";
/// Each savepoint holds copies of pages until the commit.
const MOST_MEMBERS: usize = 32;

/// Dropping it tells its members that their writes are lost.
pub struct Group {
    keys: Vec<String>,
    members: Vec<oneshot::Sender<Result<()>>>,
}

impl Group {
    pub fn begun_by(key: Option<String>) -> Self {
        Self { keys: key.into_iter().collect(), members: Vec::new() }
    }

    /// A second writer of one key would read what is not on disk yet, and might report it as stored.
    pub fn admit(&mut self, key: &str) -> bool {
        let admitted = self.keys.len() < MOST_MEMBERS && self.keys.iter().all(|other| other != key);
        self.keys.extend(admitted.then(|| key.to_owned()));
        admitted
    }

    /// Resolves once the group is on disk.
    pub fn stored(&mut self) -> impl Future<Output = Result<()>> + use<> {
        let (member, verdict) = oneshot::channel();
        self.members.push(member);
        let lost = |_| Code::DatabaseUnavailable.error("The database is unavailable: a shared transaction failed.");
        async move { verdict.await.map_err(lost)? }
    }

    pub async fn commit(self, connection: &mut SqliteConnection) -> Result<()> {
        let verdict = connection.execute("COMMIT").await.map(drop).map_err(Error::from);
        for member in self.members {
            member.send(verdict.clone()).ok();
        }
        verdict
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, pin::pin};

    use futures_util::{FutureExt, future::join_all};
    use powercontext_migrations::Schema;
    use proptest::{collection, prelude::*, sample::select, test_runner::RngSeed};

    use crate::{
        Code, Result,
        db::{Connection, Db, Location},
        sql,
    };

    const SCHEMA: Schema =
        Schema { name: "test", migrations: &["CREATE TABLE notes (owner BLOB, n BIGINT, PRIMARY KEY (owner, n))"] };

    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Ending {
        Commits,
        GivesUp,
        Fails,
        LeavesMidStatement,
    }

    fn open() -> (Db, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        (Db::new(Location::Sqlite(folder.path().join("test.db")), &SCHEMA), folder)
    }

    async fn notes(connection: &mut Connection, owner: &str) -> BTreeSet<i64> {
        let query = sql!("SELECT n FROM notes WHERE owner = ?", owner);
        connection.all(query, |row| row.int(0)).await.unwrap().into_iter().collect()
    }

    async fn stored(db: &Db, owner: &str) -> BTreeSet<i64> {
        notes(&mut db.read().await.unwrap(), owner).await
    }

    async fn write(db: &Db, owner: &str, n: i64, ending: Ending) -> Result<()> {
        let mut transaction = db.write_to(owner).await?;
        assert_eq!(notes(&mut transaction, owner).await, stored(db, owner).await, "it read what is not on disk");
        let insert = |n: i64| sql!("INSERT INTO notes VALUES (?, ?)", owner, n);
        transaction.execute(insert(n)).await?;
        match ending {
            Ending::Commits => {
                transaction.commit().await?;
                assert!(stored(db, owner).await.contains(&n), "it was answered before the commit");
            }
            Ending::GivesUp => {}
            Ending::Fails => assert!(transaction.execute(insert(n)).await.is_err()),
            Ending::LeavesMidStatement => drop(transaction.execute(insert(-n)).now_or_never()),
        }
        Ok(())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(32), failure_persistence: None, ..Default::default() })]

        #[test]
        fn whatever_the_others_do_exactly_the_commits_are_stored(
            writers in collection::vec(
                (0..60u8, select(vec![Ending::Commits, Ending::Commits, Ending::GivesUp, Ending::Fails, Ending::LeavesMidStatement])),
                1..80,
            )
        ) {
            let writers: Vec<_> = writers.into_iter().zip(1..).map(|((owner, ending), n)| (owner.to_string(), n, ending)).collect();
            tokio::runtime::Runtime::new().unwrap().block_on(async {
                let (db, _folder) = open();
                let results = join_all(writers.iter().map(|(owner, n, ending)| write(&db, owner, *n, *ending))).await;
                results.into_iter().for_each(Result::unwrap);
                for (owner, ..) in &writers {
                    let commits = writers.iter().filter(|(other, _, ending)| other == owner && *ending == Ending::Commits);
                    assert_eq!(stored(&db, owner).await, commits.map(|(_, n, _)| *n).collect());
                }
            });
        }
    }

    /// Leaves `a` waiting on its commit, and returns the transaction of `b`, which had queued behind it.
    async fn in_a_group(db: &Db) -> (tokio::task::JoinHandle<Result<()>>, Connection) {
        let mut first = db.write_to("a").await.unwrap();
        first.execute(sql!("INSERT INTO notes VALUES (?, 1)", "a")).await.unwrap();
        let mut second = pin!(db.write_to("b"));
        assert!(second.as_mut().now_or_never().is_none());
        (tokio::spawn(first.commit()), second.await.unwrap())
    }

    #[tokio::test]
    async fn a_writer_with_another_behind_it_shares_its_commit() {
        let (db, _folder) = open();
        let (first, second) = in_a_group(&db).await;
        assert!(stored(&db, "a").await.is_empty() && !first.is_finished());
        second.commit().await.unwrap();
        first.await.unwrap().unwrap();
        assert_eq!(stored(&db, "a").await, [1].into());
    }

    #[tokio::test]
    async fn a_lost_transaction_fails_every_member_and_the_next_write_works() {
        let (db, _folder) = open();
        let (first, mut second) = in_a_group(&db).await;
        // This ends the whole transaction, as a full disk may.
        assert!(second.execute(sql!("INSERT OR ROLLBACK INTO notes VALUES (?, 1)", "a")).await.is_err());
        drop(second);
        assert_eq!(first.await.unwrap().unwrap_err().code, Code::DatabaseUnavailable);
        write(&db, "a", 2, Ending::Commits).await.unwrap();
        assert_eq!(stored(&db, "a").await, [2].into());
    }
}
