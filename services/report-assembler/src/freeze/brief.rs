//! Which Scopes a brief is about. No I/O.

use std::collections::{BTreeMap, HashSet};

use powercontext_proto::{Presence, ScopeSelection, Standing, StandingCount, StandingDetails};

use crate::{
    changes,
    filters::OPEN,
    frozen::{Frozen, Row, assigned},
    read::NEWEST,
};

/// Far more than a brief has lines for.
const MOST_OF_A_STANDING: usize = 200;

/// Keeps the Scopes that get a line, those of the newest shipped commits, and those that name the projects.
pub fn keep_what_is_told(frozen: &mut Frozen, selection: &ScopeSelection) {
    let mut groups: BTreeMap<Standing, Vec<&Row>> = BTreeMap::new();
    let mut kept: HashSet<String> = selection.root_scope_id.iter().cloned().collect();
    for row in &frozen.rows {
        if let Some(standing) = listed_as(row) {
            groups.entry(standing).or_default().push(row);
        }
    }
    let mut left_out = Vec::new();
    for (standing, mut rows) in groups {
        rows.sort_by_key(|row| row.standing().and_then(|own| own.since));
        if standing == Standing::Done {
            rows.reverse();
        }
        if rows.len() > MOST_OF_A_STANDING {
            let count = rows.drain(MOST_OF_A_STANDING..).len() as i64;
            left_out.push(StandingCount {
                standing: standing.into(),
                count,
            });
        }
        kept.extend(rows.into_iter().map(|row| row.entry.scope_id.clone()));
    }
    for commit in frozen.shipped.commits.iter().take(NEWEST as usize) {
        kept.insert(commit.scope_id.as_ref().unwrap_or(&commit.repository_scope_id).clone());
    }
    let rows = frozen.rows.iter().filter(|row| kept.contains(&row.entry.scope_id));
    let roots: Vec<_> = rows.map(|row| row.entry.root_scope_id.clone()).collect();
    kept.extend(roots);

    let totals = frozen
        .envelope
        .period
        .as_ref()
        .map(|period| changes::totals_to_freeze(frozen, period));
    frozen.rows.retain(|row| kept.contains(&row.entry.scope_id));
    let at_a_boundary = frozen.rows.iter().filter(|row| !row.is_between_boundaries()).count() as i64;
    let envelope = &mut frozen.envelope;
    envelope.totals = totals;
    envelope.left_out = left_out;
    envelope.total_included_scopes = at_a_boundary;
    envelope.catalog_matched_scopes = at_a_boundary;
    envelope.archived_scopes = 0;
    envelope.partly_counted = true;
}

/// The standing under which a brief lists a Scope, if it does. Work that was archived unfinished goes with what is done.
fn listed_as(row: &Row) -> Option<Standing> {
    let standing = row.standing().map(StandingDetails::standing);
    let period = row.entry.period.as_ref();
    let was_archived_already = period.is_none_or(|period| period.baseline_presence() == Presence::Archived);
    match (standing, row.presence()) {
        (Some(Standing::Done), _) => period.filter(|own| own.new_revision_count > 0).map(|_| Standing::Done),
        (Some(standing), Presence::Selected) if OPEN.contains(&standing) => Some(standing),
        (Some(standing), Presence::Archived) if OPEN.contains(&standing) && !was_archived_already => {
            Some(Standing::Done)
        }
        (_, Presence::Selected) if assigned(&row.events.counts) > 0 => Some(Standing::InProgress),
        _ => None,
    }
}
