//! Each Scope's journal of Sources: append only, at positions from 1 with no gaps.

pub mod store;

use powercontext_db::sql;
use powercontext_model::{Code, Error, Result, ScopeId, digest, ids, json, page::Page};
use powercontext_proto::{
    CaptureSourceRequest, CapturedSource, CreateSourceRequest, GetSourceRequest, ListSourcesRequest, Named, Source,
    SourcePage, SourceRef, StoredSource, WorkKind,
};
use serde_json::Value;
use store::{Entry, PLAIN};

use crate::{Service, actor::Actor};

/// A page ends at the first Source that takes it past this many bytes.
const PAGE_BYTES: usize = 4 << 20;

/// The Work kind that a Source's metadata claims, if any.
pub fn claimed_kind(metadata: Option<&str>) -> Result<Option<WorkKind>> {
    match metadata
        .map(|metadata| json::free_form("metadata", metadata))
        .transpose()?
    {
        None => Ok(None),
        Some(Value::Object(members)) => Ok(members
            .get("kind")
            .and_then(Value::as_str)
            .and_then(WorkKind::from_name)),
        Some(_) => Err(Error::invalid("metadata", "must be an object")),
    }
}

pub async fn capture(service: &Service, request: CaptureSourceRequest) -> Result<CapturedSource> {
    let claims_work = claimed_kind(request.metadata.as_deref())?.is_some();
    let stored = StoredSource {
        content: json::write(&request.content)?,
        metadata: request.metadata,
        ..Default::default()
    };
    let mut write = service
        .write(ScopeId::new(&request.scope_id), Actor::named(None))
        .await?;
    let position = match write.append(&request.source_id, PLAIN, stored).await? {
        Some(first) => first.position,
        None => {
            // Only the Work operations make Work records, so a capture that poses as one can cover nothing.
            write.head.mark.invalid_record_count += i64::from(claims_work);
            write.commit().await?.source_count
        }
    };
    Ok(CapturedSource {
        status: CapturedSource::STATUS.into(),
        source: Some(SourceRef::content(&request.source_id)),
        position,
    })
}

/// The content as compact JSON. Parsed, it takes up to forty times its bytes, too much to hold while a write waits.
fn checked_content(content: &str) -> Result<String> {
    let content = json::free_form("content", content)?;
    if content.as_str().is_some_and(|text| text.trim().is_empty()) {
        return Err(Error::invalid("content", "must not be blank"));
    }
    Ok(content.to_string())
}

pub async fn create(service: &Service, request: CreateSourceRequest) -> Result<Source> {
    let scope_id = ScopeId::new(&request.scope_id);
    let (source_id, stored) = (
        ids::hex("src_"),
        StoredSource {
            content: checked_content(&request.content)?,
            ..Default::default()
        },
    );
    let mut write = service.write(scope_id, Actor::named(None)).await?;
    write.append(&source_id, PLAIN, stored.clone()).await?;
    let position = write.commit().await?.source_count;
    source(
        scope_id,
        Entry {
            source_id,
            position,
            role: PLAIN,
            stored,
        },
    )
}

pub async fn get(service: &Service, request: GetSourceRequest) -> Result<Source> {
    let scope_id = ScopeId::new(&request.scope_id);
    let entry = store::get(&mut service.read(scope_id).await?, scope_id, &request.source_id).await?;
    source(
        scope_id,
        entry.ok_or_else(|| Code::SourceNotFound.at("source_id", "names no Source of this Scope"))?,
    )
}

pub async fn list(service: &Service, request: ListSourcesRequest) -> Result<SourcePage> {
    let scope_id = ScopeId::new(&request.scope_id);
    let mut connection = service.read(scope_id).await?;
    let mut page = Page::new(format!("sources {scope_id}"), request.limit, request.cursor.as_deref())?;
    let query = sql!(
        "SELECT source_id, place, role, body FROM sources WHERE scope_id = ? AND place > ? ORDER BY place LIMIT ?",
        scope_id,
        page.after_number()?.unwrap_or(0),
        page.fetch()
    );
    let (mut entries, mut bytes) = (Vec::new(), 0);
    let take = |row: &_| {
        if bytes > PAGE_BYTES {
            page.limit = page.limit.min(entries.len());
        }
        if entries.len() <= page.limit {
            let entry = Entry::read(row)?;
            bytes += entry.stored.content.len();
            entries.push(entry);
        }
        Ok(())
    };
    connection.each(query, take).await?;
    let next_cursor = page.finish(&mut entries, |entry| entry.position);
    Ok(SourcePage {
        items: entries
            .into_iter()
            .map(|entry| source(scope_id, entry))
            .collect::<Result<_>>()?,
        next_cursor,
    })
}

fn source(scope_id: ScopeId<'_>, entry: Entry) -> Result<Source> {
    Ok(Source {
        scope_id: scope_id.into(),
        source_type: Source::SOURCE_TYPE.into(),
        source_id: entry.source_id,
        position: entry.position,
        content_digest: digest::of_json(&serde_json::from_str(&entry.stored.content).map_err(Error::internal)?)?,
        content: entry.stored.content,
        receipt_identity: None,
    })
}
