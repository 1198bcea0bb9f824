//! What every service needs to know about references and Handoff content.

use std::collections::HashSet;

use crate::{
    Artifact, ArtifactRef, Author, Citation, CitationKind, Claim, ClaimBasis, ClaimKind, EvidenceCheck, EvidenceStatus,
    HandoffContent, HandoffStamp, Named, Omission, ReceiptStatus, ScopeName, ScopeSelection, SelectionMode, Source,
    SourceRef, Statement, Visibility, WorkEvent, WorkKind,
};

/// The family of Handoffs, and the id of a Scope's own.
pub const HANDOFF: &str = "handoff";

impl SourceRef {
    pub fn content(source_id: &str) -> Self {
        Self {
            name: Source::SOURCE_TYPE.into(),
            source_id: source_id.into(),
        }
    }
}

impl ArtifactRef {
    /// A revision of a Scope's own Handoff. Revision 0 is none.
    pub fn handoff(revision: i64) -> Option<Self> {
        (revision > 0).then(|| Self {
            family: HANDOFF.into(),
            artifact_id: HANDOFF.into(),
            revision,
        })
    }

    pub fn is_own_handoff(&self) -> bool {
        self.family == HANDOFF && self.artifact_id == HANDOFF
    }

    pub fn revision_of(reference: &Option<Self>) -> i64 {
        reference.as_ref().map_or(0, |reference| reference.revision)
    }
}

impl Citation {
    pub fn source(source_id: &str) -> Self {
        Self {
            kind: CitationKind::Source.into(),
            source_ref: Some(SourceRef::content(source_id)),
            artifact_ref: None,
        }
    }

    /// For people: a Source's id, or `family/id@revision`.
    pub fn label(&self) -> String {
        let artifact = self
            .artifact_ref
            .as_ref()
            .map(|it| format!("{}/{}@{}", it.family, it.artifact_id, it.revision));
        artifact
            .or_else(|| Some(self.source_ref.as_ref()?.source_id.clone()))
            .unwrap_or_default()
    }

    pub fn artifact(reference: ArtifactRef) -> Self {
        Self {
            kind: CitationKind::Artifact.into(),
            source_ref: None,
            artifact_ref: Some(reference),
        }
    }
}

impl Claim {
    /// A claim that is `verified` exactly when it has evidence.
    pub fn new(text: impl Into<String>, evidence: Vec<Citation>) -> Self {
        let basis = if evidence.is_empty() {
            ClaimBasis::Declared
        } else {
            ClaimBasis::Verified
        };
        Self {
            text: text.into(),
            basis: basis.into(),
            evidence,
        }
    }
}

impl From<String> for Claim {
    fn from(text: String) -> Self {
        Self::new(text, Vec::new())
    }
}

impl From<String> for Omission {
    fn from(text: String) -> Self {
        Self { text, citation: None }
    }
}

impl From<String> for Author {
    fn from(name: String) -> Self {
        Self {
            name,
            agent: None,
            verified: false,
        }
    }
}

impl WorkEvent {
    /// The digest of the record as it was sent, which a retry has too.
    pub fn sent_digest(&self) -> &str {
        self.unredacted_digest.as_deref().unwrap_or(self.content_digest())
    }

    /// The name under which a Receipt answers, or an Outcome's Receipt did. A verified author cannot take another's.
    pub fn answerer(&self) -> Option<&str> {
        match &self.author {
            Some(author) if author.verified && self.kind() == WorkKind::Receipt => Some(&author.name),
            _ => self.receiver.as_deref(),
        }
    }

    /// `None` unless this is a Receipt.
    pub fn receipt_status(&self) -> Option<ReceiptStatus> {
        match self.kind() {
            WorkKind::Receipt => ReceiptStatus::from_name(self.status()),
            _ => None,
        }
    }
}

impl HandoffStamp {
    /// The commit that the sender gave. One that was carried over from an earlier Handoff does not count.
    pub fn own_commit(&self) -> Option<&str> {
        let checkout = self.checkout.as_ref()?;
        (!self.checkout_carried).then_some(&checkout.commit)
    }
}

impl Visibility {
    /// Whether a Scope, with these ancestors, may be read.
    pub fn allows(&self, scope_id: &str, path: &[ScopeName]) -> bool {
        let is_root = |id: &str| self.subtrees.iter().any(|root| root == id);
        self.scope_ids.iter().any(|id| id == scope_id)
            || is_root(scope_id)
            || path.iter().any(|ancestor| is_root(&ancestor.scope_id))
    }
}

impl HandoffContent {
    /// The citations that count as evidence, each once, in order of appearance. An omission's does not count.
    pub fn citations(&self) -> Vec<&Citation> {
        distinct(
            self.state
                .iter()
                .chain(&self.next_action)
                .flat_map(|statement| &statement.citations),
        )
    }

    /// One check for each statement, so that a lost citation spoils only its own.
    pub fn evidence_checks(&self, missing: &[Citation]) -> Vec<EvidenceCheck> {
        let state = self
            .state
            .iter()
            .zip(0..)
            .map(|(statement, index)| (statement, ClaimKind::State, Some(index)));
        let next = self
            .next_action
            .iter()
            .map(|statement| (statement, ClaimKind::NextAction, None));
        let check = |(statement, claim, state_index): (&Statement, ClaimKind, Option<i64>)| {
            let lost = distinct(statement.citations.iter().filter(|citation| missing.contains(citation)));
            let status = if lost.is_empty() {
                EvidenceStatus::Available
            } else {
                EvidenceStatus::Unavailable
            };
            let unavailable_evidence = lost.into_iter().cloned().collect();
            EvidenceCheck {
                claim: claim.into(),
                state_index,
                status: status.into(),
                unavailable_evidence,
            }
        };
        state.chain(next).map(check).collect()
    }

    pub fn next_text(&self) -> Option<&str> {
        self.next_action.as_ref().map(|next| next.text.as_str())
    }
}

fn distinct<'a>(citations: impl Iterator<Item = &'a Citation>) -> Vec<&'a Citation> {
    // Neighbours mostly cite the same boundary, and comparing is cheaper than hashing.
    let mut citations: Vec<_> = citations.collect();
    citations.dedup();
    if citations.len() > 2 {
        let mut seen = HashSet::new();
        citations.retain(|citation| seen.insert(*citation));
    }
    citations
}

impl ScopeSelection {
    pub fn all() -> Self {
        Self {
            mode: SelectionMode::All.into(),
            ..Self::default()
        }
    }

    pub fn exact(scope_ids: Vec<String>) -> Self {
        Self {
            mode: SelectionMode::Exact.into(),
            scope_ids,
            ..Self::default()
        }
    }

    pub fn subtree(root_scope_id: &str) -> Self {
        Self {
            mode: SelectionMode::Subtree.into(),
            root_scope_id: Some(root_scope_id.into()),
            ..Self::default()
        }
    }
}

impl Artifact {
    pub fn etag(revision: i64) -> String {
        format!("\"revision:{revision}\"")
    }
}
