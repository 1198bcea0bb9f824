//! Keeping the search index up with the Scopes whose heads have changed.
//!
//! Each series is read again from its last indexed record. If that is not what it was, the Scope has been restored or
//! redacted, and the series is indexed anew.

use std::time::{Duration, Instant};

use powercontext_model::{Result, terms};
use powercontext_proto::{Mark, RecordKey, RecordKeys, RecordRun, RecordText, Series};
use powercontext_rpc::{blocking, call};

use super::store::{self, Entry, IndexedScope, LastRecord, Update};
use crate::{
    Service,
    follow::{Follower, Pass},
};

/// What each search waits for. Its overlap is short, so that a burst of writes does not slow the searches after it.
pub const PROMPT: Follower = Follower {
    name: "search",
    overlap: 2_000_000,
    page_size: 500,
};
/// Finds the writes that took longer than that to commit.
pub const THOROUGH: Follower = Follower {
    name: "search-thorough",
    overlap: 60_000_000,
    ..PROMPT
};

const SERIES: [Series; 3] = [Series::Revisions, Series::WorkRecords, Series::Changes];

/// Returns whether the index has caught up within the budget.
pub async fn catch_up(service: &Service, follower: Follower, budget: Duration) -> Result<bool> {
    let began = Instant::now();
    let mut pass = Pass::begin(service, follower).await?;
    while let Some(heads) = pass.next_page().await? {
        let marks: Vec<_> = heads.iter().filter_map(|head| head.mark.as_ref()).collect();
        loop {
            if began.elapsed() > budget {
                return Ok(false);
            }
            if step(service, &marks).await? {
                break;
            }
        }
    }
    Ok(true)
}

/// Indexes some of what these Scopes have gained, and returns whether that was all of it.
async fn step(service: &Service, marks: &[&Mark]) -> Result<bool> {
    let save_count = store::save_count(&service.db).await?;
    let mut indexed = store::scopes(&service.db, marks.iter().map(|mark| &mark.scope_id).collect()).await?;
    let mut stale = Vec::new();
    for mark in marks {
        let scope = indexed.remove(&mark.scope_id).unwrap_or_default();
        if scope.nonce != mark.nonce {
            stale.push(((*mark).clone(), scope));
        }
    }
    let stale_count = stale.len();
    if stale_count == 0 {
        return Ok(true);
    }
    let update = read(service, stale).await?;
    let done_count = update.scopes.iter().filter(|(_, scope)| scope.nonce.is_some()).count();
    Ok(store::save(&service.db, save_count, update).await? && done_count == stale_count)
}

/// Takes the first Scopes further. One that is done gets its head's nonce.
async fn read(service: &Service, stale: Vec<(Mark, IndexedScope)>) -> Result<Update> {
    let mut keys = Vec::new();
    for (mark, scope) in &stale {
        keys.extend(SERIES.map(|series| RecordKey {
            scope_id: mark.scope_id.clone(),
            series: series.into(),
            number: scope.last_records.get(&series.into()).map_or(1, |last| last.number),
        }));
    }
    let runs = service
        .guarded(call!(service.continuity, read_record_runs(RecordKeys { keys })))
        .await?
        .runs;
    blocking(move || {
        let (mut update, mut runs) = (Update::default(), runs.into_iter());
        for (mark, mut scope) in stale {
            if runs.len() == 0 {
                break;
            }
            let mut is_done = true;
            for series in SERIES {
                is_done &= runs
                    .next()
                    .is_some_and(|run| take_in(&mut update, &mark, &mut scope, series, run));
            }
            scope.nonce = if is_done { mark.nonce } else { None };
            update.scopes.push((mark.scope_id, scope));
        }
        Ok(update)
    })
    .await
}

/// Returns whether the series is then indexed to its end.
fn take_in(update: &mut Update, mark: &Mark, scope: &mut IndexedScope, series: Series, run: RecordRun) -> bool {
    let mut records = run.records.into_iter();
    let mut first_number = 1;
    if let Some(last) = scope.last_records.get(&series.into()) {
        if records.next().is_none_or(|record| record.version != last.version) {
            scope.last_records.remove(&series.into());
            update.dropped.push((mark.scope_id.clone(), series));
            return false;
        }
        first_number = last.number + 1;
    }
    for (
        number,
        RecordText {
            text,
            version,
            recorded_at,
        },
    ) in (first_number..).zip(records)
    {
        scope.last_records.insert(series.into(), LastRecord { number, version });
        let mut terms = terms::of_text(&text);
        terms.sort();
        terms.dedup();
        if !terms.is_empty() {
            let key = RecordKey {
                scope_id: mark.scope_id.clone(),
                series: series.into(),
                number,
            };
            update.entries.push(Entry {
                key,
                recorded_at,
                terms,
            });
        }
    }
    !run.has_more
}
