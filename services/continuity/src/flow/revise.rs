//! The two steps that make a revision out of what the Scope already holds: answering a question, and closing.

use powercontext_model::{Code, Error, Result, ScopeId, digest, ids};
use powercontext_proto::{
    AnswerQuestionRequest, ArtifactRef, Citation, Claim, CloseWorkRequest, CurrentWork, Disposition, GetScopeRequest,
    HandoffContent, HandoffStamp, Standing, Statement, WorkEvent, WorkStep,
};
use powercontext_rpc::call;

use super::step::{self, Effect, Replaces};
use crate::{
    Service,
    actor::Actor,
    checkout,
    heads::Write,
    history::Reader,
    progress::{is_held_by, open_question, standing, standing_details},
    work::record::{self, Record},
};

/// The most statements that a Handoff takes.
const MOST_STATEMENTS: usize = 64;

/// Commits `content` with a boundary of its own, as every Handoff of the loop has. A statement that cites nothing yet
/// cites that boundary.
async fn commit(mut write: Write, mut content: HandoffContent, stamp: HandoffStamp) -> Result<WorkStep> {
    let revision = write.head.mark.revision + 1;
    let boundary_id = ids::base32(&format!("handoff:{revision}:"));
    for statement in content
        .state
        .iter_mut()
        .filter(|statement| statement.citations.is_empty())
    {
        statement.citations.push(Citation::source(&boundary_id));
    }
    let declared = |statement: &Statement| Claim::from(statement.text.clone());
    let mut omissions: Vec<_> = content.omissions.iter().map(|omission| omission.text.clone()).collect();
    omissions.sort();
    omissions.dedup();
    let record = Record::Boundary(CurrentWork {
        schema: CurrentWork::SCHEMA.into(),
        trust: CurrentWork::TRUST.into(),
        objective: content.objective.clone(),
        state: content.state.iter().map(declared).collect(),
        disposition: content.disposition,
        next_action: content.next_action.as_ref().map(declared),
        omissions,
    });
    let event = record
        .validate(&mut write.transaction, write.head.scope_id(), "")
        .await?;
    write
        .keep(
            &boundary_id,
            &record,
            WorkEvent {
                handoff_ref: ArtifactRef::handoff(revision),
                ..event
            },
        )
        .await?;
    write.add_handoff(content, stamp).await?;
    Ok(step::head_reply(&write.commit().await?, Effect::Stored))
}

fn uncited(text: String) -> Statement {
    Statement {
        text,
        citations: Vec::new(),
    }
}

pub async fn answer(service: &Service, request: AnswerQuestionRequest) -> Result<WorkStep> {
    let request_digest = digest::hex_key(&[b"answer", request.text.as_bytes()]);
    let mut write = service
        .write(
            ScopeId::new(&request.scope_id),
            Actor::new(request.author, request.session),
        )
        .await?;
    let question = open_question(&write.head.progress).cloned();
    if question.is_none() && step::made_head(&write, &request_digest) {
        return Ok(step::head_reply(&write.head, Effect::Repeated));
    }
    step::require_seen(&write, request.seen_position)?;
    let Some(question) = question else {
        return Err(Code::InvalidRequest.error("There is no open question in this Scope. To add something, hand off."));
    };
    step::require_head_known(&mut write, request.after, Replaces::Hold).await?;

    let head = Reader::new(&mut write.transaction).story(&write.head.mark).await?.head;
    let mut content = head
        .and_then(|head| head.content)
        .ok_or_else(|| Error::internal("a question has no Handoff"))?;
    // The stamp shows the answer in any case. The statement shows it to clients that read only the content.
    if content.state.len() < MOST_STATEMENTS {
        content.state.push(uncited(request.text.clone()));
    }
    let stamp = HandoffStamp {
        to: question.answerer().map(str::to_owned),
        checkout: step::head_stamp(&write.head).and_then(|stamp| stamp.checkout.clone()),
        checkout_carried: step::head_stamp(&write.head).is_some_and(|stamp| stamp.checkout_carried),
        answer: Some(request.text),
        request_digest: Some(request_digest),
        ..Default::default()
    };
    commit(write, content, stamp).await
}

pub async fn close(service: &Service, mut request: CloseWorkRequest) -> Result<WorkStep> {
    let scope_id = ScopeId::new(&request.scope_id);
    if let Some(checkout) = &mut request.checkout {
        checkout::check(checkout)?;
    }
    let title = title_if_not_started(service, scope_id).await?;
    let mut write = service
        .write(scope_id, Actor::new(request.author, request.session))
        .await?;
    if standing(&write.head.progress) == Standing::Done {
        return Ok(step::head_reply(&write.head, Effect::Repeated));
    }
    step::require_seen(&write, request.seen_position)?;
    if let Some(holder) = step::unfinished_hold(&write.head) {
        let is_own = write.actor.made(holder) || is_held_by(&write.head.progress, write.actor.name());
        if !is_own && !request.take_over {
            return Err(step::held(&write.head, holder));
        }
    }

    let story = Reader::new(&mut write.transaction).story(&write.head.mark).await?;
    let progress = story.progress();
    // After a new contract, the head speaks of the round before.
    let head = match story.head {
        Some(head) if !progress.contract_is_open => head.content,
        _ => None,
    };
    let recorded = record::objective(&mut write.transaction, scope_id, &progress).await?;
    let objective = head.as_ref().map(|head| head.objective.clone()).or(recorded).or(title);
    let objective = objective.ok_or_else(|| Error::internal("work that has begun has no objective"))?;
    let ending = request
        .summary
        .or(standing_details(&progress).outcome.and_then(|outcome| outcome.summary));
    let (state, omissions) = match (ending, head) {
        (None, Some(head)) => (head.state, head.omissions),
        (ending, _) => (vec![uncited(ending.unwrap_or(objective.clone()))], Vec::new()),
    };
    let content = HandoffContent {
        schema: HandoffContent::SCHEMA.into(),
        objective,
        state,
        disposition: Disposition::Complete.into(),
        omissions,
        ..Default::default()
    };
    commit(
        write,
        content,
        HandoffStamp {
            checkout: request.checkout,
            ..Default::default()
        },
    )
    .await
}

/// Work with no Handoff, contract or Outcome has no objective but its Scope's title.
async fn title_if_not_started(service: &Service, scope_id: ScopeId<'_>) -> Result<Option<String>> {
    let (head, mut connection) = service.head(scope_id).await?;
    let story = Reader::new(&mut connection).story(&head.mark).await?;
    drop(connection);
    if standing(&story.progress()) != Standing::NotStarted {
        return Ok(None);
    }
    let scope = call!(
        service.catalog,
        get_scope(GetScopeRequest {
            scope_id: scope_id.into()
        })
    )
    .await?;
    Ok(Some(scope.title))
}
