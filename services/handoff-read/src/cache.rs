//! What a Scope held at a mark never changes, so its view is kept. Evidence is not: it is looked up each time.
//!
//! A restore can give a mark's numbers to other records. The mark's nonce is part of the key, and a mark that has none
//! is never cached.

use std::sync::Arc;

use powercontext_model::{Error, Result};
use powercontext_proto::{HandoffView, Mark, Marks};
use powercontext_rpc::call;
use prost::Message;

use crate::{Service, projection};

const BYTES: u64 = 32 << 20;

pub type Cache = moka::sync::Cache<Mark, Arc<HandoffView>>;

pub fn new() -> Cache {
    // Decoded, a view takes about three times its encoded size, besides its structs.
    let weigh = |_: &Mark, view: &Arc<HandoffView>| (2 * size_of::<HandoffView>() + 3 * view.encoded_len()) as u32;
    Cache::builder().max_capacity(BYTES).weigher(weigh).build()
}

/// In the order of `marks`. Those that are not cached are read in one call.
pub async fn get(service: &Service, marks: &[Mark]) -> Result<Vec<HandoffView>> {
    let cached: Vec<_> = marks.iter().map(|mark| service.cache.get(mark)).collect();
    let missing: Vec<_> = marks
        .iter()
        .zip(&cached)
        .filter(|(_, view)| view.is_none())
        .map(|(mark, _)| mark.clone())
        .collect();
    let mut snapshots = Vec::new().into_iter();
    if !missing.is_empty() {
        let read = call!(service.continuity, read_snapshots(Marks { marks: missing }));
        snapshots = service.guarded(read).await?.snapshots.into_iter();
    }
    let mut views = Vec::with_capacity(marks.len());
    for (mark, cached) in marks.iter().zip(cached) {
        if let Some(view) = cached {
            views.push((*view).clone());
            continue;
        }
        let view = projection::view(
            snapshots
                .next()
                .ok_or_else(|| Error::internal("a snapshot was left out"))?,
        );
        if mark.nonce.is_some() {
            service.cache.insert(mark.clone(), Arc::new(view.clone()));
        }
        views.push(view);
    }
    Ok(views)
}
