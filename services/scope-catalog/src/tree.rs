//! The catalog at one revision, and the rules that need the whole of it. No I/O.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    iter,
    sync::Arc,
};

use powercontext_model::{Code, Error, Result};
use powercontext_proto::{
    Catalog, CatalogEntry, CatalogRevision, CatalogState, Scope, ScopeProfile, ScopeSelection, SelectionMode,
    Visibility,
};
use serde_json::json;

#[derive(Clone)]
pub struct Node {
    pub revision: i64,
    pub scope: Scope,
    pub profile: ScopeProfile,
}

impl From<CatalogRevision> for Node {
    fn from(stored: CatalogRevision) -> Self {
        let (scope, profile) = (stored.scope.unwrap_or_default(), stored.profile.unwrap_or_default());
        Self {
            revision: stored.catalog_revision,
            scope,
            profile,
        }
    }
}

#[derive(Clone, Default)]
pub struct Tree {
    pub revision: i64,
    nodes: BTreeMap<String, Arc<Node>>,
    children: HashMap<String, BTreeSet<String>>,
}

/// How a selection is resolved.
#[derive(Clone, Copy)]
pub struct Options {
    pub include_archived: bool,
    /// A Scope that the selection names and the tree lacks is no error. In the past, it may not have existed yet.
    pub skip_unknown: bool,
}

impl Options {
    pub const WHATEVER_EXISTS: Self = Self {
        include_archived: true,
        skip_unknown: true,
    };
}

/// What a Scope takes from its ancestors, or sets itself.
#[derive(Clone, Copy)]
struct Inherited<'a> {
    root: &'a str,
    locale: Option<&'a String>,
    timezone: Option<&'a String>,
    archived: bool,
}

impl Tree {
    /// Takes a Scope's revision, unless it has a later one.
    pub fn put(&mut self, node: Node) {
        let id = node.scope.scope_id.clone();
        if let Some(old) = self.nodes.get(&id) {
            if old.revision >= node.revision {
                return;
            }
            old.scope
                .parent_scope_id
                .as_ref()
                .and_then(|parent| self.children.get_mut(parent))
                .map(|ids| ids.remove(&id));
        }
        if let Some(parent) = &node.scope.parent_scope_id {
            self.children.entry(parent.clone()).or_default().insert(id.clone());
        }
        self.revision = self.revision.max(node.revision);
        self.nodes.insert(id, Arc::new(node));
    }

    pub fn find(&self, id: &str) -> Option<&Node> {
        self.nodes.get(id).map(Arc::as_ref)
    }

    pub fn get(&self, field: &str, id: &str) -> Result<&Node> {
        self.find(id).ok_or_else(|| Error::no_scope(field))
    }

