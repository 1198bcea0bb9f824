//! Work that runs beside the requests: on a timer, or on a thread of its own.

use std::time::Duration;

use powercontext_model::{Error, Result, request};
use tokio::time::{Instant, MissedTickBehavior};

const JOB_TIMEOUT: Duration = Duration::from_secs(300);

/// Runs a background job for ever, first after one `period`. A failure is logged, and the next run tries again.
pub async fn every<F: Future<Output = Result<()>>>(period: Duration, job: &'static str, run: impl Fn() -> F) {
    let mut ticks = tokio::time::interval_at(Instant::now() + period, period);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        if let Err(error) = request::within(JOB_TIMEOUT, run()).await {
            tracing::warn!(job, code = error.code.name(), "a background job failed");
        }
    }
}

/// Runs work that takes a core for a while, without holding up other requests.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}
