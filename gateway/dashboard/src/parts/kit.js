// The pieces that every page is made of.

import { explain } from "../lib/api.js";
import { titleOf } from "../lib/catalog.js";
import { h, redraw, showControls } from "../lib/dom.js";
import { toScope } from "../lib/route.js";
import { ago, t, time } from "../lib/words.js";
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
    icon(tone === "blue" ? "info" : "warning"), h("div.says", text), actions.some(Boolean) && h("div.row", actions));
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
  if (value === undefined) return failure(error) || nothing(t("ui.loading"));
  return [Boolean(error) && nothing(`${t("ui.down.stale")} ${explain(error)}`), view(value)];
}

/** @param {string} id */
export const scopeLink = (id, title = titleOf(id)) => h("a.name", { href: toScope(id), title: showControls(title) }, title);

/** A time as "3 hours ago", with the exact one for the pointer. @param {string | null} instant */
export const when = (instant) => instant && h("time", { datetime: instant, title: time(instant) }, ago(instant));

/** Who made a record. Only a personal token's name is marked as verified. @param {Api.Author | null} author */
export function authorName(author) {
  if (!author) return null;
  const agent = author.agent !== "dashboard" && author.agent !== author.name && author.agent;
  return h("span.author", author.name, agent && ` ${t("ui.aside", { text: agent })}`,
    author.verified && h("span.verified", { role: "img", "aria-label": t("ui.verified"), title: t("ui.verified") }, icon("check")));
}

/** Small facts on one line; those that are missing are left out. @param {...Child} parts */
export const meta = (...parts) => h("span.meta", parts.map((part) => part && h("span", part)));

/** @param {Child[]} items */
export const bullets = (items) => items.length > 0 && h("ul.bullets", items.map((item) => h("li.prose", item)));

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

/** Closes the topmost dialog. Closing it, as opposed to no longer drawing it, gives the focus back to what opened it. */
export const closeDialog = () => [...document.querySelectorAll("dialog")].at(-1)?.close();

/** A modal dialog, open for as long as it is drawn. @param {string} title @param {() => void} onclose @param {...Child} body */
export function dialog(title, onclose, ...body) {
  return h("dialog", {
    key: title,
    "aria-label": title,
    mount: (/** @type {HTMLDialogElement} */ element) => element.showModal(),
    onclose,
    onmousedown: (/** @type {Event} */ event) => void (event.target === event.currentTarget && closeDialog()),
  }, h("header", h("h2", title), iconButton("close", t("ui.close"), closeDialog)), body);
}

/** @type {Map<string, number>} */
const extended = new Map();

/** @type {Set<string>} */
const unfolded = new Set();

export function collapseLists() {
  extended.clear();
  unfolded.clear();
}

/**
 * Content that is drawn, and so loaded, only once the user has opened it.
 * @param {string} name @param {Child} label @param {() => Child} view @param {{open?: boolean}} [options] `open` unfolds it.
 */
export function disclosure(name, label, view, { open = false } = {}) {
  if (open) unfolded.add(name);
  /** @param {Event} event */
  const onclick = (event) => {
    event.preventDefault();
    if (!unfolded.delete(name)) unfolded.add(name);
    redraw();
  };
  return h("details.disclosure", { key: name, open: unfolded.has(name) },
    h("summary.muted", { onclick }, icon("right"), label), unfolded.has(name) && view());
}

/** How many pages of a list on the server are wanted, and a button for one more. @param {string} name */
export function paging(name) {
  const pages = extended.get(name) ?? 1;
  const onclick = () => {
    extended.set(name, pages + 1);
    redraw();
  };
  return { pages, more: h("button.more", { type: "button", onclick }, t("ui.more_pages")) };
}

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
