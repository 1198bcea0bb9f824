//! Drawing the selected Scopes as a tree.

use std::collections::{HashMap, HashSet};

use super::Item;

/// Deeper Scopes are drawn at this depth.
const DEEPEST: usize = 8;

/// Each item after its parent, with the lines that lead to it. Siblings keep the report's order.
pub fn draw<'a>(items: &[Item<'a>]) -> Vec<(String, Item<'a>)> {
    let selected: HashSet<_> = items.iter().map(|item| item.id).collect();
    let mut children: HashMap<Option<&str>, Vec<Item>> = HashMap::new();
    for item in items {
        children.entry(item.scope.parent_scope_id.as_deref().filter(|parent| selected.contains(parent))).or_default().push(*item);
    }
    let mut waiting: Vec<_> = children.remove(&None).into_iter().flatten().rev().map(|item| (item, String::new(), None)).collect();
    let mut drawn = Vec::with_capacity(items.len());
    while let Some((item, stem, is_last)) = waiting.pop() {
        // A table cell would collapse ordinary spaces.
        let (branch, below) = match is_last {
            None => ("", ""),
            Some(false) => ("├ ", "│\u{a0}"),
            Some(true) => ("└ ", "\u{a0}\u{a0}"),
        };
        drawn.push((format!("{stem}{branch}"), item));
        let stem = if stem.chars().count() < 2 * DEEPEST { stem + below } else { stem };
        let own = children.remove(&Some(item.id)).into_iter().flatten().rev().enumerate();
        waiting.extend(own.map(|(index, child)| (child, stem.clone(), Some(index == 0))));
    }
    // Revisions from different times can make a cycle, which no root leads to.
    let unreached: HashSet<_> = children.into_values().flatten().map(|item| item.id).collect();
    drawn.extend(items.iter().filter(|item| unreached.contains(item.id)).map(|item| (String::new(), *item)));
    drawn
}
