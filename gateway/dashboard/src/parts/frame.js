// What surrounds a page's content: its heading and tools, and what to say while there is no report.

import { ApiError, explain } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { live, refresh } from "../lib/live.js";
import { route, to } from "../lib/route.js";
import { t, time } from "../lib/words.js";
import { exportMenu, markdownView } from "./export.js";
import { icon } from "./icons.js";
import { button, hero, iconButton, notice } from "./kit.js";
import { selectionName } from "./picker.js";

/** @typedef {import("../lib/dom.js").Child} Child */

/** @param {string} title @param {Child} trail @param {...Child} tools */
export function topBar(title, trail, ...tools) {
  return h("header.top", h("div.trail", trail, h("h1", title)), h("div.row.tools", tools));
}

/** @param {Child} content */
export const crumb = (content) => h("span.crumb", h("span.clip", content), icon("right"));

/**
 * @param {{title: string, trail?: Child, tools?: Child, lead?: Child, paused?: boolean, exportable?: boolean}} frame
 *   `lead` is shown even when the report fails, since it may be what can put that right.
 * @param {(report: Api.Report) => Child} view
 */
export function reportPage({ title, trail = crumb(selectionName()), tools, lead, paused, exportable = true }, view) {
  const { report, error, loading } = live;
  return [
    topBar(title, trail,
      report && freshness(report, Boolean(paused)),
      iconButton("refresh", t("ui.refresh"), refresh),
      report && exportable && exportMenu(report),
      tools),
    h("div.content", { "aria-busy": loading },
      Boolean(report && error) && notice("amber", `${t("ui.down.stale")} ${explain(error)}`),
      lead,
      report ? (route().has("markdown") ? markdownView(report) : view(report)) : error ? trouble(error) : skeleton()),
  ];
}

/** Nothing here ticks, so that a refresh which finds nothing draws nothing. @param {Api.Report} report @param {boolean} paused */
function freshness(report, paused) {
  const state = paused ? "paused" : live.error ? "stale" : "live";
  const asOf = t("ui.as_of", { time: time(report.generated_at) });
  return h("span.freshness", { class: state, title: asOf }, paused ? icon("pause") : h("span.dot"),
    state === "stale" ? asOf : t(`ui.${state}`));
}

/** @param {unknown} error */
function trouble(error) {
  const refused = error instanceof ApiError && error.status >= 400 && error.status < 500 && error.code !== "not_found";
  return h("div", { role: "alert" }, refused
    ? hero("search", t("ui.refused"), explain(error), h("a.button", { href: to("overview") }, t("ui.back")))
    : hero("warning", t("ui.down.title"), explain(error), h("p.muted", t("ui.down.text")), button(t("ui.retry"), refresh)));
}

const skeleton = () => h("div.skeleton", { role: "img", "aria-label": t("ui.loading") }, h("div"), h("div"), h("div"));
