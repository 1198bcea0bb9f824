//! `/health/live`, `/health/ready` and `/metrics`.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::{
    Router,
    extract::State,
    response::{IntoResponse, Response},
    routing::get,
};
use futures_util::future::BoxFuture;
use http::{StatusCode, header};
use powercontext_model::{Result, request};
use serde_json::{Value, json};

use crate::metrics;

const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

/// Succeeds while everything that the process needs answers.
pub type Probe = Box<dyn Fn() -> BoxFuture<'static, Result<()>> + Send + Sync>;

pub struct Readiness {
    pub probe: Probe,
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
            get(async || reply(StatusCode::OK, json!({"status": "ok"}))),
        )
        .route("/health/ready", get(ready))
        .route("/metrics", get(async move || (openmetrics, metrics::exposition())))
        .with_state(readiness)
}

fn reply(status: StatusCode, body: Value) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

async fn ready(State(readiness): State<Arc<Readiness>>) -> Response {
    let body =
        |status, runtime, database| json!({"status": status, "checks": {"runtime": runtime, "database": database}});
    if readiness.draining.load(Ordering::Relaxed) {
        return reply(
            StatusCode::SERVICE_UNAVAILABLE,
            body("not_ready", "draining", "not_checked"),
        );
    }
    match request::within(PROBE_TIMEOUT, (readiness.probe)()).await {
        Ok(()) => reply(StatusCode::OK, body("ready", "ready", "ready")),
        Err(_) => reply(
            StatusCode::SERVICE_UNAVAILABLE,
            body("not_ready", "ready", "unavailable"),
        ),
    }
}
