//! Reading, building and matching JSON.

use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use super::{Value, json};

pub trait Json {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    /// An object's keys, sorted.
    fn keys(&self) -> Vec<&str>;
    /// The value at this JSON pointer in each item of a list.
    fn each(&self, pointer: &str) -> Value;
    /// The one item of a list that has this pattern.
    fn only(&self, pattern: Value) -> &Value;
    /// A copy of an object, with these fields in place of its own.
    fn with(&self, fields: Value) -> Value;
    fn without(&self, keys: &[&str]) -> Value;
    /// Asserts a pattern. Its objects may leave keys out; its lists are whole and in order.
    fn has(&self, pattern: Value) -> &Value;
}

impl Json for Value {
    #[track_caller]
    fn text(&self) -> &str {
        let Value::String(text) = self else {
            panic!("not a string: {self}")
        };
        text
    }

    #[track_caller]
    fn items(&self) -> &[Value] {
        let Value::Array(items) = self else {
            panic!("not a list: {self}")
        };
        items
    }

    fn keys(&self) -> Vec<&str> {
        let mut keys: Vec<_> = self
            .as_object()
            .expect("an object")
            .keys()
            .map(String::as_str)
            .collect();
        keys.sort_unstable();
        keys
    }

    #[track_caller]
    fn each(&self, pointer: &str) -> Value {
        self.items()
            .iter()
            .map(|item| item.pointer(pointer).cloned().unwrap_or_default())
            .collect()
    }

    #[track_caller]
    fn only(&self, pattern: Value) -> &Value {
        let found: Vec<_> = self
            .items()
            .iter()
            .filter(|item| mismatch(item, &pattern).is_none())
            .collect();
        assert_eq!(found.len(), 1, "items that have {pattern} in {self}");
        found[0]
    }

    fn with(&self, fields: Value) -> Value {
        let (Value::Object(mut object), Value::Object(fields)) = (self.clone(), fields) else {
            panic!("not objects")
        };
        object.extend(fields);
        object.into()
    }

    fn without(&self, keys: &[&str]) -> Value {
        let mut object = self.as_object().expect("an object").clone();
        object.retain(|key, _| !keys.contains(&key.as_str()));
        object.into()
    }

    #[track_caller]
    fn has(&self, pattern: Value) -> &Value {
        if let Some(difference) = mismatch(self, &pattern) {
            panic!("{difference}\nin {:.3000}", self.to_string());
        }
        self
    }
}

fn mismatch(actual: &Value, pattern: &Value) -> Option<String> {
    match (actual, pattern) {
        (Value::Object(actual), Value::Object(pattern)) => pattern.iter().find_map(|(key, wanted)| {
            let difference = actual
                .get(key)
                .map_or(Some(" is missing".into()), |found| mismatch(found, wanted));
            difference.map(|difference| format!(".{key}{difference}"))
        }),
        (Value::Array(actual), Value::Array(pattern)) if actual.len() == pattern.len() => (0..actual.len())
            .find_map(|i| mismatch(&actual[i], &pattern[i]).map(|difference| format!("[{i}]{difference}"))),
        _ => (actual != pattern).then(|| format!(" is {:.1000}, not {pattern}", actual.to_string())),
    }
}

pub fn sorted<'a>(ids: impl IntoIterator<Item = &'a String>) -> Value {
    let mut ids: Vec<_> = ids.into_iter().collect();
    ids.sort();
    json!(ids)
}

/// NFC, RFC 8785, then SHA-256. Written here from the RFC, so that it shares no canonicalizer with the product.
pub fn digest(value: &Value) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(canonical(value))))
}

fn canonical(value: &Value) -> String {
    match value {
        Value::String(text) => json!(text.nfc().collect::<String>()).to_string(),
        Value::Array(items) => format!("[{}]", items.iter().map(canonical).collect::<Vec<_>>().join(",")),
        Value::Object(object) => {
            let mut keys = value.keys();
            keys.sort_by_key(|key| key.nfc().collect::<String>().encode_utf16().collect::<Vec<_>>());
            let member = |key: &&str| format!("{}:{}", canonical(&json!(key)), canonical(&object[*key]));
            format!("{{{}}}", keys.iter().map(member).collect::<Vec<_>>().join(","))
        }
        Value::Number(number) => {
            let exact = number.as_i64().is_some_and(|integer| integer.unsigned_abs() <= 1 << 53);
            assert!(
                exact,
                "a digested number must be an integer that a double holds: {number}"
            );
            number.to_string()
        }
        Value::Null | Value::Bool(_) => value.to_string(),
    }
}

/// Asserts that both of a report's digests follow from its JSON.
#[track_caller]
pub fn assert_digests(report: &Value) {
    assert_eq!(report["selection_digest"], digest(&report["exact_selection"]));
    assert_eq!(report["report_digest"], digest(&report.without(&["report_digest"])));
}

/// A report without what tells its replay from it.
pub fn frozen(report: &Value) -> Value {
    report.without(&["generated_at", "selection_consistency", "report_digest"])
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is not in:\n{text}");
    }
}
