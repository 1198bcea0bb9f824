//! The last lines of a Markdown export, which let it be verified, replayed and compared as a JSON export can.
//!
//! They are link definitions, which a Markdown viewer does not show: the report's envelope, then a digest of all that
//! comes before that line.

use base64::{Engine, engine::general_purpose::STANDARD};
use powercontext_proto::ExactSelection;
use prost::Message;

use crate::{Code, Result, digest};

const SELECTION: &str = "\n[exact-selection]: data:application/x-protobuf;base64,";
const TEXT_DIGEST: &str = "\n[text-digest]: ";

/// What a Markdown export says of itself, beside what its text gives.
pub struct MarkdownExport {
    pub envelope: ExactSelection,
    pub claimed_selection_digest: Option<String>,
    pub claimed_text_digest: String,
    pub text_digest: String,
}

/// Makes a Markdown report an export.
pub fn seal(markdown: &mut String, envelope: &ExactSelection) {
    *markdown += SELECTION;
    STANDARD.encode_string(envelope.encode_to_vec(), markdown);
    let text_digest = digest::of_canonical(markdown.as_bytes());
    markdown.extend([TEXT_DIGEST, &text_digest, "\n"]);
}

/// Reads an export. It may have been given Windows' line endings since.
pub fn open(markdown: &str) -> Result<MarkdownExport> {
    let markdown = markdown.replace("\r\n", "\n");
    let bare = || Code::InvalidRequest.error("carries no selection; save it with `powercontext report export`");
    let (text, claimed_text_digest) = markdown.rsplit_once(TEXT_DIGEST).ok_or_else(bare)?;
    let (report, encoded) = text.rsplit_once(SELECTION).ok_or_else(bare)?;
    let damaged = || Code::InvalidRequest.error("has changed since it was exported: its selection cannot be read");
    let bytes = STANDARD.decode(encoded).map_err(|_| damaged())?;
    let claimed_selection_digest = report.lines().find_map(|line| line.strip_prefix("selection_digest: "));
    Ok(MarkdownExport {
        envelope: ExactSelection::decode(&*bytes).map_err(|_| damaged())?,
        claimed_selection_digest: claimed_selection_digest.map(str::to_owned),
        claimed_text_digest: claimed_text_digest.trim_end().to_owned(),
        text_digest: digest::of_canonical(text.as_bytes()),
    })
}
