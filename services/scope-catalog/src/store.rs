//! The catalog's revisions in the database, and the copy of them in memory.

use std::sync::{Arc, MutexGuard};

use powercontext_db::{Connection, Row, keys, sql};
use powercontext_model::{Error, Result, ids};
use powercontext_proto::{CatalogRevision, Scope, ScopeProfile};
use prost::Message;

use crate::{
    Service,
    tree::{Node, Tree},
};

/// How many revisions a search by time reads back from the newest, before it turns to the index.
const LONGEST_WALK: i64 = 5000;

/// The catalog as this process last read it.
#[derive(Clone, Default)]
pub struct Cached {
    tree: Arc<Tree>,
    /// The nonce of the tree's last revision.
    nonce: i64,
}

pub fn node(row: &Row) -> Result<Node> {
    row.message::<CatalogRevision>("body").map(Node::from)
}

fn node_and_nonce(row: &Row) -> Result<(Node, i64)> {
    Ok((node(row)?, row.int("nonce")?))
}

/// One Scope, without reading the rest: a command that runs once has no tree in memory.
pub async fn get(connection: &mut Connection, field: &str, scope_id: &str) -> Result<Node> {
    let query = sql!(
        "SELECT /*+ ORDERED USE_NL(r) */ r.body FROM scopes s
         CROSS JOIN scope_revisions r ON r.revision = s.revision WHERE s.scope_id = ?",
        scope_id
    );
    let found = connection.optional(query, node).await?;
    found.ok_or_else(|| Error::no_scope(field))
}

/// The part of the catalog that holds these Scopes and all above them. It takes one statement for each level.
pub async fn with_ancestors(connection: &mut Connection, mut wanted: Vec<String>) -> Result<Tree> {
    let mut tree = Tree::default();
    while !wanted.is_empty() {
        wanted.sort();
        wanted.dedup();
        let query = sql!(
            "SELECT /*+ ORDERED USE_NL(r) */ r.body FROM scopes s
             CROSS JOIN scope_revisions r ON r.revision = s.revision WHERE s.scope_id IN (?)",
            keys(&wanted)
        );
        let level = connection.all(query, node).await?;
        wanted = level
            .iter()
            .filter_map(|node| node.scope.parent_scope_id.clone())
            .collect();
        for node in level {
            tree.put(node);
        }
        wanted.retain(|parent| tree.find(parent).is_none());
    }
    Ok(tree)
}

/// The last revision that is stamped before a time; 0 for none. The catalog at that time is everything up to it.
pub async fn last_before(connection: &mut Connection, time: i64) -> Result<i64> {
    let revision = |row: &Row| row.int("revision");
    // `+ 0` rules out the index on times, so that this walks back from the newest revision and stops at the first match.
    let among_newest = sql!(
        "SELECT revision FROM scope_revisions WHERE revision > ? AND effective_at + 0 > 0 AND effective_at + 0 < ?
         ORDER BY revision DESC LIMIT 1",
        last_revision(connection).await? - LONGEST_WALK,
        time
    );
    if let Some(found) = connection.optional(among_newest, revision).await? {
        return Ok(found);
    }
    // What lies between may be a large import, which has no times. The index on times passes over that.
    let among_stamped = sql!(
        "SELECT /*+ INDEX(r scope_revisions_by_time) */ r.revision FROM scope_revisions r
         WHERE r.effective_at > 0 AND r.effective_at < ? ORDER BY r.revision + 0 DESC LIMIT 1",
        time
    );
    Ok(connection.optional(among_stamped, revision).await?.unwrap_or(0))
}

/// 0 in an empty catalog.
pub async fn last_revision(connection: &mut Connection) -> Result<i64> {
    let query = sql!("SELECT revision FROM catalog WHERE id = 1");
    Ok(connection
        .optional(query, |row| row.int("revision"))
        .await?
        .unwrap_or(0))
}

