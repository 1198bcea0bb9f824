//! The part of a record that shows why it matched.

use powercontext_model::{terms, text::clip};

const LENGTH: usize = 200;
/// How many characters before the match are shown.
const LEAD: usize = 60;

/// From the line that has the most of the query's terms. `None` unless the text has them all.
pub fn of(text: &str, query: &[String]) -> Option<String> {
    let lines: Vec<_> = text.lines().map(|line| (line, terms::of_text(line))).collect();
    if !query
        .iter()
        .all(|term| lines.iter().any(|(_, terms)| terms.contains(term)))
    {
        return None;
    }
    let count = |terms: &[String]| query.iter().filter(|term| terms.contains(term)).count();
    // Of equals, `max_by_key` takes the last.
    let (line, _) = lines.iter().rev().max_by_key(|(_, terms)| count(terms))?;
    let line = line.trim();
    if line.chars().count() <= LENGTH {
        return Some(line.to_owned());
    }
    Some(match line[..first_match(line, query)].char_indices().nth_back(LEAD) {
        Some((start, _)) => clip(&format!("…{}", &line[start..]), LENGTH),
        None => clip(line, LENGTH),
    })
}

/// The byte at which the first matching word begins.
fn first_match(line: &str, query: &[String]) -> usize {
    let mut start = 0;
    for word in line.split_inclusive(char::is_whitespace) {
        if let Some(term) = terms::of_text(word).iter().find(|term| query.contains(term)) {
            // In Chinese this word may be the whole line. A stem need not be spelled in its word at all.
            return start + word.find(term.as_str()).unwrap_or(0);
        }
        start += word.len();
    }
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn snippet(text: &str, query: &str) -> Option<String> {
        of(text, &terms::of_query(query))
    }

    #[test]
    fn it_shows_the_best_line_of_a_text_that_has_every_term() {
        let text = "Fix the parser\nThe parser retries twice";
        assert_eq!(snippet(text, "parser retrying").unwrap(), "The parser retries twice");
        assert_eq!(snippet(text, "fix twice").unwrap(), "Fix the parser");
        assert_eq!(snippet(text, "parser writer"), None);
    }

    #[test]
    fn a_long_line_is_cut_around_the_match() {
        for (filler, word, query) in [("word ", "retries ", "retry"), ("文字", "缓存", "缓存")] {
            let found = snippet(&format!("{0}{word}{0}", filler.repeat(300)), query).unwrap();
            assert!(found.starts_with('…') && found.ends_with('…') && found.contains(word));
        }
    }
}
