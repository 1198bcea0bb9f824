//! Scopes, bindings and workspaces: reading those of 1.4.1, and sending those of either release.

use std::collections::{BTreeMap, BTreeSet};

use powercontext_gateway::Api;
use powercontext_model::{Result, json};
use powercontext_proto::{
    BindingKey, Check, GetScopeRequest, ImportCatalogRequest, ImportedScope, ResolveBindingRequest, Scope,
    ScopeBinding, UpdateScopeRequest, Violation, WorkspaceBinding,
};

use super::{
    file::File,
    is_refusal,
    summary::{REFUSED, Summary, Topic},
};

const BATCH: usize = 500;

const DANGLING: Topic = Topic::LeftOut("Links to Scopes", "The Scope that they name is not imported");
const KEPT: Topic = Topic::LeftOut(
    "Catalog entries that differ here",
    "What this installation has was kept",
);
const DEFAULT: Topic = Topic::LeftOut("The choice of default Scope", "This installation has its own");
const ADOPTED: Topic = Topic::Changed("Scopes of an earlier import", "They moved beneath their Project");

#[derive(Default)]
pub struct Catalog {
    scopes: BTreeMap<String, ImportedScope>,
    bindings: Vec<ScopeBinding>,
    pub workspaces: Vec<WorkspaceBinding>,
    default_scope_id: Option<String>,
}

pub async fn read(file: &mut File, summary: &mut Summary) -> Result<Catalog> {
    let mut catalog = Catalog::default();
    for (scope, idempotency_key) in file.all::<(String, _)>(include_str!("sql/scopes.sql")).await? {
        let scope = Some(json::parse("scope", scope.as_bytes())?);
        catalog.add(
            ImportedScope {
                scope,
                profile: None,
                idempotency_key,
            },
            summary,
        );
    }
    let bindings = file
        .all("SELECT integration, kind, external_id, scope_id FROM pc_scope_bindings")
        .await?;
    let binding = |(integration, kind, external_id, scope_id)| ScopeBinding {
        key: Some(BindingKey {
            integration,
            kind,
            external_id,
        }),
        scope_id,
    };
    catalog.bindings = bindings.into_iter().map(binding).collect();
    let mut default = file
        .all("SELECT scope_id FROM pc_scope_settings WHERE name = 'default'")
        .await?;
    catalog.default_scope_id = default.pop().map(|(scope_id,)| scope_id);
    Ok(catalog)
}

impl Catalog {
    pub fn add(&mut self, mut imported: ImportedScope, summary: &mut Summary) {
        let scope_id = imported.scope.get_or_insert_default().scope_id.clone();
        match imported.check() {
            Ok(()) => drop(self.scopes.entry(scope_id).or_insert(imported)),
            Err(Violation { field, rule }) => {
                summary.note(
                    REFUSED,
                    format!("Scope {scope_id}, and all that it holds: {field} {rule}"),
                );
            }
        }
    }

    /// Returns the ids of the file's Scopes, all of which exist here by then.
    pub async fn send(mut self, api: &Api, summary: &mut Summary) -> Result<BTreeSet<String>> {
        let scope_ids: BTreeSet<_> = self.scopes.keys().cloned().collect();
        self.drop_links_beyond(&scope_ids, summary);
        while !self.scopes.is_empty() {
            send_scopes(api, self.next_scopes(), summary).await?;
        }
        for bindings in self.bindings.chunks(BATCH) {
            send_bindings(api, bindings, summary).await?;
        }
        for workspace in self.workspaces {
            let name = format!("workspace {}", workspace.workspace_instance_id);
            match api
                .import_catalog(ImportCatalogRequest {
                    workspaces: vec![workspace],
                    ..Default::default()
                })
                .await
            {
                Err(error) if is_refusal(&error) => summary.note(REFUSED, format!("{name}: {error}")),
                result => summary.added.workspaces += result?.workspaces,
            }
        }
        if let Some(scope_id) = self.default_scope_id {
            let request = ImportCatalogRequest {
                default_scope_id: Some(scope_id.clone()),
                ..Default::default()
            };
            if !api.import_catalog(request).await?.default_scope_kept {
                summary.note(DEFAULT, scope_id);
            }
        }
        Ok(scope_ids)
    }

    fn drop_links_beyond(&mut self, scope_ids: &BTreeSet<String>, summary: &mut Summary) {
        let mut holds = |from: &str, to: &String| {
            let found = scope_ids.contains(to);
            if !found {
                summary.note(DANGLING, format!("from {from} to {to}"));
            }
            found
        };
        for scope in self.scopes.values_mut().flat_map(|imported| &mut imported.scope) {
            scope.parent_scope_id.take_if(|parent| !holds(&scope.scope_id, parent));
            scope
                .context_references
                .retain(|reference| holds(&scope.scope_id, reference));
        }
        self.bindings
            .retain(|binding| holds(&binding_name(binding), &binding.scope_id));
        self.workspaces
            .retain(|workspace| holds(&workspace.workspace_instance_id, &workspace.scope_id));
        self.default_scope_id
            .take_if(|scope_id| !holds("the default", scope_id));
    }

