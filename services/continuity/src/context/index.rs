//! A BM25 index over the memory and experience of some Scopes. It is rebuilt from the database, and never stored.

use std::collections::HashMap;

use bm25::{Embedder, EmbedderBuilder, Scorer};
use powercontext_proto::ArtifactRef;

use super::tokens::Tokens;

/// A note's usual length in terms. It is fixed, so that a ranking does not depend on the order in which notes arrived.
const USUAL_LENGTH: f32 = 32.0;

#[derive(Clone)]
pub struct Note {
    /// Which of the index's Scopes holds it.
    pub scope: usize,
    pub reference: ArtifactRef,
    /// Its Scope's change count when it was written.
    pub changed: i64,
    /// `None` if it is no longer to be found.
    pub text: Option<String>,
}

pub struct Index {
    /// For each Scope, the last change taken in.
    pub seen: Vec<i64>,
    pub bytes: usize,
    notes: Vec<Note>,
    places: HashMap<(usize, String), u32>,
    scorer: Scorer<u32>,
}

fn embedder<const QUERY: bool>() -> Embedder<u32, Tokens<QUERY>> {
    EmbedderBuilder::with_avgdl(USUAL_LENGTH).build()
}

impl Index {
    pub fn new(scopes: usize) -> Self {
        Self {
            seen: vec![0; scopes],
            bytes: 0,
            notes: Vec::new(),
            places: HashMap::new(),
            scorer: Scorer::new(),
        }
    }

    /// Takes notes in the order of their changes.
    pub fn put(&mut self, note: Note) {
        if note.changed <= self.seen[note.scope] {
            return;
        }
        self.seen[note.scope] = note.changed;
        let place = *self
            .places
            .entry((note.scope, note.reference.artifact_id.clone()))
            .or_insert(self.notes.len() as u32);
        match &note.text {
            Some(text) => self.scorer.upsert(&place, embedder::<false>().embed(text)),
            None => self.scorer.remove(&place),
        }
        // A rough figure: the terms and their postings take several times the text.
        self.bytes += 300 + 6 * note.text.as_ref().map_or(0, String::len);
        match self.notes.get_mut(place as usize) {
            Some(old) => *old = note,
            None => self.notes.push(note),
        }
    }

    /// The best matches. Ties go to the current Scope, then to the newer note.
    pub fn search(&self, query: &str, most: usize) -> Vec<Note> {
        let mut matches = self.scorer.matches(&embedder::<true>().embed(query));
        let last = matches.get(most).map_or(0.0, |found| found.score);
        matches.retain(|found| found.score >= last);
        let rank = |place: u32| (self.notes[place as usize].scope, -self.notes[place as usize].changed);
        matches.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| rank(a.id).cmp(&rank(b.id))));
        matches
            .iter()
            .take(most)
            .map(|found| self.notes[found.id as usize].clone())
            .collect()
    }
}
