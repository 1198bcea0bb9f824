//! Owns the Source journal, Artifact revisions, Handoffs, the four Work records, the work loop, publication and prepared context.
//!
//! It calls scope-catalog on a Scope's first use and for its references, and never anything on the report side.
//! A write locks the Scope's row in [`heads`], appends with a stamp, and commits the new standing with it.
//! No record is ever deleted, and only [`redaction`] changes one, so evidence that was found once stays found.

mod actor;
mod artifacts;
mod candidates;
mod changes;
mod checkout;
mod context;
mod evidence;
mod flow;
mod grpc;
mod handoff;
mod heads;
mod history;
mod import;
mod journal;
mod moving;
mod plugins;
mod progress;
mod reads;
mod redaction;
mod search;
mod work;

use powercontext_db::Db;
use powercontext_model::Clock;
use powercontext_rpc::CatalogClient;

pub struct Service {
    db: Db,
    clock: Clock,
    catalog: CatalogClient,
}

impl Service {
    pub fn new(db: Db, clock: Clock, catalog: CatalogClient) -> Self {
        Self { db, clock, catalog }
    }
}
