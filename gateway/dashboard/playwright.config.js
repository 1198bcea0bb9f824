import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/support/browser.js";

export default defineConfig({
  testDir: "tests",
  outputDir: "../../target/browser-tests",
  workers: 2,
  fullyParallel: true,
  forbidOnly: true,
  reporter: "list",
  timeout: 90_000,
  expect: { timeout: 15_000 },
  use: { launchOptions, locale: "en-US", timezoneId: "UTC", viewport: { width: 1360, height: 900 }, actionTimeout: 15_000 },
});
