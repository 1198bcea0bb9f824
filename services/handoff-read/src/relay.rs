//! The reads that only pass through the bulkhead to continuity.

use powercontext_model::Result;
use powercontext_proto::{
    FindWorkRequest, FoundWork, PeriodMarksList, PeriodMarksRequest, ScopeCounts, ScopeIds, WorkRanges, WorkRecordLists,
};
use powercontext_rpc::call;

use crate::Service;

pub async fn counts(service: &Service, request: ScopeIds) -> Result<ScopeCounts> {
    service.guarded(call!(service.continuity, count_records(request))).await
}

pub async fn period_marks(service: &Service, request: PeriodMarksRequest) -> Result<PeriodMarksList> {
    service
        .guarded(call!(service.continuity, read_period_marks(request)))
        .await
}

pub async fn work_records(service: &Service, request: WorkRanges) -> Result<WorkRecordLists> {
    service
        .guarded(call!(service.continuity, read_work_records(request)))
        .await
}

pub async fn find_work(service: &Service, request: FindWorkRequest) -> Result<FoundWork> {
    service.guarded(call!(service.continuity, find_work(request))).await
}
