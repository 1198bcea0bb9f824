//! Wiring: each service is either hosted in this process or reached at its URLs, and its callers cannot tell which.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use powercontext_activity_ingest as activity_ingest;
use powercontext_continuity as continuity;
use powercontext_db::{Claim, Db, Location, Registry, files};
use powercontext_gateway::{Api, Gateway, ReportSide, Settings};
use powercontext_handoff_read::{self as handoff_read, webhooks};
use powercontext_migrations::{self as migrations, Schema};
use powercontext_model::{Clock, Error, Result};
use powercontext_proto::JoinStoreRequest;
use powercontext_report_assembler::{self as report_assembler, Summarizer};
use powercontext_rpc::{
    self as rpc, ActivityClient, AssemblerClient, CatalogClient, ContinuityClient, Credentials, HandoffReadClient,
    Transport, call, client, edge::Services,
};
use powercontext_scope_catalog as scope_catalog;

pub const GATEWAY: &str = "gateway";
pub const CATALOG: &str = "scope-catalog";
pub const CONTINUITY: &str = "continuity";
pub const ACTIVITY: &str = "activity-ingest";
pub const HANDOFFS: &str = "handoff-read";
pub const ASSEMBLER: &str = "report-assembler";
pub const REPORT_SIDE: [&str; 3] = [ACTIVITY, HANDOFFS, ASSEMBLER];

pub const HEAD_PAGE_SIZE: u32 = 5000;

#[derive(Default)]
pub struct Plan {
    /// The one service to host, or all of them.
    pub only: Option<String>,
    pub no_reports: bool,
    /// A transaction is given up after this long. The databases' default unless given.
    pub request_timeout: Option<Duration>,
    pub home: PathBuf,
    pub locations: HashMap<&'static str, Location>,
    pub urls: HashMap<&'static str, Vec<String>>,
    pub credentials: Credentials,
    pub clock: Clock,
    pub settings: Settings,
    pub head_page_size: u32,
    pub repositories: Vec<(String, PathBuf)>,
    pub summarizer: Option<Summarizer>,
    pub webhook: Option<webhooks::Endpoint>,
}

#[derive(Default)]
pub struct Hosted {
    pub services: Services,
    pub databases: Vec<Db>,
    pub gateway: Option<Arc<Gateway>>,
    /// The two services that have work on a timer.
    pub activity: Option<activity_ingest::Service>,
    pub handoffs: Option<HandoffReadClient>,
    pub notifier: Option<webhooks::Notifier>,
    transports: HashMap<&'static str, Transport>,
}

impl Plan {
    pub fn embedded(home: &Path, clock: Clock) -> Self {
        let settings = Settings {
            dashboard: true,
            ..Default::default()
        };
        Self {
            home: home.into(),
            clock,
            settings,
            head_page_size: HEAD_PAGE_SIZE,
            ..Default::default()
        }
    }

    pub fn hosts(&self, name: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only == name) && !(self.no_reports && REPORT_SIDE.contains(&name))
    }

    pub fn database(&self, schema: &'static Schema, registry: Option<Registry>) -> Db {
        let location = match self.locations.get(schema.name) {
            Some(location) => location.clone(),
            None => Location::Sqlite(files::path(&self.home, schema)),
        };
        let mut settings = powercontext_db::Settings {
            registry,
            ..Default::default()
        };
        if let Some(timeout) = self.request_timeout {
            settings.transaction_timeout = timeout;
        }
        Db::new(location, schema, settings)
    }
}

/// The catalog, as the keeper of the list of the store's databases.
fn registry(catalog: CatalogClient) -> Registry {
    Arc::new(move |claim: Claim| {
        let request = JoinStoreRequest {
            name: claim.name.into(),
            store_id: claim.identity.clone().and_then(|identity| identity.store_id),
            database_id: claim.identity.map(|identity| identity.database_id),
        };
        let joined = call!(catalog, join_store(request));
        Box::pin(async { Ok(joined.await?.store_id) })
    })
}

impl Hosted {
    pub fn api(&self) -> Result<Api> {
        let gateway = self
            .gateway
            .clone()
            .ok_or_else(|| Error::internal("this process hosts no gateway"))?;
        Ok(Api::Local(gateway))
    }

    fn serve(&mut self, name: &'static str, server: rpc::Server) {
        self.services.add(server.clone());
        self.transports.insert(name, Transport::local(server));
    }

