//! What a webhook says.

use powercontext_model::{
    Error, Result, digest,
    text::{clip, visible},
};
use powercontext_proto::{Standing, WorkItem, WorkList};
use serde_json::json;

const TYPE: &str = "standing.changed";
/// The most characters of one title, name or reason in the line.
const LONGEST_PART: usize = 200;

pub struct Notice {
    pub scope_id: String,
    pub id: String,
    /// JSON.
    pub body: String,
}

/// The same for every attempt, so that a receiver can tell a repeat.
pub fn id(scope_id: &str, standing: Standing, since: Option<i64>, waiting_on: Option<&str>) -> String {
    let facts = json!([scope_id, standing as i32, since, waiting_on]).to_string();
    format!("msg_{}", digest::hex_key(&[facts.as_bytes()]))
}

impl Notice {
    pub fn of(item: &WorkItem) -> Result<Self> {
        let work = serde_json::to_value(item).map_err(Error::internal)?;
        let mut body = json!({"type": TYPE, "timestamp": work["since"], "trust": WorkList::TRUST, "text": line(item)});
        for field in [
            "scope_id",
            "title",
            "path",
            "standing",
            "since",
            "waiting_on",
            "reason",
            "revision",
        ] {
            body[field] = work[field].clone();
        }
        Ok(Self {
            scope_id: item.scope_id.clone(),
            id: id(&item.scope_id, item.standing(), item.since, item.waiting_on.as_deref()),
            body: body.to_string(),
        })
    }
}

/// Such as `Shop / Refunds has a question, waiting on sender: Which currency?`
fn line(item: &WorkItem) -> String {
    let mut line = match item.path.first() {
        Some(project) => format!("{} / {}", plain(&project.title), plain(&item.title)),
        None => plain(&item.title),
    };
    line += match item.standing() {
        Standing::Question => " has a question",
        Standing::Declined => " was declined",
        Standing::Blocked => " is blocked",
        Standing::InReview => " is in review",
        Standing::Ready => " is ready",
        Standing::InProgress => " is in progress",
        Standing::Done => " is done",
        Standing::NotStarted | Standing::Unspecified => " is not started",
    };
    if let Some(name) = &item.waiting_on {
        line += &format!(", waiting on {}", plain(name));
    }
    if let Some(reason) = &item.reason {
        line += &format!(": {}", plain(reason));
    }
    line
}

/// A user's text on one line, in a form from which a chat tool makes no mention, no image and no disguised link.
///
/// Slack and Markdown both show the three entities as the characters. Neither has an escape for `@` that the other
/// shares, so a zero-width space follows it.
fn plain(text: &str) -> String {
    let words = visible(text).split_whitespace().collect::<Vec<_>>().join(" ");
    clip(&words, LONGEST_PART)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('@', "@\u{200b}")
        .replace("](", "]\u{200b}(")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_makes_no_mention_link_or_second_line() {
        let item = WorkItem {
            title: "<!channel> R&D".into(),
            standing: Standing::Question.into(),
            waiting_on: Some("@here".into()),
            reason: Some("See\r\n[the docs](https://example.com)\u{2028}\u{202e}".into()),
            ..Default::default()
        };
        assert_eq!(
            line(&item).replace('\u{200b}', "·"),
            "&lt;!channel&gt; R&amp;D has a question, waiting on @·here: \
             See [the docs]·(https://example.com)⟨U+2028⟩⟨U+202E⟩"
        );
    }
}
