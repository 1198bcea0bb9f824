//! An operation's result, as REST and MCP send it.

use axum::{
    body::Body,
    response::{AppendHeaders, IntoResponse, Response},
};
use bytes::Bytes;
use http::{StatusCode, header};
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
    /// Empty for HTTP 204.
    pub body: Bytes,
}

pub fn segment(text: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
    utf8_percent_encode(text, RESERVED)
}

pub fn json(message: impl Serialize) -> Result<Reply> {
    Ok(Reply {
        content_type: JSON,
        headers: Vec::new(),
        body: serde_json::to_vec(&message).map_err(Error::internal)?.into(),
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

/// A JSON report that is no download, in the shape that the original gives it. The report is put in as it is, because
/// parsing it again would add a tenth to its time.
fn wrap(report: &[u8], selection_digest: &str, report_digest: &str) -> Bytes {
    let rest =
        format!(r#","markdown":null,"selection_digest":"{selection_digest}","report_digest":"{report_digest}"}}"#);
    [br#"{"format":"json","report":"#, report, rest.as_bytes()]
        .concat()
        .into()
}

pub fn document(document: Document) -> Result<Reply> {
    let Document {
        format,
        body,
        selection_digest,
        report_digest,
        filename,
    } = document;
    let mut reply = Reply {
        content_type: JSON,
        headers: Vec::new(),
        body,
    };
    if reply.body.is_empty() {
        return Ok(reply);
    }
    if format == "markdown" {
        reply.content_type = "text/markdown; charset=utf-8";
    } else if filename.is_none() {
        reply.body = wrap(&reply.body, &selection_digest, &report_digest);
    }
    if let Some(name) = filename {
        reply = reply.with("content-disposition", format!("attachment; filename=\"{name}\""));
    }
    Ok(reply
        .with(SELECTION_DIGEST, selection_digest)
        .with(REPORT_DIGEST, report_digest))
}

impl Reply {
    fn with(mut self, name: &'static str, value: String) -> Self {
        self.headers.push((name, value));
        self
    }

    pub fn respond(self, status: u16) -> Response {
        if self.body.is_empty() {
            return StatusCode::NO_CONTENT.into_response();
        }
        let status = StatusCode::from_u16(status).expect("the table holds HTTP statuses");
        (
            status,
            [(header::CONTENT_TYPE, self.content_type)],
            AppendHeaders(self.headers),
            Body::from(self.body),
        )
            .into_response()
    }
}
