//! Finalize, commit and continue: a Scope's one linear history of Handoffs.

use powercontext_db::{Connection, sql};
use powercontext_model::{Code, Error, Result, ScopeId, redaction};
use powercontext_proto::{
    ArtifactRef, CommitHandoffRequest, CommittedHandoff, ContinueHandoffRequest, FinalizeHandoffRequest, HANDOFF,
    HandoffContent, HandoffResolution, HandoffSelection, HandoffStamp, Mark, PreparedHandoff, ResolutionStatus,
    StoredRevision, WorkEvent, WorkKind,
};
use serde_json::json;

use crate::{
    Service,
    actor::Actor,
    artifacts::store,
    checkout,
    evidence::{self, Cited},
    heads::Write,
    history::subject,
    progress,
};

pub fn prepared(scope_id: ScopeId<'_>, base: i64, content: HandoffContent) -> PreparedHandoff {
    let base = ArtifactRef::handoff(base);
    PreparedHandoff {
        schema: PreparedHandoff::SCHEMA.into(),
        scope_id: scope_id.into(),
        base,
        content: Some(content),
        generation: None,
    }
}

pub fn conflict(field: &str, head: i64) -> Error {
    let rule = match head {
        0 => "names a revision, but the Scope has no Handoff".into(),
        _ => format!("is stale: the head is revision {head}. Read it, then hand off again"),
    };
    Code::RevisionConflict
        .at(field, &rule)
        .with(json!({"current_revision": head}))
}

/// The rules of content that need no database.
pub fn check_content(field: &str, content: &HandoffContent) -> Result<()> {
    refuse_generation(field, &content.generation)?;
    let omissions = content
        .omissions
        .iter()
        .enumerate()
        .flat_map(|(i, o)| Cited::all("omissions", Some(i), o.citation.as_slice()));
    evidence::of_content(content)
        .into_iter()
        .chain(omissions)
        .try_for_each(|cited| cited.check_shape(field))
}

fn refuse_generation(field: &str, generation: &Option<String>) -> Result<()> {
    let refusal = || {
        Code::InvalidHandoffGeneration.at(
            &format!("{field}.generation"),
            "must be null: this server generates no Handoffs",
        )
    };
    generation.as_ref().map_or(Ok(()), |_| Err(refusal()))
}

/// The base and the content of a Prepared Handoff that is for this Scope.
fn open(field: &str, scope_id: ScopeId<'_>, prepared: PreparedHandoff) -> Result<(i64, HandoffContent)> {
    if prepared.scope_id != scope_id.as_str() {
        return Err(Error::invalid(
            &format!("{field}.scope_id"),
            "must be the request's scope_id; publish to cross Scopes",
        ));
    }
    if prepared.base.as_ref().is_some_and(|base| !base.is_own_handoff()) {
        return Err(Error::invalid(
            &format!("{field}.base"),
            "must have family handoff and artifact_id handoff",
        ));
    }
    refuse_generation(field, &prepared.generation)?;
    let content = prepared.content.unwrap_or_default();
    check_content(&format!("{field}.content"), &content)?;
    Ok((ArtifactRef::revision_of(&prepared.base), content))
}

pub async fn finalize(service: &Service, request: FinalizeHandoffRequest) -> Result<PreparedHandoff> {
    let (scope_id, content) = (ScopeId::new(&request.scope_id), request.draft.unwrap_or_default());
    let (head, mut connection) = service.head(scope_id).await?;
    check_content("draft", &content)?;
    evidence::require(&mut connection, scope_id, "draft", evidence::of_content(&content)).await?;
    Ok(prepared(scope_id, head.mark.revision, content))
}

