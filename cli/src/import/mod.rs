//! `powercontext import`: taking over the Python original's SQLite file, through the public API.
//!
//! The catalog goes first, then each Scope's revisions and Sources, then activity. The services skip what they hold
//! already, so an import can be run again at any point.

mod activity;
mod batch;
mod catalog;
mod citations;
mod file;
mod leftovers;
mod projects;
mod records;
mod summary;
mod withheld;

use std::path::PathBuf;

use file::{File, Release};
use powercontext_gateway::Api;
use powercontext_model::{Code, Error, Result};
use summary::Summary;

use crate::{config::Global, input::io_error, output::Output, session::Store};

#[derive(clap::Args)]
pub struct Args {
    /// The SQLite file of powercontext 1.4.1 or 0.1.0, usually powercontext.db in its data folder
    path: PathBuf,
    /// Say what an import into an empty installation would do, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Make each Project of 0.1.0 a Scope, and the parent of its Workstreams
    #[arg(long)]
    projects_as_parents: bool,
}

pub async fn command(global: &Global, args: &Args) -> Result<Output> {
    let scratch = args.dry_run.then(file::private_folder).transpose();
    let scratch = scratch.map_err(|error| io_error("write to", &std::env::temp_dir(), error))?;
    let store = scratch
        .as_ref()
        .map_or_else(|| Store::open(global), |home| Store::local(home.path()))?;
    let summary = Box::pin(run(&store.api, args)).await;
    store.close().await;
    summary.and_then(|summary| Output::new(summary.to_string(), &summary))
}

async fn run(api: &Api, args: &Args) -> Result<Summary> {
    let mut file = File::open(&args.path).await?;
    let mut summary = Summary::new(file.release.name(), args.dry_run);
    let catalog = match file.release {
        Release::Scopes => catalog::read(&mut file, &mut summary).await?,
        Release::Projects => projects::read(&mut file, args.projects_as_parents, &mut summary).await?,
    };
    let scope_ids = catalog.send(api, &mut summary).await?;

    let mut conflicts = false;
    for scope_id in &scope_ids {
        match records::import(api, &mut file, scope_id, &mut summary).await {
            Err(error) if error.code == Code::ImportConflict => {
                summary.note(summary::CONFLICTS, error.message);
                conflicts = true;
            }
            result => result?,
        }
    }
    match activity::import(api, &mut file, &scope_ids, &mut summary).await {
        Err(error) if error.code == Code::NotFound => leftovers::name_activity(&mut file, &mut summary).await?,
        result => result?,
    }
    withheld::name_access_rules(&mut file, &mut summary).await?;
    leftovers::name(&mut file, &mut summary).await?;
    if conflicts {
        let error = Code::ImportConflict.error(format!("Some Scopes could not be imported in full.\n{summary}"));
        return Err(error.with(serde_json::json!({"summary": summary})));
    }
    Ok(summary)
}

/// Whether a service turned down one record for what it holds, so that the others can still go in.
fn is_refusal(error: &Error) -> bool {
    matches!(
        error.code,
        Code::InvalidRequest | Code::RequestTooLarge | Code::SourceConflict | Code::ActivityEventConflict
    )
}