    /// References may run in a circle, so a request takes along every Scope that its Scopes name.
    fn next_scopes(&mut self) -> Vec<ImportedScope> {
        let mut batch = Vec::new();
        while batch.len() < BATCH
            && let Some(first) = self.scopes.keys().next()
        {
            let mut wanted = vec![first.clone()];
            while let Some(scope_id) = wanted.pop() {
                let Some(imported) = self.scopes.remove(&scope_id) else {
                    continue;
                };
                let links = imported
                    .scope
                    .iter()
                    .flat_map(|s| s.parent_scope_id.iter().chain(&s.context_references));
                wanted.extend(links.cloned());
                batch.push(imported);
            }
        }
        batch
    }
}

async fn send_scopes(api: &Api, scopes: Vec<ImportedScope>, summary: &mut Summary) -> Result<()> {
    let added = api
        .import_catalog(ImportCatalogRequest {
            scopes: scopes.clone(),
            ..Default::default()
        })
        .await?
        .scopes;
    summary.added.scopes += added;
    if added < scopes.len() as i64 {
        for scope in scopes.into_iter().filter_map(|imported| imported.scope) {
            reconcile(api, scope, summary).await?;
        }
    }
    Ok(())
}

/// A Scope that was here already stays as it is, but for one case: an earlier import left a Workstream at the top, and
/// the user has now confirmed its parent.
async fn reconcile(api: &Api, theirs: Scope, summary: &mut Summary) -> Result<()> {
    let ours = api
        .get_scope(GetScopeRequest {
            scope_id: theirs.scope_id.clone(),
        })
        .await?;
    let name = format!("Scope {} ({})", ours.scope_id, ours.title);
    if theirs.parent_scope_id.is_some()
        && ours
            == (Scope {
                parent_scope_id: None,
                ..theirs.clone()
            })
    {
        let Scope {
            scope_id,
            title,
            summary: about,
            parent_scope_id,
            context_references,
            external_references,
            version,
        } = theirs;
        let update = UpdateScopeRequest {
            scope_id,
            expected_version: version,
            title,
            summary: about,
            parent_scope_id,
            context_references,
            external_references,
        };
        api.update_scope(update).await?;
        summary.note(ADOPTED, name);
    } else if ours
        != (Scope {
            version: ours.version,
            ..theirs
        })
    {
        summary.note(KEPT, name);
    }
    Ok(())
}

async fn send_bindings(api: &Api, bindings: &[ScopeBinding], summary: &mut Summary) -> Result<()> {
    let request = ImportCatalogRequest {
        bindings: bindings.to_vec(),
        ..Default::default()
    };
    let added = api.import_catalog(request).await?.bindings;
    summary.added.bindings += added;
    if added < bindings.len() as i64 {
        for binding in bindings {
            let binding_keys = binding.key.iter().cloned().collect();
            let request = ResolveBindingRequest {
                explicit_scope_id: None,
                binding_keys,
                allow_default: Some(false),
            };
            if api.resolve_scope_binding(request).await?.scope_id != binding.scope_id {
                summary.note(KEPT, binding_name(binding));
            }
        }
    }
    Ok(())
}

fn binding_name(binding: &ScopeBinding) -> String {
    let BindingKey {
        integration,
        kind,
        external_id,
    } = binding.key.clone().unwrap_or_default();
    format!("binding {integration} {kind} {external_id}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_request_names_a_scope_that_a_later_one_brings() {
        let id = |n: usize| format!("{n:04}");
        let (mut catalog, mut summary) = (Catalog::default(), Summary::new("1.4.1", false));
        for n in 0..2000 {
            let scope = Scope {
                scope_id: id(n),
                title: id(n),
                summary: id(n),
                parent_scope_id: (n < 1000).then(|| id(n + 1000)),
                context_references: vec![id(n ^ 1)],
                version: 1,
                ..Default::default()
            };
            catalog.add(
                ImportedScope {
                    scope: Some(scope),
                    ..Default::default()
                },
                &mut summary,
            );
        }
        let mut sent = BTreeSet::new();
        while !catalog.scopes.is_empty() {
            let batch: Vec<_> = catalog
                .next_scopes()
                .into_iter()
                .filter_map(|imported| imported.scope)
                .collect();
            assert!(batch.len() < BATCH + 4);
            sent.extend(batch.iter().map(|scope| scope.scope_id.clone()));
            let mut links = batch
                .iter()
                .flat_map(|scope| scope.parent_scope_id.iter().chain(&scope.context_references));
            assert!(links.all(|link| sent.contains(link)));
        }
        assert_eq!(sent.len(), 2000);
    }
}
