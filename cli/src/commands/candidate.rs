//! `candidate`: proposing an Experience from an Outcome, and reviewing it.

use clap::Subcommand;
use powercontext_model::{Code, Error, Result, text::clip};
use powercontext_proto::{
    ApproveCandidateRequest, ArtifactRef, Candidate, CandidateStatus, Citation, Experience, GenerateExperienceRequest,
    GetCandidateRequest, ListCandidatesRequest, Named, ProposeExperienceRequest, RejectCandidateRequest,
    ResumeWorkRequest, ReviseCandidateRequest, Scope, SourceRef, WorkKind,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::sharing;
use crate::{
    input::named,
    output::{BOLD, DIM, Output, hint, line, name, paint, table},
    session::Session,
};

#[derive(Subcommand)]
pub enum Command {
    /// Propose a lesson for review. It cites the last Outcome unless told otherwise
    #[command(
        after_help = "Example:\n  powercontext candidate propose --situation \"Totals drifted\" --action \"Stored cents\" --outcome \"Totals match\" --lesson \"Never use floats for money\""
    )]
    Propose(Propose),
    /// Let the server's model draft a proposal from the last Outcome
    Generate {
        /// A Source to draft it from instead
        #[arg(long, value_name = "ID")]
        cite: Vec<String>,
    },
    /// List this Scope's Candidates
    List {
        #[arg(long, default_value = "pending", value_parser = ["pending", "approved", "rejected"])]
        status: String,
    },
    /// Show one Candidate, with its evidence
    Show { id: String },
    /// Change some parts of a pending proposal, in a new version
    Revise(Revise),
    /// Make a proposal an Experience, which context then finds
    Approve {
        #[command(flatten)]
        reviewed: Reviewed,
        /// Also publish it to the project, so that all of its work finds it
        #[arg(long)]
        project: bool,
    },
    /// Turn a proposal down
    Reject {
        #[command(flatten)]
        reviewed: Reviewed,
        #[arg(long)]
        reason: String,
    },
}

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Propose {
    #[arg(long, help = "What was going on")]
    situation: String,
    #[arg(long, help = "What was done about it")]
    action: String,
    #[arg(long, help = "What came of that")]
    outcome: String,
    #[arg(long, help = "What to do next time")]
    lesson: String,
    /// A Source that shows it [default: the last Outcome]
    #[arg(long, value_name = "ID")]
    #[serde(skip)]
    cite: Vec<String>,
    /// Why it is worth keeping
    #[arg(long)]
    #[serde(skip)]
    reason: Option<String>,
}

#[derive(clap::Args)]
pub struct Reviewed {
    id: String,
    /// The version that you have read. Needed once the Candidate has been revised
    #[arg(long, visible_alias = "version", value_name = "N", default_value_t = 1)]
    expected_version: i64,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("part").required(true).multiple(true))]
pub struct Revise {
    id: String,
    /// Refuse unless the Candidate is at this version
    #[arg(long, visible_alias = "version", value_name = "N")]
    expected_version: Option<i64>,
    #[arg(long, group = "part")]
    situation: Option<String>,
    #[arg(long, group = "part")]
    action: Option<String>,
    #[arg(long, group = "part")]
    outcome: Option<String>,
    #[arg(long, group = "part")]
    lesson: Option<String>,
    /// Why it was changed
    #[arg(long)]
    reason: Option<String>,
}

pub async fn run(session: &Session<'_>, command: Command) -> Result<Output> {
    let scope = session.scope().await?;
    let scope_id = scope.scope_id.clone();
    let candidate = match command {
        Command::Propose(args) => return propose(session, args).await,
        Command::Generate { cite } => return generate(session, &scope, &cite).await,
        Command::List { status } => return list(session, &scope, named("--status", &status)?).await,
        Command::Show { id } => get(session, &scope, id).await?,
        Command::Revise(args) => revise(session, &scope, args).await?,
        Command::Approve { reviewed, project } => {
            let candidate = approve(session, &scope, reviewed).await?;
            if project {
                return share(session, &scope, candidate).await;
            }
            candidate
        }
        Command::Reject { reviewed, reason } => {
            let request = RejectCandidateRequest {
                scope_id,
                candidate_id: reviewed.id,
                expected_version: reviewed.expected_version,
                reason,
            };
            session.api.reject_candidate(request).await.map_err(advise)?
        }
    };
    show(session, &scope, candidate)
}

