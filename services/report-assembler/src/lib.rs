//! Turns a selection of Scopes into reports, comparisons and statistics. It stores nothing, and calls scope-catalog,
//! handoff-read and activity-ingest, each with one batch.
//!
//! A report is made in four steps. [`freeze`] fixes what it will show, or takes that from a caller's envelope.
//! [`read`] reads what the envelope names. [`assemble`] makes the model, with no I/O. [`document`] digests it, and
//! writes it as JSON or [`markdown`].

mod assemble;
mod canonical;
mod changes;
mod compare;
mod coverage;
mod dates;
mod document;
mod experience;
mod filters;
mod freeze;
mod frozen;
mod grpc;
mod limits;
mod markdown;
mod period;
mod read;
mod report;
mod statistics;
mod status;
mod summary;

use std::sync::Arc;

use powercontext_model::{Clock, Error, Result};
use powercontext_rpc::{ActivityClient, CatalogClient, HandoffReadClient};
pub use summary::Summarizer;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Half the cores, up to four. Further reports wait their turn, which bounds memory and leaves cores for commits.
fn reports_at_once() -> usize {
    std::thread::available_parallelism()
        .map_or(1, |cores| cores.get() / 2)
        .clamp(1, 4)
}

/// The report service, with its clients of the three services that it reads.
pub struct Service {
    clock: Clock,
    catalog: CatalogClient,
    handoffs: HandoffReadClient,
    activity: ActivityClient,
    summarizer: Option<Summarizer>,
    bulkhead: Arc<Semaphore>,
}

impl Service {
    pub fn new(
        clock: Clock,
        catalog: CatalogClient,
        handoffs: HandoffReadClient,
        activity: ActivityClient,
        summarizer: Option<Summarizer>,
    ) -> Self {
        Self {
            clock,
            catalog,
            handoffs,
            activity,
            summarizer,
            bulkhead: Arc::new(Semaphore::new(reports_at_once())),
        }
    }

    /// Waits for the right to make one report or comparison.
    async fn permit(&self) -> Result<OwnedSemaphorePermit> {
        self.bulkhead.clone().acquire_owned().await.map_err(Error::internal)
    }
}
