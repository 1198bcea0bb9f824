// How fast work moves: what was finished each week, and how long a Handoff waits.

import { post } from "../lib/api.js";
import { addDays, browserZone, dayName, dayOf, weekOf } from "../lib/calendar.js";
import { h } from "../lib/dom.js";
import { watch } from "../lib/live.js";
import { selection } from "../lib/route.js";
import { duration, number, t } from "../lib/words.js";
import { barList, ceiling, columnChart } from "../parts/bars.js";
import { nothing, panel, scopeLink, whenRead } from "../parts/kit.js";

const WEEKS = 12;
/** The most items that one request lists. */
const MOST_FINISHED = 1000;
const LONGEST_SHOWN = 6;

/** @param {Api.WorkList} list The newest first. */
function weekChart({ items, next_cursor: more }) {
  const weekAt = (/** @type {string | number} */ instant) => weekOf(dayOf(instant, browserZone()));
  const finished = items.flatMap(({ since }) => (since ? [weekAt(since)] : []));
  const weeks = Array.from({ length: WEEKS }, (_, index) => addDays(weekAt(Date.now()), 7 * (index + 1 - WEEKS)));
  const counts = weeks.map((week) => finished.filter((other) => other === week).length);
  const top = ceiling(Math.max(...counts));
  const columns = weeks.map((week, index) => {
    const day = dayName(week, { month: "short", day: "numeric" });
    return h("div.day", { role: "img", "aria-label": t("ui.pair", { name: t("ui.pace.week", { day }), value: counts[index] }) },
      h("div.bar", counts[index] > 0 && h("div.finished", { vars: { share: counts[index] / top } })),
      h("div.marks", counts[index] > 0 && h("strong", number(counts[index]))),
      h("div.tick", h("span", day)));
  });
  const cut = more && finished.length === items.length && finished.every((week) => week >= weeks[0]);
  return [columnChart(top, columns, { class: "weeks dense" }), cut && nothing(t("ui.pace.cut", { n: items.length }))];
}

export function finishedByWeek() {
  const request = { selection: selection(), standings: ["done"], limit: MOST_FINISHED };
  const feed = watch(["finished", request], (signal) => post("/v1/work/list", request, { signal }), { every: 6 });
  return panel(t("ui.pace.finished"), {}, whenRead(feed, weekChart));
}

/** @param {Api.Ratio} ratio */
const mean = ({ numerator, denominator }) => numerator / denominator;

/** @param {"seconds_to_acceptance" | "seconds_to_outcome"} name @param {Api.Ratio | null} total @param {Api.ScopeStatistics[]} scopes */
export function waitPanel(name, total, scopes) {
  const aside = h("span.note", t(`ui.pace.${name}.text`));
  if (!total?.denominator) return panel(t(`ui.pace.${name}`), { aside }, nothing(t("ui.statistics.none")));
  const waits = scopes.flatMap(({ scope_id: id, title, counts: { [name]: wait } }) => (wait?.denominator ? [{ id, title, value: mean(wait) }] : []));
  const longest = waits.sort((a, b) => b.value - a.value).slice(0, LONGEST_SHOWN);
  return panel(t(`ui.pace.${name}`), { aside }, h("div.body.field",
    h("p.wait", h("strong", duration(mean(total))), h("span.muted", t("ui.pace.mean", { n: total.denominator }))),
    h("h3.label", t("ui.pace.longest")),
    barList(longest.map(({ id, title, value }) => ({ name: scopeLink(id, title), value, text: duration(value) })))));
}
