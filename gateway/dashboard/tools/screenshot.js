// Writes the README's picture of the dashboard, from the project that `powercontext demo` serves.

import { fileURLToPath } from "node:url";
import { chromium } from "@playwright/test";
import { launchOptions } from "../tests/support/browser.js";
import { start } from "../tests/support/server.js";

const demo = await start(["demo"]);
try {
  const browser = await chromium.launch(launchOptions);
  const page = await browser.newPage({ locale: "en-US", colorScheme: "light", viewport: { width: 1360, height: 680 } });
  await page.goto(`${demo.url}/?view=overview`);
  await page.locator(".work").first().waitFor();
  await page.screenshot({ path: fileURLToPath(new URL("../../../docs/images/dashboard.png", import.meta.url)) });
  await browser.close();
} finally {
  await demo.stop();
}
