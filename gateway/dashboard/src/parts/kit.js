// The pieces that every page is made of.

import { explain } from "../lib/api.js";
import { titleOf } from "../lib/catalog.js";
import { h, redraw, showControls } from "../lib/dom.js";
import { toScope } from "../lib/route.js";
import { t } from "../lib/words.js";
import { icon } from "./icons.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {import("../lib/dom.js").Props} Props */

/** @param {Child} label @param {() => unknown} action @param {Props} [props] Attributes, and an `icon`. */
export function button(label, action, { icon: name, ...props } = {}) {
  return h("button.button", { type: "button", onclick: () => void action(), ...props }, name && icon(name), label);
}

/** @param {string} name @param {string} label @param {() => unknown} action @param {Props} [props] */
export function iconButton(name, label, action, props) {
  return button(null, action, { icon: name, class: "quiet square", "aria-label": label, title: label, ...props });
}

/** @param {string} title @param {{class?: string, count?: Child, aside?: Child}} options @param {...Child} body */
export function panel(title, { count, aside, ...props }, ...body) {
  return h("section.panel", { "aria-label": title, ...props },
    h("header", h("h2", title), count !== undefined && h("span.count", count), aside && h("div.aside", aside)),
    body);
}

/** @param {"red" | "amber" | "blue"} tone @param {Child} text @param {...Child} actions */
export function notice(tone, text, ...actions) {
  return h("div.notice", { class: tone, role: tone === "blue" ? null : "alert" },
    icon(tone === "blue" ? "info" : "warning"), h("p", text), actions.some(Boolean) && h("div.row", actions));
}

/** @param {unknown} error */
export const failure = (error) => Boolean(error) && notice("red", explain(error));

/** @param {string} text */
export const nothing = (text) => h("p.nothing", text);

/** A page with one thing to say. @param {string} name An icon. @param {string} title @param {string} text @param {...Child} rest */
export function hero(name, title, text, ...rest) {
  return h("section.hero", h("span.emblem", icon(name)), h("h2", title), h("p.muted", text), rest);
}

/** @template T @param {{value?: T, error?: unknown}} result @param {(value: T) => Child} view */
export function whenRead({ value, error }, view) {
  return value === undefined ? failure(error) || nothing(t("ui.loading")) : view(value);
}

/** @param {string} id */
export const scopeLink = (id, title = titleOf(id)) => h("a.name", { href: toScope(id), title: showControls(title) }, title);

/** @param {number} revision */
export const revisionName = (revision) => t("ui.revision", { revision });

/** @param {Child} label @param {Child} value @param {Child} [note] */
export const figure = (label, value, note) => [h("span.label", label), h("strong", value), note && h("span.note", note)];

/** Terms and their values; one without a value is left out. @param {[Child, Child][]} pairs */
export function facts(pairs) {
  return h("dl.facts", pairs.map(([term, value]) => (value || value === 0) && h("div", h("dt", term), h("dd", value))));
}

/** A button that drops a sheet down. @param {Child} label @param {...Child} content */
export function menu(label, ...content) {
  const ontoggle = (/** @type {Event} */ { target }) => {
    const element = /** @type {HTMLDetailsElement} */ (target);
    if (element.open) element.lastElementChild?.scrollIntoView({ block: "nearest" });
  };
  return h("details.menu", { ontoggle }, h("summary.button", label), h("div.sheet", content));
}

/** Closes the open menus, but for one that holds `target`. @param {Node | null} target */
export function closeMenus(target) {
  for (const open of document.querySelectorAll("details.menu[open]")) {
    if (open.contains(target)) continue;
    if (open.contains(document.activeElement)) open.querySelector("summary")?.focus();
    open.removeAttribute("open");
  }
}

/** A modal dialog, open for as long as it is drawn. @param {string} title @param {() => void} onclose @param {...Child} body */
export function dialog(title, onclose, ...body) {
  const close = () => document.querySelector("dialog")?.close();
  return h("dialog", {
    key: title,
    "aria-label": title,
    mount: (/** @type {HTMLDialogElement} */ element) => element.showModal(),
    onclose,
    onmousedown: (/** @type {Event} */ event) => void (event.target === event.currentTarget && close()),
  }, h("header", h("h2", title), iconButton("close", t("ui.close"), close)), body);
}

/** @type {Map<string, number>} */
const extended = new Map();

export const collapseLists = () => extended.clear();

/**
 * The first of many items, and a button for more. Drawing only these keeps a page as quick at any size.
 * @template T @param {string} name @param {T[]} items @param {number} first @returns {[T[], Child]}
 */
export function some(name, items, first) {
  const count = extended.get(name) ?? first;
  const step = first * 5;
  const more = () => {
    extended.set(name, count + step);
    redraw();
  };
  const n = items.length - count;
  const label = n > step ? t("ui.more_of", { n: step, total: n }) : t("ui.more", { n });
  return [items.slice(0, count), n > 0 && h("button.more", { type: "button", onclick: more }, label)];
}

/**
 * @template T
 * @param {string} name @param {T[]} items @param {number} first @param {(item: T) => Child} view Draws one `li`.
 */
export function rows(name, items, first, view) {
  const [shown, more] = some(name, items, first);
  return [h("ul.rows", shown.map(view)), more];
}
