//! The second step of a report: counting and listing the events in each Scope's window, up to its frozen cursor.
//!
//! The cost follows what is listed. Long windows are counted from tallies, and listed from the end of an index.

mod ancestry;
mod query;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use ancestry::Corrections;
use powercontext_db::sql;
use powercontext_model::Result;
use powercontext_proto::{
    ActiveScopes, ActiveScopesRequest, ActivityEvent, EventCount, ReadActivityRequest, TimeBasis, WindowContent,
    WindowContents,
};
use query::{Listed, Query, Slice};

use crate::{
    Service,
    ledger::{CURRENT, Stored, tally},
    shipped,
};

/// Up to this many rows are cheaper to read than to avoid with a statement of their own.
const FEW: i64 = 100;

pub async fn read(service: &Service, request: ReadActivityRequest) -> Result<WindowContents> {
    let mut query = Query {
        connection: service.db.read().await?,
        request: &request,
    };
    let mut windows = count(&mut query).await?;
    let corrections = corrections(&mut query).await?;
    // What the statements find, before ancestry corrects it, decides how the events are best listed.
    let (small, large) = slices_to_list(&request, &windows);
    for (index, Corrections { missed, mistaken }) in &corrections {
        let changes = missed.iter().map(|row| (row, 1));
        for (row, by) in changes.chain(mistaken.iter().map(|row| (row, -1))) {
            add_count(&mut windows[*index], count_of(&row.entry.event, by));
        }
    }
    for window in &mut windows {
        window.counts.retain(|count| count.count > 0);
    }
    let total: i64 = windows
        .iter()
        .flat_map(|window| &window.counts)
        .map(|it| it.count)
        .sum();
    if request.listed == 0 || request.list_up_to.is_some_and(|most| total > most) {
        return Ok(WindowContents { windows });
    }

    let mut listed = query.every(&small).await?;
    for slice in &large {
        let spare = corrections.get(&slice.window).map_or(0, |it| it.mistaken.len());
        listed.extend(query.newest(slice, request.listed + spare as i64).await?);
    }
    correct(&mut listed, corrections);
    listed.sort_by_key(|item| Reverse((item.happened_at, item.place)));
    let mut taken = BTreeMap::new();
    for Listed { window, event, .. } in listed {
        let taken = taken.entry((window, event.assigned())).or_insert(0);
        if *taken < request.listed {
            *taken += 1;
            windows[window].events.push(event);
        }
    }
    Ok(WindowContents { windows })
}

/// The assigned and the unassigned events of a window up to `end`, and its `current_only` ones if those are wanted.
fn slices(request: &ReadActivityRequest, index: usize, end: i64) -> Vec<Slice> {
    let mut ranges = Vec::from_iter(request.include_current.then_some(CURRENT..CURRENT + 1));
    ranges.push(request.windows[index].start..end);
    let mut slices = Vec::new();
    for times in ranges {
        slices.extend([false, true].map(|assigned| Slice {
            window: index,
            assigned,
            times: times.clone(),
        }));
    }
    slices
}

async fn count(query: &mut Query<'_>) -> Result<Vec<WindowContent>> {
    let request = query.request;
    let with_events = || request.windows.iter().enumerate().filter(|(_, it)| it.cursor > 0);
    // Tallies know nothing of authors, nor of what had been replaced by a past time.
    let long: Vec<_> = with_events()
        .filter(|(_, window)| window.cursor > FEW && query::is_open_ended(window) && request.agent_labels.is_empty())
        .map(|(index, _)| index)
        .collect();
    let mut counts = query.tallies(&long).await?;
    let tallied: HashSet<_> = counts.iter().map(|(index, _)| *index).collect();

    let mut rest = Vec::new();
    for (index, window) in with_events() {
        let end = if tallied.contains(&index) {
            tally::bucket_start(tally::bucket_of(window.start) + 1)
        } else {
            window.end
        };
        rest.extend(slices(request, index, end));
    }
    counts.extend(query.count(&rest).await?);

    let mut windows = vec![WindowContent::default(); request.windows.len()];
    for (index, count) in counts {
        add_count(&mut windows[index], count);
    }
    Ok(windows)
}

