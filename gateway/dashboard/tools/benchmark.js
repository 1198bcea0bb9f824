// Prints, as one JSON object, how long the first pages take to become usable in a small store and a large one, and how long
// the server takes over a refresh with no news. Its arguments are the large store's Scopes, open Scopes and events.

import { chromium } from "@playwright/test";
import { Api } from "../tests/support/api.js";
import { launchOptions, measureRefresh } from "../tests/support/browser.js";
import { serve } from "../tests/support/server.js";

const [scopes = 100_000, open = 200, events = 500_000] = process.argv.slice(2).map(Number);
const STORES = { small: { scopes: 10, open: 9, events: 50 }, large: { scopes, open, events } };
const VIEWS = ["inbox", "overview"];
const PEOPLE = ["reviewer", "codex", "claude-code", "sender", "operator"];
const LOADS = 9;
const REFRESHES = 200;
const WRITERS = 8;
const BATCH = 2000;

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** One project. Its last tasks are open, each waiting on someone, and the rest are done. */
async function fill(api, size) {
  const project = await api.scope("Project");
  const tasks = Array.from({ length: size.scopes - 1 }, (_, index) => `scp_${String(index).padStart(26, "0")}`);
  const imported = tasks.map((scope_id, index) => (
    { scope: { scope_id, title: `Task ${index + 1}`, summary: "A task", parent_scope_id: project, version: 1 } }));
  for (let first = 0; first < imported.length; first += BATCH) await api.call("/v1/import/catalog", { scopes: imported.slice(first, first + BATCH) });
  let begun = 0;
  const write = async () => {
    while (++begun < size.scopes) {
      const index = begun;
      await api.call("/v1/work/hand-off", {
        scope_id: tasks[index - 1],
        objective: `Move service ${index} to the new queue without losing a message`,
        state: ["The consumer is ported, and its tests pass", "The producer still writes to both queues"],
        next_action: "Replay yesterday's traffic against the new consumer",
        disposition: index < size.scopes - size.open ? "complete" : "continuable",
        author: PEOPLE[(index + 1) % PEOPLE.length],
        to: PEOPLE[index % PEOPLE.length],
      });
    }
  };
  await Promise.all(Array.from({ length: WRITERS }, write));

  let adapter = await api.authorize(project, "coding_session", "benchmark");
  for (let first = 0; first < size.events; first += BATCH) {
    const batch = Array.from({ length: Math.min(BATCH, size.events - first) }, (_, offset) => ({
      scope_id: tasks[(first + offset) % tasks.length], source: "coding_session", source_event_id: `session-${first + offset}`,
      time_basis: "source_reported", occurred_at: new Date(Date.now() - (first + offset) * 60_000).toISOString(), title: "A session",
    }));
    ({ adapter } = await api.scan(adapter, { events: batch }));
  }
}

/** Runs in the page. Usable is from the start of navigation until the frame with the list of work has been painted. */
function watchUsable() {
  localStorage.setItem("powercontext.name", '"reviewer"');
  window.usable = new Promise((resolve) => {
    new MutationObserver((_, observer) => {
      if (!document.querySelector(".work")) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    }).observe(document, { childList: true, subtree: true });
  });
}

/** In a new context, so that nothing is cached. */
async function openView(browser, { url }, view) {
  const page = await browser.newPage({ locale: "en-US", viewport: { width: 1360, height: 900 } });
  await page.addInitScript(watchUsable);
  await page.goto(`${url}/?view=${view}`);
  return { page, usable: await page.evaluate(() => window.usable) };
}

/** What measures the time that a view's idle refresh takes the server, by sending its requests again. */
async function idleRefresh(browser, server, view) {
  const { page } = await openView(browser, server, view);
  await page.waitForLoadState("networkidle");
  const { requests } = await measureRefresh(page);
  await page.close();
  return async () => {
    const start = performance.now();
    for (const { path, body } of requests) await server.api.call(path, body);
    return performance.now() - start;
  };
}

async function usable(browser, server, view) {
  const opened = await openView(browser, server, view);
  await opened.page.close();
  return opened.usable;
}

/** The stores take turns, so that a busy moment weighs on both. The first round warms up, and is not counted. */
async function inTurns(rounds, small, large) {
  const samples = [];
  for (let round = 0; round <= rounds; round++) samples.push([await small(), await large()]);
  const [few, many] = [0, 1].map((side) => Number(median(samples.slice(1).map((pair) => pair[side])).toFixed(2)));
  return { small: few, large: many };
}

const browser = await chromium.launch(launchOptions);
const servers = [];
try {
  for (const size of Object.values(STORES)) {
    const server = await serve();
    servers.push({ ...server, api: new Api(server.url) });
    await fill(servers.at(-1).api, size);
  }
  const views = {};
  for (const view of VIEWS) {
    const refreshes = [];
    for (const server of servers) refreshes.push(await idleRefresh(browser, server, view));
    views[view] = {
      usable_ms: await inTurns(LOADS, ...servers.map((server) => () => usable(browser, server, view))),
      idle_refresh_ms: await inTurns(REFRESHES, ...refreshes),
    };
  }
  console.log(JSON.stringify({ stores: STORES, views }));
} finally {
  await browser.close();
  await Promise.all(servers.map((server) => server.stop()));
}
