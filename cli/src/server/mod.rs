//! `server run` and `server migrate`: check the configuration, build, serve, drain.

mod flags;
pub mod token;

use std::{path::PathBuf, sync::Arc, time::Duration};

use clap::Subcommand;
use powercontext_migrations as migrations;
use powercontext_model::{Error, Result, request};
use powercontext_proto::{Empty, RefreshSearchIndexRequest};
use powercontext_rpc::{
    call,
    edge::{App, Guard, Limit, Limits, Probe, Server},
    every, telemetry,
};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    config::Global,
    hosting::{self, ACTIVITY, CATALOG, CONTINUITY, Hosted, REPORT_SIDE},
    input::read_pem,
    output::{self, Output},
};

const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Subcommand)]
pub enum Command {
    /// Serve everything on SQLite, or one --service
    #[command(
        after_help = "Examples:\n  powercontext server run\n  powercontext server run --service continuity --port 8001 \\\n    --database-url mysql://app:password@db:2881/continuity --scope-catalog-url http://127.0.0.1:8002"
    )]
    Run(Box<flags::Run>),
    /// Create and migrate the databases, then exit
    Migrate {
        /// Give up this service's database as lost, so that an empty one may take its place
        #[arg(long, value_name = "SERVICE", value_parser = [CONTINUITY, ACTIVITY])]
        forget_database: Option<String>,
        #[command(flatten)]
        databases: Box<flags::Databases>,
        #[command(flatten)]
        logs: flags::Logs,
    },
}

impl Command {
    /// On a machine that it shares with the Handoff services, a report service takes only the CPU that they leave.
    pub fn yield_to_handoffs(&self) {
        if matches!(self, Self::Run(flags) if flags.databases.service.as_deref().is_some_and(|name| REPORT_SIDE.contains(&name)))
        {
            // Where a sandbox forbids this, the service just runs at the usual priority.
            rustix::process::nice(10).ok();
        }
    }
}

pub async fn run(global: &Global, command: Command) -> Result<Output> {
    let (databases, logs) = match &command {
        Command::Run(flags) => (&flags.databases, &flags.logs),
        Command::Migrate { databases, logs, .. } => (&**databases, logs),
    };
    let name = databases
        .service
        .as_ref()
        .map_or("powercontext".into(), |service| format!("powercontext-{service}"));
    let _telemetry = telemetry::init(Some(&name), logs.log_format == "json", logs.log_level)?;
    match &command {
        Command::Run(flags) => {
            start(global, flags).await?;
            Ok(Output::default())
        }
        Command::Migrate { forget_database, .. } => migrate(global, databases, forget_database.as_deref()).await,
    }
}

async fn migrate(global: &Global, flags: &flags::Databases, forget: Option<&str>) -> Result<Output> {
    let plan = flags.plan(global)?;
    if forget.is_some() && !plan.hosts(CATALOG) {
        return Err(Error::invalid(
            "--forget-database",
            "must be run on the database of scope-catalog",
        ));
    }
    let mut names = Vec::new();
    for schema in migrations::ALL.into_iter().filter(|schema| plan.hosts(schema.name)) {
        let database = plan.database(schema, None);
        database.migrate().await?;
        if let Some(name) = forget
            && schema.name == CATALOG
        {
            powercontext_scope_catalog::forget_member(&database, name).await?;
        }
        database.close().await;
        names.push(schema.name);
    }
    let text = if names.is_empty() {
        "This service has no database.".into()
    } else {
        format!("Up to date: {}.", names.join(", "))
    };
    Output::new(text, json!({"migrated": names}))
}

