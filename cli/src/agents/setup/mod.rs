//! `setup`: an agent host's files in this repository. They hold no Scope id, token or path, so they can be committed.
//!
//! Every change is worked out before any is written, so one file that cannot be read leaves them all untouched.

pub mod codex;
pub mod json;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use clap::ValueEnum;
use powercontext_db::files::create_private_dir;
use powercontext_model::{Code, Result};
use powercontext_proto::AdapterKind;
use serde_json::json;

use crate::{
    input::io_error,
    output::{Output, hint, line},
    session::Session,
    workspace::replace_file,
};

pub const PROGRAM: &str = "powercontext";
const SKILL: &str = include_str!("SKILL.md");
const SKILL_MARK: &str = "<!-- Written by `powercontext setup`";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Host {
    ClaudeCode,
    Codex,
}

impl Host {
    pub fn name(self) -> &'static str {
        ["claude-code", "codex"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Claude Code", "Codex"][self as usize]
    }

    /// Where its MCP servers, its hooks and our skill go.
    pub fn files(self) -> [&'static str; 3] {
        match self {
            Self::ClaudeCode => [
                ".mcp.json",
                ".claude/settings.json",
                ".claude/skills/project-context/SKILL.md",
            ],
            Self::Codex => [
                ".codex/config.toml",
                ".codex/hooks.json",
                ".agents/skills/project-context/SKILL.md",
            ],
        }
    }
}

#[derive(clap::Args)]
pub struct Args {
    host: Host,
    /// Take out what setup put in
    #[arg(long)]
    remove: bool,
    /// Also record when a session starts, as activity. No prompt or transcript is recorded
    #[arg(long, conflicts_with = "remove")]
    record_sessions: bool,
}

/// A file's text, or nothing if it is not there.
pub fn read(path: &Path) -> Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(String::new()),
        text => text.map_err(|error| io_error("read", path, error)),
    }
}

struct Change {
    path: PathBuf,
    old: String,
    /// Empty to delete the file.
    new: String,
}

impl Change {
    fn plan(path: PathBuf, edit: impl FnOnce(&str) -> Result<String, String>) -> Result<Self> {
        let old = read(&path)?;
        let (mark, text) = old.split_at(if old.starts_with('\u{feff}') { 3 } else { 0 });
        let refused = |reason| {
            Code::InvalidRequest.error(format!(
                "{} {reason}. Nothing was changed; fix it and run this again.",
                path.display()
            ))
        };
        let new = edit(text).map_err(refused)?;
        Ok(Self {
            new: if new.is_empty() && new != text {
                new
            } else {
                format!("{mark}{new}")
            },
            old,
            path,
        })
    }

    /// Folders that a deleted file leaves empty go too, up to `root`.
    fn apply(&self, root: &Path) -> io::Result<()> {
        if self.new.is_empty() && !self.path.is_symlink() {
            fs::remove_file(&self.path)?;
            self.path
                .ancestors()
                .skip(1)
                .take_while(|folder| *folder != root && folder.starts_with(root))
                .try_for_each(fs::remove_dir)
                .ok();
            return Ok(());
        }
        fs::create_dir_all(self.path.parent().unwrap_or(root))?;
        let is_json = self.path.extension().is_some_and(|extension| extension == "json");
        replace_file(
            &self.path,
            if self.new.is_empty() && is_json {
                "{}\n"
            } else {
                &self.new
            }
            .as_bytes(),
        )
    }
}

