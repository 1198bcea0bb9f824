//! Reading what a user gives: names of choices, and JSON files.

mod choice;

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use powercontext_model::{Code, Error, Result, json};
use powercontext_proto::ArtifactRef;
use serde::de::DeserializeOwned;

pub use self::choice::{Choice, choice, named, numbers};

/// Above the largest export, even once an editor has indented it.
const FILE_LIMIT: u64 = 64 << 20;

/// An Artifact's revision, written as `FAMILY/ID@REVISION`.
pub fn artifact_ref(text: &str) -> Option<ArtifactRef> {
    let (name, revision) = text.rsplit_once('@')?;
    let (family, artifact_id) = name.split_once('/')?;
    Some(ArtifactRef {
        family: family.into(),
        artifact_id: artifact_id.into(),
        revision: revision.parse().ok()?,
    })
}

pub fn io_error(action: &str, path: &Path, error: impl std::fmt::Display) -> Error {
    Code::InvalidRequest.error(format!("Cannot {action} {}: {error}.", path.display()))
}

/// `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let failed = |error| io_error("read", path, error);
    let source: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(failed)?)
    };
    let mut bytes = Vec::new();
    source.take(FILE_LIMIT + 1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > FILE_LIMIT {
        return Err(Code::RequestTooLarge.error(format!("{} is over 64 MiB.", path.display())));
    }
    Ok(bytes)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    json::parse("", &read(path)?).map_err(|error| in_file(path, error))
}

/// Names the file in an error about its JSON, in place of the "body" that stands for the whole of a request.
pub fn in_file(path: &Path, error: Error) -> Error {
    let path = path.display();
    let message = match error.details.as_deref() {
        Some(details) if details["field"] == "body" => {
            format!("{path} {}", details["reason"].as_str().unwrap_or(&error.message))
        }
        _ => format!("{path}: {error}"),
    };
    Error { message, ..error }
}

/// A list of strings, or one string as a list of one. Agents send either.
pub fn texts<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    <serde_with::OneOrMany<serde_with::Same> as serde_with::DeserializeAs<Vec<String>>>::deserialize_as(deserializer)
        .map_err(|_| serde::de::Error::custom("must be a string or a list of strings"))
}

pub fn read_pem(flag: &str, path: &Path) -> Result<Vec<u8>> {
    let text = String::from_utf8_lossy(&read(path).map_err(|error| error.code.error(format!("{flag}: {error}")))?)
        .into_owned();
    let pem = Some(text.trim_start_matches('\u{feff}')).filter(|text| text.contains("-----BEGIN "));
    pem.map(Vec::from)
        .ok_or_else(|| Error::invalid(flag, "must be a PEM file in UTF-8, with a line that begins -----BEGIN"))
}
