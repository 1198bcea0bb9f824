//! Editing Codex's TOML in place, with the user's comments kept.

use std::{
    env,
    path::{Path, PathBuf},
};

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use super::PROGRAM;

/// Codex gives an MCP server only the variables that are named.
const VARIABLES: [&str; 6] = [
    "POWERCONTEXT_HOME",
    "POWERCONTEXT_SERVER_URL",
    "POWERCONTEXT_TOKEN",
    "POWERCONTEXT_TLS_CA",
    "POWERCONTEXT_TRUSTED_NETWORK",
    "XDG_DATA_HOME",
];
const SERVERS: &str = "mcp_servers";
const SANDBOX: &str = "sandbox_workspace_write";
const ROOTS: &str = "writable_roots";

pub fn user_config() -> Option<PathBuf> {
    let chosen = env::var_os("CODEX_HOME")
        .filter(|home| !home.is_empty())
        .map(PathBuf::from);
    Some(
        chosen
            .or_else(|| Some(dirs::home_dir()?.join(".codex")))?
            .join("config.toml"),
    )
}

/// Changes one table, which is made if it is missing and dropped if it ends up empty. `change` says if it did anything.
fn edit(text: &str, name: &str, change: impl FnOnce(&mut dyn TableLike) -> Option<bool>) -> Result<String, String> {
    let invalid = |error: toml_edit::TomlError| {
        let line = 1 + text
            .bytes()
            .take(error.span().map_or(0, |span| span.start))
            .filter(|byte| *byte == b'\n')
            .count();
        format!("is not valid TOML: {} at line {line}", error.message().trim())
    };
    let mut document: DocumentMut = text.parse().map_err(invalid)?;
    let mut fresh = Table::new();
    fresh.set_implicit(true);
    let table = document.entry(name).or_insert(Item::Table(fresh));
    let changed = table
        .as_table_like_mut()
        .and_then(change)
        .ok_or("does not have the shape that Codex documents")?;
    let has_comment = table
        .as_table()
        .and_then(|table| table.decor().prefix()?.as_str())
        .is_some_and(|prefix| prefix.contains('#'));
    if table.as_table_like().is_some_and(TableLike::is_empty) && !has_comment {
        document.remove(name);
    }
    let edited = document.to_string().replace("\r\n", "\n");
    Ok(match changed {
        false => text.into(),
        true if edited.trim().is_empty() => String::new(),
        true if text.contains("\r\n") => edited.replace('\n', "\r\n"),
        true => edited,
    })
}

fn is_our_server(entry: &Item) -> bool {
    let arguments = entry.get("args").and_then(Item::as_array);
    entry.get("command").and_then(Item::as_str) == Some(PROGRAM)
        && arguments.is_some_and(|all| all.iter().map(|it| it.as_str()).eq([Some("mcp")]))
}

pub fn has_server(text: &str) -> bool {
    text.parse::<DocumentMut>().is_ok_and(|document| {
        document
            .get(SERVERS)
            .and_then(|servers| servers.get(PROGRAM))
            .is_some_and(is_our_server)
    })
}

pub fn server(text: &str, add: bool, notes: &mut Vec<String>) -> Result<String, String> {
    edit(text, SERVERS, |servers| {
        Some(match servers.get(PROGRAM).map(is_our_server) {
            Some(false) => {
                notes.push("Your own powercontext MCP server was left as it is.".into());
                false
            }
            Some(true) => !add && servers.remove(PROGRAM).is_some(),
            None if add => {
                let fields = [
                    ("command", value(PROGRAM)),
                    ("args", value(Array::from_iter(["mcp"]))),
                    ("env_vars", value(Array::from_iter(VARIABLES))),
                ];
                servers.insert(PROGRAM, Item::Table(Table::from_iter(fields))).is_none()
            }
            None => false,
        })
    })
}

pub fn is_writable(text: &str, home: &Path) -> bool {
    let covers = |roots: &Array| {
        roots
            .iter()
            .filter_map(|root| root.as_str())
            .any(|root| home.starts_with(root))
    };
    text.parse::<DocumentMut>().is_ok_and(|document| {
        document
            .get(SANDBOX)
            .and_then(|sandbox| sandbox.get(ROOTS)?.as_array())
            .is_some_and(covers)
    })
}

pub fn writable_root(text: &str, home: &Path, add: bool) -> Result<String, String> {
    let root = home
        .to_str()
        .ok_or("cannot name a data folder whose path is not UTF-8")?;
    edit(text, SANDBOX, |sandbox| {
        if add != is_writable(text, home) {
            let roots = sandbox.entry(ROOTS).or_insert(value(Array::new())).as_array_mut()?;
            let count = roots.len();
            if add {
                roots.push(root)
            } else {
                roots.retain(|known| known.as_str() != Some(root))
            }
            let changed = roots.len() != count;
            if roots.is_empty() {
                sandbox.remove(ROOTS);
            }
            return Some(changed);
        }
        Some(false)
    })
}
