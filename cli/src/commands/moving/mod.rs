//! `move`: taking one project from the local store to a server.

mod copy;

use powercontext_gateway::Api;
use powercontext_model::{Code, Error, Result, parcel};
use powercontext_proto::{
    GetScopeRequest, ListProfilesRequest, MoveState, OutsideReference, OutsideReferenceKind, ProjectMove, Scope,
    SyncActivitiesRequest,
};
use serde_json::json;

use crate::{
    output::{self, Output, hint, line, plural},
    session::{Logins, Server, Session, Store, current_folder, unless},
};

#[derive(clap::Args)]
pub struct Args {
    /// The server, such as https://powercontext.example.com
    #[arg(required_unless_present = "cancel")]
    url: Option<String>,
    /// Only list the references that would leave the project
    #[arg(long)]
    dry_run: bool,
    /// Open the local copy to writes again, after a move that cannot be finished
    #[arg(long, conflicts_with_all = ["url", "dry_run"])]
    cancel: bool,
}

/// The project is taken from the local store, even if this repository uses a server already.
pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let global = session.global;
    let store = Store::local(&global.home()?)?;
    let local = store.session(global, &current_folder()?);
    let result = async {
        let project = project(&local).await?;
        match &args.url {
            None => cancel(&local, &project).await,
            Some(_) if args.dry_run => dry_run(&local, &project).await,
            Some(url) => {
                let server = Server::at(global, url)?;
                Box::pin(move_to(&local, &project, server)).await
            }
        }
    }
    .await;
    store.close().await;
    result
}

/// The top-level Scope above `--scope`, or else above this checkout's.
async fn project(local: &Session<'_>) -> Result<Scope> {
    let project = match &local.global.scope {
        Some(name) => Some(top(local, local.find(name).await?).await?),
        None => own_project(local).await?,
    };
    project.ok_or_else(|| {
        Code::WorkspaceNotBound.error("This checkout has no project in the local store. Name one with --scope.")
    })
}

async fn own_project(local: &Session<'_>) -> Result<Option<Scope>> {
    match local.project_id().await? {
        Some(scope_id) => Ok(Some(top(local, local.get(&scope_id).await?).await?)),
        None => Ok(None),
    }
}

async fn top(local: &Session<'_>, scope: Scope) -> Result<Scope> {
    Ok(local.lineage(scope.clone()).await?.pop().unwrap_or(scope))
}

async fn state(api: &Api, project: &Scope) -> Result<ProjectMove> {
    let scope_id = project.scope_id.clone();
    api.get_project_move(GetScopeRequest { scope_id }).await
}

async fn cancel(local: &Session<'_>, project: &Scope) -> Result<Output> {
    let name = output::name(project);
    let moved_to = state(local.api, project).await?.moved_to;
    copy::close(local.api, &project.scope_id, None).await?;
    let text = match &moved_to {
        Some(url) => format!(
            "The local copy of {name} takes writes again. What reached {} stays there. \
             If this repository uses that server, {} goes back to the local store.",
            line(url),
            hint("logout --local")
        ),
        None => format!("{name} is not being moved."),
    };
    Output::about(project, text, json!({"reopened": moved_to.is_some()}))
}

async fn dry_run(local: &Session<'_>, project: &Scope) -> Result<Output> {
    let scopes = state(local.api, project).await?.scope_ids.len();
    let references = copy::outside_references(local.api, &project.scope_id).await?;
    let mut lines = vec![format!(
        "{} would move, with {}. Nothing was sent.",
        output::name(project),
        plural(scopes, "Scope")
    )];
    for reference in &references {
        lines.push(describe(local, reference).await?);
    }
    if references.is_empty() {
        lines.push("No reference leaves the project.".into());
    }
    let json = json!({"scope_count": scopes, "outside_references": references});
    Output::about(project, lines.join("\n"), json)
}

async fn describe(local: &Session<'_>, reference: &OutsideReference) -> Result<String> {
    let inside = line(&local.get(&reference.scope_id).await?.title);
    let outside = unless(Code::ScopeNotFound, local.get(&reference.outside_scope_id).await)?;
    let outside = line(outside.as_ref().map_or(&reference.outside_scope_id, |it| &it.title));
    Ok(if reference.kind() == OutsideReferenceKind::ContextReference {
        format!("{inside} has a Context Reference to {outside}, in another project. It is left out on the server.")
    } else {
        format!("{inside} holds what was published from {outside}, in another project. Its evidence stays behind.")
    })
}

async fn move_to(local: &Session<'_>, project: &Scope, server: Server) -> Result<Output> {
    let here = state(local.api, project).await?;
    if let Some(other) = here.moved_to.as_ref().filter(|url| **url != server.url) {
        return Err(parcel::moved(other));
    }
    let remote = Store::on(local.global, Some(server.clone()))?;
    let is_own = own_project(local).await?.as_ref() == Some(project);
    let mut references = Vec::new();
    let is_copied = here.moved_to.is_some() && has_arrived(&remote.api, project).await?;
    if !is_copied {
        // This fails, before anything is closed, on a server that is away, refuses the token, or keeps no activity.
        let probe = ListProfilesRequest {
            limit: Some(1),
            ..Default::default()
        };
        remote.api.list_scope_profiles(probe).await?;
        references = copy::outside_references(local.api, &project.scope_id).await?;
        for reference in &references {
            output::warn(describe(local, reference).await?);
        }
        if is_own && here.moved_to.is_none() {
            local.try_sync(None).await;
        }
        // The sweep notes when revisions with no stamp were first seen, or the server would take them for new.
        let sweep = SyncActivitiesRequest::default();
        local.api.sync_handoff_report_activities(sweep).await?;
        transfer(local.api, &remote.api, &project.scope_id, &server.url).await?;
    }

    let (name, url) = (output::name(project), &server.url);
    let mut text = if is_copied {
        format!("{name} has already moved to {url}.")
    } else {
        format!(
            "Moved {name} to {url}, with {}, and checked the copy.\nThe local copy stays readable, and is closed to writes.",
            plural(here.scope_ids.len(), "Scope")
        )
    };
    if is_own {
        let workspace = local.workspace()?;
        Logins::update(local.global, |logins| logins.use_server(workspace, &server))?;
        // This scan sends the subjects of the commits that are pushed.
        remote.session(local.global, &current_folder()?).try_sync(None).await;
        text += "\nThis repository's checkouts now use that server.";
    } else {
        text += &format!(
            "\nRun {} in its repository to use it there.",
            hint(&format!("move {url}"))
        );
    }
    let json = json!({"server_url": url, "scope_count": here.scope_ids.len(), "outside_references": references});
    Output::about(project, text, json)
}

async fn has_arrived(remote: &Api, project: &Scope) -> Result<bool> {
    let there = unless(Code::ScopeNotFound, state(remote, project).await)?;
    Ok(there.is_some_and(|there| there.state() == MoveState::Arrived))
}

/// The local copy is closed first, so that nothing is written behind the copying. It stays closed after a cut, because
/// the server may have finished unheard.
async fn transfer(local: &Api, remote: &Api, project_id: &str, url: &str) -> Result<()> {
    copy::close(local, project_id, Some(url)).await?;
    let Err(error) = copy::copy(local, remote, project_id).await else {
        return Ok(());
    };
    let advice = if error.is_transient() {
        "The move was cut off. Run it again to go on, or run `powercontext move --cancel` to write locally again."
    } else {
        copy::close(local, project_id, None).await?;
        "The project was not moved, and the local copy takes writes as before."
    };
    Err(Error {
        message: format!("{}. {advice}", error.message.trim_end_matches('.')),
        ..error
    })
}
