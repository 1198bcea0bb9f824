//! The operations as typed methods, for the CLI. The table in `operations` generates them.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, Method, header};
use powercontext_model::{Code, Error, Result};
use powercontext_rpc::{Credentials, is_loopback};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use crate::{
    Gateway,
    operations::Operation,
    reply::{REPORT_DIGEST, SELECTION_DIGEST, segment},
    rest::text,
};

#[derive(Clone)]
pub enum Api {
    Local(Arc<Gateway>),
    Remote(Remote),
}

#[derive(Clone)]
pub struct Remote {
    client: reqwest::Client,
    url: Url,
}

impl Api {
    pub fn remote(url: &str, credentials: &Credentials) -> Result<Self> {
        let url = credentials.url("--server-url", url)?;
        let mut client = reqwest::Client::builder()
            .default_headers(
                credentials
                    .header()?
                    .map(|token| (header::AUTHORIZATION, token))
                    .into_iter()
                    .collect(),
            )
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(5))
            .timeout(Duration::from_secs(60));
        let unusable = |error| Error::invalid("--tls-ca", &format!("cannot be used: {error}"));
        // Reading the system's authorities takes longer than a whole command does, so plain HTTP goes without.
        if credentials.authority.is_some() || url.scheme() == "http" {
            let pem = credentials.authority.as_deref().unwrap_or_default();
            client = client.tls_certs_only(reqwest::Certificate::from_pem_bundle(pem).map_err(unusable)?);
        }
        if is_loopback(url.host_str().unwrap_or_default()) {
            client = client.no_proxy();
        }
        Ok(Self::Remote(Remote {
            client: client.build().map_err(unusable)?,
            url,
        }))
    }

    /// Call this before the process ends.
    pub async fn flush(&self) {
        if let Self::Local(gateway) = self {
            gateway.flush().await;
        }
    }
}

impl Remote {
    pub(crate) async fn call<R: DeserializeOwned + 'static>(
        &self,
        name: &str,
        request: serde_json::Result<Value>,
    ) -> Result<R> {
        let operation = Operation::named(name).expect("the table passes its own names");
        let mut fields = request.map_err(Error::internal)?;
        if operation.method().response == "Document" {
            fields["download"] = true.into();
        }
        let (headers, body) = self.send(operation, fields).await?;
        let mut document: Option<R> = None;
        if let Some(slot) =
            (&mut document as &mut dyn std::any::Any).downcast_mut::<Option<powercontext_proto::Document>>()
        {
            *slot = Some(powercontext_proto::Document {
                format: if text(&headers, header::CONTENT_TYPE).contains("markdown") {
                    "markdown"
                } else {
                    "json"
                }
                .into(),
                selection_digest: text(&headers, SELECTION_DIGEST).into(),
                report_digest: text(&headers, REPORT_DIGEST).into(),
                filename: text(&headers, header::CONTENT_DISPOSITION)
                    .split('"')
                    .nth(1)
                    .map(str::to_owned),
                body: body.clone(),
            });
        }
        document.map_or_else(
            || serde_json::from_slice(&body).map_err(|_| self.failure("gave an answer that this release cannot read")),
            Ok,
        )
    }

    async fn send(&self, operation: &Operation, mut fields: Value) -> Result<(HeaderMap, bytes::Bytes)> {
        let members = fields.as_object_mut().expect("a message is an object");
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let mut path = operation.path.to_owned();
        for field in operation.path_fields() {
            path = path.replace(
                &format!("{{{field}}}"),
                &segment(&plain(&members.shift_remove(field).unwrap_or_default())).to_string(),
            );
        }
        let mut url = self.url.clone();
        url.set_path(&format!("{}{path}", self.url.path().trim_end_matches('/')));
        let request = match operation.verb {
            Method::GET => {
                url.query_pairs_mut().extend_pairs(
                    members
                        .iter()
                        .filter(|(_, value)| !value.is_null())
                        .map(|(name, value)| (name, plain(value))),
                );
                self.client.get(url)
            }
            _ => self.client.request(operation.verb.clone(), url).json(members),
        };
        let unreachable = |error: reqwest::Error| {
            let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
            self.failure(&format!(
                "cannot be reached: {}",
                cause.map(ToString::to_string).unwrap_or_default()
            ))
        };
        let response = request.send().await.map_err(unreachable)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.bytes().await.map_err(unreachable)?;
        if status.is_success() {
            return Ok((headers, body));
        }
        let error = serde_json::from_slice(&body).unwrap_or(json!({}))["error"].take();
        let code = error["code"]
            .as_str()
            .and_then(Code::named)
            .ok_or_else(|| self.failure(&format!("answered HTTP {status}")))?;
        if code == Code::NotFound && operation.is_report() {
            return Err(code.error("This needs reports, and the server runs with --no-reports."));
        }
        Err(Error {
            code,
            message: plain(&error["message"]),
            details: error["details"].is_object().then(|| error["details"].clone().into()),
        })
    }

    fn failure(&self, what: &str) -> Error {
        Code::ServiceUnavailable.error(format!(
            "The server at {} {what}.",
            self.url.origin().ascii_serialization()
        ))
    }
}
