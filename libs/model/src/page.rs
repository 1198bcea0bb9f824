//! Cursor pagination. A cursor holds the last key of a page, and a check that ties it to its listing.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};

use crate::{Code, Result, digest};

pub struct Page {
    listing: String,
    pub limit: usize,
    /// The last key of the page before.
    pub after: Option<String>,
}

impl Page {
    /// `listing` names the operation and its filters.
    pub fn new(listing: String, limit: Option<i64>, cursor: Option<&str>) -> Result<Self> {
        let limit = limit.unwrap_or(50);
        if !(1..=100).contains(&limit) {
            return Err(Code::InvalidPageSize.at("limit", "must be from 1 to 100"));
        }
        let mut page = Self {
            listing,
            limit: limit as usize,
            after: None,
        };
        if let Some(cursor) = cursor {
            let bytes = URL_SAFE_NO_PAD.decode(cursor).unwrap_or_default();
            let key = bytes
                .get(8..)
                .and_then(|key| str::from_utf8(key).ok())
                .filter(|key| page.cursor(key) == cursor);
            page.after = Some(key.ok_or_else(not_ours)?.to_owned());
        }
        Ok(page)
    }

    pub fn after_text(&self) -> &str {
        self.after.as_deref().unwrap_or_default()
    }

    pub fn after_number(&self) -> Result<Option<i64>> {
        self.after
            .as_ref()
            .map(|key| key.parse::<u32>().map(i64::from).map_err(|_| not_ours()))
            .transpose()
    }

    /// How many items to read: one more than the page holds, to learn whether another follows.
    pub fn fetch(&self) -> i64 {
        self.limit as i64 + 1
    }

    /// Cuts `items` down to the page, and returns the cursor of the next one.
    pub fn finish<T, K: ToString>(&self, items: &mut Vec<T>, key: impl Fn(&T) -> K) -> Option<String> {
        if items.len() <= self.limit {
            return None;
        }
        items.truncate(self.limit);
        items.last().map(|last| self.cursor(&key(last).to_string()))
    }

    /// The cursor of the page that follows `key`.
    pub fn cursor(&self, key: &str) -> String {
        let check = digest::key(&[self.listing.as_bytes(), key.as_bytes()]);
        URL_SAFE_NO_PAD.encode([&check[..8], key.as_bytes()].concat())
    }
}

fn not_ours() -> crate::Error {
    Code::InvalidCursor.at(
        "cursor",
        "must be a next_cursor from this same listing, with the same filters",
    )
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn only_an_intact_cursor_of_the_same_listing_is_taken(key: String, noise in "[ -~]{1,4}", at: prop::sample::Index) {
            let page = Page::new("a".into(), Some(1), None).unwrap();
            let cursor = page.finish(&mut vec![&key, &key], |key| *key).unwrap();
            prop_assert_eq!(Page::new("a".into(), None, Some(&cursor)).unwrap().after, Some(key));
            prop_assert!(Page::new("b".into(), None, Some(&cursor)).is_err());
            let mut damaged = cursor.clone();
            damaged.insert_str(at.index(cursor.len()), &noise);
            prop_assert!(Page::new("a".into(), None, Some(&damaged)).is_err());
        }
    }
}
