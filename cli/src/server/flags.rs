//! The flags of `server run` and `server migrate`, each also a variable. `docs/configuration.md` describes them.

use std::{path::PathBuf, time::Duration};

use clap::{Args, value_parser};
use powercontext_db::Location;
use powercontext_gateway::{Issuer, IssuerSettings, Settings};
use powercontext_handoff_read::webhooks::Endpoint;
use powercontext_model::{Error, Result};
use powercontext_report_assembler::Summarizer;
use powercontext_rpc::{Credentials, edge::Tokens};
use tracing::level_filters::LevelFilter;

use crate::{
    config::Global,
    hosting::{ACTIVITY, ASSEMBLER, CATALOG, CONTINUITY, GATEWAY, HANDOFFS, HEAD_PAGE_SIZE, Plan, REPORT_SIDE},
};

#[derive(Args)]
#[command(next_help_heading = "Databases")]
pub struct Databases {
    /// Host only this service
    #[arg(long, env = "POWERCONTEXT_SERVICE", value_parser = [GATEWAY, CATALOG, CONTINUITY, HANDOFFS, ACTIVITY, ASSEMBLER], help_heading = "Options")]
    pub service: Option<String>,
    /// The database of the one --service: sqlite:PATH or mysql://USER:PASSWORD@HOST:PORT/DATABASE
    #[arg(long, env = "POWERCONTEXT_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<String>,
    #[arg(
        long,
        env = "POWERCONTEXT_SCOPE_CATALOG_DATABASE_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    scope_catalog_database_url: Option<String>,
    #[arg(
        long,
        env = "POWERCONTEXT_CONTINUITY_DATABASE_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    continuity_database_url: Option<String>,
    #[arg(
        long,
        env = "POWERCONTEXT_ACTIVITY_INGEST_DATABASE_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    activity_ingest_database_url: Option<String>,
    #[arg(
        long,
        env = "POWERCONTEXT_HANDOFF_READ_DATABASE_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    handoff_read_database_url: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Logs")]
pub struct Logs {
    #[arg(long, env = "POWERCONTEXT_LOG_FORMAT", default_value = "text", value_parser = ["text", "json"])]
    pub log_format: String,
    /// off, error, warn, info or debug
    #[arg(long, env = "POWERCONTEXT_LOG_LEVEL", default_value = "info")]
    pub log_level: LevelFilter,
}

#[derive(Args)]
pub struct Run {
    /// The address to listen on. Any but loopback needs --token
    #[arg(long, env = "POWERCONTEXT_HOST", default_value = "127.0.0.1")]
    pub host: String,
    /// 0 picks a free one
    #[arg(long, env = "POWERCONTEXT_PORT", default_value_t = 8000)]
    pub port: u16,
    /// No report routes, services, workers or dashboard
    #[arg(long, env = "POWERCONTEXT_NO_REPORTS")]
    no_reports: bool,
    /// No dashboard
    #[arg(long, env = "POWERCONTEXT_NO_DASHBOARD")]
    no_dashboard: bool,
    /// Also offer catalog and activity writes at /mcp
    #[arg(long, env = "POWERCONTEXT_MCP_WRITES")]
    mcp_writes: bool,
    /// Let a caller that is bound to a Scope publish outside its tree
    #[arg(long, env = "POWERCONTEXT_CROSS_TREE_PUBLICATION")]
    cross_tree_publication: bool,
    /// Take this OpenID Connect provider's JWTs as personal tokens
    #[arg(
        long,
        env = "POWERCONTEXT_OIDC_ISSUER",
        value_name = "URL",
        requires = "oidc_audience"
    )]
    oidc_issuer: Option<String>,
    /// The audience that such a token must name
    #[arg(
        long,
        env = "POWERCONTEXT_OIDC_AUDIENCE",
        value_name = "AUDIENCE",
        requires = "oidc_issuer"
    )]
    oidc_audience: Option<String>,
    /// The claim that holds a user's name. Users must not be able to change it
    #[arg(
        long,
        env = "POWERCONTEXT_OIDC_NAME_CLAIM",
        value_name = "CLAIM",
        default_value = "sub"
    )]
    oidc_name_claim: String,
    /// Serve over TLS, with this PEM certificate
    #[arg(long, env = "POWERCONTEXT_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    #[arg(long, env = "POWERCONTEXT_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// Also accept this token, while the operator's is being rotated
    #[arg(
        long,
        env = "POWERCONTEXT_PREVIOUS_TOKEN",
        hide_env_values = true,
        value_name = "TOKEN"
    )]
    previous_token: Option<String>,
    /// A token that opens /metrics, and nothing else
    #[arg(
        long,
        env = "POWERCONTEXT_METRICS_TOKEN",
        hide_env_values = true,
        value_name = "TOKEN"
    )]
    metrics_token: Option<String>,
    /// A Host to answer to, besides loopback names
    #[arg(long, env = "POWERCONTEXT_ALLOWED_HOST", value_name = "NAME", value_delimiter = ',')]
    pub allowed_host: Vec<String>,
    #[command(flatten)]
    pub limits: LimitFlags,
    #[command(flatten)]
    peers: Peers,
    #[command(flatten)]
    pub databases: Databases,
    #[command(flatten)]
    pub reports: Reports,
    #[command(flatten)]
    pub logs: Logs,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// A request's deadline, which every call that it causes inherits
    #[arg(long, env = "POWERCONTEXT_REQUEST_TIMEOUT", default_value = "30", value_name = "SECONDS", value_parser = positive_seconds)]
    pub request_timeout: Duration,
    /// The same for reports
    #[arg(long, env = "POWERCONTEXT_REPORT_TIMEOUT", default_value = "20", value_name = "SECONDS", value_parser = positive_seconds)]
    pub report_timeout: Duration,
    /// Requests in flight, beyond which a process answers 503
    #[arg(long, env = "POWERCONTEXT_MAX_REQUESTS", default_value_t = 512, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub max_requests: u32,
    /// The same for reports, which have this room to themselves
    #[arg(long, env = "POWERCONTEXT_MAX_REPORTS", default_value_t = 64, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub max_reports: u32,
    /// Close a connection that sends no request, or reads none of its reply, for this long
    #[arg(long, env = "POWERCONTEXT_IDLE_TIMEOUT", default_value = "30", value_name = "SECONDS", value_parser = positive_seconds)]
    pub idle_timeout: Duration,
    /// After SIGTERM, fail readiness but keep serving for this long
    #[arg(long, env = "POWERCONTEXT_DRAIN_DELAY", default_value = "0", value_name = "SECONDS", value_parser = seconds)]
    pub drain_delay: Duration,
}

