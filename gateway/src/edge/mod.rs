//! What every process does around every request, HTTP or gRPC, on its one port.
//!
//! In order: name the request, so that even a refusal is logged and counted; check who sent it, before it can take up
//! any room; admit it or shed it; and run it under its deadline.

mod guard;
mod health;
mod limits;
mod serve;

use std::{
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    extract::{MatchedPath, Request, State},
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures_util::FutureExt;
pub use guard::Guard;
pub use health::Readiness;
use http::{HeaderMap, HeaderValue, StatusCode, header};
pub use limits::{Limit, Limits};
use powercontext_model::{Code, Error, ids};
use powercontext_proto::Method;
use powercontext_rpc::{REQUEST_ID, metrics::METRICS, telemetry};
pub use serve::{Server, Services};
use tonic::Status;
use tracing::Instrument;

use crate::{
    dashboard, mcp,
    operations::OPERATIONS,
    reply::JSON,
    rest::{DREAM_CONTRACT, text},
};

struct Edge {
    guard: Guard,
    limits: Arc<Limits>,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    /// Never guarded or shed.
    Probe,
    /// Needs no token.
    Page,
    Request,
    Report,
}

pub(crate) fn no_such_path() -> Error {
    Code::NotFound.error("There is no such path. /openapi.json lists them all.")
}

fn is_grpc(headers: &HeaderMap) -> bool {
    text(headers, header::CONTENT_TYPE).starts_with("application/grpc")
}

/// The operation's name is ours, never the caller's text, so it is safe in logs and labels.
fn classify(request: &Request, is_grpc: bool) -> (&'static str, Class) {
    let path = request.uri().path();
    let route = request
        .extensions()
        .get::<MatchedPath>()
        .map_or("", MatchedPath::as_str);
    let class = |is_report| if is_report { Class::Report } else { Class::Request };
    if let Some(operation) = OPERATIONS
        .iter()
        .find(|operation| operation.path == route && operation.verb == request.method())
    {
        return (operation.name, class(operation.is_report()));
    }
    match (route, Method::at(path).filter(|_| is_grpc)) {
        (_, Some(method)) => (
            method.name,
            class(path.starts_with("/powercontext.v1.ReportAssembler/")),
        ),
        _ if route.starts_with("/health/") || route.starts_with("/grpc.health.") => ("health", Class::Probe),
        _ if dashboard::PATHS.contains(&route) => ("dashboard", Class::Page),
        _ if mcp::PATHS.contains(&route) => ("mcp", Class::Request),
        ("/metrics", _) => ("metrics", Class::Request),
        _ => ("other", Class::Request),
    }
}

async fn around(State(edge): State<Arc<Edge>>, request: Request, next: Next) -> Response {
    let began = Instant::now();
    let is_grpc = is_grpc(request.headers());
    let (operation, class) = classify(&request, is_grpc);
    let inherited = Some(text(request.headers(), REQUEST_ID))
        .filter(|id| is_grpc && id.len() == 16 && id.bytes().all(|b| b.is_ascii_hexdigit()));
    let id = inherited.map_or_else(ids::request, str::to_owned);
    let span = match class {
        Class::Probe | Class::Page => tracing::Span::none(),
        _ => tracing::info_span!(
            "request",
            otel.name = operation,
            otel.kind = "server",
            request_id = id,
            otel.status_code = tracing::field::Empty
        ),
    };
    telemetry::follow(&span, request.headers());

    let admitted = async {
        edge.guard.check(&request, class, is_grpc)?;
        let deadline = grpc_timeout(request.headers());
        let run = async {
            let finished = AssertUnwindSafe(next.run(request)).catch_unwind().await;
            let mut response = finished.map_err(|_| Error::internal("a request panicked"))?;
            response.extensions_mut().remove::<Error>().map_or(Ok(response), Err)
        };
        match class {
            Class::Probe | Class::Page => run.await,
            Class::Request => edge.limits.requests.admit(id.clone(), deadline, run).await,
            Class::Report => edge.limits.reports.admit(id.clone(), deadline, run).await,
        }
    };
    let (mut response, failure) = match admitted.instrument(span.clone()).await {
        Ok(response) => {
            let status = Status::from_header_map(response.headers()).filter(|status| status.code() != tonic::Code::Ok);
            (response, status.map(|status| Error::from(status).code))
        }
        Err(error) if is_grpc => (Status::from(error.clone()).into_http(), Some(error.code)),
        Err(error) => (refusal(&error), Some(error.code)),
    };
    if !is_grpc {
        decorate(response.headers_mut(), &id);
    }
    if failure.is_some_and(|code| code.http_status() >= 500) {
        span.record("otel.status_code", "error");
    }
    if matches!(class, Class::Request | Class::Report) {
        let (outcome, elapsed) = (failure.map_or("ok", Code::name), began.elapsed());
        METRICS
            .request_seconds
            .get_or_create(&[("operation", operation), ("outcome", outcome)])
            .observe(elapsed.as_secs_f64());
        tracing::info!(
            request_id = id,
            operation,
            outcome,
            micros = elapsed.as_micros() as u64,
            "request"
        );
    }
    response
}

fn grpc_timeout(headers: &HeaderMap) -> Option<Duration> {
    let value = text(headers, "grpc-timeout");
    let (amount, unit) = value.split_at(value.len().checked_sub(1)?);
    let units = [
        ("H", 3_600_000_000_000),
        ("M", 60_000_000_000),
        ("S", 1_000_000_000),
        ("m", 1_000_000),
        ("u", 1000),
        ("n", 1),
    ];
    let (_, nanos) = units.into_iter().find(|(name, _)| *name == unit)?;
    Some(Duration::from_nanos(amount.parse::<u64>().ok()?.saturating_mul(nanos)))
}

fn refusal(error: &Error) -> Response {
    let status = StatusCode::from_u16(error.code.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let extra = match status {
        StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
        StatusCode::SERVICE_UNAVAILABLE => Some([(header::RETRY_AFTER, "1")]),
        _ => None,
    };
    (
        status,
        [(header::CONTENT_TYPE, JSON)],
        extra,
        error.envelope().to_string(),
    )
        .into_response()
}

fn decorate(headers: &mut HeaderMap, id: &str) {
    headers.insert(REQUEST_ID, HeaderValue::from_str(id).expect("an id is hexadecimal"));
    headers.insert(DREAM_CONTRACT, HeaderValue::from_static("2"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
}
