//! Who may call: the token, and the checks that keep a web page from driving a local server.

use axum::extract::Request;
use http::{HeaderValue, Version, header, uri::Authority};
use powercontext_model::{Code, Error, Result};
use powercontext_rpc::{Credentials, is_loopback};
use subtle::ConstantTimeEq;
use url::Url;

use super::Class;
use crate::rest::text;

pub struct Guard {
    token: Option<String>,
    allowed_hosts: Vec<String>,
    any_host: bool,
}

impl Guard {
    pub fn new(listening_on: &str, credentials: &Credentials, allowed_hosts: Vec<String>) -> Result<Self> {
        credentials.header()?;
        if !is_loopback(listening_on) && credentials.token.is_none() {
            return Err(Error::invalid(
                "--token",
                "is required to listen on an address that is not loopback; set POWERCONTEXT_TOKEN",
            ));
        }
        Ok(Self {
            token: credentials.token.clone(),
            any_host: !is_loopback(listening_on) && allowed_hosts.is_empty(),
            allowed_hosts,
        })
    }

    pub(super) fn check(&self, request: &Request, class: Class, is_grpc: bool) -> Result<()> {
        if class == Class::Probe {
            return Ok(());
        }
        let headers = request.headers();
        let host = request
            .uri()
            .authority()
            .cloned()
            .or_else(|| text(headers, header::HOST).parse().ok());
        // A browser speaks HTTP/2 only over TLS, where a rebound name fails the certificate. Peers go by many names.
        let is_peer = is_grpc && request.version() == Version::HTTP_2;
        if !self.any_host
            && !is_peer
            && !host
                .as_ref()
                .is_some_and(|host| is_loopback(host.host()) || self.allows(host.host()))
        {
            return Err(Code::Forbidden.at(
                "Host",
                "is not a name that this server answers to; add it with --allowed-host",
            ));
        }
        if headers
            .get(header::ORIGIN)
            .is_some_and(|origin| !is_same_origin(origin, host.as_ref()))
        {
            return Err(Code::Forbidden.at("Origin", "must be this server's own"));
        }
        let (scheme, presented) = text(headers, header::AUTHORIZATION).split_once(' ').unwrap_or_default();
        let matches = |token: &String| {
            scheme.eq_ignore_ascii_case("Bearer") && bool::from(presented.trim().as_bytes().ct_eq(token.as_bytes()))
        };
        match class == Class::Page || self.token.as_ref().is_none_or(matches) {
            true => Ok(()),
            false => Err(Code::Unauthorized.error("This server needs its token: send `Authorization: Bearer TOKEN`, or set POWERCONTEXT_TOKEN for the CLI.")),
        }
    }

    fn allows(&self, host: &str) -> bool {
        self.allowed_hosts.iter().any(|allowed| {
            allowed
                .trim()
                .parse()
                .is_ok_and(|allowed: Authority| allowed.host().eq_ignore_ascii_case(host))
        })
    }
}

/// The scheme is not compared, since a proxy may have ended TLS.
fn is_same_origin(origin: &HeaderValue, host: Option<&Authority>) -> bool {
    let origin = origin.to_str().ok().and_then(|origin| Url::parse(origin).ok());
    origin.zip(host).is_some_and(|(origin, host)| {
        let same_port = origin.port() == host.port_u16() || origin.port_or_known_default() == host.port_u16();
        same_port
            && origin
                .host_str()
                .is_some_and(|name| name.eq_ignore_ascii_case(host.host()))
    })
}
