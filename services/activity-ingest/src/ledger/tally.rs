//! Running counts of each Scope's events, in buckets of about 25 days. They spare a report from counting years of rows.

use std::collections::BTreeMap;

use powercontext_db::{Connection, sql};
use powercontext_model::Result;

use super::entry::Entry;

const WIDTH_BITS: u32 = 41;
/// Keeps times before 1970 positive, because OceanBase shifts as if numbers had no sign.
const OFFSET: i64 = 1 << 60;

pub fn bucket_of(time: i64) -> i64 {
    time.saturating_add(OFFSET) >> WIDTH_BITS
}

pub fn bucket_start(bucket: i64) -> i64 {
    (bucket << WIDTH_BITS) - OFFSET
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    scope_id: String,
    bucket: i64,
    assigned: bool,
    source: i32,
    time_basis: i32,
}

/// The changes that one transaction makes to the counts.
#[derive(Default)]
pub struct Tally(BTreeMap<Group, i64>);

impl Tally {
    pub fn add(&mut self, entry: &Entry) {
        self.change(entry, 1);
    }

    pub fn remove(&mut self, entry: &Entry) {
        self.change(entry, -1);
    }

    /// A replaced commit is not counted. It still gets a row, which says that its Scope has events in that bucket.
    fn change(&mut self, entry: &Entry, by: i64) {
        let group = Group {
            scope_id: entry.event.scope_id.clone(),
            bucket: bucket_of(entry.happened_at),
            assigned: entry.event.assigned(),
            source: entry.event.source,
            time_basis: entry.event.time_basis,
        };
        *self.0.entry(group).or_default() += if entry.replaced_at.is_some() { 0 } else { by };
    }

    /// The transaction must hold the locks of the Scopes.
    pub async fn save(self, transaction: &mut Connection) -> Result<()> {
        let update = "UPDATE activity_tallies SET total = total + ?
                      WHERE scope_id = ? AND bucket = ? AND assigned = ? AND source = ? AND time_basis = ?";
        let insert = "INSERT IGNORE INTO activity_tallies (total, scope_id, bucket, assigned, source, time_basis)
                      VALUES (?, ?, ?, ?, ?, ?)";
        for (group, by) in self.0 {
            let Group {
                scope_id,
                bucket,
                assigned,
                source,
                time_basis,
            } = group;
            let statement = |text| sql!(text, by, &scope_id, bucket, assigned, source, time_basis);
            if transaction.execute(statement(update)).await? == 0 {
                transaction.execute(statement(insert)).await?;
            }
        }
        Ok(())
    }
}