impl Write {
    /// Makes content the Scope's next revision. Whichever operation commits, the stamp keeps the question that was
    /// open, and the last checkout unless it names a new one.
    pub async fn add_handoff(&mut self, content: HandoffContent, stamp: HandoffStamp) -> Result<()> {
        let mut stamp = self.stamp(stamp);
        stamp.question = self.whole_open_question().await?.map(Box::new);
        if stamp.checkout.is_none() {
            let before = self.head.progress.head.as_ref().and_then(|head| head.stamp.as_ref());
            stamp.checkout = before.and_then(|before| before.checkout.clone());
            stamp.checkout_carried = stamp.checkout.is_some();
        }
        let revision = self.head.mark.revision + 1;
        progress::commit(&mut self.head.progress, revision, &content, &stamp);
        let reference = ArtifactRef {
            family: HANDOFF.into(),
            artifact_id: HANDOFF.into(),
            revision,
        };
        let stored = StoredRevision {
            handoff: Some(content),
            stamp: Some(stamp),
            ..Default::default()
        };
        self.add_revision(&reference, &stored, store::State::Active).await
    }

    /// The head row holds only the start of its text.
    async fn whole_open_question(&mut self) -> Result<Option<WorkEvent>> {
        let question = progress::open_question(&self.head.progress);
        let Some(handoff) = question.and_then(|question| question.handoff_ref.as_ref()) else {
            return Ok(None);
        };
        let query = sql!(
            "SELECT body FROM work_records WHERE scope_id = ? AND kind = ? AND subject = ? ORDER BY ordinal DESC LIMIT 1",
            self.head.scope_id(),
            WorkKind::Receipt as i64,
            subject(handoff)
        );
        self.transaction.optional(query, |row| row.message("body")).await
    }
}

pub async fn commit(service: &Service, request: CommitHandoffRequest) -> Result<CommittedHandoff> {
    let scope_id = ScopeId::new(&request.scope_id);
    let mut write = service.write(scope_id, Actor::named(request.author)).await?;
    let (base, content) = open("handoff", scope_id, request.handoff.unwrap_or_default())?;
    if let Some(revision) = already_there(&mut write, base, &content).await? {
        return Ok(committed(revision, content));
    }
    evidence::require(
        &mut write.transaction,
        scope_id,
        "handoff.content",
        evidence::of_content(&content),
    )
    .await?;
    let stamp = HandoffStamp {
        checkout: checkout::cited_by(&content),
        ..Default::default()
    };
    write.add_handoff(content.clone(), stamp).await?;
    write.commit().await?;
    Ok(committed(base + 1, content))
}

/// The revision that makes this commit needless: the one that it made before, or a head of the same content.
/// `None` if it may go ahead, and a conflict if its base is stale.
async fn already_there(write: &mut Write, base: i64, content: &HandoffContent) -> Result<Option<i64>> {
    let head = write.head.mark.revision;
    let made_before = (base + 1 < head).then_some(base + 1);
    for reference in made_before.into_iter().chain([head]).filter_map(ArtifactRef::handoff) {
        let stored = store::get(&mut write.transaction, write.head.scope_id(), &reference).await?;
        if stored
            .and_then(|stored| stored.handoff)
            .is_some_and(|handoff| redaction::is_same(&handoff, content))
        {
            return Ok(Some(reference.revision));
        }
    }
    if base != head {
        return Err(conflict("handoff.base", head));
    }
    Ok(None)
}

fn committed(revision: i64, content: HandoffContent) -> CommittedHandoff {
    let citations = content.citations();
    CommittedHandoff {
        reference: ArtifactRef::handoff(revision),
        source_refs: citations
            .iter()
            .filter_map(|citation| citation.source_ref.clone())
            .collect(),
        artifact_refs: citations
            .iter()
            .filter_map(|citation| citation.artifact_ref.clone())
            .collect(),
        content: Some(content),
    }
}

