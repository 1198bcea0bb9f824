//! Prometheus metrics. A label is a `&'static str`, so no Scope id or user text can become one.

use std::sync::LazyLock;

use prometheus_client::{
    encoding::text,
    metrics::{
        counter::Counter,
        family::Family,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

type Labels<const N: usize> = [(&'static str, &'static str); N];
type Histograms<const N: usize> = Family<Labels<N>, Histogram, fn() -> Histogram>;

pub struct Metrics {
    /// By operation and outcome.
    pub request_seconds: Histograms<2>,
    /// By stage: candidate or selected.
    pub report_scopes: Histograms<1>,
    pub report_events: Histogram,
    /// By format and locale.
    pub report_bytes: Histograms<2>,
    /// By status.
    pub evidence_checks: Family<Labels<1>, Counter>,
    /// By source and outcome.
    pub scan_seconds: Histograms<2>,
}

pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    let seconds: fn() -> Histogram = || Histogram::new(exponential_buckets(0.00025, 2.0, 17));
    let sizes: fn() -> Histogram = || Histogram::new(exponential_buckets(1.0, 4.0, 13));
    Metrics {
        request_seconds: Family::new_with_constructor(seconds),
        report_scopes: Family::new_with_constructor(sizes),
        report_events: sizes(),
        report_bytes: Family::new_with_constructor(sizes),
        evidence_checks: Family::default(),
        scan_seconds: Family::new_with_constructor(seconds),
    }
});

/// The OpenMetrics text of all metrics.
pub fn exposition() -> String {
    let (mut registry, metrics) = (Registry::with_prefix("powercontext"), &*METRICS);
    registry.register(
        "request_duration_seconds",
        "Time to answer a request",
        metrics.request_seconds.clone(),
    );
    registry.register(
        "report_scopes",
        "Scopes that a report considered or selected",
        metrics.report_scopes.clone(),
    );
    registry.register(
        "report_activity_events",
        "Events that a report selected",
        metrics.report_events.clone(),
    );
    registry.register(
        "report_output_bytes",
        "Size of a rendered report",
        metrics.report_bytes.clone(),
    );
    registry.register(
        "report_evidence_checks",
        "Statements whose evidence was checked",
        metrics.evidence_checks.clone(),
    );
    registry.register(
        "adapter_scan_duration_seconds",
        "Time to scan a repository",
        metrics.scan_seconds.clone(),
    );
    let mut output = String::new();
    text::encode(&mut output, &registry).expect("a string takes any write");
    output
}
