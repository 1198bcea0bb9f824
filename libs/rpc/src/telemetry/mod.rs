//! Logs to standard error, and traces over OTLP where the standard variables ask for them.

mod otlp;

use std::{collections::HashMap, io::IsTerminal};

use http::HeaderMap;
use opentelemetry::{propagation::TextMapPropagator, trace::TracerProvider};
use opentelemetry_sdk::{propagation::TraceContextPropagator, trace::SdkTracerProvider};
use tracing::{Level, Metadata, Span, level_filters::LevelFilter};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{Layer, filter::filter_fn, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use powercontext_model::Result;

/// Sends the last spans when it is dropped.
pub struct Telemetry(Option<SdkTracerProvider>);

/// Only a process with a `service` name exports traces: a command must not pick up its agent host's variables.
pub fn init(service: Option<&str>, json: bool, level: LevelFilter) -> Result<Telemetry> {
    let logs = fmt::layer().with_writer(std::io::stderr).with_target(false);
    let logs = match json {
        true => logs.json().flatten_event(true).boxed(),
        false => logs.with_ansi(std::io::stderr().is_terminal()).boxed(),
    };
    let is_logged = move |event: &Metadata| *event.level() <= level && (is_ours(event) || is_export_failure(event));
    let logs = logs.with_filter(filter_fn(move |metadata| metadata.is_event() && is_logged(metadata)));

    let provider = match service {
        Some(service) => otlp::provider(service)?,
        None => None,
    };
    let traces = provider.as_ref().map(|provider| {
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("powercontext"));
        layer
            .with_location(false)
            .with_threads(false)
            .with_filter(filter_fn(|metadata| metadata.is_span() && is_ours(metadata)))
    });
    tracing_subscriber::registry()
        .with(
            [Some(logs.boxed()), traces.map(Layer::boxed)]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>(),
        )
        .init();
    Ok(Telemetry(provider))
}

/// Libraries may log a query or a request, and those can hold Scope ids and user text.
fn is_ours(metadata: &Metadata) -> bool {
    metadata.target().starts_with("powercontext")
}

/// The exporter's warnings name a setting that it ignores, or why spans did not reach the collector.
fn is_export_failure(metadata: &Metadata) -> bool {
    metadata.target().starts_with("opentelemetry") && *metadata.level() <= Level::WARN
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.0.as_ref().map(SdkTracerProvider::shutdown) {
            tracing::warn!(%error, "the last spans were not exported");
        }
    }
}

/// Makes the caller's span, if the headers name one, the parent of `span`.
pub fn follow(span: &Span, headers: &HeaderMap) {
    let value = |name: &str| Some((name.to_owned(), headers.get(name)?.to_str().ok()?.to_owned()));
    if !span.is_disabled() {
        let carrier: HashMap<_, _> = ["traceparent", "tracestate"].into_iter().filter_map(value).collect();
        // This fails only for a span that has begun, and such a span is still a good trace of its own.
        let _ = span.set_parent(TraceContextPropagator::new().extract(&carrier));
    }
}

/// Names the current span in the headers of a call.
pub fn announce(headers: &mut HeaderMap) {
    let mut carrier = HashMap::new();
    TraceContextPropagator::new().inject_context(&Span::current().context(), &mut carrier);
    headers.extend(HeaderMap::try_from(&carrier).unwrap_or_default());
}
