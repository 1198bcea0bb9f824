//! The way in: REST, OpenAPI, MCP and the dashboard, over the five services' clients.
//!
//! A request passes the [`edge`], which every process has. The table in `operations` then gives its route, and turns it
//! into one RPC. [`Api`] offers the same operations to the CLI, in this process or over REST.

mod api;
mod bound;
mod dashboard;
mod discovery;
pub mod edge;
mod host;
pub mod mcp;
mod observer;
mod openapi;
mod operations;
mod reply;
mod rest;

use std::sync::Arc;

pub use api::Api;
use axum::Router;
use observer::Observer;
use powercontext_model::{Clock, Code, Result};
use powercontext_rpc::{ActivityClient, AssemblerClient, CatalogClient, ContinuityClient, HandoffReadClient};

pub struct Gateway {
    catalog: CatalogClient,
    continuity: ContinuityClient,
    reports: Option<(ReportSide, Observer)>,
    settings: Settings,
}

pub struct ReportSide {
    pub handoffs: HandoffReadClient,
    pub activity: ActivityClient,
    pub assembler: AssemblerClient,
}

#[derive(Clone, Default)]
pub struct Settings {
    pub dashboard: bool,
    pub mcp_writes: bool,
    pub cross_tree_publication: bool,
}

impl Gateway {
    /// With no report side there are no report routes, workers or pages.
    pub fn new(
        clock: Clock,
        catalog: CatalogClient,
        continuity: ContinuityClient,
        reports: Option<ReportSide>,
        settings: Settings,
    ) -> Arc<Self> {
        let observed = |side: ReportSide| {
            let observer = Observer::start(clock, side.activity.clone());
            (side, observer)
        };
        Arc::new(Self {
            catalog,
            continuity,
            reports: reports.map(observed),
            settings,
        })
    }

    pub fn routes(self: &Arc<Self>, limits: &Arc<edge::Limits>) -> Router {
        let api = rest::routes(self)
            .merge(discovery::routes(self))
            .merge(mcp::routes(self, limits));
        if self.settings.dashboard && self.reports.is_some() {
            api.merge(dashboard::routes())
        } else {
            api
        }
    }

    /// Gives the observations of this gateway's commits a moment to be stored.
    pub async fn flush(&self) {
        if let Some((_, observer)) = &self.reports {
            observer.flush().await;
        }
    }

    fn catalog(&self) -> Result<&CatalogClient> {
        Ok(&self.catalog)
    }

    fn continuity(&self) -> Result<&ContinuityClient> {
        Ok(&self.continuity)
    }

    fn report_side(&self) -> Result<&ReportSide> {
        self.reports
            .as_ref()
            .map(|(side, _)| side)
            .ok_or_else(|| Code::NotFound.error("Reports are switched off."))
    }

    fn handoffs(&self) -> Result<&HandoffReadClient> {
        Ok(&self.report_side()?.handoffs)
    }

    fn activity(&self) -> Result<&ActivityClient> {
        Ok(&self.report_side()?.activity)
    }

    fn assembler(&self) -> Result<&AssemblerClient> {
        Ok(&self.report_side()?.assembler)
    }
}
