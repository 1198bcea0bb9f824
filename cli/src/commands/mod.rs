//! The commands that act on a store. Those that are also MCP tools take the same arguments there.

pub mod acknowledge;
pub mod attach;
pub mod backup;
pub mod contract;
pub mod handoff;
pub mod init;
pub mod outcome;
pub mod report;
pub mod resume;
pub mod scope;
pub mod sharing;
mod stats;

use clap::Subcommand;
use powercontext_model::Result;

use crate::{
    agents::{doctor, setup},
    output::Output,
    session::Session,
};

#[derive(Subcommand)]
pub enum Command {
    /// Make a Scope for this repository, attach this checkout, and read its Git history
    #[command(after_help = "Example:\n  powercontext init --title Checkout --timezone Europe/Berlin --locale en")]
    Init(init::Args),
    /// Join a known project from another clone, copy or worktree
    #[command(after_help = "Examples:\n  powercontext attach\n  powercontext attach parser")]
    Attach(attach::Args),
    /// Make a Scope for one piece of work, and bind this worktree to it
    #[command(after_help = "Example:\n  powercontext start \"Fix the parser\" --key parser --kind bug")]
    Start(scope::Start),
    /// Record what was asked for, before the work starts
    #[command(
        after_help = "Example:\n  powercontext contract --objective \"Fix the parser\" --done-when \"The CSV tests pass\" --exclude \"The writer\""
    )]
    Contract(contract::Args),
    /// Hand off where the work stands, with this checkout's commit as evidence
    #[command(
        after_help = "Examples:\n  powercontext handoff --objective \"Fix the parser\" --state \"Quotes are handled\" --next \"Handle escapes\"\n  powercontext handoff --file handoff.json --after 3"
    )]
    Handoff(handoff::Args),
    /// Show the waiting Handoff, and whether this checkout matches it. Writes nothing
    #[command(after_help = "Examples:\n  powercontext resume\n  powercontext --scope parser resume --revision 2")]
    Resume(resume::Args),
    /// Accept, question or decline one exact Handoff
    #[command(
        visible_alias = "acknowledge",
        after_help = "Examples:\n  powercontext ack accepted --revision 1 --receiver codex --live-state --capability --authorization\n  powercontext ack needs-clarification --revision 1 --receiver codex --message \"Which dialect?\""
    )]
    Ack(acknowledge::Args),
    /// Record what the accepted work came to
    #[command(
        after_help = "Example:\n  powercontext outcome succeeded --summary \"Escapes are handled\" --check \"cargo test=passed\""
    )]
    Outcome(outcome::Args),
    /// Reports: now, weekly and monthly; exports, workspaces and activity
    #[command(subcommand, visible_alias = "report")]
    HandoffReport(report::Command),
    /// Create, list, change and choose Scopes
    #[command(subcommand)]
    Scope(scope::Command),
    /// Print a Source that a Handoff cites
    #[command(after_help = "Example:\n  powercontext evidence test-run-42")]
    Evidence(sharing::Evidence),
    /// Deliver one exact revision to another Scope
    #[command(
        after_help = "Examples:\n  powercontext publish --to docs\n  powercontext publish --to docs --family experience --artifact art_1f… --revision 2"
    )]
    Publish(sharing::Publish),
    /// Save a note in this Scope's memory
    #[command(after_help = "Example:\n  powercontext remember \"Amounts are integer cents\" --kind convention")]
    Remember(sharing::Remember),
    /// Find the notes and experience that bear on a question
    #[command(after_help = "Example:\n  powercontext context \"how are amounts stored\"")]
    Context(sharing::Context),
    /// Count Sources, Artifacts and Work records
    Stats(Breadth),
    /// Give an agent host the MCP server, the start hook and a skill, in this repository
    #[command(
        after_help = "Examples:\n  powercontext setup claude-code\n  powercontext setup codex --record-sessions\n  powercontext setup codex --remove"
    )]
    Setup(setup::Args),
    /// Try the store, this checkout and each agent host's setup, for real
    Doctor,
}

#[derive(clap::Args)]
pub struct Breadth {
    /// Every project, not only this one
    #[arg(long)]
    all: bool,
    /// Archived Scopes too
    #[arg(long)]
    include_archived: bool,
}

pub async fn run(session: &Session<'_>, command: Command) -> Result<Output> {
    match command {
        Command::Init(args) => init::run(session, args).await,
        Command::Attach(args) => attach::run(session, args).await,
        Command::Start(args) => scope::start(session, args).await,
        Command::Contract(args) => contract::run(session, args).await,
        Command::Handoff(args) => handoff::run(session, args).await,
        Command::Resume(args) => resume::run(session, args, None).await,
        Command::Ack(args) => acknowledge::run(session, args).await,
        Command::Outcome(args) => outcome::run(session, args).await,
        Command::HandoffReport(command) => report::run(session, command).await,
        Command::Scope(command) => scope::run(session, command).await,
        Command::Evidence(args) => sharing::evidence(session, args).await,
        Command::Publish(args) => sharing::publish(session, args).await,
        Command::Remember(args) => sharing::remember(session, args).await,
        Command::Context(args) => sharing::context(session, args).await,
        Command::Stats(args) => stats::run(session, args).await,
        Command::Setup(args) => setup::run(session, args).await,
        Command::Doctor => doctor::run(session).await,
    }
}
