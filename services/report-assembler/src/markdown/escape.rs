//! Users' text as plain text in CommonMark and GitHub's Markdown. Only what could be markup gets a backslash, so that
//! ordinary prose reads the same in the raw file.

use powercontext_model::text::visible;

/// For a heading, a table cell, or the middle of a sentence.
pub fn inline(text: &str) -> String {
    let mut output = String::with_capacity(text.len() + 8);
    for line in visible(text).lines().map(str::trim).filter(|line| !line.is_empty()) {
        if !output.is_empty() {
            output.push(' ');
        }
        escape(line, &mut output);
    }
    output
}

/// For a paragraph or a list item, whose further lines begin with `indent`. Line breaks stay, and so does each further
/// line's own indentation, as no-break spaces, which Markdown does not swallow. Blank lines go.
pub fn block(text: &str, indent: &str) -> String {
    let mut output = String::with_capacity(text.len() + 8);
    for line in visible(text).lines().map(str::trim_end).filter(|line| !line.is_empty()) {
        let words = line.trim_start();
        if !output.is_empty() {
            output.extend(["  \n", indent]);
            output.extend(line[..line.len() - words.len()].chars().map(|_| '\u{a0}'));
        }
        escape(words, &mut output);
    }
    output
}

fn escape(line: &str, output: &mut String) {
    let (opener, mut copied) = (block_opener(line), 0);
    for (at, byte) in line.bytes().enumerate() {
        let (before, after) = (|| line[..at].chars().next_back(), || line[at + 1..].chars().next());
        let between = |test: fn(char) -> bool| before().is_some_and(test) && after().is_some_and(test);
        let is_markup = match byte {
            _ if opener == Some(at) => true,
            b'\\' | b'`' | b'[' | b'|' | b'~' | b'$' => true,
            b'*' => !between(|c| c == ' '),
            b'_' => !between(char::is_alphanumeric),
            b'<' => after() != Some(' '),
            b'&' => line[at + 1..]
                .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#')
                .starts_with(';'),
            // GitHub makes links of bare addresses.
            b':' => line[at..].starts_with("://"),
            b'.' => line.as_bytes()[..at]
                .last_chunk::<3>()
                .is_some_and(|word| word.eq_ignore_ascii_case(b"www")),
            _ => false,
        };
        if is_markup {
            *output += &line[copied..at];
            output.push('\\');
            copied = at;
        }
    }
    *output += &line[copied..];
}

/// Where the character is that would make this line a heading, a quotation, a list item, a definition, a rule or a table's second row.
fn block_opener(line: &str) -> Option<usize> {
    let word = line.split(' ').next()?;
    match word.as_bytes() {
        [b'#' | b'>' | b':', ..] => Some(0),
        [b'-' | b'+' | b'=', ..] if !word.contains(char::is_alphanumeric) => Some(0),
        [digits @ .., b'.' | b')'] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => Some(digits.len()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use pulldown_cmark::{Event, Options, Parser};

    use super::*;

    /// The elements that a parser finds, and the text that a reader sees.
    fn parse(markdown: &str) -> (Vec<String>, String) {
        let options = Options::all()
            - Options::ENABLE_SMART_PUNCTUATION
            - Options::ENABLE_HEADING_ATTRIBUTES
            - Options::ENABLE_SUPERSCRIPT;
        let (mut elements, mut text) = (Vec::new(), String::new());
        for event in Parser::new_ext(markdown, options) {
            match event {
                Event::Text(part) => text += &part.replace('\u{a0}', ""),
                Event::HardBreak => text += " ",
                other => elements.push(format!("{other:?}")),
            }
        }
        (elements, text)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 8192, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_stays_the_same_text(text in "([-#*_`~\\[\\]()<>!|\\\\&+=:;.$^/@ \n\r\t1a字]|```|&lt;|<b>|1\\. |\u{202e}){1,16}") {
            let lines: Vec<_> = visible(&text).lines().map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()).collect();
            prop_assume!(!lines.is_empty());
            let places: [fn(&str) -> String; 4] = [
                |text| block(text, ""),
                |text| format!("- {}", block(text, "  ")),
                |text| format!("### {} (k)", inline(text)),
                |text| format!("| a |\n|---|\n| {} |", inline(text)),
            ];
            for place in places {
                let (elements, shown) = parse(&place("X"));
                prop_assert_eq!(parse(&place(&text)), (elements, shown.replace('X', &lines.join(" "))));
            }
        }
    }

    #[test]
    fn code_keeps_its_indentation() {
        let shown = block("if ready:\n    inside()\noutside()", "  ").replace('\u{a0}', "·");
        assert_eq!(shown, "if ready:  \n  ····inside()  \n  outside()");
    }

    #[test]
    fn prose_is_left_alone_and_addresses_make_no_links() {
        let prose = "Fix parse_row (PC-142) -> 3 * 4 < 13, R&D! --force in src/main.rs. 中文，也一样！";
        assert_eq!(inline(prose), prose);
        assert_eq!(
            inline("https://example.com www.example.com"),
            r"https\://example.com www\.example.com"
        );
    }
}
