//! Deciding which of the commits that look alike replace which.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use git2::Oid;
use powercontext_proto::{Likeness, LikenessKind};

use super::Comparer;
use crate::{
    change::Lines,
    graph,
    rewrite::{Rewrite, involved},
};

impl Comparer<'_> {
    /// The rewrites among commits that look alike. `own` are this scan's likenesses, `found` the service's answer, and
    /// `explained` the commits whose origin or fate a reflog has told.
    pub fn judge(&self, own: &[Likeness], found: &[Likeness], explained: &HashSet<Oid>) -> Vec<Rewrite> {
        let forms = self.forms(own, found);
        let by_patch = groups(&forms, |form| form.patch.as_ref());
        let mut rewrites = Vec::new();
        let mut settled = explained.clone();
        let mut accept = |found: Vec<Rewrite>, settled: &mut HashSet<Oid>| {
            settled.extend(involved(&found));
            rewrites.extend(found);
        };
        // The surest signs come first, and a commit that one of them has placed is not placed again.
        for group in by_patch.values() {
            accept(self.exact_copies(group), &mut settled);
        }
        for group in by_patch.values() {
            let found = self.same_changes(group, &forms, &settled);
            accept(found, &mut settled);
        }
        for group in groups(&forms, |form| form.authorship.as_ref()).values() {
            for (new, old) in pairs(group) {
                if !settled.contains(&new.id) && !settled.contains(&old.id) && self.has_altered(new, old) {
                    let rewrite = Rewrite {
                        same_change: false,
                        ..Rewrite::copy(new.id, vec![old.id])
                    };
                    accept(vec![rewrite], &mut settled);
                }
            }
        }
        rewrites
    }

    /// Among commits with one patch: those that also have one authorship, as after a rebase or a cherry-pick.
    fn exact_copies(&self, group: &[&Form]) -> Vec<Rewrite> {
        let is_copy = |(new, old): &(&Form, &Form)| {
            new.authorship.is_some() && new.authorship == old.authorship && !self.are_related(new, old)
        };
        let copies = pairs(group).filter(is_copy);
        copies.map(|(new, old)| Rewrite::copy(new.id, vec![old.id])).collect()
    }

    /// Among commits with one patch: those that squash a branch, or repeat a commit under another subject.
    fn same_changes(&self, group: &[&Form], forms: &[Form], settled: &HashSet<Oid>) -> Vec<Rewrite> {
        let mut rewrites = Vec::new();
        for new in group.iter().filter(|new| !settled.contains(&new.id)) {
            // A commit that brings back what a revert took out is a change of its own.
            if group.iter().any(|other| self.descends(new.id, other.id)) {
                continue;
            }
            let branches = forms.iter().filter(|branch| new.is_new || branch.is_new);
            let squashed = branches.filter_map(|branch| self.squashed(new, branch));
            rewrites.extend(squashed.map(|replaced| Rewrite::copy(new.id, replaced)));
        }
        // Where a change was reverted and made again, its patch alone does not say which of the two a copy is of.
        let descends = |one: &&Form| group.iter().any(|other| self.descends(one.id, other.id));
        if group.iter().any(descends) {
            return rewrites;
        }
        for (new, old) in pairs(group) {
            // Two people may make the same small change on two branches, so an equal patch needs one more sign.
            let is_merged = new.on_default_branch != old.on_default_branch;
            if is_merged || (old.is_abandoned && !settled.contains(&new.id)) {
                rewrites.push(Rewrite::copy(new.id, vec![old.id]));
            }
        }
        rewrites
    }

    /// Each commit that has a look-alike, in the order in which later ones replace earlier ones.
    fn forms(&self, own: &[Likeness], found: &[Likeness]) -> Vec<Form> {
        let new: HashSet<_> = own.iter().map(|likeness| &likeness.sha).collect();
        let mut forms: BTreeMap<Oid, Form> = BTreeMap::new();
        for likeness in found {
            let Some(id) = graph::parse(self.repository, &likeness.sha) else {
                continue;
            };
            let form = forms.entry(id).or_insert_with(|| {
                let is_here = self.repository.find_commit(id).is_ok();
                let is_reached = |tips| graph::is_reached(self.repository, id, tips);
                Form {
                    id,
                    is_new: new.contains(&likeness.sha),
                    is_abandoned: is_here && !is_reached(self.tips),
                    on_default_branch: if is_here {
                        is_reached(self.default_tips)
                    } else {
                        likeness.on_default_branch
                    },
                    committed_at: likeness.committed_at,
                    patch: None,
                    authorship: None,
                    branch: None,
                }
            });
            match likeness.kind() {
                LikenessKind::Patch => form.patch = Some(likeness.key.clone()),
                LikenessKind::Authorship => form.authorship = Some(likeness.key.clone()),
                LikenessKind::Branch => form.branch = Some(likeness.clone()),
                LikenessKind::Unspecified => {}
            }
        }
        let mut forms: Vec<_> = forms.into_values().collect();
        forms.sort_by_key(|form| {
            (
                !form.is_abandoned,
                form.committed_at,
                form.on_default_branch,
                form.is_new,
            )
        });
        forms
    }

    fn descends(&self, commit: Oid, ancestor: Oid) -> bool {
        // A commit that this clone lacks is no ancestor of one that it has.
        self.repository.graph_descendant_of(commit, ancestor).unwrap_or(false)
    }

    fn are_related(&self, one: &Form, other: &Form) -> bool {
        self.descends(one.id, other.id) || self.descends(other.id, one.id)
    }

    /// The commits of `branch`, if `new` is their squash.
    fn squashed(&self, new: &Form, branch: &Form) -> Option<Vec<Oid>> {
        let likeness = branch.branch.as_ref()?;
        if new.patch.as_ref() != Some(&likeness.key) || new.committed_at < branch.committed_at {
            return None;
        }
        let commits = likeness.commits.iter().map(|sha| graph::parse(self.repository, sha));
        let commits: BTreeSet<_> = commits.collect::<Option<_>>()?;
        let is_apart = |id: &Oid| *id != new.id && !self.descends(new.id, *id);
        commits.iter().all(is_apart).then(|| commits.into_iter().collect())
    }

    /// Whether `new` is `old` after an amend or a conflict, given that they have one authorship. A script can make
    /// distinct commits with one subject in one second, so that is not enough.
    fn has_altered(&self, new: &Form, old: &Form) -> bool {
        if self.are_related(new, old) {
            return false;
        }
        if old.is_abandoned && !new.is_abandoned {
            return true;
        }
        let lines = |form: &Form| Lines::of(self.repository, &self.repository.find_commit(form.id).ok()?);
        let both = lines(new).zip(lines(old));
        new.committed_at > old.committed_at && both.is_none_or(|(new, old)| new.overlaps(&old))
    }
}

/// A commit that has a look-alike. It may be in another clone only.
struct Form {
    id: Oid,
    /// This scan found it.
    is_new: bool,
    /// This clone has it, and no branch leads to it any more.
    is_abandoned: bool,
    on_default_branch: bool,
    committed_at: i64,
    patch: Option<String>,
    authorship: Option<String>,
    branch: Option<Likeness>,
}

fn groups(forms: &[Form], key: fn(&Form) -> Option<&String>) -> BTreeMap<&String, Vec<&Form>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for form in forms {
        if let Some(key) = key(form) {
            groups.entry(key).or_default().push(form);
        }
    }
    groups
}

/// Each later commit of a group with each earlier one, nearest first, unless an earlier scan has judged the two.
fn pairs<'a>(group: &'a [&'a Form]) -> impl Iterator<Item = (&'a Form, &'a Form)> {
    let with_earlier = |(index, new): (usize, &&'a Form)| {
        let new = *new;
        group[..index].iter().rev().map(move |old| (new, *old))
    };
    let pairs = group.iter().enumerate().flat_map(with_earlier);
    pairs.filter(|(new, old)| new.is_new || old.is_new)
}
