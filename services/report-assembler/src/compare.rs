//! Comparing two exact selections of the same Scopes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use powercontext_model::{Error, Result, text::name_key};
use powercontext_proto::{
    ActivityEvent, Among, Changes, CompareRequest, Comparison, Document, ExactSelection, Named, Presence,
    ReadActivityRequest, ResolveCatalogRequest, ScopeChange, Window, WindowContent, json::TIMES,
};
use powercontext_rpc::{blocking, call};

use crate::{
    Service,
    canonical::Canonical,
    changes::{self, Fields, Side},
    document::{self, Format, Output},
    filters,
    freeze::replay,
    frozen::{Extras, Frozen, Row, timed, total},
    markdown,
    read::{self, Events, NEWEST},
    status,
};

pub async fn document(service: &Service, request: CompareRequest) -> Result<Document> {
    let format = Format::parse(request.format.as_deref())?;
    let locale = document::requested_locale(request.locale.as_deref())?;
    let permit = service.permit().await?;
    let (baseline, end) = (request.baseline.unwrap_or_default(), request.end.unwrap_or_default());
    let baseline_selection_digest = Canonical::of(&baseline, 0)?.digest;
    let selection_digest = Canonical::of(&end, 0)?.digest;
    let start = open(service, "baseline", baseline).await?;
    let mut end = open(service, "end", end).await?;
    check_same_scopes(&start.envelope, &end.envelope)?;
    check_order(&start, &end)?;
    let archived = archived_between(service, &start, &end).await?;
    let counts: HashMap<_, _> = start
        .rows
        .iter()
        .map(|row| (&row.entry.scope_id, row.entry.work_record_count))
        .collect();
    let new_records = |row: &Row| row.entry.work_record_count - counts.get(&row.entry.scope_id).unwrap_or(&0);
    end.read_work_records(service, new_records).await?;
    let new_events = events_between(service, &start, &end).await?;

    let locale = locale.unwrap_or_else(|| document::own_locale(&end));
    let output = Output {
        format,
        locale,
        download: request.download.then(|| "comparison".into()),
        selection_digest: selection_digest.clone(),
        scopes: end.rows.len(),
    };
    blocking(move || {
        let _permit = permit;
        let summary = |frozen: &Frozen| Some(status::counts(frozen.rows.iter().map(status::work)));
        let purged: BTreeSet<_> = start.purged().chain(end.purged()).cloned().collect();
        let comparison = Comparison {
            schema: Comparison::SCHEMA.into(),
            trust: Comparison::TRUST.into(),
            locale: locale.tag().into(),
            format: format.name().into(),
            baseline_selection_digest,
            selection_digest,
            baseline_summary: summary(&start),
            end_summary: summary(&end),
            changes: Some(differences(&start.rows, &end.rows, &archived, new_events)),
            purged_activity_scope_ids: purged.into_iter().collect(),
            report_digest: String::new(),
        };
        let rows: Vec<_> = start.rows.iter().chain(&end.rows).collect();
        output.write(&comparison, |digest| {
            markdown::comparison(&comparison, &rows, locale, digest)
        })
    })
    .await
}

async fn open(service: &Service, field: &str, envelope: ExactSelection) -> Result<Frozen> {
    replay::check_is_whole(field, &envelope)?;
    let mut frozen = replay::thaw(service, field, envelope).await?;
    frozen.read_handoffs(service, Extras::default()).await?;
    frozen.read_activity(service, Events::Counted).await?;
    Ok(frozen)
}

/// Two reports that ask different questions would differ in ways that never happened.
fn check_same_scopes(baseline: &ExactSelection, end: &ExactSelection) -> Result<()> {
    let [before, after] = [baseline, end].map(|envelope| envelope.selection.clone().unwrap_or_default());
    // Two lists of Scopes are comparable if they have one in common.
    if before != after
        && !before
            .scope_ids
            .iter()
            .any(|id| after.scope_ids.binary_search(id).is_ok())
    {
        return Err(Error::invalid(
            "end",
            "selects another project or other Scopes than the baseline does",
        ));
    }
    if baseline.filters != end.filters {
        return Err(Error::invalid("end", "has other filters than the baseline has"));
    }
    Ok(())
}

fn wrong_order() -> Error {
    Error::invalid("end", "is older than the baseline; give the two in the other order")
}

/// Nothing in a Scope ever goes back.
fn check_order(start: &Frozen, end: &Frozen) -> Result<()> {
    let periods = start.envelope.period.as_ref().zip(end.envelope.period.as_ref());
    if periods.is_some_and(|(first, second)| second.end <= first.start) {
        return Err(wrong_order());
    }
    // A period's cursor tells when its report was made, and not what time it shows.
    let are_current = start.envelope.period.is_none() && end.envelope.period.is_none();
    for before in &start.rows {
        let Some(after) = end.row(&before.entry.scope_id) else {
            continue;
        };
        if after.entry.catalog_revision < before.entry.catalog_revision
            || after.entry.work_record_count < before.entry.work_record_count
            || (after.revision() < before.revision() && !after.end_is_unknown())
            || (after.entry.activity_cursor < before.entry.activity_cursor && are_current)
        {
            return Err(wrong_order());
        }
    }
    Ok(())
}

