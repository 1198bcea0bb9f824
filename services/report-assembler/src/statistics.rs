//! Statistics, for the gRPC clients of 0.1.0. The gateway asks continuity, which also answers with reports off.

use powercontext_model::Result;
use powercontext_proto::{ResolveSelectionRequest, ScopeIds, Statistics, StatisticsRequest};
use powercontext_rpc::call;

use crate::Service;

pub async fn get(service: &Service, request: StatisticsRequest) -> Result<Statistics> {
    let request = ResolveSelectionRequest::from(request);
    let scopes = call!(service.catalog, resolve_scope_selection(request.clone()))
        .await?
        .items;
    let counts = call!(service.handoffs, read_counts(ScopeIds::from(&scopes[..])))
        .await?
        .counts;
    Ok(Statistics::new(request.selection, scopes, &counts, service.clock.now()))
}
