//! Keeps this process's [`Policy`] in step with the catalog.
//!
//! A yes from the copy is trusted, and is at most a moment old while the catalog answers. A no is confirmed with the
//! catalog first, so a new token, grant or Scope works at once on every gateway.

use std::{
    sync::{Arc, Once, RwLock, Weak},
    time::Duration,
};

use powercontext_model::{Clock, Code, Error, Result, ids, request};
use powercontext_rpc::{CatalogClient, call};
use tokio::{sync::Mutex, time::Instant};

use super::policy::{Current, Policy};

/// With one read that hangs, a revocation still arrives within five seconds.
const FOLLOW_EVERY: Duration = Duration::from_secs(1);
const READ_TIMEOUT: Duration = Duration::from_millis(2500);
/// The first read brings every Scope.
const FIRST_READ_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Mirror {
    clock: Clock,
    catalog: CatalogClient,
    policy: RwLock<Policy>,
    /// Held during a read, so that all who wait meanwhile share the next one.
    last_read: Mutex<Option<Read>>,
    /// A server that only its operator uses never starts to follow.
    following: Once,
}

struct Read {
    began: Instant,
    result: Result<()>,
}

fn unavailable() -> Error {
    Code::ServiceUnavailable.error("Access cannot be checked, because scope-catalog does not answer. Try again.")
}

impl Mirror {
    pub fn new(clock: Clock, catalog: CatalogClient) -> Arc<Self> {
        Arc::new(Self {
            clock,
            catalog,
            policy: RwLock::default(),
            last_read: Mutex::default(),
            following: Once::new(),
        })
    }

    /// `None` only if the catalog, as it is now, gives no answer either.
    pub async fn find<T>(self: &Arc<Self>, question: impl Fn(Current) -> Option<T>) -> Result<Option<T>> {
        if let Some(answer) = self.ask(&question).flatten() {
            return Ok(Some(answer));
        }
        self.following.call_once(|| {
            tokio::spawn(follow(Arc::downgrade(self)));
        });
        self.refresh().await?;
        self.ask(&question).ok_or_else(unavailable)
    }

    pub async fn holds(self: &Arc<Self>, question: impl Fn(Current) -> bool) -> Result<bool> {
        let answer = self.find(|policy| question(policy).then_some(())).await?;
        Ok(answer.is_some())
    }

    /// For a question that always has an answer.
    pub async fn read<T>(self: &Arc<Self>, question: impl Fn(Current) -> T) -> Result<T> {
        self.find(|policy| Some(question(policy)))
            .await?
            .ok_or_else(unavailable)
    }

    pub async fn catch_up(&self) {
        if self.following.is_completed() {
            // A failure is logged, and the follower tries again.
            self.refresh().await.ok();
        }
    }

    fn ask<T>(&self, question: impl Fn(Current) -> T) -> Option<T> {
        let policy = self.policy.read().expect("no holder panics");
        policy.at(self.clock.now()).map(question)
    }

    /// Returns the result of a read that began after this was called.
    async fn refresh(&self) -> Result<()> {
        let asked = Instant::now();
        let mut last_read = self.last_read.lock().await;
        if let Some(read) = last_read.as_ref().filter(|read| read.began > asked) {
            return read.result.clone();
        }
        let began = Instant::now();
        let result = self.read_changes().await;
        if result.is_err() && last_read.as_ref().is_none_or(|read| read.result.is_ok()) {
            tracing::warn!("scope-catalog does not answer, so access is checked against what it last said");
        }
        *last_read = Some(Read {
            began,
            result: result.clone(),
        });
        result
    }

    async fn read_changes(&self) -> Result<()> {
        let position = self.policy.read().expect("no holder panics").position;
        let timeout = match self.ask(|_| ()) {
            Some(()) => READ_TIMEOUT,
            None => FIRST_READ_TIMEOUT,
        };
        // Others share this read, so it does not run under the deadline of the request that happens to make it.
        let reading = call!(self.catalog, read_policy_changes(position));
        let changes = match request::scope(ids::request(), timeout, reading).await {
            Err(error) if error.is_transient() => return Err(unavailable()),
            result => result?,
        };
        let mut policy = self.policy.write().expect("no holder panics");
        policy.apply(changes, self.clock.now());
        Ok(())
    }
}

async fn follow(mirror: Weak<Mirror>) {
    loop {
        tokio::time::sleep(FOLLOW_EVERY).await;
        let Some(mirror) = mirror.upgrade() else { return };
        mirror.catch_up().await;
    }
}
