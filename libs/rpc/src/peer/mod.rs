//! Calls to a service in other processes: spread over its replicas by tonic, and retried by tower where that is safe.

mod discovery;
mod retry;

use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderValue, Request, Response, header::AUTHORIZATION};
use http_body_util::{BodyExt, Full};
use powercontext_model::{Code, Error, Result};
use tokio::sync::OnceCell;
use tonic::{body::Body, transport::Channel};
use tower::{BoxError, ServiceBuilder, ServiceExt};

use self::{discovery::Replicas, retry::Retries};
use crate::{credentials::Credentials, forwarded, telemetry};

pub struct Peer {
    service: &'static str,
    replicas: Arc<Replicas>,
    authorization: Option<HeaderValue>,
    /// Made on first use, so that services may start in any order.
    channel: OnceCell<Channel>,
    retries: Retries,
}

impl Peer {
    pub fn new(service: &'static str, urls: &[String], credentials: &Credentials) -> Result<Self> {
        let flag = format!("--{service}-url");
        if urls.is_empty() {
            let rule = format!("is required, because this process calls {service} and does not host it");
            return Err(Error::invalid(&flag, &rule));
        }
        let urls = urls
            .iter()
            .map(|url| credentials.url(&flag, url))
            .collect::<Result<_>>()?;
        Ok(Self {
            service,
            replicas: Arc::new(Replicas {
                urls,
                authority: credentials.authority.clone(),
            }),
            authorization: credentials.header()?,
            channel: OnceCell::new(),
            retries: Retries::new(service),
        })
    }

    pub async fn send(&self, request: Request<Body>) -> Result<Response<Body>> {
        let (mut head, body) = request.into_parts();
        if let Some(token) = &self.authorization {
            head.headers.insert(AUTHORIZATION, token.clone());
        }
        forwarded::write(&mut head.headers);
        telemetry::announce(&mut head.headers);
        let request = Request::from_parts(head, body.collect().await?.to_bytes());

        let channel = self.channel.get_or_try_init(|| self.replicas.clone().follow()).await;
        let channel = channel.map_err(|cause| {
            tracing::warn!(service = self.service, %cause, "no replica was found");
            self.unreachable()
        })?;
        let attempt = |request| exchange(channel.clone(), request);
        let call = ServiceBuilder::new().retry(self.retries.clone()).service_fn(attempt);
        call.oneshot(request).await.map_err(|_| self.unreachable())
    }

    fn unreachable(&self) -> Error {
        let message = format!("The {} service cannot be reached. Try again.", self.service);
        Code::ServiceUnavailable
            .error(message)
            .with(serde_json::json!({"service": self.service}))
    }
}

/// The reply is read whole here, so that a replica that dies half way through it is tried again too.
async fn exchange(channel: Channel, request: Request<Bytes>) -> Result<Response<Body>, BoxError> {
    let response = channel.oneshot(request.map(|body| Body::new(Full::new(body)))).await?;
    let (head, body) = response.into_parts();
    Ok(Response::from_parts(head, Body::new(body.collect().await?)))
}