/// The catalog at a revision. It reads only the Scopes that have changed since, and takes the rest from `current`.
/// A revision stamped 0 was imported, and counts as older than any other.
pub async fn tree_at(connection: &mut Connection, current: &Tree, revision: i64) -> Result<Tree> {
    let mut tree = Tree::default();
    let mut changed = Vec::new();
    for node in current.nodes() {
        if node.revision <= revision {
            tree.put(node.clone());
        } else {
            changed.push(&node.scope.scope_id);
        }
    }
    let query = sql!(
        "SELECT /*+ INDEX(r scope_revisions_by_scope) */ r.body FROM scope_revisions r
         WHERE r.scope_id IN (?) AND (r.revision <= ? OR r.effective_at = 0)",
        keys(changed),
        revision
    );
    for node in connection.all(query, node).await? {
        tree.put(node);
    }
    Ok(tree)
}

/// The revisions after a number that were made in another store before a time, each with when it was made.
pub async fn moved_in(connection: &mut Connection, after_revision: i64, before: i64) -> Result<Vec<(Node, i64)>> {
    let query = sql!(
        "SELECT /*+ INDEX(r scope_revisions_by_date) */ r.body, r.dated_at FROM scope_revisions r
         WHERE r.dated_at < ? AND r.revision + 0 > ?",
        before,
        after_revision
    );
    connection
        .all(query, |row| Ok((node(row)?, row.int("dated_at")?)))
        .await
}

impl Service {
    fn cached(&self) -> MutexGuard<'_, Cached> {
        self.cached.lock().expect("no holder panics")
    }

    /// The catalog as it stands.
    pub(crate) async fn tree(&self, connection: &mut Connection) -> Result<Arc<Tree>> {
        match self.catch_up(connection).await? {
            Some(tree) => Ok(tree),
            None => self.read_whole(connection).await,
        }
    }

    /// At least these Scopes and all above them. A process that has no copy yet, such as a command's, reads no more.
    pub(crate) async fn tree_around<'a>(
        &self,
        connection: &mut Connection,
        scope_ids: impl IntoIterator<Item = &'a String>,
    ) -> Result<Arc<Tree>> {
        let scope_ids = scope_ids.into_iter().cloned().collect();
        match self.catch_up(connection).await? {
            Some(tree) => Ok(tree),
            None => Ok(Arc::new(with_ancestors(connection, scope_ids).await?)),
        }
    }

    /// Adds the revisions after the cached ones. `None` if the database no longer has those, as after a restore.
    async fn catch_up(&self, connection: &mut Connection) -> Result<Option<Arc<Tree>>> {
        let (revision, nonce) = {
            let cached = self.cached();
            (cached.tree.revision, cached.nonce)
        };
        if revision == 0 {
            return Ok(None);
        }
        let query = sql!(
            "SELECT body, nonce FROM scope_revisions WHERE revision >= ? ORDER BY revision",
            revision
        );
        let since = connection.all(query, node_and_nonce).await?;
        let mut cached = self.cached();
        let is_in_database = |revision, nonce| since.iter().any(|read| read.0.revision == revision && read.1 == nonce);
        if !is_in_database(revision, nonce) {
            return Ok(None);
        }
        // Another request may have read further meanwhile, and then the cache is newer than what was read here.
        if is_in_database(cached.tree.revision, cached.nonce) {
            for (node, nonce) in since {
                cached.put(node, nonce);
            }
        }
        Ok(Some(cached.tree.clone()))
    }

    async fn read_whole(&self, connection: &mut Connection) -> Result<Arc<Tree>> {
        let query = sql!(
            "SELECT /*+ ORDERED USE_NL(r) */ r.body, r.nonce FROM scopes s
             CROSS JOIN scope_revisions r ON r.revision = s.revision"
        );
        let mut nodes = connection.all(query, node_and_nonce).await?;
        nodes.sort_by_key(|(node, _)| node.revision);
        let mut whole = Cached::default();
        for (node, nonce) in nodes {
            whole.put(node, nonce);
        }
        *self.cached() = whole.clone();
        Ok(whole.tree)
    }

    /// Begins a change. It is the only one until it is committed or dropped. Read the tree before appending, or the
    /// copy in memory would take in revisions that may never be committed.
    pub(crate) async fn change(&self) -> Result<Change> {
        let mut transaction = self.db.write().await?;
        let lock = || sql!("SELECT revision, server_id, default_scope_id FROM catalog WHERE id = 1 FOR UPDATE");
        let read = |row: &Row| {
            Ok((
                row.int("revision")?,
                row.text("server_id")?,
                row.text("default_scope_id")?,
            ))
        };
        let mut row = transaction.optional(lock(), read).await?;
        if row.is_none() {
            let create = sql!(
                "INSERT IGNORE INTO catalog (id, revision, effective_at, server_id, default_scope_id)
                 VALUES (1, 0, 0, ?, '')",
                ids::uuid()
            );
            transaction.execute(create).await?;
            row = transaction.optional(lock(), read).await?;
        }
        let (revision, server_id, default_scope_id) = row.ok_or_else(|| Error::internal("the catalog has no row"))?;
        Ok(Change {
            transaction,
            revision,
            effective_at: self.clock.now(),
            server_id,
            default_scope_id,
        })
    }
}

