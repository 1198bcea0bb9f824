//! Search over every Handoff revision, Work record and note.
//!
//! The index holds hashed terms and each record's key, and no text. It names candidates, and continuity reads those
//! that the caller may see. A search first lets the index catch up, so it needs no daemon.

mod indexing;
mod store;

use std::{cmp::Reverse, time::Duration};

use powercontext_model::{Error, Result, clock::DAY, page::Page, terms};
use powercontext_proto::{
    ReadSearchHitsRequest, RefreshSearchIndexRequest, ScopeSelection, SearchHit, SearchIndexState, SearchRequest,
    SearchResults,
};
use powercontext_rpc::call;

use crate::Service;

const DEFAULT_LIMIT: i64 = 20;
/// How long a search, and a refresh, lets the index catch up.
const SEARCH_BUDGET: Duration = Duration::from_secs(3);
const REFRESH_BUDGET: Duration = Duration::from_secs(10);
/// The most matches that are checked against the selection in one call.
const MOST_CANDIDATES: i64 = 5000;

pub async fn search(service: &Service, request: SearchRequest) -> Result<SearchResults> {
    let terms = terms::of_query(&request.query);
    if terms.is_empty() {
        return Err(Error::invalid(
            "query",
            "must have a word that is less common than \"the\"",
        ));
    }
    let limit = request.limit.unwrap_or(DEFAULT_LIMIT);
    let page = Page::new(format!("search {}", request.query), None, request.cursor.as_deref())?;
    let mut below = page.after_number()?.unwrap_or(i64::MAX);
    let selection = request.selection.unwrap_or_else(ScopeSelection::all);
    let is_current = indexing::catch_up(service, indexing::PROMPT, SEARCH_BUDGET).await?;
    // A server's timer runs the thorough pass. With no server, a search does so once a day.
    if is_current && indexing::THOROUGH.is_behind(service, service.clock.now() - DAY).await? {
        indexing::catch_up(service, indexing::THOROUGH, SEARCH_BUDGET).await?;
    }

    // One hit more than is shown tells whether there is another page.
    let mut found: Vec<(i64, SearchHit)> = Vec::new();
    let mut count = limit + 1;
    loop {
        let (ids, keys) = store::matches(&mut service.db.read().await?, &terms, below, count).await?;
        let read = ReadSearchHitsRequest {
            keys,
            query: request.query.clone(),
            selection: Some(selection.clone()),
            limit: limit + 1 - found.len() as i64,
        };
        let hits = service
            .guarded(call!(service.continuity, read_search_hits(read)))
            .await?
            .hits;
        found.extend(hits.into_iter().map(|hit| (ids[hit.key_index as usize], hit)));
        match ids.last() {
            Some(last) if ids.len() as i64 == count && found.len() as i64 <= limit => below = *last,
            _ => break,
        }
        count = (count * 8).min(MOST_CANDIDATES);
    }
    let mut next_cursor = None;
    if found.len() as i64 > limit {
        found.truncate(limit as usize);
        next_cursor = found.last().map(|(id, _)| page.cursor(&id.to_string()));
    }
    let mut items: Vec<_> = found.into_iter().map(|(_, hit)| hit).collect();
    items.sort_by_key(|hit| Reverse(hit.recorded_at));
    Ok(SearchResults {
        trust: SearchResults::TRUST.into(),
        items,
        next_cursor,
        behind: !is_current,
    })
}

/// A server calls this on a timer, so that its searches seldom wait.
pub async fn refresh(service: &Service, request: RefreshSearchIndexRequest) -> Result<SearchIndexState> {
    let is_current = indexing::catch_up(service, indexing::THOROUGH, REFRESH_BUDGET).await?;
    if is_current && request.erase_deleted {
        let mut transaction = service.db.write().await?;
        store::TERMS.drop_deleted(&mut transaction).await?;
        transaction.commit().await?;
        service.db.erase_deleted().await?;
    }
    Ok(SearchIndexState { behind: !is_current })
}
