// What a report does and does not know, so that a partial record is not taken for the whole.

import { titleOf } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { number, t, time } from "../lib/words.js";
import { facts, panel, when } from "./kit.js";
import { status } from "./status.js";

const ADAPTERS = ["git", "coding_session", "other"];
/** Worst last. */
const ADAPTER_STATES = ["ok", "stale", "never_run", "failing", "unauthorized"];

/** The counts that are shown when they are not zero. */
const GAPS = /** @type {const} */ ({
  work: ["missing_handoff_scopes", "archived_scopes"],
  reporting: ["reported_with_omissions", "unavailable_evidence_scopes", "unchecked_evidence_scopes", "invalid_record_count"],
  activity: ["activity_after_handoff_scopes", "activity_without_handoff_scopes", "unassigned_activity_count"],
  time: ["baseline_unknown_scopes", "end_unknown_scopes", "unknown_activity_time_count", "purged_activity_scopes"],
});

/** @param {Api.AdapterCoverage[]} entries Of one kind. @param {number} trees */
function adapterState(entries, trees) {
  const worst = ADAPTER_STATES.findLast((state) => entries.some((entry) => entry.state === state)) ?? "off";
  const affected = entries.filter(({ state }) => state === worst);
  const where = affected.length === 1 ? titleOf(affected[0].root_scope_id) : t("ui.coverage.trees", { n: affected.length, total: trees });
  return [
    status("adapter_state", worst),
    affected.length > 0 && affected.length < trees && h("span.note", where),
    [...new Set(entries.flatMap(({ gaps }) => gaps))].map((gap) => h("span.note", t(`adapter_gap.${gap}`))),
  ];
}

/** @param {string} name @param {Parameters<typeof facts>[0]} pairs */
const topic = (name, pairs) => h("div", h("h3.label", t(`ui.coverage.${name}`)), facts(pairs));

/** @param {Api.Report} report */
export function coverage(report) {
  const counts = report.coverage;
  const trees = new Set(report.exact_selection.entries.map((entry) => entry.root_scope_id)).size;
  const gaps = Object.entries(GAPS).map(([name, keys]) => {
    const found = keys.filter((key) => counts[key] > 0);
    return found.length > 0 && topic(name, found.map((key) => [t(`ui.coverage.${key}`), number(counts[key])]));
  });
  return panel(t("ui.coverage"), { class: "coverage" }, h("div.topics",
    gaps,
    topic("adapters", ADAPTERS.map((kind) => [t(`adapter.${kind}`), adapterState(counts.adapters.filter((entry) => entry.kind === kind), trees)])),
    topic("selection", [[t("ui.checkouts.last_scan"), when(counts.scanned_at)], [t("ui.coverage.generated"), time(report.generated_at)], [t("ui.digest"), digest(report.selection_digest)]])));
}

/** @param {string} value */
export const digest = (value) => h("code.digest", { title: value }, value);
