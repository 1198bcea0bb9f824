//! Reading a saved report, in either format.

use std::{collections::HashSet, fmt, path::Path};

use powercontext_model::{
    Code, Result,
    export::{self, MarkdownExport},
    json,
};
use powercontext_proto::ExactSelection;
use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;

use crate::input::{self, in_file};

pub enum Saved {
    /// A report, a comparison or a bare envelope.
    Json(Value),
    Markdown(Box<MarkdownExport>),
}

pub fn read(path: &Path) -> Result<Saved> {
    let bytes = input::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}');
    if text.starts_with(['-', '#']) {
        return match export::open(text) {
            Ok(export) => Ok(Saved::Markdown(Box::new(export))),
            Err(error) => Err(error.code.error(format!("{} {error}.", path.display()))),
        };
    }
    let advice = |error| {
        let error = in_file(path, error);
        Code::InvalidRequest.error(format!(
            "{error}. It must be an export, as `powercontext report export` writes."
        ))
    };
    json::parse::<UniqueKeys>("", &bytes).map_err(advice)?;
    let mut value: Value = json::parse("", &bytes).map_err(advice)?;
    // REST wraps a report in an object that has no schema of its own.
    if value.get("schema").is_none()
        && let Some(report) = value.get_mut("report")
    {
        return Ok(Saved::Json(report.take()));
    }
    Ok(Saved::Json(value))
}

/// The envelope that a saved report was made from.
pub fn envelope(path: &Path) -> Result<ExactSelection> {
    match read(path)? {
        Saved::Markdown(export) => Ok(export.envelope),
        Saved::Json(report) => {
            let envelope = report.get("exact_selection").unwrap_or(&report);
            json::message("exact_selection", &envelope.to_string()).map_err(|error| in_file(path, error))
        }
    }
}

/// Any JSON in which no object repeats a key. Readers differ on which of two values counts, so a digest could vouch for
/// one value while a reader is shown the other.
struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self, A::Error> {
        let mut keys = HashSet::new();
        while let Some((key, Self)) = members.next_entry::<String, Self>()? {
            if !keys.insert(key) {
                return Err(de::Error::custom("has a duplicate key"));
            }
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }
}
