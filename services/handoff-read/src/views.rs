//! Reading Handoffs at marks: from the cache where possible, but evidence from continuity every time.

use std::collections::HashMap;

use powercontext_common::{Result, call, metrics::METRICS, page::Page};
use powercontext_proto::*;
use prost::Message;

use crate::{Service, marks, projection};

const HISTORY_REVISIONS: i64 = 20;

/// The view at each mark, as yet without its evidence checks.
async fn views(service: &Service, marks: &[Mark]) -> Result<Vec<HandoffView>> {
    let (mut views, mut missing) = (Vec::with_capacity(marks.len()), Vec::new());
    for (place, mark) in marks.iter().enumerate() {
        let cached = service.views.get(mark).and_then(|bytes| HandoffView::decode(&*bytes).ok());
        missing.extend(cached.is_none().then_some(place));
        views.push(cached.unwrap_or_default());
    }
    if !missing.is_empty() {
        let request = Marks { marks: missing.iter().map(|place| marks[*place].clone()).collect() };
        let snapshots = service.guarded(call!(service.continuity, read_snapshots(request))).await?.snapshots;
        for (place, snapshot) in missing.into_iter().zip(snapshots) {
            views[place] = projection::view(snapshot);
            service.views.insert(marks[place].clone(), views[place].encode_to_vec().into());
        }
    }
    Ok(views)
}

async fn histories(service: &Service, marks: &[Mark], revisions: i64, timeline: bool) -> Result<Vec<History>> {
    let request = ReadHistoriesRequest { marks: marks.to_vec(), revisions, timeline };
    Ok(service.guarded(call!(service.continuity, read_histories(request))).await?.histories)
}

pub async fn read(service: &Service, request: ReadHandoffsRequest) -> Result<HandoffViews> {
    let marks = &request.marks;
    let mut views = views(service, marks).await?;
    if request.check_evidence {
        check_evidence(service, marks, &mut views).await?;
    }
    if request.include_history {
        let histories = histories(service, marks, HISTORY_REVISIONS, true).await?;
        for ((view, mark), history) in views.iter_mut().zip(marks).zip(histories) {
            view.history = history.revisions.into_iter().map(projection::summary).collect();
            view.timeline = Some(projection::timeline(mark, history.timeline));
        }
    }
    Ok(HandoffViews { views })
}

async fn check_evidence(service: &Service, marks: &[Mark], views: &mut [HandoffView]) -> Result<()> {
    let cited = |(mark, view): (&Mark, &HandoffView)| {
        let citations = view.content.as_ref()?.citations().into_iter().cloned().collect();
        Some(ScopeEvidence { scope_id: mark.scope_id.clone(), citations })
    };
    let evidence = Evidence { scopes: marks.iter().zip(&*views).filter_map(cited).collect() };
    let mut missing: HashMap<String, Vec<Citation>> = HashMap::new();
    for scope in service.guarded(call!(service.continuity, find_missing_evidence(evidence))).await?.scopes {
        missing.entry(scope.scope_id).or_default().extend(scope.citations);
    }
    let mut counts = [(EvidenceStatus::Available, 0), (EvidenceStatus::Unavailable, 0)];
    for (mark, view) in marks.iter().zip(views) {
        let missing = missing.get(&mark.scope_id).map_or(&[][..], Vec::as_slice);
        let checks = view.content.as_ref().map(|content| content.evidence_checks(missing)).unwrap_or_default();
        checks.iter().for_each(|check| counts[usize::from(check.status() == EvidenceStatus::Unavailable)].1 += 1);
        view.evidence_checks = Some(EvidenceChecks { checks });
    }
    for (status, count) in counts {
        METRICS.evidence_checks.get_or_create(&[("status", status.name())]).inc_by(count);
    }
    Ok(())
}

pub async fn continuity(service: &Service, request: GetContinuityRequest) -> Result<WorkContinuity> {
    let marks = [marks::one(service, &request.scope_id, "revision", request.revision).await?];
    let view = views(service, &marks).await?.remove(0);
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
    let revision = page.after_number()?.map_or(revision_count, |last| (last - 1).clamp(0, revision_count));
    let mut items = histories(service, &[Mark { revision, ..mark }], page.fetch(), false)
        .await?
        .pop()
        .unwrap_or_default()
        .revisions;
    let next_cursor = page.finish(&mut items, |item| ArtifactRef::revision_of(&item.handoff_ref));
    Ok(RevisionPage { items, revision_count, next_cursor })
}

pub async fn counts(service: &Service, request: ScopeIds) -> Result<ScopeCounts> {
    service.guarded(call!(service.continuity, count_records(request))).await
}
