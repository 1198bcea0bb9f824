//! A Git checkout as evidence: the Source that a Handoff cites for its commit.

use powercontext_model::{Error, Result};
use powercontext_proto::{Checkout, HandoffContent};
use serde_json::json;

const PREFIX: &str = "git-commit:";

fn is_whole_hash(commit: &str) -> bool {
    [40, 64].contains(&commit.len()) && commit.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn check(checkout: &mut Checkout) -> Result<()> {
    if !is_whole_hash(&checkout.commit) {
        return Err(Error::invalid(
            "checkout.commit",
            "must be a whole hash of 40 or 64 hexadecimal digits",
        ));
    }
    checkout.commit.make_ascii_lowercase();
    Ok(())
}

/// The Source's id and its text.
pub fn source(checkout: &Checkout) -> (String, String) {
    let Checkout {
        commit,
        uncommitted_files,
        ..
    } = checkout;
    let suffix = match uncommitted_files {
        Some(0) => String::new(),
        Some(count) => format!("+{count}"),
        None => "+?".into(),
    };
    let text = json!({"kind": "git-commit", "commit": commit, "uncommitted_files": uncommitted_files});
    (format!("{PREFIX}{commit}{suffix}"), text.to_string())
}

/// The checkout of content that has no stamp: a revision of format 1, or a Prepared Handoff.
pub fn cited_by(content: &HandoffContent) -> Option<Checkout> {
    let mut ids = content
        .citations()
        .into_iter()
        .filter_map(|citation| citation.source_ref.as_ref());
    let id = ids.find_map(|source| source.source_id.strip_prefix(PREFIX))?;
    let (commit, files) = id.split_once('+').unwrap_or((id, "0"));
    is_whole_hash(commit).then(|| Checkout {
        commit: commit.into(),
        uncommitted_files: files.parse().ok(),
        ..Default::default()
    })
}
