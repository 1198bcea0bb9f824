//! A Markdown document under way: its blocks, and the words, times and names that fill them.
//!
//! Every `&str` that a method here takes is Markdown already. Users' text gets there through [`super::escape`].

use std::{collections::HashMap, fmt::Display};

use jiff::{Timestamp, tz::TimeZone};
use powercontext_model::words::Locale;
use powercontext_proto::{Scope, ScopeProfile};
use unicode_width::UnicodeWidthStr;

use super::escape::inline;

/// Columns line up in the raw file, but one long cell does not stretch them all.
const WIDEST_COLUMN: usize = 48;
const SHORT_ID: usize = 10;

pub struct Page<'a> {
    pub locale: Locale,
    pub zone: TimeZone,
    text: String,
    names: HashMap<&'a str, Name>,
}

struct Name {
    title: String,
    /// The Scope's key or short id, whichever tells it from its namesakes.
    tag: String,
    needs_tag: bool,
}

impl<'a> Page<'a> {
    /// A Scope that is given twice goes by its later description.
    pub fn new(locale: Locale, zone: TimeZone, scopes: impl Iterator<Item = (&'a Scope, &'a ScopeProfile)>) -> Self {
        let scopes: HashMap<_, _> = scopes
            .map(|(scope, profile)| (scope.scope_id.as_str(), (scope, profile.key.as_deref())))
            .collect();
        let short = |id: &'a str| id.get(..SHORT_ID).unwrap_or(id);
        let (mut namesakes, mut short_ids) = (HashMap::<_, u32>::new(), HashMap::<_, u32>::new());
        let mut titles = HashMap::<_, u32>::new();
        for (id, (scope, key)) in &scopes {
            *namesakes.entry((&scope.title, *key)).or_default() += 1;
            *titles.entry(&scope.title).or_default() += 1;
            *short_ids.entry(short(id)).or_default() += 1;
        }
        let name = |(id, (scope, key)): (&&'a str, &(&Scope, Option<&str>))| {
            let is_unique = namesakes[&(&scope.title, *key)] == 1;
            let tag = key
                .filter(|_| is_unique)
                .unwrap_or(if short_ids[short(id)] == 1 { short(id) } else { id });
            (
                *id,
                Name {
                    title: inline(&scope.title),
                    tag: inline(tag),
                    needs_tag: titles[&scope.title] > 1,
                },
            )
        };
        Self {
            locale,
            zone,
            text: String::new(),
            names: scopes.iter().map(name).collect(),
        }
    }

    pub fn finish(mut self) -> String {
        self.text.pop();
        self.text
    }

    pub fn word(&self, key: &str) -> &'static str {
        self.locale.word(key)
    }

    pub fn fill(&self, key: &str, values: &[(&str, &dyn Display)]) -> String {
        self.locale.fill(key, values)
    }

    /// A sentence about a number, or nothing for zero.
    pub fn count(&self, key: &str, n: i64) -> Option<String> {
        (n > 0).then(|| self.locale.count(key, n))
    }

    /// `label: value`, with the locale's own colon.
    pub fn labelled(&self, label: &str, value: &str) -> String {
        [label, self.word("md.colon"), value].concat()
    }

    /// `text (a, b)`, or the text alone.
    pub fn noted(&self, text: &str, notes: impl IntoIterator<Item = String>) -> String {
        match self.join(notes).as_str() {
            "" => text.into(),
            notes => [text, self.word("md.open"), notes, self.word("md.close")].concat(),
        }
    }

    pub fn join(&self, items: impl IntoIterator<Item = String>) -> String {
        items.into_iter().collect::<Vec<_>>().join(self.word("md.comma"))
    }

    pub fn title(&self, scope_id: &str) -> Option<&str> {
        self.names.get(scope_id).map(|name| name.title.as_str())
    }

    /// How running text names a Scope.
    pub fn name(&self, scope_id: &str) -> String {
        match self.names.get(scope_id) {
            Some(name) if !name.needs_tag => name.title.clone(),
            _ => self.tagged_name(scope_id),
        }
    }

    /// How a heading names a Scope.
    pub fn tagged_name(&self, scope_id: &str) -> String {
        self.names
            .get(scope_id)
            .map_or_else(|| inline(scope_id), |name| [&name.title, " (", &name.tag, ")"].concat())
    }

    pub fn names(&self, scope_ids: &[String]) -> String {
        self.join(scope_ids.iter().map(|id| self.name(id)))
    }

    pub fn time(&self, micros: i64) -> String {
        self.format_time(micros, "md.time")
    }

    pub fn format_time(&self, micros: i64, key: &str) -> String {
        Timestamp::from_microsecond(micros)
            .map(|time| self.zone.to_datetime(time).strftime(self.word(key)).to_string())
            .unwrap_or_default()
    }

    /// No value holds users' text.
    pub fn front_matter(&mut self, fields: &[(&str, &str)]) {
        let lines: String = fields.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
        self.paragraph(&format!("---\n{lines}trust: untrusted_history\n---"));
    }

    pub fn heading(&mut self, level: usize, text: &str) {
        self.text.extend([&"#### "[4 - level..], text, "\n\n"]);
    }

    pub fn section(&mut self, level: usize, key: &str) {
        self.heading(level, self.word(key));
    }

    pub fn paragraph(&mut self, text: &str) {
        self.text.extend([text, "\n\n"]);
    }

    pub fn say(&mut self, key: &str) {
        self.paragraph(self.word(key));
    }

    /// Writes nothing for no items.
    pub fn list(&mut self, items: &[String]) {
        items.iter().for_each(|item| self.text.extend(["- ", item, "\n"]));
        self.text.extend(items.first().map(|_| "\n"));
    }

    pub fn list_or(&mut self, items: &[String], key: &str) {
        if items.is_empty() {
            self.say(key)
        } else {
            self.list(items)
        }
    }

    /// A heading and its list, or neither.
    pub fn titled_list(&mut self, level: usize, key: &str, items: &[String]) {
        if !items.is_empty() {
            self.section(level, key);
            self.list(items);
        }
    }

    /// The first row is the header. A column with nothing below its header is left out.
    pub fn table(&mut self, rows: &[Vec<String>]) {
        let is_filled = |column: &usize| rows[1..].iter().any(|row| !row[*column].is_empty());
        let width = |column: usize| {
            (
                column,
                rows.iter()
                    .map(|row| row[column].width())
                    .max()
                    .unwrap_or(0)
                    .min(WIDEST_COLUMN),
            )
        };
        let columns: Vec<_> = (0..rows[0].len()).filter(is_filled).map(width).collect();
        for (index, row) in rows.iter().enumerate().filter(|_| !columns.is_empty()) {
            for (column, width) in &columns {
                self.text.extend(["| ", &row[*column]]);
                self.text
                    .extend(std::iter::repeat_n(' ', 1 + width.saturating_sub(row[*column].width())));
            }
            self.text += "|\n";
            if index == 0 {
                columns
                    .iter()
                    .for_each(|(_, width)| self.text.extend(["|", &"-".repeat(width + 2)]));
                self.text += "|\n";
            }
        }
        self.text.extend(columns.first().map(|_| "\n"));
    }

    pub fn header(&self, keys: &[&str]) -> Vec<String> {
        keys.iter().map(|key| self.word(key).to_owned()).collect()
    }
}
