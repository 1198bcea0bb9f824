// Prints, as one JSON object, how long the overview takes to become usable at two sizes, and what an idle refresh costs.

import { chromium } from "@playwright/test";
import { Api } from "../tests/support/api.js";
import { launchOptions, measureRefresh } from "../tests/support/browser.js";
import { serve } from "../tests/support/server.js";

const SIZES = [10, 1000];
const LOADS = 9;
const DISPOSITIONS = ["continuable", "continuable", "blocked", "complete"];

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const round = (value, digits = 1) => Number(value.toFixed(digits));

/** Trees of ten. Every Scope but the roots has a Handoff, and a third of those a Receipt. */
async function fill(api, size) {
  for (let first = 0; first < size; first += 10) {
    const parent_scope_id = await api.scope(`Project ${first / 10}`);
    await Promise.all(Array.from({ length: 9 }, async (_, offset) => {
      const index = first + offset + 1;
      const id = await api.scope(`Task ${index}`, { parent_scope_id });
      await api.handoff(id, {
        objective: `Move service ${index} to the new queue without losing a message`,
        state: ["The consumer is ported, and its tests pass", "The producer still writes to both queues"],
        disposition: DISPOSITIONS[index % DISPOSITIONS.length],
        next: "Replay yesterday's traffic against the new consumer",
      });
      if (index % 3 === 0) await api.acknowledge(id, 1, "accepted", "codex");
    }));
  }
}

/** Runs in the page. Usable is from the start of navigation until the frame with the Scope table has been painted. */
function watchUsable() {
  window.usable = new Promise((resolve) => {
    new MutationObserver((_, observer) => {
      if (!document.querySelector(".tree tbody tr")) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    }).observe(document, { childList: true, subtree: true });
  });
}

/** Runs in the page: for each letter of a search, the time until its result has been painted. */
async function typeSearch() {
  const input = document.getElementById("search");
  const times = [];
  for (const letter of "task 7") {
    const start = performance.now();
    input.value += letter;
    input.dispatchEvent(new Event("input"));
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - start);
  }
  return times;
}

/** In a new context, so that nothing is cached. */
async function open(browser, { url, size }) {
  const page = await browser.newPage({ locale: "en-US", viewport: { width: 1360, height: 900 } });
  await page.addInitScript(watchUsable);
  await page.goto(url);
  const usable = await page.evaluate(() => window.usable);
  await page.getByText(`${size.toLocaleString("en")} of ${size.toLocaleString("en")} Scopes`).waitFor();
  return { page, usable };
}

const browser = await chromium.launch(launchOptions);
const servers = [];
try {
  for (const size of SIZES) {
    servers.push({ ...(await serve()), size, times: [] });
    await fill(new Api(servers.at(-1).url), size);
  }
  // The sizes take turns, so that a busy moment weighs on both. The first round warms up, and is not counted.
  for (let load = 0; load <= LOADS; load++) {
    for (const server of servers) {
      const { page, usable } = await open(browser, server);
      if (load > 0) server.times.push(usable);
      await page.close();
    }
  }
  const { page } = await open(browser, servers.at(-1));
  await page.waitForLoadState("networkidle");
  const refresh = await measureRefresh(page);
  const keystrokes = await page.evaluate(typeSearch);
  const [small, large] = servers.map(({ times }) => median(times));
  console.log(JSON.stringify({
    loads: LOADS,
    usable_ms: { [SIZES[0]]: round(small), [SIZES[1]]: round(large) },
    usable_ratio: round(large / small, 2),
    search_keystroke_ms: round(median(keystrokes)),
    unchanged_refresh: refresh,
  }));
} finally {
  await browser.close();
  await Promise.all(servers.map((server) => server.stop()));
}
