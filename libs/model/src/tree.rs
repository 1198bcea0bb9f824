//! Drawing Scopes as a tree, for Markdown and for the terminal.

use std::collections::{HashMap, HashSet};

use powercontext_proto::Scope;

/// Deeper Scopes are drawn at this depth.
const DEEPEST: usize = 8;

/// Each Scope's index, after its parent's, with the lines that lead to it. Siblings keep their order.
pub fn draw(scopes: &[&Scope]) -> Vec<(String, usize)> {
    let selected: HashSet<_> = scopes.iter().map(|scope| scope.scope_id.as_str()).collect();
    let mut children: HashMap<Option<&str>, Vec<usize>> = HashMap::new();
    for (index, scope) in scopes.iter().enumerate() {
        children
            .entry(
                scope
                    .parent_scope_id
                    .as_deref()
                    .filter(|parent| selected.contains(parent)),
            )
            .or_default()
            .push(index);
    }
    let mut waiting: Vec<_> = children
        .remove(&None)
        .into_iter()
        .flatten()
        .rev()
        .map(|index| (index, String::new(), None))
        .collect();
    let mut drawn = Vec::with_capacity(scopes.len());
    while let Some((index, stem, is_last)) = waiting.pop() {
        // A Markdown table would collapse ordinary spaces.
        let (branch, below) = match is_last {
            None => ("", ""),
            Some(false) => ("├ ", "│\u{a0}"),
            Some(true) => ("└ ", "\u{a0}\u{a0}"),
        };
        drawn.push((format!("{stem}{branch}"), index));
        let stem = if stem.chars().count() < 2 * DEEPEST {
            stem + below
        } else {
            stem
        };
        let own = children
            .remove(&Some(scopes[index].scope_id.as_str()))
            .into_iter()
            .flatten()
            .rev()
            .enumerate();
        waiting.extend(own.map(|(place, child)| (child, stem.clone(), Some(place == 0))));
    }
    // Revisions from different times can make a cycle, which no root leads to.
    let mut unreached: Vec<_> = children.into_values().flatten().collect();
    unreached.sort();
    drawn.extend(unreached.into_iter().map(|index| (String::new(), index)));
    drawn
}
