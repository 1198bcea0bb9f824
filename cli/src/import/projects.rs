//! The catalog of 0.1.0, rewritten as Scopes.
//!
//! A Project may have been one piece of work or only a saved view, and the file does not say which. So it becomes the
//! parent of its Workstreams only when the user says so.

use std::collections::{BTreeMap, HashSet};

use powercontext_model::{Result, clock, json};
use powercontext_proto::{
    ActivityRef, CatalogState, ExternalReference, ImportedScope, Named, Scope, ScopeKind, ScopeProfile,
    WorkspaceBinding,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{
    catalog::Catalog,
    file::File,
    summary::{REFUSED, Summary, Topic},
};

pub const UNCONFIRMED: &str = "Pass --projects-as-parents if each Project's Workstreams are parts of it";
const PROJECTS: Topic = Topic::LeftOut("Projects", UNCONFIRMED);
const WORKSPACES: Topic = Topic::LeftOut("Workspaces of Projects", UNCONFIRMED);
const ZONES: Topic = Topic::LeftOut("Time zones", "They are not IANA names");

#[derive(Deserialize)]
struct Project {
    project_id: String,
    project_key: String,
    title: String,
    description: Option<String>,
    default_locale: Option<String>,
    timezone: Option<String>,
    catalog_state: String,
    version: i64,
}

#[derive(Deserialize)]
struct Workstream {
    scope_id: String,
    project_id: String,
    key: Option<String>,
    title: String,
    kind: String,
    labels: Vec<String>,
    external_refs: Vec<ActivityRef>,
    catalog_state: String,
    version: i64,
}

pub async fn read(file: &mut File, as_parents: bool, summary: &mut Summary) -> Result<Catalog> {
    let mut catalog = Catalog::default();
    let mut projects = BTreeMap::new();
    for mut project in payloads::<Project>(file, "pc_handoff_report_projects", summary).await? {
        if let Some(zone) = project.timezone.take_if(|zone| clock::zone(zone).is_none()) {
            summary.note(ZONES, format!("{zone}, of {}", project.title));
        }
        match as_parents {
            true => catalog.add(project.as_scope(), summary),
            false => summary.note(PROJECTS, format!("{} ({})", project.project_key, project.title)),
        }
        projects.insert(project.project_id.clone(), project);
    }
    for workstream in payloads::<Workstream>(file, "pc_handoff_report_workstreams", summary).await? {
        let project = projects.get(&workstream.project_id);
        catalog.add(workstream.into_scope(project, as_parents), summary);
    }
    // Any string was a Scope as soon as something was written to it. `add` keeps a Workstream of the same id.
    let written = "SELECT scope_id FROM pc_sources UNION SELECT scope_id FROM pc_artifacts";
    for (scope_id,) in file.all::<(String,)>(written).await? {
        let scope = Scope {
            title: scope_id.clone(),
            summary: scope_id.clone(),
            scope_id,
            version: 1,
            ..Default::default()
        };
        catalog.add(
            ImportedScope {
                scope: Some(scope),
                ..Default::default()
            },
            summary,
        );
    }
    for mut workspace in payloads::<Map<_, _>>(file, "pc_handoff_report_workspace_bindings", summary).await? {
        let project_id = workspace.remove("project_id").unwrap_or_default();
        workspace.insert("scope_id".into(), project_id);
        match json::message::<WorkspaceBinding>("workspace", &Value::Object(workspace).to_string()) {
            Ok(workspace) if as_parents => catalog.workspaces.push(workspace),
            Ok(workspace) => summary.note(WORKSPACES, workspace.workspace_instance_id),
            Err(error) => summary.note(REFUSED, error),
        }
    }
    Ok(catalog)
}

/// The tables of reports are missing where reports were switched off.
async fn payloads<T: DeserializeOwned>(file: &mut File, table: &'static str, summary: &mut Summary) -> Result<Vec<T>> {
    if !file.has(table) {
        return Ok(Vec::new());
    }
    let rows: Vec<(i64, Vec<u8>)> = file
        .all(sqlx::AssertSqlSafe(format!("SELECT rowid, payload FROM {table}")))
        .await?;
    let parse = |(row, payload): (i64, Vec<u8>)| {
        let parsed = json::parse_foreign("payload", &payload);
        parsed
            .inspect_err(|error| summary.note(REFUSED, format!("row {row} of {table}: {error}")))
            .ok()
    };
    Ok(rows.into_iter().filter_map(parse).collect())
}

impl Project {
    fn profile(&self) -> ScopeProfile {
        ScopeProfile {
            key: Some(self.project_key.clone()),
            catalog_state: CatalogState::from_name(&self.catalog_state).unwrap_or_default().into(),
            default_locale: self.default_locale.clone(),
            timezone: self.timezone.clone(),
            version: self.version,
            ..Default::default()
        }
    }

    fn as_scope(&self) -> ImportedScope {
        let scope = Scope {
            scope_id: self.project_id.clone(),
            title: self.title.clone(),
            summary: self
                .description
                .clone()
                .filter(|text| !text.trim().is_empty())
                .unwrap_or(self.title.clone()),
            version: self.version,
            ..Default::default()
        };
        ImportedScope {
            scope: Some(scope),
            profile: Some(self.profile()),
            idempotency_key: None,
        }
    }
}

impl Workstream {
    fn into_scope(self, project: Option<&Project>, beneath_it: bool) -> ImportedScope {
        // With no parent to inherit from, the Scope holds its Project's settings itself.
        let inherited = match project {
            Some(project) if !beneath_it => project.profile(),
            _ => ScopeProfile::default(),
        };
        let state = match inherited.catalog_state() {
            CatalogState::Archived => CatalogState::Archived,
            _ => CatalogState::from_name(&self.catalog_state).unwrap_or_default(),
        };
        let profile = ScopeProfile {
            key: self.key,
            kind: ScopeKind::from_name(&self.kind).map(Into::into),
            labels: self.labels,
            catalog_state: state.into(),
            version: self.version,
            ..inherited
        };
        let mut seen = HashSet::new();
        let references = self.external_refs.into_iter().map(external_reference);
        let scope = Scope {
            scope_id: self.scope_id,
            summary: self.title.clone(),
            title: self.title,
            parent_scope_id: beneath_it.then_some(self.project_id),
            context_references: Vec::new(),
            external_references: references.filter(|reference| seen.insert(reference.clone())).collect(),
            version: self.version,
        };
        ImportedScope {
            scope: Some(scope),
            profile: Some(profile),
            idempotency_key: None,
        }
    }
}

fn external_reference(
    ActivityRef {
        kind,
        provider,
        external_id,
        url,
    }: ActivityRef,
) -> ExternalReference {
    let value = match (url, provider) {
        // Workspace detection compares this with the checkout's branch.
        _ if kind == "branch" => external_id,
        (Some(url), _) if url.len() <= 2000 => url,
        (_, Some(provider)) => format!("{provider}:{external_id}"),
        (_, None) => external_id,
    };
    ExternalReference { kind, value }
}
