//! Naming the Handoff that `resume` shows and `ack` answers.

use std::path::PathBuf;

use powercontext_model::{Code, Result};
use powercontext_proto::{PreparedHandoff, ResumeWorkRequest, Scope, WorkState};

use crate::{input::read_json, session::Session};

/// A request for the Scope's head, unless one of the three names another Handoff.
#[derive(Default)]
pub struct Which {
    pub revision: Option<i64>,
    pub published: Option<String>,
    pub prepared: Option<PreparedHandoff>,
}

/// A Prepared Handoff comes as a file on the command line, and as a value in a tool call.
pub fn prepared(file: Option<PathBuf>, value: Option<PreparedHandoff>) -> Result<Option<PreparedHandoff>> {
    match file {
        Some(path) => read_json(&path).map(Some),
        None => Ok(value),
    }
}

impl Which {
    pub fn is_head(&self) -> bool {
        self.revision.is_none() && self.published.is_none() && self.prepared.is_none()
    }

    pub async fn read(&self, session: &Session<'_>, scope: &Scope) -> Result<WorkState> {
        let request = ResumeWorkRequest {
            scope_id: scope.scope_id.clone(),
            revision: self.revision,
            published: self.published.clone(),
            prepared: self.prepared.clone(),
        };
        match session.api.resume_work(request).await {
            Err(error) if error.code == Code::ArtifactNotFound => {
                let wanted = match self.revision {
                    Some(revision) => format!("revision {revision}"),
                    None => "published Handoff with that id".into(),
                };
                let resume = session.word("`powercontext resume`", "`resume`");
                Err(error
                    .code
                    .error(format!("{} has no {wanted}. {resume} shows its head.", scope.title)))
            }
            result => result,
        }
    }
}
