//! What the gateway adds around an RPC, as the host of its callers. `send` makes the RPC.

use powercontext_model::Result;
use powercontext_proto::*;
use powercontext_rpc::call;

use crate::Gateway;

pub async fn plain<Q, R, F: Future<Output = Result<R>>>(
    _: &Gateway,
    request: Q,
    send: impl FnOnce(Q) -> F,
) -> Result<R> {
    send(request).await
}

/// Notes when a new revision was seen, off the request's path.
pub async fn observe<F>(
    gateway: &Gateway,
    request: CommitHandoffRequest,
    send: impl FnOnce(CommitHandoffRequest) -> F,
) -> Result<CommittedHandoff>
where
    F: Future<Output = Result<CommittedHandoff>>,
{
    let scope_id = request.scope_id.clone();
    let committed = send(request).await?;
    if let Some((_, observer)) = gateway.reports.as_ref().filter(|_| committed.created) {
        observer.note(scope_id, ArtifactRef::revision_of(&committed.reference));
    }
    Ok(committed)
}

/// Lets a report see the observations of the commits before it.
pub async fn flush<Q, R, F: Future<Output = Result<R>>>(
    gateway: &Gateway,
    request: Q,
    send: impl FnOnce(Q) -> F,
) -> Result<R> {
    gateway.flush().await;
    send(request).await
}

/// A sync also looks for the Handoffs that no gateway saw.
pub async fn sweep<Q, R, F: Future<Output = Result<R>>>(
    gateway: &Gateway,
    request: Q,
    send: impl FnOnce(Q) -> F,
) -> Result<R> {
    gateway.flush().await;
    call!(gateway.handoffs()?, sweep(Empty {})).await?;
    send(request).await
}
