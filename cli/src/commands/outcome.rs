//! `outcome`: a Task Outcome, tied to the Receipt that accepted the work.

use powercontext_model::{Code, Error, Result, ids};
use powercontext_proto::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::resume;
use crate::{
    input::{choice, named, texts},
    output::{Output, hint, name},
    session::Session,
};

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// succeeded, partial, blocked, failed, cancelled or unknown
    #[arg(value_parser = choice::<OutcomeStatus>(), hide_possible_values = true, required_unless_present = "status_flag", default_value = "unknown", hide_default_value = true)]
    status: String,
    #[arg(long = "status", hide = true, value_parser = choice::<OutcomeStatus>(), conflicts_with = "status")]
    #[serde(skip)]
    status_flag: Option<String>,
    /// What the attempt came to
    #[arg(long)]
    summary: String,
    /// NAME=RESULT for each check: passed, failed, skipped, timed-out, unavailable, cancelled or unknown
    #[arg(long = "check", value_name = "NAME=RESULT")]
    #[serde(default, deserialize_with = "texts")]
    checks: Vec<String>,
    /// What was seen; the summary unless given
    #[arg(long = "observation", value_name = "TEXT")]
    #[serde(default, deserialize_with = "texts")]
    observations: Vec<String>,
    /// What is left to do
    #[arg(long = "remaining", value_name = "TEXT")]
    #[serde(default, deserialize_with = "texts")]
    remaining_work: Vec<String>,
    /// The Handoff's unless given
    #[arg(long)]
    objective: Option<String>,
    /// The accepted revision, if it is not the last one accepted
    #[arg(long, value_name = "N")]
    revision: Option<i64>,
    /// The Receipt's Source id, for a server with reports switched off
    #[arg(long, value_name = "ID", conflicts_with = "revision", requires = "objective")]
    #[serde(skip)]
    receipt: Option<String>,
}

fn check(text: &str) -> Result<TaskCheck> {
    let (name, result) = text
        .rsplit_once('=')
        .ok_or_else(|| Error::invalid("A check", "must be NAME=RESULT, such as tests=passed"))?;
    let status = named::<CheckStatus>("A check's result", result)?.into();
    Ok(TaskCheck {
        name: name.into(),
        status,
        basis: ClaimBasis::Declared.into(),
        ..Default::default()
    })
}

/// The newest Receipt, if it accepts. A receiver may hand on, or accept a published Handoff, before it reports.
fn accepted(continuity: &WorkContinuity, revision: Option<i64>) -> Option<&WorkEvent> {
    let events = continuity
        .timeline
        .iter()
        .filter(|_| revision.is_none())
        .flat_map(|timeline| &timeline.events);
    let newest = events
        .rev()
        .find(|event| event.kind() == WorkKind::Receipt)
        .or(continuity.receipt.as_ref());
    newest.filter(|receipt| receipt.status() == ReceiptStatus::Accepted.name() && receipt.handoff_ref.is_some())
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let status: OutcomeStatus = named("status", args.status_flag.as_ref().unwrap_or(&args.status))?;
    let checks = args.checks.iter().map(|text| check(text)).collect::<Result<_>>()?;
    let scope = session.scope().await?;
    let (mut objective, mut receipt, mut handoff) =
        (args.objective, args.receipt.as_deref().map(SourceRef::content), None);
    if receipt.is_none() {
        let continuity = session
            .api
            .get_work_continuity(GetContinuityRequest {
                scope_id: scope.scope_id.clone(),
                revision: args.revision,
            })
            .await?;
        (receipt, handoff) =
            accepted(&continuity, args.revision).map_or((None, None), |it| (it.source.clone(), it.handoff_ref.clone()));
        let fallback = match (&handoff, &continuity.handoff_ref, continuity.contract) {
            (Some(_), ..) => resume::resolve(session, &scope, handoff.clone())
                .await?
                .content
                .map(|content| content.objective),
            // Work that was delegated and never handed off has no Receipt to cite.
            (None, None, Some(contract)) => Some(contract.objective),
            (None, head, _) => {
                let advice = match head {
                    Some(head) => format!(
                        "Acknowledge the exact revision first: `powercontext ack accepted --revision {}`.",
                        head.revision
                    ),
                    None => {
                        "Commit a Handoff and acknowledge that exact revision, or record a `powercontext contract`."
                            .into()
                    }
                };
                return Err(Code::InvalidRequest.error(format!(
                    "There is no accepted Receipt for this Outcome to cite. {advice}"
                )));
            }
        };
        objective = objective.or(fallback);
    }
    let observations = if args.observations.is_empty() {
        vec![args.summary.clone()]
    } else {
        args.observations
    };
    let mut outcome = TaskOutcome {
        objective: objective.unwrap_or_default(),
        status: status.into(),
        summary: args.summary,
        handoff_receipt_ref: receipt.clone(),
        observations: observations
            .into_iter()
            .map(|text| Claim::new(text, Vec::new()))
            .collect(),
        checks,
        remaining_work: args.remaining_work,
        ..Default::default()
    };
    outcome.check()?;
    let request = RecordTaskOutcomeRequest {
        author: None,
        scope_id: scope.scope_id.clone(),
        source_id: ids::base32("outcome:"),
        outcome: Some(outcome),
    };
    let stored = session.api.record_task_outcome(request).await?;
    let of = handoff
        .as_ref()
        .map(|handoff| format!("{} of ", resume::describe(handoff)))
        .unwrap_or_default();
    let mut text = format!("Recorded the Outcome of {of}{}: {}.", name(&scope), status.name());
    if handoff.is_some() {
        text += &format!(
            "\nReports show the Handoff's status and next action until a new one, such as {}.",
            hint("handoff --complete")
        );
    }
    Output::about(
        &scope,
        text,
        json!({"status": status.name(), "reference": handoff, "handoff_receipt_ref": receipt, "outcome": stored}),
    )
}
