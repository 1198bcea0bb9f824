//! `grant`.

use powercontext_model::{Code, Result, text::name_key};
use powercontext_proto::{AddGrantRequest, GetScopeRequest, Grant, RevokeGrantRequest, Role, Scope};
use serde_json::json;

use super::words::{self, Titles};
use crate::{
    output::{self, Output, line, table},
    session::{Session, unless},
};

#[derive(clap::Args)]
pub struct Args {
    /// Whose role it is. With no name, list who has access
    #[arg(requires = "role")]
    name: Option<String>,
    role: Option<ScopeRole>,
    /// This Scope alone, without what lies beneath it
    #[arg(long, requires = "name")]
    only: bool,
    /// When the grant ends, such as 14d or 2027-06-30 [default: never]
    #[arg(long, value_name = "WHEN", value_parser = words::parse_expiry, requires = "name")]
    expires: Option<i64>,
    /// Take the role away
    #[arg(long, requires = "name", conflicts_with = "expires")]
    revoke: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ScopeRole {
    /// Reads
    Viewer,
    /// Reads, starts work, hands off and answers
    Contributor,
    /// Reads, and decides on proposed Experience
    Reviewer,
    /// Does all of that, changes and moves Scopes, and grants
    Admin,
}

impl From<ScopeRole> for Role {
    fn from(role: ScopeRole) -> Self {
        match role {
            ScopeRole::Viewer => Self::Viewer,
            ScopeRole::Contributor => Self::Contributor,
            ScopeRole::Reviewer => Self::Reviewer,
            ScopeRole::Admin => Self::Admin,
        }
    }
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let scope = session.named_or_project().await?;
    let Some((name, role)) = args.name.zip(args.role.map(Role::from)) else {
        return list(session, &scope).await;
    };
    let scope_id = Some(scope.scope_id.clone());
    let (change, changed) = if args.revoke {
        let request = RevokeGrantRequest {
            name: name.clone(),
            role: role.into(),
            scope_id,
            ..Default::default()
        };
        ("no longer has", session.api.revoke_grant(request).await?.items)
    } else {
        let request = AddGrantRequest {
            name: name.clone(),
            role: role.into(),
            scope_id,
            only: args.only,
            expires_at: args.expires,
            ..Default::default()
        };
        ("has", vec![session.api.add_grant(request).await?])
    };

    // Roles add up, so someone who is meant to lose a right may keep it through another grant.
    let mut others = others_of(session, &scope, &name).await?;
    others.retain(|other| changed.iter().all(|grant| grant.grant_id != other.grant_id));
    let scope_ids = changed.iter().chain(&others).flat_map(|grant| &grant.scope_id);
    let titles = Titles::of(session, scope_ids).await?;
    let mut lines = Vec::new();
    for (verb, grants) in [(change, &changed), ("still has", &others)] {
        for grant in grants {
            let role = words::role(grant.role());
            lines.push(format!(
                "{} {verb} the role {role} on {}.",
                line(&grant.name),
                titles.extent(grant)
            ));
        }
    }
    Output::about(
        &scope,
        lines.join("\n"),
        json!({"items": changed, "other_grants": others}),
    )
}

async fn reaching(session: &Session<'_>, scope: &Scope) -> Result<Vec<Grant>> {
    let request = GetScopeRequest {
        scope_id: scope.scope_id.clone(),
    };
    Ok(session.api.list_grants(request).await?.items)
}

/// None if the caller has just revoked their own last grant, and can read the Scope no more.
async fn others_of(session: &Session<'_>, scope: &Scope, name: &str) -> Result<Vec<Grant>> {
    let grants = unless(Code::ScopeNotFound, reaching(session, scope).await)?;
    Ok(grants
        .into_iter()
        .flatten()
        .filter(|grant| name_key(&grant.name) == name_key(name))
        .collect())
}

async fn list(session: &Session<'_>, scope: &Scope) -> Result<Output> {
    let grants = reaching(session, scope).await?;
    let titles = Titles::of(session, grants.iter().flat_map(|grant| &grant.scope_id)).await?;
    let mut rows = vec![["NAME", "ROLE", "ON", "GRANTED BY"].map(String::from).to_vec()];
    for grant in &grants {
        rows.push(vec![
            line(&grant.name),
            words::role(grant.role()).into(),
            titles.extent(grant),
            words::actor(&grant.granted_by),
        ]);
    }
    let text = if grants.is_empty() {
        format!(
            "Only the server's operator and admins have access to {}.",
            output::name(scope)
        )
    } else {
        table(&rows)
    };
    Output::about(scope, text, json!({"items": grants}))
}
