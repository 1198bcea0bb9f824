//! One catalog of words for each locale, shared by Markdown and the dashboard, which adds its own labels.

use std::{collections::BTreeMap, fmt::Display, sync::OnceLock};

use powercontext_proto::Named;

use crate::{Code, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Locale {
    #[default]
    Chinese,
    English,
}

macro_rules! files {
    ($locale:literal) => {
        [
            include_str!(concat!("../locales/", $locale, "/terms.json")),
            include_str!(concat!("../locales/", $locale, "/report.json")),
        ]
    };
}

impl Locale {
    /// One of the two tags, in any letter case or as POSIX spells it: `zh-cn`, `zh_CN.UTF-8`. The API takes no other.
    pub fn parse(field: &str, tag: &str) -> Result<Self> {
        match language_tag(tag).as_str() {
            "zh-cn" => Ok(Self::Chinese),
            "en" => Ok(Self::English),
            _ => Err(Code::UnsupportedReportLocale.at(field, "must be zh-CN or en")),
        }
    }

    /// A locale as a person names it on the command line, where any English or Chinese will do: `en_GB.UTF-8`, `zh`.
    pub fn typed(field: &str, name: &str) -> Result<Self> {
        match language_tag(name).split('-').next() {
            Some("zh") => Ok(Self::Chinese),
            Some("en") => Ok(Self::English),
            _ => Self::parse(field, name),
        }
    }

    pub fn tag(self) -> &'static str {
        ["zh-CN", "en"][self as usize]
    }

    pub fn catalog(self) -> &'static BTreeMap<String, String> {
        static CATALOGS: [OnceLock<BTreeMap<String, String>>; 2] = [OnceLock::new(), OnceLock::new()];
        CATALOGS[self as usize].get_or_init(|| {
            let parse = |file| serde_json::from_str::<BTreeMap<_, _>>(file).expect("a test reads every catalog");
            [files!("zh-CN"), files!("en")][self as usize]
                .into_iter()
                .flat_map(parse)
                .collect()
        })
    }

    pub fn word(self, key: &str) -> &'static str {
        let word = self.catalog().get(key);
        debug_assert!(word.is_some(), "the catalog lacks {key}");
        word.map_or("?", String::as_str)
    }

    /// The word for an enum's value, such as `work_status.blocked`.
    pub fn term(self, group: &str, value: impl Named) -> &'static str {
        self.word(&format!("{group}.{}", value.name()))
    }

    /// A sentence with its `{name}` places filled. A value is never searched for further places.
    pub fn fill(self, key: &str, values: &[(&str, &dyn Display)]) -> String {
        let mut parts = self.word(key).split('{');
        let mut sentence = parts.next().unwrap_or_default().to_owned();
        for (name, rest) in parts.filter_map(|part| part.split_once('}')) {
            sentence.extend(
                values
                    .iter()
                    .find(|(known, _)| *known == name)
                    .map(|(_, value)| value.to_string()),
            );
            sentence += rest;
        }
        sentence
    }

    /// A sentence about `{n}` things. It takes the words of `key.one` for one, where the catalog has them.
    pub fn count(self, key: &str, n: i64) -> String {
        let singular = Some(format!("{key}.one")).filter(|one| n == 1 && self.catalog().contains_key(one));
        self.fill(singular.as_deref().unwrap_or(key), &[("n", &n)])
    }
}

/// In lower case, with hyphens, and without POSIX's encoding and modifier.
fn language_tag(name: &str) -> String {
    let end = name.find(['.', '@']).unwrap_or(name.len());
    name[..end].trim().to_lowercase().replace('_', "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_locale_is_known_by_any_of_its_spellings() {
        for name in ["zh-cn", "zh_CN.UTF-8", " ZH-CN "] {
            assert_eq!(Locale::parse("locale", name).unwrap(), Locale::Chinese);
        }
        assert_eq!(Locale::typed("locale", "en_GB.UTF-8").unwrap(), Locale::English);
        assert!(Locale::parse("locale", "en-US").is_err() && Locale::typed("locale", "fr_FR").is_err());
    }

    #[test]
    fn both_locales_have_every_key() {
        let keys = |locale: Locale| {
            locale
                .catalog()
                .keys()
                .filter(|key| !key.ends_with(".one"))
                .collect::<Vec<_>>()
        };
        assert_eq!(keys(Locale::Chinese), keys(Locale::English));
    }
}
