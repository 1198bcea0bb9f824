//! Owns the Source journal, Artifact revisions, Handoffs, the four Work records, publication and prepared context.
//!
//! It calls scope-catalog on a Scope's first use and for its references, and never anything on the report side.
//! A write checks its evidence, locks the Scope's row in [`heads`], appends, and commits. Nothing is ever updated in
//! place but that row and the pointers to Artifacts' heads, so evidence that was found once stays found.

mod artifacts;
mod context;
mod evidence;
mod grpc;
mod handoff;
mod heads;
mod import;
mod journal;
mod reads;
mod work;

use moka::sync::Cache;
use powercontext_db::Db;
use powercontext_model::Clock;
use powercontext_rpc::CatalogClient;

pub struct Service {
    db: Db,
    clock: Clock,
    catalog: CatalogClient,
    /// Scopes that exist. None is ever deleted.
    known_scopes: Cache<String, ()>,
    indexes: context::Indexes,
}

impl Service {
    pub fn new(db: Db, clock: Clock, catalog: CatalogClient) -> Self {
        Self {
            db,
            clock,
            catalog,
            known_scopes: Cache::new(20_000),
            indexes: context::indexes(),
        }
    }
}
