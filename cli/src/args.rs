//! The command line's top level. Each command's own arguments stand beside its code.

use std::{env, ffi::OsString, path::PathBuf};

use clap::{
    Args, Parser, Subcommand,
    error::{ContextKind, ContextValue, ErrorKind},
};
use powercontext_model::{Code, Error, Result};
use powercontext_rpc::Credentials;

use crate::{agents, commands, demo, import, input, server};

const EXAMPLES: &str = "\
Examples:
  powercontext init
  powercontext start \"Fix the parser\" --key parser
  powercontext handoff --objective \"Fix the parser\" --state \"Quotes are handled\" --next \"Handle escapes\"
  powercontext resume
  powercontext report weekly

Exit status: 0 done, 1 error, 2 usage, 3 conflict, 4 diverged.";

/// Hand work between people and coding agents, and report on it.
#[derive(Parser)]
#[command(name = "powercontext", version, after_help = EXAMPLES, max_term_width = 110)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Exits on a usage error. A text such as "- quotes work" looks like an option, and clap would not say so.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            let is_text =
                |word: &str| word.starts_with('-') && word.split('=').next().is_some_and(|it| it.contains(' '));
            if error.kind() == ErrorKind::UnknownArgument && env::args_os().any(|word| is_text(&word.to_string_lossy()))
            {
                let tip =
                    "a text that begins with a hyphen is read as an option: write --OPTION=TEXT, or -- TEXT at the end";
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
            }
            error.exit()
        })
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The Scope to act on, in place of this worktree's
    #[arg(long, global = true, value_name = "ID|KEY")]
    pub scope: Option<String>,
    /// Use this server in place of the local files
    #[arg(
        long,
        global = true,
        env = "POWERCONTEXT_SERVER_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    server_url: Option<String>,
    /// The data folder [default: powercontext-rs in the user's]
    #[arg(
        long,
        global = true,
        env = "POWERCONTEXT_HOME",
        hide_env_values = true,
        value_name = "DIR"
    )]
    home: Option<OsString>,
    /// The bearer token
    #[arg(
        long,
        global = true,
        env = "POWERCONTEXT_TOKEN",
        hide_env_values = true,
        hide_short_help = true
    )]
    token: Option<String>,
    /// Trust this authority for https:// addresses, in place of the system's
    #[arg(
        long,
        global = true,
        env = "POWERCONTEXT_TLS_CA",
        value_name = "FILE",
        hide_short_help = true
    )]
    tls_ca: Option<PathBuf>,
    /// Allow sending the token over plain HTTP off this machine
    #[arg(long, global = true, env = "POWERCONTEXT_TRUSTED_NETWORK", hide_short_help = true)]
    trusted_network: bool,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Work(Box<commands::Command>),
    /// Copy the local databases while they are in use
    #[command(after_help = "Example:\n  powercontext backup ~/backups/monday")]
    Backup(commands::backup::BackupArgs),
    /// Put a backup in place of the local databases, which are kept aside. Running servers follow
    #[command(after_help = "Example:\n  powercontext restore ~/backups/monday")]
    Restore(commands::backup::RestoreArgs),
    /// Take over the Python original's SQLite file, which stays as it is
    #[command(after_help = "Example:\n  powercontext import ~/.local/share/powercontext/powercontext.db --dry-run")]
    Import(import::Args),
    /// Serve REST, gRPC, MCP and the dashboard
    #[command(subcommand)]
    Server(Box<server::Command>),
    /// Print a sample project's weekly report, and serve its dashboard. Nothing is kept
    Demo(demo::Args),
    /// Serve MCP on standard input and output, for an agent in this workspace
    Mcp,
    /// What an agent host runs; `setup` configures it
    #[command(subcommand)]
    Hook(agents::hook::Hook),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(powercontext completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// A variable that is set to nothing counts as unset, and one from a file may end in a line break.
fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

impl Global {
    pub fn server_url(&self) -> Option<&str> {
        given(&self.server_url)
    }

    pub fn home(&self) -> Result<PathBuf> {
        // A host's configuration file passes `~` on as it is.
        let expanded = |home: PathBuf| Some(dirs::home_dir()?.join(home.strip_prefix("~").ok()?));
        let chosen = self.home.clone().filter(|home| !home.is_empty()).map(PathBuf::from);
        let chosen = chosen.map(|home| expanded(home.clone()).unwrap_or(home));
        let home = chosen
            .or_else(|| Some(dirs::data_dir()?.join("powercontext-rs")))
            .and_then(|home| std::path::absolute(home).ok());
        home.ok_or_else(|| Error::invalid("--home", "is required, because this user has no data folder"))
    }

    /// Adds what to do, if an error is about the local files' permissions.
    pub fn explain(&self, error: Error) -> Error {
        let is_denied = ["readonly", "unable to open", "cannot be created"]
            .iter()
            .any(|sign| error.message.contains(sign));
        let is_local = error.code == Code::DatabaseUnavailable && self.server_url().is_none();
        let Some(home) = self.home().ok().filter(|_| is_denied && is_local) else {
            return error;
        };
        let advice = "must be writable, even to read. For Codex's sandbox, `powercontext setup codex` sees to that.";
        Error {
            message: format!("{error} The data folder {} {advice}", home.display()),
            ..error
        }
    }

    pub fn credentials(&self) -> Result<Credentials> {
        Ok(Credentials {
            token: given(&self.token).map(str::to_owned),
            authority: self
                .tls_ca
                .as_deref()
                .map(|path| input::read_pem("--tls-ca", path))
                .transpose()?,
            trusted_network: self.trusted_network,
        })
    }
}
