//! What changed, for a period or a comparison.

use powercontext_proto::{Changes, FieldChange, Membership};

use super::{
    activity,
    escape::{block, inline},
    page::Page,
    work,
};

/// Every Handoff cites a new boundary, so its evidence says little about a period.
pub const ALWAYS_NEW: [&str; 1] = ["evidence"];
/// A comparison gives the standing, the receiver and the result, which say these more plainly.
pub const SAID_BY_STANDING: [&str; 2] = ["transfer_state", "outcome_state"];

pub fn completed(page: &Page, changes: &Changes) -> Option<String> {
    if changes.completed.is_empty() {
        return None;
    }
    Some(page.labelled(page.word("md.completed"), &page.name_all(&changes.completed)))
}

pub fn membership(page: &Page, changes: &Changes) -> Vec<String> {
    let groups = [
        (Membership::Added, &changes.added),
        (Membership::Removed, &changes.removed),
        (Membership::Archived, &changes.archived),
        (Membership::Unarchived, &changes.unarchived),
    ];
    let mut lines = Vec::new();
    for (kind, scope_ids) in groups {
        if !scope_ids.is_empty() {
            lines.push(page.labelled(page.locale.term("membership", kind), &page.name_all(scope_ids)));
        }
    }
    lines
}

/// A subsection for each Scope that changed, but for the fields in `left_out`.
pub fn before_and_after(page: &mut Page, changes: &Changes, left_out: &[&str]) {
    let mut is_empty = true;
    for change in &changes.scopes {
        let fields = change.fields.iter().filter(|it| !left_out.contains(&it.field.as_str()));
        let mut lines: Vec<_> = fields.map(|it| field(page, it)).collect();
        if !change.comparable && change.new_revision_count > 0 {
            lines.push(page.word("md.not_comparable").into());
        }
        lines.extend(change.work_records.iter().map(|event| work::record(page, event, "  ")));
        if let Some(count) = page.count("md.new_events", change.new_activity_count) {
            let events = activity::lines(page, &change.new_activities, change.new_activity_count, activity::FEW);
            lines.push(page.nested(count, events));
        }
        if !lines.is_empty() {
            is_empty = false;
            page.heading(3, &page.names.tagged(&change.scope_id));
            page.list(&lines);
        }
    }
    if is_empty {
        page.say("md.no_changes");
    }
}

fn field(page: &Page, change: &FieldChange) -> String {
    let label = page.word(&format!("field.{}", change.field));
    let show = |value: &str| match change.field.as_str() {
        "disposition" => page.word(&format!("work_status.{value}")).into(),
        "outcome" => page.word(&format!("outcome_status.{value}")).into(),
        group @ ("kind" | "standing") => page.word(&format!("{group}.{value}")).into(),
        "parent_scope_id" | "context_references" => page.names.plain(value),
        "title" | "key" | "receiver" | "waiting_on" => inline(value),
        _ => block(value, "    "),
    };
    // Two sentences do not read well on either side of an arrow.
    let is_prose = matches!(change.field.as_str(), "objective" | "next_action" | "summary");
    let parts: Vec<(&str, &String)> = match (&change.before, &change.after) {
        (None, Some(after)) => return page.labelled(label, &show(after)),
        (Some(before), Some(after)) if !is_prose => {
            return page.labelled(label, &format!("{} → {}", show(before), show(after)));
        }
        (Some(before), Some(after)) => vec![("md.before", before), ("md.after", after)],
        (before, None) => {
            let removed = before
                .iter()
                .chain(&change.removed)
                .map(|item| ("md.item_removed", item));
            change
                .added
                .iter()
                .map(|item| ("md.item_added", item))
                .chain(removed)
                .collect()
        }
    };
    let parts = parts
        .into_iter()
        .map(|(key, value)| page.labelled(page.word(key), &show(value)));
    page.nested(label.to_owned(), parts)
}
