//! What makes a Work record valid. New records and imported ones pass the same rules.

use powercontext_db::Connection;
use powercontext_model::{Code, Error, Result, ScopeId, json, text};
use powercontext_proto::{
    Checked, Citation, Claim, ClaimBasis, CurrentWork, EvidenceStatus, HandoffSelection, LiveState, Named, Progress,
    Receipt, ReceiptStatus, Source, SourceRef, StoredSource, Sufficiency, TaskOutcome, Texts, Violation, WorkContract,
    WorkEvent, WorkKind,
};
use serde::Serialize;

use crate::{
    evidence::{self, Cited, path},
    journal,
};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Record {
    Contract(WorkContract),
    Boundary(CurrentWork),
    Receipt(Receipt),
    Outcome(TaskOutcome),
}

impl Record {
    pub fn kind(&self) -> WorkKind {
        match self {
            Self::Contract(_) => WorkKind::Contract,
            Self::Boundary(_) => WorkKind::Boundary,
            Self::Receipt(_) => WorkKind::Receipt,
            Self::Outcome(_) => WorkKind::Outcome,
        }
    }

    pub fn message(&mut self) -> &mut dyn Texts {
        match self {
            Self::Contract(contract) => contract,
            Self::Boundary(work) => work,
            Self::Receipt(receipt) => receipt,
            Self::Outcome(outcome) => outcome,
        }
    }

    /// As the original stores it: the Source's content is a string that holds the record's JSON.
    pub fn as_source(&self) -> Result<StoredSource> {
        let (Self::Contract(WorkContract { schema, .. })
        | Self::Boundary(CurrentWork { schema, .. })
        | Self::Receipt(Receipt { schema, .. })
        | Self::Outcome(TaskOutcome { schema, .. })) = self;
        let text = serde_json::to_string_pretty(self).map_err(Error::internal)?;
        let metadata = serde_json::json!({"kind": self.kind().name(), "schema": schema});
        Ok(StoredSource {
            content: json::write(&text)?,
            metadata: Some(metadata.to_string()),
            ..Default::default()
        })
    }

    pub fn from_source(kind: WorkKind, stored: &StoredSource) -> Result<Self> {
        let text: String = json::parse("content", stored.content.as_bytes())?;
        Ok(match kind {
            WorkKind::Boundary => Self::Boundary(json::message("content", &text)?),
            WorkKind::Receipt => Self::Receipt(json::message("content", &text)?),
            WorkKind::Outcome => Self::Outcome(json::message("content", &text)?),
            WorkKind::Contract | WorkKind::Unspecified => Self::Contract(json::message("content", &text)?),
        })
    }

    /// The whole record behind a line of the timeline.
    pub async fn of_event(
        connection: &mut Connection,
        scope_id: ScopeId<'_>,
        event: Option<&WorkEvent>,
    ) -> Result<Option<Self>> {
        let Some((event, source)) = event.and_then(|event| Some((event, event.source.as_ref()?))) else {
            return Ok(None);
        };
        let entry = journal::store::get(connection, scope_id, &source.source_id).await?;
        let entry = entry.ok_or_else(|| Error::internal("a Work record is missing from the journal"))?;
        Self::from_source(event.kind(), &entry.stored).map(Some)
    }

    /// The field that holds such a record in the operations of RFC 1223.
    pub fn field(&self) -> &'static str {
        match self {
            Self::Contract(_) => "contract",
            Self::Boundary(_) => "handoff",
            Self::Receipt(_) => "",
            Self::Outcome(_) => "outcome",
        }
    }

    /// Whether it reports work that has evidence.
    pub fn has_verified_claim(&self) -> bool {
        let any = |claims: &[Claim]| claims.iter().any(|claim| claim.basis() == ClaimBasis::Verified);
        match self {
            Self::Boundary(work) => any(&work.state),
            Self::Outcome(outcome) => {
                any(&outcome.observations) || outcome.checks.iter().any(|check| check.basis() == ClaimBasis::Verified)
            }
            Self::Contract(_) | Self::Receipt(_) => false,
        }
    }

    /// Checks the record against its Scope, and returns its line of the timeline, as yet without a position or a stamp.
    /// Errors name fields within `parent`.
    pub async fn validate(
        &self,
        connection: &mut Connection,
        scope_id: ScopeId<'_>,
        parent: &str,
    ) -> Result<WorkEvent> {
        let mut event = WorkEvent {
            kind: self.kind().into(),
            ..Default::default()
        };
        match self {
            Self::Contract(contract) => {
                evidence::require(connection, scope_id, parent, cited(parent, "facts", &contract.facts)?).await?;
                event.summary = Some(text::clip(&contract.objective, 200));
            }
            Self::Boundary(work) => {
                let mut citations = cited(parent, "state", &work.state)?;
                if let Some(next) = &work.next_action {
                    check_basis(next.basis(), &next.evidence).map_err(|v| v.within(&path(parent, "next_action")))?;
                    citations.extend(Cited::all("next_action", None, &next.evidence));
                }
                evidence::require(connection, scope_id, parent, citations).await?;
                event.status = Some(work.disposition().name().into());
                event.summary = Some(text::clip(&work.objective, 200));
            }
            Self::Receipt(receipt) => {
                check_receipt(receipt)?;
                event.status = Some(receipt.status().name().into());
                event.summary = receipt.message.clone();
                event.receiver = Some(receipt.receiver.clone());
                event.handoff_ref = receipt.selected_revision.clone();
            }
            Self::Outcome(outcome) => {
                check_outcome_evidence(connection, scope_id, parent, outcome).await?;
                if let Some(reference) = &outcome.handoff_receipt_ref {
                    let receipt = accepted_receipt(connection, scope_id, reference).await?;
                    (event.receiver, event.handoff_ref) = (Some(receipt.receiver), receipt.selected_revision);
                }
                event.status = Some(outcome.status().name().into());
                event.summary = Some(outcome.summary.clone());
                event.handoff_receipt_ref = outcome.handoff_receipt_ref.clone();
            }
        }
        Ok(event)
    }
}

