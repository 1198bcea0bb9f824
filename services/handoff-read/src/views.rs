//! Reading Handoffs at marks: from the cache where possible, but evidence from continuity every time.

use std::{collections::HashMap, sync::Arc};

use bytes::Bytes;
use powercontext_model::{Result, page::Page};
use powercontext_proto::*;
use powercontext_rpc::{call, metrics::METRICS};
use prost::Message;

use crate::{
    Service,
    cache::{self, Cached},
    marks, projection,
};

const HISTORY_REVISIONS: i64 = 20;

async fn histories(service: &Service, marks: &[Mark], revisions: i64, timeline: bool) -> Result<Vec<History>> {
    let request = ReadHistoriesRequest {
        marks: marks.to_vec(),
        revisions,
        timeline,
    };
    Ok(service
        .guarded(call!(service.continuity, read_histories(request)))
        .await?
        .histories)
}

pub async fn read(service: &Service, request: ReadHandoffsRequest) -> Result<HandoffViews> {
    let marks = &request.marks;
    let cached = cache::get(service, marks).await?;
    let mut views = match request.check_evidence {
        true => checked(service, marks, &cached).await?,
        false => cached.iter().map(|cached| cached.unchecked()).collect(),
    };
    if request.include_history {
        let histories = histories(service, marks, HISTORY_REVISIONS, true).await?;
        for ((view, mark), history) in views.iter_mut().zip(marks).zip(histories) {
            let more = HandoffView {
                history: history.revisions.into_iter().map(projection::summary).collect(),
                timeline: Some(projection::timeline(mark, history.timeline)),
                ..Default::default()
            };
            *view = [&view[..], &more.encode_to_vec()].concat().into();
        }
    }
    Ok(HandoffViews { views })
}

/// Looks every citation up, and gives each view with its checks.
async fn checked(service: &Service, marks: &[Mark], cached: &[Arc<Cached>]) -> Result<Vec<Bytes>> {
    let citing = marks
        .iter()
        .zip(cached)
        .filter(|(_, cached)| !cached.citations.is_empty());
    let scopes = citing.map(|(mark, cached)| ScopeEvidence {
        scope_id: mark.scope_id.clone(),
        citations: cached.citations.clone(),
    });
    let evidence = Evidence {
        scopes: scopes.collect(),
    };
    let mut missing: HashMap<String, Vec<Citation>> = HashMap::new();
    for scope in service
        .guarded(call!(service.continuity, find_missing_evidence(evidence)))
        .await?
        .scopes
    {
        missing.entry(scope.scope_id).or_default().extend(scope.citations);
    }
    let mut unavailable = 0;
    let check = |(mark, cached): (&Mark, &Arc<Cached>)| {
        let Some(missing) = missing.get(&mark.scope_id) else {
            return Ok(cached.all_available());
        };
        let view = cached.view()?;
        let checks = view
            .content
            .as_ref()
            .map(|content| content.evidence_checks(missing))
            .unwrap_or_default();
        unavailable += checks
            .iter()
            .filter(|check| check.status() == EvidenceStatus::Unavailable)
            .count() as u64;
        Ok(HandoffView {
            evidence_checks: Some(EvidenceChecks { checks }),
            ..view
        }
        .encode_to_vec()
        .into())
    };
    let views = marks.iter().zip(cached).map(check).collect::<Result<_>>()?;
    let available = cached.iter().map(|cached| cached.statements).sum::<u64>() - unavailable;
    for (status, count) in [
        (EvidenceStatus::Available, available),
        (EvidenceStatus::Unavailable, unavailable),
    ] {
        METRICS
            .evidence_checks
            .get_or_create(&[("status", status.name())])
            .inc_by(count);
    }
    Ok(views)
}

pub async fn continuity(service: &Service, request: GetContinuityRequest) -> Result<WorkContinuity> {
    let marks = [marks::one(service, &request.scope_id, "revision", request.revision).await?];
    let view = cache::get(service, &marks).await?[0].view()?;
    let history = histories(service, &marks, 0, true).await?.pop().unwrap_or_default();
    Ok(WorkContinuity {
        trust: WorkContinuity::TRUST.into(),
        scope_id: request.scope_id,
        handoff_ref: ArtifactRef::handoff(marks[0].revision),
        transfer_state: view.transfer_state,
        outcome_state: view.outcome_state,
        receipt: view.receipt,
        outcome: view.outcome,
        contract: history.contract,
        published_handoffs: view.published_handoffs,
        timeline: Some(projection::timeline(&marks[0], history.timeline)),
    })
}

pub async fn revisions(service: &Service, request: ListRevisionsRequest) -> Result<RevisionPage> {
    let listing = format!("revisions {} {:?}", request.scope_id, request.through_revision);
    let page = Page::new(listing, request.limit, request.cursor.as_deref())?;
    let mark = marks::one(service, &request.scope_id, "through_revision", request.through_revision).await?;
    let revision_count = mark.revision;
    let revision = page
        .after_number()?
        .map_or(revision_count, |last| (last - 1).clamp(0, revision_count));
    let mut items = histories(service, &[Mark { revision, ..mark }], page.fetch(), false)
        .await?
        .pop()
        .unwrap_or_default()
        .revisions;
    let next_cursor = page.finish(&mut items, |item| ArtifactRef::revision_of(&item.handoff_ref));
    Ok(RevisionPage {
        items,
        revision_count,
        next_cursor,
    })
}

pub async fn counts(service: &Service, request: ScopeIds) -> Result<ScopeCounts> {
    service.guarded(call!(service.continuity, count_records(request))).await
}
