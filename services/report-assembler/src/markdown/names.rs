//! What a document calls each Scope. Every name is Markdown already.

use std::collections::HashMap;

use powercontext_proto::{Scope, ScopeProfile};

use super::escape::inline;

const SHORT_ID: usize = 10;

pub struct Names<'a>(HashMap<&'a str, Name>);

struct Name {
    title: String,
    /// The Scope's key or short id, whichever tells it from its namesakes.
    tag: String,
    has_namesake: bool,
}

impl<'a> Names<'a> {
    /// A Scope that is given twice goes by its later description.
    pub fn new(scopes: impl Iterator<Item = (&'a Scope, &'a ScopeProfile)>) -> Self {
        let scopes: HashMap<_, _> = scopes
            .map(|(scope, profile)| (scope.scope_id.as_str(), (scope.title.as_str(), profile.key.as_deref())))
            .collect();
        let short = |id: &'a str| id.get(..SHORT_ID).unwrap_or(id);
        let mut titles = HashMap::<_, u32>::new();
        let mut titles_with_keys = HashMap::<_, u32>::new();
        let mut short_ids = HashMap::<_, u32>::new();
        for (&id, &(title, key)) in &scopes {
            *titles.entry(title).or_default() += 1;
            *titles_with_keys.entry((title, key)).or_default() += 1;
            *short_ids.entry(short(id)).or_default() += 1;
        }
        let mut names = HashMap::with_capacity(scopes.len());
        for (id, (title, key)) in scopes {
            let tag = match key {
                Some(key) if titles_with_keys[&(title, Some(key))] == 1 => key,
                _ if short_ids[short(id)] == 1 => short(id),
                _ => id,
            };
            names.insert(
                id,
                Name {
                    title: inline(title),
                    tag: inline(tag),
                    has_namesake: titles[title] > 1,
                },
            );
        }
        Self(names)
    }

    pub fn title(&self, scope_id: &str) -> Option<&str> {
        self.0.get(scope_id).map(|name| name.title.as_str())
    }

    pub fn has_namesake(&self, scope_id: &str) -> bool {
        self.0.get(scope_id).is_some_and(|name| name.has_namesake)
    }

    /// For running text: the title, with a tag only if another Scope has the same one.
    pub fn plain(&self, scope_id: &str) -> String {
        match self.0.get(scope_id) {
            Some(name) if !name.has_namesake => name.title.clone(),
            _ => self.tagged(scope_id),
        }
    }

    /// For a heading.
    pub fn tagged(&self, scope_id: &str) -> String {
        match self.0.get(scope_id) {
            Some(name) => format!("{} ({})", name.title, name.tag),
            None => inline(scope_id),
        }
    }
}
