//! `answer`: the reply to a receiver's question, as a new revision that keeps the rest.

use powercontext_model::Result;
use powercontext_proto::AnswerQuestionRequest;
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
    text: String,
    /// The head revision, if another holds it
    #[arg(long, value_name = "N")]
    after: Option<i64>,
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let scope = session.scope().await?;
    let request = AnswerQuestionRequest {
        scope_id: scope.scope_id.clone(),
        text: args.text,
        after: args.after,
        author: Some(session.author()?),
        session: Some(session.session_id()?),
        ..Default::default()
    };
    let step = session
        .api
        .answer_question(request)
        .await
        .map_err(|error| step::advise(session, error))?;
    let said = format!(
        "Answered in {} of {}.",
        words::handoff(step.reference.as_ref()),
        name(&scope)
    );
    step::output(&scope, &step, said, json!({}))
}
