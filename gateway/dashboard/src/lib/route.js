// The view's state, all of which is in the query string.

import { preferences } from "./storage.js";

/** @typedef {Record<string, string | number | string[] | null>} Query */

const SELECTION = ["root", "only"];
/** These go along from one view to the next. */
const FILTERS = ["standing", "person", "sender", "status", "kind", "activity", "time", "label", "agent", "reference", "archived"];

let listener = () => {};

export const route = () => new URLSearchParams(location.search);

/** The view that the URL names. The original dashboard's path opens on the current report. */
export const viewName = () => route().get("view") ?? (location.pathname === "/" ? "inbox" : "report");

/** This view's URL with some parameters changed; an empty value removes one. @param {Query} changes */
export function here(changes, query = route()) {
  for (const [name, value] of Object.entries(changes)) {
    query.delete(name);
    for (const item of [value ?? []].flat()) if (item !== "") query.append(name, String(item));
  }
  // A bare URL would stand for the saved selection, which may be another one by the time that it is opened.
  if (!query.has("view")) query.set("view", viewName());
  return `?${query}`;
}

/** @param {string[]} names */
const only = (names) => new URLSearchParams([...route()].filter(([name]) => names.includes(name)));

/** Another view's URL, with the same selection and filters. @param {string} view @param {Query} [changes] */
export const to = (view, changes) => here({ view, ...changes }, only([...SELECTION, ...FILTERS]));

/** @param {string} scope */
export const toScope = (scope) => to("scope", { scope });

/** @param {string} url */
export function go(url, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  listener();
}

/** Changes this view without a step in the history. @param {Query} changes */
export const adjust = (changes) => go(here(changes), { replace: true });

/** The selection as the API takes it. All is its default, and leaving that out keeps a refresh small. */
export function selection() {
  const [root, one] = SELECTION.map((name) => route().get(name));
  if (root) return { mode: "subtree", root_scope_id: root };
  return one ? { mode: "exact", scope_ids: [one] } : undefined;
}

export const selectedId = () => route().get("root") || route().get("only");

/** Calls `onChange` now, and whenever the URL changes. @param {() => void} onChange */
export function follow(onChange) {
  listener = () => {
    preferences.set("selection", String(only(SELECTION)));
    onChange();
  };
  addEventListener("popstate", listener);
  document.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest('a[href^="?"]');
    if (!link || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    // A link that opens a dialog adds no step to the history, since closing it takes none away.
    go(link.getAttribute("href") ?? "", { replace: link.hasAttribute("aria-haspopup") });
  });
  const saved = preferences.get("selection");
  if (!location.search && saved) history.replaceState(null, "", here({}, new URLSearchParams(saved)));
  listener();
}
