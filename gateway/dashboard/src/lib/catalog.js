// The names of the Scopes that this tab has seen. The catalog may be huge, so it is only ever asked for what is on screen.

import { post } from "./api.js";
import { redraw } from "./dom.js";

/** The most ids that one request takes. */
const BATCH = 100;

/** @type {Map<string, string>} */
const titles = new Map();
/** Each is asked for once: a Scope that cannot be read keeps its id for a name. @type {Set<string>} */
const asked = new Set();
/** @type {string[]} */
const wanted = [];

/** @param {{scope_id: string, title: string}[]} scopes */
export function remember(scopes) {
  for (const { scope_id: id, title } of scopes) titles.set(id, title);
}

export function forgetTitles() {
  titles.clear();
  asked.clear();
}

/** @param {Api.Input<Api.FindScopesRequest>} request @param {AbortSignal} [signal] */
export async function findScopes(request, signal) {
  const found = await post("/v1/scopes/find", request, { signal });
  remember(found.items.flatMap(({ scope, path }) => [scope, ...path]));
  return found;
}

async function askForTitles() {
  while (wanted.length) {
    // Ids stand in for missing names, and the page's own request reports an outage.
    await findScopes({ scope_ids: wanted.splice(0, BATCH), limit: BATCH }).catch(() => {});
  }
  redraw();
}

/** A Scope's title, or its id until that has been read. @param {string} id */
export function titleOf(id) {
  if (id && !titles.has(id) && !asked.has(id)) {
    asked.add(id);
    if (wanted.push(id) === 1) queueMicrotask(askForTitles);
  }
  return titles.get(id) ?? id;
}

/** Where a Scope lies, such as "Checkout / Refunds". @param {Api.ScopeName[]} path */
export const pathName = (path) => path.map(({ title }) => title).join(" / ");

/** @param {string} text */
export const fold = (text) => text.normalize("NFKC").toLowerCase().trim();

/** Whether each word of `query` is in one of `texts`. @param {string} query @param {(string | null | undefined)[]} texts */
export function matches(query, texts) {
  const haystack = fold(texts.join("\n"));
  return fold(query).split(/\s+/).every((word) => haystack.includes(word));
}

const collator = new Intl.Collator(undefined, { numeric: true });

/** @param {{title: string}} a @param {{title: string}} b */
export const byTitle = (a, b) => collator.compare(a.title, b.title);
