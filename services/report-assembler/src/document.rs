//! Writing a model out: its digest, its format and the limit on its size.

use powercontext_model::{Code, Error, Result, words::Locale};
use powercontext_proto::Document;
use powercontext_rpc::metrics::METRICS;
use serde::Serialize;
use serde_json::json;

use crate::{
    canonical::Canonical,
    frozen::{Frozen, shared},
};

/// A Scope with a Handoff takes about this much.
pub const SCOPE_BYTES: usize = 2000;
const MOST_BYTES: usize = 10 << 20;

pub fn too_large(reason: &str, estimated_bytes: usize, selected_scopes: usize) -> Error {
    let details = json!({"estimated_bytes": estimated_bytes, "selected_scopes": selected_scopes});
    Code::HandoffReportTooLarge
        .error(format!("The report {reason}."))
        .with(details)
}

#[derive(Clone, Copy)]
pub struct Output {
    pub format: &'static str,
    locale: Option<Locale>,
    pub download: bool,
}

impl Output {
    pub fn new(format: Option<&str>, locale: Option<&str>, download: bool) -> Result<Self> {
        let format = ["markdown", "json"]
            .into_iter()
            .find(|known| format.is_none_or(|format| format == *known));
        let format = format.ok_or_else(|| Code::UnsupportedReportFormat.at("format", "must be markdown or json"))?;
        Ok(Self {
            format,
            locale: locale.map(|tag| Locale::parse("locale", tag)).transpose()?,
            download,
        })
    }

    /// The request's, or else the one that all the Scopes have.
    pub fn locale(&self, frozen: &Frozen) -> Locale {
        let inherited =
            shared(frozen.rows.iter().map(|row| row.entry.locale.as_deref())).or(frozen.envelope.locale.as_deref());
        self.locale
            .or_else(|| Locale::parse("", inherited?).ok())
            .unwrap_or_default()
    }

    /// `model` has no `report_digest` yet. `name` is part of a download's name, and so holds no user text.
    pub fn write(
        &self,
        model: &impl Serialize,
        name: &str,
        selection_digest: &str,
        scopes: usize,
        locale: Locale,
        markdown: impl FnOnce(&str) -> String,
    ) -> Result<Document> {
        let Canonical {
            mut json,
            digest: report_digest,
        } = Canonical::of(model, (scopes * 2 * SCOPE_BYTES).min(MOST_BYTES))?;
        let (body, extension) = if self.format == "json" {
            // The digest joins the very bytes that were hashed, which saves writing them again.
            json.pop();
            json.extend(format!(",\"report_digest\":\"{report_digest}\"}}").bytes());
            (json, "json")
        } else {
            drop(json);
            (markdown(&report_digest).into_bytes(), "md")
        };
        if body.len() > MOST_BYTES {
            let reason =
                "is over 10 MiB. Ask for the detail summary, select a subtree, or filter by kind, label or disposition";
            return Err(too_large(reason, body.len(), scopes));
        }
        METRICS
            .report_bytes
            .get_or_create(&[("format", self.format), ("locale", locale.tag())])
            .observe(body.len() as f64);
        let prefix = &selection_digest["sha256:".len()..][..12];
        Ok(Document {
            format: self.format.into(),
            body: body.into(),
            selection_digest: selection_digest.into(),
            report_digest,
            filename: self.download.then(|| format!("handoff-{name}-{prefix}.{extension}")),
        })
    }
}
