//! The section with a model's summary.

use powercontext_proto::Report;

use super::{
    activity,
    escape::{block, inline},
    page::Page,
};

/// Writes nothing unless a summary was asked for.
pub fn write(page: &mut Page, report: &Report) {
    let Some(summary) = &report.generated_summary else {
        return;
    };
    page.section(2, "md.summary");
    if let Some(reason) = &summary.reason {
        return page.say(&format!("md.summary.{reason}"));
    }
    page.say("md.summary.warning");
    let citation = |id: &String| {
        if let Some((scope_id, revision)) = id.rsplit_once('@') {
            return format!("{} r{revision}", page.names.plain(scope_id));
        }
        match report.events().find(|event| &event.event_id == id) {
            Some(event) => activity::cited(page, event),
            None => inline(id),
        }
    };
    let mut lines = Vec::new();
    for claim in &summary.claims {
        lines.push(page.noted(&block(&claim.text, "  "), claim.citations.iter().map(citation)));
    }
    lines.extend(page.count("md.summary.dropped", summary.dropped_claim_count));
    page.list_or(&lines, "md.none");
}
