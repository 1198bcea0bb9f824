//! Standings, names and times, in words.

use anstyle::Style;
use powercontext_model::{
    Clock,
    clock::{DAY, SECOND},
    text::clip,
};
use powercontext_proto::{ArtifactRef, Author, Named, Standing};

use crate::output::{BAD, DIM, GOOD, WARN, line, paint, plural};

const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

pub fn spaced(value: impl Named) -> String {
    value.name().replace('_', " ")
}

/// A name is users' text in the middle of our own, so it is quoted and kept short.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", clip(&line(name), 64).replace('"', "'"))
}

pub fn author(author: &Author) -> String {
    let mut text = quoted(&author.name);
    if author.verified {
        text += " (verified)";
    }
    if let Some(agent) = &author.agent {
        text += &format!(" through {}", quoted(agent));
    }
    text
}

/// The time since then, in its largest unit.
pub fn age(time: i64) -> String {
    match Clock::default().now() - time {
        ..MINUTE => "under a minute".into(),
        span @ ..HOUR => plural(span / MINUTE, "minute"),
        span if span < 2 * DAY => plural(span / HOUR, "hour"),
        span => plural(span / DAY, "day"),
    }
}

/// As in `in review for 2 hours, waiting on "codex"`.
pub fn standing(standing: Standing, since: Option<i64>, waiting_on: Option<&str>) -> String {
    let mut text = paint(style(standing), spaced(standing));
    match (standing, since) {
        (Standing::Done, Some(since)) => text += &format!(" {} ago", age(since)),
        (_, Some(since)) => text += &format!(" for {}", age(since)),
        (_, None) => {}
    }
    if let Some(name) = waiting_on {
        text += &format!(", waiting on {}", quoted(name));
    }
    text
}

fn style(standing: Standing) -> Style {
    match standing {
        Standing::Declined | Standing::Blocked => BAD,
        Standing::Question | Standing::InReview => WARN,
        Standing::Ready | Standing::InProgress | Standing::Done => GOOD,
        Standing::NotStarted | Standing::Unspecified => DIM,
    }
}

/// Only a Prepared Handoff has no reference.
pub fn handoff(reference: Option<&ArtifactRef>) -> String {
    match reference {
        Some(own) if own.is_own_handoff() => format!("revision {}", own.revision),
        Some(published) => format!("published Handoff {}", line(&published.artifact_id)),
        None => "a Prepared Handoff".into(),
    }
}
