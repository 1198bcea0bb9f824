//! What handoff-read's search needs: records as plain text to index, and the records behind its matches.
//!
//! A hit is read from the record itself, so an index that is out of date can never show what is no longer stored.

mod records;
mod snippet;

use std::collections::{HashMap, HashSet};

use powercontext_model::{Result, ScopeId, terms};
use powercontext_proto::{
    Among, ReadSearchHitsRequest, RecordKey, RecordKeys, RecordRun, RecordRuns, ResolveCatalogRequest, ScopeSelection,
    SearchHit, SearchHits,
};
use powercontext_rpc::call;
use records::{Key, Searchable};

use crate::Service;

/// A reply to the index holds about this many records, and this much text.
const RECORDS_AT_ONCE: i64 = 1000;
const BYTES_AT_ONCE: usize = 8 << 20;
/// A run's first record is one that the index has, so a shorter run would take it no further.
const SHORTEST_RUN: usize = 2;

pub async fn read_runs(service: &Service, request: RecordKeys) -> Result<RecordRuns> {
    let mut connection = service.db.for_reports().read().await?;
    let extents = records::extents(&mut connection, &request.keys).await?;
    let mut wanted = Vec::new();
    let mut records_left = RECORDS_AT_ONCE;
    for first in &request.keys {
        let extent = extents.get(&first.scope_id).copied().unwrap_or_default();
        let available = (extent.length(first.series()) + 1 - first.number).max(0);
        let count = available.min(records_left.max(SHORTEST_RUN as i64));
        let keys: Vec<_> = (first.number..first.number + count)
            .map(|number| Key::new(ScopeId::new(&first.scope_id), first.series(), number))
            .collect();
        wanted.push((keys, available, extent));
        records_left -= count;
        if records_left <= 0 {
            break;
        }
    }
    let all: Vec<_> = wanted.iter().flat_map(|(keys, ..)| keys.iter().cloned()).collect();
    let mut found = records::read(&mut connection, &all).await?;

    let (mut runs, mut bytes) = (Vec::new(), 0);
    for (keys, available, extent) in wanted {
        let mut records = Vec::new();
        for key in keys {
            if bytes > BYTES_AT_ONCE && records.len() >= SHORTEST_RUN {
                break;
            }
            let record = found.remove(&key).unwrap_or_default().into_text(extent);
            bytes += record.text.len();
            records.push(record);
        }
        let has_more = (records.len() as i64) < available;
        runs.push(RecordRun { records, has_more });
        if bytes > BYTES_AT_ONCE {
            break;
        }
    }
    Ok(RecordRuns { runs })
}

/// Of the keys, in their order, the first that are in the selection and still match.
pub async fn read_hits(service: &Service, request: ReadSearchHitsRequest) -> Result<SearchHits> {
    let titles = selected_titles(service, request.selection, &request.keys).await?;
    let selected: Vec<_> = (0..)
        .zip(&request.keys)
        .filter(|(_, key)| titles.contains_key(&key.scope_id))
        .map(|(index, key)| (index, Key::new(ScopeId::new(&key.scope_id), key.series(), key.number)))
        .collect();
    let (query, limit) = (terms::of_query(&request.query), request.limit as usize);
    let mut connection = service.db.for_reports().read().await?;
    let mut hits = Vec::new();
    for chunk in selected.chunks(limit) {
        let keys: Vec<_> = chunk.iter().map(|(_, key)| key.clone()).collect();
        let mut found = records::read(&mut connection, &keys).await?;
        for (key_index, key) in chunk {
            let Some(Searchable { text, hit }) = found.remove(key) else {
                continue;
            };
            if let Some(snippet) = snippet::of(&text, &query) {
                hits.push(SearchHit {
                    scope_id: key.scope_id.clone(),
                    title: titles[&key.scope_id].clone(),
                    snippet,
                    key_index: *key_index,
                    ..hit
                });
            }
        }
        if hits.len() >= limit {
            break;
        }
    }
    hits.truncate(limit);
    Ok(SearchHits { hits })
}

/// The titles of those of the keys' Scopes that are in the selection, and that the caller may see.
async fn selected_titles(
    service: &Service,
    selection: Option<ScopeSelection>,
    keys: &[RecordKey],
) -> Result<HashMap<String, String>> {
    let scope_ids: HashSet<_> = keys.iter().map(|key| key.scope_id.clone()).collect();
    let request = ResolveCatalogRequest {
        selection,
        include_archived: true,
        among: Some(Among {
            scope_ids: scope_ids.into_iter().collect(),
            counts_the_rest: false,
        }),
        ..Default::default()
    };
    let entries = call!(service.catalog, resolve_catalog(request)).await?.entries;
    let scopes = entries.into_iter().filter_map(|entry| entry.scope);
    Ok(scopes.map(|scope| (scope.scope_id, scope.title)).collect())
}
