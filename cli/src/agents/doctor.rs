//! `doctor`: tries each part as it will really be used, and changes nothing.

use std::{path::Path, process::Stdio, time::Duration};

use clap::ValueEnum;
use powercontext_model::{Result, text::clip};
use powercontext_proto::*;
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, process::Command};

use super::setup::{self, Host, PROGRAM, codex};
use crate::{
    output::{BAD, DIM, GOOD, Output, line, paint, plural},
    session::Session,
};

const TIMEOUT: Duration = Duration::from_secs(10);

/// What was found, or what is wrong and what to do.
type Finding = Result<String, String>;

pub async fn run(session: &Session<'_>) -> Result<Output> {
    let said = |result: Result<String>| result.map_err(|error| session.global.explain(error).message);
    let scope = session.scope().await;
    let mut checks = vec![
        ("store".to_owned(), said(store(session).await)),
        (
            "workspace".into(),
            said(
                scope
                    .clone()
                    .map(|scope| format!("bound to {} ({})", scope.title, scope.scope_id)),
            ),
        ),
        ("git".into(), said(git(session).await)),
        ("reports".into(), said(report(session, scope.as_ref().ok()).await)),
    ];
    let mut unset = Vec::new();
    for (host, root) in Host::value_variants()
        .iter()
        .filter_map(|host| Some((*host, &session.workspace().ok()?.root)))
    {
        let [servers, hooks, _] = host
            .files()
            .map(|file| setup::read(&root.join(file)).unwrap_or_default());
        if !servers.contains(PROGRAM) && !hooks.contains(PROGRAM) {
            unset.push(host.name());
            continue;
        }
        let missing = |what| {
            Err(format!(
                "{what} is missing, or its file cannot be read. Run `powercontext setup {}`.",
                host.name()
            ))
        };
        let has_server = if host == Host::Codex {
            codex::has_server(&servers)
        } else {
            setup::json::has_server(&servers)
        };
        let has_hook = setup::json::hook_command(&hooks).is_some();
        checks.push((
            format!("{} hook", host.name()),
            if has_hook {
                hook(root).await
            } else {
                missing("The start hook")
            },
        ));
        checks.push((
            format!("{} mcp", host.name()),
            if has_server {
                handshake(root).await
            } else {
                missing("The MCP server")
            },
        ));
        if host == Host::Codex && session.global.server_url().is_none() {
            checks.push(("codex sandbox".into(), sandbox(&session.global.home()?)));
        }
    }
    let show = |(name, finding): &(String, Finding)| match finding {
        Ok(found) => format!("{}    {name:<17} {}", paint(GOOD, "ok"), line(found)),
        Err(problem) => format!("{}  {name:<17} {}", paint(BAD, "FAIL"), line(problem)),
    };
    let unset = unset.iter().map(|host| {
        paint(
            DIM,
            format!("-     {host:<17} not set up; `powercontext setup {host}` does that"),
        )
    });
    let text = checks.iter().map(show).chain(unset).collect::<Vec<_>>().join("\n");
    let failed = checks.iter().any(|(_, finding)| finding.is_err());
    let describe = |(name, finding): &(String, Finding)| json!({"name": name, "ok": finding.is_ok(), "detail": finding.as_ref().unwrap_or_else(|problem| problem)});
    let details = json!({"ok": !failed, "scope_id": scope.ok().map(|scope| scope.scope_id), "checks": checks.iter().map(describe).collect::<Vec<_>>()});
    Ok(Output {
        failed,
        ..Output::new(text, details)?
    })
}

async fn store(session: &Session<'_>) -> Result<String> {
    for database in session.databases {
        database.write().await?.commit().await?;
    }
    session
        .api
        .list_scopes(ListScopesRequest {
            limit: Some(1),
            ..Default::default()
        })
        .await?;
    Ok(match session.global.server_url() {
        Some(_) => "the server answers".into(),
        None => format!("{} can be read and written", session.global.home()?.display()),
    })
}

