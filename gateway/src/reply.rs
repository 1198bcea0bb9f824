//! An operation's result, as REST and MCP send it.

use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use http::{HeaderName, HeaderValue, StatusCode, header};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use powercontext_model::{Error, Result};
use powercontext_proto::{Artifact, Document, Source};
use serde::Serialize;

pub const JSON: &str = "application/json";
pub const SELECTION_DIGEST: &str = "x-powercontext-selection-digest";
pub const REPORT_DIGEST: &str = "x-powercontext-report-digest";

pub struct Reply {
    pub content_type: &'static str,
    pub headers: Vec<(&'static str, String)>,
    /// In parts, so that a report is not copied to put it in its wrapper. None for HTTP 204.
    pub body: Vec<Bytes>,
}

pub fn segment(text: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
    utf8_percent_encode(text, RESERVED)
}

pub fn json(message: impl Serialize) -> Result<Reply> {
    Ok(Reply {
        content_type: JSON,
        headers: Vec::new(),
        body: vec![serde_json::to_vec(&message).map_err(Error::internal)?.into()],
    })
}

pub fn new_source(source: Source) -> Result<Reply> {
    let location = format!(
        "/v1/scopes/{}/sources/content/{}",
        segment(&source.scope_id),
        segment(&source.source_id)
    );
    Ok(json(source)?.with("location", location))
}

pub fn artifact(artifact: Artifact) -> Result<Reply> {
    Ok(json(&artifact)?.with("etag", Artifact::etag(artifact.revision)))
}

pub fn new_artifact(created: Artifact) -> Result<Reply> {
    let location = format!(
        "/v1/scopes/{}/artifacts/{}/{}",
        segment(&created.scope_id),
        created.family,
        segment(&created.artifact_id)
    );
    Ok(artifact(created)?.with("location", location))
}

pub fn document(document: Document) -> Result<Reply> {
    let Document {
        format,
        body,
        selection_digest,
        report_digest,
        filename,
    } = document;
    let (content_type, body) = match format.as_str() {
        _ if body.is_empty() => (JSON, Vec::new()),
        "markdown" => ("text/markdown; charset=utf-8", vec![body]),
        _ if filename.is_some() => (JSON, vec![body]),
        _ => {
            let rest = format!(
                r#","markdown":null,"selection_digest":"{selection_digest}","report_digest":"{report_digest}"}}"#
            );
            (JSON, vec![r#"{"format":"json","report":"#.into(), body, rest.into()])
        }
    };
    let digests = [(SELECTION_DIGEST, selection_digest), (REPORT_DIGEST, report_digest)];
    let mut headers: Vec<_> = digests.into_iter().filter(|_| !body.is_empty()).collect();
    headers.extend(filename.map(|name| ("content-disposition", format!("attachment; filename=\"{name}\""))));
    Ok(Reply {
        content_type,
        headers,
        body,
    })
}

impl Reply {
    fn with(mut self, name: &'static str, value: String) -> Self {
        self.headers.push((name, value));
        self
    }

    pub fn respond(mut self, status: u16) -> Response {
        let length: usize = self.body.iter().map(Bytes::len).sum();
        let status = StatusCode::from_u16(status).unwrap_or_default();
        let head = [
            (header::CONTENT_TYPE, HeaderValue::from_static(self.content_type)),
            (header::CONTENT_LENGTH, length.into()),
        ];
        let mut response = match self.body.len() {
            0 => StatusCode::NO_CONTENT.into_response(),
            1 => (status, head, Body::from(self.body.remove(0))).into_response(),
            _ => (
                status,
                head,
                Body::from_stream(futures_util::stream::iter(self.body.into_iter().map(Ok::<_, Error>))),
            )
                .into_response(),
        };
        let valid =
            |(name, value): (_, String)| Some((HeaderName::from_static(name), HeaderValue::try_from(value).ok()?));
        response
            .headers_mut()
            .extend(self.headers.into_iter().filter_map(valid));
        response
    }
}

/// A refusal on its way out. The edge writes it, as HTTP or as gRPC.
pub struct Refusal(pub Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        axum::Extension(self.0).into_response()
    }
}
