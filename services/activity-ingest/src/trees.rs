//! What this service asks of scope-catalog: which tree a Scope is in, and which Scope a name stands for.

use std::collections::{BTreeSet, HashMap};

use powercontext_model::{Error, Result};
use powercontext_proto::{DescribeScopesRequest, ResolveCatalogRequest, ScopeSelection};
use powercontext_rpc::{CatalogClient, call};

use crate::Service;

/// One tree of Scopes, as it is now.
pub struct Tree {
    catalog: CatalogClient,
    pub root: String,
    /// Whether each Scope that has been asked about is in the tree.
    known: HashMap<String, bool>,
}

impl Service {
    /// The tree that a Scope is in. Fails if there is no such Scope.
    pub(crate) async fn tree_of(&self, scope_id: &str) -> Result<Tree> {
        let root = roots(&self.catalog, vec![scope_id.into()]).await?.remove(scope_id);
        Ok(Tree {
            catalog: self.catalog.clone(),
            root: root.ok_or_else(|| Error::no_scope("scope_id"))?,
            known: HashMap::from([(scope_id.into(), true)]),
        })
    }
}

/// The root above each of the Scopes that exists.
async fn roots(catalog: &CatalogClient, scope_ids: Vec<String>) -> Result<HashMap<String, String>> {
    let described = call!(catalog, describe_scopes(DescribeScopesRequest { scope_ids })).await?;
    let entries = described.entries.into_iter();
    Ok(entries
        .filter_map(|entry| Some((entry.scope?.scope_id, entry.root_scope_id)))
        .collect())
}

impl Tree {
    /// Asks the catalog, in one call, about those of the Scopes that it has not been asked about.
    pub async fn look_up(&mut self, scope_ids: BTreeSet<&str>) -> Result<()> {
        let unknown = scope_ids.into_iter().filter(|id| !self.known.contains_key(*id));
        let unknown: Vec<_> = unknown.map(str::to_owned).collect();
        if unknown.is_empty() {
            return Ok(());
        }
        let roots = roots(&self.catalog, unknown.clone()).await?;
        for scope_id in unknown {
            let is_inside = roots.get(&scope_id) == Some(&self.root);
            self.known.insert(scope_id, is_inside);
        }
        Ok(())
    }

    /// Whether a Scope that has been looked up is in this tree.
    pub fn contains(&self, scope_id: &str) -> bool {
        self.known.get(scope_id) == Some(&true)
    }

    /// The Scope of this tree that each name is the id or the key of. A key that several Scopes have names none.
    pub async fn resolve(&mut self, names: BTreeSet<&str>) -> Result<HashMap<String, String>> {
        self.look_up(names.clone()).await?;
        let (ids, keys): (BTreeSet<_>, BTreeSet<_>) = names.into_iter().partition(|name| self.contains(name));
        let mut resolved: HashMap<_, _> = ids.into_iter().map(|id| (id.to_owned(), id.to_owned())).collect();
        if keys.is_empty() {
            return Ok(resolved);
        }
        let request = ResolveCatalogRequest {
            selection: Some(ScopeSelection::subtree(&self.root)),
            include_archived: true,
            ..Default::default()
        };
        let mut holders: HashMap<String, Vec<String>> = HashMap::new();
        for entry in call!(self.catalog, resolve_catalog(request)).await?.entries {
            if let Some(profile) = entry.profile
                && keys.contains(profile.key())
            {
                holders.entry(profile.key().into()).or_default().push(profile.scope_id);
            }
        }
        for (key, scope_ids) in holders {
            if let [only] = &scope_ids[..] {
                resolved.insert(key, only.clone());
            }
        }
        Ok(resolved)
    }
}
