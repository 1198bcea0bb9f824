//! `/health/live`, `/health/ready` and `/metrics`.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::{Router, extract::State, response::Response, routing::get};
use http::header;
use powercontext_db::Db;
use powercontext_model::request;
use powercontext_proto::Empty;
use powercontext_rpc::{call, metrics};
use serde_json::json;

use crate::{
    Gateway,
    reply::{self, Refusal},
};

const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

/// What has to answer for a process to be ready. A gateway asks continuity, and ignores every other service.
#[derive(Default)]
pub struct Readiness {
    pub databases: Vec<Db>,
    pub gateway: Option<Arc<Gateway>>,
    pub draining: AtomicBool,
}

pub fn routes(readiness: Arc<Readiness>) -> Router {
    let openmetrics = [(
        header::CONTENT_TYPE,
        "application/openmetrics-text; version=1.0.0; charset=utf-8",
    )];
    Router::new()
        .route(
            "/health/live",
            get(async || Ok::<_, Refusal>(reply::json(json!({"status": "ok"}))?.respond(200))),
        )
        .route("/health/ready", get(ready))
        .route("/metrics", get(async move || (openmetrics, metrics::exposition())))
        .with_state(readiness)
}

async fn ready(State(readiness): State<Arc<Readiness>>) -> Result<Response, Refusal> {
    let answers = async {
        for database in &readiness.databases {
            database.check().await?;
        }
        match &readiness.gateway {
            Some(gateway) => call!(gateway.continuity, check_ready(Empty {})).await.map(drop),
            None => Ok(()),
        }
    };
    let (runtime, database) = match readiness.draining.load(Ordering::Relaxed) {
        true => ("draining", "not_checked"),
        false => (
            "ready",
            request::within(PROBE_TIMEOUT, answers)
                .await
                .map_or("unavailable", |()| "ready"),
        ),
    };
    let (status, word) = if database == "ready" {
        (200, "ready")
    } else {
        (503, "not_ready")
    };
    Ok(reply::json(json!({"status": word, "checks": {"runtime": runtime, "database": database}}))?.respond(status))
}
