//! `attach`, `detect` and `detach`: which project a checkout belongs to.

use std::path::PathBuf;

use powercontext_model::{Code, Error, Result};
use powercontext_proto::{
    DetachWorkspaceRequest, Named, RecordedBatch, Scope, SignalStrength, WorkspaceBinding, WorkspaceCandidate,
    WorkspaceDetection,
};
use serde_json::json;

use crate::{
    output::{self, Output, hint, line, name, plural},
    session::Session,
    workspace::Workspace,
};

#[derive(clap::Args)]
pub struct Args {
    /// The project, or the piece of work in it to bind this worktree to [default: the one strong candidate]
    #[arg(value_name = "ID|KEY")]
    name: Option<String>,
    #[command(flatten)]
    part: Part,
}

#[derive(clap::Args)]
pub struct Part {
    /// The project's folder, in a monorepo
    #[arg(long, value_name = "DIR")]
    subpath: Option<PathBuf>,
}

fn describe(candidate: &WorkspaceCandidate) -> String {
    let signals: Vec<_> = candidate
        .signals()
        .map(|signal| signal.name().replace('_', " "))
        .collect();
    format!(
        "  {}  {}  ({}: {})",
        line(&candidate.scope_id),
        line(&candidate.title),
        candidate.strength().name(),
        signals.join(", ")
    )
}

pub fn ambiguous(problem: &str, candidates: &[WorkspaceCandidate], advice: &str) -> Error {
    let listed: Vec<_> = candidates.iter().map(describe).collect();
    Code::WorkspaceBindingAmbiguous
        .error(format!("{problem}:\n{}\n{advice}", listed.join("\n")))
        .with(json!({"candidates": candidates}))
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let mut workspace = session.workspace()?.part(args.part.subpath.as_deref())?;
    let WorkspaceDetection {
        binding, candidates, ..
    } = session.detect(&workspace).await?;
    let strongest = candidates
        .iter()
        .take_while(|it| it.strength == candidates[0].strength && it.strength() != SignalStrength::Weak);
    let scope = match (
        args.name.as_ref().or(session.global.scope.as_ref()),
        &strongest.collect::<Vec<_>>()[..],
    ) {
        (Some(name), _) => session.find(name).await?,
        (None, [only]) => {
            let is_attached = only.strength() == SignalStrength::Exact && args.part.subpath.is_none();
            match session.bound().await? {
                Some(current) if is_attached => current,
                _ => session.get(&only.scope_id).await?,
            }
        }
        (None, _) if candidates.is_empty() => {
            let advice = "Name one, as in `powercontext attach ID`; `powercontext scope list --all` lists them. Or run `powercontext init`.";
            return Err(Code::WorkspaceNotBound.error(format!("No known project looks like this checkout. {advice}")));
        }
        (None, _) => {
            return Err(ambiguous(
                "No one project is a sure match",
                &candidates,
                "Name one, as in `powercontext attach ID`.",
            ));
        }
    };
    let lineage = session.lineage(scope.clone()).await?;
    let known = lineage
        .iter()
        .find(|scope| candidates.iter().any(|candidate| candidate.scope_id == scope.scope_id));
    let project = known.or(lineage.last()).unwrap_or(&scope);
    session.try_sync(None).await;
    let mut lines = vec![format!("Attached this checkout to {}.", name(project))];
    let recorded = join(
        session,
        &mut workspace,
        &project.scope_id,
        &scope,
        binding.as_ref(),
        &mut lines,
    )
    .await?;
    if scope.scope_id != project.scope_id {
        lines.push(format!("This worktree is on {}.", name(&scope)));
    }
    lines.push(format!("Next: {}.", hint("resume")));
    Output::about(
        &scope,
        lines.join("\n"),
        json!({"repository_scope_id": project.scope_id, "workspace_instance_id": workspace.id(), "recorded": recorded}),
    )
}

/// Attaches, binds and runs the Git adapter, and adds to `lines` that it did. Returns how many events were new.
pub async fn join(
    session: &Session<'_>,
    workspace: &mut Workspace,
    project_id: &str,
    scope: &Scope,
    known: Option<&WorkspaceBinding>,
    lines: &mut Vec<String>,
) -> Result<Option<i64>> {
    let binding = session.attach(workspace, project_id, known).await?;
    session.bind(workspace, Some(&scope.scope_id)).await?;
    if !workspace.has_git() {
        return Ok(None);
    }
    let authorized = "Authorized the Git adapter: it records commit subjects, authors and times, and never a diff.";
    match session.sync(workspace, &binding).await {
        Ok(Some(RecordedBatch { recorded, .. })) => {
            lines.push(format!("{authorized} Recorded {}.", plural(recorded, "new event")));
            return Ok(Some(recorded));
        }
        Ok(None) => lines.push(format!(
            "The Git adapter stays revoked for this clone. To allow it, run {}.",
            hint("report activity authorize")
        )),
        Err(error) => output::warn(format!("The Git history was not read. {error}")),
    }
    Ok(None)
}

pub async fn detect(session: &Session<'_>, part: Part) -> Result<Output> {
    let workspace = session.workspace()?.part(part.subpath.as_deref())?;
    let detection = session.detect(&workspace).await?;
    let heading = if detection.candidates.is_empty() {
        "No known project looks like this checkout."
    } else {
        "This checkout may belong to:"
    };
    let mut lines = vec![heading.to_owned()];
    lines.extend(detection.candidates.iter().map(describe));
    if detection.more_candidates {
        lines.push("  and more".into());
    }
    let mut output = Output::new(lines.join("\n"), &detection)?;
    if let Some(json) = &mut output.json {
        json["workspace_instance_id"] = workspace.id().into();
    }
    Ok(output)
}

pub async fn detach(session: &Session<'_>) -> Result<Output> {
    let binding = session.attachment().await?;
    let scope = match &binding {
        Some(binding) => session.get(&binding.scope_id).await?,
        None => session.bound().await?.ok_or_else(|| session.unbound())?,
    };
    session.try_sync(None).await;
    let mut workspace = session.workspace()?.part(None)?;
    session.bind(&mut workspace, None).await?;
    if let Some(binding) = binding {
        // If the clone's adapter stays, it learns here that this worktree is no longer bound.
        session.try_sync_own().await;
        session.withdraw(&workspace, &binding).await?;
        let request = DetachWorkspaceRequest {
            workspace_instance_id: binding.workspace_instance_id,
            expected_version: binding.version,
        };
        session.api.detach_handoff_report_workspace(request).await?;
    }
    let text = format!(
        "Detached this checkout from {}. Its Scopes and Handoffs stay.",
        name(&scope)
    );
    Output::about(
        &scope,
        text,
        json!({"state": "detached", "workspace_instance_id": workspace.id()}),
    )
}
