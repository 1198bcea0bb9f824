// What the page on screen reads from the server. A view names what it needs while it is drawn; that is then loaded, kept
// fresh, and dropped once no view names it.

import { ApiError, dropped, session } from "./api.js";
import { redraw } from "./dom.js";

const INTERVAL = 5000;
/** A request that takes longer is reported as slow, so an outage shows within ten seconds. */
const SLOW_AFTER = 4000;

/**
 * @template T
 * @typedef {(signal: AbortSignal, known: T | undefined) => Promise<T>} Loader
 *   `known` is the last value for the same request, which the loader may return if nothing has changed.
 */

/**
 * @typedef {object} FeedOptions
 * @property {unknown} [request] When this changes, the old value stays until the new one comes, so that controls keep the focus.
 * @property {number} [every] Refresh on every nth tick of five seconds.
 * @property {boolean} [optional] The page works without it, so nothing waits for it to load.
 * @property {boolean} [paused] Go on looking for news, but leave `value` as it is.
 */

/** @template T */
export class Feed {
  /** What the page shows. @type {T | undefined} */
  value;
  /** The newest that was read for the current request. It is ahead of `value` while the feed is paused. @type {T | undefined} */
  latest;
  /** @type {unknown} */
  error = null;
  /** A load that the user asked for is under way. */
  loading = false;
  slow = false;
  request = "";
  /** @type {FeedOptions} */
  options = {};
  /** @type {AbortController | null} */
  #running = null;
  #ticks = 0;

  /** @param {Loader<T>} load */
  constructor(load) {
    this.load = load;
  }

  /** Loads anew, in place of any load that is under way. */
  async refresh({ background = false } = {}) {
    this.stop();
    const { signal } = (this.#running = new AbortController());
    const timer = setTimeout(() => signal.aborted || this.#fallBehind(), SLOW_AFTER);
    this.loading = !background;
    try {
      const value = await this.load(signal, background && !this.error ? this.latest : undefined);
      signal.throwIfAborted();
      this.latest = value;
      this.error = null;
      if (!background || !this.options.paused || this.value === undefined) this.value = value;
    } catch (error) {
      if (signal.aborted || dropped(error)) return;
      if (!(error instanceof ApiError)) reportError(error);
      // What is merely stale is worth showing. What is refused now, or was read for another request, is not.
      if (error instanceof ApiError && error.refused) this.latest = undefined;
      if (this.latest === undefined) this.value = undefined;
      this.error = error;
    } finally {
      clearTimeout(timer);
    }
    this.#running = null;
    this.loading = false;
    this.slow = false;
    redraw();
  }

  #fallBehind() {
    this.slow = true;
    if (this.latest === undefined) this.value = undefined;
    redraw();
  }

  /** Shows what came while the feed was paused. */
  catchUp() {
    this.value = this.latest ?? this.value;
    redraw();
  }

  tick() {
    this.#ticks += 1;
    const due = this.error || this.#ticks % (this.options.every ?? 1) === 0;
    if (due && !this.#running) return this.refresh({ background: true });
  }

  stop() {
    this.#running?.abort();
  }
}

/** @type {Map<string, Feed<any>>} */
const feeds = new Map();
/** Those that the drawing under way has named. @type {Set<string>} */
const named = new Set();

/**
 * Something that changes, which is loaded now if it is new and is refreshed from then on.
 * @template T
 * @param {unknown[]} subject What it is about. @param {Loader<T>} load @param {FeedOptions} [options]
 * @returns {Feed<T>}
 */
export function watch(subject, load, options = {}) {
  const key = JSON.stringify(subject);
  const feed = feeds.get(key) ?? new Feed(load);
  feeds.set(key, feed);
  named.add(key);
  feed.load = load;
  feed.options = options;
  const request = JSON.stringify(options.request ?? null);
  if (request !== feed.request) {
    feed.request = request;
    feed.latest = undefined;
    feed.error = null;
    feed.refresh();
  } else if (!options.paused && feed.latest !== undefined) {
    feed.value = feed.latest;
  }
  return feed;
}

/**
 * Something that does not change, which is loaded again only after a failure.
 * @template T @param {unknown[]} subject @param {Loader<T>} load
 */
export const read = (subject, load) => watch(subject, load, { every: Infinity });

/** Draws `view`, and drops the feeds that it no longer names. @template T @param {() => T} view */
export function withFeeds(view) {
  named.clear();
  const drawn = view();
  for (const [key, feed] of feeds) {
    if (named.has(key)) continue;
    feed.stop();
    feeds.delete(key);
  }
  return drawn;
}

/** Loads everything on screen that can have changed. */
export async function refresh() {
  const changing = [...feeds.values()].filter((feed) => feed.error || feed.options.every !== Infinity);
  for (const feed of changing) if (feed.options.optional) feed.refresh();
  redraw();
  await Promise.all(changing.filter((feed) => !feed.options.optional).map((feed) => feed.refresh()));
}

export function keepFresh() {
  const tick = () => {
    if (document.visibilityState !== "visible" || session.locked) return;
    for (const feed of feeds.values()) feed.tick();
  };
  setInterval(tick, INTERVAL);
  document.addEventListener("visibilitychange", tick);
}
