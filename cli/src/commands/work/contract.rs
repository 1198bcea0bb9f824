//! `contract`: a Work Contract.

use std::path::PathBuf;

use powercontext_model::Result;
use powercontext_proto::{Check, Claim, SetContractRequest, WorkContract};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::step;
use crate::{
    input::{read_json, texts},
    output::{Output, name},
    session::Session,
};

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// What is asked for
    #[arg(
        long,
        required_unless_present = "file",
        default_value = "",
        hide_default_value = true
    )]
    objective: String,
    /// What counts as done
    #[arg(long = "done-when", aliases = ["completion-criteria", "criterion", "done"], required_unless_present = "file", num_args = 1.., value_name = "TEXT")]
    #[serde(deserialize_with = "texts")]
    completion_criteria: Vec<String>,
    /// What the work covers
    #[arg(long, num_args = 1.., value_name = "TEXT")]
    #[serde(default, deserialize_with = "texts")]
    in_scope: Vec<String>,
    /// What it must leave alone
    #[arg(long = "exclude", alias = "exclusion", num_args = 1.., value_name = "TEXT")]
    #[serde(default, deserialize_with = "texts")]
    exclusions: Vec<String>,
    /// What is known at the start
    #[arg(long = "fact", num_args = 1.., value_name = "TEXT")]
    #[serde(default, deserialize_with = "texts")]
    facts: Vec<String>,
    /// What the requester has allowed or forbidden
    #[arg(long = "authorization", num_args = 1.., value_name = "TEXT")]
    #[serde(default, deserialize_with = "texts")]
    authorization_notes: Vec<String>,
    /// What is still undecided
    #[arg(long = "question", alias = "open-question", num_args = 1.., value_name = "TEXT")]
    #[serde(default, deserialize_with = "texts")]
    open_questions: Vec<String>,
    /// A WorkContract as the API takes it; - is standard input
    #[arg(long, conflicts_with_all = ["objective", "completion_criteria", "in_scope", "exclusions", "facts", "authorization_notes", "open_questions"])]
    #[serde(skip)]
    file: Option<PathBuf>,
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let mut contract = match &args.file {
        Some(path) => read_json(path)?,
        None => WorkContract {
            in_scope: if args.in_scope.is_empty() {
                vec![args.objective.clone()]
            } else {
                args.in_scope
            },
            objective: args.objective,
            facts: args.facts.into_iter().map(Claim::from).collect(),
            exclusions: args.exclusions,
            completion_criteria: args.completion_criteria,
            authorization_notes: args.authorization_notes,
            open_questions: args.open_questions,
            ..Default::default()
        },
    };
    contract.check()?;
    let scope = session.scope().await?;
    let request = SetContractRequest {
        scope_id: scope.scope_id.clone(),
        contract: Some(contract),
        author: Some(session.author()?),
        session: Some(session.session_id()?),
        ..Default::default()
    };
    let step = session
        .api
        .set_contract(request)
        .await
        .map_err(|error| step::advise(session, error))?;
    step::output(
        &scope,
        &step,
        format!("Recorded the Work Contract of {}.", name(&scope)),
        json!(step.stored),
    )
}
