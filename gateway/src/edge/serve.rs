//! Listening, with or without TLS, and draining.

use std::{
    net::TcpListener,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use axum::{Router, extract::Request, middleware, response::IntoResponse, routing::post};
use axum_server::{
    Handle,
    accept::NoDelayAcceptor,
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};
use futures_util::future::BoxFuture;
use powercontext_model::{Code, Error, Result};
use powercontext_proto::DESCRIPTORS;
use powercontext_rpc as rpc;
use tonic_health::ServingStatus;

use super::{Edge, Guard, Limits, Readiness, around, health, is_grpc, no_such_path};
use crate::reply::Refusal;

/// The gRPC services that a process hosts.
#[derive(Default)]
pub struct Services {
    router: Router,
    names: Vec<&'static str>,
}

impl Services {
    pub fn add(&mut self, server: rpc::Server) {
        let path = format!("/{}/{{method}}", server.name);
        self.names.push(server.name);
        let handler = move |request: Request| async move {
            match is_grpc(request.headers()) {
                true => server.answer(request.map(tonic::body::Body::new)).await.into_response(),
                false => Refusal(no_such_path()).into_response(),
            }
        };
        self.router = std::mem::take(&mut self.router).route(&path, post(handler));
    }
}

pub struct Server {
    pub host: String,
    pub port: u16,
    /// The certificate and its key, in PEM.
    pub tls: Option<(Vec<u8>, Vec<u8>)>,
    pub guard: Guard,
    pub limits: Limits,
    pub drain_delay: Duration,
}

impl Server {
    /// Calls `announce` with its URL once it listens, and serves until `stop` resolves and what is in flight is done.
    pub async fn serve(
        self,
        mut services: Services,
        readiness: Readiness,
        announce: fn(&str),
        stop: BoxFuture<'_, ()>,
    ) -> Result<()> {
        let (reporter, health_service) = tonic_health::server::health_reporter();
        let reported: Vec<_> = services.names.iter().copied().chain([""]).collect();
        let report = async |status| {
            for name in &reported {
                reporter.set_service_status(name, status).await;
            }
        };
        report(ServingStatus::Serving).await;
        services.add(rpc::Server::new(health_service));
        let names = services.names.clone();
        let reflection = || {
            let builder =
                tonic_reflection::server::Builder::configure().register_encoded_file_descriptor_set(DESCRIPTORS);
            let builder = builder.register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET);
            names
                .iter()
                .fold(builder, |builder, name| builder.with_service_name(*name))
        };
        services.add(rpc::Server::new(reflection().build_v1().map_err(Error::internal)?));
        services.add(rpc::Server::new(reflection().build_v1alpha().map_err(Error::internal)?));

        let (limits, readiness) = (Arc::new(self.limits), Arc::new(readiness));
        let gateway = readiness
            .gateway
            .as_ref()
            .map(|gateway| gateway.routes(&limits))
            .unwrap_or_default();
        let grace = limits.requests.timeout.max(limits.reports.timeout);
        let app = (gateway.merge(services.router).merge(health::routes(readiness.clone())))
            .fallback(async || Refusal(no_such_path()))
            .method_not_allowed_fallback(async || {
                Refusal(Code::MethodNotAllowed.error("This path does not take this method."))
            })
            .layer(middleware::from_fn_with_state(
                Arc::new(Edge {
                    guard: self.guard,
                    limits,
                }),
                around,
            ))
            .with_state(());

        let tls = match self.tls {
            Some((certificate, key)) => Some(RustlsConfig::from_pem(certificate, key).await),
            None => None,
        };
        let tls = tls
            .transpose()
            .map_err(|error| Error::invalid("--tls-cert", &format!("and --tls-key cannot be used: {error}")))?;
        let failed = |error| {
            Code::ServiceUnavailable.error(format!(
                "Cannot listen on {} port {}: {error}. Choose another with --port.",
                self.host, self.port
            ))
        };
        let listener = TcpListener::bind((self.host.trim_matches(['[', ']']), self.port)).map_err(failed)?;
        listener.set_nonblocking(true).map_err(failed)?;
        announce(&format!(
            "{}://{}",
            if tls.is_some() { "https" } else { "http" },
            listener.local_addr().map_err(failed)?
        ));

        let handle = Handle::new();
        let mut server = axum_server::from_tcp(listener)
            .map_err(failed)?
            .acceptor(NoDelayAcceptor::new())
            .handle(handle.clone());
        // One connection carries all of a peer's calls, and the limits here shed load, not the stream count.
        server.http_builder().http2().max_concurrent_streams(None);
        let serving = async {
            match tls {
                Some(config) => {
                    server
                        .map(|plain| RustlsAcceptor::new(config).acceptor(plain))
                        .serve(app.into_make_service())
                        .await
                }
                None => server.serve(app.into_make_service()).await,
            }
        };
        let draining = async {
            stop.await;
            readiness.draining.store(true, Ordering::Relaxed);
            report(ServingStatus::NotServing).await;
            tokio::time::sleep(self.drain_delay).await;
            handle.graceful_shutdown(Some(grace));
            std::future::pending().await
        };
        tokio::select! {
            served = serving => served.map_err(failed),
            never = draining => never,
        }
    }
}
