//! What a Scope held at a mark never changes, so its view is kept, ready to send. Evidence is not: it is looked up each time.

use std::sync::Arc;

use bytes::Bytes;
use powercontext_model::{Error, Result};
use powercontext_proto::*;
use powercontext_rpc::call;
use prost::Message;

use crate::{Service, projection};

const BYTES: u64 = 32 << 20;

pub type Cache = moka::sync::Cache<Mark, Arc<Cached>>;

pub struct Cached {
    /// The view, and then the checks that it has if all its evidence is there. Encoded messages merge when they are joined.
    encoded: Bytes,
    unchecked_length: usize,
    pub citations: Vec<Citation>,
    pub statements: u64,
}

pub fn new() -> Cache {
    let weigh = |_: &Mark, cached: &Arc<Cached>| (400 + cached.encoded.len() + 400 * cached.citations.len()) as u32;
    Cache::builder().max_capacity(BYTES).weigher(weigh).build()
}

impl Cached {
    fn new(view: HandoffView) -> Self {
        let checks = view
            .content
            .as_ref()
            .map(|content| content.evidence_checks(&[]))
            .unwrap_or_default();
        let citations = view
            .content
            .iter()
            .flat_map(HandoffContent::citations)
            .cloned()
            .collect();
        let (statements, unchecked) = (checks.len() as u64, view.encode_to_vec());
        let checked = HandoffView {
            evidence_checks: Some(EvidenceChecks { checks }),
            ..Default::default()
        }
        .encode_to_vec();
        Self {
            unchecked_length: unchecked.len(),
            encoded: [unchecked, checked].concat().into(),
            citations,
            statements,
        }
    }

    pub fn unchecked(&self) -> Bytes {
        self.encoded.slice(..self.unchecked_length)
    }

    pub fn all_available(&self) -> Bytes {
        self.encoded.clone()
    }

    pub fn view(&self) -> Result<HandoffView> {
        HandoffView::decode(self.unchecked()).map_err(Error::internal)
    }
}

/// In the order of `marks`. Those that are not cached are read in one call.
pub async fn get(service: &Service, marks: &[Mark]) -> Result<Vec<Arc<Cached>>> {
    let mut found: Vec<_> = marks.iter().map(|mark| service.cache.get(mark)).collect();
    let (slots, missing): (Vec<_>, Vec<_>) = found
        .iter_mut()
        .zip(marks)
        .filter(|(slot, _)| slot.is_none())
        .map(|(slot, mark)| (slot, mark.clone()))
        .unzip();
    if !missing.is_empty() {
        let request = Marks { marks: missing.clone() };
        let snapshots = service
            .guarded(call!(service.continuity, read_snapshots(request)))
            .await?
            .snapshots;
        for ((slot, mark), snapshot) in slots.into_iter().zip(missing).zip(snapshots) {
            service.cache.insert(
                mark,
                slot.insert(Arc::new(Cached::new(projection::view(snapshot)))).clone(),
            );
        }
    }
    found
        .into_iter()
        .collect::<Option<_>>()
        .ok_or_else(|| Error::internal("a snapshot was left out"))
}
