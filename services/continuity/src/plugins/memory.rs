//! Searching and listing one Scope's memory.

use powercontext_db::{Row, sql};
use powercontext_model::{Result, ScopeId, json, page::Page};
use powercontext_proto::{
    ArtifactRef, FlushMemoryRequest, FlushedMemory, ListMemoryRequest, MemoryHit, MemoryHits, MemoryPage,
    SearchMemoryRequest,
};

use crate::{
    Service,
    artifacts::{
        content::{self, MEMORY},
        index,
        store::State,
    },
};

const DEFAULT_HITS: i64 = 10;
/// The index ranks experiences too, which are then left out.
const RANKED: i64 = 200;

pub async fn search(service: &Service, request: SearchMemoryRequest) -> Result<MemoryHits> {
    service.read(ScopeId::new(&request.scope_id)).await?;
    let ranked = index::search(service, &[request.scope_id], &request.query, RANKED).await?;
    let memories = ranked.into_iter().filter(|(note, _)| note.reference.family == MEMORY);
    let mut hits = Vec::new();
    for (note, score) in memories.take(request.limit.unwrap_or(DEFAULT_HITS) as usize) {
        hits.push(MemoryHit {
            memory: Some(content::memory_record(
                note.reference,
                &note.stored,
                State::Active.name(),
            )?),
            score: json::write(&(score as f64 / 1e9))?,
            matched_by: vec![MemoryHits::MODE.into()],
        });
    }
    Ok(MemoryHits {
        mode: MemoryHits::MODE.into(),
        hits,
    })
}

pub async fn list(service: &Service, request: ListMemoryRequest) -> Result<MemoryPage> {
    let scope_id = ScopeId::new(&request.scope_id);
    let listing = format!("memory {} {}", request.scope_id, request.include_inactive);
    let page = Page::new(listing, request.limit, request.cursor.as_deref())?;
    let query = sql!(
        "SELECT /*+ ORDERED USE_NL(t) */ h.artifact_id, h.revision, h.searchable, t.body FROM artifact_heads h
         CROSS JOIN revisions t
         ON t.scope_id = h.scope_id AND t.family = h.family AND t.artifact_id = h.artifact_id AND t.revision = h.revision
         WHERE h.scope_id = ? AND h.family = ? AND h.artifact_id > ? AND h.searchable + ? > 0
         ORDER BY h.artifact_id LIMIT ?",
        scope_id,
        MEMORY,
        page.after_text(),
        request.include_inactive,
        page.fetch()
    );
    let read = |row: &Row| {
        let reference = ArtifactRef {
            family: MEMORY.into(),
            artifact_id: row.text("artifact_id")?,
            revision: row.int("revision")?,
        };
        let state = if row.flag("searchable")? {
            State::Active
        } else {
            State::Forgotten
        };
        Ok((
            reference.artifact_id.clone(),
            content::memory_record(reference, &row.message("body")?, state.name())?,
        ))
    };
    let mut rows = service.read(scope_id).await?.all(query, read).await?;
    let next_cursor = page.finish(&mut rows, |(artifact_id, _)| artifact_id.clone());
    Ok(MemoryPage {
        entries: rows.into_iter().map(|(_, record)| record).collect(),
        next_cursor,
    })
}

/// No Source waits to become a note here: notes are only ever written on purpose.
pub async fn flush(service: &Service, request: FlushMemoryRequest) -> Result<FlushedMemory> {
    let end = service.head(ScopeId::new(&request.scope_id)).await?.0.source_count;
    Ok(FlushedMemory {
        status: FlushedMemory::STATUS.into(),
        previous_cursor: end,
        current_cursor: end,
        high_watermark: end,
        processed_source_count: 0,
    })
}
