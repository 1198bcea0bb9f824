//! What changed, for a period or a comparison.

use powercontext_proto::*;

use super::{
    Page,
    escape::{block, inline},
};

pub fn completed(page: &Page, changes: &Changes) -> Option<String> {
    changes
        .completed
        .first()
        .map(|_| page.labelled(page.word("md.completed"), &page.names(&changes.completed)))
}

pub fn membership(page: &Page, changes: &Changes) -> Vec<String> {
    let groups = [&changes.added, &changes.removed, &changes.archived, &changes.unarchived];
    let kinds = [
        Membership::Added,
        Membership::Removed,
        Membership::Archived,
        Membership::Unarchived,
    ];
    let line =
        |(kind, ids): (Membership, &Vec<String>)| page.labelled(page.locale.term("membership", kind), &page.names(ids));
    kinds
        .into_iter()
        .zip(groups)
        .filter(|(_, ids)| !ids.is_empty())
        .map(line)
        .collect()
}

/// Every Handoff cites a new boundary, so `evidence` changes each time and says little about a period.
pub fn before_and_after(page: &mut Page, changes: &Changes, with_evidence: bool) {
    let mut any = false;
    for change in &changes.scopes {
        let fields = change
            .fields
            .iter()
            .filter(|field| with_evidence || field.field != "evidence");
        let mut lines: Vec<_> = fields.map(|it| field(page, it)).collect();
        if !change.comparable && change.new_revision_count > 0 {
            lines.push(page.word("md.not_comparable").into());
        }
        if !lines.is_empty() {
            any = true;
            page.heading(3, &page.tagged_name(&change.scope_id));
            page.list(&lines);
        }
    }
    if !any {
        page.say("md.no_changes");
    }
}

fn field(page: &Page, change: &FieldChange) -> String {
    let label = page.word(&format!("field.{}", change.field));
    let show = |value: &str| match change.field.as_str() {
        "disposition" => page.word(&format!("work_status.{value}")).into(),
        group @ ("kind" | "transfer_state" | "outcome_state") => page.word(&format!("{group}.{value}")).into(),
        "parent_scope_id" | "context_references" => page.name(value),
        "title" | "key" => inline(value),
        _ => block(value, "    "),
    };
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
    [label.to_owned()]
        .into_iter()
        .chain(parts)
        .collect::<Vec<_>>()
        .join("\n  - ")
}
