//! How reports present a Scope: its key, kind, labels, state, locale and time zone.

use powercontext_model::{Code, Error, Result, clock, page::Page, request, text, words::Locale};
use powercontext_proto::{
    CatalogState, GetScopeRequest, ListProfilesRequest, ProfilePage, ResolveCatalogRequest, Scope, ScopeProfile,
    ScopeSelection, UpdateProfileRequest,
};
use serde_json::json;

use crate::{
    Service, keys, projects, selection, store,
    tree::{Node, Tree},
};

pub fn unset(scope: &Scope) -> ScopeProfile {
    ScopeProfile {
        scope_id: scope.scope_id.clone(),
        catalog_state: CatalogState::Included.into(),
        ..Default::default()
    }
}

pub async fn get(service: &Service, request: GetScopeRequest) -> Result<ScopeProfile> {
    Ok(store::get(&mut service.db.read().await?, "scope_id", &request.scope_id)
        .await?
        .profile)
}

pub async fn update(service: &Service, request: UpdateProfileRequest) -> Result<ScopeProfile> {
    let profile = normalized(ScopeProfile {
        scope_id: request.scope_id,
        key: request.key,
        kind: request.kind,
        labels: request.labels,
        catalog_state: request.catalog_state.unwrap_or(CatalogState::Included.into()),
        default_locale: request.default_locale,
        timezone: request.timezone,
        version: request.expected_version + 1,
    })?;
    keys::index_old_rows(&service.db).await?;
    let mut change = service.change().await?;
    let mut holders = Vec::new();
    if let Some(key) = &profile.key {
        holders = keys::holders(&mut change.transaction, key).await?;
    }
    let involved: Vec<_> = holders.iter().chain([&profile.scope_id]).collect();
    let tree = service.tree_around(&mut change.transaction, involved).await?;
    let current = tree.get("scope_id", &profile.scope_id)?;
    let version = current.profile.version;
    if version != request.expected_version {
        let error = Code::ScopeProfileConflict.at(
            "expected_version",
            &format!("is stale: the profile is at version {version}"),
        );
        return Err(error.with(json!({"expected_version": request.expected_version, "current_version": version})));
    }
    // A move may have made the present key ambiguous, and that must not block other changes.
    if profile.key != current.profile.key {
        check_key_is_free(&tree, current, &holders)?;
    }
    projects::check_open(&mut change.transaction, &tree, &current.scope).await?;
    change.append(&current.scope, &profile, change.effective_at).await?;
    change.commit().await?;
    Ok(profile)
}

pub fn normalized(mut profile: ScopeProfile) -> Result<ScopeProfile> {
    if let Some(tag) = &profile.default_locale {
        profile.default_locale = Some(Locale::parse("default_locale", tag)?.tag().into());
    }
    if let Some(name) = &profile.timezone {
        let zone = clock::zone(name)
            .ok_or_else(|| Error::invalid("timezone", "must be an IANA name, such as Asia/Shanghai"))?;
        profile.timezone = zone.iana_name().map(str::to_owned);
    }
    profile.key = profile.key.as_deref().map(text::composed);
    Ok(profile)
}

/// A key is unique in its project, and among the top-level Scopes. `holders` are the Scopes that have it now.
fn check_key_is_free(tree: &Tree, node: &Node, holders: &[String]) -> Result<()> {
    let is_rival = |holder: &&Node| {
        let are_both_top = holder.scope.parent_scope_id.is_none() && node.scope.parent_scope_id.is_none();
        are_both_top || tree.lineage_ids(holder).last() == tree.lineage_ids(node).last()
    };
    match holders.iter().filter_map(|id| tree.find(id)).find(is_rival) {
        // The other Scope may be closed to a principal, so only the operator is told which it is.
        Some(_) if request::principal().is_some() => Err(Code::ScopeProfileConflict.at("key", "is taken")),
        Some(Node { scope, .. }) => {
            let error = Code::ScopeProfileConflict.at("key", &format!("is taken by {}", scope.scope_id));
            Err(error.with(json!({"scope_id": scope.scope_id})))
        }
        None => Ok(()),
    }
}

pub async fn list(service: &Service, mut request: ListProfilesRequest) -> Result<ProfilePage> {
    let (limit, cursor) = (request.limit.take(), request.cursor.take());
    let page = Page::new(format!("{request:?}"), limit, cursor.as_deref())?;
    let key = request.key.as_deref().map(text::composed);
    let selection = request.selection.or_else(|| Some(ScopeSelection::all()));
    let resolve = ResolveCatalogRequest {
        selection,
        include_archived: request.include_archived,
        ..Default::default()
    };
    let catalog = match &key {
        Some(key) => keys::resolve(&service.db, key, resolve).await?,
        None => selection::catalog(service, resolve).await?,
    };
    let profiles = catalog.entries.into_iter().filter_map(|entry| entry.profile);
    let mut items: Vec<_> = profiles
        .filter(|p| p.scope_id.as_str() > page.after_text() && (key.is_none() || p.key == key))
        .collect();
    items.sort_by(|a, b| a.scope_id.cmp(&b.scope_id));
    let next_cursor = page.finish(&mut items, |profile| profile.scope_id.clone());
    Ok(ProfilePage { items, next_cursor })
}
