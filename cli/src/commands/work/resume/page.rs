//! A page of text in which every line that a user wrote is quoted, so that none can pass for our own.

use powercontext_model::text::{clip, visible};

use crate::output::{BOLD, DIM, paint};

pub struct Page {
    pub text: String,
    /// The most characters of any one quoted text.
    longest: usize,
}

impl Page {
    pub fn new(longest: usize) -> Self {
        Self {
            text: String::new(),
            longest,
        }
    }

    /// A line in our own words.
    pub fn say(&mut self, text: impl AsRef<str>) {
        self.text.extend([text.as_ref(), "\n"]);
    }

    pub fn heading(&mut self, text: &str) {
        self.say(format!("\n{}", paint(BOLD, text)));
    }

    /// `marker` begins the first line, and the others are indented as far.
    pub fn quote(&mut self, marker: &str, text: &str) {
        let indent = " ".repeat(marker.chars().count());
        for (index, part) in clip(&visible(text), self.longest).lines().enumerate() {
            let start = if index == 0 { marker } else { &indent };
            self.say(format!("{} {start}{part}", paint(DIM, ">")));
        }
    }

    pub fn quote_each(&mut self, marker: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        for text in texts {
            self.quote(marker, text.as_ref());
        }
    }

    /// A section with no text is left out.
    pub fn section(&mut self, heading: &str, marker: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        let mut texts = texts.into_iter().peekable();
        if texts.peek().is_some() {
            self.heading(heading);
            self.quote_each(marker, texts);
        }
    }

    /// Says how many of `total` were not among the `listed`.
    pub fn more(&mut self, total: usize, listed: usize, what: &str) {
        if total > listed {
            self.say(format!("and {} {what}", total - listed));
        }
    }
}
