//! The one binary: a server, the commands that people and agents run, and the agent hosts' entry points.
//!
//! A command gets a [`session::Session`], calls the gateway's operations through it, and returns an [`output::Output`].
//! The stdio MCP tools and the hooks call those same commands. Each module imports only from the layers beneath it:
//!
//! | Layer | Modules |
//! |---|---|
//! | The command line | `args` |
//! | What is built on the commands | `agents`, `demo` |
//! | The commands | `commands`, `import`, `server` |
//! | The client: a store, a checkout, and the Scope that is meant | `session` |
//! | What the client is made of | `config`, `hosting`, `workspace` |
//! | Reading and printing | `input`, `output` |

mod agents;
mod args;
mod commands;
mod config;
mod demo;
mod hosting;
mod import;
mod input;
mod output;
mod server;
mod session;
mod workspace;

use std::process::ExitCode;

use args::{Cli, Command};
use clap::CommandFactory;
use config::Global;
use output::Output;
use powercontext_model::{Error, Result, request};
use powercontext_rpc::telemetry;
use session::Store;
use tokio::runtime::Builder;

fn main() -> ExitCode {
    let Cli { global, command } = Cli::read();
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but aws-lc adds minutes to every cold build"
    )]
    rustls::crypto::ring::default_provider()
        .install_default()
        .expect("nothing has installed one yet");
    if let Command::Server(command) = &command {
        // Threads take their priority from the one that starts them, so this comes before the runtime.
        command.yield_to_handoffs();
    }
    // Starting threads is a good part of a short command's time.
    let mut builder = match command {
        Command::Server(_) | Command::Demo(_) => Builder::new_multi_thread(),
        _ => Builder::new_current_thread(),
    };
    let is_login = matches!(command, Command::Login(_));
    let runtime = builder.enable_all().build();
    let result = runtime.map_err(Error::internal).and_then(|runtime| {
        let result = runtime.block_on(request::allowing_secrets(global.allow_secret, run(&global, command)));
        // A thread may still wait on standard input or on a lock, for a result that nobody wants any more.
        runtime.shutdown_background();
        result
    });
    // The usual advice for a refused token is to log in.
    let explain = |error| if is_login { error } else { global.explain(error) };
    output::finish(result.map_err(explain), global.json)
}

async fn run(global: &Global, command: Command) -> Result<Output> {
    if !matches!(command, Command::Server(_)) {
        telemetry::init(None, false, tracing::level_filters::LevelFilter::ERROR)?;
    }
    match command {
        Command::Server(command) => server::run(global, *command).await,
        Command::Demo(args) => demo::run(args, global.json).await,
        Command::Mcp => agents::mcp::serve(global).await,
        Command::Hook(hook) => Ok(agents::hook::run(global, hook).await),
        Command::Login(args) => commands::team::login::login(global, args).await,
        Command::Logout(args) => commands::team::login::logout(global, args).await,
        Command::Backup(args) => commands::backup::backup(global, args).await,
        Command::Restore(args) => commands::backup::restore(global, args).await,
        Command::Import(args) => import::command(global, &args).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "powercontext", &mut script);
            Ok(Output::raw(script))
        }
        Command::Work(command) => {
            Store::with_session(global, async |session| commands::run(session, *command).await).await
        }
        Command::Agents(command) => {
            Store::with_session(global, async |session| agents::run(session, command).await).await
        }
    }
}
