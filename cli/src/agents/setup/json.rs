//! Our entries in a host's JSON files: the MCP server and the hooks.

use serde_json::{Value, json};

use super::document::{Comments, Document, Problem};
use crate::agents::host::{Event, Host, PROGRAM, is_program};

const SERVER: [&str; 2] = ["mcpServers", PROGRAM];

pub fn parse(host: Host, text: &str) -> Result<Document, Problem> {
    let comments = match host {
        Host::Gemini | Host::Cursor => Comments::Allowed,
        Host::ClaudeCode | Host::Codex => Comments::Refused,
    };
    Document::parse(text, comments)
}

/// Whether any MCP server has our name. It may be the user's own.
fn names_server(document: &Document) -> bool {
    document.get(&SERVER).is_some()
}

/// The program that our MCP server's entry runs.
pub fn server_program(document: &Document) -> Option<&str> {
    let entry = document.get(&SERVER)?;
    let program = entry["command"].as_str()?;
    (is_program(program) && entry["args"] == json!(["mcp"])).then_some(program)
}

pub fn add_server(document: &mut Document, host: Host) -> Result<(), Problem> {
    if names_server(document) {
        return Ok(());
    }
    let entry = match host {
        // It hides a variable whose name holds TOKEN from a server, unless the entry asks for it.
        Host::Gemini => {
            json!({"command": PROGRAM, "args": ["mcp"], "env": {"POWERCONTEXT_TOKEN": "${POWERCONTEXT_TOKEN:-}"}})
        }
        _ => json!({"type": "stdio", "command": PROGRAM, "args": ["mcp"]}),
    };
    document.insert(&SERVER, entry)
}

pub fn remove_server(document: &mut Document) -> Result<(), Problem> {
    match server_program(document) {
        Some(_) => document.remove(&SERVER),
        None => Ok(()),
    }
}

/// One of our hooks, as it stands in a file. The user may have given it a path, variables or options.
pub struct Hook {
    /// Its group's position in the event's list, and its own in that group.
    place: [String; 2],
    is_alone_in_group: bool,
    /// The command up to ` hook EVENT`, and after it.
    launcher: String,
    rest: String,
}

impl Hook {
    pub fn records_sessions(&self) -> bool {
        self.rest.contains("--record")
    }

    /// The word that names this program.
    pub fn program(&self) -> &str {
        program_in(&self.launcher).expect("only a command that names it is ours")
    }
}

fn program_in(launcher: &str) -> Option<&str> {
    let mut quoted = launcher.split(['"', '\'']).skip(1).step_by(2);
    let unquoted = || {
        launcher
            .split_whitespace()
            .find(|word| is_program(word.trim_matches(['"', '\''])))
    };
    quoted.find(|word| is_program(word)).or_else(unquoted)
}

pub fn hooks(document: &Document, host: Host, event: Event) -> Vec<Hook> {
    let list = |value: Option<&Value>| value.and_then(Value::as_array).cloned().into_iter().flatten();
    let mut found = Vec::new();
    for (group_index, group) in list(document.get(&["hooks", host.event_name(event)])).enumerate() {
        let members: Vec<_> = list(group.get("hooks")).collect();
        for (index, hook) in members.iter().enumerate() {
            if let Some(command) = hook["command"].as_str()
                && let Some((launcher, rest)) = command.split_once(&format!(" hook {}", event.command()))
                && program_in(launcher).is_some()
            {
                found.push(Hook {
                    place: [group_index.to_string(), index.to_string()],
                    is_alone_in_group: members.len() == 1,
                    launcher: launcher.into(),
                    rest: rest.into(),
                });
            }
        }
    }
    found
}

/// Leaves exactly one hook of ours on each event. `start_flags` are those of the start hook.
pub fn add_hooks(document: &mut Document, host: Host, start_flags: &str) -> Result<(), Problem> {
    // However the user runs the program in one hook, the others need it too.
    let mut known = Event::ALL.into_iter().flat_map(|event| hooks(document, host, event));
    let launcher = known.next().map_or(PROGRAM.into(), |hook| hook.launcher);
    for event in Event::ALL {
        let name = host.event_name(event);
        let flags = if event == Event::SessionStart { start_flags } else { "" };
        let found = hooks(document, host, event);
        let Some((first, duplicates)) = found.split_first() else {
            let command = format!("{launcher} hook {}{flags}", event.command());
            let hook = json!({"type": "command", "command": command, "timeout": host.hook_timeout()});
            document.push(&["hooks", name], json!({"hooks": [hook]}))?;
            continue;
        };
        for duplicate in duplicates.iter().rev() {
            remove_hook(document, name, duplicate)?;
        }
        let rest = format!("{flags}{}", first.rest.replace(&record_flag(host), ""));
        if rest != first.rest {
            let command = format!("{} hook {}{rest}", first.launcher, event.command());
            let [group, index] = &first.place;
            document.replace(&["hooks", name, group, "hooks", index, "command"], &command.into())?;
        }
    }
    Ok(())
}

pub fn record_flag(host: Host) -> String {
    format!(" --record {}", host.name())
}

pub fn remove_hooks(document: &mut Document, host: Host) -> Result<(), Problem> {
    for event in Event::ALL.into_iter().rev() {
        while let Some(hook) = hooks(document, host, event).pop() {
            remove_hook(document, host.event_name(event), &hook)?;
        }
    }
    Ok(())
}

fn remove_hook(document: &mut Document, event_name: &str, hook: &Hook) -> Result<(), Problem> {
    let [group, index] = &hook.place;
    if hook.is_alone_in_group {
        document.remove(&["hooks", event_name, group])
    } else {
        document.remove(&["hooks", event_name, group, "hooks", index])
    }
}
