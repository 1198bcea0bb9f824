//! What is known of some commits of one tree, and what news of them changes. No I/O.
//!
//! A commit's Scope comes from its own message; else from the commits that it replaces; else from the worktree that it
//! was made in. News arrives from several clones in any order, and may be repeated.

use std::collections::{HashMap, HashSet};

use powercontext_proto::Replacement;

use crate::ledger::{Entry, Rewrite, Stored, commit_twin};

pub struct Commit {
    /// Its visible row, unless it is new.
    pub stored: Option<Stored>,
    pub entry: Entry,
}

impl Commit {
    pub fn is_changed(&self) -> bool {
        self.stored.as_ref().is_none_or(|stored| stored.entry != self.entry)
    }
}

#[derive(Default)]
pub struct History {
    /// In the order that they became known.
    commits: Vec<Commit>,
    by_twin: HashMap<Vec<u8>, usize>,
    /// Commits that have a row which is not visible. If they have no other, they must not be recorded again.
    hidden: HashSet<Vec<u8>>,
    purged: HashSet<Vec<u8>>,
}

impl History {
    pub fn load(&mut self, row: Stored) {
        if row.is_visible() {
            let entry = row.entry.clone();
            self.push(Some(row), entry);
            return;
        }
        if row.is_purged() {
            self.purged.insert(row.entry.twin.clone());
        }
        self.hidden.insert(row.entry.twin);
    }

    fn push(&mut self, stored: Option<Stored>, entry: Entry) {
        self.by_twin.insert(entry.twin.clone(), self.commits.len());
        self.commits.push(Commit { stored, entry });
    }

    pub fn commits(&self) -> &[Commit] {
        &self.commits
    }

    pub fn get(&self, sha: &str) -> Option<&Commit> {
        Some(&self.commits[self.index(sha)?])
    }

    fn index(&self, sha: &str) -> Option<usize> {
        self.by_twin.get(&commit_twin(sha)).copied()
    }

    pub fn is_purged(&self, sha: &str) -> bool {
        self.get(sha).is_none() && self.purged.contains(&commit_twin(sha))
    }

    /// Keeps a commit from being added, unless it has a visible row.
    pub fn treat_as_purged(&mut self, sha: &str) {
        self.purged.insert(commit_twin(sha));
        self.hidden.insert(commit_twin(sha));
    }

    /// Adds a commit. Of one that is known, it takes only what was missing: its subject, or its Scope.
    pub fn add(&mut self, new: Entry) {
        let Some(&index) = self.by_twin.get(&new.twin) else {
            if !self.hidden.contains(&new.twin) {
                self.push(None, new);
            }
            return;
        };
        let known = &mut self.commits[index].entry;
        if known.event.title.is_none() && new.event.title.is_some() {
            known.event.title.clone_from(&new.event.title);
            known.event.vcs_context.clone_from(&new.event.vcs_context);
        }
        if let Some(scope_id) = new.assigned_to()
            && known.assigned_to().is_none()
        {
            known.facts.names_scope = new.facts.names_scope;
            self.assign(index, scope_id);
        }
    }

    /// Credits a commit to a Scope, and with it the commits that replaced it, up to one that names its own.
    fn assign(&mut self, index: usize, scope_id: &str) {
        for link in self.chain(index) {
            let entry = &mut self.commits[link].entry;
            if link != index && entry.facts.names_scope {
                break;
            }
            entry.assign(scope_id);
        }
    }

    /// A commit, the one that replaced it, and so on.
    fn chain(&self, index: usize) -> Vec<usize> {
        let next = |index: &usize| {
            let successor = self.commits[*index].entry.facts.replaced_by.as_ref()?;
            self.by_twin.get(successor).copied()
        };
        let chain = std::iter::successors(Some(index), next);
        chain.take(self.commits.len()).collect()
    }

    /// The form in which a commit's change counts now.
    fn latest_form(&self, index: usize) -> usize {
        self.chain(index).pop().unwrap_or(index)
    }

