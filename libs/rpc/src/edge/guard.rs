//! Who may call: the tokens, this machine's users, and the checks that keep a web page from driving a local server.

use std::{net::SocketAddr, sync::Arc};

use axum::{
    extract::{ConnectInfo, Request, State},
    middleware::Next,
    response::Response,
};
use futures_util::future::BoxFuture;
use http::{Extensions, HeaderValue, Version, header, uri::Authority};
use powercontext_model::{Code, Error, Result};
use subtle::ConstantTimeEq;
use url::Url;

use super::{
    owner::Client,
    refusal::Refusal,
    route::{Class, Named, header_text},
};
use crate::{credentials::is_loopback, forwarded};

/// The operator's tokens.
#[derive(Default)]
pub struct Tokens {
    /// Gives full access.
    pub current: Option<String>,
    /// Does too, while the token is being rotated.
    pub previous: Option<String>,
    /// Opens `/metrics`, and nothing else.
    pub metrics: Option<String>,
}

/// Checks a bearer token that is not the operator's, on an HTTP request. It gives what the handlers need to know of the
/// caller, which joins the request's extensions, or `None` for a token that is of no kind that it knows.
pub type Authenticator = Arc<dyn Fn(String) -> BoxFuture<'static, Result<Option<Extensions>>> + Send + Sync>;

pub struct Guard {
    tokens: Tokens,
    allowed_hosts: Vec<String>,
    any_host: bool,
}

/// A guard at work.
pub struct Posted {
    pub guard: Guard,
    pub address: SocketAddr,
    pub authenticator: Option<Authenticator>,
}

impl Guard {
    pub fn new(listening_on: &str, tokens: Tokens, allowed_hosts: Vec<String>) -> Result<Self> {
        if tokens.current.is_none() && !is_loopback(listening_on) {
            let rule = "is required to listen on an address that is not loopback; set POWERCONTEXT_TOKEN";
            return Err(Error::invalid("--token", rule));
        }
        if tokens.current.is_none() && tokens.previous.is_some() {
            return Err(Error::invalid("--previous-token", "needs --token"));
        }
        if tokens.metrics.is_some() && [&tokens.current, &tokens.previous].contains(&&tokens.metrics) {
            return Err(Error::invalid(
                "--metrics-token",
                "must differ from the operator's token",
            ));
        }
        Ok(Self {
            tokens,
            any_host: !is_loopback(listening_on) && allowed_hosts.is_empty(),
            allowed_hosts,
        })
    }

    /// Refuses a request that a page of another site has made, or has made under a rebound name.
    fn check_site(&self, request: &Request, is_grpc: bool) -> Result<()> {
        let headers = request.headers();
        let host = request
            .uri()
            .authority()
            .cloned()
            .or_else(|| header_text(headers, header::HOST).parse().ok());
        // A browser speaks HTTP/2 only over TLS, where a rebound name fails the certificate. Peers go by many names.
        let is_peer = is_grpc && request.version() == Version::HTTP_2;
        let is_ours = host
            .as_ref()
            .is_some_and(|host| is_loopback(host.host()) || self.allows(host.host()));
        if !(self.any_host || is_peer || is_ours) {
            let rule = "is not a name that this server answers to; add it with --allowed-host";
            return Err(Code::Forbidden.at("Host", rule));
        }
        if headers
            .get(header::ORIGIN)
            .is_some_and(|origin| !is_same_origin(origin, host.as_ref()))
        {
            return Err(Code::Forbidden.at("Origin", "must be this server's own"));
        }
        Ok(())
    }

    fn allows(&self, host: &str) -> bool {
        let mut allowed = self
            .allowed_hosts
            .iter()
            .filter_map(|allowed| allowed.trim().parse::<Authority>().ok());
        allowed.any(|allowed| allowed.host().eq_ignore_ascii_case(host))
    }

    fn takes(&self, presented: &str, class: Class) -> bool {
        let matches = |token: &Option<String>| {
            token
                .as_ref()
                .is_some_and(|token| presented.as_bytes().ct_eq(token.as_bytes()).into())
        };
        let Tokens {
            current,
            previous,
            metrics,
        } = &self.tokens;
        matches(current) || matches(previous) || (class == Class::Metrics && matches(metrics))
    }
}

pub async fn check(State(posted): State<Arc<Posted>>, mut request: Request, next: Next) -> Result<Response, Refusal> {
    let Named { route, is_grpc, .. } = Named::of(&request);
    if route.class != Class::Probe {
        posted.guard.check_site(&request, is_grpc)?;
    }
    if matches!(route.class, Class::Probe | Class::Page) {
        return Ok(next.run(request).await);
    }
    let token = bearer_token(&request);
    if !token
        .as_ref()
        .is_some_and(|token| posted.guard.takes(token, route.class))
    {
        let takes_personal_tokens = !is_grpc && route.class != Class::Metrics;
        if let (Some(token), Some(authenticate), true) = (token, &posted.authenticator, takes_personal_tokens)
            && let Some(caller) = authenticate(token).await?
        {
            request.extensions_mut().extend(caller);
            return Ok(next.run(request).await);
        }
        posted.require_own_user(&request)?;
    }
    if !is_grpc {
        return Ok(next.run(request).await);
    }
    // The caller is the operator, or one of its services, which may speak for a principal.
    let forwarded = forwarded::read(request.headers())?;
    Ok(forwarded.apply(next.run(request)).await)
}

impl Posted {
    /// Only a server that has no token answers a caller who presents none.
    fn require_own_user(&self, request: &Request) -> Result<()> {
        if self.guard.tokens.current.is_some() {
            return Err(Code::Unauthorized.error(
                "This server needs a valid token: send `Authorization: Bearer TOKEN`, or set POWERCONTEXT_TOKEN for the CLI.",
            ));
        }
        let ConnectInfo(client) = request
            .extensions()
            .get::<ConnectInfo<Client>>()
            .expect("the server adds each connection's client");
        if client.is_own_user(self.address).map_err(Error::internal)? {
            return Ok(());
        }
        Err(Code::Unauthorized.error(
            "This server has no token, so it answers only the user that runs it. To share it, start it with --token.",
        ))
    }
}

fn bearer_token(request: &Request) -> Option<String> {
    let (scheme, token) = header_text(request.headers(), header::AUTHORIZATION).split_once(' ')?;
    scheme.eq_ignore_ascii_case("Bearer").then(|| token.trim().to_owned())
}

/// The scheme is not compared, since a proxy may have ended TLS.
fn is_same_origin(origin: &HeaderValue, host: Option<&Authority>) -> bool {
    let origin = origin.to_str().ok().and_then(|origin| Url::parse(origin).ok());
    let (Some(origin), Some(host)) = (origin, host) else {
        return false;
    };
    let same_port = origin.port() == host.port_u16() || origin.port_or_known_default() == host.port_u16();
    same_port
        && origin
            .host_str()
            .is_some_and(|name| name.eq_ignore_ascii_case(host.host()))
}
