//! Activity Events: recording one, listing, and purging.

pub mod store;

use powercontext_db::{Row, sql};
use powercontext_model::{
    Error, Result,
    clock::{DAY, SECOND},
    digest,
    page::Page,
};
use powercontext_proto::*;
use powercontext_rpc::call;
use store::{CURRENT, Ledger, NEVER, NewEvent};

use crate::{Service, windows};

impl Service {
    /// The root of the Scope's tree. Fails if there is no such Scope.
    pub(crate) async fn root_of(&self, scope_id: &str) -> Result<String> {
        let request = ResolveCatalogRequest {
            selection: Some(ScopeSelection::exact(vec![scope_id.into()])),
            include_archived: true,
            as_of: None,
        };
        let found = call!(self.catalog, resolve_catalog(request))
            .await
            .map_err(|error| match error.code {
                powercontext_model::Code::ScopeNotFound => error.code.at("scope_id", "names no Scope"),
                _ => error,
            });
        Ok(found?.entries.pop().unwrap_or_default().root_scope_id)
    }

    /// Purges every event that was recorded more than `days` ago.
    pub async fn expire(&self, days: i64) -> Result<()> {
        let before = self.clock.now() - days * DAY;
        let query = sql!("SELECT DISTINCT scope_id FROM activities WHERE observed_at < ?", before);
        let scope_ids = self.db.read().await?.all(query, |row| row.text("scope_id")).await?;
        for scope_id in scope_ids {
            store::purge(&self.db, &scope_id, before).await?;
        }
        Ok(())
    }
}

/// The key under which copies of one commit count once within a tree: clones and rebases keep these three.
pub fn commit_twin(root: &str, author: &str, authored_at: i64, subject: &str) -> [u8; 16] {
    digest::key(&[
        root.as_bytes(),
        author.as_bytes(),
        &authored_at.to_le_bytes(),
        subject.as_bytes(),
    ])
}

/// Checks an event's time against its basis, and gives it its identity and its place in time.
/// `existed_at` is a time by which the event had happened.
pub fn prepare(mut event: ActivityEvent, root: &str, now: i64, existed_at: i64) -> Result<NewEvent, Violation> {
    if event.source() == ActivitySource::HandoffObservation {
        return Err(Violation::new(
            "source",
            "must not be handoff_observation: the server observes Handoffs itself",
        ));
    }
    let happened_at = match (event.time_basis(), event.occurred_at) {
        // Git rounds its times down to a second. The latest instant that fits keeps a commit made just after a Handoff after it.
        (TimeBasis::SourceReported, Some(time))
            if event.source() == ActivitySource::GitCommit && time % SECOND == 0 =>
        {
            existed_at.clamp(time, time + SECOND - 1)
        }
        (TimeBasis::SourceReported | TimeBasis::HostObserved, Some(time)) => time,
        (TimeBasis::SourceReported, None) => {
            return Err(Violation::new(
                "occurred_at",
                "is required when time_basis is source_reported",
            ));
        }
        (_, Some(_)) => {
            return Err(Violation::new(
                "occurred_at",
                "must be null unless time_basis is source_reported or host_observed",
            ));
        }
        (TimeBasis::CurrentOnly, None) => CURRENT,
        (_, None) => now,
    };
    let key = digest::key(&[&event.source.to_le_bytes(), event.source_event_id.as_bytes()]);
    let twin = match (event.source(), event.occurred_at, &event.title) {
        (ActivitySource::GitCommit, Some(time), Some(subject)) => {
            Some(commit_twin(root, store::agent_label(&event), time, subject))
        }
        _ => None,
    };
    event.assigned.get_or_insert(true);
    event.observed_at = Some(now);
    Ok(NewEvent {
        event,
        key,
        twin: twin.unwrap_or(key),
        counts_once: twin.is_some(),
        happened_at,
    })
}

pub async fn record(service: &Service, event: ActivityEvent) -> Result<RecordedActivity> {
    let (root, now) = (service.root_of(&event.scope_id).await?, service.clock.now());
    let new = prepare(event, &root, now, now)?;
    let key = new.key;
    let mut ledger = Ledger::open(&service.db, &root).await?;
    ledger.add(vec![new]).await?;
    let query = sql!("SELECT place, body FROM activities WHERE event_key = ?", &key[..]);
    let stored = ledger
        .transaction
        .optional(query, placed)
        .await?
        .ok_or_else(|| Error::internal("an event vanished"))?;
    ledger.commit().await.map(|()| stored)
}

fn placed(row: &Row) -> Result<RecordedActivity> {
    Ok(RecordedActivity {
        cursor: row.int("place")?,
        event: Some(row.message("body")?),
    })
}

pub async fn list(service: &Service, mut request: ListActivitiesRequest) -> Result<ActivityPage> {
    service.root_of(&request.scope_id).await?;
    let (limit, cursor) = (request.limit.take(), request.cursor.take());
    let page = Page::new(format!("{request:?}"), limit, cursor.as_deref())?;
    // A `current_only` event belongs to no period.
    let end = request
        .period_end
        .unwrap_or(if request.period_start.is_some() { CURRENT } else { NEVER });
    let query = sql!(
        "SELECT place, body FROM activities WHERE scope_id = ? AND place > ? AND hidden_from = ?
         AND happened_at + 0 >= ? AND happened_at + 0 < ? AND (? >> source) & 1 = 1 ORDER BY place LIMIT ?",
        &request.scope_id,
        page.after_number()?.unwrap_or(0),
        NEVER,
        request.period_start.unwrap_or(json::TIMES.start),
        end,
        windows::mask(&request.sources),
        page.fetch()
    );
    let mut found = service.db.read().await?.all(query, placed).await?;
    let next_cursor = page.finish(&mut found, |item| item.cursor);
    Ok(ActivityPage {
        items: found.into_iter().filter_map(|item| item.event).collect(),
        next_cursor,
    })
}

pub async fn purge(service: &Service, request: PurgeActivitiesRequest) -> Result<Purged> {
    service.root_of(&request.scope_id).await?;
    Ok(Purged {
        deleted_count: store::purge(&service.db, &request.scope_id, request.observed_before).await?,
    })
}
