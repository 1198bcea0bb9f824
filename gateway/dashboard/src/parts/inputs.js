// Form controls.

import { h, redraw, showControls, VNode } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { button, iconButton, notice } from "./kit.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {import("../lib/dom.js").Props} Props */
/** @typedef {(value: string) => void} Setter */

/** The API's limits on prose and on a name, in characters. */
const MAX_PROSE = 8192;
const MAX_NAME = 256;
const MAX_ITEMS = 64;

/** @param {Setter} set */
export const withValue = (set) => (/** @type {Event} */ event) => void set(/** @type {HTMLInputElement} */ (event.target).value);

/** @param {string} label @param {Child} control */
export function field(label, control) {
  // Notes beside a control lie inside its label, and must not become part of its name.
  const [first] = [control].flat();
  if (first instanceof VNode) first.props["aria-label"] ??= label;
  return h("label.field", h("span.label", label), control);
}

/** @param {string} label @param {...Child} controls */
export const group = (label, ...controls) => h("fieldset.field", h("legend.label", label), controls);

/** @param {string} text */
const length = (text) => [...text.trim()].length;

/**
 * A `limit` stands in for `maxlength`, which would cut pasted text without a word.
 * @param {string} tag @param {string} value @param {Setter} set @param {Props} props
 */
function textControl(tag, value, set, { limit, ...props }) {
  const over = length(value) > limit;
  return [
    h(tag, { value, oninput: withValue(set), "data-limit": limit, "aria-invalid": over || null, ...props }),
    over && h("span.note.problem", t("ui.input.over", { n: length(value), limit })),
    showControls(value) !== value && h("span.note", t("ui.input.hidden", { text: showControls(value) })),
  ];
}

/** @param {string} value @param {Setter} set @param {Props} [props] */
export const textArea = (value, set, props) => textControl("textarea", value, set, { rows: 2, limit: MAX_PROSE, ...props });

/** @param {string} value @param {Setter} set @param {Props} [props] */
export const textInput = (value, set, props) => textControl("input", value, set, { limit: MAX_NAME, ...props });

/** @param {string} value @param {[string, string][]} options Values with their labels. @param {Setter} set @param {Props} [props] */
export function select(value, options, set, props) {
  return h("select", { value, onchange: withValue(set), ...props },
    options.map(([option, label]) => h("option", { key: option, value: option }, label)));
}

/** @param {string} family @param {readonly string[]} values @returns {[string, string][]} */
export const terms = (family, values) => values.map((value) => [value, t(`${family}.${value}`)]);

/** Every time zone, and `current` even if the browser does not list it. @param {string} current @returns {[string, string][]} */
export function zoneOptions(current) {
  return [...new Set([current, "UTC", ...Intl.supportedValuesOf("timeZone")])].filter(Boolean).sort().map((name) => [name, name]);
}

/** Radio buttons, side by side. @param {string} name @param {string} value @param {[string, Child][]} options @param {Setter} set */
export function segments(name, value, options, set) {
  return h("div.segments", { role: "radiogroup", "aria-label": name }, options.map(([option, label]) =>
    h("label", h("input", { type: "radio", name, checked: option === value, onchange: () => set(option) }), label)));
}

/** @param {Child} label @param {boolean} checked @param {(checked: boolean) => void} set */
export function checkbox(label, checked, set) {
  return h("label.check", h("input", { type: "checkbox", checked, onchange: () => set(!checked) }), h("span", label));
}

/** Why the last form was not sent. It is shown in that form, until something is typed. */
let refusal = /** @type {{form: string, key: string, values: Record<string, string | number>} | null} */ (null);

/** What is wrong with a control, as a key of words. @param {HTMLInputElement} control */
function problemOf({ required, value, dataset, validity }) {
  if (required && !value.trim()) return "ui.input.required";
  if (length(value) > Number(dataset.limit)) return "ui.input.too_long";
  return validity.valid ? null : "ui.input.invalid";
}

/**
 * A form that checks its controls before it is sent, and says what is wrong in the page's language, as the browser would not.
 * @param {{name: string, submit: (choice: string) => unknown, locked?: boolean}} options `choice` is the pressed button's `data-choice`.
 * @param {...Child} body
 */
export function form({ name, submit, locked = false }, ...body) {
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const controls = /** @type {HTMLFormElement} */ (event.target).querySelectorAll("input, textarea, select");
    for (const control of /** @type {NodeListOf<HTMLInputElement>} */ (controls)) {
      const key = problemOf(control);
      if (!key) continue;
      refusal = { form: name, key, values: { name: control.getAttribute("aria-label") ?? "", limit: Number(control.dataset.limit) } };
      control.focus();
      return redraw();
    }
    refusal = null;
    submit(event.submitter?.dataset.choice ?? "");
  };
  const oninput = () => {
    refusal = null;
    redraw();
  };
  return h("form", { onsubmit, oninput, novalidate: true, "data-name": name },
    refusal?.form === name && notice("red", t(refusal.key, refusal.values)),
    h("fieldset.stack", { disabled: locked }, body));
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

/** @param {{label: string, add: string, least?: number}} list @param {string[]} items @param {(items: string[]) => void} set */
export function textList(list, items, set) {
  const missing = tidy(items).length < (list.least ?? 0);
  return editableList({ ...list, blank: "" }, items, set,
    (text, change, name) => textArea(text, change, { "aria-label": name, required: missing }));
}

/** Without blanks and repeats, which the API refuses. @param {string[]} texts */
export const tidy = (texts) => [...new Set(texts.map((text) => text.trim()).filter(Boolean))];
