//! The scan's end of its connection to the service. It runs on a blocking thread, and reads on while a batch is stored.

use std::sync::mpsc as blocking;

use powercontext_model::{Code, Error, Result};
use powercontext_proto::{ActivityBatch, RecordedBatch};
use tokio::sync::mpsc;

pub struct Outbox {
    batches: mpsc::Sender<ActivityBatch>,
    replies: blocking::Receiver<RecordedBatch>,
    unanswered: usize,
}

fn abandoned() -> Error {
    Code::ActivitySourceUnavailable.error("The scan was abandoned.")
}

impl Outbox {
    pub fn new(batches: mpsc::Sender<ActivityBatch>, replies: blocking::Receiver<RecordedBatch>) -> Self {
        Self {
            batches,
            replies,
            unanswered: 0,
        }
    }

    pub fn send(&mut self, batch: ActivityBatch) -> Result<()> {
        self.unanswered += 1;
        self.batches.blocking_send(batch).map_err(|_| abandoned())
    }

    /// Sends a batch that more will follow.
    pub fn send_partial(&mut self, batch: ActivityBatch) -> Result<()> {
        self.send(ActivityBatch { partial: true, ..batch })
    }

    /// Waits until every batch so far is stored, and returns the replies that have not been read yet.
    pub fn replies(&mut self) -> Result<Vec<RecordedBatch>> {
        let count = std::mem::take(&mut self.unanswered);
        (0..count)
            .map(|_| self.replies.recv().map_err(|_| abandoned()))
            .collect()
    }
}
