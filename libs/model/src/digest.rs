//! The one digest scheme: `sha256:` and the hash of the RFC 8785 form, after NFC.

use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::{Error, Result};

/// The digest of any JSON value.
pub fn of_json(value: &Value) -> Result<String> {
    Ok(of_canonical(
        &serde_jcs::to_vec(&composed(value)).map_err(Error::internal)?,
    ))
}

fn composed(value: &Value) -> Value {
    match value {
        Value::String(text) => text.nfc().collect::<String>().into(),
        Value::Array(items) => items.iter().map(composed).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, value)| (key.nfc().collect::<String>(), composed(value)))
            .collect(),
        other => other.clone(),
    }
}

/// The digest of a message's JSON form.
pub fn of_message(message: &impl Serialize) -> Result<String> {
    let json = serde_jcs::to_string(message).map_err(Error::internal)?;
    // Nearly all text is composed already, and then no copy of the message is needed.
    if is_nfc(&json) {
        return Ok(of_canonical(json.as_bytes()));
    }
    of_json(&serde_json::to_value(message).map_err(Error::internal)?)
}

/// The digest of bytes that are in their canonical form already.
pub fn of_canonical(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

/// A short, fixed-size key for a list of exact values.
pub fn key(parts: &[&[u8]]) -> [u8; 16] {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize()[..16].try_into().expect("a hash has 32 bytes")
}

/// [`key`] in hexadecimal.
pub fn hex_key(parts: &[&[u8]]) -> String {
    hex::encode(key(parts))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_message_has_the_digest_of_its_json_however_its_text_is_composed() {
        let composed = of_json(&json!({"b": "caf\u{e9}", "a": 1})).unwrap();
        assert_eq!(of_message(&json!({"a": 1, "b": "caf\u{e9}"})).unwrap(), composed);
        assert_eq!(of_message(&json!({"b": "cafe\u{301}", "a": 1})).unwrap(), composed);
    }
}
