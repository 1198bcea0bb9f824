//! Telling a receiver when a Scope's standing changes, at least once.
//!
//! One process holds the [`lease`]. It follows continuity's changes, marks each Scope with news as due in the
//! [`outbox`], and posts the standing that the Scope has at that moment. So a receiver that was away is told each
//! Scope's latest standing, and the backlog is never more than a row for each Scope.

mod endpoint;
mod lease;
mod notice;
mod outbox;

use std::time::Duration;

pub use endpoint::Endpoint;
use futures_util::future::join_all;
use lease::Lease;
use notice::Notice;
use outbox::Due;
use powercontext_model::{
    Result,
    clock::{DAY, SECOND},
};
use powercontext_proto::{ChangedHead, ListWorkRequest, ScopeSelection, SelectionMode, Standing};
use powercontext_rpc::{call, every};
use tokio::{sync::Mutex, time::Instant};

use crate::{
    Service,
    follow::{Follower, Pass},
};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
const DELIVERIES_AT_ONCE: usize = 8;
/// A change that is older than this when it is found, as after a long time with webhooks off, is no news.
const OLDEST_NEWS: i64 = 3 * DAY;

/// Finds nearly every change at once, and reads little twice.
const QUICK: Follower = Follower {
    name: "webhooks",
    overlap: 3 * SECOND,
    page_size: 5000,
};
/// Finds the changes whose transactions were too slow for the quick one.
const THOROUGH: Follower = Follower {
    name: "webhooks-thorough",
    overlap: 60 * SECOND,
    ..QUICK
};
const THOROUGH_INTERVAL: Duration = Duration::from_secs(30);

const ANNOUNCED: [Standing; 7] = [
    Standing::Question,
    Standing::Declined,
    Standing::Blocked,
    Standing::InReview,
    Standing::Ready,
    Standing::InProgress,
    Standing::Done,
];

pub struct Notifier {
    service: Service,
    endpoint: Endpoint,
    lease: Lease,
    next_thorough_pass: Mutex<Instant>,
}

impl Notifier {
    pub fn new(service: Service, endpoint: Endpoint) -> Self {
        Self {
            lease: Lease::new(service.db.clone(), service.clock.clone()),
            service,
            endpoint,
            next_thorough_pass: Mutex::new(Instant::now()),
        }
    }

    /// Runs for ever.
    pub async fn run(self) {
        every(POLL_INTERVAL, "webhooks", || self.take_turn()).await;
    }

    async fn take_turn(&self) -> Result<()> {
        let Some(enabled_at) = self.lease.hold().await? else {
            return Ok(());
        };
        tokio::select! {
            result = self.catch_up(enabled_at) => result,
            result = self.lease.keep() => result,
        }
    }

    async fn catch_up(&self, enabled_at: i64) -> Result<()> {
        self.find_news(QUICK, enabled_at).await?;
        let mut next_thorough_pass = self.next_thorough_pass.lock().await;
        if *next_thorough_pass <= Instant::now() {
            self.find_news(THOROUGH, enabled_at).await?;
            *next_thorough_pass = Instant::now() + THOROUGH_INTERVAL;
        }
        // A receiver that fails gets one round a turn, however much is due.
        while self.deliver_round().await? == DELIVERIES_AT_ONCE {}
        Ok(())
    }

    async fn find_news(&self, follower: Follower, enabled_at: i64) -> Result<()> {
        let now = self.service.clock.now();
        let earliest = enabled_at.max(now - OLDEST_NEWS);
        let mut pass = Pass::begin(&self.service, follower).await?;
        while let Some(heads) = pass.next_page().await? {
            let news: Vec<_> = heads.iter().filter_map(|head| news_of(head, earliest)).collect();
            outbox::add(&self.service.db, &news, now).await?;
        }
        Ok(())
    }

    /// Posts the notices that have waited longest, and returns how many of them are settled.
    async fn deliver_round(&self) -> Result<usize> {
        let Service { db, clock, .. } = &self.service;
        let due = outbox::due(db, clock.now(), DELIVERIES_AT_ONCE).await?;
        if due.is_empty() {
            return Ok(0);
        }
        let notices = self.current_notices(&due).await?;
        let deliveries = due.iter().map(|due| {
            let notice = notices.iter().find(|notice| notice.scope_id == due.scope_id);
            self.deliver(due, notice)
        });
        let mut settled = 0;
        for is_settled in join_all(deliveries).await {
            settled += usize::from(is_settled?);
        }
        Ok(settled)
    }

    async fn deliver(&self, due: &Due, notice: Option<&Notice>) -> Result<bool> {
        let Service { db, clock, .. } = &self.service;
        let Some(notice) = notice else {
            // A restore has taken the Scope's work away.
            outbox::remove(db, due).await?;
            return Ok(true);
        };
        match self.endpoint.post(&notice.id, &notice.body, clock.now()).await {
            Ok(()) => {
                outbox::settle(db, due, &notice.id).await?;
                Ok(true)
            }
            Err(cause) => {
                let failures = due.failures + 1;
                tracing::warn!(cause, failures, "a webhook was not delivered, and will be tried again");
                outbox::postpone(db, due, clock.now()).await?;
                Ok(false)
            }
        }
    }

    async fn current_notices(&self, due: &[Due]) -> Result<Vec<Notice>> {
        let request = ListWorkRequest {
            selection: Some(ScopeSelection {
                mode: SelectionMode::Exact.into(),
                scope_ids: due.iter().map(|due| due.scope_id.clone()).collect(),
                ..Default::default()
            }),
            standings: ANNOUNCED.map(i32::from).to_vec(),
            include_archived: true,
            ..Default::default()
        };
        let list = call!(self.service.continuity, list_work(request));
        self.service.guarded(list).await?.items.iter().map(Notice::of).collect()
    }
}

/// The Scope's id and its notice's, if its standing began in this store and no earlier than `earliest`.
fn news_of(head: &ChangedHead, earliest: i64) -> Option<(&str, String)> {
    let (mark, since) = (head.mark.as_ref()?, head.since?);
    if since < earliest || head.arrived_at.is_some_and(|arrived_at| since < arrived_at) {
        return None;
    }
    let id = notice::id(&mark.scope_id, head.standing(), head.since, head.waiting_on.as_deref());
    Some((&mark.scope_id, id))
}
