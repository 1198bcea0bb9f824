//! What the gateway adds around an RPC, as the host of its callers. `send` makes the RPC.

use powercontext_model::Result;
use powercontext_proto::Empty;
use powercontext_rpc::call;

use crate::Gateway;

pub async fn plain<Q, R, F: Future<Output = Result<R>>>(
    _: &Gateway,
    request: Q,
    send: impl FnOnce(Q) -> F,
) -> Result<R> {
    send(request).await
}

/// A sync also looks for the Handoffs that have no stamp.
pub async fn sweep<Q, R, F: Future<Output = Result<R>>>(
    gateway: &Gateway,
    request: Q,
    send: impl FnOnce(Q) -> F,
) -> Result<R> {
    call!(gateway.handoffs()?, sweep(Empty {})).await?;
    send(request).await
}
