//! `setup`: an agent host's files in this repository. They hold no Scope id, token or path, so they can be committed.

mod changes;
mod codex;
mod document;
mod json;

use std::path::Path;

use clap::ValueEnum;
use powercontext_db::files::create_private_dir;
use powercontext_model::{Error, Result};
use powercontext_proto::AdapterKind;
use serde_json::json;

use self::{
    changes::Changes,
    document::{Document, Problem},
};
use super::host::{Event, Host, PROGRAM};
use crate::{
    input::io_error,
    output::{Output, hint, line},
    session::Session,
};

const SKILL: &str = include_str!("SKILL.md");
const SKILL_MARK: &str = "<!-- Written by `powercontext setup`";

#[derive(clap::Args)]
pub struct Args {
    #[arg(ignore_case = true)]
    host: Host,
    /// Take out what setup put in
    #[arg(long)]
    remove: bool,
    /// Also record when a session starts, as activity. No prompt or transcript is recorded
    #[arg(long, conflicts_with = "remove")]
    record_sessions: bool,
}

/// What a host's files hold of ours. A file that cannot be read holds nothing, as the host cannot read it either.
#[derive(Default)]
pub struct Installed {
    /// The files name this program, if only in an entry that is damaged.
    pub is_mentioned: bool,
    /// The program that the MCP server's entry runs.
    pub server: Option<String>,
    /// The program that each hook runs.
    pub hooks: Vec<(Event, String)>,
    records_sessions: bool,
}

impl Installed {
    pub fn read(root: &Path, host: Host) -> Self {
        let mut installed = Self::default();
        if let Ok(text) = changes::read(&root.join(host.servers_file())) {
            installed.is_mentioned = text.contains(PROGRAM);
            if host == Host::Codex {
                installed.server = codex::server_program(&text);
            } else if let Ok(document) = json::parse(host, &text) {
                installed.server = json::server_program(&document).map(str::to_owned);
            }
        }
        if let Some(Ok(text)) = host.hooks_file().map(|file| changes::read(&root.join(file))) {
            installed.is_mentioned |= text.contains(PROGRAM);
            let Ok(document) = json::parse(host, &text) else {
                return installed;
            };
            for event in Event::ALL {
                if let Some(hook) = json::hooks(&document, host, event).first() {
                    installed.hooks.push((event, hook.program().into()));
                    installed.records_sessions |= hook.records_sessions();
                }
            }
        }
        installed
    }
}

/// Whether Codex's sandbox lets commands write to this folder.
pub fn is_writable_in_codex(folder: &Path) -> bool {
    let config = codex::user_config().and_then(|path| changes::read(&path).ok());
    config.is_some_and(|config| codex::is_writable(&config, folder))
}

/// The changes to one host's files, and what the user should know of them.
struct Plan<'a> {
    root: &'a Path,
    host: Host,
    changes: Changes,
    notes: Vec<String>,
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let (root, host) = (&session.workspace()?.root, args.host);
    let mut plan = Plan {
        root,
        host,
        changes: Changes::default(),
        notes: Vec::new(),
    };
    if args.remove {
        plan.remove(session)?;
    } else {
        plan.add(session, &args)?;
    }
    if args.record_sessions {
        let binding = session.attachment().await?.ok_or_else(|| session.unbound())?;
        // The consent is kept in the store, for this checkout, so a clone of the hook's file opts nobody in.
        session.authorize(&binding, AdapterKind::CodingSession, true).await?;
        plan.note("The start of each session in this checkout is recorded, with no prompt or transcript.");
    } else if Installed::read(root, host).records_sessions
        && !plan.other_hosts().any(|(_, other)| other.records_sessions)
        && let Some(binding) = session.attachment().await?
    {
        session.authorize(&binding, AdapterKind::CodingSession, false).await?;
    }

    let files = plan.changes.apply(root)?;
    let title = host.title();
    let mut lines = vec![match (args.remove, files.is_empty()) {
        (false, false) => format!("Set up {title}."),
        (false, true) => format!("{title} is set up already."),
        (true, false) => format!("Removed PowerContext from {title}."),
        (true, true) => format!("{title} was not set up here."),
    }];
    lines.extend(
        files
            .iter()
            .map(|file| format!("  {} {}", file.change, line(&file.path))),
    );
    lines.extend(plan.notes.iter().map(|note| line(note)));
    if !args.remove {
        lines.push(format!("{} tries it.", hint("doctor")));
    }
    Output::new(
        lines.join("\n"),
        json!({"host": host.name(), "files": files, "notes": plan.notes}),
    )
}

