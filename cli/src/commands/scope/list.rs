//! Showing Scopes.

use std::collections::HashMap;

use powercontext_model::{Code, Result, tree};
use powercontext_proto::{
    CatalogState, ListProfilesRequest, Named, ResolveSelectionRequest, Scope, ScopeKind, ScopeProfile, ScopeSelection,
};
use serde_json::json;

use crate::{
    commands::Breadth,
    output::{DIM, Output, hint, line, name, paint, table},
    session::{Session, unless},
};

/// The most profiles that one call gives.
const PAGE_SIZE: usize = 100;

#[derive(Clone, Copy)]
pub enum Layout {
    Flat,
    Tree,
}

/// `said` goes before the Scope's name.
pub async fn show(session: &Session<'_>, scope: &Scope, said: &str) -> Result<Output> {
    let profile = session.profile(scope).await?;
    let mut text = format!("{said}{}", name(scope));
    let mut add = |label: &str, value: &str| {
        if !value.is_empty() {
            text += &format!("\n  {} {}", paint(DIM, format!("{label:<10}")), line(value));
        }
    };
    if scope.summary != scope.title {
        add("Summary", &scope.summary);
    }
    add("Parent", scope.parent_scope_id());
    add("Key", profile.key());
    if let Some(kind) = profile.kind.and_then(ScopeKind::name_of) {
        add("Kind", kind);
    }
    add("Labels", &profile.labels.join(", "));
    add("Context", &scope.context_references.join(", "));
    let references = scope.external_references.iter();
    let references: Vec<_> = references.map(|it| format!("{}={}", it.kind, it.value)).collect();
    add("References", &references.join(", "));
    add("Locale", profile.default_locale());
    add("Time zone", profile.timezone());
    if profile.catalog_state() == CatalogState::Archived {
        add("State", "archived");
    }
    let mut details = json!(scope);
    details["profile"] = json!(profile);
    Output::about(scope, text, details)
}

pub async fn list(session: &Session<'_>, args: Breadth, layout: Layout) -> Result<Output> {
    let request = ResolveSelectionRequest {
        selection: Some(session.selection(args.all).await?),
        include_archived: args.include_archived,
    };
    let mut scopes = session.api.resolve_scope_selection(request).await?.items;
    scopes.sort_by_cached_key(|scope| scope.title.to_lowercase());
    let profiles = profiles(session, &scopes).await?;
    // A repository that cannot be read only costs the list its mark.
    let current = session.bound().await.ok().flatten().map(|scope| scope.scope_id);
    let order = match layout {
        Layout::Tree => tree::draw(&scopes.iter().collect::<Vec<_>>()),
        Layout::Flat => (0..scopes.len()).map(|index| (String::new(), index)).collect(),
    };
    let listed = order.iter().map(|(branches, index)| {
        let scope = &scopes[*index];
        (branches, scope, profiles.get(&scope.scope_id))
    });

    // A long list is made in only the form that will be printed.
    if session.global.json {
        let mut items = Vec::new();
        for (_, scope, profile) in listed {
            let mut item = json!(scope);
            item["profile"] = json!(profile);
            items.push(item);
        }
        let mut json = json!({"current_scope_id": current});
        json["items"] = items.into();
        return Ok(Output {
            json: Some(json),
            ..Default::default()
        });
    }
    if scopes.is_empty() {
        return Ok(Output::raw(format!(
            "There are no Scopes yet. {} makes one for a repository.",
            hint("init")
        )));
    }
    let mut rows = vec![["TITLE", "KEY", "ID", ""].map(String::from).to_vec()];
    for (branches, scope, profile) in listed {
        let mut notes = Vec::new();
        notes.extend(profile.and_then(|profile| ScopeKind::name_of(profile.kind?)));
        if current.as_ref() == Some(&scope.scope_id) {
            notes.push("this worktree");
        }
        if profile.is_some_and(|profile| profile.catalog_state() == CatalogState::Archived) {
            notes.push("archived");
        }
        let key = profile.map_or("", ScopeProfile::key);
        rows.push(vec![
            format!("{branches}{}", line(&scope.title)),
            line(key),
            line(&scope.scope_id),
            notes.join(", "),
        ]);
    }
    Ok(Output::raw(table(&rows)))
}

/// Each page names its own Scopes, as the service would resolve a whole subtree again for every page of it.
/// With reports switched off there are no profiles.
async fn profiles(session: &Session<'_>, scopes: &[Scope]) -> Result<HashMap<String, ScopeProfile>> {
    let mut profiles = HashMap::new();
    for page in scopes.chunks(PAGE_SIZE) {
        let ids = page.iter().map(|scope| scope.scope_id.clone()).collect();
        let request = ListProfilesRequest {
            selection: Some(ScopeSelection::exact(ids)),
            include_archived: true,
            limit: Some(PAGE_SIZE as i64),
            ..Default::default()
        };
        let Some(page) = unless(Code::NotFound, session.api.list_scope_profiles(request).await)? else {
            break;
        };
        profiles.extend(
            page.items
                .into_iter()
                .map(|profile| (profile.scope_id.clone(), profile)),
        );
    }
    Ok(profiles)
}