pub async fn propose(session: &Session<'_>, args: Propose) -> Result<Output> {
    let scope = session.scope().await?;
    let request = ProposeExperienceRequest {
        scope_id: scope.scope_id.clone(),
        proposal: Some(Experience {
            situation: args.situation,
            action: args.action,
            outcome: args.outcome,
            lesson: args.lesson,
            failure: None,
        }),
        source_refs: evidence(session, &scope, &args.cite).await?,
        reason: args.reason,
        ..Default::default()
    };
    show(session, &scope, session.api.propose_experience(request).await?)
}

async fn approve(session: &Session<'_>, scope: &Scope, reviewed: Reviewed) -> Result<Candidate> {
    let request = ApproveCandidateRequest {
        scope_id: scope.scope_id.clone(),
        candidate_id: reviewed.id,
        expected_version: reviewed.expected_version,
        author: Some(session.author()?),
    };
    session.api.approve_candidate(request).await.map_err(advise)
}

fn advise(mut error: Error) -> Error {
    if let (Code::CandidateConflict, Some(details)) = (error.code, &error.details) {
        error.message += &format!(" Then pass `--expected-version {}`.", details["current_version"]);
    }
    error
}

/// Publishes an approved Candidate's Experience to the project.
async fn share(session: &Session<'_>, scope: &Scope, candidate: Candidate) -> Result<Output> {
    let project = session.project_of(scope).await?;
    if let Some(experience) = &candidate.result_artifact
        && project.scope_id != scope.scope_id
    {
        let request = sharing::publication(scope, experience.clone(), &project);
        session.api.publish_artifact(request).await?;
    }
    let text = format!(
        "{}\n\nAll the work of {} finds it.",
        describe(scope, &candidate),
        name(&project)
    );
    Output::about(scope, text, candidate)
}

async fn generate(session: &Session<'_>, scope: &Scope, cited: &[String]) -> Result<Output> {
    let request = GenerateExperienceRequest {
        scope_id: scope.scope_id.clone(),
        source_refs: evidence(session, scope, cited).await?,
        ..Default::default()
    };
    let generated = session.api.generate_experience(request).await?;
    match generated.candidate {
        Some(candidate) => show(session, scope, candidate),
        None => Output::about(scope, "The model found no lesson in it.", generated),
    }
}

/// The cited Sources, or else the Scope's last Outcome.
async fn evidence(session: &Session<'_>, scope: &Scope, cited: &[String]) -> Result<Vec<SourceRef>> {
    if !cited.is_empty() {
        return Ok(cited.iter().map(|id| SourceRef::content(id)).collect());
    }
    let request = ResumeWorkRequest {
        scope_id: scope.scope_id.clone(),
        ..Default::default()
    };
    let state = session.api.resume_work(request).await?;
    let outcomes = state
        .records
        .into_iter()
        .filter(|event| event.kind() == WorkKind::Outcome);
    let outcome = outcomes
        .chain(state.outcome.map(|outcome| *outcome))
        .max_by_key(|event| event.position);
    let missing = || {
        Error::invalid(
            "A proposal",
            "must cite an Outcome, and this Scope has none. Record one first",
        )
    };
    Ok(vec![outcome.and_then(|event| event.source).ok_or_else(missing)?])
}

async fn get(session: &Session<'_>, scope: &Scope, candidate_id: String) -> Result<Candidate> {
    let scope_id = scope.scope_id.clone();
    session
        .api
        .get_candidate(GetCandidateRequest { scope_id, candidate_id })
        .await
}

