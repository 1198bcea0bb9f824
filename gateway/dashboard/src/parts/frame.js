// What surrounds a page's content: its heading and tools, and what to say while there is nothing to show.

import { ApiError, explain, failedWith } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { refresh } from "../lib/live.js";
import { route, to } from "../lib/route.js";
import { t } from "../lib/words.js";
import { exportMenu, markdownView } from "./export.js";
import { icon } from "./icons.js";
import { button, hero, iconButton, notice } from "./kit.js";
import { selectionName } from "./picker.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @template T @typedef {import("../lib/live.js").Feed<T>} Feed */
/** @typedef {{title: () => string, view: () => Child}} Page */
/**
 * @typedef {object} Frame
 * @property {string} title
 * @property {Child} [trail] The selection's name unless given.
 * @property {Child} [tools]
 * @property {Child} [lead] Shown even when loading fails, since it may be what can put that right.
 * @property {"work" | "reports"} [needs] The side of the server that the page reads from.
 */

/** @param {string} title @param {Child} trail @param {...Child} tools */
export function topBar(title, trail, ...tools) {
  return h("header.top", h("div.trail", trail, h("h1", title)), h("div.row.tools", tools));
}

/** @param {Child} content */
export const crumb = (content) => h("span.crumb", h("span.clip", content), icon("right"));

/** @template T @param {Frame} frame @param {Feed<T>} feed @param {(value: T) => Child} view */
export function page({ title, trail = crumb(selectionName()), tools, lead, needs = "work" }, feed, view) {
  const { value, error, loading, slow } = feed;
  const shown = value !== undefined;
  return [
    topBar(title, trail, shown && freshness(feed), iconButton("refresh", t("ui.refresh"), refresh), tools),
    h("div.content", { "aria-busy": loading },
      shown && Boolean(error) && notice("amber", `${t("ui.down.stale")} ${explain(error)}`),
      slow && !error && notice("amber", t(shown ? "ui.down.slow_stale" : "ui.down.slow")),
      lead,
      shown && view(value),
      !shown && (error ? trouble(error, needs) : skeleton())),
  ];
}

/** A page whose parts each load for themselves. @param {string} title @param {...Child} content */
export function plainPage(title, ...content) {
  return [topBar(title, crumb(selectionName()), iconButton("refresh", t("ui.refresh"), refresh)), h("div.content", content)];
}

/** A page that shows one report, and can export it. @param {Frame} frame @param {Feed<Api.Report>} feed @param {(report: Api.Report) => Child} view */
export function reportPage(frame, feed, view) {
  const tools = [feed.value && exportMenu(feed.value), frame.tools];
  return page({ ...frame, tools, needs: "reports" }, feed, route().has("markdown") ? markdownView : view);
}

/** @param {Feed<any>} feed */
function freshness({ error, slow, options }) {
  if (error || slow) return h("span.freshness.stale", h("span.dot"), t("ui.stale"));
  if (options.paused) return h("span.freshness.paused", icon("pause"), t("ui.paused"));
  return h("span.freshness.live", h("span.dot"), t("ui.live"));
}

/** @param {unknown} error @param {"work" | "reports"} needs */
function trouble(error, needs) {
  // With reports switched off, their operations do not exist.
  const refused = error instanceof ApiError && error.refused && !(needs === "reports" && failedWith(error, "not_found"));
  return h("div", { role: "alert" }, refused
    ? hero("search", t("ui.refused"), explain(error), h("a.button", { href: to("overview") }, t("ui.back")))
    : hero("warning", t(`ui.down.${needs}`), explain(error), h("p.muted", t(`ui.down.${needs}.text`)), button(t("ui.retry"), refresh)));
}

const skeleton = () => h("div.skeleton", { role: "img", "aria-label": t("ui.loading") }, h("div"), h("div"), h("div"));
