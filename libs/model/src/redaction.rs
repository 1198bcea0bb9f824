//! Replacing a text, wherever a stored message has it, by a mark that says who did so and when.

use powercontext_proto::{RedactRequest, Text, Texts};
use serde_json::Value;

use crate::{Error, Result, text::clip};

const OPENING: &str = "[redacted";
/// A shorter text would be found inside other words.
const SHORTEST: usize = 4;

pub struct Redaction {
    text: String,
    mark: String,
}

/// Such as `[redacted 2026-03-01 by reviewer]`. It needs no escaping in JSON, and never holds `text`.
pub fn mark(text: &str, name: Option<&str>, now: i64) -> Result<String> {
    let time = jiff::Timestamp::from_microsecond(now).map_err(Error::internal)?;
    let unsigned = format!("{OPENING} {}]", time.strftime("%F"));
    let signed = name.map(|name| {
        let plain: String = name
            .chars()
            .filter(|c| c.is_alphanumeric() || " .-_@".contains(*c))
            .collect();
        unsigned.replace(']', &format!(" by {}]", clip(&plain, 64)))
    });
    let mut marks = signed.into_iter().chain([unsigned]);
    marks
        .find(|mark| !mark.contains(text))
        .ok_or_else(|| Error::invalid("text", "must not be part of the mark that would replace it"))
}

impl Redaction {
    pub fn new(request: &RedactRequest) -> Result<Self> {
        if request.text.chars().count() < SHORTEST {
            return Err(Error::invalid(
                "text",
                &format!("must have at least {SHORTEST} characters"),
            ));
        }
        if !request.mark.starts_with(OPENING) {
            return Err(Error::invalid("mark", "is required"));
        }
        Ok(Self {
            text: request.text.clone(),
            mark: request.mark.clone(),
        })
    }

    /// Returns whether the message changed. Its identifiers never do.
    pub fn apply(&self, message: &mut dyn Texts) -> Result<bool> {
        let mut changed = false;
        message.visit_texts(&mut |kind, text| {
            match kind {
                Text::Words(most) if self.in_words(text) => {
                    // The mark may be longer than what it replaces, and the field must stay valid.
                    *text = clip(text, most);
                    changed = true;
                }
                Text::Json => changed |= self.in_json_text(text),
                Text::Words(_) | Text::Identifier => {}
            }
            Ok(())
        })?;
        Ok(changed)
    }

    fn in_words(&self, words: &mut String) -> bool {
        let mut changed = words.contains(&self.text);
        if changed {
            *words = words.replace(&self.text, &self.mark);
        }
        // A summary that was cut short may end in the text's first part.
        if let Some(kept) = words.strip_suffix('…') {
            let ends = self.text.char_indices().skip(SHORTEST).map(|(end, _)| end);
            if let Some(before) = ends.filter_map(|end| kept.strip_suffix(&self.text[..end])).last() {
                *words = format!("{before}{}", self.mark);
                changed = true;
            }
        }
        changed
    }

    fn in_json_text(&self, json: &mut String) -> bool {
        let Ok(mut value) = serde_json::from_str(json) else {
            return self.in_words(json);
        };
        let changed = self.in_json(&mut value);
        if changed {
            *json = value.to_string();
        }
        changed
    }

    fn in_json(&self, value: &mut Value) -> bool {
        let mut changed = false;
        match value {
            // A captured text may itself be JSON, in which the text is escaped once more.
            Value::String(text) => changed = self.in_words(text) | self.escaped().in_words(text),
            Value::Number(number) => {
                let mut digits = number.to_string();
                changed = self.in_words(&mut digits);
                if changed {
                    *value = digits.into();
                }
            }
            Value::Array(items) => {
                for item in items {
                    changed |= self.in_json(item);
                }
            }
            Value::Object(members) => {
                for (mut name, mut member) in std::mem::take(members) {
                    changed |= self.in_words(&mut name) | self.in_json(&mut member);
                    members.insert(name, member);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
        changed
    }

    fn escaped(&self) -> Self {
        let quoted = Value::from(self.text.as_str()).to_string();
        Self {
            text: quoted[1..quoted.len() - 1].to_owned(),
            mark: self.mark.clone(),
        }
    }
}

/// Whether `given` is what `stored` is, or what it may have been before it was redacted. So a retry stays a retry.
pub fn is_same<M: Texts + Clone + PartialEq>(stored: &M, given: &M) -> bool {
    if stored == given {
        return true;
    }
    let mut stored_texts = Vec::new();
    let collected = stored.clone().visit_texts(&mut |_, text| {
        stored_texts.push(std::mem::take(text));
        Ok(())
    });
    if collected.is_err() || !stored_texts.iter().any(|text| text.contains(OPENING)) {
        return false;
    }
    let (mut given, mut stored_texts) = (given.clone(), stored_texts.into_iter());
    let replaced = given.visit_texts(&mut |_, text| {
        if let Some(redacted) = stored_texts.next().filter(|redacted| may_have_been(redacted, text)) {
            *text = redacted;
        }
        Ok(())
    });
    replaced.is_ok() && given == *stored
}

/// Whether `original` is `redacted` with something in the place of each mark.
fn may_have_been(redacted: &str, original: &str) -> bool {
    let mut pieces = redacted.split(OPENING);
    let Some(mut rest) = pieces.next().and_then(|first| original.strip_prefix(first)) else {
        return false;
    };
    let mut kept: Vec<_> = pieces
        .map(|piece| piece.split_once(']').map_or("", |(_, after)| after))
        .collect();
    let Some(last) = kept.pop() else {
        return rest.is_empty();
    };
    for piece in kept {
        let Some((_, after)) = rest.split_once(piece) else {
            return false;
        };
        rest = after;
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use powercontext_proto::{Scope, StoredSource};

    use super::*;

    const MARK: &str = "[redacted 1970-01-01 by reviewer]";

    fn redaction(text: &str) -> Redaction {
        Redaction {
            text: text.into(),
            mark: mark(text, Some("reviewer\"]"), 0).unwrap(),
        }
    }

    #[test]
    fn words_change_and_ids_do_not() {
        let original = Scope {
            scope_id: "hunter2".into(),
            title: "hunter2, twice: hunter2.".into(),
            summary: "Cut at hunte…".into(),
            ..Default::default()
        };
        let mut scope = original.clone();
        assert!(redaction("hunter2").apply(&mut scope).unwrap());
        assert_eq!(scope.scope_id, "hunter2");
        assert_eq!(scope.title, format!("{MARK}, twice: {MARK}."));
        assert_eq!(scope.summary, format!("Cut at {MARK}"));
        assert!(!redaction("hunter2").apply(&mut scope).unwrap());

        assert!(is_same(&scope, &original));
        let title = "hunter2, thrice: hunter2.".into();
        assert!(!is_same(&scope, &Scope { title, ..original }));
    }

    #[test]
    fn a_text_is_found_in_json_however_it_is_escaped() {
        let text = "a\"b\n密";
        let nested = serde_json::json!({text: [text, Value::from(text).to_string()]});
        let mut source = StoredSource {
            content: nested.to_string().replace('密', "\\u5bc6"),
            ..Default::default()
        };
        assert!(redaction(text).apply(&mut source).unwrap());
        assert_eq!(source.content, format!(r#"{{"{MARK}":["{MARK}","\"{MARK}\""]}}"#));
    }

    #[test]
    fn the_mark_never_holds_the_text() {
        assert_eq!(mark("reviewer", Some("reviewer"), 0).unwrap(), "[redacted 1970-01-01]");
        assert!(mark("redact", None, 0).is_err());
    }
}