#[derive(Args)]
#[command(next_help_heading = "Services that this process does not host")]
struct Peers {
    #[arg(
        long,
        env = "POWERCONTEXT_SCOPE_CATALOG_URL",
        value_name = "URL",
        value_delimiter = ','
    )]
    scope_catalog_url: Vec<String>,
    #[arg(long, env = "POWERCONTEXT_CONTINUITY_URL", value_name = "URL", value_delimiter = ',')]
    continuity_url: Vec<String>,
    #[arg(
        long,
        env = "POWERCONTEXT_ACTIVITY_INGEST_URL",
        value_name = "URL",
        value_delimiter = ','
    )]
    activity_ingest_url: Vec<String>,
    #[arg(
        long,
        env = "POWERCONTEXT_HANDOFF_READ_URL",
        value_name = "URL",
        value_delimiter = ','
    )]
    handoff_read_url: Vec<String>,
    #[arg(
        long,
        env = "POWERCONTEXT_REPORT_ASSEMBLER_URL",
        value_name = "URL",
        value_delimiter = ','
    )]
    report_assembler_url: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Activity and reports")]
pub struct Reports {
    /// A Git repository to scan for a Scope
    #[arg(long, env = "POWERCONTEXT_REPOSITORY", value_name = "SCOPE_ID=PATH", value_delimiter = ',', value_parser = repository)]
    repository: Vec<(String, PathBuf)>,
    /// How often to look for missed Handoffs, and to scan those repositories
    #[arg(long, env = "POWERCONTEXT_SWEEP_INTERVAL", default_value = "60", value_name = "SECONDS", value_parser = positive_seconds)]
    pub sweep_interval: Duration,
    /// Purge Activity Events this long after they were recorded [default: never]
    #[arg(long, env = "POWERCONTEXT_RETENTION_DAYS", value_name = "N", value_parser = value_parser!(i64).range(1..=36_500))]
    pub retention_days: Option<i64>,
    /// Heads read in one statement
    #[arg(long, env = "POWERCONTEXT_HEAD_PAGE_SIZE", default_value_t = HEAD_PAGE_SIZE, value_name = "N", value_parser = value_parser!(u32).range(1..=20_000))]
    head_page_size: u32,
    /// An OpenAI-compatible base URL, for generated summaries. Reports' text is sent to it
    #[arg(
        long,
        env = "POWERCONTEXT_SUMMARY_URL",
        value_name = "URL",
        requires = "summary_model"
    )]
    summary_url: Option<String>,
    #[arg(
        long,
        env = "POWERCONTEXT_SUMMARY_MODEL",
        value_name = "NAME",
        requires = "summary_url"
    )]
    summary_model: Option<String>,
    #[arg(
        long,
        env = "POWERCONTEXT_SUMMARY_API_KEY",
        hide_env_values = true,
        value_name = "KEY"
    )]
    summary_api_key: Option<String>,
    #[arg(long, env = "POWERCONTEXT_SUMMARY_TIMEOUT", default_value = "10", value_name = "SECONDS", value_parser = positive_seconds)]
    summary_timeout: Duration,
    /// Where handoff-read posts each change of a Scope's standing, in every project
    #[arg(
        long,
        env = "POWERCONTEXT_WEBHOOK_URL",
        hide_env_values = true,
        value_name = "URL",
        requires = "webhook_secret"
    )]
    webhook_url: Option<String>,
    /// The Base64 key that signs those posts, as Standard Webhooks prescribes
    #[arg(
        long,
        env = "POWERCONTEXT_WEBHOOK_SECRET",
        hide_env_values = true,
        value_name = "SECRET",
        requires = "webhook_url"
    )]
    webhook_secret: Option<String>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .trim()
        .parse()
        .ok()
        .filter(|seconds| (0.0..=86_400.0).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("must be a number of seconds, up to 86400")
}

