//! The table of tools. Each is a command, and takes that command's arguments.

use powercontext_gateway::mcp::{fit, hints};
use powercontext_model::{Error, Result, json};
use rmcp::model::{JsonObject, Tool};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    commands::{acknowledge, contract, handoff, outcome, report, resume, scope, sharing},
    output::Output,
    session::Session,
};

/// An entry is a tool's name, whether it only reads, its arguments, the function to run, and its description.
macro_rules! tools {
    ($($name:literal $read_only:literal $args:ty => $run:expr, $description:literal;)*) => {
        pub fn list() -> Vec<Tool> {
            vec![$(Tool::new($name, $description, schema::<$args>()).with_annotations(hints($read_only))),*]
        }

        /// `None` if there is no such tool.
        pub async fn run(session: &Session<'_>, name: &str, arguments: &[u8]) -> Option<Result<Output>> {
            match name {
                $($name => Some(Box::pin(async { $run(session, json::parse::<$args>("", arguments)?).await }).await),)*
                _ => None,
            }
        }
    };
}

tools! {
    "handoff" false handoff::Args => handoff::run,
        "Hand off where the work stands, with the checkout's commit as evidence. Use it before you stop, or when you are blocked or done.";
    "resume" true resume::Args => read_handoff,
        "Read the waiting Handoff, its contract and answers, and whether this checkout is aligned with it.";
    "acknowledge" false acknowledge::Args => acknowledge::run,
        "Answer the exact revision that resume showed. Accepting needs live_state, capability and authorization, each really checked and confirmed.";
    "contract" false contract::Args => contract::run,
        "Record what was asked for and what counts as done, before new work starts.";
    "outcome" false outcome::Args => outcome::run,
        "Record what the accepted work came to, with each check's real result.";
    "report" true Report => read_report,
        "Read this project's report in Markdown: now, or over a week or a month.";
    "remember" false sharing::Remember => sharing::remember,
        "Save one durable note in this Scope.";
    "context" true sharing::Context => sharing::context,
        "Find the notes and experience that bear on a question, here and in referenced Scopes.";
    "evidence" true sharing::Evidence => sharing::evidence,
        "Read something that a Handoff cites.";
    "start_scope" false scope::Start => scope::start,
        "Make a Scope for a separate piece of work, and bind this worktree to it.";
    "switch_scope" false scope::Use => scope::switch,
        "Bind this worktree to an existing Scope.";
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Report {
    /// now (the default), week or month
    period: Option<String>,
    /// Any day in the period, as YYYY-MM-DD
    date: Option<String>,
    /// The period before that
    #[serde(default)]
    previous: bool,
    /// full (the default) or summary
    detail: Option<String>,
    /// en or zh-CN
    locale: Option<String>,
}

async fn read_handoff(session: &Session<'_>, args: resume::Args) -> Result<Output> {
    resume::read(
        session,
        args,
        Some(resume::Agent {
            limit: fit::RESULT_BYTES,
            quiet_when_empty: false,
        }),
    )
    .await
}

async fn read_report(session: &Session<'_>, args: Report) -> Result<Output> {
    // A person in an unbound folder is shown every project. An agent is not.
    session.scope().await?;
    let (mut options, mut when) = (report::Options::default(), report::When::default());
    (options.locale, options.detail, when.date, when.previous) = (args.locale, args.detail, args.date, args.previous);
    let request = match args.period.as_deref().unwrap_or("now") {
        "now" if when.date.is_some() || when.previous => {
            return Err(Error::invalid("period", "must be week or month with date or previous"));
        }
        "now" => options.request(session).await?,
        preset @ ("week" | "month") => when.request(session, preset, options).await?,
        _ => return Err(Error::invalid("period", "must be now, week or month")),
    };
    Ok(report::show(session.document(request, false).await?))
}

/// A plain object, in as few bytes as say it: an agent reads every schema in every session.
fn schema<T: JsonSchema>() -> JsonObject {
    let mut schema = SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value();
    for property in schema["properties"]
        .as_object_mut()
        .into_iter()
        .flat_map(|properties| properties.values_mut())
    {
        let kind = property["type"].get(0).unwrap_or(&property["type"]).clone();
        property["type"] = kind;
        property
            .as_object_mut()
            .into_iter()
            .for_each(|keywords| keywords.retain(|name, _| !["format", "default"].contains(&name.as_str())));
    }
    schema["properties"]["workspace"] =
        json!({"type": "string", "description": "Your working folder, if it has changed"});
    let Value::Object(mut schema) = schema else {
        unreachable!("arguments are structs")
    };
    schema.retain(|name, _| !["$schema", "title", "description"].contains(&name.as_str()));
    schema
}
