//! Showing Scopes.

use std::collections::HashMap;

use powercontext_model::{Code, Result, tree};
use powercontext_proto::*;
use serde_json::json;

use crate::{
    commands::Breadth,
    output::{DIM, Output, hint, line, name, paint, table},
    session::{Session, unless},
};

pub async fn show(session: &Session<'_>, scope: &Scope, said: &str) -> Result<Output> {
    let profile = session.profile(scope).await?;
    let references: Vec<_> = scope
        .external_references
        .iter()
        .map(|it| format!("{}={}", it.kind, it.value))
        .collect();
    let fields = [
        (
            "Summary",
            if scope.summary == scope.title {
                ""
            } else {
                &scope.summary
            },
        ),
        ("Parent", scope.parent_scope_id()),
        ("Key", profile.key()),
        ("Kind", profile.kind.and_then(ScopeKind::name_of).unwrap_or_default()),
        ("Labels", &profile.labels.join(", ")),
        ("Context", &scope.context_references.join(", ")),
        ("References", &references.join(", ")),
        ("Locale", profile.default_locale()),
        ("Time zone", profile.timezone()),
        (
            "State",
            if profile.catalog_state() == CatalogState::Archived {
                "archived"
            } else {
                ""
            },
        ),
    ];
    let lines = fields
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(label, value)| format!("\n  {} {}", paint(DIM, format!("{label:<10}")), line(value)));
    let mut output = Output::about(
        scope,
        format!("{said}{}{}", name(scope), lines.collect::<String>()),
        scope,
    )?;
    output.json.iter_mut().for_each(|json| json["profile"] = json!(profile));
    Ok(output)
}

pub async fn list(session: &Session<'_>, args: Breadth, as_tree: bool) -> Result<Output> {
    let (selection, include_archived) = (Some(session.selection(args.all).await?), args.include_archived);
    let mut scopes = session
        .api
        .resolve_scope_selection(ResolveSelectionRequest {
            selection: selection.clone(),
            include_archived,
        })
        .await?
        .items;
    scopes.sort_by_cached_key(|scope| scope.title.to_lowercase());
    let mut profiles = HashMap::new();
    let mut request = ListProfilesRequest {
        selection,
        include_archived,
        limit: Some(100),
        ..Default::default()
    };
    loop {
        let page = unless(Code::NotFound, session.api.list_scope_profiles(request.clone()).await)?.unwrap_or_default();
        profiles.extend(
            page.items
                .into_iter()
                .map(|profile| (profile.scope_id.clone(), profile)),
        );
        request.cursor = page.next_cursor;
        if request.cursor.is_none() {
            break;
        }
    }
    let current = session.bound().await.ok().flatten().map(|scope| scope.scope_id);
    let order = match as_tree {
        true => tree::draw(&scopes.iter().collect::<Vec<_>>()),
        false => (0..scopes.len()).map(|index| (String::new(), index)).collect(),
    };
    let row = |(lines, index): &(String, usize)| {
        let scope = &scopes[*index];
        let profile = profiles.get(&scope.scope_id).cloned().unwrap_or_default();
        let notes = [
            (current.as_ref() == Some(&scope.scope_id), "this worktree"),
            (profile.catalog_state() == CatalogState::Archived, "archived"),
        ];
        let notes: Vec<_> = profile
            .kind
            .and_then(ScopeKind::name_of)
            .into_iter()
            .chain(notes.iter().filter(|it| it.0).map(|it| it.1))
            .collect();
        vec![
            format!("{lines}{}", line(&scope.title)),
            line(profile.key()),
            line(&scope.scope_id),
            notes.join(", "),
        ]
    };
    let header = ["TITLE", "KEY", "ID", ""].map(String::from).to_vec();
    let text = match scopes.is_empty() {
        true => format!("There are no Scopes yet. {} makes one for a repository.", hint("init")),
        false => table(&[header].into_iter().chain(order.iter().map(row)).collect::<Vec<_>>()),
    };
    let item = |(_, index): &(String, usize)| {
        let mut item = json!(scopes[*index]);
        item["profile"] = json!(profiles.get(&scopes[*index].scope_id));
        item
    };
    Output::new(
        text,
        json!({"current_scope_id": current, "items": order.iter().map(item).collect::<Vec<_>>()}),
    )
}
