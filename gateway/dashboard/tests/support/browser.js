import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = ["chromium", "chromium-browser"].flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error("Chromium is not on PATH. Install it, or give its path in CHROMIUM.");
  return found;
}

export const launchOptions = { executablePath: process.env.CHROMIUM || findChromium(), args: ["--disable-gpu", "--disable-quic"] };

/** Waits for the page's next background refresh, and says what it moved and what it redrew. */
export async function measureRefresh(page, trigger = async () => {}) {
  await page.evaluate(() => {
    window.mutations = 0;
    new MutationObserver((records) => (window.mutations += records.length))
      .observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  });
  const requests = [];
  page.on("request", (request) => requests.push(request));
  const [response] = await Promise.all([page.waitForResponse("**/v1/handoff-reports/get"), trigger()]);
  const headers = await response.headersArray();
  const request = response.request();
  const size = (lines) => lines.reduce((sum, { name, value }) => sum + Buffer.byteLength(`${name}: ${value}\r\n`), 0);
  const body = response.status() === 204 ? 0 : (await response.body()).length;
  // Two frames, by which time anything that the reply caused is drawn.
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const bytes = {
    request_header_bytes: `POST ${new URL(request.url()).pathname} HTTP/1.1\r\n\r\n`.length + size(await request.headersArray()),
    request_body_bytes: request.postDataBuffer().length,
    response_bytes: `HTTP/1.1 ${response.status()} ${response.statusText()}\r\n\r\n`.length + size(headers) + body,
  };
  return {
    status: response.status(),
    requests: requests.length,
    ...bytes,
    total_bytes: Object.values(bytes).reduce((sum, part) => sum + part),
    dom_mutations: await page.evaluate(() => window.mutations),
  };
}