fn positive_seconds(text: &str) -> Result<Duration, &'static str> {
    Some(seconds(text)?)
        .filter(|duration| !duration.is_zero())
        .ok_or("must be more than 0")
}

fn repository(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=')
        .map(|(scope_id, path)| (scope_id.trim().into(), path.trim().into()))
        .ok_or("must be SCOPE_ID=PATH")
}

impl Databases {
    pub fn plan(&self, global: &Global) -> Result<Plan> {
        if self.database_url.is_some() && self.service.is_none() {
            return Err(Error::invalid(
                "--database-url",
                "needs --service, because each service has its own database; or use --NAME-database-url",
            ));
        }
        let mut plan = Plan {
            only: self.service.clone(),
            ..Default::default()
        };
        let urls = [
            &self.scope_catalog_database_url,
            &self.continuity_database_url,
            &self.activity_ingest_database_url,
            &self.handoff_read_database_url,
        ];
        for (schema, url) in powercontext_migrations::ALL
            .into_iter()
            .zip(urls)
            .filter(|(schema, _)| self.service.as_ref().is_none_or(|only| only == schema.name))
        {
            match (url, &self.database_url) {
                (Some(url), _) => plan.locations.extend([(
                    schema.name,
                    Location::parse(&format!("--{}-database-url", schema.name), url)?,
                )]),
                (None, Some(url)) => plan
                    .locations
                    .extend([(schema.name, Location::parse("--database-url", url)?)]),
                (None, None) => plan.home = global.home()?,
            }
        }
        Ok(plan)
    }
}

impl Run {
    pub fn tokens(&self, credentials: &Credentials) -> Result<Tokens> {
        // This refuses a token that no client could send.
        credentials.header()?;
        let given = |token| crate::config::given(token).map(str::to_owned);
        Ok(Tokens {
            current: credentials.token.clone(),
            previous: given(&self.previous_token),
            metrics: given(&self.metrics_token),
        })
    }

    pub fn plan(&self, global: &Global) -> Result<Plan> {
        if self.no_reports
            && self
                .databases
                .service
                .as_deref()
                .is_some_and(|service| REPORT_SIDE.contains(&service))
        {
            return Err(Error::invalid("--no-reports", "leaves a report service nothing to do"));
        }
        let (peers, reports, credentials) = (&self.peers, &self.reports, global.credentials()?);
        let summarizer = reports
            .summary_url
            .as_ref()
            .zip(reports.summary_model.clone())
            .map(|(url, model)| {
                let key = reports.summary_api_key.as_deref().map(|key| key.trim().to_owned());
                let url = Credentials {
                    token: key.clone(),
                    ..credentials.clone()
                }
                .url("--summary-url", url)?;
                Summarizer::new(url, model, key, reports.summary_timeout)
            });
        let webhook = match (&reports.webhook_url, &reports.webhook_secret) {
            (Some(_), _) if self.no_reports => {
                return Err(Error::invalid(
                    "--webhook-url",
                    "needs handoff-read, which --no-reports switches off",
                ));
            }
            (Some(url), Some(secret)) => Some(Endpoint::new(url, secret)?),
            _ => None,
        };
        let urls = [
            (CATALOG, &peers.scope_catalog_url),
            (CONTINUITY, &peers.continuity_url),
            (ACTIVITY, &peers.activity_ingest_url),
            (HANDOFFS, &peers.handoff_read_url),
            (ASSEMBLER, &peers.report_assembler_url),
        ];
        let issuer = match (&self.oidc_issuer, &self.oidc_audience) {
            (Some(url), Some(audience)) => Some(Issuer::new(IssuerSettings {
                url: url.trim().into(),
                audience: audience.trim().into(),
                name_claim: self.oidc_name_claim.clone(),
            })?),
            _ => None,
        };
        Ok(Plan {
            no_reports: self.no_reports,
            request_timeout: Some(self.limits.request_timeout),
            urls: urls.into_iter().map(|(name, urls)| (name, urls.clone())).collect(),
            settings: Settings {
                dashboard: !self.no_dashboard,
                mcp_writes: self.mcp_writes,
                cross_tree_publication: self.cross_tree_publication,
                issuer,
            },
            head_page_size: reports.head_page_size,
            repositories: reports.repository.clone(),
            summarizer: summarizer.transpose()?,
            webhook,
            credentials,
            ..self.databases.plan(global)?
        })
    }
}
