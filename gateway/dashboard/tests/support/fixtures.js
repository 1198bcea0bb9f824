import { readFile } from "node:fs/promises";
import { test as base, expect } from "@playwright/test";
import { Api } from "./api.js";
import { onOceanBase, serve, serveSplit } from "./server.js";

export { expect };

export const REPORT = "**/v1/handoff-reports/get";
export const RESUME = "**/v1/work/resume";
export const LIST = "**/v1/work/list";

/** Collects each script error, missing word and breach of the page's policy, and stops the page's refresh timer. */
async function observe(page, faults) {
  page.on("pageerror", (error) => faults.push(error.stack));
  // The browser logs each refused request, and tests cause those on purpose.
  page.on("console", (message) => message.type() === "error" && !message.text().startsWith("Failed to load resource") && faults.push(message.text()));
  await page.addInitScript(() => {
    window.intervals = [];
    window.setInterval = (run, delay) => window.intervals.push({ run, delay });
    const { fetch, setTimeout } = window;
    window.unanswered = 0;
    window.fetch = async (...request) => {
      window.unanswered += 1;
      try {
        const response = await fetch(...request);
        await response.clone().arrayBuffer();
        return response;
      } finally {
        window.unanswered -= 1;
      }
    };
    // An offer to undo lasts 20 seconds, which a busy machine could take to reach it.
    window.setTimeout = (run, delay, ...rest) => (delay === 20_000 ? 0 : setTimeout(run, delay, ...rest));
  });
}

/** A browser in which this name was given before. */
const named = (origin, name) => ({ cookies: [], origins: [{ origin, localStorage: [{ name: "powercontext.name", value: JSON.stringify(name) }] }] });

/** Each test has a server of its own, and fails on any fault of a page. */
export const test = base.extend({
  token: [undefined, { option: true }],
  /** The name that the user of `page` has given, or null. */
  user: ["reviewer", { option: true }],
  split: [onOceanBase, { option: true }],
  server: async ({ token, split }, use) => {
    const variables = token ? { POWERCONTEXT_TOKEN: token } : {};
    const server = await (split ? serveSplit(variables) : serve([], variables));
    await use(server);
    await server.stop();
  },
  baseURL: ({ server }, use) => use(server.url),
  storageState: ({ server, user }, use) => use(user ? named(server.url, user) : undefined),
  api: ({ server, token }, use) => use(new Api(server.url, token)),
  page: async ({ page }, use) => {
    const faults = [];
    await observe(page, faults);
    await use(page);
    expect(faults).toEqual([]);
  },
  /** Adds a user, and opens a browser in which they are signed in with their personal token. */
  person: async ({ browser, server, api }, use) => {
    const [faults, contexts] = [[], []];
    await use(async (name, grants) => {
      const { token } = await api.call("/v1/access/users/add", { name });
      for (const [scope_id, role] of Object.entries(grants)) await api.call("/v1/access/grants/add", { name, scope_id, role: `scope.${role}` });
      contexts.push(await browser.newContext({ storageState: undefined }));
      const page = await contexts.at(-1).newPage();
      await observe(page, faults);
      await page.goto(server.url);
      await signIn(page, token);
      await expect(page.locator(".settings")).toContainText(name);
      return page;
    });
    await Promise.all(contexts.map((context) => context.close()));
    expect(faults).toEqual([]);
  },
});

export async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await button(page, "Sign in").click();
}

/** Waits until nothing more arrives. What one reply draws may ask for more, so no request may be open for some frames. */
export function untilLoaded(page) {
  return page.evaluate(async () => {
    for (let quiet = 0; quiet < 5; quiet = window.unanswered ? 0 : quiet + 1) await new Promise(requestAnimationFrame);
  });
}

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

/** Types a title into the palette, and takes its first choice that says `which`. */
export async function pick(page, title, which = "") {
  await page.locator(".picker").click();
  await page.keyboard.type(title);
  await expect(page.getByRole("listbox")).toHaveAttribute("aria-busy", "false");
  await page.getByRole("listbox").getByRole("option", { name: new RegExp(`^${title}.*${which}`) }).first().click();
}

/** The titles in a list of work. */
export const titles = (page, name) => region(page, name).locator(".branch .name");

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
  let holding = true;
  async function deliver(route) {
    const response = await route.fetch();
    arrive();
    await released;
    await route.fulfill({ response });
  }
  await page.route(url, async (route) => {
    // Nothing waits for a request after the release, so its delivery could outlive the test.
    if (!holding || !matches(route.request())) return route.fallback();
    deliveries.push(deliver(route));
  });
  return {
    arrived,
    async release() {
      holding = false;
      release();
      await Promise.all(deliveries);
      // A later round trip, so that the page has had the held replies.
      await page.evaluate(() => fetch("/health/live").then((response) => response.text()));
    },
  };
}

/** Downloads the report on screen, as a file that an input can take. */
export async function exported(page, label) {
  await page.getByText("Export", { exact: true }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), button(page.locator(".sheet"), label).click()]);
  return { name: download.suggestedFilename(), mimeType: "text/plain", buffer: await readFile(await download.path()) };
}