impl Plan<'_> {
    fn add(&mut self, session: &Session<'_>, args: &Args) -> Result<()> {
        let host = self.host;
        let mut has_own_server = false;
        if host == Host::Codex {
            self.changes.edit(&self.root.join(host.servers_file()), |text| {
                let text = codex::add_server(text)?;
                has_own_server = codex::server_program(&text).is_none();
                Ok(text)
            })?;
        } else {
            self.edit_json(host.servers_file(), |document| {
                json::add_server(document, host)?;
                has_own_server = json::server_program(document).is_none();
                Ok(())
            })?;
        }
        if has_own_server {
            self.note("Your own powercontext MCP server was left as it is.");
        }
        if let Some(file) = host.hooks_file() {
            let flags = if args.record_sessions {
                json::record_flag(host)
            } else {
                String::new()
            };
            self.edit_json(file, |document| json::add_hooks(document, host, &flags))?;
        } else if args.record_sessions {
            return Err(Error::invalid(
                "--record-sessions",
                &format!("needs a hook, and {} gets none", host.title()),
            ));
        }
        self.set_skill(SKILL)?;
        // This path differs from user to user, so it goes in the user's own configuration.
        if host == Host::Codex
            && session.global.server_url().is_none()
            && let Some(config) = codex::user_config()
        {
            let home = session.global.home()?;
            self.changes
                .edit(&config, |text| codex::add_writable_root(text, &home))?;
            create_private_dir(&home).map_err(|error| io_error("create", &home, error))?;
            self.note(format!(
                "Codex's sandbox may write to the data folder, {}.",
                home.display()
            ));
        }
        self.note(host.approval());
        Ok(())
    }

    fn remove(&mut self, session: &Session<'_>) -> Result<()> {
        let host = self.host;
        if let Some(file) = host.hooks_file() {
            self.edit_json(file, |document| json::remove_hooks(document, host))?;
        }
        if host == Host::Codex {
            self.changes
                .edit(&self.root.join(host.servers_file()), codex::remove_server)?;
        } else {
            self.edit_json(host.servers_file(), json::remove_server)?;
        }
        let shares_skill =
            |(other, installed): (Host, Installed)| installed.is_mentioned && other.skill_file() == host.skill_file();
        if !self.other_hosts().any(shares_skill) {
            self.set_skill("")?;
        }
        if host == Host::Codex
            && !self.changes.is_empty()
            && let Some(config) = codex::user_config()
        {
            let home = session.global.home()?;
            self.changes
                .edit(&config, |text| codex::remove_writable_root(text, &home))?;
            self.note(
                "The data folder is no longer writable in Codex's sandbox. Any other repository that uses it needs \
                 `powercontext setup codex` again.",
            );
        }
        Ok(())
    }

    fn set_skill(&mut self, skill: &str) -> Result<()> {
        let Some(file) = self.host.skill_file() else {
            return Ok(());
        };
        let path = self.root.join(file);
        let old = changes::read(&path)?;
        if old.is_empty() || old.contains(SKILL_MARK) {
            return self.changes.edit(&path, |_| Ok(skill.into()));
        }
        self.note("Your own project-context skill was left as it is.");
        Ok(())
    }

    fn edit_json(&mut self, file: &str, edit: impl FnOnce(&mut Document) -> Result<(), Problem>) -> Result<()> {
        self.changes.edit(&self.root.join(file), |text| {
            let mut document = json::parse(self.host, text)?;
            edit(&mut document)?;
            Ok(document.into_text())
        })
    }

    fn other_hosts(&self) -> impl Iterator<Item = (Host, Installed)> {
        let others = Host::value_variants().iter().filter(|host| **host != self.host);
        others.map(|host| (*host, Installed::read(self.root, *host)))
    }

    fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }
}
