// Bar charts.

import { h } from "../lib/dom.js";
import { number } from "../lib/words.js";

/** @typedef {import("../lib/dom.js").Child} Child */

/** A round number that the bars fit under, and whose half is whole. @param {number} most */
export function ceiling(most) {
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most / 2)));
  return Math.max(4, Math.ceil(most / unit) * unit);
}

/** Columns beside their scale. @param {number} top @param {Child} columns @param {import("../lib/dom.js").Props} [props] */
export function columnChart(top, columns, props = {}) {
  return h("div.chart", props,
    h("div.scale", { "aria-hidden": true }, [top, top / 2, 0].map((value) => h("span", number(value)))),
    h("div.days", columns));
}

/** One bar a line, each beside its name and its amount in words. @param {{name: Child, value: number, text: string}[]} bars */
export function barList(bars) {
  const most = Math.max(...bars.map(({ value }) => value)) || 1;
  return h("ul.bars", bars.map(({ name, value, text }) =>
    h("li", h("span.clip", name), h("div.meter", { vars: { share: value / most } }), h("span.note", text))));
}
