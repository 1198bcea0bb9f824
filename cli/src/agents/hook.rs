//! `hook session-start`: shows an agent the waiting Handoff. It never fails its host, and never keeps it waiting.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use clap::Subcommand;
use powercontext_model::{Code, Result, digest, request, text::clip};
use powercontext_proto::*;
use serde::Deserialize;
use serde_json::json;

use super::host::Host;
use crate::{
    commands::resume,
    config::Global,
    input,
    output::{self, Output, line},
    session::{Session, Store},
    workspace::Workspace,
};

/// Codex takes about 2,500 tokens, and Claude Code 10,000 characters.
const CONTEXT_BYTES: usize = 6000;
const TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Subcommand)]
pub enum Hook {
    /// Read the host's JSON on standard input, and print the waiting Handoff as its context
    SessionStart {
        /// Also record that this host's session began, if `setup --record-sessions` authorized it in this checkout
        #[arg(long, value_name = "HOST")]
        record: Option<Host>,
    },
}

#[derive(Deserialize)]
struct Input {
    cwd: Option<PathBuf>,
    session_id: Option<String>,
}

pub async fn run(global: &Global, Hook::SessionStart { record }: Hook) -> Output {
    let context = read(global, record).await.unwrap_or_else(|error| {
        let error = global.explain(error);
        output::warn(&error);
        format!(
            "PowerContext could not be read, so it is unknown whether a Handoff is waiting. {}",
            clip(&line(&error.message), 400)
        )
    });
    match context.is_empty() {
        true => Output::default(),
        false => Output::raw(
            json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context}}).to_string(),
        ),
    }
}

async fn read(global: &Global, record: Option<Host>) -> Result<String> {
    // This process's own folder may be the main checkout while the agent is in a worktree, so it is no substitute.
    let Ok(Input {
        cwd: Some(folder),
        session_id,
    }) = input::read_json(Path::new("-"))
    else {
        output::warn("The hook's input is not JSON with a cwd, so no Handoff was looked for.");
        return Ok(String::new());
    };
    if !folder.is_absolute() || (global.scope.is_none() && !Workspace::find(&folder)?.was_bound()) {
        return Ok(String::new());
    }
    let store = Store::open(global)?;
    let session = store.session(global, &folder);
    let agent = resume::Agent {
        limit: CONTEXT_BYTES,
        quiet_when_empty: true,
    };
    let resumed = request::within(
        TIMEOUT,
        Box::pin(resume::read(&session, resume::Args::default(), Some(agent))),
    )
    .await;
    let resumed = resumed.map_err(|error| {
        if error.code == Code::DeadlineExceeded {
            error.code.error("The store did not answer in time.")
        } else {
            error
        }
    })?;
    if let Some((host, id)) = record.zip(session_id) {
        request::within(TIMEOUT, record_session(&session, host, &id))
            .await
            .unwrap_or_else(|error| output::warn(format!("The session was not recorded. {error}")));
    }
    tokio::time::timeout(TIMEOUT, store.close()).await.ok();
    Ok(resumed.plain_text())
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
    while let Some(Adapter { key, version, .. }) = session.adapter(&binding, AdapterKind::CodingSession).await? {
        let batch = ActivityBatch {
            adapter: key,
            expected_version: version,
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
