//! Following a service's replicas as their addresses come and go in DNS.

use std::{collections::HashMap, net::SocketAddr, sync::Arc, time::Duration};

use tokio::sync::mpsc::Sender;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, channel::Change};
use tower::BoxError;
use url::Url;

const LOOK_UP_EVERY: Duration = Duration::from_secs(3);
/// The channel takes changes only when it is called, so they queue while it is idle.
const QUEUED_CHANGES: usize = 4096;

pub struct Replicas {
    pub urls: Vec<Url>,
    /// In PEM. The system's authorities unless given.
    pub authority: Option<Vec<u8>>,
}

/// Each replica's address, and the URL that led to it.
type Found = HashMap<SocketAddr, Url>;
type Changes = Sender<Change<SocketAddr, Endpoint>>;

impl Replicas {
    /// A channel over the replicas, which a task keeps up to date. It fails if there are none yet, since a channel with
    /// no replica would make each call wait for its deadline.
    pub async fn follow(self: Arc<Self>) -> Result<Channel, BoxError> {
        let (channel, changes) = Channel::balance_channel(QUEUED_CHANGES);
        let mut known = Found::new();
        self.update(&mut known, &changes).await?;
        tokio::spawn(async move {
            while !changes.is_closed() {
                tokio::time::sleep(LOOK_UP_EVERY).await;
                if let Err(cause) = self.update(&mut known, &changes).await {
                    tracing::warn!(%cause, "the last known replicas stay in use");
                }
            }
        });
        Ok(channel)
    }

    async fn update(&self, known: &mut Found, changes: &Changes) -> Result<(), BoxError> {
        let urls = self.urls.clone();
        let found = tokio::task::spawn_blocking(move || look_up(&urls)).await??;
        for (address, url) in found.iter().filter(|(address, _)| !known.contains_key(address)) {
            changes
                .send(Change::Insert(*address, self.endpoint(url, *address)?))
                .await?;
        }
        for address in known.keys().filter(|address| !found.contains_key(address)) {
            changes.send(Change::Remove(*address)).await?;
        }
        *known = found;
        Ok(())
    }

    fn endpoint(&self, url: &Url, address: SocketAddr) -> Result<Endpoint, BoxError> {
        let endpoint = Endpoint::from_shared(format!("{}://{address}", url.scheme()))?
            .origin(url.origin().ascii_serialization().parse()?)
            .connect_timeout(Duration::from_secs(2))
            .http2_keep_alive_interval(Duration::from_secs(5))
            .keep_alive_timeout(Duration::from_secs(10))
            // The server closes a connection that is silent for long.
            .keep_alive_while_idle(true)
            .initial_stream_window_size(4 << 20)
            .initial_connection_window_size(16 << 20);
        if url.scheme() != "https" {
            return Ok(endpoint);
        }
        let host = url.host_str().ok_or("the URL has no host")?;
        let tls = ClientTlsConfig::new().domain_name(host.trim_matches(['[', ']']));
        let tls = match &self.authority {
            Some(pem) => tls.ca_certificate(Certificate::from_pem(pem)),
            None => tls.with_native_roots(),
        };
        Ok(endpoint.tls_config(tls)?)
    }
}

/// Fails only if no name resolves.
fn look_up(urls: &[Url]) -> Result<Found, BoxError> {
    let mut found = Found::new();
    let mut failure = BoxError::from("no name has an address");
    for url in urls {
        match url.socket_addrs(|| None) {
            Ok(addresses) => found.extend(addresses.into_iter().map(|address| (address, url.clone()))),
            Err(error) => failure = error.into(),
        }
    }
    if found.is_empty() { Err(failure) } else { Ok(found) }
}
