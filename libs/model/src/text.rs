//! Showing users' text as text.

use std::borrow::Cow;

/// One spelling for text that people type and compare, such as keys and titles.
pub fn composed(text: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfc(text).collect()
}

/// At most `most` characters, ending in an ellipsis if any were cut.
pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some(_) => text.chars().take(most.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// A character that could move a terminal's cursor, reorder the text around it, or carry hidden text.
pub fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// The text with each hidden character but the line feed spelled out, as in `U+202E`.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(|c| c != '\n' && is_hidden(c)) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\t' => shown.push(' '),
            c if c != '\n' && is_hidden(c) => shown += &format!("⟨U+{:04X}⟩", c as u32),
            c => shown.push(c),
        }
    }
    shown.into()
}
