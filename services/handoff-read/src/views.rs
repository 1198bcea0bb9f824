//! Reading Handoffs at marks: from the cache where possible, but evidence from continuity every time.

use std::collections::HashMap;

use powercontext_model::{Error, Result, page::Page};
use powercontext_proto::{
    ArtifactRef, Citation, Evidence, EvidenceChecks, EvidenceStatus, GetContinuityRequest, HandoffView, HandoffViews,
    History, ListRevisionsRequest, Mark, Named, ReadHandoffsRequest, ReadHistoriesRequest, RevisionPage, ScopeEvidence,
    WorkContinuity,
};
use powercontext_rpc::{call, metrics::METRICS};

use crate::{Service, cache, marks, projection};

const HISTORY_REVISIONS: i64 = 20;

/// In the order of the request's marks.
async fn histories(service: &Service, request: ReadHistoriesRequest) -> Result<Vec<History>> {
    let read = call!(service.continuity, read_histories(request));
    Ok(service.guarded(read).await?.histories)
}

/// For a request with one mark.
async fn history(service: &Service, request: ReadHistoriesRequest) -> Result<History> {
    let history = histories(service, request).await?.pop();
    history.ok_or_else(|| Error::internal("a history was left out"))
}

pub async fn read(service: &Service, request: ReadHandoffsRequest) -> Result<HandoffViews> {
    let marks = &request.marks;
    let mut views = cache::get(service, marks).await?;
    if request.check_evidence {
        check_evidence(service, marks, &mut views).await?;
    }
    if request.include_history {
        let wanted = ReadHistoriesRequest {
            marks: marks.clone(),
            revisions: HISTORY_REVISIONS,
            timeline: true,
        };
        let histories = histories(service, wanted).await?;
        for ((view, mark), history) in views.iter_mut().zip(marks).zip(histories) {
            view.history = history.revisions.into_iter().map(projection::summary).collect();
            view.timeline = Some(projection::timeline(mark, history.timeline));
        }
    }
    Ok(HandoffViews { views })
}

/// Looks every citation up, and gives each view its checks.
async fn check_evidence(service: &Service, marks: &[Mark], views: &mut [HandoffView]) -> Result<()> {
    let mut evidence = Evidence::default();
    for (mark, view) in marks.iter().zip(&*views) {
        if let Some(content) = &view.content {
            let citations = content.citations().into_iter().cloned().collect();
            evidence.scopes.push(ScopeEvidence {
                scope_id: mark.scope_id.clone(),
                citations,
            });
        }
    }
    let mut missing: HashMap<String, Vec<Citation>> = HashMap::new();
    for scope in service
        .guarded(call!(service.continuity, find_missing_evidence(evidence)))
        .await?
        .scopes
    {
        missing.entry(scope.scope_id).or_default().extend(scope.citations);
    }
    for (mark, view) in marks.iter().zip(&mut *views) {
        let missing = missing.get(&mark.scope_id).map_or(&[][..], Vec::as_slice);
        let checks = view
            .content
            .as_ref()
            .map_or(Vec::new(), |content| content.evidence_checks(missing));
        view.evidence_checks = Some(EvidenceChecks { checks });
    }
    let checks = views
        .iter()
        .flat_map(|view| &view.evidence_checks)
        .flat_map(|checks| &checks.checks);
    for status in [EvidenceStatus::Available, EvidenceStatus::Unavailable] {
        let count = checks.clone().filter(|check| check.status() == status).count();
        METRICS
            .evidence_checks
            .get_or_create(&[("status", status.name())])
            .inc_by(count as u64);
    }
    Ok(())
}

pub async fn continuity(service: &Service, request: GetContinuityRequest) -> Result<WorkContinuity> {
    let marks = [marks::one(service, &request.scope_id, "revision", request.revision).await?];
    let view = cache::get(service, &marks).await?.remove(0);
    let wanted = ReadHistoriesRequest {
        marks: marks.to_vec(),
        revisions: 0,
        timeline: true,
    };
    let history = history(service, wanted).await?;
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
    let wanted = ReadHistoriesRequest {
        marks: vec![Mark { revision, ..mark }],
        revisions: page.fetch(),
        timeline: false,
    };
    let mut items = history(service, wanted).await?.revisions;
    let next_cursor = page.finish(&mut items, |item| ArtifactRef::revision_of(&item.handoff_ref));
    Ok(RevisionPage {
        items,
        revision_count,
        next_cursor,
    })
}
