//! The trace exporter that the standard `OTEL_` variables describe.
//!
//! The library reads most of them itself. This module reads those that it leaves to its caller: whether to export at
//! all, the protocol, the certificates, and the service's default name.

use std::{env, fmt::Display, fs, thread, time::Duration};

use opentelemetry::Key;
use opentelemetry_otlp::{SpanExporter, WithHttpConfig, WithTonicConfig};
use opentelemetry_sdk::{
    Resource,
    resource::{EnvResourceDetector, ResourceDetector},
    trace::SdkTracerProvider,
};
use powercontext_model::{Error, Result};
use tonic::transport::{Certificate, ClientTlsConfig, Identity};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// The provider of traces, or `None` if the variables ask for no export.
pub fn provider(default_name: &str) -> Result<Option<SdkTracerProvider>> {
    let Some(endpoint) = setting("ENDPOINT") else {
        return Ok(None);
    };
    let is = |name, value| variable(name).is_some_and(|found| found.eq_ignore_ascii_case(value));
    if is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none") {
        return Ok(None);
    }
    let tls = Tls::read()?;
    let exporter = match setting("PROTOCOL").as_deref() {
        Some("grpc") => over_grpc(&endpoint, tls)?,
        Some("http/protobuf") | None => over_http(tls)?,
        Some(_) => {
            return Err(Error::invalid(
                "OTEL_EXPORTER_OTLP_PROTOCOL",
                "must be grpc or http/protobuf",
            ));
        }
    };
    let provider = SdkTracerProvider::builder()
        .with_batch_exporter(exporter)
        .with_resource(resource(default_name));
    Ok(Some(provider.build()))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// An exporter's setting for traces, or else for all signals.
fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}")).or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn unusable(name: &str, cause: impl Display) -> Error {
    Error::invalid(
        &format!("OTEL_EXPORTER_OTLP_{name}"),
        &format!("cannot be used: {cause}"),
    )
}

fn resource(default_name: &str) -> Resource {
    let attribute = EnvResourceDetector::new().detect().get(&Key::new("service.name"));
    let name = variable("OTEL_SERVICE_NAME")
        .or(attribute.map(|name| name.to_string()))
        .unwrap_or(default_name.into());
    Resource::builder().with_service_name(name).build()
}

/// The contents of PEM files.
struct Tls {
    /// Trusted in place of the system's authorities.
    authority: Option<Vec<u8>>,
    /// A certificate and its key, for a collector that asks who calls.
    client: Option<(Vec<u8>, Vec<u8>)>,
}

impl Tls {
    fn read() -> Result<Self> {
        let file = |name| {
            setting(name)
                .map(fs::read)
                .transpose()
                .map_err(|error| unusable(name, error))
        };
        Ok(Self {
            authority: file("CERTIFICATE")?,
            client: file("CLIENT_CERTIFICATE")?.zip(file("CLIENT_KEY")?),
        })
    }
}

fn over_grpc(endpoint: &str, tls: Tls) -> Result<SpanExporter> {
    let mut builder = SpanExporter::builder().with_tonic();
    // The library's own default trusts no authority at all.
    if !endpoint.starts_with("http://") {
        let mut config = match tls.authority {
            Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        if let Some((certificate, key)) = tls.client {
            config = config.identity(Identity::from_pem(certificate, key));
        }
        builder = builder.with_tls_config(config);
    }
    builder.build().map_err(|error| unusable("ENDPOINT", error))
}

fn over_http(tls: Tls) -> Result<SpanExporter> {
    let timeout = match setting("TIMEOUT") {
        Some(milliseconds) => Duration::from_millis(milliseconds.parse().map_err(|error| unusable("TIMEOUT", error))?),
        None => DEFAULT_TIMEOUT,
    };
    let mut client = reqwest::blocking::Client::builder().timeout(timeout);
    if let Some(pem) = tls.authority {
        let authorities =
            reqwest::Certificate::from_pem_bundle(&pem).map_err(|error| unusable("CERTIFICATE", error))?;
        client = client.tls_certs_only(authorities);
    }
    if let Some((certificate, key)) = tls.client {
        let identity = reqwest::Identity::from_pem(&[certificate, key].join(&b'\n'));
        client = client.identity(identity.map_err(|error| unusable("CLIENT_CERTIFICATE", error))?);
    }
    // A blocking client may not be built on a thread of the async runtime.
    let client = thread::spawn(|| client.build())
        .join()
        .map_err(|_| Error::internal("building the trace exporter's client panicked"))?
        .map_err(|error| unusable("CERTIFICATE", error))?;
    let builder = SpanExporter::builder().with_http().with_http_client(client);
    builder.build().map_err(|error| unusable("ENDPOINT", error))
}
