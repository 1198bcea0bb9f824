//! `doctor`: tries each part as it will really be used, and changes nothing.

mod hosts;

use clap::ValueEnum;
use powercontext_model::{Code, Result};
use powercontext_proto::{Adapter, AdapterKind, Detail, ListScopesRequest, ReportRequest, Scope, ScopeSelection};
use serde::Serialize;
use serde_json::json;

use super::{host::Host, setup::Installed};
use crate::{
    output::{BAD, DIM, GOOD, Output, line, paint, plural},
    session::{Session, unless},
};

/// What was found, or what is wrong and what to do.
type Finding = Result<String, String>;

#[derive(Serialize)]
struct Check {
    name: String,
    ok: bool,
    detail: String,
}

impl Check {
    fn new(name: impl Into<String>, finding: Finding) -> Self {
        Self {
            name: name.into(),
            ok: finding.is_ok(),
            detail: finding.unwrap_or_else(|problem| problem),
        }
    }

    fn line(&self) -> String {
        let verdict = if self.ok {
            paint(GOOD, "ok  ")
        } else {
            paint(BAD, "FAIL")
        };
        format!("{verdict}  {:<17} {}", self.name, line(&self.detail))
    }
}

pub async fn run(session: &Session<'_>) -> Result<Output> {
    let check =
        |name, result: Result<String>| Check::new(name, result.map_err(|error| session.global.explain(error).message));
    let scope = session.scope().await;
    let binding = scope
        .clone()
        .map(|scope| format!("bound to {} ({})", scope.title, scope.scope_id));
    let mut checks = vec![
        check("store", store(session).await),
        check("workspace", binding),
        check("git", git(session).await),
        check("reports", report(session, scope.as_ref().ok()).await),
    ];
    let mut not_set_up = Vec::new();
    if let Ok(workspace) = session.workspace() {
        for host in Host::value_variants() {
            let installed = Installed::read(&workspace.root, *host);
            if installed.is_mentioned {
                checks.extend(hosts::check(session.global, &workspace.root, *host, &installed).await?);
            } else {
                not_set_up.push(host.name());
            }
        }
    }
    let mut lines: Vec<_> = checks.iter().map(Check::line).collect();
    for host in not_set_up {
        lines.push(paint(
            DIM,
            format!("-     {host:<17} not set up; `powercontext setup {host}` does that"),
        ));
    }
    let ok = checks.iter().all(|check| check.ok);
    let details = json!({"ok": ok, "scope_id": scope.ok().map(|scope| scope.scope_id), "checks": checks});
    Ok(Output {
        failed: !ok,
        ..Output::new(lines.join("\n"), details)?
    })
}

async fn store(session: &Session<'_>) -> Result<String> {
    for database in session.databases {
        database.write().await?.commit().await?;
    }
    session
        .api
        .list_scopes(ListScopesRequest {
            limit: Some(1),
            ..Default::default()
        })
        .await?;
    Ok(match session.server {
        Some(_) => "the server answers".into(),
        None => format!("{} can be read and written", session.global.home()?.display()),
    })
}

async fn git(session: &Session<'_>) -> Result<String> {
    let status = session
        .workspace()?
        .git(|repository| powercontext_git::changed_files(repository, None));
    let Some(status) = status else {
        return Ok("this folder has no Git, so alignment is unknown and no commits are recorded".into());
    };
    let adapter = match session.attachment().await? {
        Some(binding) => session.adapter(&binding, AdapterKind::Git).await?,
        None => None,
    };
    match adapter {
        Some(Adapter {
            last_error: Some(error),
            ..
        }) => Err(Code::ActivitySourceUnavailable.error(format!("The last scan failed. {error}"))),
        Some(_) if status.is_err() => Ok("commits are recorded, but the working tree cannot be read".into()),
        Some(_) => Ok("readable, and its commits are recorded".into()),
        None => Ok("readable; its commits are not recorded until `powercontext attach`".into()),
    }
}

async fn report(session: &Session<'_>, scope: Option<&Scope>) -> Result<String> {
    let selection = Some(scope.map_or_else(ScopeSelection::all, |scope| {
        ScopeSelection::exact(vec![scope.scope_id.clone()])
    }));
    let report = session
        .report(ReportRequest {
            selection,
            detail: Some(Detail::Summary.into()),
            ..Default::default()
        })
        .await;
    let report = unless(Code::NotFound, report)?;
    Ok(report.map_or("switched off on this server".into(), |report| {
        format!("a report of {} was made", plural(report.scopes.len(), "Scope"))
    }))
}
