//! `resume`: everything that a receiver needs, as untrusted history. It writes nothing.

mod screen;

use powercontext_model::{Code, Error, Result};
use powercontext_proto::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    output::{Output, line},
    session::{Session, unless},
    workspace::alignment::{Alignment, Standing},
};

#[derive(clap::Args, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// An earlier revision, in place of the head
    #[arg(long, value_name = "N")]
    revision: Option<i64>,
    /// The id of a Handoff that was published here
    #[arg(long, value_name = "ID", conflicts_with = "revision")]
    published: Option<String>,
}

/// Who reads the screen, if it is not a person at a terminal.
#[derive(Clone, Copy)]
pub struct Agent {
    /// The most bytes that its host takes.
    pub limit: usize,
    pub quiet_when_empty: bool,
}

#[derive(Serialize)]
struct Resumed {
    trust: &'static str,
    status: &'static str,
    revision: Option<i64>,
    reference: Option<ArtifactRef>,
    current_revision: Option<i64>,
    alignment: Alignment,
    checkout: Standing,
    /// Without its next action if the checkout has diverged.
    content: Option<HandoffContent>,
    next_action_withheld: bool,
    evidence_checks: Vec<EvidenceCheck>,
    /// The Scope in which the citations resolve.
    evidence_scope_id: String,
    contract: Option<WorkContract>,
    open_questions: Vec<String>,
    transfer_state: Option<&'static str>,
    outcome_state: Option<&'static str>,
    receipt: Option<WorkEvent>,
    outcome: Option<WorkEvent>,
    /// The Work records after this Handoff's boundary.
    records_since: Vec<WorkEvent>,
    published_handoffs: Vec<PublishedHandoff>,
    /// With no Handoff here: the Scopes beneath that have one to pick up.
    waiting_scopes: Vec<Waiting>,
    /// Why the contract and the answers are missing, if they are.
    continuity_error: Option<String>,
}

#[derive(Serialize)]
struct Waiting {
    scope_id: String,
    key: Option<String>,
    title: String,
    status: &'static str,
}

pub fn reference(revision: Option<i64>, published: Option<String>) -> Result<Option<ArtifactRef>> {
    match (published, revision) {
        (Some(artifact_id), _) => Ok(Some(ArtifactRef {
            family: HANDOFF.into(),
            artifact_id,
            revision: 1,
        })),
        (None, Some(..=0)) => Err(Error::invalid("revision", "must be at least 1")),
        (None, revision) => Ok(revision.and_then(ArtifactRef::handoff)),
    }
}

pub fn describe(reference: &ArtifactRef) -> String {
    if reference.is_own_handoff() {
        format!("revision {}", reference.revision)
    } else {
        format!("published Handoff {}", line(&reference.artifact_id))
    }
}

/// One exact Handoff, or the head.
pub async fn resolve(session: &Session<'_>, scope: &Scope, revision: Option<ArtifactRef>) -> Result<HandoffResolution> {
    let (selection, wanted) = revision
        .as_ref()
        .map_or((HandoffSelection::Latest, String::new()), |it| {
            (HandoffSelection::Exact, describe(it))
        });
    let request = ContinueHandoffRequest {
        scope_id: scope.scope_id.clone(),
        selection: selection.into(),
        revision,
        prepared: None,
    };
    let missing = || {
        Code::ArtifactNotFound.error(format!(
            "{} has no {wanted}. `powercontext resume` shows its head.",
            scope.title
        ))
    };
    unless(Code::ArtifactNotFound, session.api.continue_handoff(request).await)?.ok_or_else(missing)
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    read(session, args, None).await
}

