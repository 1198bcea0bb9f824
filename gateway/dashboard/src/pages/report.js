// The current report: every selected Scope under its parent, with its activity and the report's coverage.

import { h } from "../lib/dom.js";
import { watch } from "../lib/live.js";
import { loadReport } from "../lib/loaders.js";
import { selection } from "../lib/route.js";
import { number, t } from "../lib/words.js";
import { coverage } from "../parts/coverage.js";
import { chosen, filterBar, filters, setFilter } from "../parts/filters.js";
import { reportPage } from "../parts/frame.js";
import { figure } from "../parts/kit.js";
import { welcome } from "../parts/new-scope.js";
import { status, WORK_STATUSES } from "../parts/status.js";
import { scopeTree } from "./tree.js";

/** @type {import("../parts/frame.js").Page} */
export const report = {
  title: () => t("ui.report"),
  view() {
    const request = { selection: selection(), filters: filters(), detail: "summary", include_evidence_checks: false };
    const feed = watch(["report", selection()], (signal, /** @type {Api.Report | undefined} */ known) => loadReport(request, signal, known), { request });
    const lead = !feed.value && filters() && (feed.slow || Boolean(feed.error)) && h("div.row", filterBar(undefined));
    return reportPage({ title: t("ui.report"), lead }, feed, content);
  },
};

/** @param {Api.Report} shown */
function content(shown) {
  if (!filters() && shown.coverage.total_included_scopes === 0 && shown.coverage.archived_scopes === 0) return welcome();
  return [statusCounts(shown), scopeTree(shown), coverage(shown)];
}

/** Each count also filters by its status. @param {Api.Report} shown */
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
