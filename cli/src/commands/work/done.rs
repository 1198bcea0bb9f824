//! `done`: closing a Scope's work with a complete Handoff.

use powercontext_model::{Clock, Result};
use powercontext_proto::CloseWorkRequest;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{step, words};
use crate::{
    output::{Output, name},
    session::Session,
};

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// How it ended; the last Outcome's unless given
    #[arg(long)]
    summary: Option<String>,
    /// Although someone else holds it
    #[arg(long)]
    #[serde(default)]
    take_over: bool,
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let (scope, workspace) = (session.scope().await?, session.workspace()?);
    let began = Clock::default().now();
    // Work can be closed from anywhere, and an unrelated checkout says nothing of where it ended.
    let is_own_checkout = session.works_here_on(&scope);
    let request = CloseWorkRequest {
        scope_id: scope.scope_id.clone(),
        summary: args.summary,
        take_over: args.take_over,
        checkout: if is_own_checkout { workspace.checkout() } else { None },
        author: Some(session.author()?),
        session: Some(session.session_id()?),
        ..Default::default()
    };
    let step = session
        .api
        .close_work(request)
        .await
        .map_err(|error| step::advise(session, error))?;
    if step.created && is_own_checkout {
        session.try_sync(Some(began)).await;
    }
    let said = format!(
        "Closed {} with {}.",
        name(&scope),
        words::handoff(step.reference.as_ref())
    );
    step::output(&scope, &step, said, json!({}))
}
