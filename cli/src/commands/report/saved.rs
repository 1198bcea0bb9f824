//! Reading a saved report.

use std::path::Path;

use powercontext_model::{Result, json};
use powercontext_proto::ExactSelection;
use serde_json::Value;

use crate::input::{self, in_file};

/// A bare report, or one in the wrapper that REST gives it.
pub fn read(path: &Path) -> Result<Value> {
    let advice = |error| {
        let error = in_file(path, error);
        error.code.error(format!(
            "{error}. It must be a JSON export, as `powercontext report export` writes."
        ))
    };
    let mut value: Value = json::parse("", &input::read(path)?).map_err(advice)?;
    Ok(value.get_mut("report").map(Value::take).unwrap_or(value))
}

pub fn envelope(path: &Path) -> Result<ExactSelection> {
    let report = read(path)?;
    json::message(
        "exact_selection",
        &report.get("exact_selection").unwrap_or(&report).to_string(),
    )
    .map_err(|error| in_file(path, error))
}
