//! A client's token and trusted authority, and where the token may be sent.

use std::net::IpAddr;

use http::HeaderValue;
use powercontext_model::{Error, Result};
use url::Url;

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
        let mut header = match HeaderValue::try_from(format!("Bearer {token}")) {
            Ok(header) if token.is_ascii() => header,
            _ => return Err(Error::invalid("--token", "must be printable ASCII")),
        };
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