async fn start(global: &Global, flags: &flags::Run) -> Result<()> {
    let (limits, reports) = (&flags.limits, &flags.reports);
    let pem = |flag, path: &Option<PathBuf>| path.as_deref().map(|path| read_pem(flag, path)).transpose();
    let mut plan = flags.plan(global)?;
    if plan.credentials.token.is_none() && powercontext_rpc::is_loopback(&flags.host) {
        plan.credentials.token = token::in_place_of_user_check(&global.home()?)?;
    }
    let server = Server {
        guard: Guard::new(
            &flags.host,
            flags.tokens(&plan.credentials)?,
            flags.allowed_host.clone(),
        )?,
        host: flags.host.clone(),
        port: flags.port,
        tls: pem("--tls-cert", &flags.tls_cert)?.zip(pem("--tls-key", &flags.tls_key)?),
        limits: Arc::new(Limits {
            requests: Limit::new(limits.max_requests, limits.request_timeout),
            reports: Limit::new(limits.max_reports, limits.report_timeout),
        }),
        idle_timeout: limits.idle_timeout,
        drain_delay: limits.drain_delay,
    };
    let mut hosted = hosting::host(plan)?;
    if let Some(notifier) = hosted.notifier.take() {
        tokio::spawn(notifier.run());
    }
    if let Some(handoffs) = hosted.handoffs.clone() {
        let index = handoffs.clone();
        tokio::spawn(every(reports.sweep_interval, "search-index", move || {
            let refresh = call!(index, refresh_search_index(RefreshSearchIndexRequest::default()));
            async { refresh.await.map(drop) }
        }));
        tokio::spawn(every(reports.sweep_interval, "sweep", move || {
            let sweep = call!(handoffs, sweep(Empty {}));
            async { sweep.await.map(drop) }
        }));
    }
    if let Some(activity) = hosted.activity.clone() {
        if let Some(days) = reports.retention_days {
            tokio::spawn(activity.clone().keep_for(days));
        }
        let interval = reports.sweep_interval;
        tokio::spawn(async move { every(interval, "scan", || activity.scan_repositories()).await });
    }
    serve(server, hosted).await
}

/// Serves until SIGTERM or Ctrl-C.
pub async fn serve(server: Server, hosted: Hosted) -> Result<()> {
    let Hosted {
        services,
        databases,
        gateway,
        ..
    } = hosted;
    // Beside the Handoff services, a report database that is down must stop neither the start nor readiness.
    let (optional, needed): (Vec<_>, Vec<_>) = databases
        .iter()
        .cloned()
        .partition(|db| gateway.is_some() && REPORT_SIDE.contains(&db.name()));
    for database in &needed {
        database.migrate().await?;
        // The catalog may start later than a service that is new, so only a refusal stops this one.
        if let Err(error) = database.check().await
            && !error.is_transient()
        {
            return Err(error);
        }
    }
    let mut checks = tokio::task::JoinSet::new();
    for database in optional {
        checks.spawn(async move {
            if let Err(error) = database.check().await {
                tracing::warn!(
                    database = database.name(),
                    cause = error.message,
                    "reports are unavailable until this database is"
                );
            }
        });
    }
    let [mut terminate, mut interrupt] = [SignalKind::terminate(), SignalKind::interrupt()]
        .map(signal)
        .map(Result::ok);
    let (terminate, interrupt) = terminate
        .as_mut()
        .zip(interrupt.as_mut())
        .ok_or_else(|| Error::internal("signals cannot be handled"))?;
    let stop = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };
    let app = gateway
        .as_ref()
        .map_or_else(App::default, |gateway| gateway.app(&server.limits));
    let announce = |url: &str| drop(output::print(&format!("listening on {url}")));
    server
        .serve(services, app, probe(needed, gateway.clone()), announce, Box::pin(stop))
        .await?;
    checks.shutdown().await;
    let close = async {
        for database in &databases {
            database.close().await;
        }
        Ok(())
    };
    // Everything acknowledged is on disk already, so a database that hangs is left as it is.
    request::within(CLOSE_TIMEOUT, close).await.or(Ok(()))
}

/// A process is ready while the databases that it needs answer and, if it has a gateway, continuity does.
fn probe(databases: Vec<powercontext_db::Db>, gateway: Option<Arc<powercontext_gateway::Gateway>>) -> Probe {
    Box::new(move || {
        let (databases, gateway) = (databases.clone(), gateway.clone());
        Box::pin(async move {
            for database in databases {
                database.check().await?;
            }
            match gateway {
                Some(gateway) => gateway.check_ready().await,
                None => Ok(()),
            }
        })
    })
}
