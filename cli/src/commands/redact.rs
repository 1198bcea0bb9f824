//! `redact`: removing a text from everything that a project has stored.

use std::{io::IsTerminal, path::Path};

use powercontext_model::{Error, Result};
use powercontext_proto::RedactRequest;

use crate::{
    input,
    output::{Output, name, plural},
    session::Session,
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
    let mut request = RedactRequest {
        scope_id: project.scope_id.clone(),
        text: text.trim().into(),
        author: Some(session.author()?),
        ..Default::default()
    };
    if request.text.is_empty() {
        return Err(Error::invalid("Standard input", "must hold the text to remove"));
    }
    let mut redacted = session.api.redact(request.clone()).await?;
    while let Some(cursor) = redacted.next_cursor.take() {
        request.cursor = Some(cursor);
        let step = session.api.redact(request.clone()).await?;
        redacted.records += step.records;
        redacted.next_cursor = step.next_cursor;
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
