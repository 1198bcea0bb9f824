// A field that names one Scope, which is found by typing.

import { titleOf } from "../lib/catalog.js";
import { focusAfterDraw, h, redraw } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { group, withValue } from "./inputs.js";
import { button, failure } from "./kit.js";
import { matchingScopes, scopeLabel } from "./picker.js";

const SHOWN = 6;

/** What has been typed, or null while the field only shows its value. @type {string | null} */
let query = null;

/** @param {string | null} text */
function search(text) {
  query = text;
  redraw();
}

/**
 * @param {{label: string, none: string, except?: string}} options `none` names the empty value, and `except` is not offered.
 * @param {string} value @param {(id: string) => void} set
 */
export function scopeChooser({ label, none, except }, value, set) {
  if (query === null) {
    const open = () => {
      search("");
      focusAfterDraw(".chooser input");
    };
    return group(label, h("p.row.chooser", h("span.clip", value ? titleOf(value) : none), button(t("ui.change"), open, { class: "quiet" })));
  }
  /** @param {string} id @param {import("../lib/dom.js").Child} name */
  const option = (id, name) => {
    const onclick = () => {
      search(null);
      set(id);
      focusAfterDraw(".chooser button");
    };
    return h("button.option", { key: id, type: "button", onclick }, name);
  };
  const { value: found, error } = matchingScopes(query, SHOWN);
  return group(label, h("div.field.chooser",
    h("input", { type: "search", value: query, oninput: withValue(search), "aria-label": t("ui.selection.find"), placeholder: t("ui.selection.find") }),
    failure(error),
    h("div",
      option("", none),
      found?.items.filter(({ scope }) => scope.scope_id !== except).map((item) => option(item.scope.scope_id, scopeLabel(item))))));
}
