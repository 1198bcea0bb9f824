// What the selected Scopes hold, and how their Handoffs have fared.

import { post } from "../lib/api.js";
import { byTitle } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { watch } from "../lib/live.js";
import { selection } from "../lib/route.js";
import { locale, number, t } from "../lib/words.js";
import { page } from "../parts/frame.js";
import { facts, figure, nothing, panel, scopeLink, some } from "../parts/kit.js";
import { finishedByWeek, waitPanel } from "./pace.js";

const RATES = /** @type {const} */ (["clarification_rate", "evidence_availability_rate", "handoff_result_coverage_rate"]);
const WAITS = /** @type {const} */ (["seconds_to_acceptance", "seconds_to_outcome"]);

/** @param {Record<string, number>} counts */
const sum = (counts) => Object.values(counts).reduce((a, b) => a + b, 0);

/** @type {Record<string, (counts: Api.Counts) => number>} */
const AMOUNTS = {
  sources: (counts) => counts.sources,
  artifacts: (counts) => sum(counts.artifacts),
  handoff_revisions: (counts) => counts.handoff_revisions,
  work_records: ({ work_records: records }) => sum(records) - records.invalid,
};

/** "None yet" is not 0%. @param {Api.Ratio} ratio */
function percent({ numerator, denominator }) {
  return denominator ? (numerator / denominator).toLocaleString(locale, { style: "percent" }) : "–";
}

/** @type {import("../parts/frame.js").Page} */
export const statistics = {
  title: () => t("ui.statistics"),
  view() {
    const request = { selection: selection() };
    // Counting has no cheap way to say that nothing changed, so it is done every half minute.
    const feed = watch(["statistics", request], (signal) => post("/v1/statistics", request, { signal }), { every: 6 });
    return page({ title: t("ui.statistics"), needs: "reports" }, feed, content);
  },
};

/** @param {Api.Statistics} counted */
function content({ totals, by_scope: scopes }) {
  /** @param {"artifacts" | "work_records"} name */
  const breakdown = (name) => panel(t(`ui.statistics.${name}`), { class: "coverage" },
    h("div.body", facts(Object.entries(totals[name]).map(([kind, count]) => [t(`ui.${name}.${kind}`), number(count)]))));
  return [
    finishedByWeek(),
    h("div.columns", WAITS.map((name) => waitPanel(name, totals[name], scopes))),
    h("div.tiles", Object.entries(AMOUNTS).map(([name, of]) => h("div.tile", figure(t(`ui.statistics.${name}`), number(of(totals)))))),
    h("div.tiles.three", RATES.map((name) => rate(name, totals[name]))),
    h("div.columns", breakdown("artifacts"), breakdown("work_records")),
    table(scopes),
  ];
}

/** @param {string} name @param {Api.Ratio} ratio */
function rate(name, ratio) {
  const { numerator, denominator } = ratio;
  return h("div.tile",
    figure(t(`ui.statistics.${name}`),
      [percent(ratio), h("small", denominator ? t("ui.fraction", { numerator, denominator }) : t("ui.statistics.none"))],
      t(`ui.statistics.${name}.text`)),
    h("div.meter", { vars: { share: numerator / (denominator || 1) } }));
}

/** @param {Api.Statistics["by_scope"]} scopes */
function table(scopes) {
  const [shown, more] = some("statistics", scopes.toSorted((a, b) => b.counts.sources - a.counts.sources || byTitle(a, b)), 40);
  const headings = [t("ui.scope"), ...[...Object.keys(AMOUNTS), ...RATES].map((name) => t(`ui.statistics.${name}`))];
  return panel(t("ui.statistics.by_scope"), { count: number(scopes.length) },
    shown.length === 0 ? nothing(t("ui.statistics.none")) : h("div.scroll", h("table.numbers",
      h("thead", h("tr", headings.map((heading) => h("th", { scope: "col" }, heading)))),
      h("tbody", shown.map(({ scope_id: id, title, counts }) => h("tr", { key: id },
        h("th", { scope: "row" }, scopeLink(id, title)),
        Object.values(AMOUNTS).map((of) => h("td", number(of(counts)))),
        RATES.map((name) => h("td", percent(counts[name])))))))),
    more);
}
