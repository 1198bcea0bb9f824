//! What every step of the loop shares: its reply, and the conflicts that keep it from overriding unseen work.

use powercontext_model::{Code, Error, Result, ids};
use powercontext_proto::{ArtifactRef, Disposition, HandoffStamp, Named, StoredWork, WorkEvent, WorkKind, WorkStep};
use serde_json::json;

use crate::{
    actor::name_of,
    heads::{Head, Write},
    history::subject,
    progress::standing_details,
    work::{
        record::Record,
        store::{self, Kept},
    },
};

/// Whether a step stored anything.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Stored,
    Repeated,
}

pub fn reply(head: &Head, effect: Effect) -> WorkStep {
    let details = standing_details(&head.progress);
    WorkStep {
        scope_id: head.mark.scope_id.clone(),
        created: effect == Effect::Stored,
        revision: head.progress.head.as_ref().map(|head| head.revision),
        standing: details.standing,
        since: details.since,
        waiting_on: details.waiting_on,
        position: head.position(),
        ..Default::default()
    }
}

/// The reply to a step that made a revision.
pub fn revision_reply(head: &Head, effect: Effect, revision: i64, stamp: HandoffStamp) -> WorkStep {
    WorkStep {
        reference: ArtifactRef::handoff(revision),
        author: stamp.author,
        recorded_at: stamp.recorded_at,
        ..reply(head, effect)
    }
}

/// The same for the step that made the head.
pub fn head_reply(head: &Head, effect: Effect) -> WorkStep {
    revision_reply(
        head,
        effect,
        head.mark.revision,
        head_stamp(head).cloned().unwrap_or_default(),
    )
}

/// The reply to a step that made a Work record.
pub fn record_reply(head: &Head, effect: Effect, event: WorkEvent) -> WorkStep {
    WorkStep {
        reference: event.handoff_ref.clone(),
        author: event.author.clone(),
        recorded_at: event.recorded_at,
        stored: event.content_digest.clone().map(|content_digest| StoredWork {
            kind: event.kind,
            source: event.source.clone(),
            position: event.position,
            content_digest,
        }),
        record: Some(event.into()),
        ..reply(head, effect)
    }
}

/// Stores a valid record under a new id that begins with `prefix`, and commits.
pub async fn commit_record(mut write: Write, prefix: &str, record: &Record, event: WorkEvent) -> Result<WorkStep> {
    let Kept::New(event) = write.keep(&ids::base32(prefix), record, event).await? else {
        return Err(Error::internal("a random id was taken"));
    };
    Ok(record_reply(&write.commit().await?, Effect::Stored, *event))
}

pub fn head_stamp(head: &Head) -> Option<&HandoffStamp> {
    head.progress.head.as_ref()?.stamp.as_ref()
}

/// Whether the head is what this actor's request with this digest made, and no new round of work has begun since.
pub fn made_head(write: &Write, request_digest: &str) -> bool {
    let is_same = |stamp: &HandoffStamp| write.actor.sent(stamp) && stamp.request_digest() == request_digest;
    head_stamp(&write.head).is_some_and(is_same) && !write.head.progress.contract_is_open
}

/// A name within a sentence. The quotes keep it from passing for our own words.
pub fn quoted(name: Option<&str>) -> String {
    name.map_or("someone else".into(), |name| format!("{name:?}"))
}

/// An error that shows what came. The advice names the request's fields, so the problem is also given alone.
fn conflict(code: Code, head: &Head, problem: &str, advice: &str) -> Error {
    let details = standing_details(&head.progress);
    let stamp = head_stamp(head);
    code.error(format!("{problem} {advice}")).with(json!({
        "problem": problem,
        "current_revision": head.mark.revision,
        "position": head.position(),
        "standing": details.standing().name(),
        "reason": details.reason,
        "author": stamp.and_then(|stamp| stamp.author.as_ref()),
        "holder": details.holder.as_deref().and_then(WorkEvent::answerer),
    }))
}

/// Refuses a page's step if another actor has written since the position that the page showed.
pub fn require_seen(write: &Write, seen_position: Option<i64>) -> Result<()> {
    if seen_position.is_none_or(|seen| write.is_only_writer_since(seen)) {
        return Ok(());
    }
    let problem = "Someone else has written to this Scope since it was shown.";
    let advice = "Read it again, then send this again.";
    Err(conflict(Code::WorkChanged, &write.head, problem, advice))
}

/// The holder's acceptance, while they have recorded no Outcome and the work is not closed.
pub fn unfinished_hold(head: &Head) -> Option<&WorkEvent> {
    let progress = &head.progress;
    let is_closed = progress
        .head
        .as_ref()
        .is_some_and(|head| head.disposition() == Disposition::Complete);
    if is_closed || progress.holder_outcome.is_some() {
        return None;
    }
    progress.holder.as_deref()
}

pub fn held(head: &Head, holder: &WorkEvent) -> Error {
    let problem = format!(
        "Revision {} is held by {}, who has recorded no Outcome.",
        head.mark.revision,
        quoted(holder.answerer())
    );
    let advice = "To take it from them, send this again with take_over.";
    conflict(Code::WorkHeld, head, &problem, advice)
}

/// What a new revision may replace without naming the head.
#[derive(Clone, Copy, PartialEq)]
pub enum Replaces {
    /// All of the head's content.
    Content,
    /// Only the hold on it, as the content is kept.
    Hold,
}

/// A new revision must name the head with `after` if another actor sent it or holds it, unless this actor has answered
/// it since.
pub async fn require_head_known(write: &mut Write, after: Option<i64>, replaces: Replaces) -> Result<()> {
    let Write {
        head,
        actor,
        transaction,
        ..
    } = write;
    let revision = head.mark.revision;
    let refuse = |problem: String| {
        let advice = format!("Read it with resume, then send this again with after set to {revision}.");
        Err(conflict(Code::RevisionConflict, head, &problem, &advice))
    };
    match after {
        Some(after) if after == revision => return Ok(()),
        Some(after) => return refuse(format!("The head is revision {revision}, not {after}.")),
        None => {}
    }
    let (Some(reference), Some(stamp)) = (ArtifactRef::handoff(revision), head_stamp(head)) else {
        return Ok(());
    };
    let holder = head.progress.holder.as_ref().filter(|holder| !actor.made(holder));
    let problem = match holder {
        Some(holder) => format!("Revision {revision} is held by {}.", quoted(holder.answerer())),
        None if actor.sent(stamp) || replaces == Replaces::Hold => return Ok(()),
        None if crate::actor::same_name(actor.name(), name_of(&stamp.author)) || stamp.author.is_none() => {
            format!("Revision {revision} came from another workspace or session.")
        }
        None => format!("Revision {revision} came from {}.", quoted(name_of(&stamp.author))),
    };
    let held_from = holder.map_or(0, |holder| holder.position);
    let answers = store::answers(transaction, head.scope_id(), &subject(&reference)).await?;
    let is_own_answer = |event: &WorkEvent| event.kind() == WorkKind::Receipt && actor.made(event);
    if answers
        .iter()
        .any(|event| is_own_answer(event) && event.position > held_from)
    {
        return Ok(());
    }
    refuse(problem)
}
