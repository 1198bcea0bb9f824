//! `handoff`: prepare and commit in one step, with the checkout's commit as evidence.

use std::path::PathBuf;

use powercontext_model::{Clock, Code, Error, Result, digest, json};
use powercontext_proto::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    input::{self, choice, named, texts},
    output::{self, Output, WARN, name, paint, plural},
    session::Session,
    workspace::alignment::{Checkout, short},
};

/// How often a Handoff is prepared again after another from the same workspace got in first.
const TRIES: usize = 32;

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// What the work is for
    #[arg(
        long,
        required_unless_present = "file",
        default_value = "",
        hide_default_value = true
    )]
    objective: String,
    /// Where it stands: one checked fact each
    #[arg(long, required_unless_present = "file", num_args = 1..)]
    #[serde(deserialize_with = "texts")]
    state: Vec<String>,
    /// The one thing to do next
    #[arg(long = "next")]
    #[serde(alias = "next")]
    next_action: Option<String>,
    /// What is known to be missing or unchecked
    #[arg(long = "omission", num_args = 1..)]
    #[serde(default, deserialize_with = "texts")]
    omissions: Vec<String>,
    /// continuable (the default), blocked or complete
    #[arg(long, value_parser = choice::<Disposition>(), hide = true, group = "standing")]
    disposition: Option<String>,
    /// The work cannot go on
    #[arg(long, group = "standing")]
    #[serde(skip)]
    blocked: bool,
    /// The work is done
    #[arg(long, group = "standing")]
    #[serde(skip)]
    complete: bool,
    /// The head revision that this follows. Needed if it came from another workspace
    #[arg(long, value_name = "N")]
    after: Option<i64>,
    /// Print the Prepared Handoff, and commit nothing
    #[arg(long)]
    #[serde(skip)]
    prepare_only: bool,
    /// JSON with objective, state, next_action, omissions and disposition; - is standard input
    #[arg(long, conflicts_with_all = ["objective", "state", "next_action", "omissions", "standing"])]
    #[serde(skip)]
    file: Option<PathBuf>,
}

impl Args {
    fn work(self) -> Result<CurrentWork> {
        let disposition = match &self.disposition {
            Some(name) => named("disposition", name)?,
            None if self.blocked => Disposition::Blocked,
            None if self.complete => Disposition::Complete,
            None => Disposition::Continuable,
        };
        let declared = |text| Claim::new(text, Vec::new());
        Ok(CurrentWork {
            objective: self.objective,
            state: self.state.into_iter().map(declared).collect(),
            disposition: disposition.into(),
            next_action: self.next_action.filter(|text| !text.trim().is_empty()).map(declared),
            omissions: self.omissions,
            ..Default::default()
        })
    }
}

/// A file holds plain strings, as the MCP tool takes them, or the API's own form, whose claims can cite evidence.
fn read(path: &std::path::Path) -> Result<(CurrentWork, Option<i64>)> {
    let bytes = input::read(path)?;
    let parse = || match json::parse::<serde_json::Value>("", &bytes)?["state"][0].is_object() {
        true => json::parse::<CurrentWork>("", &bytes).map(|work| (work, None)),
        false => json::parse::<Args>("", &bytes)
            .and_then(|args| Ok((args.after, args.work()?)))
            .map(|(after, work)| (work, after)),
    };
    parse().map_err(|error| input::in_file(path, error))
}

