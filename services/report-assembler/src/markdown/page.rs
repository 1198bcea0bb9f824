//! A Markdown document under way: its blocks, and the words, times and names that fill them.
//!
//! Every `&str` that a method here takes is Markdown already. Users' text gets there through [`super::escape`].

use std::fmt::Display;

use jiff::{Timestamp, tz::TimeZone};
use powercontext_model::words::Locale;
use powercontext_proto::{Period, Report};
use unicode_width::UnicodeWidthStr;

use super::names::Names;

/// Columns line up in the raw file, but one long cell does not stretch them all.
const WIDEST_COLUMN: usize = 48;

pub struct Page<'a> {
    pub locale: Locale,
    pub names: Names<'a>,
    zone: TimeZone,
    text: String,
}

impl<'a> Page<'a> {
    pub fn new(locale: Locale, zone: TimeZone, names: Names<'a>) -> Self {
        Self {
            locale,
            names,
            zone,
            text: String::new(),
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

    /// The title of the Scope whose subtree a report is of.
    pub fn subject(&self, report: &Report) -> Option<String> {
        let root = report.selection.as_ref()?.root_scope_id.as_ref()?;
        self.names.title(root).map(str::to_owned)
    }

    /// The Scopes' names, in alphabetical order.
    pub fn name_all(&self, scope_ids: &[String]) -> String {
        let mut names: Vec<_> = scope_ids.iter().map(|id| self.names.plain(id)).collect();
        names.sort_by_cached_key(|name| name.to_lowercase());
        self.join(names)
    }

    /// A list item with items of its own.
    pub fn nested(&self, first: String, rest: impl IntoIterator<Item = String>) -> String {
        rest.into_iter().fold(first, |item, line| item + "\n  - " + &line)
    }

    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    /// Whole days show as dates, the last one included.
    pub fn range(&self, period: &Period) -> String {
        let is_midnight = |time| self.format_time(time, "md.time_of_day") == "00:00";
        let (start, end) = if period.preset != "custom" || (is_midnight(period.start) && is_midnight(period.end)) {
            (
                self.format_time(period.start, "md.date"),
                self.format_time(period.end - 1, "md.date"),
            )
        } else {
            (self.time(period.start), self.time(period.end))
        };
        self.fill("md.range", &[("start", &start), ("end", &end)])
    }

    pub fn time(&self, micros: i64) -> String {
        self.format_time(micros, "md.time")
    }

    /// `key` names the format among the words.
    pub fn format_time(&self, micros: i64, key: &str) -> String {
        match Timestamp::from_microsecond(micros) {
            Ok(time) => self.zone.to_datetime(time).strftime(self.word(key)).to_string(),
            Err(_) => self.word("md.undated").into(),
        }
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
        if items.is_empty() {
            return;
        }
        for item in items {
            self.text.extend(["- ", item, "\n"]);
        }
        self.text.push('\n');
    }

    /// A heading with its list right beneath it, which stays compact where Markdown is not rendered.
    pub fn compact_list(&mut self, title: &str, items: &[String]) {
        self.text.extend(["## ", title, "\n"]);
        self.list(items);
    }

    /// The list or, if it is empty, the sentence with this key.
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

    /// `header` has the keys of the columns' words. A column with nothing in it is left out.
    pub fn table(&mut self, header: &[&str], rows: &[Vec<String>]) {
        let header: Vec<_> = header.iter().map(|key| self.word(key).to_owned()).collect();
        let mut columns = Vec::new();
        for (column, title) in header.iter().enumerate() {
            let widest = rows.iter().map(|row| row[column].width()).max();
            if let Some(widest @ 1..) = widest {
                columns.push((column, widest.max(title.width()).min(WIDEST_COLUMN)));
            }
        }
        if columns.is_empty() {
            return;
        }
        self.table_row(&header, &columns);
        for (_, width) in &columns {
            self.text.extend(["|", &"-".repeat(width + 2)]);
        }
        self.text += "|\n";
        for row in rows {
            self.table_row(row, &columns);
        }
        self.text.push('\n');
    }

    fn table_row(&mut self, cells: &[String], columns: &[(usize, usize)]) {
        for &(column, width) in columns {
            let padding = 1 + width.saturating_sub(cells[column].width());
            self.text.extend(["| ", &cells[column]]);
            self.text.extend(std::iter::repeat_n(' ', padding));
        }
        self.text += "|\n";
    }
}
