//! `init`: a top-level Scope for this repository.

use std::{env, path::PathBuf};

use powercontext_model::{Code, Error, Result, clock, digest, words::Locale};
use powercontext_proto::{CreateScopeRequest, SignalStrength, UpdateProfileRequest, WorkspaceDetection};
use serde_json::json;

use super::attach;
use crate::{
    output::{Output, hint, name},
    session::{Session, unless},
};

#[derive(clap::Args)]
pub struct Args {
    /// [default: the folder's name]
    #[arg(long)]
    title: Option<String>,
    /// An IANA name, for weekly and monthly reports [default: yours]
    #[arg(long)]
    timezone: Option<String>,
    /// The reports' language [default: yours]
    #[arg(long, value_parser = ["en", "zh-CN"], ignore_case = true)]
    locale: Option<String>,
    /// Make a project of one folder of a monorepo
    #[arg(long, value_name = "DIR")]
    subpath: Option<PathBuf>,
    /// Make a new Scope even though this repository is known
    #[arg(long)]
    new: bool,
}

pub fn own_timezone() -> String {
    jiff::tz::TimeZone::system()
        .iana_name()
        .filter(|name| clock::zone(name).is_some())
        .unwrap_or("UTC")
        .into()
}

pub fn locale_of(name: Option<String>) -> Locale {
    let own = || {
        ["LC_ALL", "LC_MESSAGES", "LANG"]
            .into_iter()
            .find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
    };
    if name
        .or_else(own)
        .is_some_and(|name| name.to_lowercase().starts_with("zh"))
    {
        Locale::Chinese
    } else {
        Locale::English
    }
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let timezone = args.timezone.unwrap_or_else(own_timezone);
    clock::zone(timezone.trim())
        .ok_or_else(|| Error::invalid("--timezone", "must be an IANA name, such as Asia/Shanghai"))?;
    let mut workspace = session.workspace()?.part(args.subpath.as_deref())?;
    let detection = unless(Code::NotFound, session.detect(&workspace).await)?;
    let has_reports = detection.is_some();
    let WorkspaceDetection {
        binding,
        mut candidates,
        ..
    } = detection.unwrap_or_default();
    // Shared history alone is what a fork has, and a fork is a project of its own.
    candidates.retain(|candidate| candidate.strength() != SignalStrength::Weak && !args.new);
    if let Some(own) = candidates
        .first()
        .filter(|candidate| candidate.strength() == SignalStrength::Exact)
    {
        let scope = session.get(&own.scope_id).await?;
        let text = format!(
            "This checkout is attached to {} already. Nothing changed.",
            name(&scope)
        );
        return Output::about(&scope, text, json!({"created": false, "candidates": candidates}));
    }
    if !candidates.is_empty() {
        let advice = "Run `powercontext attach` to join it, or `powercontext init --new` for a project of its own.";
        return Err(attach::ambiguous(
            "This repository is known already",
            &candidates,
            advice,
        ));
    }

    let title = args
        .title
        .or_else(|| workspace.name())
        .ok_or_else(|| Error::invalid("--title", "is required, because this folder has no name"))?;
    // An init that was cut off finds its Scope again.
    let attempt = digest::hex_key(&[
        workspace.claim()?.as_bytes(),
        title.as_bytes(),
        &binding.as_ref().map_or(0, |it| it.version).to_le_bytes(),
    ]);
    let request = CreateScopeRequest {
        summary: title.clone(),
        title,
        idempotency_key: format!("init:{attempt}"),
        ..Default::default()
    };
    let scope = session.api.create_scope(request).await?;
    let locale = locale_of(args.locale).tag();
    let mut lines = vec![format!("Created {}.", name(&scope))];
    let mut recorded = None;
    if has_reports {
        let profile = UpdateProfileRequest {
            scope_id: scope.scope_id.clone(),
            default_locale: Some(locale.into()),
            timezone: Some(timezone.clone()),
            ..Default::default()
        };
        unless(
            Code::ScopeProfileConflict,
            session.api.update_scope_profile(profile).await,
        )?;
        lines.push(format!(
            "Its reports are in {locale}, with weeks and months in {timezone}."
        ));
        recorded = attach::join(
            session,
            &mut workspace,
            &scope.scope_id,
            &scope,
            binding.as_ref(),
            &mut lines,
        )
        .await?;
    } else {
        session.bind(&mut workspace, Some(&scope.scope_id)).await?;
    }
    lines.push(format!(
        "Next: {} for a piece of work, or {}.",
        hint("start TITLE"),
        hint("report weekly")
    ));
    let details = json!({"created": true, "workspace_instance_id": workspace.id(), "locale": locale, "timezone": timezone, "recorded": recorded});
    Output::about(&scope, lines.join("\n"), details)
}
