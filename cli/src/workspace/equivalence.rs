//! Finding a Handoff's change in a history that was rewritten, as by a rebase, an amend or a squash merge.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use git2::{Commit, Diff, DiffFormat, DiffLineType, DiffOptions, Error, Oid, Repository, Revwalk};

/// How many commits are looked at on each side. Histories that are further apart count as diverged.
const MOST_COMMITS: usize = 500;

/// The commits that `tip` has and `other` lacks, newest first.
pub fn only_in(repository: &Repository, tip: Oid, other: Oid) -> Result<Revwalk<'_>, Error> {
    let mut walk = repository.revwalk()?;
    walk.push(tip)?;
    walk.hide(other)?;
    Ok(walk)
}

/// The commit in the history of `head` that stands for `sent`. It has the same files; or it makes all of the sender's
/// changes at once; or it is the newest of the copies of the sender's commits, if each has one.
pub fn find(repository: &Repository, head: Oid, sent: Oid) -> Result<Option<Oid>, Error> {
    let commits = |tip, other| -> Result<Vec<Commit>, Error> {
        let ids = only_in(repository, tip, other)?.take(MOST_COMMITS);
        ids.map(|id| repository.find_commit(id?)).collect()
    };
    let (ours, theirs) = (commits(head, sent)?, commits(sent, head)?);
    let sent = repository.find_commit(sent)?;
    if let Some(same_files) = ours.iter().find(|commit| commit.tree_id() == sent.tree_id()) {
        return Ok(Some(same_files.id()));
    }
    if theirs.len() == MOST_COMMITS {
        return Ok(None);
    }

    // A fingerprint reads every changed file, so it is computed only for a commit that changes the same paths.
    let mut wanted_paths = HashSet::new();
    let mut uncopied = HashSet::new();
    for commit in theirs.iter().filter(|commit| commit.parent_count() < 2) {
        let change = diff(repository, commit.parents().next(), commit)?;
        if change.deltas().len() > 0 {
            wanted_paths.insert(paths(&change));
            uncopied.insert(fingerprint(&change)?);
        }
    }
    let base = repository
        .merge_base(head, sent.id())
        .and_then(|base| repository.find_commit(base));
    let whole = diff(repository, base.ok(), &sent)?;
    if whole.deltas().len() == 0 {
        return Ok(None);
    }
    wanted_paths.insert(paths(&whole));
    let squashed = fingerprint(&whole)?;

    let mut newest_copy = None;
    for commit in &ours {
        let change = diff(repository, commit.parents().next(), commit)?;
        if !wanted_paths.contains(&paths(&change)) {
            continue;
        }
        let patch = fingerprint(&change)?;
        if patch == squashed {
            return Ok(Some(commit.id()));
        }
        if uncopied.remove(&patch) {
            newest_copy.get_or_insert(commit.id());
            if uncopied.is_empty() {
                return Ok(newest_copy);
            }
        }
    }
    Ok(None)
}

/// The lines around a change are left out, as a clean rebase can alter them.
fn diff<'a>(repository: &'a Repository, old: Option<Commit>, new: &Commit) -> Result<Diff<'a>, Error> {
    let old = old.map(|commit| commit.tree()).transpose()?;
    let mut options = DiffOptions::new();
    options.context_lines(0);
    repository.diff_tree_to_tree(old.as_ref(), Some(&new.tree()?), Some(&mut options))
}

/// Like Git's patch id, but for white space, which can change what code means.
fn fingerprint(change: &Diff) -> Result<u64, Error> {
    let mut hasher = DefaultHasher::new();
    change.print(DiffFormat::Patch, |file, _, line| {
        let file = file.new_file();
        match line.origin_value() {
            DiffLineType::FileHeader => (file.path_bytes(), u32::from(file.mode())).hash(&mut hasher),
            DiffLineType::Binary => file.id().hash(&mut hasher),
            DiffLineType::Addition | DiffLineType::Deletion => (line.origin(), line.content()).hash(&mut hasher),
            _ => {}
        }
        true
    })?;
    Ok(hasher.finish())
}

fn paths(change: &Diff) -> Vec<Vec<u8>> {
    change
        .deltas()
        .filter_map(|delta| delta.new_file().path_bytes().map(Vec::from))
        .collect()
}
