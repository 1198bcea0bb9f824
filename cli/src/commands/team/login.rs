//! `login`, `logout` and `whoami`.

use std::{io::IsTerminal, path::Path};

use powercontext_gateway::Api;
use powercontext_model::{Code, Error, Result};
use powercontext_proto::{Empty, Identity};
use serde_json::json;

use super::words::{self, Titles};
use crate::{
    config::Global,
    input::{self, io_error},
    output::{Output, hint, line, table},
    session::{Logins, Server, Session, current_folder, unless},
    workspace::Workspace,
};

#[derive(clap::Args)]
pub struct LoginArgs {
    /// The server, such as https://powercontext.example.com
    url: String,
}

#[derive(clap::Args)]
pub struct LogoutArgs {
    /// The server [default: the one that this repository uses]
    url: Option<String>,
    /// Also send this repository's commands to the local store again
    #[arg(long)]
    local: bool,
}

#[derive(clap::Args)]
pub struct WhoamiArgs {}

async fn identify(server: &Server) -> Result<Identity> {
    Api::remote(&server.url, &server.credentials)?
        .get_identity(Empty {})
        .await
}

/// Empty if none was given. A terminal does not show what is typed.
fn read_token(server: &Server) -> Result<String> {
    if !std::io::stdin().is_terminal() {
        return Ok(String::from_utf8_lossy(&input::read(Path::new("-"))?).trim().into());
    }
    let kept = match server.credentials.token {
        Some(_) => " (Enter keeps the one you have)",
        None => "",
    };
    let terminal = console::Term::stderr();
    let typed = terminal
        .write_str(&format!("Token for {}{kept}: ", server.url))
        .and_then(|()| terminal.read_secure_line());
    Ok(typed
        .map_err(|error| io_error("read", Path::new("the terminal"), error))?
        .trim()
        .into())
}

/// Nothing is kept unless the server takes the token.
pub async fn login(global: &Global, LoginArgs { url }: LoginArgs) -> Result<Output> {
    let mut server = Server::at(global, &url)?;
    let token = read_token(&server)?;
    if !token.is_empty() {
        server.credentials.token = Some(token);
    }
    if server.credentials.token.is_none() {
        return Err(Error::invalid(
            "A token",
            "is needed on standard input. An admin makes one with `powercontext user add`",
        ));
    }
    let identity = unless(Code::Unauthorized, identify(&server).await)?.ok_or_else(|| {
        Code::Unauthorized.error(format!(
            "{} refused this token: it is wrong, expired or revoked. An admin makes a new one with \
             `powercontext user add NAME --replace-token`.",
            server.url
        ))
    })?;

    let folder = current_folder()?;
    let workspace = Workspace::find(&folder)?;
    let was_local = Server::for_folder(global, &folder)?.is_none();
    Logins::update(global, |logins| {
        logins.keep(&server);
        logins.use_server(&workspace, &server);
    })?;

    let place = if workspace.has_git() { "repository" } else { "folder" };
    let mut text = format!(
        "Logged in to {} as {}. Commands, hooks and MCP in this {place} now use that server.",
        server.url,
        words::actor(&identity.name)
    );
    if was_local && workspace.was_bound() {
        text += &format!(
            "\nThis {place}'s earlier work is still in the local store. {} copies it to the server, and {} goes back to it.",
            hint(&format!("move {}", server.url)),
            hint("logout --local")
        );
    }
    Output::new(text, described(Some(&server), &identity))
}

/// The repository keeps its server unless `--local` is given, so that work never goes to another store unnoticed.
pub async fn logout(global: &Global, args: LogoutArgs) -> Result<Output> {
    let folder = current_folder()?;
    let server = match &args.url {
        Some(url) => Server::at(global, url)?,
        None => Server::for_folder(global, &folder)?
            .ok_or_else(|| Error::invalid("URL", "is required, because commands in this folder use no server"))?,
    };
    let workspace = Workspace::find(&folder)?;
    let had_token = Logins::update(global, |logins| {
        if args.local {
            logins.use_local_store(&workspace);
        }
        logins.forget_token(&server)
    })?;
    let mut text = if had_token {
        format!(
            "Logged out of {}. The token is deleted here, and is not revoked.",
            server.url
        )
    } else {
        format!("You were not logged in to {}.", server.url)
    };
    if args.local {
        text += " Commands here use the local store again.";
    }
    Output::new(text, json!({"server_url": server.url, "logged_out": had_token}))
}

fn described(server: Option<&Server>, identity: &Identity) -> serde_json::Value {
    let mut described = json!(identity);
    described["server_url"] = json!(server.map(|server| &server.url));
    described
}

pub async fn whoami(session: &Session<'_>, _: WhoamiArgs) -> Result<Output> {
    let identity = session.api.get_identity(Empty {}).await?;
    let mut text = match (session.server, &identity.name) {
        (None, _) => format!(
            "You use the local store in {}, which needs no login.",
            line(&session.global.home()?.display().to_string())
        ),
        (Some(server), None) => format!("You are the operator of {}, with full access.", server.url),
        (Some(server), Some(name)) => format!("You are {} on {}.", line(name), server.url),
    };
    if !identity.grants.is_empty() {
        let titles = Titles::of(session, identity.grants.iter().flat_map(|grant| &grant.scope_id)).await?;
        let mut rows = vec![vec!["ROLE".into(), "ON".into()]];
        for grant in &identity.grants {
            rows.push(vec![words::role(grant.role()).into(), titles.extent(grant)]);
        }
        text += &format!("\n\n{}", table(&rows));
    } else if !identity.operator {
        text += &format!(
            " You have no grants. Ask a project's admin for one, or start a project with {}.",
            hint("init")
        );
    }
    Output::new(text, described(session.server, &identity))
}
