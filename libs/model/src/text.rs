//! Showing users' text as text.

use std::borrow::Cow;

/// One spelling for text that people type and compare, such as keys and titles.
pub fn composed(text: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfc(text).collect()
}

/// One spelling for a person's or an agent's name, which people type in any letter case.
pub fn name_key(name: &str) -> String {
    composed(&name.to_lowercase())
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

/// The text with each hidden character but the line feed spelled out, as in `U+202E`. The colour codes of a pasted
/// terminal line are dropped, since they carry no text. A tab that indents a line becomes four spaces.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(|c| c != '\n' && is_hidden(c)) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    let mut in_indent = true;
    for c in without_colours(&text.replace("\r\n", "\n")).chars() {
        match c {
            '\t' if in_indent => shown += "    ",
            '\t' => shown.push(' '),
            c if c != '\n' && is_hidden(c) => shown += &format!("⟨U+{:04X}⟩", c as u32),
            c => shown.push(c),
        }
        in_indent = c == '\n' || (in_indent && matches!(c, ' ' | '\t'));
    }
    shown.into()
}

/// Drops the sequences that set a colour (`ESC [ … m`), and the "erase to the line's end" that `grep` and GCC put after
/// them. A general stripper would also drop sequences that hold text, which a reader should be shown.
fn without_colours(text: &str) -> String {
    let mut parts = text.split('\u{1b}');
    let mut plain = String::from_iter(parts.next());
    for part in parts {
        let after_colour = part
            .strip_prefix('[')
            .map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ';' | ':')))
            .and_then(|rest| rest.strip_prefix(['m', 'K']));
        // `tput sgr0` also resets the character set.
        match after_colour.or_else(|| part.strip_prefix("(B")) {
            Some(rest) => plain += rest,
            None => plain.extend(["\u{1b}", part]),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_are_dropped_and_other_sequences_are_shown() {
        assert_eq!(visible("\x1b[1;31m\x1b[KFAILED\x1b(B\x1b[m test"), "FAILED test");
        assert_eq!(visible("\x1b[2J\x1b]0;title"), "⟨U+001B⟩[2J⟨U+001B⟩]0;title");
    }

    #[test]
    fn tabs_keep_the_shape_of_code() {
        assert_eq!(visible("if a:\r\n\t\tb()\t# c"), "if a:\n        b() # c");
    }
}
