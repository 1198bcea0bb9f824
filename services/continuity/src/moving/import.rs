//! Taking in the records of a project that is arriving. A record that is there already is skipped, and never replaced.

use powercontext_db::sql;
use powercontext_model::{
    Result, ScopeId, json,
    parcel::{self, Run, check_showable, malformed},
    secret,
};
use powercontext_proto::{CandidateHistory, Check, Empty, HANDOFF, ImportParcelRequest, ProjectMove, WorkKind};
use serde_json::Value;

use super::items::{CANDIDATES, MovedRevision, MovedSource, MovedSums, REVISIONS, SOURCES, SUMS};
use crate::{
    Service,
    actor::Actor,
    artifacts::{
        content,
        store::{self, State},
    },
    candidates::{self, store::Versions},
    heads::Write,
    import::conflict,
    journal::{
        self,
        store::{PLAIN, SYSTEM},
    },
    work::record::Record,
};

/// No counter of a real store comes near this, and none that starts below it can overflow.
const MOST: i64 = 1 << 48;

pub async fn records(service: &Service, request: ImportParcelRequest) -> Result<Empty> {
    let project = super::project(service, ScopeId::new(&request.scope_id)).await?;
    let runs = parcel::unpack(&project, &request.content)?;
    for runs in runs.chunk_by(|a, b| a.scope_id == b.scope_id) {
        add_to_scope(service, &project, runs).await?;
    }
    Ok(Empty {})
}

/// One transaction, for runs of one Scope.
async fn add_to_scope(service: &Service, project: &ProjectMove, runs: &[Run]) -> Result<()> {
    let (mut revisions, mut sources, mut sums) = (Vec::new(), Vec::new(), Vec::new());
    let mut histories = Vec::new();
    for run in runs {
        match run.section {
            REVISIONS => revisions.extend(run.items::<MovedRevision>()?),
            SOURCES => sources.extend(run.items::<MovedSource>()?),
            CANDIDATES => histories.extend(run.items::<CandidateHistory>()?),
            SUMS => sums.extend(run.items::<MovedSums>()?),
            _ => return Err(malformed()),
        }
    }
    if revisions.is_empty() && sources.is_empty() && histories.is_empty() && sums.is_empty() {
        return Ok(());
    }
    let scope_id = &runs[0].scope_id;
    let mut write = service.write(ScopeId::new(scope_id), Actor::default()).await?;
    for mut revision in revisions {
        revision.detach(project);
        add_revision(&mut write, revision).await?;
    }
    for mut source in sources {
        source.detach();
        add_source(&mut write, source).await?;
    }
    for history in histories {
        put_candidate(&mut write, history).await?;
    }
    write.derive_again().await?;
    if let Some(sums) = sums.pop() {
        write.head.tally = sums.tally;
        write.head.mark.invalid_record_count = sums.invalid_record_count.clamp(0, write.head.source_count);
        write.head.mark.imported_revision = sums.imported_revision.clamp(0, write.head.mark.revision);
    }
    let arrive = sql!(
        "UPDATE scope_heads SET arrived_at = ? WHERE scope_id = ?",
        write.now,
        scope_id
    );
    write.transaction.execute(arrive).await?;
    write.commit().await?;
    Ok(())
}

/// A Candidate may have been reviewed since an earlier attempt, so it replaces what is there.
async fn put_candidate(write: &mut Write, mut history: CandidateHistory) -> Result<()> {
    check_showable(&history)?;
    secret::refuse(&mut history)?;
    let current = history.versions.pop().ok_or_else(malformed)?;
    let versions = Versions {
        earlier: history.versions,
        current,
    };
    candidates::store::put(&mut write.transaction, write.head.scope_id(), &versions).await
}

fn check_revision(moved: &MovedRevision) -> Result<()> {
    let MovedRevision { reference, stored, .. } = moved;
    reference.clone().check()?;
    content::check_family("family", &reference.family)?;
    if stored.handoff.is_some() != (reference.family == HANDOFF) || !(0..MOST).contains(&moved.changed()) {
        return Err(malformed());
    }
    if stored.handoff.is_none() {
        json::free_form("content", &stored.content)?;
    }
    secret::refuse(&mut stored.clone())?;
    check_showable(&(&stored.handoff, &stored.stamp, &stored.origin))
}

async fn add_revision(write: &mut Write, moved: MovedRevision) -> Result<()> {
    check_revision(&moved)?;
    let MovedRevision { reference, stored, .. } = &moved;
    let scope_id = write.head.scope_id();
    let transaction = &mut write.transaction;
    let head = store::head_number(transaction, scope_id, &reference.family, &reference.artifact_id).await?;
    let is_new = reference.revision == head + 1;
    if !is_new && store::get(transaction, scope_id, reference).await?.as_ref() != Some(stored) {
        let what = format!("revision {} of {}", reference.revision, reference.artifact_id);
        return Err(conflict(write, what));
    }
    let state = if moved.searchable {
        State::Active
    } else {
        State::Forgotten
    };
    // Artifacts arrive by id, and keep the order in which they last changed.
    let change_count = write.head.change_count.max(moved.changed());
    write.head.change_count = moved.changed() - 1;
    if is_new {
        write.add_revision(reference, stored, state).await?;
        if let Some(key) = &moved.publication_key {
            write.add_publication(key, reference).await?;
        }
    } else if reference.revision == head && !reference.is_own_handoff() {
        // A note may have been forgotten since an earlier attempt.
        write.move_head(reference, stored, state).await?;
    }
    write.head.change_count = change_count;
    Ok(())
}

async fn add_source(write: &mut Write, moved: MovedSource) -> Result<()> {
    let MovedSource {
        source_id,
        position,
        role,
        stored,
        event,
    } = moved;
    let misplaced = |write: &Write| conflict(write, format!("the Source at position {position}"));
    if position <= write.head.source_count {
        let there = journal::store::get(&mut write.transaction, write.head.scope_id(), &source_id).await?;
        return match there {
            Some(there) if there.position == position && there.stored == stored => Ok(()),
            _ => Err(misplaced(write)),
        };
    }
    let fits_role = match &event {
        Some(event) => event.kind() != WorkKind::Unspecified && i64::from(event.kind) == role,
        None => [PLAIN, SYSTEM].contains(&role),
    };
    if !fits_role || position >= MOST {
        return Err(malformed());
    }
    json::parse::<Value>("content", stored.content.as_bytes())?;
    journal::claimed_kind(stored.metadata.as_deref())?;
    check_showable(&event)?;
    secret::refuse(&mut stored.clone())?;

    write.head.source_count = position - 1;
    if write.append_as_given(&source_id, role, &stored).await?.is_some() {
        return Err(misplaced(write));
    }
    if let Some(event) = event {
        let record = Record::from_source(event.kind(), &stored)?;
        write.add_to_timeline(&source_id, &record, event).await?;
    }
    Ok(())
}
