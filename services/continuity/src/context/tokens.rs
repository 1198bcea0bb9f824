//! Splitting text into search terms, with no dictionary to load.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// Words that would match nearly every note, and so fill the budget with notes on other things.
const STOP_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "by", "do", "does", "for", "from", "how", "i", "in", "is", "it", "of",
    "on", "or", "our", "should", "that", "the", "this", "to", "was", "we", "what", "when", "which", "why", "with",
];

/// Chinese, Japanese and Korean are matched by pairs of characters. A note also lists each one alone, so that a query
/// of a single character finds it.
#[derive(Default)]
pub struct Tokens<const QUERY: bool>;

impl<const QUERY: bool> bm25::Tokenizer for Tokens<QUERY> {
    fn tokenize(&self, text: &str) -> Vec<String> {
        let folded: Vec<char> = text.nfkc().flat_map(char::to_lowercase).collect();
        let stemmer = Stemmer::create(Algorithm::English);
        let mut terms = Vec::new();
        for run in folded.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
            if is_unspaced(run[0]) {
                terms.extend(run.windows(2).map(String::from_iter));
                terms.extend(run.iter().filter(|_| !QUERY || run.len() == 1).map(char::to_string));
            } else {
                // People search for the parts of `report.js` and `max_bytes`.
                let run = String::from_iter(run).replace(['.', '_', ':'], " ");
                terms.extend(
                    run.unicode_words()
                        .filter(|word| !STOP_WORDS.contains(word))
                        .map(|word| stemmer.stem(word).into()),
                );
            }
        }
        if QUERY {
            terms.sort();
            terms.dedup();
        }
        terms
    }
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}')
}

#[cfg(test)]
mod tests {
    use bm25::Tokenizer;

    use super::*;

    #[test]
    fn mixed_text_splits_into_stems_and_pairs() {
        assert_eq!(
            Tokens::<true>.tokenize("Retrying the ＡＰＩ用数据库, max_bytes"),
            ["api", "byte", "max", "retri", "据库", "数据", "用数"]
        );
        assert_eq!(Tokens::<false>.tokenize("缓存"), ["缓存", "缓", "存"]);
    }
}