async fn git(session: &Session<'_>) -> Result<String> {
    let status = session
        .workspace()?
        .git(|repository| powercontext_git::changed_files(repository, None));
    let Some(status) = status else {
        return Ok("this folder has no Git, so alignment is unknown and no commits are recorded".into());
    };
    let adapter = match session.attachment().await? {
        Some(binding) => session.adapter(&binding, AdapterKind::Git).await?,
        None => None,
    };
    match adapter {
        Some(Adapter {
            last_error: Some(error),
            ..
        }) => Err(powercontext_model::Code::ActivitySourceUnavailable.error(format!("The last scan failed. {error}"))),
        Some(_) if status.is_err() => Ok("commits are recorded, but the working tree cannot be read".into()),
        Some(_) => Ok("readable, and its commits are recorded".into()),
        None => Ok("readable; its commits are not recorded until `powercontext attach`".into()),
    }
}

async fn report(session: &Session<'_>, scope: Option<&Scope>) -> Result<String> {
    let selection = Some(scope.map_or_else(ScopeSelection::all, |scope| {
        ScopeSelection::exact(vec![scope.scope_id.clone()])
    }));
    let report = session
        .report(ReportRequest {
            selection,
            detail: Some(Detail::Summary.into()),
            ..Default::default()
        })
        .await;
    let report = crate::session::unless(powercontext_model::Code::NotFound, report)?;
    Ok(report.map_or("switched off on this server".into(), |report| {
        format!("a report of {} was made", plural(report.scopes.len(), "Scope"))
    }))
}

/// Runs the program as a host would: by its name, from `PATH`. What the files say is never run, as a clone could say anything.
async fn exchange(root: &Path, arguments: &[&str], input: String) -> Result<(String, String), String> {
    let mut command = Command::new(PROGRAM);
    command
        .args(arguments)
        .current_dir(root)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    let mut child = command.spawn().map_err(|error| {
        format!("`{PROGRAM}` cannot be run from PATH: {error}. Add its folder to the PATH that the host gets.")
    })?;
    if let Some(mut stdin) = child.stdin.take() {
        // A program that exits without reading is judged by its status, below.
        stdin.write_all(input.as_bytes()).await.ok();
    }
    let output = tokio::time::timeout(TIMEOUT, child.wait_with_output())
        .await
        .map_err(|_| "It did not finish within 10 seconds.")?;
    let output = output.map_err(|error| error.to_string())?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned());
    match output.status.success() {
        true => Ok((stdout, stderr)),
        false => Err(format!(
            "The `{PROGRAM}` on PATH failed; is it another program of that name? {}",
            clip(&stderr, 200)
        )),
    }
}

async fn hook(root: &Path) -> Finding {
    let (stdout, stderr) = exchange(
        root,
        &["hook", "session-start"],
        json!({"cwd": root.to_string_lossy()}).to_string(),
    )
    .await?;
    let context = serde_json::from_str::<Value>(&stdout)
        .ok()
        .and_then(|reply| Some(reply["hookSpecificOutput"]["additionalContext"].as_str()?.len()));
    match context {
        _ if !stderr.is_empty() => Err(clip(&stderr, 400)),
        Some(bytes) => Ok(format!("ran, and gave {bytes} bytes of context")),
        None if stdout.is_empty() => Ok("ran, and had nothing to show".into()),
        None => Err("It printed something that a host cannot read.".into()),
    }
}

async fn handshake(root: &Path) -> Finding {
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ];
    let (stdout, _) = exchange(root, &["mcp"], messages.map(|message| format!("{message}\n")).concat()).await?;
    let tools = stdout.lines().find_map(|reply| {
        Some(
            serde_json::from_str::<Value>(reply).ok()?["result"]["tools"]
                .as_array()?
                .len(),
        )
    });
    tools
        .map(|count| format!("answered with {}", plural(count, "tool")))
        .ok_or("It did not list its tools.".into())
}

fn sandbox(home: &Path) -> Finding {
    match codex::user_config()
        .and_then(|config| setup::read(&config).ok())
        .is_some_and(|config| codex::is_writable(&config, home))
    {
        true => Ok("the data folder is one of its writable roots".into()),
        false => Err("Commands in the sandbox cannot write to the data folder. Run `powercontext setup codex`.".into()),
    }
}
