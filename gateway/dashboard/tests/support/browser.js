import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The first of these programs that is on PATH. Without one, launching says that the first is missing. */
function find(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync) ?? names[0];
}

/** The headless shell is the same engine without a window for each context, and runs the tests in under half the time. */
export const launchOptions = {
  executablePath: process.env.CHROMIUM || find("chromium-headless-shell", "chromium", "chromium-browser"),
  args: ["--disable-gpu", "--disable-quic"],
};

/** The system's own Firefox, over WebDriver BiDi. Playwright is held at 1.63: 1.65 and 1.66 send a command that Firefox 153 lacks. */
export const firefox = {
  browserName: "firefox",
  channel: "moz-firefox",
  launchOptions: { executablePath: process.env.FIREFOX || find("firefox-esr", "firefox") },
};

/** Waits for the page's next background refresh, and says what it asked for and what it redrew. */
export async function measureRefresh(page, trigger = async () => {}) {
  await page.evaluate(() => {
    window.mutations = 0;
    new MutationObserver((records) => (window.mutations += records.length))
      .observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  });
  const requests = [];
  const collect = (request) => requests.push(request);
  page.on("request", collect);
  await Promise.all([page.waitForResponse("**/v1/**"), trigger()]);
  const replies = await Promise.all(requests.map((request) => request.response()));
  const sizes = await Promise.all(replies.map(async (reply) => (reply.status() === 204 ? 0 : (await reply.body()).length)));
  // Two frames, by which time anything that the replies caused is drawn.
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  page.off("request", collect);
  return {
    requests: requests.map((request) => ({ path: new URL(request.url()).pathname, body: request.postDataJSON() })),
    largest_reply_bytes: Math.max(...sizes),
    dom_mutations: await page.evaluate(() => window.mutations),
  };
}
