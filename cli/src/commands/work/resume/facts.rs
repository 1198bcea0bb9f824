//! The one-line facts at the top of the screen.

use powercontext_model::text::clip;
use powercontext_proto::{Alignment, Disposition, Named, OutcomeState, ReceiptStatus, WorkEvent, WorkState};

use crate::{
    commands::work::words::{self, quoted},
    output::{BAD, GOOD, WARN, line, paint, plural},
    workspace::alignment::{Comparison, short},
};

/// Who sent the Handoff, when, and to whom.
pub fn sender(state: &WorkState) -> String {
    let mut parts = vec![match &state.author {
        Some(author) => format!("by {}", words::author(author)),
        None => "by someone unknown".into(),
    }];
    parts.extend(state.recorded_at.map(|time| format!("{} ago", words::age(time))));
    parts.extend(state.to.as_deref().map(|name| format!("to {}", quoted(name))));
    if let Some(content) = &state.content
        && content.disposition() != Disposition::Continuable
    {
        parts.push(format!("as {}", content.disposition().name()));
    }
    parts.join(", ")
}

pub fn checkout(state: &WorkState, comparison: &Comparison) -> String {
    let unknown = || {
        format!(
            "{}: {}",
            paint(WARN, "unknown"),
            comparison.reason.unwrap_or("it was not compared")
        )
    };
    let Some(sent) = comparison.handoff_commit.as_deref() else {
        return unknown();
    };
    let (sent, ahead, behind) = (line(short(sent)), plural(comparison.ahead, "commit"), comparison.behind);
    let commit = comparison.equivalent_commit.as_deref().map_or(sent.as_str(), short);
    let mut parts = vec![match comparison.alignment {
        Alignment::Aligned => format!("{}, at {commit}", paint(GOOD, "aligned")),
        Alignment::Ahead => format!("{} of {commit} by {ahead}", paint(WARN, "ahead")),
        Alignment::Behind => format!("{} {commit} by {}", paint(WARN, "behind"), plural(behind, "commit")),
        Alignment::Diverged => format!(
            "{} from {commit}: {ahead} only here, {behind} only there",
            paint(BAD, "diverged")
        ),
        _ => unknown(),
    }];
    if comparison.equivalent_commit.is_some() {
        parts.push(format!("{commit} holds the same change as the Handoff's {sent}"));
    }
    match (comparison.alignment, &comparison.handoff_branch) {
        (Alignment::CommitMissing, Some(branch)) => {
            parts.push(format!("fetch the branch {} for {sent}", quoted(branch)))
        }
        (Alignment::CommitMissing, None) => parts.push(format!("a fetch may bring {sent}")),
        (_, Some(branch)) => parts.push(format!("the sender was on {}", quoted(branch))),
        (_, None) => {}
    }
    if comparison.alignment == Alignment::CommitMissing && comparison.handoff_pushed == Some(false) {
        parts.push("the sender had not pushed it".into());
    }
    match comparison.uncommitted_files {
        None => parts.push("the sender's working tree was not read".into()),
        Some(0) => {}
        Some(files) => parts.push(format!("the sender also had {}", plural(files, "uncommitted file"))),
    }
    if state.checkout_carried {
        parts.push("the commit is an earlier Handoff's, as this one names none".into());
    }
    parts.join("; ")
}

pub fn evidence(state: &WorkState) -> String {
    let unavailable = state
        .evidence_checks
        .iter()
        .flat_map(|check| &check.unavailable_evidence);
    let mut lost: Vec<_> = unavailable.map(|citation| clip(&line(&citation.label()), 80)).collect();
    lost.sort();
    lost.dedup();
    match lost.len() {
        0 => paint(GOOD, "all readable"),
        count => format!(
            "{}: {}",
            paint(BAD, format!("{count} unavailable")),
            lost[..count.min(3)].join(", ")
        ),
    }
}

pub fn receipt(state: &WorkState) -> String {
    let Some(receipt) = &state.receipt else {
        return "none yet".into();
    };
    let style = match receipt.receipt_status() {
        Some(ReceiptStatus::Accepted) => GOOD,
        _ => WARN,
    };
    let mut text = paint(style, receipt.status().replace('_', " "));
    if let Some(name) = receipt.answerer() {
        text += &format!(", from {}", quoted(name));
    }
    text += &when(receipt);
    if receipt.alignment() == Alignment::CommitMissing {
        text += ", without the Handoff's commit";
    }
    if let Some(holder) = state
        .holder
        .as_ref()
        .filter(|holder| holder.position != receipt.position)
        && let Some(name) = holder.answerer()
    {
        text += &format!("; {} still holds it", quoted(name));
    }
    if state.outcome.is_none() && state.outcome_state() == OutcomeState::AwaitingOutcome {
        text += "; no Outcome yet";
    }
    text
}

/// Who made a record and when, as far as that is known, to follow its name.
pub fn stamp(record: &WorkEvent) -> String {
    match &record.author {
        Some(author) => format!(", by {}{}", words::author(author), when(record)),
        None => when(record),
    }
}

fn when(record: &WorkEvent) -> String {
    record
        .recorded_at
        .map_or(String::new(), |time| format!(", {} ago", words::age(time)))
}
