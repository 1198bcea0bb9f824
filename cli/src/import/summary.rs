//! What an import added, what it rewrote and what it left out.

use std::fmt::{self, Display};

use powercontext_model::text::clip;
use serde::Serialize;

use crate::output::line;

/// The names that a note keeps, so that a summary's size does not follow the file's.
const MOST_NAMES: usize = 50;

/// A kind of thing that did not go in as it was: what it is, then why or what became of it.
#[derive(Clone, Copy)]
pub enum Topic {
    LeftOut(&'static str, &'static str),
    Changed(&'static str, &'static str),
}

pub const REFUSED: Topic = Topic::LeftOut("Invalid records", "They cannot be read, or break a rule");
pub const CONFLICTS: Topic = Topic::LeftOut(
    "The rest of Scopes in conflict",
    "They have gone on differently here and in the file",
);

#[derive(Serialize)]
pub struct Summary {
    release: &'static str,
    dry_run: bool,
    pub added: Added,
    changed: Vec<Note>,
    left_out: Vec<Note>,
}

#[derive(Default, Serialize)]
pub struct Added {
    pub scopes: i64,
    pub bindings: i64,
    pub workspaces: i64,
    pub sources: i64,
    pub work_records: i64,
    pub revisions: i64,
    pub activity_events: i64,
}

#[derive(Serialize)]
struct Note {
    what: &'static str,
    why: &'static str,
    count: i64,
    names: Vec<String>,
    /// How many of `count` the names do not cover.
    unnamed: i64,
}

impl Summary {
    pub fn new(release: &'static str, dry_run: bool) -> Self {
        Self {
            release,
            dry_run,
            added: Added::default(),
            changed: Vec::new(),
            left_out: Vec::new(),
        }
    }

    pub fn note(&mut self, topic: Topic, name: impl Display) {
        self.note_many(topic, name, 1);
    }

    /// Notes `count` things that go by one name, such as a table's rows.
    pub fn note_many(&mut self, topic: Topic, name: impl Display, count: i64) {
        let (notes, what, why) = match topic {
            Topic::LeftOut(what, why) => (&mut self.left_out, what, why),
            Topic::Changed(what, why) => (&mut self.changed, what, why),
        };
        let place = notes.iter().position(|note| note.what == what).unwrap_or_else(|| {
            notes.push(Note {
                what,
                why,
                count: 0,
                names: Vec::new(),
                unnamed: 0,
            });
            notes.len() - 1
        });
        let note = &mut notes[place];
        note.count += count;
        match note.names.len() {
            MOST_NAMES => note.unnamed += count,
            _ => note.names.push(clip(&name.to_string(), 800)),
        }
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { release, added, .. } = self;
        let mut counts = vec![
            ("Scopes", added.scopes),
            ("Bindings", added.bindings),
            ("Workspaces", added.workspaces),
            ("Sources", added.sources),
            ("Work records, among the Sources", added.work_records),
            ("Artifact revisions", added.revisions),
            ("Activity Events", added.activity_events),
        ];
        counts.retain(|(_, count)| *count > 0);
        match (self.dry_run, counts.is_empty()) {
            (true, true) => write!(
                f,
                "Dry run. This file of powercontext {release} holds nothing to import."
            ),
            (true, false) => write!(
                f,
                "Dry run: nothing was written. From powercontext {release}, import would add:"
            ),
            (false, true) => write!(f, "Nothing new in this file of powercontext {release}."),
            (false, false) => write!(f, "Imported from powercontext {release}:"),
        }?;
        for (what, count) in counts {
            write!(f, "\n{count:>8}  {what}")?;
        }
        for (heading, notes) in [("Changed", &self.changed), ("Left out", &self.left_out)] {
            if !notes.is_empty() {
                write!(f, "\n\n{heading}:")?;
            }
            for note in notes {
                write!(f, "\n{note}")?;
            }
        }
        Ok(())
    }
}

impl Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:>8}  {}. {}.", self.count, self.what, self.why)?;
        let more = (self.unnamed > 0).then(|| format!("and {} more", self.unnamed));
        for name in self.names.iter().chain(&more) {
            write!(f, "\n{:12}{}", "", line(name))?;
        }
        Ok(())
    }
}
