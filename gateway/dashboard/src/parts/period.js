// The period that a report covers: its place in the URL, its controls, and loading a report of it.

import { failedWith } from "../lib/api.js";
import { addDays, bounds, browserZone, dayOf, periodName } from "../lib/calendar.js";
import { h } from "../lib/dom.js";
import { watch } from "../lib/live.js";
import { loadReport } from "../lib/loaders.js";
import { adjust, go, here, route, selection, viewName } from "../lib/route.js";
import { t } from "../lib/words.js";
import { filterBar, filters } from "./filters.js";
import { segments, select, terms, withValue, zoneOptions } from "./inputs.js";
import { button, iconButton } from "./kit.js";

const PRESETS = ["week", "month", "custom"];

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

/** The report of the period, the selection and the filters in the URL. @param {Api.Input<Api.ReportRequest>} options */
export function watchPeriod(options) {
  const request = { selection: selection(), filters: filters(), period: asked(), ...options };
  return watch([viewName(), selection()], (signal, /** @type {Api.Report | undefined} */ known) => load(request, signal, known), { request });
}

/** @param {Api.Report | undefined} report */
export function periodControls(report) {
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