    /// Puts a commit in the place of others. If one of those has been replaced already, its replacement gives way.
    pub fn replace(&mut self, replacement: &Replacement) {
        let Some(new) = self.index(&replacement.sha) else {
            return;
        };
        let known = replacement.replaced.iter().filter_map(|sha| self.index(sha));
        let mut old: Vec<_> = known.map(|index| self.latest_form(index)).collect();
        old.retain(|index| *index != self.latest_form(new));
        old.sort_by_key(|index| (self.commits[*index].entry.happened_at, *index));
        old.dedup();
        let entries = || old.iter().map(|index| &self.commits[*index].entry);
        let (Some(changed_at), Some(origin_at)) = (
            entries().map(|entry| entry.happened_at).max(),
            entries().map(origin_of).max(),
        ) else {
            return;
        };
        let inherited = entries().rev().find_map(Entry::assigned_to).map(str::to_owned);
        let earlier_rewrites = entries().filter_map(|entry| Some(entry.rewrite?.made_at));
        let not_before = earlier_rewrites.fold(changed_at, i64::max);

        let entry = &mut self.commits[new].entry;
        let made_at = entry.facts.made_at.unwrap_or(entry.happened_at).max(not_before);
        entry.happened_at = if replacement.same_change { changed_at } else { made_at };
        let origin_at = entry.rewrite.map_or(origin_at, |own| own.origin_at.max(origin_at));
        entry.rewrite = Some(Rewrite { origin_at, made_at });
        let twin = entry.twin.clone();
        if let Some(scope_id) = inherited
            && !entry.facts.names_scope
        {
            self.assign(new, &scope_id);
        }
        for index in old {
            let entry = &mut self.commits[index].entry;
            entry.replaced_at = Some(made_at);
            entry.facts.replaced_by = Some(twin.clone());
        }
    }
}

/// The time by which a commit's change is placed in a period.
fn origin_of(entry: &Entry) -> i64 {
    entry.rewrite.map_or(entry.happened_at, |rewrite| rewrite.origin_at)
}

#[cfg(test)]
mod tests {
    use powercontext_proto::ActivityEvent;

    use super::*;

    fn commit(sha: &str, time: i64, scope_id: Option<&str>) -> Entry {
        let mut entry = Entry::new(ActivityEvent::default(), commit_twin(sha), time);
        if let Some(scope_id) = scope_id {
            entry.assign(scope_id);
        }
        entry
    }

    fn replace(history: &mut History, sha: &str, replaced: &[&str]) {
        history.replace(&Replacement {
            sha: sha.into(),
            replaced: replaced.iter().map(|sha| sha.to_string()).collect(),
            same_change: true,
        });
    }

    fn counted(history: &History) -> Vec<(&[u8], Option<&str>)> {
        let entries = history.commits().iter().map(|commit| &commit.entry);
        let counted = entries.filter(|entry| entry.replaced_at.is_none());
        counted.map(|entry| (&entry.twin[..], entry.assigned_to())).collect()
    }

    #[test]
    fn a_scope_that_is_learned_late_reaches_the_replacements() {
        let mut history = History::default();
        for (sha, time) in [("a", 1), ("b", 2), ("c", 3)] {
            history.add(commit(sha, time, None));
        }
        replace(&mut history, "b", &["a"]);
        replace(&mut history, "c", &["b"]);
        history.add(commit("a", 1, Some("parser")));
        assert_eq!(counted(&history), [(&b"c"[..], Some("parser"))]);
    }

    #[test]
    fn two_copies_of_one_commit_count_once_and_no_news_makes_a_cycle() {
        let mut history = History::default();
        for (sha, time) in [("a", 1), ("b", 2), ("c", 3)] {
            history.add(commit(sha, time, None));
        }
        for (sha, replaced) in [("b", "a"), ("c", "a"), ("a", "c"), ("b", "a")] {
            replace(&mut history, sha, &[replaced]);
        }
        assert_eq!(counted(&history), [(&b"c"[..], None)]);
    }
}