/// Of the Scopes that only the baseline has, those that left by being archived. An envelope only counts the archived
/// Scopes that it leaves out, so today's catalog is asked which they are.
async fn archived_between(service: &Service, start: &Frozen, end: &Frozen) -> Result<HashSet<String>> {
    let is_gone = |row: &&Row| row.presence() == Presence::Selected && end.row(&row.entry.scope_id).is_none();
    let scope_ids: Vec<_> = start
        .rows
        .iter()
        .filter(is_gone)
        .map(|row| row.entry.scope_id.clone())
        .collect();
    if scope_ids.is_empty() {
        return Ok(HashSet::new());
    }
    let request = ResolveCatalogRequest {
        selection: start.envelope.selection.clone(),
        include_archived: true,
        as_of: None,
        among: Some(Among {
            scope_ids,
            counts_the_rest: false,
        }),
    };
    let envelope = &end.envelope;
    let can_be_archived = envelope.archived_scopes > 0 || envelope.partly_counted;
    let keeps_every_scope =
        !can_be_archived && start.envelope.selection == envelope.selection && !filters::concern_work(&end.filters());
    let mut archived = HashSet::new();
    for today in call!(service.catalog, resolve_catalog(request))
        .await?
        .entries
        .into_iter()
        .map(Row::from)
    {
        let Some(before) = start.row(&today.entry.scope_id).filter(is_gone) else {
            continue;
        };
        if today.entry.archived && can_be_archived {
            archived.insert(today.entry.scope_id);
        } else if keeps_every_scope
            && is_newer_than_all(before, end)
            && today.entry.catalog_revision == before.entry.catalog_revision
        {
            // It has not left, so it is missing because it had not been made yet.
            return Err(wrong_order());
        }
    }
    Ok(archived)
}

fn is_newer_than_all(row: &Row, other: &Frozen) -> bool {
    other
        .rows
        .iter()
        .all(|own| own.entry.catalog_revision < row.entry.catalog_revision)
}

/// For each of the end's rows: how many events it has gained, and the newest of them.
async fn events_between(service: &Service, start: &Frozen, end: &Frozen) -> Result<Vec<(i64, Vec<ActivityEvent>)>> {
    let cursor_before = |row: &Row| {
        start
            .row(&row.entry.scope_id)
            .map_or(0, |before| before.entry.activity_cursor)
    };
    let until = |frozen: &Frozen| frozen.envelope.period.as_ref().map_or(TIMES.end, |period| period.end);
    let request = |side: &Frozen, cursor: &dyn Fn(&Row) -> i64| ReadActivityRequest {
        listed: NEWEST,
        ..end.activity_request(|row| {
            let has_moved = cursor_before(row) != row.entry.activity_cursor || until(start) != until(end);
            has_moved.then(|| Window {
                cursor: cursor(row),
                ..read::window(row, TIMES.start..until(side))
            })
        })
    };
    let (before, after) = (
        request(start, &cursor_before),
        request(end, &|row| row.entry.activity_cursor),
    );
    let (before, after) = tokio::try_join!(read::activity(service, before), read::activity(service, after))?;
    let gained = |(before, mut after): (WindowContent, WindowContent)| {
        let count = (total(timed(&after.counts)) - total(timed(&before.counts))).max(0);
        after
            .events
            .retain(|event| before.events.iter().all(|known| known.event_id != event.event_id));
        after.events.truncate(count.min(NEWEST) as usize);
        (count, after.events)
    };
    Ok(before.into_iter().zip(after).map(gained).collect())
}

fn differences(
    start: &[Row],
    end: &[Row],
    archived: &HashSet<String>,
    events: Vec<(i64, Vec<ActivityEvent>)>,
) -> Changes {
    let mut all = BTreeMap::new();
    let earlier: HashMap<_, _> = start.iter().map(|row| (&row.entry.scope_id, row)).collect();
    for (row, (new_activity_count, new_activities)) in end.iter().zip(events) {
        let scope_id = &row.entry.scope_id;
        let mut change = match earlier.get(scope_id) {
            Some(before) => changed(before, row),
            None => changes::between(scope_id, Side::ABSENT, Side::end(row)),
        };
        change.work_records = row.work_records.clone();
        all.insert(
            scope_id,
            ScopeChange {
                new_activity_count,
                new_activities,
                ..change
            },
        );
    }
    for (scope_id, row) in earlier {
        all.entry(scope_id).or_insert_with(|| {
            let before = Side::end(row);
            // An archived Scope has kept its Handoff, and one that an earlier period left archived is no news.
            let after = match before.presence {
                Presence::Archived => before,
                _ if archived.contains(scope_id) => Side {
                    presence: Presence::Archived,
                    ..before
                },
                _ => Side::ABSENT,
            };
            changes::between(scope_id, before, after)
        });
    }
    let mut all: Vec<_> = all.into_values().collect();
    // New Handoffs come first, then titles decide.
    all.sort_by_cached_key(|change| {
        let scope = change.end_scope.as_ref().or(change.baseline_scope.as_ref());
        (
            change.new_revision_count == 0,
            scope.map(|scope| name_key(&scope.title)),
        )
    });
    changes::collect(all.into_iter())
}

/// A Scope that both sides have.
fn changed(before: &Row, after: &Row) -> ScopeChange {
    let mut change = changes::between(&after.entry.scope_id, Side::end(before), Side::end(after));
    if !change.comparable {
        return change;
    }
    change.new_revision_count = after.revision() - before.revision();
    let rows = [before, after];
    let mut fields = Fields(change.fields);
    fields.value("standing", rows, |row| Some(row.standing()?.standing().name()));
    fields.value("waiting_on", rows, |row| row.standing()?.waiting_on.as_deref());
    fields.value("receiver", rows, |row| {
        row.standing()?
            .holder
            .as_ref()
            .or(row.view.receipt.as_ref())?
            .answerer()
    });
    fields.value("outcome", rows, |row| row.outcome()?.status.as_deref());
    fields.value("transfer_state", rows, |row| Some(row.view.transfer_state().name()));
    fields.value("outcome_state", rows, |row| Some(row.view.outcome_state().name()));
    ScopeChange {
        fields: fields.0,
        ..change
    }
}
