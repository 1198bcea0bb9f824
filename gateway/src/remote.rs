//! The REST client, through which the CLI calls a server's operations.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode, header};
use powercontext_model::{Code, Error, Result};
use powercontext_proto::Document;
use powercontext_rpc::{Credentials, edge::header_text, is_loopback};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

use crate::{
    endpoint::Endpoint,
    reply::{REPORT_DIGEST, SELECTION_DIGEST, segment},
};

#[derive(Clone)]
pub struct Remote {
    client: reqwest::Client,
    url: Url,
}

#[derive(Deserialize)]
struct ErrorEnvelope {
    error: ErrorBody,
}

#[derive(Deserialize)]
struct ErrorBody {
    code: String,
    message: String,
    details: Option<Box<Value>>,
}

impl Remote {
    pub fn new(url: &str, credentials: &Credentials) -> Result<Self> {
        let url = credentials.url("--server-url", url)?;
        let authorization = credentials.header()?.map(|token| (header::AUTHORIZATION, token));
        let mut client = reqwest::Client::builder()
            .default_headers(authorization.into_iter().collect())
            .redirect(reqwest::redirect::Policy::none())
            // Shorter than the server's own, so that no request is sent just as the server closes the connection.
            .pool_idle_timeout(Duration::from_secs(15))
            .connect_timeout(Duration::from_secs(5))
            .timeout(Duration::from_secs(60));
        let unusable = |error| Error::invalid("--tls-ca", &format!("cannot be used: {error}"));
        // Reading the system's authorities takes longer than a whole command does, so plain HTTP goes without.
        if credentials.authority.is_some() || url.scheme() == "http" {
            let pem = credentials.authority.as_deref().unwrap_or(b"");
            client = client.tls_certs_only(reqwest::Certificate::from_pem_bundle(pem).map_err(unusable)?);
        }
        if url.host_str().is_some_and(is_loopback) {
            client = client.no_proxy();
        }
        Ok(Self {
            client: client.build().map_err(unusable)?,
            url,
        })
    }

    /// Fields of the reply that this release does not know are ignored, so that a newer server may add some.
    pub(crate) async fn call<R: DeserializeOwned>(
        &self,
        endpoint: Endpoint,
        request: serde_json::Result<Value>,
    ) -> Result<R> {
        let (_, body) = self.send(endpoint, request.map_err(Error::internal)?).await?;
        serde_json::from_slice(&body).map_err(|_| self.failure("gave an answer that this release cannot read"))
    }

    /// Calls an operation whose reply is a rendered document.
    pub(crate) async fn download(&self, endpoint: Endpoint, request: serde_json::Result<Value>) -> Result<Document> {
        let mut fields = request.map_err(Error::internal)?;
        // JSON then comes without its wrapper. Markdown would gain its envelope, which only an export asks for.
        if fields["format"] == "json" {
            fields["download"] = true.into();
        }
        let (headers, body) = self.send(endpoint, fields).await?;
        let is_markdown = header_text(&headers, header::CONTENT_TYPE).contains("markdown");
        Ok(Document {
            format: if is_markdown { "markdown" } else { "json" }.into(),
            selection_digest: header_text(&headers, SELECTION_DIGEST).into(),
            report_digest: header_text(&headers, REPORT_DIGEST).into(),
            filename: header_text(&headers, header::CONTENT_DISPOSITION)
                .split('"')
                .nth(1)
                .map(str::to_owned),
            body,
        })
    }

    async fn send(&self, endpoint: Endpoint, fields: Value) -> Result<(HeaderMap, Bytes)> {
        let unreachable = |error: reqwest::Error| {
            let mut cause: &dyn std::error::Error = &error;
            while let Some(deeper) = cause.source() {
                cause = deeper;
            }
            self.failure(&format!("cannot be reached: {cause}"))
        };
        let response = self.request(&endpoint, fields).send().await.map_err(unreachable)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.bytes().await.map_err(unreachable)?;
        if !status.is_success() {
            return Err(self.refusal(&endpoint, status, &body));
        }
        Ok((headers, body))
    }

    fn request(&self, endpoint: &Endpoint, mut fields: Value) -> reqwest::RequestBuilder {
        let members = fields.as_object_mut().expect("a message is an object");
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let mut path = endpoint.path.to_owned();
        for field in endpoint.path_fields() {
            let value = members.shift_remove(field).expect("a path names fields of its request");
            path = path.replace(&format!("{{{field}}}"), &segment(&plain(&value)).to_string());
        }
        let mut url = self.url.clone();
        url.set_path(&format!("{}{path}", self.url.path().trim_end_matches('/')));
        if endpoint.verb != Method::GET {
            let mut request = self.client.request(endpoint.verb.clone(), url).json(members);
            if powercontext_model::request::allows_secrets() {
                request = request.header(powercontext_rpc::ALLOW_SECRET, "true");
            }
            return request;
        }
        let given = members.iter().filter(|(_, value)| !value.is_null());
        url.query_pairs_mut()
            .extend_pairs(given.map(|(name, value)| (name, plain(value))));
        self.client.get(url)
    }

    fn refusal(&self, endpoint: &Endpoint, status: StatusCode, body: &[u8]) -> Error {
        let Ok(ErrorEnvelope { error }) = serde_json::from_slice(body) else {
            return self.failure(&format!("answered HTTP {status}"));
        };
        match Code::named(&error.code).or(Code::nearest_to(status.as_u16())) {
            Some(Code::NotFound) if endpoint.needs_reports() && error.details.is_none() => {
                Code::NotFound.error("This needs reports, and the server runs with --no-reports.")
            }
            Some(code) => Error {
                code,
                message: error.message,
                details: error.details,
            },
            None => self.failure(&format!("answered HTTP {status}")),
        }
    }

    fn failure(&self, what: &str) -> Error {
        Code::ServiceUnavailable.error(format!(
            "The server at {} {what}.",
            self.url.origin().ascii_serialization()
        ))
    }
}
