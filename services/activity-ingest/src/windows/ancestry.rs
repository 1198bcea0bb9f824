//! Which commits are after a Handoff, where their times say otherwise. No I/O.
//!
//! Git's times are whatever a machine's clock, a rebase or `--date` made them. Ancestry cannot be wrong.

use std::collections::{HashMap, HashSet};

use powercontext_proto::Window;

use crate::ledger::{Stored, commit_twin};

/// The commits on which ancestry and time disagree.
#[derive(Default)]
pub struct Corrections {
    /// Descendants of the Handoff's commit that are dated before the window.
    pub missed: Vec<Stored>,
    /// Commits that are dated within the window, though the Handoff came after them.
    pub mistaken: Vec<Stored>,
}

pub fn corrections(window: &Window, commits: &[Stored]) -> Corrections {
    let handoff = commit_twin(window.handoff_commit());
    let parents: HashMap<&[u8], &[u8]> = commits
        .iter()
        .filter_map(|row| Some((&row.entry.twin[..], row.entry.facts.parent.as_deref()?)))
        .collect();
    // Parents are a caller's word, so the line is cut off in case it runs in a circle.
    let line = |from| std::iter::successors(Some(from), |twin| parents.get(twin).copied()).take(parents.len() + 1);
    let ancestors: HashSet<_> = line(&handoff[..]).collect();

    let is_before =
        |row: &Stored| row.entry.event.observed_at() < window.start || ancestors.contains(&row.entry.twin[..]);

    // A rebase takes a descendant off the Handoff's commit, and its copy is still later work.
    let successors: HashMap<&[u8], &[u8]> = commits
        .iter()
        .filter_map(|row| Some((&row.entry.twin[..], row.entry.facts.replaced_by.as_deref()?)))
        .collect();
    let mut later: HashSet<&[u8]> = HashSet::new();
    for row in commits {
        let twin = &row.entry.twin[..];
        // The line is lost where it runs through another Scope's commits, as after a rebase onto the default branch. A
        // commit that the Handoff had not seen, and that was rewritten after it, is later work all the same.
        let is_original = row.entry.rewrite.is_none();
        let was_rewritten_since = is_original && row.entry.replaced_at.is_some_and(|time| time >= window.start);
        if !is_before(row) && (was_rewritten_since || line(twin).any(|ancestor| ancestor == handoff)) {
            let forms = std::iter::successors(Some(twin), |form| successors.get(form).copied());
            later.extend(forms.take(successors.len() + 1));
        }
    }

    let mut corrections = Corrections::default();
    for row in commits {
        let entry = &row.entry;
        if entry.replaced_at.is_some_and(|time| time < window.end) {
            continue;
        }
        if (window.start..window.end).contains(&entry.happened_at) {
            if is_before(row) {
                corrections.mistaken.push(row.clone());
            }
        } else if later.contains(&entry.twin[..]) && entry.event.observed_at() < window.end {
            corrections.missed.push(row.clone());
        }
    }
    corrections
}
