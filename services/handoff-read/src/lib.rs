//! The report side's only way to Handoffs. It calls continuity's read-only RPCs, and tells activity-ingest of the
//! revisions that its sweep sees first. Its own database holds only what the last sweep saw.
//!
//! It is a bulkhead: however many reports run, few calls reach continuity at once, and each has a deadline.

mod grpc;
mod marks;
mod projection;
mod sweep;
mod views;

use std::{sync::Arc, time::Duration};

use moka::sync::Cache;
use powercontext_common::{
    Clock, Code, Error, Result,
    db::Db,
    rpc::{self, ActivityClient, ContinuityClient},
};
use powercontext_proto::Mark;
use tokio::sync::Semaphore;

const CALLS_AT_ONCE: usize = 4;
const CALL_TIMEOUT: Duration = Duration::from_secs(10);
const CACHE_BYTES: u64 = 32 << 20;

pub struct Service {
    db: Db,
    clock: Clock,
    continuity: ContinuityClient,
    activity: ActivityClient,
    head_page_size: usize,
    bulkhead: Semaphore,
    /// What a Scope held at a mark never changes. Encoded, a view takes a quarter of the memory.
    views: Cache<Mark, Arc<[u8]>>,
}

impl Service {
    pub fn new(
        db: Db,
        clock: Clock,
        continuity: ContinuityClient,
        activity: ActivityClient,
        head_page_size: usize,
    ) -> Self {
        let weigh = |_: &Mark, view: &Arc<[u8]>| 256 + view.len() as u32;
        let views = Cache::builder().max_capacity(CACHE_BYTES).weigher(weigh).build();
        Self { db, clock, continuity, activity, head_page_size, bulkhead: Semaphore::new(CALLS_AT_ONCE), views }
    }

    /// Makes a call to continuity through the bulkhead.
    async fn guarded<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        let admitted = async {
            let _permit = self.bulkhead.acquire().await.map_err(Error::internal)?;
            call.await
        };
        rpc::within(CALL_TIMEOUT, admitted).await.map_err(|error| match error.is_transient() {
            true => Code::HandoffDataUnavailable.error(format!("Handoffs cannot be read just now. {error}")),
            false => error,
        })
    }
}
