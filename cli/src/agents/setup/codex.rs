//! Editing Codex's TOML in place, with the user's comments kept.

use std::{
    env,
    path::{Path, PathBuf},
};

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use super::document::Problem;
use crate::agents::host::{PROGRAM, is_program};

/// Codex gives an MCP server only the variables that are named.
const VARIABLES: &[&str] = &[
    "POWERCONTEXT_HOME",
    "POWERCONTEXT_SERVER_URL",
    "POWERCONTEXT_TOKEN",
    "POWERCONTEXT_TLS_CA",
    "POWERCONTEXT_TRUSTED_NETWORK",
    "POWERCONTEXT_AUTHOR",
    "XDG_DATA_HOME",
    "XDG_CONFIG_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "https_proxy",
    "http_proxy",
    "all_proxy",
    "no_proxy",
];
const SERVERS: &str = "mcp_servers";
const SANDBOX: &str = "sandbox_workspace_write";
const ROOTS: &str = "writable_roots";

pub fn user_config() -> Option<PathBuf> {
    let folder = match env::var_os("CODEX_HOME") {
        Some(chosen) if !chosen.is_empty() => PathBuf::from(chosen),
        _ => dirs::home_dir()?.join(".codex"),
    };
    Some(folder.join("config.toml"))
}

/// Changes one table, which is made if it is missing and dropped if it ends up empty. `change` gives `None` if the
/// table has an unexpected shape.
fn edit(text: &str, name: &str, change: impl FnOnce(&mut dyn TableLike) -> Option<()>) -> Result<String, Problem> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        format!("is not valid TOML: {} at line {line}", error.message().trim())
    })?;
    let before = document.to_string();
    let mut fresh = Table::new();
    fresh.set_implicit(true);
    let table = document.entry(name).or_insert(Item::Table(fresh));
    table
        .as_table_like_mut()
        .and_then(change)
        .ok_or("does not have the shape that Codex documents")?;
    let prefix = table.as_table().and_then(|table| table.decor().prefix()?.as_str());
    let has_comment = prefix.is_some_and(|prefix| prefix.contains('#'));
    let is_empty = table.as_table_like().is_some_and(TableLike::is_empty);
    if document.to_string() == before {
        return Ok(text.into());
    }
    if is_empty && !has_comment {
        document.remove(name);
    }
    let edited = document.to_string().replace("\r\n", "\n");
    if edited.trim().is_empty() {
        Ok(String::new())
    } else if text.contains("\r\n") {
        Ok(edited.replace('\n', "\r\n"))
    } else {
        Ok(edited)
    }
}

/// The program that an MCP server's entry runs, if the entry is ours.
fn our_program(entry: &Item) -> Option<&str> {
    let program = entry.get("command")?.as_str()?;
    let arguments = entry.get("args")?.as_array()?.iter().map(|argument| argument.as_str());
    (is_program(program) && arguments.eq([Some("mcp")])).then_some(program)
}

pub fn server_program(text: &str) -> Option<String> {
    let document: DocumentMut = text.parse().ok()?;
    our_program(document.get(SERVERS)?.get(PROGRAM)?).map(str::to_owned)
}

/// An entry of ours that is there already gets the variables that it lacks.
pub fn add_server(text: &str) -> Result<String, Problem> {
    edit(text, SERVERS, |servers| {
        let fields = [("command", value(PROGRAM)), ("args", value(Array::from_iter(["mcp"])))];
        let entry = servers.entry(PROGRAM).or_insert(Item::Table(Table::from_iter(fields)));
        if our_program(entry).is_none() {
            return Some(());
        }
        let entry = entry.as_table_like_mut()?;
        let named = entry.entry("env_vars").or_insert(value(Array::new())).as_array_mut()?;
        for variable in VARIABLES {
            if !named.iter().any(|name| name.as_str() == Some(variable)) {
                named.push(*variable);
            }
        }
        Some(())
    })
}

pub fn remove_server(text: &str) -> Result<String, Problem> {
    edit(text, SERVERS, |servers| {
        if servers.get(PROGRAM).and_then(our_program).is_some() {
            servers.remove(PROGRAM);
        }
        Some(())
    })
}

pub fn is_writable(text: &str, folder: &Path) -> bool {
    let Ok(document) = text.parse::<DocumentMut>() else {
        return false;
    };
    let roots = document.get(SANDBOX).and_then(|sandbox| sandbox.get(ROOTS)?.as_array());
    let mut roots = roots.into_iter().flatten().filter_map(|root| root.as_str());
    roots.any(|root| folder.starts_with(root))
}

pub fn add_writable_root(text: &str, folder: &Path) -> Result<String, Problem> {
    if is_writable(text, folder) {
        return Ok(text.into());
    }
    let root = folder
        .to_str()
        .ok_or("cannot name a data folder whose path is not UTF-8")?;
    edit(text, SANDBOX, |sandbox| {
        sandbox
            .entry(ROOTS)
            .or_insert(value(Array::new()))
            .as_array_mut()?
            .push(root);
        Some(())
    })
}

pub fn remove_writable_root(text: &str, folder: &Path) -> Result<String, Problem> {
    if !is_writable(text, folder) {
        return Ok(text.into());
    }
    edit(text, SANDBOX, |sandbox| {
        let roots = sandbox.get_mut(ROOTS)?.as_array_mut()?;
        roots.retain(|root| root.as_str() != folder.to_str());
        if roots.is_empty() {
            sandbox.remove(ROOTS);
        }
        Some(())
    })
}
