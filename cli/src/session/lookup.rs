//! Finding the Scope that a user names.

use powercontext_model::{Code, Error, Result, text::composed};
use powercontext_proto::{ListProfilesRequest, ListScopesRequest, QueryField, Scope, ScopeSelection};

use super::{Session, unless};

const LONGEST_KEY: usize = 64;
const SHORTEST_ID_PREFIX: usize = 8;

impl Session<'_> {
    /// By id; else by key, this workspace's project first; else by the start of an id, as a report shows it.
    pub async fn find(&self, name: &str) -> Result<Scope> {
        let name = name.trim();
        if name.is_empty() {
            return Err(Error::invalid("A Scope's id or key", "must not be blank"));
        }
        match self.get(name).await {
            Err(error) if matches!(error.code, Code::ScopeNotFound | Code::NotFound) => {}
            found => return found,
        }
        let mut ids = self.with_key(name, None).await?;
        if ids.len() > 1
            && let Some(project_id) = self.project_id().await?
        {
            let own = self.with_key(name, Some(ScopeSelection::subtree(&project_id))).await?;
            if !own.is_empty() {
                ids = own;
            }
        }
        if ids.is_empty() && name.starts_with("scp_") && name.len() >= SHORTEST_ID_PREFIX {
            ids = self.with_id_prefix(name).await?;
        }
        match &ids[..] {
            [id] => self.get(id).await,
            [] => {
                let advice = self.word(
                    "`powercontext scope list --all` lists them.",
                    "`status` lists the open ones.",
                );
                Err(Code::ScopeNotFound.error(format!("No Scope has the id or key {name:?}. {advice}")))
            }
            _ => Err(Code::WorkspaceBindingAmbiguous.error(format!(
                "Several Scopes go by {name:?}. Name one by its id: {}.",
                ids.join(", ")
            ))),
        }
    }

    /// The ids of the Scopes that have this key. With reports switched off there are no keys.
    pub async fn with_key(&self, key: &str, selection: Option<ScopeSelection>) -> Result<Vec<String>> {
        if key.chars().count() > LONGEST_KEY {
            return Ok(Vec::new());
        }
        let request = ListProfilesRequest {
            selection,
            key: Some(composed(key)),
            include_archived: true,
            ..Default::default()
        };
        let page = unless(Code::NotFound, self.api.list_scope_profiles(request).await)?;
        Ok(page
            .into_iter()
            .flat_map(|page| page.items)
            .map(|profile| profile.scope_id)
            .collect())
    }

    async fn with_id_prefix(&self, prefix: &str) -> Result<Vec<String>> {
        let request = ListScopesRequest {
            query: Some(prefix.into()),
            query_field: Some(QueryField::ScopeId.into()),
            limit: Some(10),
            ..Default::default()
        };
        let page = self.api.list_scopes(request).await?;
        Ok(page.items.into_iter().map(|scope| scope.scope_id).collect())
    }
}
