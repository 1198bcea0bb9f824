//! `resume`: everything that a receiver needs, as untrusted history. It writes nothing.

mod facts;
mod page;
mod screen;

use std::{path::PathBuf, time::Duration};

use powercontext_model::{Result, request};
use powercontext_proto::{
    Alignment, ListWorkRequest, Named, PreparedHandoff, ReceiptStatus, Scope, ScopeSelection, Standing, WorkItem,
    WorkState,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::which::{self, Which};
use crate::{
    output::Output,
    session::{Interface, Session, reworded_for_read},
    workspace::{alignment::Comparison, observed::Observed},
};

#[derive(clap::Args, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// An earlier revision, in place of the head
    #[arg(long, value_name = "N", group = "which")]
    revision: Option<i64>,
    /// Or the id of a Handoff published here
    #[arg(long, value_name = "ID", group = "which")]
    published: Option<String>,
    /// Or a Prepared Handoff, as `handoff --prepare-only` printed it; - is standard input
    #[arg(long = "prepared", value_name = "FILE", group = "which")]
    #[serde(skip)]
    prepared_file: Option<PathBuf>,
    /// Or a Prepared Handoff
    #[arg(skip)]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    prepared: Option<PreparedHandoff>,
}

/// Who reads the screen.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Person,
    /// An agent that asked for it.
    Agent,
    /// An agent whose session has just begun. It also gets its inbox, and nothing if there is nothing to say.
    StartingAgent,
}

impl Reader {
    /// How long a list of other work may take. The Handoff is worth having without it.
    fn list_timeout(self) -> Duration {
        match self {
            Self::StartingAgent => Duration::from_millis(700),
            Self::Person | Self::Agent => Duration::from_secs(5),
        }
    }

    fn list_length(self) -> i64 {
        match self {
            Self::Person => 200,
            Self::Agent | Self::StartingAgent => screen::LISTED as i64,
        }
    }
}

/// The start of a list of work, or why it is not known.
#[derive(Default)]
struct Listing {
    items: Vec<WorkItem>,
    total: usize,
    error: Option<String>,
}

impl Listing {
    fn is_empty(&self) -> bool {
        self.items.is_empty() && self.error.is_none()
    }
}

struct Resumed {
    scope: Scope,
    /// False for a worktree that is on no Scope yet, which is shown its project.
    is_bound: bool,
    /// Without its next action if the checkout has diverged.
    state: WorkState,
    next_action_withheld: bool,
    comparison: Comparison,
    observed: Option<Observed>,
    beneath: Listing,
    inbox: Listing,
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let which = Which {
        revision: args.revision,
        published: args.published,
        prepared: which::prepared(args.prepared_file, args.prepared)?,
    };
    let reader = match session.caller.interface {
        Interface::Shell => Reader::Person,
        Interface::Tools => Reader::Agent,
    };
    let resumed = read(session, &which, reader).await?.ok_or_else(|| session.unbound())?;
    Output::about(&resumed.scope, screen::write(&resumed, reader), resumed.json())
}

/// What an agent is told as its session begins, if there is anything to tell.
pub async fn at_session_start(session: &Session<'_>) -> Result<Option<String>> {
    let resumed = read(session, &Which::default(), Reader::StartingAgent).await?;
    let resumed = resumed.filter(|resumed| !resumed.is_empty());
    Ok(resumed.map(|resumed| screen::write(&resumed, Reader::StartingAgent)))
}

