//! Sightings of Handoff revisions, and what they prove about a Scope's head at a past time.
//!
//! They matter for revisions that have no stamp. All that is known of one is that it was made after it was last seen to
//! be absent, and no later than it was first seen.

use std::collections::BTreeMap;

use powercontext_db::{Connection, Row, rows, sql, table};
use powercontext_model::Result;
use powercontext_proto::{
    ActivityEvent, ActivitySource, Empty, Observation, ObservedHead, ObservedSpan, ScopeHead, Sighting, Sightings,
    TimeBasis, Violation,
};

use crate::Service;

const LISTED: usize = 20;

pub async fn record(service: &Service, Sightings { sightings }: Sightings) -> Result<Empty> {
    let mut transaction = service.db.write().await?;
    insert(&mut transaction, &sightings).await?;
    transaction.commit().await?;
    Ok(Empty {})
}

/// Only the first sighting of a revision on each basis is kept.
pub async fn insert(transaction: &mut Connection, sightings: &[Sighting]) -> Result<()> {
    let values = sightings.iter().filter_map(|sighting| {
        let observation = sighting.observation?;
        Some([
            (&sighting.scope_id).into(),
            observation.revision.into(),
            observation.time_basis.into(),
            observation.observed_at.into(),
            sighting.absent_at.into(),
        ])
    });
    let insert = sql!(
        "INSERT IGNORE INTO observations (scope_id, revision, time_basis, observed_at, absent_at) VALUES ?",
        rows(values)
    );
    transaction.execute(insert).await?;
    Ok(())
}

/// The sighting that a host reports with an event of the source `handoff_observation`.
pub fn sighting_in(event: &ActivityEvent) -> Result<Option<Sighting>, Violation> {
    if event.source() != ActivitySource::HandoffObservation {
        return Ok(None);
    }
    let handoff = event
        .source_ref
        .as_ref()
        .filter(|reference| reference.kind == "handoff");
    let revision = handoff.and_then(|reference| reference.external_id.parse::<i64>().ok());
    let Some(revision) = revision.filter(|revision| *revision >= 1) else {
        let rule = "must have the kind handoff, and the revision's number as its external_id, in a handoff_observation";
        return Err(Violation::new("source_ref", rule));
    };
    if event.time_basis() != TimeBasis::HostObserved {
        let rule = "must be host_observed in a handoff_observation";
        return Err(Violation::new("time_basis", rule));
    }
    let observed_at = event.occurred_at.unwrap_or(event.observed_at());
    Ok(Some(Sighting {
        scope_id: event.scope_id.clone(),
        observation: Some(Observation {
            revision,
            observed_at,
            time_basis: event.time_basis,
        }),
        absent_at: observed_at,
    }))
}

/// One Scope's sightings by revision, each with the time at which that revision was last known to be absent.
#[derive(Clone, Default)]
pub struct Seen(BTreeMap<i64, (Observation, i64)>);

impl Seen {
    /// The host saw the commit itself, so its word outranks a sweep's.
    fn add(&mut self, observation: Observation, absent_at: i64) {
        if observation.time_basis() == TimeBasis::HostObserved || !self.0.contains_key(&observation.revision) {
            self.0.insert(observation.revision, (observation, absent_at));
        }
    }

    pub fn of(&self, revision: i64) -> Option<Observation> {
        self.0.get(&revision).map(|(observation, _)| *observation)
    }

    fn highest_before(&self, time: i64) -> i64 {
        self.0
            .iter()
            .rev()
            .find(|(_, (observation, _))| observation.observed_at < time)
            .map_or(0, |(revision, _)| *revision)
    }

    pub fn head_at(&self, time: i64, head: i64) -> ObservedHead {
        let revision = self.highest_before(time);
        let next_is_later = self
            .0
            .get(&(revision + 1))
            .is_some_and(|(_, absent_at)| *absent_at >= time);
        ObservedHead {
            revision,
            certain: revision == head || next_is_later,
            observation: self.of(revision),
        }
    }

