//! Calls to a service in other processes: spread over its replicas, and retried where that is safe.

use std::{
    collections::BTreeMap,
    net::{IpAddr, SocketAddr},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use http::{HeaderValue, Request, Response, header::AUTHORIZATION};
use http_body_util::{BodyExt, Full};
use powercontext_proto::Method;
use tonic::{
    body::Body,
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint},
};
use tower::ServiceExt;
use url::Url;

use crate::telemetry;
use powercontext_model::{Code, Error, Result, request};

const LOOK_UP_EVERY: Duration = Duration::from_secs(5);
const LOOK_UP_PATIENCE: Duration = Duration::from_millis(250);

/// What a client presents, and whom it trusts.
#[derive(Clone, Default)]
pub struct Credentials {
    pub token: Option<String>,
    /// In PEM. The system's authorities unless given.
    pub authority: Option<Vec<u8>>,
    pub trusted_network: bool,
}

impl Credentials {
    /// Parses a server's URL, and refuses one on which the token could be overheard.
    pub fn url(&self, flag: &str, url: &str) -> Result<Url> {
        let url = Url::parse(url.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Error::invalid(flag, "must be a URL that begins with http:// or https://"))?;
        let exposed = url.scheme() == "http" && !is_loopback(url.host_str().unwrap_or_default());
        if self.token.is_some() && exposed && !self.trusted_network {
            return Err(Error::invalid(
                flag,
                "would send the token unencrypted off this machine: use https://, or pass --trusted-network",
            ));
        }
        Ok(url)
    }

    pub fn header(&self) -> Result<Option<HeaderValue>> {
        let Some(token) = &self.token else { return Ok(None) };
        let header = HeaderValue::try_from(format!("Bearer {token}"))
            .ok()
            .filter(|_| token.is_ascii());
        let mut header = header.ok_or_else(|| Error::invalid("--token", "must be printable ASCII"))?;
        header.set_sensitive(true);
        Ok(Some(header))
    }
}

pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// Passes the current request's id and deadline on to the service that is called.
fn announce_request(headers: &mut http::HeaderMap) {
    let (Some(id), Some(left)) = (request::id(), request::time_left()) else {
        return;
    };
    let left = format!("{}m", left.as_millis().min(99_999_999));
    for (name, value) in [(crate::REQUEST_ID, id), ("grpc-timeout", left)] {
        headers.extend(HeaderValue::try_from(value).map(|value| (http::HeaderName::from_static(name), value)));
    }
}

pub(super) struct Peer {
    service: &'static str,
    urls: Vec<Url>,
    authority: Option<Vec<u8>>,
    authorization: Option<HeaderValue>,
    replicas: Mutex<Replicas>,
    turn: AtomicUsize,
}

struct Replicas {
    channels: BTreeMap<SocketAddr, Channel>,
    looked_up: Instant,
}

impl Peer {
    pub fn new(service: &'static str, urls: &[String], credentials: &Credentials) -> Result<Self> {
        let flag = format!("--{service}-url");
        if urls.is_empty() {
            return Err(Error::invalid(
                &flag,
                &format!("is required, because this process calls {service} and does not host it"),
            ));
        }
        Ok(Self {
            service,
            urls: urls
                .iter()
                .map(|url| credentials.url(&flag, url))
                .collect::<Result<_>>()?,
            authority: credentials.authority.clone(),
            authorization: credentials.header()?,
            replicas: Mutex::new(Replicas {
                channels: BTreeMap::new(),
                looked_up: Instant::now(),
            }),
            turn: AtomicUsize::new(0),
        })
    }

