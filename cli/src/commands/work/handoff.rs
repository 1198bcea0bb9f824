//! `handoff`: where the work stands, together with this checkout's commit.

use std::path::{Path, PathBuf};

use powercontext_model::{Clock, Result, json};
use powercontext_proto::{
    Check, Checkout, Claim, CurrentWork, Disposition, HandOffRequest, ListWorkRequest, Omission, Scope, ScopeSelection,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{step, words};
use crate::{
    input::{self, Choice, texts},
    output::{self, Output, WARN, name, paint, plural},
    session::Session,
    workspace::alignment::short,
};

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// What the work is for
    #[arg(
        long,
        required_unless_present = "file",
        default_value = "",
        hide_default_value = true
    )]
    objective: String,
    /// Where it stands: one checked fact each
    #[arg(long, required_unless_present = "file", num_args = 1..)]
    #[serde(deserialize_with = "texts")]
    state: Vec<String>,
    /// The one thing to do next
    #[arg(long = "next")]
    #[serde(alias = "next")]
    next_action: Option<String>,
    /// What is known to be missing or unchecked
    #[arg(long = "omission", num_args = 1..)]
    #[serde(default, deserialize_with = "texts")]
    omissions: Vec<String>,
    #[arg(long, hide = true, group = "ending")]
    disposition: Option<Choice<Disposition>>,
    /// The work cannot go on
    #[arg(long, group = "ending")]
    #[serde(skip)]
    blocked: bool,
    /// The work is done
    #[arg(long, group = "ending")]
    #[serde(skip)]
    complete: bool,
    /// Who should pick it up
    #[arg(long, value_name = "NAME")]
    to: Option<String>,
    /// The head revision, if another session sent or holds it
    #[arg(long, value_name = "N")]
    after: Option<i64>,
    /// Give a Prepared Handoff, and commit nothing
    #[arg(long)]
    #[serde(default)]
    prepare_only: bool,
    /// JSON with objective, state, next_action, omissions and disposition; - is standard input
    #[arg(long, conflicts_with_all = ["objective", "state", "next_action", "omissions", "ending"])]
    #[serde(skip)]
    file: Option<PathBuf>,
}

impl Args {
    fn request(self) -> Result<HandOffRequest> {
        if let Some(path) = &self.file {
            let in_file = read(path)?;
            return Ok(HandOffRequest {
                to: self.to.or(in_file.to),
                after: self.after.or(in_file.after),
                prepare_only: self.prepare_only || in_file.prepare_only,
                ..in_file
            });
        }
        let disposition = match self.disposition {
            Some(Choice(disposition)) => disposition,
            None if self.blocked => Disposition::Blocked,
            None if self.complete => Disposition::Complete,
            None => Disposition::Continuable,
        };
        Ok(HandOffRequest {
            objective: self.objective,
            state: self.state.into_iter().map(Claim::from).collect(),
            next_action: self.next_action.filter(|text| !text.trim().is_empty()).map(Claim::from),
            omissions: self.omissions.into_iter().map(Omission::from).collect(),
            disposition: Some(disposition.into()),
            to: self.to,
            after: self.after,
            prepare_only: self.prepare_only,
            ..Default::default()
        })
    }
}

/// A file holds plain strings, as the MCP tool takes them, or the API's `CurrentWork`, whose claims can cite evidence.
fn read(path: &Path) -> Result<HandOffRequest> {
    let bytes = input::read(path)?;
    let parse = || {
        if !json::parse::<Value>("", &bytes)?["state"][0].is_object() {
            return json::parse::<Args>("", &bytes)?.request();
        }
        let mut work: CurrentWork = json::parse("", &bytes)?;
        work.check()?;
        Ok(HandOffRequest {
            objective: work.objective,
            state: work.state,
            next_action: work.next_action,
            omissions: work.omissions.into_iter().map(Omission::from).collect(),
            disposition: Some(work.disposition),
            ..Default::default()
        })
    };
    parse().map_err(|error| input::in_file(path, error))
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let request = args.request()?;
    let scope = session.scope().await?;
    let began = Clock::default().now();
    let checkout = session.workspace()?.checkout();
    let request = HandOffRequest {
        scope_id: scope.scope_id.clone(),
        checkout: checkout.clone(),
        author: Some(session.author()?),
        session: Some(session.session_id()?),
        ..request
    };
    let step = session
        .api
        .hand_off(request)
        .await
        .map_err(|error| step::advise(session, error))?;
    if let Some(prepared) = &step.prepared {
        return Ok(Output::raw(output::safe_json(&format!("{:#}", json!(prepared)))));
    }
    let mut said = format!(
        "Handed off {} of {}",
        words::handoff(step.reference.as_ref()),
        name(&scope)
    );
    if let Some(checkout) = &checkout {
        said += &format!(" at commit {}", short(&checkout.commit));
    }
    said += ".";
    for warning in checkout.iter().flat_map(warnings) {
        said += &paint(WARN, format!("\n{warning}"));
    }
    if step.created {
        session.try_sync(Some(began)).await;
        // The Handoff is stored, so a failure to read this must not fail the command.
        if is_archived(session, &scope).await.is_ok_and(|is_archived| is_archived) {
            output::warn(
                "This Scope or one above it is archived, so `status`, inboxes and reports leave this Handoff out. \
                 `powercontext scope archive --undo ID|KEY` restores it.",
            );
        }
    }
    let checkout = json!(checkout);
    let mut details = json!({});
    for field in ["commit", "branch", "uncommitted_files", "pushed"] {
        details[field] = checkout[field].clone();
    }
    step::output(&scope, &step, said, details)
}

async fn is_archived(session: &Session<'_>, scope: &Scope) -> Result<bool> {
    let request = ListWorkRequest {
        selection: Some(ScopeSelection::exact(vec![scope.scope_id.clone()])),
        include_archived: true,
        ..Default::default()
    };
    let work = session.api.list_work(request).await?;
    Ok(work.items.iter().any(|item| item.archived))
}

/// What a receiver in another clone will be missing.
fn warnings(checkout: &Checkout) -> Vec<String> {
    let mut warnings = Vec::new();
    if checkout.pushed == Some(false) {
        warnings.push("This commit is not pushed, so another clone cannot fetch it yet.".into());
    }
    match checkout.uncommitted_files {
        None => warnings.push("The working tree could not be read, so it may have uncommitted changes.".into()),
        Some(0) => {}
        Some(files) => warnings.push(format!(
            "Another clone will not have the changes in {}.",
            plural(files, "uncommitted file")
        )),
    }
    warnings
}