    /// Revisions are made in order, so all from the first one known to be late enough to the last one known to be
    /// early enough lie between.
    pub fn span(&self, start: i64, end: i64) -> ObservedSpan {
        let last = self.highest_before(end);
        let Some((&first, _)) = self
            .0
            .range(..=last)
            .find(|(_, (_, absent_at))| *absent_at >= start && *absent_at != 0)
        else {
            return ObservedSpan::default();
        };
        let observations = self
            .0
            .range(first..=last)
            .rev()
            .take(LISTED)
            .map(|(_, (observation, _))| *observation)
            .collect();
        ObservedSpan {
            count: last - first + 1,
            observations,
        }
    }
}

/// The sightings of each head and, given a time, of every revision back to the last one seen before it.
pub async fn read(connection: &mut Connection, heads: &[ScopeHead], since: Option<i64>) -> Result<Vec<Seen>> {
    let ranges = |lows: &[i64]| {
        let with_handoff = heads
            .iter()
            .zip(lows)
            .zip(0i64..)
            .filter(|((head, _), _)| head.revision > 0);
        table(
            with_handoff
                .map(|((head, low), n)| [n.into(), (&head.scope_id).into(), (*low).into(), head.revision.into()]),
        )
    };
    let mut lows: Vec<_> = heads
        .iter()
        .map(|head| if since.is_some() { 0 } else { head.revision })
        .collect();
    if let Some(since) = since {
        let query = sql!(
            "WITH w (n, scope_id, low, high) AS (?) SELECT /*+ ORDERED USE_NL(t) */ w.n, MAX(t.revision) AS revision FROM w
             CROSS JOIN observations t ON t.scope_id = w.scope_id AND t.revision <= w.high WHERE t.observed_at < ? GROUP BY w.n",
            ranges(&lows),
            since
        );
        for (n, revision) in connection
            .all(query, |row| Ok((row.index("n")?, row.int("revision")?)))
            .await?
        {
            // A host's sighting of this revision may be later than the sweep's and outrank it. The revision before
            // it was then the head at `since`, so that one is read too.
            lows[n] = revision - 1;
        }
    }
    let query = sql!(
        "WITH w (n, scope_id, low, high) AS (?)
         SELECT /*+ ORDERED USE_NL(t) */ w.n, t.revision, t.time_basis, t.observed_at, t.absent_at FROM w
         CROSS JOIN observations t ON t.scope_id = w.scope_id AND t.revision >= w.low AND t.revision <= w.high",
        ranges(&lows)
    );
    let mut seen = vec![Seen::default(); heads.len()];
    let add = |row: &Row| {
        let observation = Observation {
            revision: row.int("revision")?,
            time_basis: row.int("time_basis")? as i32,
            observed_at: row.int("observed_at")?,
        };
        seen[row.index("n")?].add(observation, row.int("absent_at")?);
        Ok(())
    };
    connection.each(query, add).await?;
    Ok(seen)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Revision 1 was imported and swept at 10, revision 2 seen by its host at 20, and revision 3 swept at 40 after a
    /// sweep at 30 had not found it.
    fn history() -> Seen {
        let mut seen = Seen::default();
        let sightings = [
            (1, TimeBasis::FirstSeen, 10, 0),
            (2, TimeBasis::HostObserved, 20, 20),
            (2, TimeBasis::FirstSeen, 30, 10),
            (3, TimeBasis::FirstSeen, 40, 30),
        ];
        for (revision, basis, observed_at, absent_at) in sightings {
            seen.add(
                Observation {
                    revision,
                    observed_at,
                    time_basis: basis.into(),
                },
                absent_at,
            );
        }
        seen
    }

    #[test]
    fn a_boundary_is_certain_only_if_the_next_revision_is_known_to_be_later() {
        let at = |time| {
            Some(history().head_at(time, 3))
                .filter(|head| head.certain)
                .map(|head| head.revision)
        };
        assert_eq!(
            [5, 15, 20, 25, 30, 35, 45].map(at),
            [None, Some(1), Some(1), Some(2), Some(2), None, Some(3)]
        );
    }

    #[test]
    fn a_span_counts_only_revisions_known_to_lie_within_it() {
        let count = |(start, end)| history().span(start, end).count;
        assert_eq!(
            [(1, 50), (1, 35), (25, 50), (35, 50), (1, 20)].map(count),
            [2, 1, 1, 0, 0]
        );
    }
}
