//! Wiring: each service is either hosted in this process or reached at its URLs, and its callers cannot tell which.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use powercontext_activity_ingest as activity_ingest;
use powercontext_common::{
    Clock, Error, Result, client,
    db::{Db, Location},
    migrations::{self, Schema},
    rpc::{
        ActivityClient, AssemblerClient, CatalogClient, ContinuityClient, Credentials, HandoffReadClient, Transport,
    },
};
use powercontext_continuity as continuity;
use powercontext_gateway::{Api, Gateway, ReportSide, Settings, edge::Services};
use powercontext_handoff_read as handoff_read;
use powercontext_report_assembler::{self as report_assembler, Summarizer};
use powercontext_scope_catalog as scope_catalog;

pub const GATEWAY: &str = "gateway";
pub const CATALOG: &str = "scope-catalog";
pub const CONTINUITY: &str = "continuity";
pub const ACTIVITY: &str = "activity-ingest";
pub const HANDOFFS: &str = "handoff-read";
pub const ASSEMBLER: &str = "report-assembler";
pub const REPORT_SIDE: [&str; 3] = [ACTIVITY, HANDOFFS, ASSEMBLER];

/// Each database refers only to those before it.
pub const SCHEMAS: [&Schema; 4] =
    [&migrations::SCOPE_CATALOG, &migrations::CONTINUITY, &migrations::ACTIVITY_INGEST, &migrations::HANDOFF_READ];
pub const HEAD_PAGE_SIZE: u32 = 5000;

#[derive(Default)]
pub struct Plan {
    /// The one service to host, or all of them.
    pub only: Option<String>,
    pub no_reports: bool,
    pub home: PathBuf,
    pub locations: HashMap<&'static str, Location>,
    pub urls: HashMap<&'static str, Vec<String>>,
    pub credentials: Credentials,
    pub clock: Clock,
    pub settings: Settings,
    pub head_page_size: u32,
    pub repositories: Vec<(String, PathBuf)>,
    pub summarizer: Option<Summarizer>,
}

#[derive(Default)]
pub struct Hosted {
    pub services: Services,
    pub databases: Vec<Db>,
    pub gateway: Option<Arc<Gateway>>,
    /// The two services that have work on a timer.
    pub activity: Option<activity_ingest::Service>,
    pub handoffs: Option<HandoffReadClient>,
    transports: HashMap<&'static str, Transport>,
}

impl Plan {
    pub fn embedded(home: &Path, clock: Clock) -> Self {
        let settings = Settings { dashboard: true, ..Default::default() };
        Self { home: home.into(), clock, settings, head_page_size: HEAD_PAGE_SIZE, ..Default::default() }
    }

    pub fn hosts(&self, name: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only == name) && !(self.no_reports && REPORT_SIDE.contains(&name))
    }

    pub fn database(&self, schema: &'static Schema) -> Db {
        let location =
            self.locations.get(schema.name).cloned().unwrap_or_else(|| Location::Sqlite(file(&self.home, schema)));
        Db::new(location, schema)
    }
}

pub fn file(home: &Path, schema: &Schema) -> PathBuf {
    home.join(format!("{}.db", schema.name))
}

impl Hosted {
    pub fn api(&self) -> Result<Api> {
        self.gateway.clone().map(Api::Local).ok_or_else(|| Error::internal("this process hosts no gateway"))
    }
}

/// Builds each service after those that it calls. It opens no database and no connection.
pub fn host(mut plan: Plan) -> Result<Hosted> {
    let (mut hosted, clock) = (Hosted::default(), plan.clock.clone());
    macro_rules! serve {
        ($name:expr, $service:expr) => {{
            let server = $service.into_server();
            hosted.services.add(server.clone());
            hosted.transports.insert($name, Transport::local(server));
        }};
    }
    macro_rules! reach {
        ($name:expr, $client:ty) => {{
            let remote =
                || Transport::remote($name, plan.urls.get($name).map_or(&[], Vec::as_slice), &plan.credentials);
            client!($client, hosted.transports.get($name).cloned().map_or_else(remote, Ok)?)
        }};
    }
    let [catalog_db, continuity_db, activity_db, handoffs_db] =
        SCHEMAS.map(|schema| plan.hosts(schema.name).then(|| plan.database(schema)));
    hosted.databases =
        [&catalog_db, &continuity_db, &activity_db, &handoffs_db].into_iter().flatten().cloned().collect();

    if let Some(db) = catalog_db {
        serve!(CATALOG, scope_catalog::Service::new(db, clock.clone()));
    }
    if let Some(db) = continuity_db {
        serve!(CONTINUITY, continuity::Service::new(db, clock.clone(), reach!(CATALOG, CatalogClient)));
    }
    if let Some(db) = activity_db {
        let service =
            activity_ingest::Service::new(db, clock.clone(), reach!(CATALOG, CatalogClient), plan.repositories.clone());
        hosted.activity = Some(service.clone());
        serve!(ACTIVITY, service);
    }
    if let Some(db) = handoffs_db {
        let (continuity, activity) = (reach!(CONTINUITY, ContinuityClient), reach!(ACTIVITY, ActivityClient));
        serve!(
            HANDOFFS,
            handoff_read::Service::new(db, clock.clone(), continuity, activity, plan.head_page_size as usize)
        );
        hosted.handoffs = Some(reach!(HANDOFFS, HandoffReadClient));
    }
    if plan.hosts(ASSEMBLER) {
        let (catalog, handoffs, activity) =
            (reach!(CATALOG, CatalogClient), reach!(HANDOFFS, HandoffReadClient), reach!(ACTIVITY, ActivityClient));
        serve!(
            ASSEMBLER,
            report_assembler::Service::new(clock.clone(), catalog, handoffs, activity, plan.summarizer.take())
        );
    }
    if plan.hosts(GATEWAY) {
        let (catalog, continuity) = (reach!(CATALOG, CatalogClient), reach!(CONTINUITY, ContinuityClient));
        let reports = match plan.no_reports {
            true => None,
            false => Some(ReportSide {
                handoffs: reach!(HANDOFFS, HandoffReadClient),
                activity: reach!(ACTIVITY, ActivityClient),
                assembler: reach!(ASSEMBLER, AssemblerClient),
            }),
        };
        hosted.gateway = Some(Gateway::new(clock, catalog, continuity, reports, plan.settings));
    }
    Ok(hosted)
}
