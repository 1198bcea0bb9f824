//! Handing off in one call: the boundary, the checkout's commit and the revision are one transaction.

use powercontext_model::{Result, ScopeId, digest, json};
use powercontext_proto::{
    ArtifactRef, Check, Citation, CurrentWork, Disposition, HandOffRequest, HandoffContent, HandoffStamp, WorkStep,
};

use super::step::{self, Effect, Replaces};
use crate::{
    Service,
    actor::Actor,
    artifacts::store,
    checkout,
    evidence::{self, Cited},
    handoff,
    heads::Write,
    work::{self, record::Record},
};

/// The most citations that a statement takes.
const MOST_CITATIONS: usize = 32;

pub async fn hand_off(service: &Service, mut request: HandOffRequest) -> Result<WorkStep> {
    let scope_id = ScopeId::new(&request.scope_id);
    if let Some(checkout) = &mut request.checkout {
        checkout::check(checkout)?;
    }
    let mut work = CurrentWork {
        objective: request.objective,
        state: request.state,
        disposition: request.disposition.unwrap_or(Disposition::Continuable.into()),
        next_action: request.next_action,
        omissions: request.omissions.iter().map(|omission| omission.text.clone()).collect(),
        ..Default::default()
    };
    work.check()?;
    let commit_source = request.checkout.as_ref().map(checkout::source);
    let request_digest =
        digest::hex_key(&[json::write(&(&work, &request.omissions, &request.to, &commit_source))?.as_bytes()]);

    let mut write = service
        .write(scope_id, Actor::new(request.author, request.session))
        .await?;
    if !request.prepare_only
        && let Some(first) = earlier_try(&mut write, &request_digest, request.after).await?
    {
        return Ok(first);
    }
    step::require_seen(&write, request.seen_position)?;
    step::require_head_known(&mut write, request.after, Replaces::Content).await?;

    let base = write.head.mark.revision;
    let boundary_id = boundary_id(&write, &request_digest);
    let mut content = HandoffContent {
        omissions: request.omissions,
        ..work::content_of(&work, &boundary_id)
    };
    let record = Record::Boundary(work);
    let mut event = record.validate(&mut write.transaction, scope_id, "").await?;
    if !request.prepare_only {
        event.handoff_ref = ArtifactRef::handoff(base + 1);
    }
    evidence::require(&mut write.transaction, scope_id, "", cited_by_omissions(&content)).await?;
    write.keep(&boundary_id, &record, event).await?;
    if let Some((source_id, text)) = &commit_source {
        write.append_text(source_id, text).await?;
        cite_commit(&mut content, source_id);
    }

    if request.prepare_only {
        let prepared = Some(handoff::prepared(scope_id, base, content));
        return Ok(WorkStep {
            prepared,
            ..step::reply(&write.commit().await?, Effect::Repeated)
        });
    }
    let stamp = HandoffStamp {
        to: request.to,
        checkout: request.checkout,
        request_digest: Some(request_digest),
        ..Default::default()
    };
    write.add_handoff(content, stamp).await?;
    Ok(step::head_reply(&write.commit().await?, Effect::Stored))
}

/// The reply to the same request, if it made the head, or the revision that follows `after`.
async fn earlier_try(write: &mut Write, request_digest: &str, after: Option<i64>) -> Result<Option<WorkStep>> {
    if step::made_head(write, request_digest) {
        return Ok(Some(step::head_reply(&write.head, Effect::Repeated)));
    }
    let Some(made) = after
        .filter(|after| *after < write.head.mark.revision)
        .and_then(|after| ArtifactRef::handoff(after + 1))
    else {
        return Ok(None);
    };
    let stored = store::get(&mut write.transaction, write.head.scope_id(), &made).await?;
    let stamp = stored.and_then(|stored| stored.stamp);
    let own = stamp.filter(|stamp| write.actor.sent(stamp) && stamp.request_digest() == request_digest);
    Ok(own.map(|stamp| step::revision_reply(&write.head, Effect::Repeated, made.revision, stamp)))
}

/// The same for the same request on the same base, so that preparing twice stores one boundary.
fn boundary_id(write: &Write, request_digest: &str) -> String {
    let actor = [write.actor.name(), write.actor.session.as_deref()].map(|part| part.unwrap_or("").as_bytes());
    let key = digest::hex_key(&[request_digest.as_bytes(), actor[0], actor[1]]);
    format!("handoff:{}:{}", write.head.mark.revision + 1, &key[..12])
}

fn cited_by_omissions(content: &HandoffContent) -> Vec<Cited<'_>> {
    let omissions = content.omissions.iter().enumerate();
    omissions
        .flat_map(|(index, omission)| Cited::all("omissions", Some(index), omission.citation.as_slice()))
        .collect()
}

/// The commit says where the work stands, and not that a claim is true. So the first statement cites it after its
/// boundary, and no claim becomes `verified` by it.
fn cite_commit(content: &mut HandoffContent, source_id: &str) {
    let citation = Citation::source(source_id);
    if let Some(first) = content.state.first_mut() {
        first.citations.retain(|known| *known != citation);
        if first.citations.len() < MOST_CITATIONS {
            first.citations.insert(1, citation);
        }
    }
}
