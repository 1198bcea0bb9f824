//! The stack of layers; listening, with or without TLS; and draining.

use std::{
    io,
    net::TcpListener,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use axum::{
    Router,
    extract::Request,
    middleware::{from_fn, from_fn_with_state},
    response::IntoResponse,
    routing::post,
};
use axum_server::{
    Handle,
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};
use futures_util::future::BoxFuture;
use http::{HeaderName, HeaderValue, header};
use hyper_util::rt::TokioTimer;
use powercontext_model::{Code, Error, Result};
use powercontext_proto::DESCRIPTORS;
use tonic_health::{ServingStatus, server::HealthReporter};
use tower::ServiceBuilder;
use tower_http::{catch_panic::CatchPanicLayer, set_header::SetResponseHeaderLayer};

use super::{
    connections::{self, Timeouts},
    guard::{self, Authenticator, Guard, Posted},
    health::{self, Probe, Readiness},
    limits::{self, Limits},
    memory::{self, Budget},
    observe,
    owner::Client,
    refusal::{self, Refusal, no_such_path},
    route::{self, Classify, is_grpc},
};
use crate::transport;

/// The original's client expects this on every reply.
const DREAM_CONTRACT: HeaderName = HeaderName::from_static("x-powercontext-dream-contract");

/// The gRPC services that a process hosts.
#[derive(Default)]
pub struct Services {
    router: Router,
    names: Vec<&'static str>,
}

impl Services {
    pub fn add(&mut self, server: transport::Server) {
        let path = format!("/{}/{{method}}", server.name);
        self.names.push(server.name);
        let handler = move |request: Request| async move {
            if !is_grpc(request.headers()) {
                return Refusal(no_such_path()).into_response();
            }
            server.answer(request.map(tonic::body::Body::new)).await.into_response()
        };
        self.router = std::mem::take(&mut self.router).route(&path, post(handler));
    }

    /// Adds gRPC's own health and reflection services.
    fn add_standard(&mut self) -> Result<HealthReporter> {
        let (reporter, health) = tonic_health::server::health_reporter();
        self.add(transport::Server::new(health));
        let names = self.names.clone();
        let reflection = || {
            let builder = tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET);
            names
                .iter()
                .fold(builder, |builder, name| builder.with_service_name(*name))
        };
        self.add(transport::Server::new(
            reflection().build_v1().map_err(Error::internal)?,
        ));
        self.add(transport::Server::new(
            reflection().build_v1alpha().map_err(Error::internal)?,
        ));
        Ok(reporter)
    }
}

/// What a process serves over plain HTTP, besides health and metrics.
pub struct App {
    pub routes: Router,
    pub classify: Classify,
    pub authenticator: Option<Authenticator>,
}

impl Default for App {
    fn default() -> Self {
        Self {
            routes: Router::new(),
            classify: |_, _| None,
            authenticator: None,
        }
    }
}

pub struct Server {
    pub host: String,
    pub port: u16,
    /// The certificate and its key, in PEM.
    pub tls: Option<(Vec<u8>, Vec<u8>)>,
    pub guard: Guard,
    pub limits: Arc<Limits>,
    /// How long a connection may wait between requests, or leave a reply unread.
    pub idle_timeout: Duration,
    pub drain_delay: Duration,
}

