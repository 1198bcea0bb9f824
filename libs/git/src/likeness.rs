//! Recognizing rewrites that no reflog of this clone shows: a squash merge on a forge, a force push, a cherry-pick.
//!
//! Each new commit gets a few hashes that its copies would share. The service keeps them, and answers with the commits
//! that have the same, from any clone and any earlier scan. Whether one replaces the other is decided here, where
//! ancestry is known.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use git2::{Commit, Oid, Repository};
use powercontext_proto::{Likeness, LikenessKind};

use crate::{
    change::{self, Lines},
    describe::{authorship, microseconds},
    graph,
};

/// A longer branch is not recognized in its squash.
const LONGEST_BRANCH: usize = 250;

/// One commit takes the place of others.
pub struct Rewrite {
    pub commit: Oid,
    pub replaced: Vec<Oid>,
    /// It changes nothing that they did not.
    pub same_change: bool,
}

impl Rewrite {
    fn copy(commit: Oid, replaced: Vec<Oid>) -> Self {
        Self {
            commit,
            replaced,
            same_change: true,
        }
    }
}

/// Compares commits within a clone as it is now.
pub struct Comparer<'a> {
    pub repository: &'a Repository,
    pub tips: &'a [Oid],
    /// The default branch, local and remote.
    pub default_tips: &'a [Oid],
}

impl Comparer<'_> {
    /// The hashes of some new commits.
    pub fn likenesses(&self, commits: &[Oid]) -> Vec<Likeness> {
        let walk = graph::walk(self.repository, commits, self.default_tips);
        let off_default: HashSet<_> = walk.into_iter().flatten().map_while(Result::ok).collect();
        let mut likenesses = Vec::new();
        for commit in commits.iter().filter_map(|id| self.repository.find_commit(*id).ok()) {
            let on_default_branch = !off_default.contains(&commit.id());
            let likeness = |kind: LikenessKind, key: String, commits: &[Oid]| Likeness {
                sha: commit.id().to_string(),
                kind: kind.into(),
                key,
                committed_at: microseconds(commit.time()),
                on_default_branch,
                commits: commits.iter().map(Oid::to_string).collect(),
            };
            // A merge's difference from its first parent is its branch's change, and not its own.
            if commit.parent_count() <= 1 {
                likenesses.push(likeness(LikenessKind::Authorship, authorship(&commit), &[]));
                if let Some(id) = change::commit_patch_id(self.repository, &commit) {
                    likenesses.push(likeness(LikenessKind::Patch, id.to_string(), &[]));
                }
            }
            if !on_default_branch && let Some((id, commits)) = self.branch_up_to(&commit) {
                likenesses.push(likeness(LikenessKind::Branch, id.to_string(), &commits));
            }
        }
        likenesses
    }

    /// The patch id that a squash merge of this commit would have, and the commits in it, if there are several.
    fn branch_up_to(&self, commit: &Commit) -> Option<(Oid, Vec<Oid>)> {
        let repository = self.repository;
        let commits = graph::range(repository, commit.id(), self.default_tips, LONGEST_BRANCH)?;
        if commits.len() < 2 {
            return None;
        }
        let base = repository.merge_base_many(&[&[commit.id()], self.default_tips].concat());
        let base = repository.find_commit(base.ok()?).ok()?.tree().ok()?;
        let id = change::patch_id(repository, &base, &commit.tree().ok()?).ok()??;
        Some((id, commits))
    }

    /// The rewrites among commits that look alike. `own` are this scan's likenesses, `found` the service's answer, and
    /// `explained` the commits whose origin or fate a reflog has told.
    pub fn judge(&self, own: &[Likeness], found: &[Likeness], explained: &HashSet<Oid>) -> Vec<Rewrite> {
        let forms = self.forms(own, found);
        let mut rewrites = Vec::new();
        let mut matched = explained.clone();
        let with_patch = groups(&forms, |form| form.patch.as_ref());
        for group in with_patch.values() {
            for (index, new) in group.iter().enumerate() {
                // A commit that brings back what a revert took out is a change of its own.
                if group.iter().any(|other| self.descends(new.id, other.id)) {
                    continue;
                }
                let is_copy = |old: &&&Form| (new.is_new || old.is_new) && self.has_copied_patch(new, old);
                for old in group[..index].iter().filter(is_copy) {
                    matched.extend([new.id, old.id]);
                    rewrites.push(Rewrite::copy(new.id, vec![old.id]));
                }
                for branch in forms.iter().filter(|old| new.is_new || old.is_new) {
                    if let Some(replaced) = self.squashed(new, branch) {
                        matched.extend(replaced.iter().chain([&new.id]));
                        rewrites.push(Rewrite::copy(new.id, replaced));
                    }
                }
            }
        }
        for group in groups(&forms, |form| form.authorship.as_ref()).values() {
            for (index, new) in group.iter().enumerate() {
                let is_open = |old: &Form| !matched.contains(&new.id) && !matched.contains(&old.id);
                let is_copy = |old: &&&Form| (new.is_new || old.is_new) && is_open(old) && self.has_altered(new, old);
                if let Some(old) = group[..index].iter().rfind(is_copy) {
                    matched.extend([new.id, old.id]);
                    rewrites.push(Rewrite {
                        commit: new.id,
                        replaced: vec![old.id],
                        same_change: false,
                    });
                }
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

    /// Two people may make the same small change on two branches. So an equal patch needs one more sign.
    fn has_copied_patch(&self, new: &Form, old: &Form) -> bool {
        let same_authorship = new.authorship.is_some() && new.authorship == old.authorship;
        let is_merged = new.on_default_branch != old.on_default_branch;
        (same_authorship || is_merged || old.is_abandoned) && !self.descends(old.id, new.id)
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
        if self.descends(new.id, old.id) || self.descends(old.id, new.id) {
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
