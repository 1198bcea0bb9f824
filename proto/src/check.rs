//! The rules that `options.proto` names.

use std::{collections::HashSet, fmt, hash::Hash};

use crate::{Named, json};

pub trait Check {
    /// Trims prose and fills in constants, then reports the first broken rule.
    fn check(&mut self) -> Checked;
}

impl<Message: Check> Check for Box<Message> {
    fn check(&mut self) -> Checked {
        Message::check(self)
    }
}

pub type Checked = Result<(), Violation>;

/// A broken rule. It never quotes the value.
#[derive(Debug, PartialEq)]
pub struct Violation {
    pub field: String,
    pub rule: String,
}

impl Violation {
    pub fn new(field: impl Into<String>, rule: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            rule: rule.into(),
        }
    }

    /// The same violation, seen from the message that holds this one in `parent`.
    pub fn within(self, parent: &str) -> Self {
        let dot = if self.field.is_empty() || self.field.starts_with('[') {
            ""
        } else {
            "."
        };
        Self {
            field: format!("{parent}{dot}{}", self.field),
            ..self
        }
    }

    /// [`Self::within`] an item of the list `parent`.
    pub fn within_item(self, parent: &str, index: usize) -> Self {
        self.within(&format!("{parent}[{index}]"))
    }
}

fn unless(holds: bool, rule: fmt::Arguments) -> Checked {
    if holds {
        Ok(())
    } else {
        Err(Violation::new("", rule.to_string()))
    }
}

pub fn always<T>(value: &mut T, check: impl Fn(&mut T) -> Checked) -> Checked {
    check(value)
}

pub fn if_present<T>(value: &mut Option<T>, check: impl Fn(&mut T) -> Checked) -> Checked {
    value.as_mut().map_or(Ok(()), check)
}

pub fn each<T>(values: &mut [T], check: impl Fn(&mut T) -> Checked) -> Checked {
    values
        .iter_mut()
        .enumerate()
        .try_for_each(|(i, value)| check(value).map_err(|v| v.within(&format!("[{i}]"))))
}

pub fn required<T: Default + PartialEq>(value: &T) -> Checked {
    unless(
        !json::is_default(value),
        format_args!("is required, and must not be empty"),
    )
}

pub fn at_most(count: usize, most: usize) -> Checked {
    unless(count <= most, format_args!("must have at most {most} items"))
}

pub fn unique<T: Eq + Hash>(values: &[T]) -> Checked {
    let mut seen = HashSet::new();
    match values.iter().position(|value| !seen.insert(value)) {
        Some(i) => Err(Violation::new(format!("[{i}]"), "must not repeat an earlier item")),
        None => Ok(()),
    }
}

/// Python counts the four separator controls as white space, and so do the original's clients.
fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&c))
}

pub fn verbatim(text: &str, most: usize) -> Checked {
    unless(
        !trimmed(text).is_empty(),
        format_args!("is required, and must not be blank"),
    )?;
    unless(
        text.len() <= most || text.chars().count() <= most,
        format_args!("must have at most {most} characters"),
    )
}

pub fn prose(text: &mut String, most: usize) -> Checked {
    if trimmed(text).len() != text.len() {
        *text = trimmed(text).to_owned();
    }
    verbatim(text, most)
}

pub fn id(text: &str, most: usize) -> Checked {
    verbatim(text, most)?;
    unless(
        trimmed(text).len() == text.len(),
        format_args!("must not begin or end with white space"),
    )
}

pub fn constant(text: &mut String, value: &str) -> Checked {
    if text.is_empty() {
        value.clone_into(text);
    }
    unless(text == value, format_args!("must be {value}"))
}

pub fn range(value: i64, min: i64, max: i64) -> Checked {
    unless(value >= min, format_args!("must be at least {min}"))?;
    unless(value <= max, format_args!("must be at most {max}"))
}

pub fn time(micros: i64) -> Checked {
    unless(
        json::TIMES.contains(&micros),
        format_args!("must be within the years 1 to 9998"),
    )
}

pub fn named<E: Named>(number: i32) -> Checked {
    match E::name_of(number) {
        Some(_) => Ok(()),
        None => Err(Violation::new(
            "",
            format!("is required, and must be one of {}", E::NAMES.join(", ")),
        )),
    }
}
