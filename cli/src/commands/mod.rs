//! The commands that act on a store. Those that are also MCP tools take the same arguments there.

pub mod attach;
pub mod backup;
pub mod candidate;
pub mod init;
mod moving;
mod redact;
pub mod report;
pub mod scope;
pub mod search;
pub mod sharing;
mod stats;
pub mod team;
pub mod work;

use clap::Subcommand;
use powercontext_model::Result;

use crate::{output::Output, session::Session};

/// Makes [`Command`] and [`run`] from one table. An entry is a command's help, its arguments, and the function to run.
macro_rules! commands {
    ($($(#[$help:meta])* $name:ident($args:ty) => $run:path,)*) => {
        #[derive(Subcommand)]
        pub enum Command {
            $($(#[$help])* $name($args),)*
        }

        pub async fn run(session: &Session<'_>, command: Command) -> Result<Output> {
            match command {
                $(Command::$name(args) => Box::pin($run(session, args)).await,)*
            }
        }
    };
}

commands! {
    /// Make a Scope for this repository, attach this checkout, and read its Git history
    #[command(after_help = "Example:\n  powercontext init --title Checkout --timezone Europe/Berlin --locale en")]
    Init(init::Args) => init::run,
    /// Join a known project from another clone, copy or worktree
    #[command(after_help = "Examples:\n  powercontext attach\n  powercontext attach parser")]
    Attach(attach::Args) => attach::run,
    /// Make a Scope for one piece of work, and bind this worktree to it
    #[command(after_help = "Example:\n  powercontext start \"Fix the parser\" --key parser --kind bug")]
    Start(scope::Start) => scope::start,
    /// Record what was asked for, before the work starts
    #[command(
        after_help = "Example:\n  powercontext contract --objective \"Fix the parser\" --done-when \"The CSV tests pass\" --exclude \"The writer\""
    )]
    Contract(work::contract::Args) => work::contract::run,
    /// Hand off where the work stands, with this checkout's commit as evidence
    #[command(
        after_help = "Examples:\n  powercontext handoff --objective \"Fix the parser\" --state \"Quotes are handled\" --next \"Handle escapes\"\n  powercontext handoff --file handoff.json --after 3"
    )]
    Handoff(work::handoff::Args) => work::handoff::run,
    /// Show the Handoff, what has happened since, and whether this checkout matches it. Writes nothing
    #[command(after_help = "Examples:\n  powercontext resume\n  powercontext --scope parser resume --revision 2")]
    Resume(work::resume::Args) => work::resume::run,
    /// Accept, question or decline one exact Handoff
    #[command(
        visible_alias = "acknowledge",
        after_help = "Examples:\n  powercontext ack accepted --revision 1 --live-state --capability --authorization\n  powercontext ack needs-clarification --revision 1 --message \"Which dialect?\""
    )]
    Ack(work::acknowledge::Args) => work::acknowledge::run,
    /// Answer the open question, in a new revision that keeps the rest
    #[command(after_help = "Example:\n  powercontext answer \"RFC 4180, with semicolons\"")]
    Answer(work::answer::Args) => work::answer::run,
    /// Record what the accepted work came to
    #[command(
        after_help = "Example:\n  powercontext outcome succeeded --summary \"Escapes are handled\" --check \"cargo test=passed\""
    )]
    Outcome(work::outcome::Args) => work::outcome::run,
    /// Close the work, with a complete Handoff
    #[command(after_help = "Examples:\n  powercontext done\n  powercontext --scope parser done --summary \"Merged\"")]
    Done(work::done::Args) => work::done::run,
    /// List this project's open work, most urgent first
    Status(work::status::Status) => work::status::status,
    /// List what waits on you, in all projects
    Inbox(work::status::Inbox) => work::status::inbox,
    /// Reports: now, weekly and monthly; exports, workspaces and activity
    #[command(subcommand, visible_alias = "report")]
    HandoffReport(report::Command) => report::run,
    /// Create, list, change and choose Scopes
    #[command(subcommand)]
    Scope(scope::Command) => scope::run,
    /// Print a Source that a Handoff cites
    #[command(after_help = "Example:\n  powercontext evidence test-run-42")]
    Evidence(sharing::Evidence) => sharing::evidence,
    /// Deliver one exact revision to another Scope
    #[command(
        after_help = "Examples:\n  powercontext publish --to docs\n  powercontext publish --to docs --family experience --artifact art_1f… --revision 2"
    )]
    Publish(sharing::Publish) => sharing::publish,
    /// Save a note in this Scope's memory
    #[command(after_help = "Example:\n  powercontext remember \"Amounts are integer cents\" --kind convention")]
    Remember(sharing::Remember) => sharing::remember,
    /// Take a note out of context and search
    #[command(after_help = "Example:\n  powercontext forget art_1f…")]
    Forget(sharing::Forget) => sharing::forget,
    /// Find the notes and experience that bear on a question
    #[command(after_help = "Example:\n  powercontext context \"how are amounts stored\"")]
    Context(sharing::Context) => sharing::context,
    /// Copy this project to a server, check the copy, and use the server from now on
    #[command(after_help = "Example:\n  powercontext login https://powercontext.example.com\n  powercontext move https://powercontext.example.com")]
    Move(moving::Args) => moving::run,
    /// Find Handoffs of every revision, Work records and notes
    #[command(after_help = "Examples:\n  powercontext search \"retry timeout\"\n  powercontext search 缓存 --all")]
    Search(search::Args) => search::run,
    /// Propose a lesson from an Outcome, and review what is proposed
    #[command(subcommand)]
    Candidate(candidate::Command) => candidate::run,
    /// Remove the text on standard input from this project, for good
    #[command(after_help = "Example:\n  powercontext redact < leaked-key.txt")]
    Redact(redact::Args) => redact::run,
    /// Count Sources, Artifacts and Work records
    Stats(Breadth) => stats::run,
    /// Show which store this repository uses, who you are there, and your roles
    Whoami(team::login::WhoamiArgs) => team::login::whoami,
    /// Add, list and revoke a server's people and services
    #[command(subcommand)]
    User(team::user::Command) => team::user::run,
    /// Give someone a role on this project or on --scope, take one away, or list who has access
    #[command(
        after_help = "Examples:\n  powercontext grant codex contributor\n  powercontext --scope parser grant auditor viewer --only\n  powercontext grant codex contributor --revoke"
    )]
    Grant(team::grant::Args) => team::grant::run,
    /// List changes of access and refusals: this project's, or for a server admin all of them
    Audit(team::audit::Args) => team::audit::run,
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
