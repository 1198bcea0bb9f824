// The periodic report: a week, a month or a range of days, beside the period before it.

import { h } from "../lib/dom.js";
import { number, t, time } from "../lib/words.js";
import { activityPanel, newestFirst } from "../parts/activity.js";
import { changesPanel } from "../parts/changes.js";
import { coverage } from "../parts/coverage.js";
import { reportPage } from "../parts/frame.js";
import { icon } from "../parts/icons.js";
import { facts, figure, meta, notice, panel, rows, scopeLink } from "../parts/kit.js";
import { periodControls, watchPeriod } from "../parts/period.js";
import { status, WORK_STATUSES } from "../parts/status.js";
import { chart } from "./chart.js";

const TOTALS = /** @type {const} */ (["new_revision_count", "scopes_with_new_revisions", "activity_count", "shipped_count"]);

/** @type {import("../parts/frame.js").Page} */
export const periodic = {
  title: () => t("ui.periodic"),
  view() {
    const feed = watchPeriod({ compare_to_previous_period: true });
    return reportPage({ title: t("ui.periodic"), lead: periodControls(feed.value) }, feed, content);
  },
};

/** @param {Api.Report} report */
function content(report) {
  const [period, changes] = /** @type {[Api.Period, Api.Changes]} */ ([report.period, report.changes]);
  const assigned = newestFirst(report.scopes.flatMap((entry) => entry.activities));
  const unassigned = report.unassigned_activity;
  const purged = changes.current_period?.activity_purged || changes.previous_period?.activity_purged;
  const listing = { named: true, zone: period.timezone };
  return [
    !period.complete && notice("blue", t("ui.period.incomplete")),
    purged && notice("amber", t("ui.purged")),
    totals(changes),
    chart(period, [...assigned, ...unassigned], changes.scopes),
    h("div.columns.wide.loose",
      h("div.stack",
        changesPanel(changes, report.scopes),
        shipped(report.shipped, period.timezone),
        activityPanel(t("ui.activity"), assigned, { ...listing, empty: t(unassigned.length ? "ui.activity.none_assigned" : "ui.activity.none") }),
        unassigned.length > 0 && activityPanel(t("ui.activity.unassigned"), unassigned, listing)),
      h("div.stack", standing(report), coverage(report))),
  ];
}

/** @param {Api.Changes} changes */
function totals({ current_period: current, previous_period: previous, completed }) {
  return h("div.tiles.fitted",
    current && TOTALS.map((name) => {
      const change = current[name] - (previous?.[name] ?? 0);
      const signed = `${change < 0 ? "−" : "+"}${number(Math.abs(change))}`;
      return h("div.tile", figure(t(`ui.period.${name}`),
        [number(current[name]), previous && change !== 0 && h("small", signed)],
        previous && t("ui.period.before", { count: previous[name] })));
    }),
    h("div.tile", figure(t("ui.period.completed"), number(completed.length))));
}

/** @param {Api.Report} report */
function standing({ summary, period }) {
  const names = [...WORK_STATUSES, ...(summary.unknown_count ? /** @type {const} */ (["unknown"]) : [])];
  return panel(t(period?.complete ? "ui.period.at_end" : "ui.period.at_present"), { class: "coverage" },
    h("div.body", facts(names.map((name) => [status("work_status", name), number(summary[`${name}_count`])]))));
}

/** @param {Api.ShippedCommit[]} commits @param {string} zone */
function shipped(commits, zone) {
  return commits.length > 0 && panel(t("ui.period.shipped_count"), { count: number(commits.length) },
    rows("shipped", commits, 6, ({ sha, title, scope_id: scope, author, committed_at: at }) => h("li.event", { key: sha },
      icon("commit"),
      h("div.grow", h("p", title ?? t("ui.period.untitled")), meta(scope && scopeLink(scope), author, h("code", sha.slice(0, 7)))),
      h("p.when", h("time", { datetime: at }, time(at, zone))))));
}
