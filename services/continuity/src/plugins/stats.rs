//! What Scopes hold, in the shape of the original's `/v1/stats`.

use std::collections::{BTreeMap, HashMap};

use jiff::{Timestamp, ToSpan, tz::TimeZone};
use powercontext_db::{Connection, Row, keys, sql};
use powercontext_model::{Error, Result};
use powercontext_proto::{
    Candidate, CandidateStatus, HANDOFF, Named, ResolveCatalogRequest, ScopeStats, Stats, StatsPeriod, StatsRequest,
};
use powercontext_rpc::call;
use serde_json::{Value, json};

use crate::{Service, artifacts::content, heads};

pub async fn get(service: &Service, request: StatsRequest) -> Result<Stats> {
    let resolve = ResolveCatalogRequest {
        selection: request.selection.clone(),
        include_archived: true,
        ..Default::default()
    };
    let entries = call!(service.catalog, resolve_catalog(resolve)).await?.entries;
    let scope_ids: Vec<_> = entries
        .into_iter()
        .filter_map(|entry| Some(entry.scope?.scope_id))
        .collect();
    let mut inventories = read(&mut service.db.for_reports().read().await?, &scope_ids).await?;

    let as_of = service.clock.now();
    let period = period(request.period.map_or(StatsPeriod::Month, |_| request.period()), as_of)?;
    let (usage, recall, recurrence) = unmetered(&period);
    let (mut total, mut by_scope) = (Inventory::default(), Vec::new());
    for scope_id in &scope_ids {
        let inventory = inventories.remove(scope_id).unwrap_or_default();
        by_scope.push(ScopeStats {
            scope_id: scope_id.clone(),
            inventory: inventory.as_json(),
            usage: usage.clone(),
            recall: recall.clone(),
            recurrence: recurrence.clone(),
        });
        total.add(inventory);
    }
    Ok(Stats {
        selection: request.selection,
        scope_ids,
        as_of,
        inventory: total.as_json(),
        usage,
        recall,
        by_scope,
    })
}

#[derive(Default)]
struct Inventory {
    sources: i64,
    /// By family.
    artifacts: BTreeMap<String, i64>,
    /// By the number of their status.
    candidates: BTreeMap<i64, i64>,
    /// By their kind, and whether they are active.
    notes: BTreeMap<(String, bool), i64>,
}

async fn read(connection: &mut Connection, scope_ids: &[String]) -> Result<HashMap<String, Inventory>> {
    let mut all = HashMap::<_, Inventory>::new();
    for head in heads::of_scopes(connection, scope_ids).await? {
        let inventory = all.entry(head.mark.scope_id).or_default();
        inventory.sources = head.source_count;
        if head.mark.revision > 0 {
            inventory.artifacts.insert(HANDOFF.into(), 1);
        }
    }
    let query = sql!(
        "SELECT /*+ ORDERED USE_NL(t) */ h.scope_id, h.family, h.searchable, t.body FROM artifact_heads h
         CROSS JOIN revisions t
         ON t.scope_id = h.scope_id AND t.family = h.family AND t.artifact_id = h.artifact_id AND t.revision = h.revision
         WHERE h.scope_id IN (?)",
        keys(scope_ids)
    );
    let visit = |row: &Row| {
        let (inventory, family) = (all.entry(row.text("scope_id")?).or_default(), row.text("family")?);
        if family == content::MEMORY {
            let kind = content::memory_kind(&row.message("body")?)?;
            *inventory.notes.entry((kind, row.flag("searchable")?)).or_default() += 1;
        }
        *inventory.artifacts.entry(family).or_default() += 1;
        Ok(())
    };
    connection.each(query, visit).await?;
    let query = sql!(
        "SELECT scope_id, status FROM candidates WHERE scope_id IN (?)",
        keys(scope_ids)
    );
    let visit = |row: &Row| {
        let inventory = all.entry(row.text("scope_id")?).or_default();
        *inventory.candidates.entry(row.int("status")?).or_default() += 1;
        Ok(())
    };
    connection.each(query, visit).await?;
    Ok(all)
}

