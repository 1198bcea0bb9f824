import { test as base, expect } from "@playwright/test";
import { Api } from "./api.js";
import { serve } from "./server.js";

export { expect };

export const REPORT = "**/v1/handoff-reports/get";

/** Each test has a server of its own, and fails on any script error, missing word or breach of the page's policy. */
export const test = base.extend({
  token: [undefined, { option: true }],
  server: async ({ token }, use) => {
    const server = await serve([], token ? { POWERCONTEXT_TOKEN: token } : {});
    await use(server);
    await server.stop();
  },
  baseURL: ({ server }, use) => use(server.url),
  api: ({ server, token }, use) => use(new Api(server.url, token)),
  page: async ({ page }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    // The browser logs each refused request, and tests cause those on purpose.
    page.on("console", (message) => message.type() === "error" && !message.text().startsWith("Failed to load resource") && faults.push(message.text()));
    // The refresh timer fires only when a test says so.
    await page.addInitScript(() => {
      window.intervals = [];
      window.setInterval = (run, delay) => window.intervals.push({ run, delay });
    });
    await use(page);
    expect(faults).toEqual([]);
  },
});

/** Lets five seconds pass for the page's timers. */
export async function tick(page) {
  await expect(page.locator('[aria-busy="true"]')).toHaveCount(0);
  await page.evaluate(() => window.intervals.filter(({ delay }) => delay === 5000).forEach(({ run }) => run()));
}

export const region = (page, name) => page.getByRole("region", { name, exact: true });
export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const field = (within, name) => within.getByRole("textbox", { name, exact: true });
export const link = (within, name) => within.getByRole("link", { name, exact: true });

export async function openScope(page, id) {
  await page.goto(`/?view=scope&scope=${id}`);
  await expect(region(page, "Hand off")).toBeVisible();
}

export async function pick(page, group, title) {
  await page.locator(".picker").click();
  await page.getByRole("group", { name: group }).getByRole("option", { name: new RegExp(`^${title}`) }).click();
}

export async function confirmChecks(page) {
  for (const name of ["Workspace", "Capability", "Authorization"]) {
    await page.getByRole("radiogroup", { name }).getByRole("radio", { name: "Confirmed" }).check();
  }
}

/** Holds back the replies to the requests that match, until `release`. */
export async function hold(page, url, matches = () => true) {
  let arrive, release;
  const arrived = new Promise((resolve) => (arrive = resolve));
  const released = new Promise((resolve) => (release = resolve));
  const deliveries = [];
  await page.route(url, async (route) => {
    if (!matches(route.request())) return route.fallback();
    const response = await route.fetch();
    deliveries.push(released.then(() => route.fulfill({ response })));
    arrive();
  });
  return {
    arrived,
    async release() {
      release();
      await Promise.all(deliveries);
      // A later round trip, so that the page has had the held replies.
      await page.evaluate(() => fetch("/health/live").then((response) => response.text()));
    },
  };
}
