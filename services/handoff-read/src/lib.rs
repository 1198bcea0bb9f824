//! The report side's only way to Handoffs. It calls continuity's read-only RPCs, and tells activity-ingest of the
//! revisions that its sweep sees first. It also sends the webhooks. Its database holds only what can be found again.
//!
//! It is a bulkhead: however many reports run, few calls reach continuity at once, and each has a deadline.

mod cache;
mod follow;
mod grpc;
mod marks;
mod projection;
mod relay;
mod search;
mod sweep;
mod views;
pub mod webhooks;

use std::time::Duration;

use powercontext_db::Db;
use powercontext_model::{Clock, Code, Error, Result, request};
use powercontext_rpc::{ActivityClient, ContinuityClient};
use tokio::sync::Semaphore;

const CALLS_AT_ONCE: usize = 4;
const CALL_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Service {
    db: Db,
    clock: Clock,
    continuity: ContinuityClient,
    activity: ActivityClient,
    head_page_size: usize,
    bulkhead: Semaphore,
    cache: cache::Cache,
}

impl Service {
    pub fn new(
        db: Db,
        clock: Clock,
        continuity: ContinuityClient,
        activity: ActivityClient,
        head_page_size: usize,
    ) -> Self {
        Self {
            db,
            clock,
            continuity,
            activity,
            head_page_size,
            bulkhead: Semaphore::new(CALLS_AT_ONCE),
            cache: cache::new(),
        }
    }

    /// Makes a call to continuity through the bulkhead.
    async fn guarded<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        let admitted = async {
            let _permit = self.bulkhead.acquire().await.map_err(Error::internal)?;
            call.await
        };
        request::within(CALL_TIMEOUT, admitted)
            .await
            .map_err(|error| match error.is_transient() {
                true => Code::HandoffDataUnavailable.error(format!("Handoffs cannot be read just now. {error}")),
                false => error,
            })
    }
}
