//! `report verify`: rechecking an export's digests, offline. It uses serde_jcs, and not the writer that made them.

use std::path::Path;

use powercontext_model::{Code, Result, digest};
use powercontext_proto::{Comparison, Report};
use serde_json::{Value, json};

use super::saved::{self, Saved};
use crate::output::{BAD, GOOD, Output, paint};

struct Check {
    name: &'static str,
    claimed: Value,
    actual: String,
}

pub fn run(path: &Path) -> Result<Output> {
    let (checks, selection) = match saved::read(path)? {
        Saved::Json(report) => {
            if report["schema"] != Report::SCHEMA && report["schema"] != Comparison::SCHEMA {
                let message = format!("{} is not a report of the schema {}.", path.display(), Report::SCHEMA);
                return Err(Code::InvalidRequest.error(message));
            }
            let selection = report["selection"].clone();
            (json_checks(report)?, selection)
        }
        Saved::Markdown(export) => {
            let text = Check {
                name: "text_digest",
                claimed: export.claimed_text_digest.into(),
                actual: export.text_digest,
            };
            let envelope = Check {
                name: "selection_digest",
                claimed: export.claimed_selection_digest.into(),
                actual: digest::of_message(&export.envelope)?,
            };
            (vec![text, envelope], json!(export.envelope.selection))
        }
    };
    let valid = checks.iter().all(|check| check.claimed == check.actual);
    let mut details = json!({"valid": valid, "selection": selection});
    let mut text = String::new();
    for Check { name, claimed, actual } in checks {
        let verdict = if claimed == actual {
            paint(GOOD, "matches")
        } else {
            paint(BAD, "does not match; the content gives")
        };
        text += &format!("{name} {verdict} {actual}\n");
        details[name] = json!({"claimed": claimed, "actual": actual});
    }
    text += if valid {
        "The file is intact."
    } else {
        "The file has changed since it was exported."
    };
    Ok(Output {
        failed: !valid,
        ..Output::new(text, details)?
    })
}

fn json_checks(mut report: Value) -> Result<Vec<Check>> {
    let claimed = report
        .as_object_mut()
        .and_then(|members| members.shift_remove("report_digest"));
    let mut checks = vec![Check {
        name: "report_digest",
        claimed: claimed.into(),
        actual: digest::of_json(&report)?,
    }];
    if report["schema"] == Report::SCHEMA {
        checks.push(Check {
            name: "selection_digest",
            claimed: report["selection_digest"].clone(),
            actual: digest::of_json(&report["exact_selection"])?,
        });
    }
    Ok(checks)
}
