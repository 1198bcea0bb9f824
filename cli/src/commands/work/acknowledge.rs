//! `ack`: a Receipt on one exact Handoff.

use std::path::PathBuf;

use powercontext_model::{Code, Error, Result};
use powercontext_proto::{
    AcknowledgeWorkRequest, Alignment, LiveState, Named, PreparedHandoff, ReceiptStatus, ReceiverChecks, Sufficiency,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    step,
    which::{self, Which},
    words,
};
use crate::{
    input::Choice,
    output::{Output, WARN, line, name, paint},
    session::Session,
    workspace::alignment::{Comparison, short},
};

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    status: Choice<ReceiptStatus>,
    /// The revision that you read
    #[arg(long, value_name = "N", required_unless_present_any = ["published", "prepared_file"], group = "which")]
    revision: Option<i64>,
    /// Or the id of a Handoff published here
    #[arg(long, value_name = "ID", group = "which")]
    published: Option<String>,
    /// Or a Prepared Handoff, as `handoff --prepare-only` printed it; - is standard input
    #[arg(long = "prepared", value_name = "FILE", group = "which")]
    #[serde(skip)]
    prepared_file: Option<PathBuf>,
    /// Or a Prepared Handoff
    #[arg(skip)]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    prepared: Option<PreparedHandoff>,
    /// Your name, if not the author's
    #[arg(long, value_name = "NAME")]
    receiver: Option<String>,
    /// The question or the reason. Needed unless accepted
    #[arg(long, short, alias = "reason")]
    message: Option<String>,
    /// The checkout and the world match the Handoff
    #[arg(long, num_args = 0..=1, default_missing_value = "confirmed", value_name = "RESULT")]
    live_state: Option<Choice<LiveState>>,
    /// You have the tools for it
    #[arg(long, num_args = 0..=1, default_missing_value = "confirmed", value_name = "RESULT")]
    capability: Option<Choice<Sufficiency>>,
    /// Your current instructions allow it
    #[arg(long, num_args = 0..=1, default_missing_value = "confirmed", value_name = "RESULT")]
    authorization: Option<Choice<Sufficiency>>,
    /// Although the checkout has diverged
    #[arg(long)]
    #[serde(default)]
    accept_diverged: bool,
    /// Although someone else holds it
    #[arg(long)]
    #[serde(default)]
    take_over: bool,
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let Choice(status) = args.status;
    let checks = ReceiverChecks {
        live_state: args.live_state.map_or(LiveState::NotChecked, |it| it.0).into(),
        capability: args.capability.map_or(Sufficiency::NotChecked, |it| it.0).into(),
        authorization: args.authorization.map_or(Sufficiency::NotChecked, |it| it.0).into(),
    };
    let which = Which {
        revision: args.revision,
        published: args.published,
        prepared: which::prepared(args.prepared_file, args.prepared)?,
    };
    if which.is_head() {
        return Err(Error::invalid("revision", "is required: name the one that you read"));
    }
    let scope = session.scope().await?;
    let state = which.read(session, &scope).await?;
    let comparison = session.workspace()?.compare(state.checkout.as_ref());
    let mut message = args.message.filter(|message| !message.trim().is_empty());
    // Only the receiver can see its checkout, so this one refusal cannot be the service's.
    if status == ReceiptStatus::Accepted && comparison.alignment == Alignment::Diverged {
        let fact = divergence(&comparison);
        if !args.accept_diverged {
            let option = session.word("--accept-diverged", "`accept_diverged: true`");
            let advice = format!("Compare them; if the Handoff still holds, add {option}.");
            return Err(Code::WorkspaceDiverged.error(format!("This {fact} {advice}")));
        }
        let note = format!("Accepted although the {fact}");
        message = Some(message.map_or(note.clone(), |message| format!("{note}\n{message}")));
    }
    let request = AcknowledgeWorkRequest {
        scope_id: scope.scope_id.clone(),
        status: status.into(),
        revision: which.revision,
        published: which.published,
        prepared: which.prepared,
        receiver: args.receiver,
        message: message.clone(),
        receiver_checks: Some(checks),
        alignment: Some(comparison.alignment.into()),
        take_over: args.take_over,
        author: Some(session.author()?),
        session: Some(session.session_id()?),
        ..Default::default()
    };
    let step = session
        .api
        .acknowledge_work(request)
        .await
        .map_err(|error| advise(session, error))?;

    let receiver = step.record.as_ref().and_then(|receipt| receipt.answerer());
    let verb = match status {
        ReceiptStatus::Accepted => "accepted",
        ReceiptStatus::NeedsClarification => "asked for clarification of",
        _ => "declined",
    };
    let handoff = words::handoff(state.reference.as_ref());
    let mut said = format!(
        "{} {verb} {handoff} of {}.",
        line(receiver.unwrap_or("You")),
        name(&scope)
    );
    if let (Some(answered), Some(head)) = (which.revision, step.revision)
        && head > answered
    {
        said += &format!("\nRevision {head} has replaced it since.");
    }
    if comparison.alignment == Alignment::CommitMissing {
        said += &paint(
            WARN,
            "\nThe Handoff's commit is not in this clone, and the Receipt says so.",
        );
    }
    let details = json!({
        "status": status.name(),
        "revision": state.reference.as_ref().map(|reference| reference.revision),
        "alignment": comparison.shown().name(),
        "message": message,
        "receipt": step.stored,
    });
    step::output(&scope, &step, said, details)
}

fn divergence(comparison: &Comparison) -> String {
    let [ours, theirs] =
        [&comparison.head, &comparison.handoff_commit].map(|commit| commit.as_deref().map_or("?", short));
    format!("checkout at {ours} has diverged from the Handoff's commit {theirs}.")
}

/// The service speaks of `receiver_checks`, which the caller gives as three flags or fields.
fn advise(session: &Session<'_>, error: Error) -> Error {
    let field = error.details.as_ref().and_then(|details| details["field"].as_str());
    if !field.is_some_and(|field| field.starts_with("receiver_checks")) {
        return step::advise(session, error);
    }
    let how = session.word(
        "--live-state --capability --authorization",
        "set live_state, capability and authorization to \"confirmed\"",
    );
    error.code.error(format!(
        "Accepting needs all three checks confirmed. Make each check, then confirm it: {how}."
    ))
}
