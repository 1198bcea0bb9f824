//! Sending one Scope's records in bounded requests, so that a record that is refused holds up no other.

use std::{collections::HashSet, mem};

use powercontext_gateway::Api;
use powercontext_model::{Error, Result};
use powercontext_proto::{Artifact, ImportRecordsRequest, ImportedRevision, ImportedSource, InvalidRecord};

use super::{
    is_refusal,
    summary::{REFUSED, Summary, Topic},
};

/// A request is one transaction, and the Scope's other writers wait for it.
const MOST_RECORDS: usize = 200;
const MOST_BYTES: usize = 1 << 20;

const LATER: Topic = Topic::LeftOut(
    "Later revisions of an invalid one",
    "Revisions are numbered without gaps",
);
const NOT_WORK: Topic = Topic::Changed("Invalid Work records", "They are plain Sources, and cover no Handoff");

pub fn revision_name(
    scope_id: &str,
    Artifact {
        family,
        artifact_id,
        revision,
        ..
    }: &Artifact,
) -> String {
    format!("{family} {artifact_id} revision {revision} in {scope_id}")
}

pub fn source_name(scope_id: &str, source_id: &str) -> String {
    format!("Source {source_id} in {scope_id}")
}

pub struct Batch<'a> {
    pub summary: &'a mut Summary,
    api: &'a Api,
    scope_id: &'a str,
    revisions: Vec<ImportedRevision>,
    sources: Vec<ImportedSource>,
    bytes: usize,
    /// Artifacts with a revision that was left out: family, id and that revision.
    broken: HashSet<(String, String, i64)>,
}

impl<'a> Batch<'a> {
    pub fn new(api: &'a Api, scope_id: &'a str, summary: &'a mut Summary) -> Self {
        Self {
            summary,
            api,
            scope_id,
            revisions: Vec::new(),
            sources: Vec::new(),
            bytes: 0,
            broken: HashSet::new(),
        }
    }

    pub async fn add_revision(&mut self, revision: ImportedRevision) -> Result<()> {
        self.make_room(
            revision
                .artifact
                .as_ref()
                .map_or(0, |artifact| artifact.content().len()),
        )
        .await?;
        if self.can_follow(&revision) {
            self.revisions.push(revision);
        }
        Ok(())
    }

    pub async fn add_source(&mut self, source: ImportedSource) -> Result<()> {
        self.make_room(source.content.len() + source.metadata().len()).await?;
        self.sources.push(source);
        Ok(())
    }

    pub fn refuse_revision(&mut self, artifact: &Artifact, error: &Error) {
        self.summary
            .note(REFUSED, format!("{}: {error}", revision_name(self.scope_id, artifact)));
        self.broken
            .insert((artifact.family.clone(), artifact.artifact_id.clone(), artifact.revision));
    }

    pub fn refuse_source(&mut self, source_id: &str, error: &Error) {
        self.summary
            .note(REFUSED, format!("{}: {error}", source_name(self.scope_id, source_id)));
    }

    fn can_follow(&mut self, revision: &ImportedRevision) -> bool {
        let Some(
            artifact @ Artifact {
                family,
                artifact_id,
                revision,
                ..
            },
        ) = &revision.artifact
        else {
            return true;
        };
        if !self
            .broken
            .contains(&(family.clone(), artifact_id.clone(), revision - 1))
        {
            return true;
        }
        self.summary.note(LATER, revision_name(self.scope_id, artifact));
        self.broken.insert((family.clone(), artifact_id.clone(), *revision));
        false
    }

    async fn make_room(&mut self, bytes: usize) -> Result<()> {
        if self.revisions.len() + self.sources.len() == MOST_RECORDS || self.bytes + bytes > MOST_BYTES {
            self.send().await?;
        }
        self.bytes += bytes;
        Ok(())
    }

    /// Sends what has gathered. If that is refused, it sends each record alone to find out which.
    pub async fn send(&mut self) -> Result<()> {
        let (revisions, sources) = (mem::take(&mut self.revisions), mem::take(&mut self.sources));
        self.bytes = 0;
        if (revisions.is_empty() && sources.is_empty()) || self.refusal_of(&revisions, &sources).await?.is_none() {
            return Ok(());
        }
        for one in revisions.chunks(1) {
            if self.can_follow(&one[0])
                && let Some(error) = self.refusal_of(one, &[]).await?
            {
                self.refuse_revision(&one[0].artifact.clone().unwrap_or_default(), &error);
            }
        }
        for one in sources.chunks(1) {
            if let Some(error) = self.refusal_of(&[], one).await? {
                self.refuse_source(&one[0].source_id, &error);
            }
        }
        Ok(())
    }

    /// Sends one request, and counts what it added.
    async fn refusal_of(
        &mut self,
        revisions: &[ImportedRevision],
        sources: &[ImportedSource],
    ) -> Result<Option<Error>> {
        let request = ImportRecordsRequest {
            scope_id: self.scope_id.into(),
            revisions: revisions.into(),
            sources: sources.into(),
        };
        let imported = match self.api.import_records(request).await {
            Err(error) if is_refusal(&error) => return Ok(Some(error)),
            result => result?,
        };
        self.summary.added.revisions += imported.revisions;
        self.summary.added.sources += imported.sources;
        self.summary.added.work_records += imported.work_records;
        for InvalidRecord { source_id, reason } in imported.invalid_records {
            self.summary.note(
                NOT_WORK,
                format!("{}: {reason}", source_name(self.scope_id, &source_id)),
            );
        }
        Ok(None)
    }
}
