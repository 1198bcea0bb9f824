//! Telling activity-ingest when Handoffs were seen. It is bounded and best effort: the sweep finds what is lost here.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use powercontext_model::Clock;
use powercontext_model::request;
use powercontext_proto::{Observation, Sighting, Sightings, TimeBasis};
use powercontext_rpc::{ActivityClient, call, metrics::METRICS};
use tokio::{
    sync::{Notify, mpsc, watch},
    time::timeout,
};

const QUEUE: usize = 4096;
/// Waiting for company makes one write of many, and keeps it off the disk while the next commit needs it.
const LINGER: Duration = Duration::from_millis(25);
const PATIENCE: Duration = Duration::from_secs(2);
const CALL_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Observer {
    clock: Clock,
    queue: mpsc::Sender<Sighting>,
    hurry: Arc<Notify>,
    queued: AtomicU64,
    /// How many of those queued have been stored or given up.
    settled: watch::Receiver<u64>,
}

impl Observer {
    pub fn start(clock: Clock, activity: ActivityClient) -> Self {
        let (queue, mut waiting) = mpsc::channel(QUEUE);
        let (settle, settled) = watch::channel(0);
        let hurry = Arc::new(Notify::new());
        let hurried = hurry.clone();
        tokio::spawn(async move {
            while let Some(first) = waiting.recv().await {
                timeout(LINGER, hurried.notified()).await.ok();
                let sightings: Vec<_> = [first]
                    .into_iter()
                    .chain(std::iter::from_fn(|| waiting.try_recv().ok()).take(QUEUE))
                    .collect();
                let count = sightings.len() as u64;
                if request::within(CALL_TIMEOUT, call!(activity, observe_handoffs(Sightings { sightings })))
                    .await
                    .is_err()
                {
                    METRICS.dropped_observations.inc_by(count);
                }
                settle.send_modify(|settled| *settled += count);
            }
        });
        Self {
            clock,
            queue,
            hurry,
            queued: AtomicU64::new(0),
            settled,
        }
    }

    pub fn note(&self, scope_id: String, revision: i64) {
        let observed_at = self.clock.now();
        let observation = Some(Observation {
            revision,
            observed_at,
            time_basis: TimeBasis::HostObserved.into(),
        });
        match self.queue.try_send(Sighting {
            scope_id,
            observation,
            absent_at: observed_at,
        }) {
            Ok(()) => self.queued.fetch_add(1, Ordering::SeqCst),
            Err(_) => METRICS.dropped_observations.inc(),
        };
    }

    pub async fn flush(&self) {
        let queued = self.queued.load(Ordering::SeqCst);
        if *self.settled.borrow() < queued {
            self.hurry.notify_one();
            timeout(PATIENCE, self.settled.clone().wait_for(|settled| *settled >= queued))
                .await
                .ok();
        }
    }
}
