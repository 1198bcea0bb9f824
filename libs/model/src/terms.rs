//! Splitting text into search terms, with no dictionary to load.
//!
//! English words are reduced to their stems. Chinese, Japanese and Korean are matched by pairs of characters.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// Words that would match nearly every text.
const STOP_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "by", "do", "does", "for", "from", "how", "i", "in", "is", "it", "of",
    "on", "or", "our", "should", "that", "the", "this", "to", "was", "we", "what", "when", "which", "why", "with",
];

/// A longer query is cut, since a database's work grows with each term.
const MOST_QUERY_TERMS: usize = 128;

/// A stored text's terms, with repeats. They include each unspaced character alone, for a query of just one.
pub fn of_text(text: &str) -> Vec<String> {
    split(text, |run| pairs(run).chain(run.iter().map(char::to_string)).collect())
}

/// A query's distinct terms, in its order.
pub fn of_query(query: &str) -> Vec<String> {
    let all = split(query, |run| match run {
        [single] => vec![single.to_string()],
        _ => pairs(run).collect(),
    });
    let mut distinct = Vec::new();
    for term in all {
        if distinct.len() < MOST_QUERY_TERMS && !distinct.contains(&term) {
            distinct.push(term);
        }
    }
    distinct
}

fn split(text: &str, of_unspaced: impl Fn(&[char]) -> Vec<String>) -> Vec<String> {
    let folded: Vec<char> = text.nfkc().flat_map(char::to_lowercase).collect();
    let stemmer = Stemmer::create(Algorithm::English);
    let mut terms = Vec::new();
    for run in folded.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
        if is_unspaced(run[0]) {
            terms.extend(of_unspaced(run));
        } else {
            // People search for the parts of `report.js` and `max_bytes`.
            let run = String::from_iter(run).replace(['.', '_', ':'], " ");
            let words = run.unicode_words().filter(|word| !STOP_WORDS.contains(word));
            terms.extend(words.map(|word| stemmer.stem(word).into()));
        }
    }
    terms
}

fn pairs(run: &[char]) -> impl Iterator<Item = String> {
    run.windows(2).map(String::from_iter)
}

/// Whether the character is of a script that puts no spaces between its words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mixed_text_splits_into_stems_and_pairs() {
        assert_eq!(
            of_query("Retrying the ＡＰＩ用数据库, max_bytes retries"),
            ["retri", "api", "用数", "数据", "据库", "max", "byte"]
        );
        assert_eq!(of_text("缓存"), ["缓存", "缓", "存"]);
    }
}
