//! `start` and `scope`: the catalog, and which Scope this worktree is on.

mod edit;
mod list;

use clap::Subcommand;
use powercontext_model::Result;
use powercontext_proto::{CatalogState, Scope, ScopeKind};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Breadth, attach};
use crate::{
    input::Choice,
    output::{Output, line, name},
    session::Session,
};

#[derive(Subcommand)]
pub enum Command {
    /// Make a Scope, at the top unless it has a --parent. This worktree stays on its own
    #[command(
        after_help = "Example:\n  powercontext scope create \"Payments\" --parent checkout --key payments --label backend"
    )]
    Create(edit::Create),
    /// List this project's Scopes
    List(Breadth),
    /// Draw this project's Scopes as a tree
    Tree(Breadth),
    /// Show a Scope and its profile
    Show(Named),
    /// Change a Scope or its profile. What is not named stays
    #[command(
        after_help = "Examples:\n  powercontext scope update parser --title \"CSV parser\" --reference issue=PC-142\n  powercontext scope update --context conventions --clear labels"
    )]
    Update(edit::Update),
    /// Hide a Scope and those beneath it from reports. Nothing is deleted
    Archive {
        #[command(flatten)]
        named: Named,
        /// Bring it back
        #[arg(long)]
        undo: bool,
    },
    /// Bind this worktree to a Scope
    Use(Use),
}

#[derive(clap::Args)]
pub struct Named {
    /// [default: this worktree's]
    #[arg(value_name = "ID|KEY")]
    name: Option<String>,
}

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Use {
    /// The Scope's id or key
    #[arg(id = "name", value_name = "ID|KEY")]
    scope: String,
}

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    title: String,
    /// A short name, unique in the project
    #[arg(long)]
    key: Option<String>,
    #[arg(long)]
    kind: Option<Choice<ScopeKind>>,
}

impl Named {
    async fn resolve(&self, session: &Session<'_>) -> Result<Scope> {
        match &self.name {
            Some(name) => session.find(name).await,
            None => session.scope().await,
        }
    }
}

pub async fn run(session: &Session<'_>, command: Command) -> Result<Output> {
    match command {
        Command::Create(args) => edit::create(session, args).await,
        Command::List(args) => list::list(session, args, list::Layout::Flat).await,
        Command::Tree(args) => list::list(session, args, list::Layout::Tree).await,
        Command::Show(named) => list::show(session, &named.resolve(session).await?, "").await,
        Command::Update(args) => edit::update(session, args).await,
        Command::Archive { named, undo } => {
            let state = if undo {
                CatalogState::Included
            } else {
                CatalogState::Archived
            };
            edit::set_state(session, named.resolve(session).await?, state).await
        }
        Command::Use(args) => switch(session, args).await,
    }
}

/// The new Scope goes under `--scope`, or else under the project's, and reads the notes of those above it.
pub async fn start(session: &Session<'_>, args: Start) -> Result<Output> {
    let parent = match &session.global.scope {
        Some(name) => session.find(name).await?,
        None => {
            session
                .get(&session.project_id().await?.ok_or_else(|| session.unbound())?)
                .await?
        }
    };
    let lineage = session.lineage(parent).await?;
    session.workspace()?.part(None)?.claim()?;
    let fields = edit::Fields {
        key: args.key,
        kind: args.kind,
        parent: lineage.first().map(|parent| parent.scope_id.clone()),
        context: lineage.into_iter().map(|ancestor| ancestor.scope_id).collect(),
        ..Default::default()
    };
    let scope = edit::make(session, args.title, fields).await?;
    move_to(
        session,
        &scope,
        format!("Started {}, and bound this worktree to it.", name(&scope)),
    )
    .await
}

pub async fn switch(session: &Session<'_>, args: Use) -> Result<Output> {
    let scope = session.find(&args.scope).await?;
    move_to(session, &scope, format!("This worktree is on {}.", name(&scope))).await
}

async fn move_to(session: &Session<'_>, scope: &Scope, said: String) -> Result<Output> {
    // The reflog goes with its worktree, so what it says of the last Scope is recorded now.
    session.try_sync_own().await;
    let (mut workspace, mut lines) = (session.workspace()?.part(None)?, vec![said]);
    let mut project = session.main_checkout(&workspace).await?;
    if project.is_some() {
        let lineage = session.lineage(scope.clone()).await?;
        project = project.filter(|project| lineage.iter().any(|ancestor| ancestor.scope_id == *project));
    }
    match project {
        // Naming a Scope of the main checkout's project is the choice to join it.
        Some(project) => {
            attach::join(session, &mut workspace, &project, scope, None, &mut lines).await?;
        }
        None => {
            session.bind(&mut workspace, Some(&scope.scope_id)).await?;
            // Reports learn from a scan where a Scope's work happens.
            session.try_sync_own().await;
        }
    }
    workspace.note_session_choice(session.caller.session_id.as_ref().map(|_| scope.scope_id.as_str()));
    workspace.settle_sessions(&scope.scope_id);
    if workspace.is_contested(&scope.scope_id) {
        lines.push(format!(
            "An agent's session works on another Scope in this checkout. Until it stops, a commit here is unassigned \
             unless its message has the line `Scope: {}`.",
            line(&scope.scope_id)
        ));
    }
    Output::about(
        scope,
        lines.join("\n"),
        json!({"parent_scope_id": scope.parent_scope_id, "workspace_instance_id": workspace.id()}),
    )
}
