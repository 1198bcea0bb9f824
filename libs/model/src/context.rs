//! What a task knows of the request that it serves. `request` sets it, and errors read the id for their log lines.

use tokio::time::Instant;

tokio::task_local! {
    /// The request's id and deadline.
    pub(crate) static CURRENT: (String, Instant);
    pub(crate) static PRINCIPAL: String;
    pub(crate) static ALLOWS_SECRETS: bool;
}

pub fn id() -> Option<String> {
    CURRENT.try_with(|(id, _)| id.clone()).ok()
}
