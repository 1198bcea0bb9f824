//! Finding Scopes by their key, at a cost that does not grow with the catalog.

use powercontext_db::{Connection, Db, sql};
use powercontext_model::Result;
use powercontext_proto::{Catalog, CatalogRevision, ResolveCatalogRequest, ScopeSelection};

use crate::{history, store, tree::Node};

const BATCH: i64 = 500;

/// Resolves a selection in the part of the catalog that holds the Scopes with this key, and those above them.
pub async fn resolve(db: &Db, key: &str, request: ResolveCatalogRequest) -> Result<Catalog> {
    index_old_rows(db).await?;
    let selection = request.selection.unwrap_or_else(ScopeSelection::all);
    let mut connection = db.read().await?;
    let wanted = history::named(&selection, holders(&mut connection, key).await?);
    let tree = store::with_ancestors(&mut connection, wanted).await?;
    tree.resolve(&selection, request.include_archived)
}

/// The ids of the Scopes that have this key, once [`index_old_rows`] has run.
pub async fn holders(connection: &mut Connection, key: &str) -> Result<Vec<String>> {
    let query = sql!("SELECT scope_id FROM scopes WHERE scope_key = ?", key);
    connection.all(query, |row| row.text("scope_id")).await
}

/// 0.1.0 kept a key only inside its revision's body, which a migration's SQL cannot read.
pub async fn index_old_rows(db: &Db) -> Result<()> {
    loop {
        let nodes = old_rows(&mut db.read().await?).await?;
        if nodes.is_empty() {
            return Ok(());
        }
        let mut transaction = db.write().await?;
        for node in nodes {
            let index = sql!(
                "UPDATE scopes SET scope_key = ? WHERE scope_id = ? AND revision = ?",
                node.profile.key(),
                &node.scope.scope_id,
                node.revision
            );
            transaction.execute(index).await?;
        }
        transaction.commit().await?;
    }
}

async fn old_rows(connection: &mut Connection) -> Result<Vec<Node>> {
    let query = sql!(
        "SELECT /*+ ORDERED USE_NL(r) INDEX(s scopes_by_key) */ r.body FROM scopes s
         CROSS JOIN scope_revisions r ON r.revision = s.revision WHERE s.scope_key IS NULL LIMIT ?",
        BATCH
    );
    connection
        .all(query, |row| row.message::<CatalogRevision>("body").map(Node::from))
        .await
}
