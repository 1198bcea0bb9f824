// Form controls.

import { h } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { button, iconButton } from "./kit.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {import("../lib/dom.js").Props} Props */
/** @typedef {(value: string) => void} Setter */

/** The API's limit on prose. */
const MAX_LENGTH = 8192;
const MAX_ITEMS = 64;

/** @param {Setter} set */
export const withValue = (set) => (/** @type {Event} */ event) => void set(/** @type {HTMLInputElement} */ (event.target).value);

/** @param {string} label @param {Child} control */
export const field = (label, control) => h("label.field", h("span.label", label), control);

/** @param {string} label @param {...Child} controls */
export const group = (label, ...controls) => h("fieldset.field", h("legend.label", label), controls);

/** @param {string} value @param {Setter} set @param {Props} [props] */
export function textArea(value, set, props) {
  return h("textarea", { value, oninput: withValue(set), rows: 2, maxlength: MAX_LENGTH, ...props });
}

/** @param {string} value @param {[string, string][]} options Values with their labels. @param {Setter} set @param {Props} [props] */
export function select(value, options, set, props) {
  return h("select", { value, onchange: withValue(set), ...props },
    options.map(([option, label]) => h("option", { key: option, value: option }, label)));
}

/** @param {string} family @param {readonly string[]} values @returns {[string, string][]} */
export const terms = (family, values) => values.map((value) => [value, t(`${family}.${value}`)]);

/** Radio buttons, side by side. @param {string} name @param {string} value @param {[string, Child][]} options @param {Setter} set */
export function segments(name, value, options, set) {
  return h("div.segments", { role: "radiogroup", "aria-label": name }, options.map(([option, label]) =>
    h("label", h("input", { type: "radio", name, checked: option === value, onchange: () => set(option) }), label)));
}

/** @param {Child} label @param {boolean} checked @param {(checked: boolean) => void} set */
export function checkbox(label, checked, set) {
  return h("label.check", h("input", { type: "checkbox", checked, onchange: () => set(!checked) }), h("span", label));
}

/** A form whose controls are locked while `locked`. @param {() => unknown} submit @param {boolean} locked @param {...Child} body */
export function form(submit, locked, ...body) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    submit();
  };
  return h("form", { onsubmit }, h("fieldset.stack", { disabled: locked }, body));
}

/** @param {Child} label @param {Props} [props] */
export const submitButton = (label, props) => h("button.button.primary", { type: "submit", ...props }, label);

/**
 * A list that the user can add to and take from.
 * @template T
 * @param {{label: string, add: string, blank: T, least?: number}} list
 * @param {T[]} items @param {(items: T[]) => void} set
 * @param {(item: T, change: (item: T) => void, name: string, index: number) => Child} view
 */
export function editableList({ label, add, blank, least = 0 }, items, set, view) {
  /** @param {number} index */
  const focusOn = (index) => {
    const list = document.activeElement?.closest("fieldset");
    // After the redraw, which was asked for first.
    queueMicrotask(() => /** @type {HTMLElement | null | undefined} */ (
      list?.querySelectorAll(".item")[index]?.querySelector("textarea, input") ?? list?.querySelector(".add"))?.focus());
  };
  /** @param {T[]} changed @param {number} index */
  const resize = (changed, index) => {
    set(changed);
    focusOn(index);
  };
  return group(label,
    items.map((item, index) => {
      const name = `${label} ${index + 1}`;
      const remove = () => resize(items.toSpliced(index, 1), index);
      return h("div.item",
        h("div.grow", view(item, (changed) => set(items.with(index, changed)), name, index)),
        items.length > least && iconButton("close", t("ui.remove", { name }), remove));
    }),
    items.length < MAX_ITEMS && button(add, () => resize([...items, blank], items.length), { icon: "plus", class: "quiet add" }));
}

/** @param {{label: string, add: string}} list @param {string[]} items @param {(items: string[]) => void} set */
export function textList(list, items, set) {
  return editableList({ ...list, blank: "" }, items, set, (text, change, name) => textArea(text, change, { "aria-label": name }));
}

/** Without blanks and repeats, which the API refuses. @param {string[]} texts */
export const tidy = (texts) => [...new Set(texts.map((text) => text.trim()).filter(Boolean))];