/// A boundary's id is `handoff:WORKSPACE:CONTENT:BASE`. Every statement cites it first.
fn boundary_id(content: &HandoffContent) -> &str {
    content
        .citations()
        .first()
        .and_then(|citation| citation.source_ref.as_ref())
        .map_or("", |source| &source.source_id)
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let (after, prepare_only) = (args.after, args.prepare_only);
    let (mut work, after_in_file) = match &args.file {
        Some(path) => read(path)?,
        None => (args.work()?, None),
    };
    work.check()?;
    let (scope, workspace, began) = (session.scope().await?, session.workspace()?, Clock::default().now());
    let checkout = workspace.checkout();
    let evidence = checkout.as_ref().map(|checkout| checkout.source(&scope.scope_id));
    let sender = format!("handoff:{}:", workspace.sender());
    let content_key = digest::hex_key(&[
        json::write(&work)?.as_bytes(),
        evidence.as_ref().map_or("", |it| &it.source_id).as_bytes(),
    ]);
    let draft = Draft {
        scope: &scope,
        work,
        evidence,
        identity: format!("{sender}{}:", &content_key[..12]),
        sender,
    };

    for _ in 0..TRIES {
        let latest = ContinueHandoffRequest {
            scope_id: scope.scope_id.clone(),
            selection: HandoffSelection::Latest.into(),
            ..Default::default()
        };
        let head = session.api.continue_handoff(latest).await?;
        let (revision, head_id) = (
            ArtifactRef::revision_of(&head.selected_revision),
            head.content.as_ref().map_or("", boundary_id),
        );
        if head_id.starts_with(&draft.identity) && !prepare_only {
            let text = format!(
                "Revision {revision} of {} says this already. Nothing changed.",
                name(&scope)
            );
            return result(&scope, text, revision, false, checkout);
        }
        may_follow(
            revision,
            revision == 0 || head_id.starts_with(&draft.sender),
            after.or(after_in_file),
        )?;
        let attempt = async {
            let prepared = draft.prepare(session, revision).await?;
            let commit = CommitHandoffRequest {
                author: None,
                scope_id: scope.scope_id.clone(),
                handoff: Some(prepared.clone()),
            };
            Ok::<_, Error>((
                prepared,
                if prepare_only {
                    None
                } else {
                    Some(session.api.commit_handoff(commit).await?)
                },
            ))
        };
        match attempt.await {
            Err(error) if error.code == Code::RevisionConflict => continue,
            Err(error) => return Err(error),
            Ok((prepared, None)) => {
                return Ok(Output::raw(output::safe_json(&format!("{:#}", json!(prepared)))));
            }
            Ok((_, Some(committed))) => {
                session.try_sync(Some(began)).await;
                if session
                    .profile(&scope)
                    .await
                    .is_ok_and(|profile| profile.catalog_state() == CatalogState::Archived)
                {
                    output::warn(
                        "This Scope is archived, so reports leave it out. `powercontext scope archive --undo` restores it.",
                    );
                }
                let revision = ArtifactRef::revision_of(&committed.reference);
                let at = checkout
                    .as_ref()
                    .map(|checkout| format!(" at commit {}", short(&checkout.commit)))
                    .unwrap_or_default();
                return result(
                    &scope,
                    format!("Handed off revision {revision} of {}{at}.", name(&scope)),
                    revision,
                    true,
                    checkout,
                );
            }
        }
    }
    Err(Code::RevisionConflict.error("Other Handoffs from this workspace kept getting in first. Try again."))
}

/// Nobody overwrites another workspace's Handoff without having seen it.
fn may_follow(head: i64, is_own: bool, after: Option<i64>) -> Result<()> {
    let problem = match after {
        Some(after) if after != head => format!("The head is revision {head}, not {after}."),
        None if !is_own => format!("Revision {head} came from another workspace."),
        _ => return Ok(()),
    };
    let advice = format!("Read it with `powercontext resume`, then hand off again with `--after {head}`.");
    Err(Code::RevisionConflict
        .error(format!("{problem} {advice}"))
        .with(json!({"current_revision": ArtifactRef::handoff(head)})))
}

struct Draft<'a> {
    scope: &'a Scope,
    work: CurrentWork,
    evidence: Option<CaptureSourceRequest>,
    /// How the boundary's id begins for anything from this workspace, and for this very content.
    sender: String,
    identity: String,
}

impl Draft<'_> {
    async fn prepare(&self, session: &Session<'_>, base: i64) -> Result<PreparedHandoff> {
        let request = HandoffCurrentWorkRequest {
            author: None,
            scope_id: self.scope.scope_id.clone(),
            source_id: format!("{}{base}", self.identity),
            handoff: Some(self.work.clone()),
            expected_revision: Some(base),
        };
        let mut prepared = session
            .api
            .handoff_current_work(request)
            .await?
            .handoff
            .unwrap_or_default();
        // The commit says where the work stands, not that a claim is true, so it joins after the claims are stored.
        if let Some((evidence, first)) = self
            .evidence
            .as_ref()
            .zip(prepared.content.as_mut().and_then(|content| content.state.first_mut()))
        {
            let citation = Citation::source(
                &session
                    .api
                    .capture_content_source(evidence.clone())
                    .await?
                    .source
                    .unwrap_or_default()
                    .source_id,
            );
            first.citations.retain(|known| *known != citation);
            first.citations.insert(1, citation);
        }
        Ok(prepared)
    }
}

fn result(scope: &Scope, mut text: String, revision: i64, created: bool, checkout: Option<Checkout>) -> Result<Output> {
    let (commit, files) = checkout
        .map(|checkout| (checkout.commit, checkout.uncommitted_files))
        .unzip();
    if files == Some(None) {
        text += &paint(
            WARN,
            "\nThe working tree could not be read, so it may have uncommitted changes.",
        );
    } else if let Some(Some(files @ 1..)) = files {
        text += &paint(
            WARN,
            format!(
                "\nAnother clone will not have the changes in {}.",
                plural(files, "uncommitted file")
            ),
        );
    }
    let details = json!({"revision": revision, "reference": ArtifactRef::handoff(revision), "created": created, "commit": commit, "uncommitted_files": files});
    Output::about(scope, text, details)
}
