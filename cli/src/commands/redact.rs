//! `redact`: removing a text from everything that a project has stored.

use std::{
    io::IsTerminal,
    path::{Path, PathBuf},
};

use powercontext_db::files;
use powercontext_gateway::Api;
use powercontext_migrations::SCOPE_CATALOG;
use powercontext_model::{Code, Error, Result};
use powercontext_proto::{RedactRequest, Redacted};

use super::backup;
use crate::{
    input,
    output::{Output, name, plural},
    session::{Session, Store, unless},
};

/// The text is no argument, which a shell's history and the list of processes would keep.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(session: &Session<'_>, _: Args) -> Result<Output> {
    let project = session.project_of(&session.scope().await?).await?;
    if std::io::stdin().is_terminal() {
        anstream::eprintln!("Paste the text to remove, and then press Enter and Ctrl-D.");
    }
    let text = String::from_utf8(input::read(Path::new("-"))?);
    let text = text.map_err(|_| Error::invalid("Standard input", "must be UTF-8"))?;
    let request = RedactRequest {
        scope_id: project.scope_id.clone(),
        text: text.trim().into(),
        author: Some(session.author()?),
        ..Default::default()
    };
    if request.text.is_empty() {
        return Err(Error::invalid("Standard input", "must hold the text to remove"));
    }
    let mut redacted = redact(session.api, request.clone()).await?;
    for folder in other_stores(session)? {
        redacted.records += redact_copy(&folder, &request).await.map_err(|error| Error {
            message: format!(
                "The text is gone from the store, but the copy in {} could not be redacted. Delete that copy. {error}",
                folder.display()
            ),
            ..error
        })?;
    }
    let text = match redacted.records {
        0 => format!("No record of {} holds that exact text.", name(&project)),
        records => format!(
            "Replaced the text with {} in {} of {}.\nGit, backups, exports and whoever has read it still have it. If \
             it is a credential, revoke it.",
            redacted.mark,
            plural(records, "record"),
            name(&project)
        ),
    };
    Output::about(&project, text, redacted)
}

async fn redact(api: &Api, mut request: RedactRequest) -> Result<Redacted> {
    let mut redacted = api.redact(request.clone()).await?;
    while let Some(cursor) = redacted.next_cursor.take() {
        request.cursor = Some(cursor);
        let step = api.redact(request.clone()).await?;
        redacted.records += step.records;
        redacted.next_cursor = step.next_cursor;
    }
    Ok(redacted)
}

/// The stores in the data folder that the session does not use. A moved project leaves a copy, and so does a restore.
fn other_stores(session: &Session<'_>) -> Result<Vec<PathBuf>> {
    let holds_a_store = |folder: &PathBuf| files::holds_data(&files::path(folder, &SCOPE_CATALOG));
    // A server's client may have no data folder at all.
    let Some(home) = session.global.home().ok().filter(holds_a_store) else {
        return Ok(Vec::new());
    };
    let mut folders = backup::set_aside(&home)?;
    if session.server.is_some() {
        folders.push(home);
    }
    Ok(folders)
}

/// Returns how many records held the text.
async fn redact_copy(folder: &Path, request: &RedactRequest) -> Result<i64> {
    let store = Store::local(folder)?;
    let redacted = redact(&store.api, request.clone()).await;
    store.close().await;
    Ok(unless(Code::ScopeNotFound, redacted)?.map_or(0, |redacted| redacted.records))
}
