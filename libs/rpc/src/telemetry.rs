//! Logs to standard error, and traces over OTLP where the standard variables ask for them.

use std::{collections::HashMap, env, io::IsTerminal};

use http::HeaderMap;
use opentelemetry::{propagation::TextMapPropagator, trace::TracerProvider};
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::{Resource, propagation::TraceContextPropagator, trace::SdkTracerProvider};
use tracing::{Span, level_filters::LevelFilter};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{Layer, filter::filter_fn, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use powercontext_model::{Error, Result};

/// Sends the last spans when it is dropped.
pub struct Telemetry(Option<SdkTracerProvider>);

/// Only a process with a `service` name exports traces: a command must not pick up its agent host's variables.
pub fn init(service: Option<&str>, json: bool, level: LevelFilter) -> Result<Telemetry> {
    // Libraries may log a query or a request, and those can hold Scope ids and user text.
    let is_ours = |metadata: &tracing::Metadata| metadata.target().starts_with("powercontext");
    let logs = fmt::layer().with_writer(std::io::stderr).with_target(false);
    let logs = match json {
        true => logs.json().flatten_event(true).boxed(),
        false => logs.with_ansi(std::io::stderr().is_terminal()).boxed(),
    };
    let logs = logs.with_filter(filter_fn(move |m| m.is_event() && is_ours(m) && *m.level() <= level));

    let provider = service.map(provider).transpose()?.flatten();
    let traces = provider.as_ref().map(|provider| {
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("powercontext"));
        layer
            .with_location(false)
            .with_threads(false)
            .with_filter(filter_fn(move |m| m.is_span() && is_ours(m)))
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

fn provider(service: &str) -> Result<Option<SdkTracerProvider>> {
    let variable = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    let setting = |name: &str| {
        variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}")).or(variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
    };
    let disabled = variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"));
    if setting("ENDPOINT").is_none() || disabled {
        return Ok(None);
    }
    let exporter = match setting("PROTOCOL").as_deref() {
        Some("grpc") => SpanExporter::builder().with_tonic().build(),
        _ => SpanExporter::builder().with_http().build(),
    };
    let exporter =
        exporter.map_err(|error| Error::invalid("OTEL_EXPORTER_OTLP_ENDPOINT", &format!("cannot be used: {error}")))?;
    let resource = Resource::builder().with_service_name(variable("OTEL_SERVICE_NAME").unwrap_or(service.into()));
    Ok(Some(
        SdkTracerProvider::builder()
            .with_batch_exporter(exporter)
            .with_resource(resource.build())
            .build(),
    ))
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
