// Activity by day and source, as stacked bars, with the Handoffs that were observed marked beneath.

import { dayName, dayOf, daysOf } from "../lib/calendar.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { eventTime } from "../parts/activity.js";
import { ceiling, columnChart } from "../parts/bars.js";
import { nothing, panel } from "../parts/kit.js";

const SOURCES = ["git_commit", "git_worktree", "coding_session", "other"];
const HANDOFFS = "handoff_observation";
const MAX_LABELS = 7;

/** Counts by day, then by source. @param {Api.Period} period @param {Api.ActivityEvent[]} events @param {Api.Observation[]} observations */
function tally(period, events, observations) {
  /** @type {Map<string, Record<string, number>>} */
  const days = new Map(daysOf(period).map((day) => [day, {}]));
  /** @param {string | null} instant @param {string} source */
  const count = (instant, source) => {
    const counts = instant && days.get(dayOf(instant, period.timezone));
    if (counts) counts[source] = (counts[source] ?? 0) + 1;
  };
  for (const event of events) count(eventTime(event), event.source);
  for (const { observed_at } of observations) count(observed_at, HANDOFFS);
  return days;
}

/** @param {Record<string, number>} counts */
const total = (counts) => SOURCES.reduce((sum, source) => sum + (counts[source] ?? 0), 0);

/** @param {string} source */
const swatch = (source) => h("span.swatch", { class: source });

/** @param {string} day @param {Record<string, number>} counts @param {{top: number, label: import("../lib/dom.js").Child, late: boolean}} layout */
function column(day, counts, { top, label, late }) {
  const name = dayName(day, { weekday: "short", month: "short", day: "numeric" });
  const present = [...SOURCES, HANDOFFS].filter((source) => counts[source]);
  const parts = present.map((source) => t("ui.pair", { name: t(`source.${source}`), value: counts[source] }));
  return h("div.day", { key: day, role: "img", "aria-label": [name, ...parts].join(", "), class: late ? "late" : null },
    h("div.bar", SOURCES.map((source) => counts[source] > 0 && h("div", { class: source, vars: { share: counts[source] / top } }))),
    h("div.marks", counts[HANDOFFS] > 0 && [swatch(HANDOFFS), h("span.many", counts[HANDOFFS])]),
    h("div.tick", label),
    present.length > 0 && h("div.tip", h("strong", name), present.map((source, index) => h("p", swatch(source), parts[index]))));
}

/** @param {Api.Period} period @param {Api.ActivityEvent[]} events @param {Api.ScopeChange[]} changes */
export function chart(period, events, changes) {
  const observations = changes.flatMap((change) => change.observations);
  const unmarked = changes.reduce((sum, change) => sum + change.new_revision_count, 0) - observations.length;
  const days = [...tally(period, events, observations)];
  const top = ceiling(Math.max(...days.map(([, counts]) => total(counts))));
  const every = Math.ceil(days.length / MAX_LABELS);
  /** @type {Intl.DateTimeFormatOptions[]} */
  const formats = every === 1 ? [{ weekday: "short" }, { day: "numeric" }] : [{ month: "short", day: "numeric" }];
  const label = (/** @type {string} */ day) => formats.map((format) => h("span", dayName(day, format)));
  const legend = [...SOURCES.filter((source) => days.some(([, counts]) => counts[source])), HANDOFFS];
  return panel(t("ui.chart"), { aside: legend.map((source) => h("span.legend", swatch(source), t(`source.${source}`))) },
    columnChart(top,
      days.map(([day, counts], index) => column(day, counts, { top, label: index % every === 0 && label(day), late: index > days.length / 2 })),
      { class: every > 1 ? "dense" : null }),
    unmarked > 0 && nothing(t("ui.chart.unmarked", { n: unmarked })));
}