/// The Handoff that one of the loop's requests names, or else the head.
pub fn named(
    scope_id: ScopeId<'_>,
    revision: Option<i64>,
    published: Option<String>,
    prepared: Option<PreparedHandoff>,
) -> Result<ContinueHandoffRequest> {
    let (selection, revision) = match (revision, published, &prepared) {
        (None, None, None) => (HandoffSelection::Latest, None),
        (None, None, Some(_)) => (HandoffSelection::Prepared, None),
        (Some(revision), None, None) => (HandoffSelection::Exact, ArtifactRef::handoff(revision)),
        (None, Some(artifact_id), None) => (
            HandoffSelection::Exact,
            Some(ArtifactRef {
                family: HANDOFF.into(),
                artifact_id,
                revision: 1,
            }),
        ),
        _ => {
            return Err(Error::invalid(
                "revision",
                "must not be given together with published or prepared",
            ));
        }
    };
    Ok(ContinueHandoffRequest {
        scope_id: scope_id.into(),
        selection: selection.into(),
        prepared,
        revision,
    })
}

/// The Handoff that a request selects.
pub struct Selected {
    pub selection: HandoffSelection,
    /// `None` for a Prepared Handoff, and in a Scope that has none.
    pub reference: Option<ArtifactRef>,
    pub stored: StoredRevision,
}

impl Selected {
    /// A published copy's citations resolve where it was written.
    pub fn evidence_scope_id<'a>(&'a self, scope_id: ScopeId<'a>) -> ScopeId<'a> {
        self.stored
            .origin
            .as_ref()
            .map_or(scope_id, |origin| ScopeId::new(&origin.evidence_scope_id))
    }
}

pub async fn select(connection: &mut Connection, head: &Mark, request: ContinueHandoffRequest) -> Result<Selected> {
    let selection = request.selection();
    let mut stored = StoredRevision::default();
    let reference = match (selection, request.prepared, request.revision) {
        (HandoffSelection::Latest, None, None) => ArtifactRef::handoff(head.revision),
        (HandoffSelection::Prepared, Some(prepared), None) => {
            stored.handoff = Some(open("prepared", ScopeId::new(&head.scope_id), prepared)?.1);
            None
        }
        (HandoffSelection::Exact, None, Some(exact)) if exact.family == HANDOFF => Some(exact),
        (HandoffSelection::Exact, None, Some(_)) => return Err(Error::invalid("revision.family", "must be handoff")),
        (_, prepared, _) if prepared.is_some() != (selection == HandoffSelection::Prepared) => {
            return Err(Error::invalid(
                "prepared",
                "must be given with the selection prepared, and with no other",
            ));
        }
        _ => {
            return Err(Error::invalid(
                "revision",
                "must be given with the selection exact, and with no other",
            ));
        }
    };
    if let Some(reference) = &reference {
        let found = store::get(connection, ScopeId::new(&head.scope_id), reference).await?;
        stored = found.ok_or_else(|| Code::ArtifactNotFound.at("revision", "names no Handoff of this Scope"))?;
    }
    Ok(Selected {
        selection,
        reference,
        stored,
    })
}

/// Continue.
pub async fn resolve(service: &Service, request: ContinueHandoffRequest) -> Result<HandoffResolution> {
    let scope_id = request.scope_id.clone();
    let (head, mut connection) = service.head(ScopeId::new(&scope_id)).await?;
    let selected = select(&mut connection, &head.mark, request).await?;
    let current_revision = match &selected.reference {
        // A published copy never gets a second revision.
        Some(published) if !published.is_own_handoff() => Some(published.clone()),
        // A commit may have come between the two reads.
        other => ArtifactRef::handoff(head.mark.revision.max(ArtifactRef::revision_of(other))),
    };
    let mut resolution = HandoffResolution {
        trust: HandoffResolution::TRUST.into(),
        status: ResolutionStatus::Empty.into(),
        current_revision,
        ..Default::default()
    };
    if let Some(content) = &selected.stored.handoff {
        resolution.evidence_checks = evidence::check(
            &mut connection,
            selected.evidence_scope_id(ScopeId::new(&scope_id)),
            content,
        )
        .await?;
        resolution.set_status(ResolutionStatus::Resolved);
        resolution.set_selection(selected.selection);
    }
    Ok(HandoffResolution {
        scope_id,
        selected_revision: selected.reference,
        content: selected.stored.handoff,
        ..resolution
    })
}
