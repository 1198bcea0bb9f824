// The overview: what is blocked and who is waiting on whom, then every Scope.

import { h } from "../lib/dom.js";
import { live } from "../lib/live.js";
import { selectedId, selection } from "../lib/route.js";
import { number, t } from "../lib/words.js";
import { coverage } from "../parts/coverage.js";
import { chosen, filterBar, filters, setFilter } from "../parts/filters.js";
import { reportPage } from "../parts/frame.js";
import { figure, nothing, panel, rows, scopeLink } from "../parts/kit.js";
import { newScopeButton, welcome } from "../parts/new-scope.js";
import { progress, status, WORK_STATUSES } from "../parts/status.js";
import { scopeTree } from "./tree.js";

/** What stalls work comes first. */
const WAITS = ["needs_clarification", "declined", "awaiting_receipt", "accepted"];

/** @type {import("../lib/live.js").Page} */
export const overview = {
  title: () => t("ui.overview"),
  request: () => ({ selection: selection(), filters: filters(), detail: "summary", include_evidence_checks: false }),
  view: () => reportPage({
    title: t("ui.overview"),
    tools: !isEmpty(live.report) && newScopeButton(selectedId()),
    exportable: !isEmpty(live.report),
    lead: !live.report && Boolean(live.error) && filters() && h("div.row", filterBar(null)),
  }, content),
};

/** @param {Api.Report | null} report */
const isEmpty = (report) => report?.coverage.total_included_scopes === 0 && report.coverage.archived_scopes === 0;

/** @param {Api.Report} report */
function content(report) {
  if (isEmpty(report)) return welcome();
  return [statusCounts(report), h("div.columns", blockers(report), waiting(report)), scopeTree(report), coverage(report)];
}

/** Each count also filters by its status. @param {Api.Report} report */
function statusCounts({ summary }) {
  const filtered = chosen("status");
  return h("div.tiles", { role: "group", "aria-label": t("ui.filter.status") }, WORK_STATUSES.map((name) => {
    const pressed = filtered.includes(name);
    // A status that is filtered out was not counted, which is not the same as none.
    const count = filtered.length && !pressed ? "–" : number(summary[`${name}_count`]);
    return h("button.tile", { type: "button", "aria-pressed": pressed, onclick: () => setFilter("status", name, !pressed) },
      figure(status("work_status", name), count));
  }));
}

/** @param {string} title @param {Api.ScopeReport[]} entries @param {string} none @param {(entry: Api.ScopeReport) => import("../lib/dom.js").Child} view */
function shortlist(title, entries, none, view) {
  return panel(title, { count: number(entries.length) }, entries.length
    ? rows(title, entries, 4, (entry) => h("li.lead", { key: entry.scope.scope_id }, view(entry)))
    : nothing(filters() ? t("ui.no_match") : none));
}

/** @param {Api.Report} report */
function blockers({ scopes }) {
  return shortlist(t("ui.blockers"), scopes.filter((entry) => entry.status === "blocked"), t("ui.blockers.none"), ({ scope, content: handoff }) => [
    h("p.row.spread", scopeLink(scope.scope_id), status("work_status", "blocked")),
    h("p.clamp.muted", handoff?.objective),
    handoff?.next_action && h("p.clamp", h("span.label", t("field.next_action")), handoff.next_action.text),
  ]);
}

/** Finished work needs nobody to pick it up. @param {Api.ScopeReport} entry */
function isWaiting({ status: state, transfer_state: transfer, outcome_state: outcome }) {
  return WAITS.includes(transfer) && outcome !== "covered" && !(state === "complete" && transfer === "awaiting_receipt");
}

/** @param {Api.Report} report */
function waiting({ scopes }) {
  const entries = scopes.filter(isWaiting).sort((a, b) => WAITS.indexOf(a.transfer_state) - WAITS.indexOf(b.transfer_state));
  return shortlist(t("ui.waiting"), entries, t("ui.waiting.none"), (entry) => [
    h("p.row.spread", scopeLink(entry.scope.scope_id), progress(entry)),
    h("p.clamp.muted", t(`ui.waiting.${entry.transfer_state}`, { receiver: entry.receipt?.receiver ?? "", revision: entry.revision_count })),
    entry.transfer_state !== "accepted" && entry.receipt?.summary && h("blockquote.clamp", entry.receipt.summary),
  ]);
}
