//! `outcome`: what the work came to.

use std::path::PathBuf;

use powercontext_model::{Error, Result};
use powercontext_proto::{
    Check, CheckStatus, Citation, Claim, ClaimBasis, Named, OutcomeStatus, ReportOutcomeRequest, Standing, TaskCheck,
    TaskOutcome,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{step, words};
use crate::{
    input::{Choice, artifact_ref, in_file, named, read_json, texts},
    output::{Output, hint, name},
    session::Session,
};

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    #[arg(required_unless_present_any = ["status_flag", "file"], default_value = "unknown", hide_default_value = true)]
    status: Choice<OutcomeStatus>,
    #[arg(long = "status", hide = true, conflicts_with = "status")]
    #[serde(skip)]
    status_flag: Option<Choice<OutcomeStatus>>,
    /// What the attempt came to
    #[arg(
        long,
        required_unless_present = "file",
        default_value = "",
        hide_default_value = true
    )]
    summary: String,
    /// NAME=RESULT for each check: passed, failed, skipped, timed-out, unavailable, cancelled or unknown
    #[arg(long = "check", value_name = "NAME=RESULT")]
    #[serde(default, deserialize_with = "texts")]
    checks: Vec<String>,
    /// What was seen
    #[arg(long = "observation", value_name = "TEXT")]
    #[serde(default, deserialize_with = "texts")]
    observations: Vec<String>,
    /// What shows it: a Source's id, or FAMILY/ID@REVISION
    #[arg(long, value_name = "ID")]
    #[serde(default, deserialize_with = "texts")]
    evidence: Vec<String>,
    /// FAMILY/ID@REVISION of what it made
    #[arg(long = "produced", aliases = ["produced-artifact", "artifact"], value_name = "ARTIFACT")]
    #[serde(default, deserialize_with = "texts")]
    produced_artifacts: Vec<String>,
    /// What is left to do
    #[arg(long = "remaining", value_name = "TEXT")]
    #[serde(default, deserialize_with = "texts")]
    remaining_work: Vec<String>,
    /// The Handoff's unless given
    #[arg(long)]
    objective: Option<String>,
    /// If not the one that you last accepted
    #[arg(long, value_name = "N")]
    revision: Option<i64>,
    /// The accepting Receipt's Source id, in place of finding it
    #[arg(long, value_name = "ID", conflicts_with = "revision")]
    #[serde(skip)]
    receipt: Option<String>,
    /// A TaskOutcome as the API takes it; - is standard input
    #[arg(long, conflicts_with_all = ["status", "status_flag", "summary", "checks", "observations", "evidence", "produced_artifacts", "remaining_work", "objective", "receipt"])]
    #[serde(skip)]
    file: Option<PathBuf>,
}

impl Args {
    fn request(self) -> Result<ReportOutcomeRequest> {
        if let Some(path) = &self.file {
            let mut outcome: TaskOutcome = read_json(path)?;
            outcome.check().map_err(|violation| in_file(path, violation.into()))?;
            return Ok(ReportOutcomeRequest {
                status: outcome.status,
                summary: outcome.summary,
                objective: Some(outcome.objective),
                observations: outcome.observations,
                checks: outcome.checks,
                produced_artifacts: outcome.produced_artifacts,
                remaining_work: outcome.remaining_work,
                receipt: outcome.handoff_receipt_ref.map(|receipt| receipt.source_id),
                revision: self.revision,
                ..Default::default()
            });
        }
        let cite = |id: &String| artifact_ref(id).map_or_else(|| Citation::source(id), Citation::artifact);
        let evidence: Vec<_> = self.evidence.iter().map(cite).collect();
        let mut observations = self.observations;
        if observations.is_empty() && !evidence.is_empty() {
            observations.push(self.summary.clone());
        }
        let produced = |id: &String| {
            artifact_ref(id).ok_or_else(|| Error::invalid("A produced Artifact", "must be FAMILY/ID@REVISION"))
        };
        Ok(ReportOutcomeRequest {
            status: self.status_flag.unwrap_or(self.status).0.into(),
            summary: self.summary,
            objective: self.objective,
            observations: observations
                .into_iter()
                .map(|text| Claim::new(text, evidence.clone()))
                .collect(),
            checks: self.checks.iter().map(|text| check(text)).collect::<Result<_>>()?,
            produced_artifacts: self.produced_artifacts.iter().map(produced).collect::<Result<_>>()?,
            remaining_work: self.remaining_work,
            receipt: self.receipt,
            revision: self.revision,
            ..Default::default()
        })
    }
}

fn check(text: &str) -> Result<TaskCheck> {
    let (name, result) = text
        .rsplit_once('=')
        .ok_or_else(|| Error::invalid("A check", "must be NAME=RESULT, such as tests=passed"))?;
    Ok(TaskCheck {
        name: name.trim().into(),
        status: named::<CheckStatus>("A check's result", result)?.into(),
        basis: ClaimBasis::Declared.into(),
        ..Default::default()
    })
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let request = args.request()?;
    let (scope, status) = (session.scope().await?, request.status().name());
    let request = ReportOutcomeRequest {
        scope_id: scope.scope_id.clone(),
        author: Some(session.author()?),
        session: Some(session.session_id()?),
        ..request
    };
    let step = session
        .api
        .report_outcome(request)
        .await
        .map_err(|error| step::advise(session, error))?;
    let subject = match &step.reference {
        Some(reference) => format!("{} of {}", words::handoff(Some(reference)), name(&scope)),
        None => name(&scope),
    };
    let receipt = step
        .record
        .as_ref()
        .and_then(|outcome| outcome.handoff_receipt_ref.as_ref());
    let details = json!({"status": status, "handoff_receipt_ref": receipt, "outcome": step.stored});
    let mut output = step::output(
        &scope,
        &step,
        format!("Recorded the Outcome of {subject}: {status}."),
        details,
    )?;
    if step.standing() == Standing::InReview {
        output.text += &format!(" {} closes it.", session.word(hint("done"), "`done`".into()));
    }
    Ok(output)
}
