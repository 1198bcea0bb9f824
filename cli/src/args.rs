//! The command line's top level. Each command's own arguments stand beside its code.

use std::env;

use clap::{
    Parser, Subcommand,
    error::{ContextKind, ContextValue, ErrorKind},
};

use crate::{agents, commands, config::Global, demo, import, server};

const EXAMPLES: &str = "\
Examples:
  powercontext init
  powercontext start \"Fix the parser\" --key parser
  powercontext handoff --objective \"Fix the parser\" --state \"Quotes are handled\" --next \"Handle escapes\"
  powercontext resume
  powercontext status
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

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Work(Box<commands::Command>),
    #[command(flatten)]
    Agents(agents::Command),
    /// Keep a token for a server, read from standard input, and use that server in this repository
    #[command(after_help = "Example:\n  powercontext login https://powercontext.example.com < token.txt")]
    Login(commands::team::login::LoginArgs),
    /// Delete the token that is kept for a server
    Logout(commands::team::login::LogoutArgs),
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