fn count_of(event: &ActivityEvent, count: i64) -> EventCount {
    EventCount {
        assigned: event.assigned(),
        source: event.source,
        time_basis: event.time_basis,
        count,
    }
}

fn add_count(window: &mut WindowContent, more: EventCount) {
    let group = |count: &EventCount| (count.assigned, count.source, count.time_basis);
    match window.counts.binary_search_by_key(&group(&more), group) {
        Ok(index) => window.counts[index].count += more.count,
        Err(index) => window.counts.insert(index, more),
    }
}

/// The slices that hold events: those to read whole, and those of which only the newest are read.
fn slices_to_list(request: &ReadActivityRequest, windows: &[WindowContent]) -> (Vec<Slice>, Vec<Slice>) {
    let (mut small, mut large) = (Vec::new(), Vec::new());
    for (index, content) in windows.iter().enumerate().filter(|(_, it)| !it.counts.is_empty()) {
        for slice in slices(request, index, request.windows[index].end) {
            let is_within = |count: &&EventCount| {
                let is_current = count.time_basis() == TimeBasis::CurrentOnly;
                count.assigned == slice.assigned && is_current == (slice.times.start == CURRENT)
            };
            let total: i64 = content.counts.iter().filter(is_within).map(|it| it.count).sum();
            if total > request.listed.max(FEW) {
                large.push(slice);
            } else if total > 0 {
                small.push(slice);
            }
        }
    }
    (small, large)
}

async fn corrections(query: &mut Query<'_>) -> Result<BTreeMap<usize, Corrections>> {
    let mut commits: BTreeMap<usize, Vec<Stored>> = BTreeMap::new();
    for (index, row) in query.recent_commits().await? {
        commits.entry(index).or_default().push(row);
    }
    let windows = &query.request.windows;
    let correct = |(index, rows): (usize, Vec<Stored>)| (index, ancestry::corrections(&windows[index], &rows));
    Ok(commits.into_iter().map(correct).collect())
}

fn correct(listed: &mut Vec<Listed>, corrections: BTreeMap<usize, Corrections>) {
    let mut mistaken = HashSet::new();
    for (window, corrections) in corrections {
        mistaken.extend(corrections.mistaken.iter().map(|row| (window, row.place)));
        listed.extend(corrections.missed.into_iter().map(|row| Listed {
            window,
            happened_at: row.entry.happened_at,
            place: row.place,
            event: row.entry.event,
        }));
    }
    listed.retain(|item| !mistaken.contains(&(item.window, item.place)));
}

/// The Scopes that have an event or a shipped commit in the period. Only those that the tallies name are looked at.
pub async fn active_scopes(service: &Service, request: ActiveScopesRequest) -> Result<ActiveScopes> {
    let query = sql!(
        "SELECT DISTINCT c.scope_id FROM (
             SELECT DISTINCT scope_id, assigned FROM activity_tallies WHERE bucket >= ? AND bucket <= ?
         ) c WHERE EXISTS (
             SELECT /*+ NO_UNNEST INDEX(t activities_in_order) */ 1 FROM activities t
             WHERE t.scope_id = c.scope_id AND t.assigned = c.assigned AND t.happened_at >= ? AND t.happened_at < ?
         )",
        tally::bucket_of(request.start),
        tally::bucket_of(request.end),
        request.start,
        request.end
    );
    let mut connection = service.db.read().await?;
    let mut scope_ids = connection.all(query, |row| row.text("scope_id")).await?;
    scope_ids.extend(shipped::owners(&mut connection, request.start..request.end).await?);
    scope_ids.sort();
    scope_ids.dedup();
    Ok(ActiveScopes { scope_ids })
}
