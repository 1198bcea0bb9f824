//! What a call to another process carries of the request that caused it.

use http::{HeaderMap, HeaderValue};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode, utf8_percent_encode};
use powercontext_model::{Error, Result, request};

use crate::{ALLOW_SECRET, REQUEST_ID};

const PRINCIPAL: &str = "x-powercontext-principal";
/// gRPC allows eight digits.
const LONGEST_TIMEOUT_MILLIS: u128 = 99_999_999;

pub fn write(headers: &mut HeaderMap) {
    let timeout = request::time_left().map(|left| format!("{}m", left.as_millis().min(LONGEST_TIMEOUT_MILLIS)));
    let principal = request::principal().map(|name| utf8_percent_encode(&name, NON_ALPHANUMERIC).to_string());
    for (name, value) in [
        (REQUEST_ID, request::id()),
        ("grpc-timeout", timeout),
        (PRINCIPAL, principal),
        (ALLOW_SECRET, request::allows_secrets().then(|| "true".to_owned())),
    ] {
        if let Some(value) = value {
            headers.insert(
                name,
                HeaderValue::try_from(value).expect("each of these is printable ASCII"),
            );
        }
    }
}

/// What the calling service vouches for.
pub struct Forwarded {
    principal: Option<String>,
}

pub fn read(headers: &HeaderMap) -> Result<Forwarded> {
    let principal = headers
        .get(PRINCIPAL)
        .map(|name| percent_decode(name.as_bytes()).decode_utf8());
    let principal = principal
        .transpose()
        .map_err(|_| Error::invalid(PRINCIPAL, "must be percent-encoded UTF-8"))?;
    Ok(Forwarded {
        principal: principal.map(String::from),
    })
}

impl Forwarded {
    pub async fn apply<T>(self, work: impl Future<Output = T>) -> T {
        match self.principal {
            Some(name) => request::as_principal(name, work).await,
            None => work.await,
        }
    }
}
