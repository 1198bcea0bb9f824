//! `user`.

use clap::Subcommand;
use powercontext_model::{Clock, Result};
use powercontext_proto::{AddUserRequest, ListUsersRequest, RevokeUserRequest, User};
use serde_json::json;

use super::words;
use crate::{
    output::{Output, hint, line, table},
    session::Session,
};

#[derive(Subcommand)]
pub enum Command {
    /// Add a person or a service, and print their token, this once
    #[command(
        after_help = "Examples:\n  powercontext user add reviewer\n  powercontext user add ci --service --expires 90d"
    )]
    Add(Add),
    /// List everyone whom the server knows
    List,
    /// End someone's token and all their grants. What they wrote stays
    Revoke { name: String },
}

#[derive(clap::Args)]
pub struct Add {
    /// The name that their work is stamped with, and is addressed to
    name: String,
    /// A program, and no person
    #[arg(long)]
    service: bool,
    /// Allow everything, in every project, and managing users
    #[arg(long)]
    admin: bool,
    /// When the token expires, such as 90d or 2027-06-30 [default: never]
    #[arg(long, value_name = "WHEN", value_parser = words::parse_expiry)]
    expires: Option<i64>,
    /// Replace the token that they have. Their grants stay
    #[arg(long)]
    replace_token: bool,
}

pub async fn run(session: &Session<'_>, command: Command) -> Result<Output> {
    match command {
        Command::Add(args) => add(session, args).await,
        Command::List => list(session).await,
        Command::Revoke { name } => {
            let request = RevokeUserRequest {
                name,
                ..Default::default()
            };
            let user = session.api.revoke_user(request).await?;
            let text = format!("{} is revoked, and has no token and no grants.", line(&user.name));
            Output::new(text, user)
        }
    }
}

async fn add(session: &Session<'_>, args: Add) -> Result<Output> {
    let request = AddUserRequest {
        name: args.name.clone(),
        service: args.service,
        admin: args.admin,
        expires_at: args.expires,
        replace_token: args.replace_token,
        ..Default::default()
    };
    let added = session.api.add_user(request).await?;
    let url = session.server.map_or("URL", |server| &server.url);
    let lifetime = match args.expires {
        Some(end) => format!("expires on {}", words::time(end)),
        None => "does not expire".into(),
    };
    let text = format!(
        "The token of {} is shown this once, and {lifetime}:\n\n  {}\n\nThey give it to {}.",
        line(&args.name),
        added.token,
        hint(&format!("login {url}"))
    );
    let mut json = json!(added.user);
    json["token"] = added.token.into();
    Output::new(text, json)
}

fn token_state(user: &User, now: i64) -> String {
    match (user.revoked_at, user.expires_at) {
        (Some(time), _) => format!("revoked on {}", words::time(time)),
        _ if !user.has_token => "none".into(),
        (None, Some(end)) if end <= now => format!("expired on {}", words::time(end)),
        (None, Some(end)) => format!("expires on {}", words::time(end)),
        (None, None) => "does not expire".into(),
    }
}

async fn list(session: &Session<'_>) -> Result<Output> {
    let mut users = Vec::new();
    let mut cursor = None;
    loop {
        let limit = Some(100);
        let page = session.api.list_users(ListUsersRequest { limit, cursor }).await?;
        users.extend(page.items);
        cursor = page.next_cursor;
        if cursor.is_none() {
            break;
        }
    }
    let now = Clock::default().now();
    let mut rows = vec![["NAME", "KIND", "TOKEN"].map(String::from).to_vec()];
    for user in &users {
        let kind = if user.service { "service" } else { "person" };
        let admin = if user.admin { ", admin" } else { "" };
        rows.push(vec![line(&user.name), format!("{kind}{admin}"), token_state(user, now)]);
    }
    let text = if users.is_empty() {
        format!("There are no users. {} adds one.", hint("user add NAME"))
    } else {
        table(&rows)
    };
    Output::new(text, json!({"items": users}))
}
