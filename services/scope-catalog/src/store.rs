//! The catalog's revisions in the database.

use std::sync::Arc;

use powercontext_common::{
    Error, Result,
    db::{Connection, Row},
    ids, sql,
};
use powercontext_proto::*;
use prost::Message;

use crate::{
    Service,
    tree::{self, Node, Tree},
};

fn node(row: &Row) -> Result<Node> {
    row.message::<CatalogRevision>(0).map(Node::from)
}

/// One Scope, without reading the rest: a command that runs once has no tree in memory.
pub async fn get(connection: &mut Connection, field: &str, scope_id: &str) -> Result<Node> {
    let query = sql!(
        "SELECT /*+ ORDERED USE_NL(r) */ r.body FROM scopes s
         CROSS JOIN scope_revisions r ON r.revision = s.revision WHERE s.scope_id = ?",
        scope_id
    );
    connection.optional(query, node).await?.ok_or_else(|| tree::not_found(field))
}

impl Service {
    /// The catalog as it stands.
    pub(crate) async fn tree(&self, connection: &mut Connection) -> Result<Arc<Tree>> {
        let cached = || self.tree.lock().expect("no holder panics");
        let known = cached().revision;
        let query = sql!(
            "SELECT /*+ ORDERED USE_NL(s) */ r.body FROM scope_revisions r
             CROSS JOIN scopes s ON s.scope_id = r.scope_id AND s.revision = r.revision WHERE r.revision > ?",
            known
        );
        let newer = connection.all(query, node).await?;
        let mut tree = cached();
        newer.into_iter().for_each(|node| Arc::make_mut(&mut tree).put(node));
        Ok(tree.clone())
    }

    /// The catalog just before a time.
    pub(crate) async fn tree_before(&self, connection: &mut Connection, time: i64) -> Result<Arc<Tree>> {
        let current = self.tree(connection).await?;
        if current.effective_at < time {
            return Ok(current);
        }
        let query = sql!(
            "SELECT body FROM scope_revisions
             WHERE revision IN (SELECT MAX(revision) FROM scope_revisions WHERE effective_at < ? GROUP BY scope_id)",
            time
        );
        let mut tree = Tree::default();
        connection.each(query, |row| node(row).map(|node| tree.put(node))).await?;
        Ok(Arc::new(tree))
    }

    /// Begins a change. It is the only one until it is committed or dropped.
    pub(crate) async fn change(&self) -> Result<Change> {
        let mut transaction = self.db.write().await?;
        let lock =
            || sql!("SELECT revision, effective_at, server_id, default_scope_id FROM catalog WHERE id = 1 FOR UPDATE");
        let read = |row: &Row| Ok((row.int(0)?, row.int(1)?, row.text(2)?, row.text(3)?));
        let mut row = transaction.optional(lock(), read).await?;
        if row.is_none() {
            transaction.execute(sql!("INSERT IGNORE INTO catalog VALUES (1, 0, 0, ?, ?)", ids::uuid(), "")).await?;
            row = transaction.optional(lock(), read).await?;
        }
        let (revision, last_change, server_id, default_scope_id) =
            row.ok_or_else(|| Error::internal("the catalog has no row"))?;
        let tree = self.tree(&mut transaction).await?;
        // Replicas' clocks differ, and history must not run backwards.
        let effective_at = self.clock.now().max(last_change);
        Ok(Change { transaction, tree, revision, effective_at, server_id, default_scope_id })
    }
}

pub struct Change {
    pub transaction: Connection,
    /// As it was before this change.
    pub tree: Arc<Tree>,
    revision: i64,
    pub effective_at: i64,
    pub server_id: String,
    /// Empty until there is one.
    pub default_scope_id: String,
}

impl Change {
    pub async fn append(&mut self, scope: &Scope, profile: &ScopeProfile, effective_at: i64) -> Result<()> {
        self.revision += 1;
        let (revision, id) = (self.revision, &scope.scope_id);
        let body = CatalogRevision {
            catalog_revision: revision,
            effective_at,
            scope: Some(scope.clone()),
            profile: Some(profile.clone()),
        };
        self.transaction
            .execute(sql!(
                "INSERT INTO scope_revisions VALUES (?, ?, ?, ?)",
                revision,
                id,
                effective_at,
                body.encode_to_vec()
            ))
            .await?;
        self.transaction.execute(sql!("REPLACE INTO scopes VALUES (?, ?)", id, revision)).await.map(drop)
    }

    /// Notes that the last revision appended is what this key created.
    pub async fn claim_key(&mut self, idempotency_key: &str) -> Result<()> {
        self.transaction
            .execute(sql!("INSERT IGNORE INTO scope_creations VALUES (?, ?)", idempotency_key, self.revision))
            .await
            .map(drop)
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
        self.transaction.defer(update).await?;
        self.transaction.commit().await
    }
}
