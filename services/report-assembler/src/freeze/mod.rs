//! Fixing what a report will show: which Scopes, at which catalog revision, Handoff and activity cursor.

mod boundaries;
mod brief;
mod candidates;
mod current;
mod members;
mod periodic;
mod query;
pub mod replay;
mod scans;

use powercontext_model::{Code, Error, Result};
use powercontext_proto::{Detail, ReportKind, ReportRequest};

use self::query::Query;
use crate::{Service, frozen::Frozen};

/// Freezes a request's selection, and reads its events.
pub async fn fresh(service: &Service, request: &ReportRequest, detail: Detail) -> Result<Frozen> {
    let query = Query::new(request, detail, service.clock.now());
    match (&request.period, request.report_kind()) {
        (Some(_), ReportKind::Handoff) => Err(Error::invalid("period", "needs the report_kind periodic")),
        (None, ReportKind::Periodic) => Err(Code::InvalidReportPeriod.at("period", "is required in a periodic report")),
        (None, _) if request.baseline_selection.is_some() => {
            Err(Error::invalid("baseline_selection", "needs a period"))
        }
        (None, _) if request.compare_to_previous_period => {
            Err(Error::invalid("compare_to_previous_period", "needs a period"))
        }
        (None, _) => current::freeze(service, &query).await,
        (Some(period), _) => periodic::freeze(service, &query, request, period).await,
    }
}
