//! How much may be in flight, and for how long. Reports have room of their own, so that they cannot crowd out a commit.

use std::time::Duration;

use powercontext_model::{Code, Result, request};
use tokio::sync::Semaphore;

pub struct Limits {
    pub requests: Limit,
    pub reports: Limit,
}

pub struct Limit {
    room: Semaphore,
    pub timeout: Duration,
}

impl Limit {
    pub fn new(in_flight: u32, timeout: Duration) -> Self {
        Self {
            room: Semaphore::new(in_flight as usize),
            timeout,
        }
    }

    /// Runs `work` as the request `id`, within the caller's deadline if that is sooner. With no room it is shed at once.
    pub async fn admit<T>(
        &self,
        id: String,
        deadline: Option<Duration>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let _place = self
            .room
            .try_acquire()
            .map_err(|_| Code::ServerOverloaded.error("The server is busy. Try again."))?;
        request::scope(id, deadline.map_or(self.timeout, |left| left.min(self.timeout)), work).await
    }
}