/// `None` in a checkout that belongs to no project.
async fn read(session: &Session<'_>, which: &Which, reader: Reader) -> Result<Option<Resumed>> {
    let (scope, is_bound) = match session.chosen_scope().await? {
        Some(scope) => (scope, true),
        None if !which.is_head() => return Ok(None),
        None => match session.project_id().await? {
            Some(project_id) => (session.get(&project_id).await?, false),
            None => return Ok(None),
        },
    };
    let mut state = which.read(session, &scope).await?;
    let workspace = session.workspace()?;
    let comparison = workspace.compare(state.checkout.as_ref());
    let mut next_action_withheld = false;
    if comparison.alignment == Alignment::Diverged
        && let Some(content) = &mut state.content
    {
        next_action_withheld = content.next_action.take().is_some();
        // In these standings the reason is the next action.
        if matches!(
            state.standing(),
            Standing::Ready | Standing::InProgress | Standing::Blocked
        ) {
            state.reason = None;
        }
    }
    let mut resumed = Resumed {
        is_bound,
        next_action_withheld,
        observed: None,
        beneath: Listing::default(),
        inbox: Listing::default(),
        scope,
        state,
        comparison,
    };
    let scope = &resumed.scope;
    if which.is_head() && session.works_here_on(scope) {
        resumed.observed = workspace.observe(&scope.scope_id, &resumed.state);
    }
    // Where ancestry tells what came after the Handoff, it does not matter in which worktree that was made.
    if let Some(observed) = &mut resumed.observed
        && matches!(resumed.comparison.alignment, Alignment::Aligned | Alignment::Ahead)
    {
        observed.commit_count = resumed.comparison.ahead;
        observed.commits = resumed.comparison.commits_since.clone();
    }
    if which.is_head() && (!is_bound || resumed.state.content.is_none() || scope.parent_scope_id.is_none()) {
        let request = ListWorkRequest {
            selection: Some(ScopeSelection::subtree(&scope.scope_id)),
            ..Default::default()
        };
        resumed.beneath = list(session, scope, reader, async { Ok(request) }).await;
    }
    if reader == Reader::StartingAgent {
        let request = async {
            Ok(ListWorkRequest {
                waiting_on: Some(session.own_name().await?),
                ..Default::default()
            })
        };
        resumed.inbox = list(session, scope, reader, request).await;
    }
    Ok(Some(resumed))
}

/// Lists work other than that of `shown`.
async fn list(
    session: &Session<'_>,
    shown: &Scope,
    reader: Reader,
    request: impl Future<Output = Result<ListWorkRequest>>,
) -> Listing {
    let limit = Some(reader.list_length());
    let listed = async {
        session
            .api
            .list_work(ListWorkRequest {
                limit,
                ..request.await?
            })
            .await
    };
    match request::within(reader.list_timeout(), listed).await {
        Ok(mut list) => {
            let total: i64 = list.counts.iter().map(|counted| counted.count).sum();
            let own = list
                .items
                .extract_if(.., |item| item.scope_id == shown.scope_id)
                .count();
            Listing {
                total: (total as usize).saturating_sub(own),
                items: list.items,
                error: None,
            }
        }
        Err(error) => Listing {
            error: Some(reworded_for_read(error).message),
            ..Default::default()
        },
    }
}

impl Resumed {
    fn is_empty(&self) -> bool {
        let state = &self.state;
        self.is_bound
            && state.standing() == Standing::NotStarted
            && state.published_handoffs.is_empty()
            && self.observed.as_ref().is_none_or(Observed::is_empty)
            && self.beneath.is_empty()
            && self.inbox.is_empty()
    }

    /// The receiver's question, if it is the last answer, and those of the contract.
    fn open_questions(&self) -> Vec<&str> {
        let mut questions = Vec::new();
        if let Some(receipt) = &self.state.receipt
            && receipt.receipt_status() == Some(ReceiptStatus::NeedsClarification)
        {
            questions.push(receipt.summary());
        }
        if let Some(contract) = &self.state.contract {
            questions.extend(contract.open_questions.iter().map(String::as_str));
        }
        questions
    }

    /// The service's answer, with what only this checkout knows.
    fn json(&self) -> Value {
        let state = &self.state;
        let mut json = json!(state);
        json["status"] = if state.content.is_some() { "resolved" } else { "empty" }.into();
        json["bound"] = self.is_bound.into();
        json["revision"] = json!(state.reference.as_ref().map(|reference| reference.revision));
        json["alignment"] = self.comparison.shown().name().into();
        json["checkout"] = json!(self.comparison);
        json["next_action_withheld"] = self.next_action_withheld.into();
        json["open_questions"] = json!(self.open_questions());
        json["observed"] = json!(self.observed);
        json["waiting_scopes"] = match self.beneath.error {
            Some(_) => Value::Null,
            None => self.beneath.items.iter().map(waiting_scope).collect(),
        };
        json["waiting_error"] = json!(self.beneath.error);
        json
    }
}

fn waiting_scope(item: &WorkItem) -> Value {
    let mut json = json!(item);
    json["status"] = match item.standing() {
        _ if item.revision.is_none() => "no_handoff",
        Standing::Blocked => "blocked",
        _ => "continuable",
    }
    .into();
    json
}