pub async fn run(
    session: &Session<'_>,
    Args {
        host,
        remove,
        record_sessions,
    }: Args,
) -> Result<Output> {
    let (root, add) = (&session.workspace()?.root, !remove);
    let [servers, hooks, skill] = host.files().map(|file| root.join(file));
    let command = format!(
        "{PROGRAM} hook session-start{}",
        if record_sessions {
            format!(" --record {}", host.name())
        } else {
            String::new()
        }
    );
    let was_recording = json::hook_command(&read(&hooks)?).is_some_and(|command| command.contains("--record"));
    let mut notes = Vec::new();
    let mut changes = vec![
        Change::plan(servers, |text| {
            if host == Host::Codex {
                codex::server(text, add, &mut notes)
            } else {
                json::server(text, add, &mut notes)
            }
        })?,
        Change::plan(hooks, |text| json::hook(text, add.then_some(&command)))?,
        Change::plan(skill, |text| match text.is_empty() || text.contains(SKILL_MARK) {
            true => Ok(if add { SKILL } else { "" }.into()),
            false => {
                notes.push("Your own project-context skill was left as it is.".into());
                Ok(text.into())
            }
        })?,
    ];
    let was_set_up = changes.iter().any(|change| change.old != change.new);
    let needs_sandbox = if remove {
        was_set_up
    } else {
        session.global.server_url().is_none()
    };
    // This path differs from user to user, so it goes in the user's own configuration.
    if let Some(config) = codex::user_config().filter(|_| host == Host::Codex && needs_sandbox) {
        let home = session.global.home()?;
        changes.push(Change::plan(config, |text| codex::writable_root(text, &home, add))?);
        if add {
            create_private_dir(&home).map_err(|error| io_error("create", &home, error))?;
            notes.push(format!(
                "Codex's sandbox may write to the data folder, {}.",
                home.display()
            ));
            notes.push(
                "Codex reads these files once you trust the project, and runs the hook once you trust it in /hooks."
                    .into(),
            );
        } else {
            notes.push("The data folder is no longer writable in Codex's sandbox. Any other repository that uses it needs `powercontext setup codex` again.".into());
        }
    }
    if add && host == Host::ClaudeCode {
        notes.push("Claude Code asks once whether to use this project's MCP server.".into());
    }
    if record_sessions || was_recording {
        record(session, host, record_sessions).await?;
        notes.extend(
            record_sessions.then(|| {
                "The start of each session in this checkout is recorded, with no prompt or transcript.".into()
            }),
        );
    }

    changes.retain(|change| change.old != change.new);
    let mut files = Vec::new();
    for change in &changes {
        change
            .apply(root)
            .map_err(|error| io_error("write", &change.path, error))?;
        let verb = if change.new.is_empty() {
            "removed"
        } else if change.old.is_empty() {
            "created"
        } else {
            "updated"
        };
        files.push((
            verb,
            change
                .path
                .strip_prefix(root)
                .unwrap_or(&change.path)
                .display()
                .to_string(),
        ));
    }
    let summary = match (add, files.is_empty()) {
        (true, false) => format!("Set up {}.", host.title()),
        (true, true) => format!("{} is set up already.", host.title()),
        (false, false) => format!("Removed PowerContext from {}.", host.title()),
        (false, true) => format!("{} was not set up here.", host.title()),
    };
    let listed = files.iter().map(|(verb, path)| format!("  {verb} {}", line(path)));
    let next = add.then(|| format!("{} tries it.", hint("doctor")));
    let lines: Vec<_> = [summary]
        .into_iter()
        .chain(listed)
        .chain(notes.iter().map(|note| line(note)))
        .chain(next)
        .collect();
    let files: Vec<_> = files
        .iter()
        .map(|(change, path)| json!({"path": path, "change": change}))
        .collect();
    Output::new(
        lines.join("\n"),
        json!({"host": host.name(), "files": files, "notes": notes}),
    )
}

/// The opt-in is kept in the store, for this checkout, so a clone of the hook's file opts nobody in.
async fn record(session: &Session<'_>, host: Host, on: bool) -> Result<()> {
    let other = if host == Host::Codex {
        Host::ClaudeCode
    } else {
        Host::Codex
    };
    let other_hooks = read(&session.workspace()?.root.join(other.files()[1])).unwrap_or_default();
    let is_still_wanted = json::hook_command(&other_hooks).is_some_and(|command| command.contains("--record"));
    match session.attachment().await? {
        Some(_) if !on && is_still_wanted => Ok(()),
        Some(binding) => session
            .authorize(&binding, AdapterKind::CodingSession, on)
            .await
            .map(drop),
        None if on => Err(session.unbound()),
        None => Ok(()),
    }
}