    pub async fn send(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>> {
        let (mut head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        head.headers
            .extend(self.authorization.clone().map(|value| (AUTHORIZATION, value)));
        announce_request(&mut head.headers);
        telemetry::announce(&mut head.headers);
        let repeatable = Method::at(head.uri.path()).is_some_and(|method| method.repeatable);

        let channels = self.channels().await;
        let first = self.turn.fetch_add(1, Ordering::Relaxed) % channels.len().max(1);
        // Two tries more than there are replicas: a connection that has died fails once, then reconnects.
        for (tries, channel) in channels
            .iter()
            .cycle()
            .skip(first)
            .take(channels.len().min(4) + 2)
            .enumerate()
        {
            if tries >= channels.len() {
                // A channel takes a moment to learn that its connection has closed.
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            let request = Request::from_parts(head.clone(), Body::new(Full::new(body.clone())));
            // The reply is read whole here, so that a replica that dies half way through it is tried again too.
            let exchange = async {
                let (head, body) = channel.clone().oneshot(request).await?.into_parts();
                Ok::<_, tower::BoxError>(Response::from_parts(head, Body::new(body.collect().await?)))
            };
            match exchange.await {
                Ok(response) => return Ok(response),
                Err(error) => {
                    let causes =
                        || std::iter::successors(Some(&*error as &dyn std::error::Error), |error| error.source());
                    tracing::warn!(
                        service = self.service,
                        cause = causes().last().map(ToString::to_string),
                        "a call failed"
                    );
                    let never_sent = causes().any(|cause| cause.is::<tonic::ConnectError>());
                    if !repeatable && !never_sent {
                        break;
                    }
                }
            }
        }
        let error =
            Code::ServiceUnavailable.error(format!("The {} service cannot be reached. Try again.", self.service));
        Err(error.with(serde_json::json!({"service": self.service})))
    }

    async fn channels(self: &Arc<Self>) -> Vec<Channel> {
        let replicas = || self.replicas.lock().expect("no holder panics");
        let (is_empty, age) = {
            let mut replicas = replicas();
            let age = replicas.looked_up.elapsed();
            if age > LOOK_UP_EVERY {
                replicas.looked_up = Instant::now();
            }
            (replicas.channels.is_empty(), age)
        };
        if is_empty {
            self.clone().look_up().await;
        } else if age > LOOK_UP_EVERY {
            // After a quiet spell every known replica may be gone, so the call waits; but never long for a slow DNS.
            tokio::time::timeout(LOOK_UP_PATIENCE, tokio::spawn(self.clone().look_up()))
                .await
                .ok();
        }
        replicas().channels.values().cloned().collect()
    }

    /// Follows the replicas as they come and go. If no name resolves, the last known ones stay.
    async fn look_up(self: Arc<Self>) {
        let urls = self.urls.clone();
        let resolve = move || {
            Ok(urls
                .iter()
                .map(|url| url.socket_addrs(|| None).unwrap_or_default())
                .collect::<Vec<_>>())
        };
        let addresses = super::blocking(resolve).await.unwrap_or_default();
        let mut replicas = self.replicas.lock().expect("no holder panics");
        let found = self
            .urls
            .iter()
            .zip(addresses)
            .flat_map(|(url, addresses)| addresses.into_iter().map(move |at| (url, at)));
        let channel = |(url, at)| {
            Some((
                at,
                replicas.channels.get(&at).cloned().or_else(|| self.connect(url, at))?,
            ))
        };
        let channels: BTreeMap<_, _> = found.filter_map(channel).collect();
        if !channels.is_empty() {
            replicas.channels = channels;
        }
    }

    fn connect(&self, url: &Url, address: SocketAddr) -> Option<Channel> {
        let mut endpoint = Endpoint::from_shared(format!("{}://{address}", url.scheme()))
            .ok()?
            .origin(url.origin().ascii_serialization().parse().ok()?)
            .connect_timeout(Duration::from_secs(2))
            .http2_keep_alive_interval(Duration::from_secs(5))
            .keep_alive_timeout(Duration::from_secs(10))
            .initial_stream_window_size(4 << 20)
            .initial_connection_window_size(16 << 20);
        if url.scheme() == "https" {
            let tls = ClientTlsConfig::new().domain_name(url.host_str()?.trim_matches(['[', ']']));
            let tls = match &self.authority {
                Some(pem) => tls.ca_certificate(Certificate::from_pem(pem)),
                None => tls.with_native_roots(),
            };
            endpoint = endpoint
                .tls_config(tls)
                .inspect_err(|error| tracing::error!(?error, "TLS cannot be set up"))
                .ok()?;
        }
        Some(endpoint.connect_lazy())
    }
}
