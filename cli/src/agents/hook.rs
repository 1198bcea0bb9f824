//! What a host runs as a session or a turn begins, and as a turn ends.
//!
//! A hook never fails or blocks its host, never writes a Handoff, and never reads a prompt or a transcript.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use clap::Subcommand;
use powercontext_model::{Code, Result, digest, request, text::clip};
use powercontext_proto::{ActivityBatch, ActivityEvent, ActivitySource, AdapterKind, Agent, TimeBasis};
use serde::Deserialize;
use serde_json::json;

use super::host::{Event, Host};
use crate::{
    commands::work::{reminder, resume},
    config::Global,
    input,
    output::{self, Output, line},
    session::{Interface, Session, Store, reworded_for_read},
    workspace::Workspace,
};

const TIMEOUT: Duration = Duration::from_secs(2);
/// A scan that is cut off goes on from its last batch at the end of the next turn.
const SCAN_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Subcommand)]
pub enum Hook {
    /// Read the host's JSON on standard input, and print where the work stands as its context
    SessionStart {
        /// Also record that this host's session began, if `setup --record-sessions` authorized it in this checkout
        #[arg(long, value_name = "HOST")]
        record: Option<Host>,
    },
    /// Remind the agent in one line, if much of its work is in no Handoff
    TurnStart,
    /// Record this worktree's new commits, and print nothing
    TurnEnd,
}

/// The only parts of the host's JSON that are read.
#[derive(Deserialize)]
struct Input {
    cwd: PathBuf,
    session_id: Option<String>,
    hook_event_name: Option<String>,
}

impl Input {
    /// Unlike a request, it may hold any other fields.
    fn read() -> Option<Self> {
        powercontext_model::json::parse_foreign("", &input::read(Path::new("-")).ok()?).ok()
    }
}

pub async fn run(global: &Global, hook: Hook) -> Output {
    // This process's own folder may be the main checkout while the agent is in a worktree, so it is no substitute.
    let Some(input) = Input::read() else {
        output::warn("The hook's input is not JSON with a cwd, so no Handoff was looked for.");
        return Output::default();
    };
    let context = match context(global, &hook, &input).await {
        Ok(context) => context,
        Err(error) => {
            let error = global.explain(reworded_for_read(error));
            output::warn(&error);
            // Once in a session is enough to tell the agent.
            matches!(hook, Hook::SessionStart { .. }).then(|| {
                let cause = clip(&line(&error.message), 400);
                format!("PowerContext could not be read, so it is unknown whether a Handoff is waiting. {cause}")
            })
        }
    };
    let Some(context) = context else {
        return Output::default();
    };
    let event = match hook {
        Hook::SessionStart { .. } => Event::SessionStart,
        Hook::TurnStart => Event::TurnStart,
        Hook::TurnEnd => Event::TurnEnd,
    };
    // Gemini CLI has names of its own for a turn's events, and the other hosts share theirs.
    let mut name = Host::Gemini.event_name(event);
    if input.hook_event_name.as_deref() != Some(name) {
        name = Host::ClaudeCode.event_name(event);
    }
    Output::raw(json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}).to_string())
}

/// What the agent is to be told, if anything.
async fn context(global: &Global, hook: &Hook, input: &Input) -> Result<Option<String>> {
    if !input.cwd.is_absolute() || !may_be_known(global, hook, &Workspace::find(&input.cwd)?) {
        return Ok(None);
    }
    let store = Store::for_folder(global, &input.cwd)?;
    let mut session = store.session(global, &input.cwd);
    session.caller.interface = Interface::Tools;
    let context = match hook {
        Hook::SessionStart { record } => session_start(&session, *record, input).await,
        Hook::TurnStart => {
            let reminder = reminder::due(&session, input.session_id.as_deref().unwrap_or("unnamed"));
            request::within(TIMEOUT, Box::pin(reminder)).await
        }
        Hook::TurnEnd => {
            let scanned = request::within(SCAN_TIMEOUT, Box::pin(turn_end(&session))).await;
            scanned.and(Ok(None))
        }
    };
    tokio::time::timeout(TIMEOUT, store.close()).await.ok();
    context
}

/// Committed settings run the hooks in every clone. In one that never used PowerContext, no store is opened or made.
fn may_be_known(global: &Global, hook: &Hook, workspace: &Workspace) -> bool {
    let is_start = matches!(hook, Hook::SessionStart { .. });
    global.scope.is_some() || workspace.id().is_some() || (is_start && workspace.has_known_sibling())
}

async fn session_start(session: &Session<'_>, record: Option<Host>, input: &Input) -> Result<Option<String>> {
    let context = request::within(TIMEOUT, Box::pin(resume::at_session_start(session))).await?;
    if let (Some(host), Some(id)) = (record, &input.session_id)
        && let Err(error) = request::within(TIMEOUT, record_session(session, host, id)).await
    {
        output::warn(format!("The session was not recorded. {error}"));
    }
    Ok(context)
}

async fn turn_end(session: &Session<'_>) -> Result<()> {
    session.try_sync_own().await;
    session.settle_sessions().await
}

/// That a session began, and no more: no prompt, transcript or path. A session that resumes is still one event.
async fn record_session(session: &Session<'_>, host: Host, session_id: &str) -> Result<()> {
    let Some(binding) = session.attachment().await? else {
        return Ok(());
    };
    let scope_id = session.scope().await?.scope_id;
    let event = ActivityEvent {
        source: ActivitySource::CodingSession.into(),
        source_event_id: digest::hex_key(&[scope_id.as_bytes(), host.name().as_bytes(), session_id.as_bytes()]),
        scope_id,
        time_basis: TimeBasis::HostObserved.into(),
        title: Some(format!("{} session", host.title())),
        agent: Some(Agent {
            provider: Some(host.name().into()),
            label: Some(host.name().into()),
        }),
        session_id: Some(clip(session_id.trim(), 256)).filter(|id| !id.is_empty()),
        ..Default::default()
    };
    while let Some(adapter) = session.adapter(&binding, AdapterKind::CodingSession).await? {
        let batch = ActivityBatch {
            adapter: adapter.key,
            expected_version: adapter.version,
            events: vec![event.clone()],
            ..Default::default()
        };
        match session.api.record_handoff_report_activity_batch(batch).await {
            Err(error) if error.code == Code::AdapterConflict => continue,
            result => return result.map(drop),
        }
    }
    Ok(())
}
