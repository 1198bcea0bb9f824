//! The way in: REST, OpenAPI, MCP and the dashboard, over the five services' clients.
//!
//! A request passes the edge, which every process has. The table in `operations` then gives its route and its
//! rule of `access`, and turns it into one RPC. [`Api`] offers the same operations to the CLI, in this process or over REST.

mod access;
mod dashboard;
mod discovery;
mod endpoint;
mod generation;
mod host;
pub mod mcp;
mod openapi;
mod operations;
mod redaction;
mod remote;
mod reply;
mod rest;

use std::sync::Arc;

use access::Access;
pub use access::{Issuer, IssuerSettings};
use powercontext_model::{Clock, Code, Result};
use powercontext_proto::Empty;
use powercontext_rpc::{
    ActivityClient, AssemblerClient, CatalogClient, ContinuityClient, Credentials, HandoffReadClient, call,
    edge::{App, Authenticator, Class, Limits, Route},
};
use remote::Remote;

pub struct Gateway {
    access: Access,
    catalog: CatalogClient,
    continuity: ContinuityClient,
    reports: Option<ReportSide>,
    settings: Settings,
}

/// The operations as typed methods, for the CLI. The table in `operations` generates them.
#[derive(Clone)]
pub enum Api {
    Local(Arc<Gateway>),
    Remote(Remote),
}

impl Api {
    pub fn remote(url: &str, credentials: &Credentials) -> Result<Self> {
        Ok(Self::Remote(Remote::new(url, credentials)?))
    }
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
    /// The OpenID Connect provider whose tokens are taken.
    pub issuer: Option<Arc<Issuer>>,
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
        let access = Access::new(clock, catalog.clone(), settings.issuer.clone());
        Arc::new(Self {
            access,
            catalog,
            continuity,
            reports,
            settings,
        })
    }

    pub fn app(self: &Arc<Self>, limits: &Arc<Limits>) -> App {
        let mut routes = rest::routes(self)
            .merge(discovery::routes(self))
            .merge(mcp::routes(self, limits));
        if self.settings.dashboard && self.reports.is_some() {
            routes = routes.merge(dashboard::routes());
        }
        let gateway = self.clone();
        let authenticator: Authenticator = Arc::new(move |token| {
            let gateway = gateway.clone();
            Box::pin(async move { gateway.access.authenticate(&token).await })
        });
        App {
            routes,
            classify,
            authenticator: Some(authenticator),
        }
    }

    /// A gateway is ready while Handoffs can be committed, whatever the other services do.
    pub async fn check_ready(&self) -> Result<()> {
        call!(self.continuity, check_ready(Empty {})).await?;
        Ok(())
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

/// Tells the edge which of its limits a route has.
fn classify(verb: &http::Method, path: &str) -> Option<Route> {
    if dashboard::PATHS.contains(&path) {
        return Some(Route::new("dashboard", Class::Page));
    }
    if mcp::PATHS.contains(&path) {
        return Some(Route {
            body_limit: mcp::MESSAGE_LIMIT,
            ..Route::new("mcp", Class::Request)
        });
    }
    let is_route =
        |operation: &&operations::Operation| operation.endpoint.path == path && operation.endpoint.verb == verb;
    let operation = operations::OPERATIONS.iter().find(is_route)?;
    let class = if operation.endpoint.is_report() {
        Class::Report
    } else {
        Class::Request
    };
    Some(Route {
        is_read_only: operation.method().read_only,
        ..Route::new(operation.name, class)
    })
}