    /// By ascending id.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.values().map(Arc::as_ref)
    }

    /// The node, its parent, and so on to its root.
    pub fn lineage<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Node> {
        iter::successors(Some(node), |node| self.find(node.scope.parent_scope_id.as_ref()?))
    }

    pub fn lineage_ids<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a str> {
        self.lineage(node).map(|node| node.scope.scope_id.as_str())
    }

    /// Tells whether a caller may see a Scope. With no `visibility` they see all.
    pub fn visible<'a>(&'a self, visibility: Option<&'a Visibility>) -> impl Fn(&Node) -> bool + 'a {
        let set = |ids: &'a [String]| ids.iter().map(String::as_str).collect::<HashSet<_>>();
        let limits = visibility.map(|visibility| (set(&visibility.scope_ids), set(&visibility.subtrees)));
        move |node| match &limits {
            Some((alone, subtrees)) => {
                alone.contains(node.scope.scope_id.as_str()) || self.lineage_ids(node).any(|id| subtrees.contains(id))
            }
            None => true,
        }
    }

    /// All that a caller may see, by ascending id. It does not walk the rest.
    pub fn visible_nodes(&self, visibility: Option<&Visibility>) -> Vec<&Node> {
        let Some(visibility) = visibility else {
            return self.nodes().collect();
        };
        let roots = visibility.subtrees.iter().filter_map(|id| self.find(id));
        let mut nodes: Vec<_> = roots.flat_map(|root| self.subtree(root)).collect();
        nodes.extend(visibility.scope_ids.iter().filter_map(|id| self.find(id)));
        nodes.sort_by_key(|node| &node.scope.scope_id);
        nodes.dedup_by_key(|node| node.revision);
        nodes
    }

    /// By ascending id.
    pub fn children_of<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Node> {
        let ids = self.children.get(&node.scope.scope_id).into_iter().flatten();
        ids.filter_map(|id| self.find(id))
    }

    /// Breadth first, siblings by id.
    pub fn subtree<'a>(&'a self, root: &'a Node) -> Vec<&'a Node> {
        let mut nodes = vec![root];
        let mut next = 0;
        while let Some(node) = nodes.get(next) {
            nodes.extend(self.children_of(node));
            next += 1;
        }
        nodes
    }

    /// Checks that the Scope's parent and references exist, and that it would not be its own ancestor.
    pub fn check_relationships(&self, scope: &Scope) -> Result<()> {
        let invalid = |field, relationship, issue| {
            Err(Code::InvalidScopeRelationship
                .at(field, issue)
                .with(json!({"relationship": relationship, "issue": issue})))
        };
        if let Some(parent) = &scope.parent_scope_id {
            let parent = self.get("parent_scope_id", parent)?;
            if self
                .lineage(parent)
                .any(|ancestor| ancestor.scope.scope_id == scope.scope_id)
            {
                return invalid(
                    "parent_scope_id",
                    "Parent",
                    "must not be the Scope itself or one beneath it",
                );
            }
        }
        if scope.context_references.contains(&scope.scope_id) {
            return invalid(
                "context_references",
                "Context Reference",
                "must not name the Scope itself",
            );
        }
        for id in &scope.context_references {
            self.get("context_references", id)?;
        }
        Ok(())
    }

    /// Resolves a selection in the catalog as it stands.
    pub fn resolve(&self, selection: &ScopeSelection, include_archived: bool) -> Result<Catalog> {
        let options = Options {
            include_archived,
            skip_unknown: false,
        };
        self.resolve_within(self, selection, options)
    }

    /// The one resolver. What a caller may see follows from where a Scope is in the `current` catalog, also if this one
    /// is older.
    pub fn resolve_within(&self, current: &Tree, selection: &ScopeSelection, options: Options) -> Result<Catalog> {
        let visibility = selection.visibility.as_ref();
        let named = |field, id: &str| match self.find(id) {
            None if options.skip_unknown => None,
            found => Some(found.ok_or_else(|| Error::no_scope(field))),
        };
        let mut nodes: Vec<_> = match (selection.mode(), &selection.scope_ids[..], &selection.root_scope_id) {
            (SelectionMode::All, [], None) if visibility.is_none() => self.nodes().collect(),
            (SelectionMode::All, [], None) => {
                let visible = current.visible_nodes(visibility).into_iter();
                visible.filter_map(|node| self.find(&node.scope.scope_id)).collect()
            }
            (SelectionMode::Exact, ids @ [_, ..], None) => {
                let ids: BTreeSet<_> = ids.iter().collect();
                ids.into_iter()
                    .filter_map(|id| named("selection.scope_ids", id))
                    .collect::<Result<_>>()?
            }
            (SelectionMode::Subtree, [], Some(id)) => named("selection.root_scope_id", id)
                .transpose()?
                .map(|root| self.subtree(root))
                .unwrap_or_default(),
            _ => {
                return Err(Error::invalid(
                    "selection",
                    "must give scope_ids for exact, root_scope_id for subtree, and neither for all",
                ));
            }
        };
        if visibility.is_some() {
            let is_visible = current.visible(visibility);
            nodes.retain(|node| current.find(&node.scope.scope_id).is_some_and(&is_visible));
        }
        let (mut catalog, mut known) = (Catalog::default(), HashMap::new());
        for node in nodes {
            let inherited = self.inherited(node, &mut known);
            if inherited.archived && !options.include_archived {
                catalog.archived_count += 1;
                continue;
            }
            catalog.entries.push(CatalogEntry {
                catalog_revision: node.revision,
                scope: Some(node.scope.clone()),
                profile: Some(node.profile.clone()),
                root_scope_id: inherited.root.into(),
                locale: inherited.locale.cloned(),
                timezone: inherited.timezone.cloned(),
                archived: inherited.archived,
                path: Vec::new(),
            });
        }
        Ok(catalog)
    }

    /// `known` remembers each answer by revision, so that a deep tree is walked only once.
    fn inherited<'a>(&'a self, node: &'a Node, known: &mut HashMap<i64, Inherited<'a>>) -> Inherited<'a> {
        let mut above = None;
        let unknown = self.lineage(node).take_while(|node| {
            above = known.get(&node.revision).copied();
            above.is_none()
        });
        for Node {
            revision,
            scope,
            profile,
            ..
        } in unknown.collect::<Vec<_>>().into_iter().rev()
        {
            let base = above.unwrap_or(Inherited {
                root: &scope.scope_id,
                locale: None,
                timezone: None,
                archived: false,
            });
            let own = Inherited {
                root: base.root,
                locale: profile.default_locale.as_ref().or(base.locale),
                timezone: profile.timezone.as_ref().or(base.timezone),
                archived: base.archived || profile.catalog_state() == CatalogState::Archived,
            };
            known.insert(*revision, *above.insert(own));
        }
        above.expect("a lineage holds at least its own node")
    }
}
