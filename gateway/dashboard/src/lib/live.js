// Loads the report behind the page on screen, and keeps it fresh.

import { ApiError, call, dropped, session } from "./api.js";
import { catalog, loadCatalog, remember } from "./catalog.js";
import { redraw } from "./dom.js";
import { adjust, route, selectedId, selection } from "./route.js";
import { toast } from "./toast.js";

/**
 * @typedef {object} Page
 * @property {() => string} title
 * @property {() => object | null} request The report that it shows.
 * @property {(report: Api.Report, signal: AbortSignal) => Promise<unknown>} [extend] Reads what else it shows.
 * @property {(error: ApiError) => boolean} [recover] Changes the route to get past an error, if it can.
 * @property {() => boolean} [paused] Whether refreshing would get in the user's way.
 * @property {(report: Api.Report) => void} [watch] Runs in place of a refresh while paused.
 * @property {() => import("./dom.js").Child} view
 */

const INTERVAL = 5000;

export const live = {
  /** @type {Api.Report | null} */
  report: null,
  /** What the page's `extend` gave. @type {any} */
  extra: null,
  /** @type {unknown} */
  error: null,
  /** A load that the user asked for is under way. */
  loading: false,
};

/** @type {Page} */
let page;
let subject = "";
let asked = "";
/** @type {AbortController | null} */
let running = null;
/** @type {Map<string, {value?: any, error?: unknown}>} */
const reads = new Map();

/** Loads what the route needs, and returns whether it is about something else than before. @param {Page} next */
export function show(next) {
  page = next;
  const about = JSON.stringify([route().get("view") ?? "overview", route().get("scope"), selection()]);
  const moved = about !== subject;
  subject = about;
  // Under new filters the old report stays until the new one comes, so that the controls keep the focus.
  if (moved) clear();
  if (moved || JSON.stringify(page.request()) !== asked) refresh();
  redraw();
  return moved;
}

function clear() {
  Object.assign(live, { report: null, extra: null, error: null });
  reads.clear();
}

/** Drops everything that was read with the last token. */
export function forget() {
  clear();
  catalog.clear();
}

/** Loads the page anew, in place of any load that is under way. */
export async function refresh({ background = false } = {}) {
  running?.abort();
  const { signal } = (running = new AbortController());
  const request = page.request();
  asked = JSON.stringify(request);
  const unless = background && !live.error ? live.report?.selection_digest : undefined;
  if (!background) {
    live.loading = true;
    redraw();
  }
  try {
    const loaded = request && (await load({ ...request, format: "json", unless_selection_digest: unless }, signal));
    signal.throwIfAborted();
    // The user may have begun a draft while the reply was on its way.
    if (background && (!loaded || (live.report && page.paused?.()))) return;
    if (loaded && selectionIsGone(loaded.report)) return fallBack();
    Object.assign(live, loaded, { error: null });
    for (const [key, result] of reads) if (result.error) reads.delete(key);
    if (!background) loadCatalog();
  } catch (error) {
    if (dropped(error) || (error instanceof ApiError && recover(error))) return;
    // A report that is merely stale is worth showing; one for other filters is not.
    if (error instanceof ApiError && error.status >= 400 && error.status < 500) live.report = null;
    live.error = error;
  } finally {
    if (!signal.aborted) [running, live.loading] = [null, false];
  }
  redraw();
}

/** @param {object} request @param {AbortSignal} signal */
async function load(request, signal) {
  /** @type {Api.Report | undefined} */
  const report = (await call("/v1/handoff-reports/get", request, { signal }))?.report;
  if (!report) return null;
  // A past period's names are not today's.
  if (!report.period?.complete) remember(report.scopes.map(({ scope }) => scope));
  return { report, extra: await page.extend?.(report, signal) };
}

/** A root is gone once it has a parent or is archived. @param {Api.Report} report */
function selectionIsGone(report) {
  const root = route().get("root");
  if (!root || route().has("scope") || report.period) return false;
  return Boolean(catalog.get(root)?.parent_scope_id) || report.coverage.total_included_scopes === 0;
}

/** @param {ApiError} error */
function recover(error) {
  if (error.code !== "scope_not_found" || !selectedId() || route().has("scope")) return page.recover?.(error);
  fallBack();
  return true;
}

function fallBack() {
  toast("ui.selection.gone");
  adjust({ root: null, only: null });
}

/**
 * Something immutable that a view needs, read the first time that it is asked for.
 * @template T
 * @param {unknown[]} identity @param {() => Promise<T>} fetcher
 * @returns {{value?: T, error?: unknown}}
 */
export function read(identity, fetcher) {
  const key = JSON.stringify(identity);
  const known = reads.get(key);
  if (known) return known;
  /** @type {{value?: T, error?: unknown}} */
  const result = {};
  reads.set(key, result);
  fetcher().then((value) => (result.value = value), (error) => (result.error = error)).then(redraw);
  return result;
}

function tick() {
  if (document.visibilityState !== "visible" || session.locked || running) return;
  if (live.report && page.paused?.()) page.watch?.(live.report);
  else refresh({ background: true });
}

export function keepFresh() {
  setInterval(tick, INTERVAL);
  document.addEventListener("visibilitychange", tick);
}