/// Puts the layers around the routes, outermost first.
fn stack(routes: Router, classify: Classify, posted: Posted, limits: Arc<Limits>) -> Router {
    let set = |name, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
    let layers = ServiceBuilder::new()
        .layer(set(header::CACHE_CONTROL, "no-store"))
        .layer(set(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .layer(set(DREAM_CONTRACT, "2"))
        // A request is named and observed first, so that even a refusal is logged and counted.
        .layer(from_fn_with_state(classify, route::name))
        .layer(from_fn(observe::observe))
        .layer(from_fn(refusal::write))
        // A stranger is turned away before it can take a permit.
        .layer(from_fn_with_state(Arc::new(posted), guard::check))
        .layer(from_fn_with_state(limits, limits::admit))
        // An upload waits for its turn within the request's deadline.
        .layer(from_fn_with_state(Budget::default(), memory::bound))
        .layer(from_fn(super::secrets::allow))
        // Innermost, so that the error is logged under the request's id.
        .layer(CatchPanicLayer::custom(|_| {
            Refusal(Error::internal("a request panicked")).into_response()
        }));
    let wrong_method = || Code::MethodNotAllowed.error("This path does not take this method.");
    routes
        .fallback(async || Refusal(no_such_path()))
        .method_not_allowed_fallback(async move || Refusal(wrong_method()))
        .layer(layers)
        .with_state(())
}

async fn tls_config(pem: Option<(Vec<u8>, Vec<u8>)>) -> Result<Option<RustlsConfig>> {
    let Some((certificate, key)) = pem else { return Ok(None) };
    match RustlsConfig::from_pem(certificate, key).await {
        Ok(config) => Ok(Some(config)),
        Err(error) => Err(Error::invalid(
            "--tls-cert",
            &format!("and --tls-key cannot be used: {error}"),
        )),
    }
}

async fn report_health(reporter: &HealthReporter, services: &[&str], status: ServingStatus) {
    // The empty name stands for the whole process.
    for name in services.iter().chain(&[""]) {
        reporter.set_service_status(name, status).await;
    }
}

impl Server {
    /// Calls `announce` with its URL once it listens, and serves until `stop` resolves and what is in flight is done.
    pub async fn serve(
        self,
        mut services: Services,
        app: App,
        probe: Probe,
        announce: fn(&str),
        stop: BoxFuture<'_, ()>,
    ) -> Result<()> {
        let Self { host, port, limits, .. } = self;
        let failed = |error: io::Error| {
            Code::ServiceUnavailable.error(format!(
                "Cannot listen on {host} port {port}: {error}. Choose another with --port."
            ))
        };
        let tls = tls_config(self.tls).await?;
        connections::raise_file_limit();
        let listener = TcpListener::bind((host.trim_matches(['[', ']']), port)).map_err(failed)?;
        listener.set_nonblocking(true).map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;

        let hosted = services.names.clone();
        let reporter = services.add_standard()?;
        report_health(&reporter, &hosted, ServingStatus::Serving).await;
        let readiness = Arc::new(Readiness {
            probe,
            draining: false.into(),
        });
        let routes = app
            .routes
            .merge(services.router)
            .merge(health::routes(readiness.clone()));
        let posted = Posted {
            guard: self.guard,
            address,
            authenticator: app.authenticator,
        };
        let service =
            stack(routes, app.classify, posted, limits.clone()).into_make_service_with_connect_info::<Client>();

        let handle = Handle::new();
        let timeouts = Timeouts {
            silence: self.idle_timeout + limits.longest_timeout(),
            stall: self.idle_timeout,
        };
        let mut server = axum_server::from_tcp(listener)
            .map_err(failed)?
            .acceptor(timeouts)
            .handle(handle.clone());
        server
            .http_builder()
            .http1()
            .timer(TokioTimer::new())
            .header_read_timeout(self.idle_timeout);
        // One connection carries all of a peer's calls, and the limits here shed load, not the stream count.
        server.http_builder().http2().max_concurrent_streams(None);
        announce(&format!("{}://{address}", if tls.is_some() { "https" } else { "http" }));

        let serving = async {
            match tls {
                Some(config) => {
                    server
                        .map(|plain| RustlsAcceptor::new(config).acceptor(plain))
                        .serve(service)
                        .await
                }
                None => server.serve(service).await,
            }
        };
        let draining = async {
            stop.await;
            readiness.draining.store(true, Ordering::Relaxed);
            report_health(&reporter, &hosted, ServingStatus::NotServing).await;
            tokio::time::sleep(self.drain_delay).await;
            handle.graceful_shutdown(Some(limits.longest_timeout()));
            std::future::pending().await
        };
        tokio::select! {
            served = serving => served.map_err(failed),
            never = draining => never,
        }
    }
}
