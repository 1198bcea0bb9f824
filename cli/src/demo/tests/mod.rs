//! Reports over weeks of history. The services run in this process, so that a test can set their clock.

mod brief;
mod weeks;

use powercontext_gateway::Api;
use powercontext_model::{Clock, clock::DAY, json};
use powercontext_proto::*;

use super::steps::{self, Project};
use crate::hosting;

const WEEK: i64 = 7 * DAY;
/// Monday 2 March 2026, at midnight in UTC.
const MONDAY: i64 = 20_514 * DAY;

struct Store {
    api: Api,
    clock: Clock,
    _home: tempfile::TempDir,
}

impl Store {
    fn new() -> Self {
        let (home, clock) = (tempfile::tempdir().unwrap(), Clock::default());
        let api = hosting::host(hosting::Plan::embedded(home.path(), clock.clone()))
            .unwrap()
            .api()
            .unwrap();
        steps::set(&clock, MONDAY - WEEK);
        Self {
            api,
            clock,
            _home: home,
        }
    }

    async fn project(&self, title: &str) -> Project<'_> {
        Project::new(&self.api, &self.clock, title, UpdateProfileRequest::default())
            .await
            .unwrap()
    }

    async fn text(&self, request: ReportRequest) -> String {
        let document = self.api.get_handoff_report(request).await.unwrap();
        String::from_utf8(document.body.into()).unwrap()
    }

    async fn report(&self, mut request: ReportRequest) -> Report {
        request.format = Some("json".into());
        json::parse("report", self.text(request).await.as_bytes()).unwrap()
    }
}

/// A request for a project's week, counted from [`MONDAY`].
fn weekly(root: &str, week: i64, detail: Detail) -> ReportRequest {
    let start = jiff::Timestamp::from_microsecond(MONDAY + week * WEEK).unwrap();
    ReportRequest {
        selection: Some(ScopeSelection::subtree(root)),
        period: Some(PeriodRequest {
            preset: "week".into(),
            start: Some(start.to_string()),
            timezone: Some("UTC".into()),
            ..Default::default()
        }),
        compare_to_previous_period: true,
        detail: Some(detail.into()),
        locale: Some("en".into()),
        ..Default::default()
    }
}
