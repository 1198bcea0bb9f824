//! A request's id and deadline, which every call that it causes inherits.

use std::time::Duration;

use http::{HeaderMap, HeaderValue};
use tokio::time::{Instant, MissedTickBehavior};

use crate::{Code, Result, ids};

pub const REQUEST_ID: &str = "x-powercontext-request-id";

tokio::task_local! {
    static CURRENT: (String, Instant);
}

/// Runs `work` as the request `id`, and gives up on it after `timeout`.
pub async fn scope<T>(id: String, timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let deadline = Instant::now() + timeout;
    let finished = CURRENT.scope((id, deadline), tokio::time::timeout_at(deadline, work)).await;
    finished.map_err(|_| {
        Code::DeadlineExceeded
            .error("The request ran out of time. A write may have been stored; a retry is safe with the same ids.")
    })?
}

/// Gives `work` at most `timeout`, within the current request if there is one.
pub async fn within<T>(timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    scope(request_id().unwrap_or_else(ids::request), time_left().map_or(timeout, |left| left.min(timeout)), work).await
}

pub fn request_id() -> Option<String> {
    CURRENT.try_with(|(id, _)| id.clone()).ok()
}

pub fn time_left() -> Option<Duration> {
    CURRENT.try_with(|(_, deadline)| deadline.saturating_duration_since(Instant::now())).ok()
}

/// Runs a background job for ever, first after one `period`. A failure is logged, and the next run tries again.
pub async fn every<F: Future<Output = Result<()>>>(period: Duration, job: &'static str, run: impl Fn() -> F) {
    let mut ticks = tokio::time::interval_at(Instant::now() + period, period);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        if let Err(error) = within(Duration::from_secs(300), run()).await {
            tracing::warn!(job, code = error.code.name(), "a background job failed");
        }
    }
}

pub(super) fn announce(headers: &mut HeaderMap) {
    let Ok((id, deadline)) = CURRENT.try_with(Clone::clone) else { return };
    let left = format!("{}m", deadline.saturating_duration_since(Instant::now()).as_millis().min(99_999_999));
    for (name, value) in [(REQUEST_ID, id), ("grpc-timeout", left)] {
        headers.extend(HeaderValue::try_from(value).map(|value| (http::HeaderName::from_static(name), value)));
    }
}
