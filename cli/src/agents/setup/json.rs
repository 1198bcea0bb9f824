//! Editing a host's JSON in place, so that the user's own entries keep their order and their layout.

use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstNode, CstObject, CstRootNode},
    json,
};
use serde_json::Value;

use super::PROGRAM;

/// The file's new text, empty if nothing is left in it; or what is wrong with it.
type Edited = Result<String, String>;

fn edit(text: &str, change: impl FnOnce(&CstObject) -> Option<()>) -> Edited {
    let source = if text.trim().is_empty() { "{}\n" } else { text };
    // The hosts take strict JSON, and the editing parser is more lenient than they are.
    let before = serde_json::from_str::<Value>(source).map_err(|error| format!("is not valid JSON: {error}"))?;
    let root =
        CstRootNode::parse(source, &ParseOptions::default()).map_err(|error| format!("is not valid JSON: {error}"))?;
    let top = root
        .object_value()
        .filter(|top| change(top).is_some())
        .ok_or("does not have the shape that the host documents")?;
    Ok(match root.to_serde_value() {
        after if after == Some(before) => text.into(),
        _ if top.properties().is_empty() => String::new(),
        _ => root.to_string(),
    })
}

/// Removes a list or an object that our entry was the last one in.
fn prune(parent: &CstObject, name: &str) {
    let is_empty = |value: CstNode| value.children_exclude_trivia_and_tokens().is_empty();
    parent
        .get(name)
        .filter(|property| property.value().is_some_and(is_empty))
        .into_iter()
        .for_each(|property| property.remove());
}

pub fn has_server(text: &str) -> bool {
    serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'))
        .is_ok_and(|config| is_our_server(&config["mcpServers"][PROGRAM]))
}

fn is_our_server(entry: &Value) -> bool {
    entry["command"] == PROGRAM && entry["args"] == serde_json::json!(["mcp"])
}

pub fn server(text: &str, add: bool, notes: &mut Vec<String>) -> Edited {
    edit(text, |top| {
        match top.object_value("mcpServers").and_then(|servers| servers.get(PROGRAM)) {
            Some(entry)
                if !entry
                    .value()?
                    .to_serde_value()
                    .is_some_and(|entry| is_our_server(&entry)) =>
            {
                notes.push("Your own powercontext MCP server was left as it is.".into());
            }
            Some(entry) if !add => {
                entry.remove();
                prune(top, "mcpServers");
            }
            None if add => drop(
                top.object_value_or_create("mcpServers")?
                    .append(PROGRAM, json!({"type": "stdio", "command": PROGRAM, "args": ["mcp"]})),
            ),
            _ => {}
        }
        Some(())
    })
}

fn our_command(hook: &Value) -> Option<&str> {
    hook["command"].as_str().filter(|command| {
        command
            .strip_prefix(PROGRAM)
            .is_some_and(|rest| rest.starts_with(" hook session-start"))
    })
}

pub fn hook_command(text: &str) -> Option<String> {
    let config: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    let mut hooks = config["hooks"]["SessionStart"]
        .as_array()?
        .iter()
        .filter_map(|group| group["hooks"].as_array())
        .flatten();
    hooks.find_map(our_command).map(str::to_owned)
}

/// Leaves exactly one hook of ours, with this command; or none.
pub fn hook(text: &str, command: Option<&String>) -> Edited {
    edit(text, |top| {
        let groups = top
            .object_value("hooks")
            .and_then(|hooks| hooks.array_value("SessionStart"))
            .map(|groups| groups.elements());
        let mut wanted = command;
        for group in groups.into_iter().flatten() {
            let Some(hooks) = group.as_object().and_then(|group| group.array_value("hooks")) else {
                continue;
            };
            for hook in hooks
                .elements()
                .into_iter()
                .filter(|hook| hook.to_serde_value().is_some_and(|hook| our_command(&hook).is_some()))
            {
                match wanted.take() {
                    Some(command) => hook.as_object()?.get("command")?.set_value(command.into()),
                    None if hooks.elements().len() > 1 => hook.remove(),
                    None => {
                        group.clone().remove();
                        prune(&top.object_value("hooks")?, "SessionStart");
                        prune(top, "hooks");
                    }
                }
            }
        }
        if let Some(command) = wanted {
            let group: CstInputValue = json!({"hooks": [{"type": "command", "command": command, "timeout": 10}]});
            top.object_value_or_create("hooks")?
                .array_value_or_create("SessionStart")?
                .append(group);
        }
        Some(())
    })
}