impl Cached {
    /// Takes revisions in ascending order.
    fn put(&mut self, node: Node, nonce: i64) {
        if node.revision > self.tree.revision {
            Arc::make_mut(&mut self.tree).put(node);
            self.nonce = nonce;
        }
    }
}

pub struct Change {
    pub transaction: Connection,
    /// The last one appended.
    pub revision: i64,
    pub effective_at: i64,
    pub server_id: String,
    /// Empty until there is one.
    pub default_scope_id: String,
}

impl Change {
    pub async fn append(&mut self, scope: &Scope, profile: &ScopeProfile, effective_at: i64) -> Result<()> {
        self.revision += 1;
        let body = CatalogRevision {
            catalog_revision: self.revision,
            effective_at,
            scope: Some(scope.clone()),
            profile: Some(profile.clone()),
        };
        let append = sql!(
            "INSERT INTO scope_revisions (revision, scope_id, effective_at, body, nonce) VALUES (?, ?, ?, ?, ?)",
            self.revision,
            &scope.scope_id,
            effective_at,
            body.encode_to_vec(),
            ids::nonce()
        );
        self.transaction.execute(append).await?;
        let point = sql!(
            "REPLACE INTO scopes (scope_id, revision, scope_key) VALUES (?, ?, ?)",
            &scope.scope_id,
            self.revision,
            profile.key()
        );
        self.transaction.execute(point).await?;
        Ok(())
    }

    /// Notes that the last revision appended is what this key created.
    pub async fn claim_key(&mut self, idempotency_key: &str) -> Result<()> {
        let claim = sql!(
            "INSERT IGNORE INTO scope_creations (idempotency_key, revision) VALUES (?, ?)",
            idempotency_key,
            self.revision
        );
        self.transaction.execute(claim).await?;
        Ok(())
    }

    /// The Scope as this key created it.
    pub async fn created_by(&mut self, idempotency_key: &str) -> Result<Option<Scope>> {
        let query = sql!(
            "SELECT /*+ ORDERED USE_NL(r) */ r.body FROM scope_creations c
             CROSS JOIN scope_revisions r ON r.revision = c.revision WHERE c.idempotency_key = ?",
            idempotency_key
        );
        Ok(self.transaction.optional(query, node).await?.map(|node| node.scope))
    }

    pub async fn commit(mut self) -> Result<()> {
        let update = sql!(
            "UPDATE catalog SET revision = ?, effective_at = ?, default_scope_id = ? WHERE id = 1",
            self.revision,
            self.effective_at,
            &self.default_scope_id
        );
        self.transaction.execute(update).await?;
        self.transaction.commit().await
    }
}
