//! The running sums behind RFC 1223's metrics. Each step adds to them as it is stored.

use powercontext_model::clock::SECOND;
use powercontext_proto::{EvidenceCheck, EvidenceStatus, Progress, Ratio, ReceiptStatus, Tally, WorkEvent, WorkKind};

use super::{is_about_head, is_held_by};
use crate::actor::name_of;

fn add(sum: &mut Option<Ratio>, numerator: i64, denominator: i64) {
    let sum = sum.get_or_insert_default();
    sum.numerator += numerator;
    sum.denominator += denominator;
}

/// Adds a wait, if both of its ends have a known time.
fn add_wait(sum: &mut Option<Ratio>, from: Option<i64>, to: Option<i64>) {
    if let (Some(from), Some(to)) = (from, to) {
        // Two replicas' clocks may disagree.
        add(sum, (to - from).max(0) / SECOND, 1);
    }
}

/// Counts a Handoff's claims, and those whose evidence a receiver found readable.
pub fn claims(tally: &mut Tally, checks: &[EvidenceCheck]) {
    let readable = checks
        .iter()
        .filter(|check| check.status() == EvidenceStatus::Available);
    add(&mut tally.readable_claims, readable.count() as i64, checks.len() as i64);
}

/// Counts the waits that a record ends. `before` is the progress without it.
pub fn waits(tally: &mut Tally, before: &Progress, event: &WorkEvent, has_verified_claim: bool) {
    let Some(head) = &before.head else { return };
    let sent_at = head.stamp.as_ref().and_then(|stamp| stamp.recorded_at);
    let is_about_head = is_about_head(before, event);
    if is_about_head
        && event.receipt_status() == Some(ReceiptStatus::Accepted)
        && tally.accepted_revision < head.revision
    {
        tally.accepted_revision = head.revision;
        add_wait(&mut tally.seconds_to_acceptance, sent_at, event.recorded_at);
    }
    let is_holders_outcome = is_about_head && event.kind() == WorkKind::Outcome && is_held_by(before, event.answerer());
    if is_holders_outcome && tally.finished_revision < head.revision {
        tally.finished_revision = head.revision;
        add_wait(&mut tally.seconds_to_outcome, sent_at, event.recorded_at);
    }
    let is_holders = is_holders_outcome || is_held_by(before, name_of(&event.author));
    if has_verified_claim && is_holders && tally.verified_revision < head.revision {
        tally.verified_revision = head.revision;
        let accepted_at = before.holder.as_ref().and_then(|holder| holder.recorded_at);
        add_wait(&mut tally.seconds_to_verified_action, accepted_at, event.recorded_at);
    }
}