pub async fn read(session: &Session<'_>, args: Args, agent: Option<Agent>) -> Result<Output> {
    let scope = session.scope().await?;
    let resolution = resolve(session, &scope, reference(args.revision, args.published)?).await?;
    let (reference, mut content) = (resolution.selected_revision, resolution.content);
    let own = reference
        .as_ref()
        .filter(|reference| reference.is_own_handoff())
        .map(|reference| reference.revision);
    // The Handoff is still worth having when the report side cannot add to it.
    let continuity = session
        .api
        .get_work_continuity(GetContinuityRequest {
            scope_id: scope.scope_id.clone(),
            revision: own,
        })
        .await;
    let continuity_error = continuity.as_ref().err().map(|error| error.message.clone());
    let mut continuity = continuity.unwrap_or_default();
    let mut events = continuity.timeline.take().unwrap_or_default().events;
    let mut evidence_scope_id = scope.scope_id.clone();
    if let Some(ArtifactRef {
        family,
        artifact_id,
        revision,
    }) = reference.clone().filter(|_| own.is_none())
    {
        let copy = session.api.get_artifact_revision(GetArtifactRevisionRequest {
            scope_id: scope.scope_id.clone(),
            family,
            artifact_id,
            revision,
        });
        evidence_scope_id = copy.await?.origin.unwrap_or_default().evidence_scope_id;
        events.retain(|event| event.handoff_ref == reference);
        continuity = WorkContinuity {
            receipt: events.iter().rfind(|event| event.kind() == WorkKind::Receipt).cloned(),
            ..Default::default()
        };
    }
    let cited = content.as_ref().map(HandoffContent::citations).unwrap_or_default();
    let is_boundary = |event: &WorkEvent| {
        event.kind() == WorkKind::Boundary && cited.iter().any(|citation| citation.source_ref == event.source)
    };
    let records_since = events.split_off(events.iter().rposition(is_boundary).map_or(0, |at| at + 1));

    let checkout = content
        .as_ref()
        .map(|content| session.workspace().map(|workspace| workspace.standing(content)))
        .transpose()?
        .unwrap_or_default();
    let withheld = content
        .as_mut()
        .filter(|_| checkout.alignment == Alignment::Diverged)
        .and_then(|content| content.next_action.take());
    let question = continuity
        .receipt
        .as_ref()
        .filter(|receipt| receipt.status() == ReceiptStatus::NeedsClarification.name());
    let open_questions = question.and_then(|receipt| receipt.summary.clone()).into_iter();
    let resumed = Resumed {
        trust: HandoffResolution::TRUST,
        status: if content.is_some() { "resolved" } else { "empty" },
        revision: reference.as_ref().map(|reference| reference.revision),
        current_revision: resolution.current_revision.map(|head| head.revision),
        alignment: checkout.alignment,
        next_action_withheld: withheld.is_some(),
        evidence_checks: resolution.evidence_checks,
        open_questions: open_questions
            .chain(
                continuity
                    .contract
                    .iter()
                    .flat_map(|contract| contract.open_questions.clone()),
            )
            .collect(),
        transfer_state: TransferState::name_of(continuity.transfer_state),
        outcome_state: OutcomeState::name_of(continuity.outcome_state),
        waiting_scopes: if content.is_none() {
            waiting(session, &scope).await.unwrap_or_default()
        } else {
            Vec::new()
        },
        contract: continuity.contract,
        receipt: continuity.receipt,
        outcome: continuity.outcome,
        published_handoffs: continuity.published_handoffs,
        reference,
        checkout,
        content,
        evidence_scope_id,
        records_since,
        continuity_error,
    };
    Output::about(&scope, screen::write(&scope, &resumed, agent), resumed)
}

async fn waiting(session: &Session<'_>, scope: &Scope) -> Result<Vec<Waiting>> {
    let request = ReportRequest {
        selection: Some(ScopeSelection::subtree(&scope.scope_id)),
        filters: Some(ReportFilters {
            dispositions: vec![WorkStatus::Blocked.into(), WorkStatus::Continuable.into()],
            ..Default::default()
        }),
        include_evidence_checks: Some(false),
        detail: Some(Detail::Summary.into()),
        ..Default::default()
    };
    let waiting = |report: ScopeReport| {
        let (status, Scope { scope_id, title, .. }) = (report.status().name(), report.scope?);
        Some(Waiting {
            scope_id,
            key: report.profile?.key,
            title,
            status,
        })
    };
    Ok(session
        .report(request)
        .await?
        .scopes
        .into_iter()
        .filter_map(waiting)
        .collect())
}