fn check_basis(basis: ClaimBasis, evidence: &[Citation]) -> Checked {
    match (basis, evidence.is_empty()) {
        (ClaimBasis::Verified, true) => Err(Violation::new("evidence", "must not be empty when basis is verified")),
        (ClaimBasis::Declared, false) => Err(Violation::new("evidence", "must be empty when basis is declared")),
        _ => Ok(()),
    }
}

/// The evidence of a list of claims, each of which must agree with its basis.
fn cited<'a>(parent: &str, field: &'static str, claims: &'a [Claim]) -> Result<Vec<Cited<'a>>> {
    let mut citations = Vec::new();
    for (i, claim) in claims.iter().enumerate() {
        check_basis(claim.basis(), &claim.evidence).map_err(|v| v.within(&path(parent, &format!("{field}[{i}]"))))?;
        citations.extend(Cited::all(field, Some(i), &claim.evidence));
    }
    Ok(citations)
}

async fn check_outcome_evidence(
    connection: &mut Connection,
    scope_id: ScopeId<'_>,
    parent: &str,
    outcome: &TaskOutcome,
) -> Result<()> {
    let produced: Vec<_> = outcome
        .produced_artifacts
        .iter()
        .cloned()
        .map(Citation::artifact)
        .collect();
    let mut citations = cited(parent, "observations", &outcome.observations)?;
    for (i, check) in outcome.checks.iter().enumerate() {
        check_basis(check.basis(), &check.evidence).map_err(|v| v.within(&path(parent, &format!("checks[{i}]"))))?;
        citations.extend(Cited::all("checks", Some(i), &check.evidence));
    }
    citations.extend(Cited::all("produced_artifacts", None, &produced));
    evidence::require(connection, scope_id, parent, citations).await
}

fn check_receipt(receipt: &Receipt) -> Result<()> {
    let exact = receipt.selection() == HandoffSelection::Exact;
    if exact != receipt.selected_revision.is_some() || exact == receipt.prepared_digest.is_some() {
        return Err(Error::invalid(
            "selection",
            "must name either an exact revision or a Prepared Handoff",
        ));
    }
    if receipt.status() != ReceiptStatus::Accepted {
        return receipt
            .message
            .as_ref()
            .map(drop)
            .ok_or_else(|| Error::invalid("message", "is required unless the status is accepted"));
    }
    let checks = receipt.receiver_checks.unwrap_or_default();
    let confirmed = [
        (
            "receiver_checks.live_state",
            checks.live_state() == LiveState::Confirmed,
        ),
        (
            "receiver_checks.capability",
            checks.capability() == Sufficiency::Confirmed,
        ),
        (
            "receiver_checks.authorization",
            checks.authorization() == Sufficiency::Confirmed,
        ),
    ];
    if let Some((field, _)) = confirmed.into_iter().find(|(_, confirmed)| !confirmed) {
        return Err(Error::invalid(field, "must be confirmed to accept"));
    }
    if receipt.evidence_status() != EvidenceStatus::Available {
        return Err(Error::invalid(
            "status",
            "cannot be accepted while some of the Handoff's evidence is unavailable",
        ));
    }
    Ok(())
}

async fn accepted_receipt(
    connection: &mut Connection,
    scope_id: ScopeId<'_>,
    reference: &SourceRef,
) -> Result<Receipt> {
    const FIELD: &str = "outcome.handoff_receipt_ref";
    let entry = match journal::store::get(connection, scope_id, &reference.source_id).await? {
        Some(entry) if reference.name == Source::SOURCE_TYPE => entry,
        _ => return Err(Code::HandoffEvidenceNotFound.at(FIELD, "names no Source of this Scope")),
    };
    let verified = entry.stored.author.as_ref().filter(|author| author.verified);
    let record =
        (entry.role == WorkKind::Receipt as i64).then(|| Record::from_source(WorkKind::Receipt, &entry.stored));
    let rule = match record.transpose()? {
        Some(Record::Receipt(receipt)) if receipt.status() != ReceiptStatus::Accepted => {
            "must name a Receipt whose status is accepted"
        }
        Some(Record::Receipt(receipt)) if receipt.selected_revision.is_some() => {
            // The Outcome goes by the name under which the Receipt holds the work.
            let receiver = verified.map_or(receipt.receiver.clone(), |author| author.name.clone());
            return Ok(Receipt { receiver, ..receipt });
        }
        Some(_) => "names a Receipt for an uncommitted Handoff: commit it, and acknowledge the exact revision",
        None => "must name a Receipt that acknowledge_handoff made",
    };
    Err(Error::invalid(FIELD, rule))
}

/// The objective of the last contract, or else of the last Outcome.
pub async fn objective(
    connection: &mut Connection,
    scope_id: ScopeId<'_>,
    progress: &Progress,
) -> Result<Option<String>> {
    let event = progress.contract.as_deref().or(progress.last_outcome.as_deref());
    Ok(match Record::of_event(connection, scope_id, event).await? {
        Some(Record::Contract(WorkContract { objective, .. }) | Record::Outcome(TaskOutcome { objective, .. })) => {
            Some(objective)
        }
        _ => None,
    })
}
