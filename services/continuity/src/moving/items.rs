//! What a parcel of records holds. Stores of different releases exchange these, so a field's number never changes.

use powercontext_model::parcel;
use powercontext_proto::{ArtifactRef, Author, ProjectMove, StoredRevision, StoredSource, Tally, WorkEvent};
use prost::Message;

/// The sections of each Scope.
pub const REVISIONS: u32 = 0;
pub const SOURCES: u32 = 1;
pub const CANDIDATES: u32 = 2;
pub const SUMS: u32 = 3;
pub const SECTIONS: u32 = 4;

/// Stands for the Scope that holds a published copy's evidence, if that is outside the project. With its own id there,
/// the copy could be used to ask what someone else's Scope holds.
const LEFT_BEHIND: &str = "left-behind";

#[derive(Clone, PartialEq, Message)]
pub struct MovedRevision {
    #[prost(message, required, tag = "1")]
    pub reference: ArtifactRef,
    #[prost(message, required, tag = "2")]
    pub stored: StoredRevision,
    /// The `changed` of its Artifact's head. A Scope's own Handoff has none.
    #[prost(int64, optional, tag = "3")]
    pub changed: Option<i64>,
    #[prost(bool, tag = "4")]
    pub searchable: bool,
    /// For the first revision of a published copy.
    #[prost(string, optional, tag = "5")]
    pub publication_key: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct MovedSource {
    #[prost(string, tag = "1")]
    pub source_id: String,
    #[prost(int64, tag = "2")]
    pub position: i64,
    #[prost(int64, tag = "3")]
    pub role: i64,
    #[prost(message, required, tag = "4")]
    pub stored: StoredSource,
    /// For a Work record.
    #[prost(message, optional, tag = "5")]
    pub event: Option<WorkEvent>,
}

/// What a Scope's head row holds that cannot be derived from its records.
#[derive(Clone, PartialEq, Message)]
pub struct MovedSums {
    #[prost(message, required, tag = "1")]
    pub tally: Tally,
    #[prost(int64, tag = "2")]
    pub invalid_record_count: i64,
    #[prost(int64, tag = "3")]
    pub imported_revision: i64,
}

/// The receiving store has checked nobody's token.
fn unverify(author: &mut Option<Author>) {
    if let Some(author) = author {
        author.verified = false;
    }
}

impl MovedRevision {
    /// Removes what holds only in the store that it comes from. Returns the outside Scope that it referred to, if any.
    pub fn detach(&mut self, project: &ProjectMove) -> Option<String> {
        if let Some(stamp) = &mut self.stored.stamp {
            unverify(&mut stamp.author);
            if let Some(question) = &mut stamp.question {
                unverify(&mut question.author);
            }
        }
        let evidence_scope_id = &mut self.stored.origin.as_mut()?.evidence_scope_id;
        if parcel::holds(project, evidence_scope_id) || evidence_scope_id == LEFT_BEHIND {
            return None;
        }
        Some(std::mem::replace(evidence_scope_id, LEFT_BEHIND.into()))
    }
}

impl MovedSource {
    /// Removes what holds only in the store that it comes from.
    pub fn detach(&mut self) {
        unverify(&mut self.stored.author);
        if let Some(event) = &mut self.event {
            unverify(&mut event.author);
        }
    }
}
