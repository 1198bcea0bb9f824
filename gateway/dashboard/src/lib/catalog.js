// The Scopes that this tab has seen, for names, the picker and breadcrumbs. Only the server resolves a selection.

import { call } from "./api.js";
import { redraw } from "./dom.js";

/** @type {Map<string, Api.Scope>} */
export const catalog = new Map();

/** @param {Api.Scope[]} scopes */
export function remember(scopes) {
  for (const scope of scopes) catalog.set(scope.scope_id, scope);
}

export async function loadCatalog() {
  // Ids stand in for missing names, and the page's own request reports an outage.
  const page = await call("/v1/scopes").catch(() => null);
  remember(page?.items ?? []);
  redraw();
}

/** @param {string} id */
export const titleOf = (id) => catalog.get(id)?.title ?? id;

/** From the top down. @param {Api.Scope} scope */
export function ancestors(scope) {
  /** @type {Api.Scope[]} */
  const found = [];
  let parent = catalog.get(scope.parent_scope_id ?? "");
  // Scopes that were read before and after a move can seem to form a cycle.
  while (parent && !found.includes(parent)) {
    found.unshift(parent);
    parent = catalog.get(parent.parent_scope_id ?? "");
  }
  return found;
}

/** Whether each word of `query` is in one of `texts`. @param {string} query @param {(string | null | undefined)[]} texts */
export function matches(query, texts) {
  const fold = (/** @type {string} */ text) => text.normalize("NFKC").toLowerCase();
  const haystack = fold(texts.join("\n"));
  return fold(query).split(/\s+/).every((word) => haystack.includes(word));
}

/** @param {{title: string}} a @param {{title: string}} b */
export const byTitle = (a, b) => collator.compare(a.title, b.title);
const collator = new Intl.Collator(undefined, { numeric: true });
