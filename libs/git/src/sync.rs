//! Running a scan, and storing its batches in order.

use std::time::Instant;

use powercontext_model::{Code, Result};
use powercontext_proto::{ActivityBatch, Adapter, RecordedBatch};
use powercontext_rpc::metrics::METRICS;

use crate::{
    scan::{self, Outbox},
    target::Target,
};

/// Scans what is new since the adapter's cursor, and hands it to `send` in batches. A failure is sent too, then returned.
pub async fn sync<F>(target: Target, adapter: Adapter, send: impl Fn(ActivityBatch) -> F) -> Result<RecordedBatch>
where
    F: Future<Output = Result<RecordedBatch>>,
{
    if !adapter.authorized {
        return Err(Code::ActivityPermissionRequired.error("The Git adapter is not authorized for this checkout."));
    }
    let began = Instant::now();
    let (key, mut version) = (adapter.key.clone(), adapter.version);
    let mut total = RecordedBatch {
        adapter: Some(adapter.clone()),
        ..Default::default()
    };
    let (batch_sender, mut batches) = tokio::sync::mpsc::channel(1);
    let (replies, reply_receiver) = std::sync::mpsc::channel();
    tokio::task::spawn_blocking(move || {
        let mut outbox = Outbox::new(batch_sender, reply_receiver);
        let last = scan::scan(&target, &adapter, &mut outbox).unwrap_or_else(|error| ActivityBatch {
            error: Some(error.message),
            ..Default::default()
        });
        outbox.send(last)
    });

    let mut failure = Some("The scan stopped before its end.".to_owned());
    while let Some(mut batch) = batches.recv().await {
        if !batch.partial {
            failure.clone_from(&batch.error);
        }
        batch.adapter.clone_from(&key);
        batch.expected_version = version;
        let mut reply = match send(batch).await {
            Ok(reply) => reply,
            // Another scan of this clone is under way, and records the same things.
            Err(error) if error.code == Code::AdapterConflict => return Ok(total),
            Err(error) => return Err(error),
        };
        total.recorded += reply.recorded;
        total.adapter = reply.adapter.take();
        version = total.adapter.as_ref().map_or(version, |adapter| adapter.version);
        // The scan reads no reply after its last batch.
        replies.send(reply).ok();
    }

    let outcome = if failure.is_some() { "error" } else { "ok" };
    let labels = [("source", "git_commit"), ("outcome", outcome)];
    (METRICS.scan_seconds.get_or_create(&labels)).observe(began.elapsed().as_secs_f64());
    match failure {
        Some(message) => Err(Code::ActivitySourceUnavailable.error(message)),
        None => Ok(total),
    }
}
