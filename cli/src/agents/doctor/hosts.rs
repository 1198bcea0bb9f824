//! Trying a host's setup: its hooks and its MCP server are really run.

use std::{env, path::Path, process::Stdio, time::Duration};

use powercontext_model::{Result, text::clip};
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, process::Command};

use super::{Check, Finding};
use crate::{
    agents::{
        host::{Event, Host, PROGRAM},
        setup::{self, Installed},
    },
    config::Global,
    output::plural,
};

const TIMEOUT: Duration = Duration::from_secs(10);

pub async fn check(global: &Global, root: &Path, host: Host, installed: &Installed) -> Result<Vec<Check>> {
    let name = host.name();
    let mut checks = Vec::new();
    if host.hooks_file().is_some() {
        checks.push(Check::new(format!("{name} hook"), hooks(root, host, installed).await));
    }
    let server = match &installed.server {
        Some(program) => handshake(root, program).await,
        None => Err(missing("The MCP server", host)),
    };
    checks.push(Check::new(format!("{name} mcp"), server));
    if host == Host::Codex && global.server_url().is_none() {
        let sandbox = if setup::is_writable_in_codex(&global.home()?) {
            Ok("the data folder is one of its writable roots".into())
        } else {
            Err("Commands in the sandbox cannot write to the data folder. Run `powercontext setup codex`.".into())
        };
        checks.push(Check::new("codex sandbox", sandbox));
    }
    Ok(checks)
}

fn missing(what: &str, host: Host) -> String {
    format!(
        "{what} is missing, or its file cannot be read. Run `powercontext setup {}`.",
        host.name()
    )
}

/// A clone's files could name anything, so a path in them is followed only if it leads to this very program.
fn trusted(program: &str) -> Result<&str, String> {
    let path = Path::new(program);
    if !path.is_absolute() {
        return Ok(PROGRAM);
    }
    let target = path
        .canonicalize()
        .map_err(|error| format!("{program} cannot be run: {error}."))?;
    if env::current_exe()
        .and_then(|own| own.canonicalize())
        .is_ok_and(|own| own == target)
    {
        Ok(program)
    } else {
        Err(format!(
            "{program} is not the program that is running, so it was not tried. Run its own `doctor`."
        ))
    }
}

struct Printed {
    stdout: String,
    stderr: String,
}

/// Runs the program as a host would.
async fn exchange(root: &Path, program: &str, arguments: &[&str], input: String) -> Result<Printed, String> {
    let mut child = Command::new(trusted(program)?)
        .args(arguments)
        .current_dir(root)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| {
            format!("`{PROGRAM}` cannot be run from PATH: {error}. Add its folder to the PATH that the host gets.")
        })?;
    if let Some(mut stdin) = child.stdin.take() {
        // A program that exits without reading is judged by its status, below.
        stdin.write_all(input.as_bytes()).await.ok();
    }
    let output = tokio::time::timeout(TIMEOUT, child.wait_with_output())
        .await
        .map_err(|_| "It did not finish within 10 seconds.")?
        .map_err(|error| error.to_string())?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned());
    if !output.status.success() {
        return Err(format!(
            "The `{PROGRAM}` on PATH failed; is it another program of that name? {}",
            clip(&stderr, 200)
        ));
    }
    Ok(Printed { stdout, stderr })
}

/// Only the start hook is run, as the others record things.
async fn hooks(root: &Path, host: Host, installed: &Installed) -> Finding {
    let program_on = |event| {
        let hook = installed.hooks.iter().find(|(known, _)| *known == event);
        let absent = || missing(&format!("The {} hook", host.event_name(event)), host);
        hook.map(|(_, program)| program).ok_or_else(absent)
    };
    let program = program_on(Event::SessionStart)?;
    let input = json!({"cwd": root.to_string_lossy()}).to_string();
    let printed = exchange(root, program, &["hook", Event::SessionStart.command()], input).await?;
    if !printed.stderr.is_empty() {
        return Err(clip(&printed.stderr, 400));
    }
    for event in Event::ALL {
        trusted(program_on(event)?)?;
    }
    if printed.stdout.is_empty() {
        return Ok("ran, and had nothing to show".into());
    }
    let reply = serde_json::from_str::<Value>(&printed.stdout).unwrap_or(Value::Null);
    match reply["hookSpecificOutput"]["additionalContext"].as_str() {
        Some(context) => Ok(format!("ran, and gave {} bytes of context", context.len())),
        None => Err("It printed something that a host cannot read.".into()),
    }
}

async fn handshake(root: &Path, program: &str) -> Finding {
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ];
    let input = messages.map(|message| format!("{message}\n")).concat();
    for reply in exchange(root, program, &["mcp"], input).await?.stdout.lines() {
        if let Ok(reply) = serde_json::from_str::<Value>(reply)
            && let Some(tools) = reply["result"]["tools"].as_array()
        {
            return Ok(format!("answered with {}", plural(tools.len(), "tool")));
        }
    }
    Err("It did not list its tools.".into())
}
