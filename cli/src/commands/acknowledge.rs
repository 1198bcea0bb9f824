//! `ack`: a Receipt on one exact Handoff.

use powercontext_model::{Code, Error, Result, ids};
use powercontext_proto::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::resume;
use crate::{
    input::{choice, named},
    output::{Output, line, name},
    session::Session,
    workspace::alignment::{Alignment, short},
};

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// accepted, needs-clarification or declined
    #[arg(value_parser = choice::<ReceiptStatus>(), hide_possible_values = true)]
    status: String,
    /// The revision that you read
    #[arg(long, value_name = "N", required_unless_present = "published")]
    revision: Option<i64>,
    /// In place of a revision: the id of a Handoff published here
    #[arg(long, value_name = "ID", conflicts_with = "revision")]
    published: Option<String>,
    /// Your own name
    #[arg(long, value_name = "NAME")]
    receiver: String,
    /// The question or the reason. Needed unless accepted
    #[arg(long, short, alias = "reason")]
    message: Option<String>,
    /// The checkout and the world match the Handoff: confirmed, mismatch or not-checked
    #[arg(long, num_args = 0..=1, default_missing_value = "confirmed", value_parser = choice::<LiveState>(), hide_possible_values = true, value_name = "RESULT")]
    live_state: Option<String>,
    /// You have the tools for it: confirmed, insufficient or not-checked
    #[arg(long, num_args = 0..=1, default_missing_value = "confirmed", value_parser = choice::<Sufficiency>(), hide_possible_values = true, value_name = "RESULT")]
    capability: Option<String>,
    /// Your current instructions allow it: confirmed, insufficient or not-checked
    #[arg(long, num_args = 0..=1, default_missing_value = "confirmed", value_parser = choice::<Sufficiency>(), hide_possible_values = true, value_name = "RESULT")]
    authorization: Option<String>,
    /// Accept although the checkout has diverged, as after a rebase. The Receipt says so
    #[arg(long)]
    #[serde(default)]
    accept_diverged: bool,
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let status: ReceiptStatus = named("status", &args.status)?;
    let given = |result: &Option<String>| result.clone().unwrap_or("not_checked".into());
    let checks = ReceiverChecks {
        live_state: named::<LiveState>("live_state", &given(&args.live_state))?.into(),
        capability: named::<Sufficiency>("capability", &given(&args.capability))?.into(),
        authorization: named::<Sufficiency>("authorization", &given(&args.authorization))?.into(),
    };
    let reference =
        resume::reference(args.revision, args.published)?.ok_or_else(|| Error::invalid("revision", "is required"))?;
    let scope = session.scope().await?;
    let content = resume::resolve(session, &scope, Some(reference.clone()))
        .await?
        .content
        .unwrap_or_default();
    let standing = session.workspace()?.standing(&content);
    let mut message = args.message.filter(|message| !message.trim().is_empty());
    if status == ReceiptStatus::Accepted {
        if standing.alignment == Alignment::Diverged {
            let [ours, theirs] =
                [&standing.head, &standing.handoff_commit].map(|commit| short(commit.as_deref().unwrap_or_default()));
            let fact = format!("{ours} has diverged from the Handoff's commit {theirs}.");
            if !args.accept_diverged {
                return Err(Code::WorkspaceDiverged.error(format!(
                    "This checkout at {fact} Compare them; if the Handoff still holds, add --accept-diverged."
                )));
            }
            message = Some(format!(
                "Accepted although the checkout at {fact}\n{}",
                message.unwrap_or_default()
            ));
        }
        if checks.live_state() != LiveState::Confirmed
            || [checks.capability(), checks.authorization()] != [Sufficiency::Confirmed; 2]
        {
            let advice = "Make each check, then confirm it: --live-state --capability --authorization.";
            return Err(Code::InvalidRequest.error(format!("Accepting needs all three checks confirmed. {advice}")));
        }
    }
    let request = AcknowledgeHandoffRequest {
        author: None,
        scope_id: scope.scope_id.clone(),
        source_id: ids::base32("receipt:"),
        receiver: args.receiver.clone(),
        status: status.into(),
        selection: HandoffSelection::Exact.into(),
        receiver_checks: Some(checks),
        revision: Some(reference.clone()),
        message: message.clone(),
        prepared: None,
    };
    let answer = session.api.acknowledge_handoff(request).await?;
    let verb = ["accepted", "asked for clarification of", "declined"][status as usize - 1];
    let mut text = format!(
        "{} {verb} {} of {}.",
        line(&args.receiver),
        resume::describe(&reference),
        name(&scope)
    );
    let head = answer
        .resolution
        .map_or(0, |resolution| ArtifactRef::revision_of(&resolution.current_revision));
    if head > reference.revision {
        text += &format!("\nRevision {head} has replaced it since.");
    }
    let details = json!({"status": status.name(), "revision": reference.revision, "reference": reference, "alignment": standing.alignment, "message": message, "receipt": answer.receipt});
    Output::about(&scope, text, details)
}