impl Inventory {
    fn add(&mut self, other: Self) {
        fn merge<K: Ord>(sums: &mut BTreeMap<K, i64>, counts: BTreeMap<K, i64>) {
            for (key, count) in counts {
                *sums.entry(key).or_default() += count;
            }
        }
        self.sources += other.sources;
        merge(&mut self.artifacts, other.artifacts);
        merge(&mut self.candidates, other.candidates);
        merge(&mut self.notes, other.notes);
    }

    fn as_json(&self) -> String {
        let families = self
            .artifacts
            .iter()
            .map(|(family, total)| json!({"family": family, "total": total}));
        let inventory = json!({
            "sources": {"total": self.sources, "memory_processed": self.sources, "memory_pending": 0},
            "artifacts": {"total": self.artifacts.values().sum::<i64>(), "by_family": families.collect::<Value>()},
            "candidates": self.candidates_json(),
            "memory": {"entries": self.notes_json()},
        });
        inventory.to_string()
    }

    fn candidates_json(&self) -> Value {
        let mut counts = json!({"total": self.candidates.values().sum::<i64>()});
        for status in [
            CandidateStatus::Pending,
            CandidateStatus::Approved,
            CandidateStatus::Rejected,
        ] {
            counts[status.name()] = json!(self.candidates.get(&(status as i64)).unwrap_or(&0));
        }
        let mut family = counts.clone();
        family["family"] = Candidate::FAMILY.into();
        counts["by_family"] = if self.candidates.is_empty() {
            json!([])
        } else {
            json!([family])
        };
        counts
    }

    fn notes_json(&self) -> Value {
        let counts = |notes: &[(&(String, bool), &i64)]| {
            let total: i64 = notes.iter().map(|(_, count)| **count).sum();
            let active: i64 = notes
                .iter()
                .filter(|((_, is_active), _)| *is_active)
                .map(|(_, count)| **count)
                .sum();
            json!({"total": total, "active": active, "inactive": total - active})
        };
        let notes: Vec<_> = self.notes.iter().collect();
        let by_kind = notes.chunk_by(|((a, _), _), ((b, _), _)| a == b).map(|of_kind| {
            let ((kind, _), _) = of_kind[0];
            let mut entry = counts(of_kind);
            entry["kind"] = json!(kind);
            entry
        });
        let mut all = counts(&notes);
        all["by_kind"] = by_kind.collect();
        all
    }
}

fn period(preset: StatsPeriod, now: i64) -> Result<Value> {
    let earlier_days = match preset {
        StatsPeriod::Today => 0,
        StatsPeriod::Week => 6,
        StatsPeriod::Month | StatsPeriod::Unspecified => 29,
    };
    let today = Timestamp::from_microsecond(now)
        .map_err(Error::internal)?
        .to_zoned_datetime(TimeZone::UTC)
        .date();
    let (start, end) = (today.saturating_sub(earlier_days.days()).to_string(), today.to_string());
    Ok(json!({"preset": preset.name(), "start_date": start, "end_date": end, "timezone": "UTC"}))
}

/// Usage, recall and recurrence. The original's client requires them, and this server records none of them.
fn unmetered(period: &Value) -> (String, String, String) {
    let model = json!({"requests": 0, "input_tokens": null, "output_tokens": null});
    let usage =
        json!({"period": period, "totals": {"generation": model, "embedding": model}, "by_purpose": [], "daily": []});
    let recall = json!({
        "period": period,
        "estimator": null,
        "totals": {
            "preparations": 0, "ready_preparations": 0, "comparable_preparations": 0,
            "baseline_tokens": 0, "recalled_tokens": 0, "token_reduction": 0,
        },
        "daily": [],
    });
    let recurrence = json!({
        "selected": 0, "recurred": 0, "avoided": 0, "unknown": 0,
        "unlinked_handoff_citations": 0, "needing_review": 0, "top_revisions": [],
    });
    (usage.to_string(), recall.to_string(), recurrence.to_string())
}
