//! Agent hosts such as Claude Code and Codex: what they run, and setting them up to run it.

mod doctor;
pub mod hook;
mod host;
pub mod mcp;
mod setup;

use clap::Subcommand;
use powercontext_model::Result;

use crate::{output::Output, session::Session};

#[derive(Subcommand)]
pub enum Command {
    /// Give an agent host the MCP server, its hooks and a skill, in this repository
    #[command(
        after_help = "Examples:\n  powercontext setup claude-code\n  powercontext setup codex --record-sessions\n  powercontext setup codex --remove"
    )]
    Setup(setup::Args),
    /// Try the store, this checkout and each agent host's setup, for real
    Doctor,
}

pub async fn run(session: &Session<'_>, command: Command) -> Result<Output> {
    match command {
        Command::Setup(args) => setup::run(session, args).await,
        Command::Doctor => doctor::run(session).await,
    }
}
