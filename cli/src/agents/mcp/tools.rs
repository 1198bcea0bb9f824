//! The table of tools. Each is a command, and takes that command's arguments.

use powercontext_gateway::mcp::hints;
use powercontext_model::{Error, Result, json};
use rmcp::model::{JsonObject, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{mend, schema};
use crate::{
    commands::{
        candidate, report, scope, search, sharing,
        work::{acknowledge, answer, contract, done, handoff, outcome, resume, status},
    },
    output::Output,
    session::Session,
};

/// What a tool does to the session's Scope.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    Writes,
    /// It moves the session, and its worktree, to another Scope.
    Binds,
}

/// An entry is a tool's name, its effect, its arguments, the function to run, and its description.
macro_rules! tools {
    ($($name:literal $effect:ident $args:ty => $run:path, $description:literal;)*) => {
        pub fn list() -> Vec<Tool> {
            vec![$(Tool::new($name, $description, schema::<$args>()).with_annotations(hints(Effect::$effect == Effect::Reads))),*]
        }

        /// `None` if there is no such tool.
        pub fn effect(name: &str) -> Option<Effect> {
            match name {
                $($name => Some(Effect::$effect),)*
                _ => None,
            }
        }

        pub async fn run(session: &Session<'_>, name: &str, arguments: JsonObject) -> Result<Output> {
            match name {
                $($name => Box::pin($run(session, parse::<$args>(arguments)?)).await,)*
                _ => Err(Error::invalid("name", "is not that of a tool")),
            }
        }
    };
}

tools! {
    "handoff" Writes handoff::Args => handoff::run,
        "Record where the work stands, with the checkout's commit: at each milestone, and when you stop or are blocked.";
    "resume" Reads resume::Args => resume::run,
        "Read the Handoff, its contract and answers, work that nobody handed off, and whether this checkout is aligned.";
    "acknowledge" Writes acknowledge::Args => acknowledge::run,
        "Answer the revision that resume showed. Accepting needs live_state, capability and authorization, each really checked.";
    "answer" Writes answer::Args => answer::run, "Answer the open question on a Handoff.";
    "contract" Writes contract::Args => contract::run, "Record what was asked for, before new work starts.";
    "outcome" Writes outcome::Args => outcome::run, "Record what the work came to, with each check's real result.";
    "done" Writes done::Args => done::run, "Close the work: nothing is left to do or review.";
    "status" Reads status::Status => status::status, "List this project's open work.";
    "inbox" Reads status::Inbox => status::inbox, "List what waits on you, in all projects.";
    "report" Reads report::tool::Args => report::tool::run, "Read this project's report: now, or over a week or a month.";
    "remember" Writes sharing::Remember => sharing::remember, "Save one durable note.";
    "context" Reads sharing::Context => sharing::context, "Find the notes and experience that bear on a question.";
    "forget" Writes sharing::Forget => sharing::forget, "Take a wrong note out of context.";
    "search" Reads search::Args => search::for_agent, "Find this project's past Handoffs, Work records and notes.";
    "propose_experience" Writes candidate::Propose => candidate::propose, "Propose a lesson from the last Outcome, for review.";
    "evidence" Reads sharing::Evidence => sharing::evidence, "Read something that a Handoff cites.";
    "start_scope" Binds scope::Start => scope::start, "Make a Scope for a separate piece of work, and move to it.";
    "switch_scope" Binds scope::Use => scope::switch, "Move this session and its worktree to an existing Scope.";
}

fn parse<T: JsonSchema + for<'de> Deserialize<'de>>(mut arguments: JsonObject) -> Result<T> {
    mend(&mut arguments, &schema::<T>());
    json::parse("", Value::from(arguments).to_string().as_bytes())
}
