// The periodic report: a week, a month or a range of days, beside the period before it.

import { failedWith } from "../lib/api.js";
import { addDays, bounds, dayOf, periodName } from "../lib/calendar.js";
import { h } from "../lib/dom.js";
import { watch } from "../lib/live.js";
import { loadReport } from "../lib/loaders.js";
import { adjust, go, here, route, selection } from "../lib/route.js";
import { number, t } from "../lib/words.js";
import { activityPanel, newestFirst } from "../parts/activity.js";
import { changesPanel } from "../parts/changes.js";
import { coverage } from "../parts/coverage.js";
import { filterBar, filters } from "../parts/filters.js";
import { reportPage } from "../parts/frame.js";
import { segments, select, terms, withValue, zoneOptions } from "../parts/inputs.js";
import { button, facts, figure, iconButton, notice, panel } from "../parts/kit.js";
import { status, WORK_STATUSES } from "../parts/status.js";
import { chart } from "./chart.js";

const PRESETS = ["week", "month", "custom"];
const TOTALS = /** @type {const} */ (["new_revision_count", "scopes_with_new_revisions", "activity_count"]);

const browserZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** In the URL a custom period's last day is part of it, as people say it; the API's end is not. */
function asked() {
  const [name, start, last, timezone] = ["period", "from", "to", "zone"].map((key) => route().get(key) ?? undefined);
  const preset = name && PRESETS.includes(name) ? name : "week";
  return { preset, start, end: preset === "custom" && last ? addDays(last, 1) : undefined, timezone };
}

/**
 * The selection's own zone applies. Only if it has none, or several, does the browser's stand in.
 * @param {Api.Input<Api.ReportRequest>} request @param {AbortSignal} signal @param {Api.Report} [known]
 */
async function load(request, signal, known) {
  try {
    return await loadReport(request, signal, known);
  } catch (error) {
    if (!failedWith(error, "invalid_report_period") || request.period?.timezone) throw error;
    return loadReport({ ...request, period: { ...request.period, timezone: browserZone() } }, signal, known);
  }
}

/** @type {import("../parts/frame.js").Page} */
export const periodic = {
  title: () => t("ui.periodic"),
  view() {
    const request = { selection: selection(), filters: filters(), period: asked(), compare_to_previous_period: true };
    const feed = watch(["periodic", selection()], (signal, /** @type {Api.Report | undefined} */ known) => load(request, signal, known), { request });
    return reportPage({ title: t("ui.periodic"), lead: controls(feed.value) }, feed, content);
  },
};

/** @param {Api.Report | undefined} report */
function controls(report) {
  const { preset } = asked();
  const period = report?.period;
  const zone = route().get("zone") ?? period?.timezone ?? browserZone();
  const today = dayOf(Date.now(), period?.timezone ?? browserZone());
  const [first, last] = period ? bounds(period) : [addDays(today, -6), today];
  /** @param {import("../lib/route.js").Query} changes */
  const move = (changes) => go(here(changes));
  /** @param {string} name */
  const usePreset = (name) => move(name === "custom"
    ? { period: name, from: first, to: last }
    : { period: name, from: period?.complete ? first : null, to: null });
  /** @param {string} name */
  const day = (name) => h("input", {
    type: "date", "aria-label": t(`ui.period.${name}`), value: route().get(name) ?? "",
    onchange: withValue((value) => adjust({ [name]: value })),
  });
  return h("div.row.controls",
    segments(t("ui.period"), preset, terms("ui.period", PRESETS), usePreset),
    preset === "custom" ? h("div.row.range", day("from"), "–", day("to")) : period && h("div.row.stepper",
      iconButton("left", t("ui.period.previous"), () => move({ from: addDays(first, -1) })),
      h("h2", periodName(period)),
      iconButton("right", t("ui.period.next"), () => move({ from: addDays(last, 1) }), { disabled: !period.complete }),
      period.complete && button(t(`ui.period.this_${preset}`), () => move({ from: null }))),
    select(zone, zoneOptions(zone), (name) => adjust({ zone: name }), { class: "zone", "aria-label": t("field.timezone") }),
    filterBar(report));
}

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
        activityPanel(t("ui.activity"), assigned, { ...listing, empty: t(unassigned.length ? "ui.activity.none_assigned" : "ui.activity.none") }),
        unassigned.length > 0 && activityPanel(t("ui.activity.unassigned"), unassigned, listing)),
      h("div.stack", standing(report), coverage(report))),
  ];
}

/** @param {Api.Changes} changes */
function totals({ current_period: current, previous_period: previous, completed }) {
  return h("div.tiles",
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
