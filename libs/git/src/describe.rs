//! A commit's author, subject and `Scope:` line, as `git log` shows them.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use git2::{Commit, Mailmap, Time};
use powercontext_model::{clock::SECOND, digest, secret, text};
use powercontext_proto::{GitCommit, json::TIMES};

/// Trims and shortens a text from Git, which may be of any length, and masks any credential in it. `None` if it is blank.
pub fn prose(whole: &str, most: usize) -> Option<String> {
    let whole = secret::mask(whole);
    let trimmed = whole.trim_matches(|c: char| c.is_whitespace() || c.is_control());
    (!trimmed.is_empty()).then(|| text::clip(trimmed, most))
}

/// Reads a part of a commit in the encoding that its header names.
fn decode<'a>(commit: &Commit, bytes: &'a [u8]) -> Cow<'a, str> {
    let encoding = match commit.message_encoding() {
        // Git takes the names of iconv, which has these two for Windows' Chinese and Japanese code pages.
        Ok(Some(label)) if label.eq_ignore_ascii_case("cp936") => Some(encoding_rs::GBK),
        Ok(Some(label)) if label.eq_ignore_ascii_case("cp932") => Some(encoding_rs::SHIFT_JIS),
        Ok(Some(label)) => Encoding::for_label_no_replacement(label.as_bytes()),
        Ok(None) | Err(_) => None,
    };
    encoding.unwrap_or(UTF_8).decode_without_bom_handling(bytes).0
}

/// The first paragraph of the message, on one line.
pub fn subject(commit: &Commit) -> String {
    decode(commit, commit.summary_bytes().unwrap_or(b"")).into_owned()
}

/// What a message's `Scope:` line says. A squash gathers several messages, so the line may stand anywhere. Of several
/// the last counts, though one of a single word goes before a sentence that happens to begin so.
fn scope_line(message: &str) -> Option<&str> {
    let values = message.lines().filter_map(|line| {
        let (name, value) = line.split_once(':')?;
        (name.trim().eq_ignore_ascii_case("scope") && !value.trim().is_empty()).then(|| value.trim())
    });
    values.max_by_key(|value| !value.contains(char::is_whitespace))
}

pub fn microseconds(time: Time) -> i64 {
    let microseconds = time.seconds().saturating_mul(SECOND);
    microseconds.clamp(TIMES.start, TIMES.end - SECOND)
}

/// A hash of what a rebase or an amend keeps: the author, the author's time and the subject.
pub fn authorship(commit: &Commit) -> String {
    let author = commit.author();
    let time = author.when().seconds().to_le_bytes();
    digest::hex_key(&[author.email_bytes(), &time, subject(commit).as_bytes()])
}

pub fn describe(commit: &Commit, mailmap: Option<&Mailmap>) -> GitCommit {
    let mapped = mailmap.and_then(|mailmap| commit.author_with_mailmap(mailmap).ok());
    let author = commit.author();
    let name = match &mapped {
        Some(mapped) if mapped.name_bytes() != author.name_bytes() => String::from_utf8_lossy(mapped.name_bytes()),
        _ => decode(commit, author.name_bytes()),
    };
    let message = decode(commit, commit.message_bytes());
    let mut parents = commit.parent_ids().map(|parent| parent.to_string());
    GitCommit {
        sha: commit.id().to_string(),
        author: prose(&name, 128),
        authored_at: microseconds(author.when()),
        committed_at: Some(microseconds(commit.time())),
        subject: prose(&subject(commit), 256),
        trailer: scope_line(&message).and_then(|name| prose(&text::composed(name), 256)),
        parent: parents.next(),
        merged: parents.next(),
        ..Default::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_line_may_stand_anywhere() {
        for (message, scope) in [
            ("Fix\n\nScope: parser\n\nCo-authored-by: codex <c@x>", Some("parser")),
            ("Squashed\n\n    Fix\n\n    scope:lexer\r\n", Some("lexer")),
            ("Fix\n\nScope: a\nScope: b\nScope: only the tests", Some("b")),
            ("Fix the Scope: parser\n\nScope:", None),
        ] {
            assert_eq!(scope_line(message), scope, "{message}");
        }
    }
}
