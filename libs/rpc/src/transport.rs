//! What a generated client sends through: a service in this process, or a peer.

use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
};

use futures_util::future::BoxFuture;
use http::{Request, Response};
use tonic::{Status, body::Body, server::NamedService};
use tower::{Service, ServiceExt, util::BoxCloneSyncService};
use tracing::Instrument;

use crate::{credentials::Credentials, peer::Peer};
use powercontext_model::Result;

/// A gRPC service with its type erased, so that its code is compiled once, in its own crate.
#[derive(Clone)]
pub struct Server {
    pub name: &'static str,
    service: BoxCloneSyncService<Request<Body>, Response<Body>, Infallible>,
}

impl Server {
    pub fn new<S>(service: S) -> Self
    where
        S: Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>,
        S: NamedService + Clone + Send + Sync + 'static,
    {
        Self {
            name: S::NAME,
            service: BoxCloneSyncService::new(service),
        }
    }

    pub async fn answer(self, request: Request<Body>) -> Response<Body> {
        let Ok(response) = self.service.oneshot(request).await;
        response
    }
}

#[derive(Clone)]
pub struct Transport(Route);

#[derive(Clone)]
enum Route {
    Local(Server),
    Remote(Arc<Peer>),
}

impl Transport {
    pub fn local(server: Server) -> Self {
        Self(Route::Local(server))
    }

    /// Connects on first use, so that services may start in any order.
    pub fn remote(service: &'static str, urls: &[String], credentials: &Credentials) -> Result<Self> {
        Ok(Self(Route::Remote(Arc::new(Peer::new(service, urls, credentials)?))))
    }
}

impl Service<Request<Body>> for Transport {
    type Response = Response<Body>;
    type Error = Status;
    type Future = BoxFuture<'static, Result<Response<Body>, Status>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let span = tracing::info_span!("rpc", otel.name = &request.uri().path()[1..], otel.kind = "client");
        let route = self.0.clone();
        let reply = async move {
            match route {
                Route::Local(server) => Ok(server.answer(request).await),
                Route::Remote(peer) => Ok(peer.send(request).await?),
            }
        };
        Box::pin(reply.instrument(span))
    }
}
