//! Finding Scopes by title or key, the best match first.

use powercontext_model::{Result, text::name_key};
use powercontext_proto::{CatalogState, FindScopesRequest, FoundScope, FoundScopes, ScopeName};

use crate::{
    Service,
    tree::{Node, Tree},
};

const DEFAULT_LIMIT: i64 = 20;

/// How well a name matches a query, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    Whole,
    Start,
    Phrase,
    Words,
}

/// Scopes are listed in the order of these fields.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank<'a> {
    quality: Match,
    archived: bool,
    nested: bool,
    title: &'a str,
    scope_id: &'a str,
}

pub async fn find(service: &Service, request: FindScopesRequest) -> Result<FoundScopes> {
    let tree = service.tree(&mut service.db.read().await?).await?;
    let is_visible = tree.visible(request.visibility.as_ref());
    let candidates = if request.scope_ids.is_empty() {
        tree.visible_nodes(request.visibility.as_ref())
    } else {
        let named = request.scope_ids.iter().filter_map(|id| tree.find(id));
        named.filter(|node| is_visible(node)).collect()
    };
    let query = request.query.as_deref().map(|text| (text, name_key(text)));
    let mut ranked = Vec::new();
    for node in candidates {
        let quality = match &query {
            Some((text, _)) if node.scope.scope_id == *text => Some(Match::Whole),
            Some((_, folded)) => best_match(node, folded),
            None => Some(Match::Whole),
        };
        if let Some(quality) = quality {
            let rank = Rank {
                quality,
                archived: is_archived(&tree, node),
                nested: node.scope.parent_scope_id.is_some(),
                title: &node.scope.title,
                scope_id: &node.scope.scope_id,
            };
            ranked.push((rank, node));
        }
    }
    let limit = request.limit.unwrap_or(DEFAULT_LIMIT) as usize;
    let more = ranked.len() > limit;
    if more {
        ranked.select_nth_unstable_by_key(limit, |(rank, _)| *rank);
        ranked.truncate(limit);
    }
    ranked.sort_unstable_by_key(|(rank, _)| *rank);
    let items = ranked.into_iter().map(|(_, node)| describe(&tree, node, &is_visible));
    Ok(FoundScopes {
        items: items.collect(),
        more,
    })
}

fn best_match(node: &Node, query: &str) -> Option<Match> {
    let names = [Some(&node.scope.title), node.profile.key.as_ref()];
    let matches = names.into_iter().flatten();
    matches.filter_map(|name| match_name(&name_key(name), query)).min()
}

fn match_name(name: &str, query: &str) -> Option<Match> {
    if name == query {
        Some(Match::Whole)
    } else if name.starts_with(query) {
        Some(Match::Start)
    } else if name.contains(query) {
        Some(Match::Phrase)
    } else if query.split_whitespace().all(|word| name.contains(word)) {
        Some(Match::Words)
    } else {
        None
    }
}

fn is_archived(tree: &Tree, node: &Node) -> bool {
    tree.lineage(node)
        .any(|node| node.profile.catalog_state() == CatalogState::Archived)
}

fn describe(tree: &Tree, node: &Node, is_visible: &impl Fn(&Node) -> bool) -> FoundScope {
    let ancestors = tree.lineage(node).skip(1).filter(|ancestor| is_visible(ancestor));
    let mut path: Vec<_> = ancestors
        .map(|ancestor| ScopeName {
            scope_id: ancestor.scope.scope_id.clone(),
            title: ancestor.scope.title.clone(),
        })
        .collect();
    path.reverse();
    FoundScope {
        scope: Some(node.scope.clone()),
        profile: Some(node.profile.clone()),
        path,
        archived: is_archived(tree, node),
        child_count: tree.children_of(node).filter(|child| is_visible(child)).count() as i64,
    }
}
