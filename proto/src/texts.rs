//! Visiting every string of a message, to look for a credential in it or to redact it.

use crate::Checked;

/// What a string field holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Text {
    /// What someone wrote, in a field of at most this many characters.
    Words(usize),
    /// Free-form JSON.
    Json,
    /// An id, a digest or a fixed word. Other records and programs depend on its exact value.
    Identifier,
}

pub type Visit<'a> = &'a mut dyn FnMut(Text, &mut String) -> Checked;

pub trait Texts {
    /// Shows `visit` each string at any depth. The first violation ends the visit, and is given its field's path.
    fn visit_texts(&mut self, visit: Visit) -> Checked;
}