async fn revise(session: &Session<'_>, scope: &Scope, args: Revise) -> Result<Candidate> {
    let current = get(session, scope, args.id).await?;
    let proposal = current.proposal.map(|old| Experience {
        situation: args.situation.unwrap_or(old.situation),
        action: args.action.unwrap_or(old.action),
        outcome: args.outcome.unwrap_or(old.outcome),
        lesson: args.lesson.unwrap_or(old.lesson),
        failure: old.failure,
    });
    let request = ReviseCandidateRequest {
        scope_id: scope.scope_id.clone(),
        candidate_id: current.candidate_id,
        expected_version: args.expected_version.unwrap_or(current.version),
        proposal,
        reason: args.reason,
        ..Default::default()
    };
    session.api.revise_candidate(request).await
}

async fn list(session: &Session<'_>, scope: &Scope, status: CandidateStatus) -> Result<Output> {
    let mut request = ListCandidatesRequest {
        scope_id: scope.scope_id.clone(),
        status: Some(status.into()),
        ..Default::default()
    };
    let mut all = session.api.list_candidates(request.clone()).await?;
    while let Some(cursor) = all.next_cursor.take() {
        request.cursor = Some(cursor);
        let page = session.api.list_candidates(request.clone()).await?;
        all.candidates.extend(page.candidates);
        all.next_cursor = page.next_cursor;
    }
    if all.candidates.is_empty() {
        return Output::about(
            scope,
            format!("{} has no {} Candidate.", name(scope), status.name()),
            all,
        );
    }
    let mut rows = vec![["Candidate", "Version", "Lesson"].map(str::to_owned).to_vec()];
    for candidate in &all.candidates {
        let lesson = candidate.proposal.as_ref().map_or("", |proposal| &proposal.lesson);
        rows.push(vec![
            candidate.candidate_id.clone(),
            candidate.version.to_string(),
            line(&clip(lesson, 100)),
        ]);
    }
    Output::about(scope, table(&rows), all)
}

fn show(session: &Session<'_>, scope: &Scope, candidate: Candidate) -> Result<Output> {
    let mut text = describe(scope, &candidate);
    let approve = format!(
        "candidate approve {} --expected-version {}",
        candidate.candidate_id, candidate.version
    );
    match candidate.status() {
        CandidateStatus::Pending => {
            text += &session.word(
                format!("\n\nIt enters context once a reviewer approves it: {}", hint(&approve)),
                "\n\nIt enters context once a person has reviewed it.".to_owned(),
            );
        }
        CandidateStatus::Approved if scope.parent_scope_id.is_some() => {
            let share = hint(&format!("{approve} --project"));
            text += &format!("\n\nThis Scope's context finds it. For all of the project's work: {share}");
        }
        _ => {}
    }
    Output::about(scope, text, candidate)
}

fn describe(scope: &Scope, candidate: &Candidate) -> String {
    let (id, version, status) = (&candidate.candidate_id, candidate.version, candidate.status());
    let heading = format!(
        "{} in {}: {}, version {version}",
        paint(BOLD, id),
        name(scope),
        status.name()
    );
    let mut lines = vec![format!("{heading} {}", paint(DIM, "[untrusted_history]"))];
    let mut add = |label: &str, text: &str| lines.push(format!("{}{}", paint(DIM, format!("{label:<11}")), line(text)));
    if let Some(proposal) = &candidate.proposal {
        add("Situation", &proposal.situation);
        add("Action", &proposal.action);
        add("Outcome", &proposal.outcome);
        add("Lesson", &proposal.lesson);
    }
    let artifact = |reference: &ArtifactRef| Citation::artifact(reference.clone()).label();
    let sources = candidate.source_refs.iter().map(|source| source.source_id.clone());
    let cited: Vec<_> = sources.chain(candidate.artifact_refs.iter().map(artifact)).collect();
    add("Evidence", &cited.join(", "));
    for (label, text) in [
        ("Replaces", candidate.target.as_ref().map(artifact)),
        ("Reason", candidate.reason.clone()),
        ("Became", candidate.result_artifact.as_ref().map(artifact)),
        ("Rejected", candidate.decision_reason.clone()),
    ] {
        if let Some(text) = text {
            add(label, &text);
        }
    }
    lines.join("\n")
}
