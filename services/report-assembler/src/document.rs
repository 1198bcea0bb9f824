//! Writing a model out: its digest, its format and the limit on its size.

use powercontext_model::{Code, Result, words::Locale};
use powercontext_proto::Document;
use powercontext_rpc::metrics::METRICS;
use serde::Serialize;

use crate::{
    canonical::Canonical,
    frozen::{Frozen, agreed},
    limits::{self, MOST_BYTES, SCOPE_BYTES},
};

#[derive(Clone, Copy)]
pub enum Format {
    Markdown,
    Json,
}

impl Format {
    pub fn parse(name: Option<&str>) -> Result<Self> {
        match name {
            None | Some("markdown") => Ok(Self::Markdown),
            Some("json") => Ok(Self::Json),
            Some(_) => Err(Code::UnsupportedReportFormat.at("format", "must be markdown or json")),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Markdown => "markdown",
            Self::Json => "json",
        }
    }
}

/// The locale that a request names, if it names one.
pub fn requested_locale(tag: Option<&str>) -> Result<Option<Locale>> {
    tag.map(|tag| Locale::parse("locale", tag)).transpose()
}

/// The locale that the Scopes agree on, or else the default.
pub fn own_locale(frozen: &Frozen) -> Locale {
    let tag = agreed(frozen.rows.iter().map(|row| &row.entry.locale)).or(frozen.envelope.locale.as_deref());
    tag.and_then(|tag| Locale::parse("locale", tag).ok())
        .unwrap_or_default()
}

/// How one model is to be written.
pub struct Output {
    pub format: Format,
    pub locale: Locale,
    /// For a download: part of the file's name, which holds no user text.
    pub download: Option<String>,
    pub selection_digest: String,
    pub scopes: usize,
}

impl Output {
    /// `model` has no `report_digest` yet. `markdown` is given it.
    pub fn write(self, model: &impl Serialize, markdown: impl FnOnce(&str) -> String) -> Result<Document> {
        let expected_bytes = (self.scopes * 2 * SCOPE_BYTES).min(MOST_BYTES);
        let Canonical {
            mut json,
            digest: report_digest,
        } = Canonical::of(model, expected_bytes)?;
        let (body, extension) = match self.format {
            Format::Json => {
                // The digest joins the very bytes that were hashed, which saves writing them again.
                json.pop();
                json.extend(format!(",\"report_digest\":\"{report_digest}\"}}").bytes());
                (json, "json")
            }
            Format::Markdown => {
                drop(json);
                (markdown(&report_digest).into_bytes(), "md")
            }
        };
        limits::check_bytes(body.len(), self.scopes)?;
        let labels = [("format", self.format.name()), ("locale", self.locale.tag())];
        METRICS.report_bytes.get_or_create(&labels).observe(body.len() as f64);
        let prefix = &self.selection_digest["sha256:".len()..][..12];
        Ok(Document {
            format: self.format.name().into(),
            body: body.into(),
            filename: self.download.map(|name| format!("handoff-{name}-{prefix}.{extension}")),
            selection_digest: self.selection_digest,
            report_digest,
        })
    }
}
