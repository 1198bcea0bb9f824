//! Finding commits, and describing them.

use std::{collections::HashSet, path::Path};

use git2::{Commit, ErrorCode, Oid, Repository};
use powercontext_model::{Result, clock::SECOND, text};
use powercontext_proto::{GitCommit, json::TIMES};

use super::failure;

/// HEAD and the local branches, sorted.
pub fn tips(repository: &Repository) -> Result<Vec<Oid>, git2::Error> {
    let branches = repository.references_glob("refs/heads/*")?.flatten();
    let mut tips: Vec<_> = branches
        .chain(repository.head())
        .filter_map(|reference| reference.target())
        .collect();
    tips.sort();
    tips.dedup();
    Ok(tips)
}

/// Visits each commit that `tips` reach and `recorded` do not.
pub fn walk(
    repository: &Repository,
    tips: &[Oid],
    recorded: &[Oid],
    mut visit: impl FnMut(&Commit) -> Result<()>,
) -> Result<()> {
    if recorded.is_empty() {
        // With nothing to leave out, following parents reads each commit once. libgit2's walk would read it twice.
        let (mut waiting, mut seen) = (tips.to_vec(), tips.iter().copied().collect::<HashSet<_>>());
        while let Some(id) = waiting.pop() {
            let commit = repository.find_commit(id).map_err(failure)?;
            waiting.extend(commit.parent_ids().filter(|parent| seen.insert(*parent)));
            visit(&commit)?;
        }
        return Ok(());
    }
    let new: Vec<_> = tips.iter().filter(|tip| !recorded.contains(tip)).collect();
    let mut walk = repository.revwalk().map_err(failure)?;
    for id in recorded.iter().filter(|_| !new.is_empty()) {
        // An old tip may have been rewritten and pruned. Its commits are then met again, and recognized.
        walk.hide(*id).ok();
    }
    new.into_iter().try_for_each(|tip| walk.push(*tip)).map_err(failure)?;
    walk.try_for_each(|id| visit(&id.and_then(|id| repository.find_commit(id)).map_err(failure)?))
}

/// As in `git log -- PATH`: the folder differs from every parent's.
pub fn touches(commit: &Commit, subpath: Option<&str>) -> Result<bool, git2::Error> {
    let Some(subpath) = subpath else { return Ok(true) };
    let folder = |commit: &Commit| match commit.tree()?.get_path(Path::new(subpath)) {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        entry => entry.map(|entry| Some(entry.id())),
    };
    let (own, parents) = (
        folder(commit)?,
        commit
            .parents()
            .map(|parent| folder(&parent))
            .collect::<Result<Vec<_>, _>>()?,
    );
    Ok(if parents.is_empty() {
        own.is_some()
    } else {
        !parents.contains(&own)
    })
}

/// Git's text is bytes of any length. `None` if it is blank.
pub fn prose(bytes: &[u8], most: usize) -> Option<String> {
    let whole = String::from_utf8_lossy(bytes);
    Some(text::clip(
        whole.trim_matches(|c: char| c.is_whitespace() || c.is_control()),
        most,
    ))
    .filter(|text| !text.is_empty())
}

pub fn subject(commit: &Commit) -> String {
    describe(commit).subject().to_owned()
}

pub fn describe(commit: &Commit) -> GitCommit {
    let author = commit.author();
    let trailers = commit
        .body_bytes()
        .and_then(|_| git2::message_trailers_bytes(commit.message_bytes()).ok());
    let scope = trailers
        .as_ref()
        .and_then(|trailers| trailers.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(b"Scope")));
    GitCommit {
        sha: commit.id().to_string(),
        author: prose(author.name_bytes(), 128),
        authored_at: author
            .when()
            .seconds()
            .saturating_mul(SECOND)
            .clamp(TIMES.start, TIMES.end - SECOND),
        subject: commit.summary_bytes().and_then(|subject| prose(subject, 256)),
        trailer: scope
            .and_then(|(_, value)| prose(value, 256))
            .map(|name| text::composed(&name)),
        ..Default::default()
    }
}
