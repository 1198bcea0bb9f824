//! Adding up what Scopes hold.

use crate::{
    ArtifactCounts, Counts, Ratio, ResolveSelectionRequest, Scope, ScopeIds, ScopeSelection, ScopeStatistics,
    Statistics, StatisticsRequest, WorkCounts,
};

impl From<StatisticsRequest> for ResolveSelectionRequest {
    fn from(request: StatisticsRequest) -> Self {
        Self {
            selection: Some(request.selection.unwrap_or_else(ScopeSelection::all)),
            include_archived: request.include_archived,
        }
    }
}

impl From<&[Scope]> for ScopeIds {
    fn from(scopes: &[Scope]) -> Self {
        Self {
            scope_ids: scopes.iter().map(|scope| scope.scope_id.clone()).collect(),
        }
    }
}

impl Statistics {
    /// `counts` are in the order of `scopes`.
    pub fn new(selection: Option<ScopeSelection>, scopes: Vec<Scope>, counts: &[Counts], as_of: i64) -> Self {
        // Adding to nothing turns the parts that a Scope lacks into zeros.
        let zero = add(Counts::default(), &Counts::default());
        let one = |(scope, counts): (Scope, &Counts)| ScopeStatistics {
            scope_id: scope.scope_id,
            title: scope.title,
            counts: Some(add(zero, counts)),
        };
        Self {
            selection,
            scope_ids: ScopeIds::from(&scopes[..]).scope_ids,
            as_of,
            totals: Some(counts.iter().fold(zero, add)),
            by_scope: scopes.into_iter().zip(counts).map(one).collect(),
        }
    }
}

fn add(a: Counts, b: &Counts) -> Counts {
    macro_rules! sum {
        ($part:ident: $type:ident { $($field:ident),* }) => {
            Some($type { $($field: a.$part.unwrap_or_default().$field + b.$part.unwrap_or_default().$field),* })
        };
    }
    Counts {
        sources: a.sources + b.sources,
        handoff_revisions: a.handoff_revisions + b.handoff_revisions,
        artifacts: sum!(artifacts: ArtifactCounts { memory, handoff, experience, skill }),
        work_records: sum!(work_records: WorkCounts { contracts, boundaries, receipts, outcomes, invalid }),
        clarification_rate: sum!(clarification_rate: Ratio { numerator, denominator }),
        seconds_to_acceptance: sum!(seconds_to_acceptance: Ratio { numerator, denominator }),
        seconds_to_outcome: sum!(seconds_to_outcome: Ratio { numerator, denominator }),
        seconds_to_verified_action: sum!(seconds_to_verified_action: Ratio { numerator, denominator }),
        evidence_availability_rate: sum!(evidence_availability_rate: Ratio { numerator, denominator }),
        handoff_result_coverage_rate: sum!(handoff_result_coverage_rate: Ratio { numerator, denominator }),
    }
}
