//! How many requests may be in flight, and for how long.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use http::HeaderMap;
use powercontext_model::{Code, Result, request};
use tokio::sync::Semaphore;

use super::{
    refusal::Refusal,
    route::{Class, Named, header_text},
};

pub struct Limits {
    pub requests: Limit,
    /// Reports have a limit of their own, so that they cannot crowd out a commit.
    pub reports: Limit,
}

impl Limits {
    pub fn longest_timeout(&self) -> Duration {
        self.requests.timeout.max(self.reports.timeout)
    }
}

pub struct Limit {
    permits: Semaphore,
    pub timeout: Duration,
}

impl Limit {
    pub fn new(in_flight: u32, timeout: Duration) -> Self {
        Self {
            permits: Semaphore::new(in_flight as usize),
            timeout,
        }
    }

    /// Runs `work` as the request `id`, within the caller's deadline if that is sooner. With no permit left it is shed
    /// at once.
    pub async fn admit<T>(
        &self,
        id: String,
        deadline: Option<Duration>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let Ok(_permit) = self.permits.try_acquire() else {
            return Err(Code::ServerOverloaded.error("The server is busy. Try again."));
        };
        request::scope(id, deadline.map_or(self.timeout, |left| left.min(self.timeout)), work).await
    }
}

pub async fn admit(State(limits): State<Arc<Limits>>, request: Request, next: Next) -> Result<Response, Refusal> {
    let Named { id, route, .. } = Named::of(&request);
    let limit = match route.class {
        Class::Probe | Class::Page => return Ok(next.run(request).await),
        Class::Metrics | Class::Request => &limits.requests,
        Class::Report => &limits.reports,
    };
    let deadline = grpc_timeout(request.headers());
    Ok(limit.admit(id, deadline, async { Ok(next.run(request).await) }).await?)
}

fn grpc_timeout(headers: &HeaderMap) -> Option<Duration> {
    let value = header_text(headers, "grpc-timeout");
    let (amount, unit) = value.split_at(value.len().checked_sub(1)?);
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    Some(unit.saturating_mul(amount.parse().ok()?))
}
