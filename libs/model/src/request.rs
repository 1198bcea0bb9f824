//! The current request's id and deadline, which every call and log line that it causes inherits.

use std::time::Duration;

use tokio::time::Instant;

pub use crate::context::id;
use crate::{
    Code, Result,
    context::{ALLOWS_SECRETS, CURRENT, PRINCIPAL},
    ids,
};

/// Runs `work` as the request `id`, and gives up on it after `timeout`.
pub async fn scope<T>(id: String, timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let deadline = Instant::now() + timeout;
    let finished = CURRENT
        .scope((id, deadline), tokio::time::timeout_at(deadline, work))
        .await;
    finished.map_err(|_| {
        Code::DeadlineExceeded
            .error("The request ran out of time. A write may have been stored; a retry is safe with the same ids.")
    })?
}

/// Gives `work` at most `timeout`, within the current request if there is one.
pub async fn within<T>(timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let timeout = time_left().map_or(timeout, |left| left.min(timeout));
    scope(id().unwrap_or_else(ids::request), timeout, work).await
}

pub fn time_left() -> Option<Duration> {
    CURRENT
        .try_with(|(_, deadline)| deadline.saturating_duration_since(Instant::now()))
        .ok()
}

/// Runs `work` for a caller whose personal token has been checked. What it stores is stamped with that name, as verified.
pub async fn as_principal<T>(name: String, work: impl Future<Output = T>) -> T {
    PRINCIPAL.scope(name, work).await
}

pub fn principal() -> Option<String> {
    PRINCIPAL.try_with(Clone::clone).ok()
}

/// Runs `work` for a caller who has or has not asked that what looks like a credential be stored anyway.
pub fn allowing_secrets<F: Future>(is_allowed: bool, work: F) -> impl Future<Output = F::Output> {
    ALLOWS_SECRETS.scope(is_allowed, work)
}

pub fn allows_secrets() -> bool {
    ALLOWS_SECRETS.try_with(|is_allowed| *is_allowed) == Ok(true)
}
