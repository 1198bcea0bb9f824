//! A span, a log line and a measurement for each request.

use std::time::Instant;

use axum::{extract::Request, middleware::Next, response::Response};
use powercontext_model::{Code, Error};
use tonic::Status;
use tracing::Instrument;

use super::route::{Class, Named};
use crate::{metrics::METRICS, telemetry};

pub async fn observe(request: Request, next: Next) -> Response {
    let Named { id, route, .. } = Named::of(&request);
    if matches!(route.class, Class::Probe | Class::Page) {
        return next.run(request).await;
    }
    let operation = route.operation;
    let span = tracing::info_span!(
        "request",
        otel.name = operation,
        otel.kind = "server",
        request_id = id,
        otel.status_code = tracing::field::Empty
    );
    telemetry::follow(&span, request.headers());

    let began = Instant::now();
    let response = next.run(request).instrument(span.clone()).await;
    let elapsed = began.elapsed();

    let failure = failure(&response);
    if failure.is_some_and(|code| code.http_status() >= 500) {
        span.record("otel.status_code", "error");
    }
    let outcome = failure.map_or("ok", Code::name);
    let labels = [("operation", operation), ("outcome", outcome)];
    METRICS
        .request_seconds
        .get_or_create(&labels)
        .observe(elapsed.as_secs_f64());
    tracing::info!(
        request_id = id,
        operation,
        outcome,
        micros = elapsed.as_micros() as u64,
        "request"
    );
    response
}

fn failure(response: &Response) -> Option<Code> {
    if let Some(error) = response.extensions().get::<Error>() {
        return Some(error.code);
    }
    let status = Status::from_header_map(response.headers())?;
    (status.code() != tonic::Code::Ok).then(|| Error::from(status).code)
}