    /// The way to a service: in this process if it is hosted here, else at its URLs.
    fn reach(&mut self, plan: &Plan, name: &'static str) -> Result<Transport> {
        if let Some(transport) = self.transports.get(name) {
            return Ok(transport.clone());
        }
        let urls = plan.urls.get(name).map_or(&[][..], Vec::as_slice);
        let transport = Transport::remote(name, urls, &plan.credentials)?;
        self.transports.insert(name, transport.clone());
        Ok(transport)
    }

    fn database(&mut self, plan: &Plan, schema: &'static Schema, registry: Option<Registry>) -> Db {
        let database = plan.database(schema, registry);
        self.databases.push(database.clone());
        database
    }
}

/// Builds each service after those that it calls. It opens no database and no connection.
pub fn host(mut plan: Plan) -> Result<Hosted> {
    let mut hosted = Hosted::default();
    let clock = plan.clock.clone();
    if plan.hosts(CATALOG) {
        let db = hosted.database(&plan, &migrations::SCOPE_CATALOG, None);
        hosted.serve(CATALOG, scope_catalog::Service::new(db, clock.clone()).into_server());
    }
    if plan.hosts(CONTINUITY) {
        let catalog = client!(CatalogClient, hosted.reach(&plan, CATALOG)?);
        let db = hosted.database(&plan, &migrations::CONTINUITY, Some(registry(catalog.clone())));
        hosted.serve(
            CONTINUITY,
            continuity::Service::new(db, clock.clone(), catalog).into_server(),
        );
    }
    if plan.hosts(ACTIVITY) {
        let catalog = client!(CatalogClient, hosted.reach(&plan, CATALOG)?);
        let db = hosted.database(&plan, &migrations::ACTIVITY_INGEST, Some(registry(catalog.clone())));
        let service = activity_ingest::Service::new(db, clock.clone(), catalog, plan.repositories.clone());
        hosted.activity = Some(service.clone());
        hosted.serve(ACTIVITY, service.into_server());
    }
    if plan.hosts(HANDOFFS) {
        // Its sweep rebuilds all that it holds, so it may go missing.
        let db = hosted.database(&plan, &migrations::HANDOFF_READ, None);
        let continuity = client!(ContinuityClient, hosted.reach(&plan, CONTINUITY)?);
        let activity = client!(ActivityClient, hosted.reach(&plan, ACTIVITY)?);
        let page_size = plan.head_page_size as usize;
        let service = || {
            handoff_read::Service::new(
                db.clone(),
                clock.clone(),
                continuity.clone(),
                activity.clone(),
                page_size,
            )
        };
        // Webhooks have a bulkhead of their own, so that they do not wait for reports.
        hosted.notifier = plan
            .webhook
            .take()
            .map(|endpoint| webhooks::Notifier::new(service(), endpoint));
        hosted.serve(HANDOFFS, service().into_server());
        hosted.handoffs = Some(client!(HandoffReadClient, hosted.reach(&plan, HANDOFFS)?));
    }
    if plan.hosts(ASSEMBLER) {
        let catalog = client!(CatalogClient, hosted.reach(&plan, CATALOG)?);
        let handoffs = client!(HandoffReadClient, hosted.reach(&plan, HANDOFFS)?);
        let activity = client!(ActivityClient, hosted.reach(&plan, ACTIVITY)?);
        let summarizer = plan.summarizer.take();
        let service = report_assembler::Service::new(clock.clone(), catalog, handoffs, activity, summarizer);
        hosted.serve(ASSEMBLER, service.into_server());
    }
    if plan.hosts(GATEWAY) {
        let catalog = client!(CatalogClient, hosted.reach(&plan, CATALOG)?);
        let continuity = client!(ContinuityClient, hosted.reach(&plan, CONTINUITY)?);
        let reports = if plan.no_reports {
            None
        } else {
            Some(ReportSide {
                handoffs: client!(HandoffReadClient, hosted.reach(&plan, HANDOFFS)?),
                activity: client!(ActivityClient, hosted.reach(&plan, ACTIVITY)?),
                assembler: client!(AssemblerClient, hosted.reach(&plan, ASSEMBLER)?),
            })
        };
        hosted.gateway = Some(Gateway::new(clock, catalog, continuity, reports, plan.settings));
    }
    Ok(hosted)
}
