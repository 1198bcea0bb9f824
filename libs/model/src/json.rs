//! Reading JSON, with errors that name the field and never quote a value.

use powercontext_proto::Check;
use serde::{Serialize, de::DeserializeOwned};
use serde_ignored::Path;
use serde_json::{Value, error::Category};

use crate::{Code, Error, Result, text::clip};

/// The largest free-form JSON value, in bytes. Parsed, it takes some forty times as much.
pub const FREE_FORM_LIMIT: usize = 1 << 20;

/// Reads the JSON at `field`, or a whole body if that is empty. A field that `T` does not have is refused.
pub fn parse<T: DeserializeOwned>(field: &str, json: &[u8]) -> Result<T> {
    let mut first_unknown = None;
    let note_unknown = |path: Path| {
        first_unknown.get_or_insert_with(|| spell(&path));
    };
    let parsed = read(field, json, note_unknown);
    match first_unknown {
        Some(path) => Err(Error::invalid(&within(field, &path), "is not a known field")),
        None => parsed,
    }
}

/// The same for JSON that another program or a later release wrote. Fields that `T` does not have are passed over.
pub fn parse_foreign<T: DeserializeOwned>(field: &str, json: &[u8]) -> Result<T> {
    read(field, json, |_| {})
}

fn read<T: DeserializeOwned>(field: &str, json: &[u8], on_unknown: impl FnMut(Path)) -> Result<T> {
    // Editors on Windows begin a UTF-8 file with a byte order mark.
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let mut reader = serde_json::Deserializer::from_slice(json);
    let parsed = serde_ignored::deserialize(&mut reader, on_unknown).and_then(|value| {
        reader.end()?;
        Ok(value)
    });
    parsed.map_err(|error| {
        // Tracking the path of a failure costs time, so it is done only once there is one.
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(json));
        let path = tracked
            .err()
            .map_or(String::new(), |tracked| tracked.path().to_string());
        Error::invalid(&within(field, &path), &rule(&error))
    })
}

/// As in `.state[0].text`.
fn spell(path: &Path) -> String {
    match path {
        Path::Root => String::new(),
        Path::Seq { parent, index } => format!("{}[{index}]", spell(parent)),
        Path::Map { parent, key } => format!("{}.{key}", spell(parent)),
        Path::Some { parent } | Path::NewtypeStruct { parent } | Path::NewtypeVariant { parent } => spell(parent),
    }
}

/// The name of the field at `path` within `parent`.
fn within(parent: &str, path: &str) -> String {
    match (parent, path.trim_matches(['.', '?'])) {
        ("", "") => "body".into(),
        ("", name) | (name, "") => clip(name, 200),
        (parent, path) => clip(&format!("{parent}.{path}"), 200),
    }
}

/// Reads a message, and checks its rules.
pub fn message<T: DeserializeOwned + Check>(field: &str, json: &str) -> Result<T> {
    let mut message: T = parse(field, json.as_bytes())?;
    message.check().map_err(|violation| violation.within(field))?;
    Ok(message)
}

fn rule(error: &serde_json::Error) -> String {
    let text = error.to_string();
    if error.classify() != Category::Data {
        return format!("is not valid JSON in UTF-8: {text}");
    }
    let text = text.rsplit_once(" at line ").map_or(text.as_str(), |(text, _)| text);
    let expected = text
        .rsplit_once(", expected ")
        .map(|(_, expected)| expected.replace('`', ""));
    match (text.starts_with("unknown field"), expected) {
        (true, Some(known)) => format!("is not a known field; expected {known}"),
        (true, None) => "is not a known field".into(),
        (false, Some(kind)) => format!(
            "must be {}",
            kind.replace("i64", "an integer")
                .replace("usize", "an integer")
                .replace("a sequence", "a list")
        ),
        (false, None) => text
            .replace("missing field", "lacks the field")
            .replace("duplicate field", "repeats the field"),
    }
}

/// Reads a user's own JSON. What a digest could not represent exactly is refused.
pub fn free_form(field: &str, json: &str) -> Result<Value> {
    if json.len() > FREE_FORM_LIMIT {
        return Err(Code::RequestTooLarge.at(field, "must be at most 1 MiB of JSON"));
    }
    let value = parse(field, json.as_bytes())?;
    if has_unsafe_number(&value) {
        return Err(Error::invalid(
            field,
            "must hold no number beyond ±(2^53 − 1); send such a number as a string",
        ));
    }
    Ok(value)
}

fn has_unsafe_number(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().is_none_or(|number| number.abs() >= (1u64 << 53) as f64),
        Value::Array(items) => items.iter().any(has_unsafe_number),
        Value::Object(members) => members.values().any(has_unsafe_number),
        _ => false,
    }
}

pub fn write(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

#[cfg(test)]
mod tests {
    use powercontext_proto::CurrentWork;

    use super::*;

    #[test]
    fn errors_name_the_field_and_keep_the_value_to_themselves() {
        let error = |json: &str| message::<CurrentWork>("handoff", json).unwrap_err().message;
        assert_eq!(
            error(r#"{"state":[{"evidence":"secret"}]}"#),
            "handoff.state[0].evidence must be a list"
        );
        assert_eq!(
            error(r#"{"disposition":"secret"}"#),
            "handoff.disposition must be one of continuable, blocked, complete"
        );
        assert_eq!(
            error(r#"{"objective":" "}"#),
            "handoff.objective is required, and must not be blank"
        );
        assert!(error(r#"{"objectiv":"x"}"#).starts_with("handoff.objectiv is not a known field"));
        assert!(error(r#"{"objective":"\ud800"}"#).starts_with("handoff.objective is not valid JSON"));
    }

    #[test]
    fn numbers_that_would_be_rounded_are_refused() {
        assert!(free_form("metadata", "[9007199254740991, -0.5]").is_ok());
        for json in ["9007199254740993", r#"{"a":[-1180591620717411303424]}"#] {
            assert_eq!(free_form("metadata", json).unwrap_err().code, Code::InvalidRequest);
        }
    }
}
