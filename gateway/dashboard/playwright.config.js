import { defineConfig } from "@playwright/test";
import { firefox, launchOptions } from "./tests/support/browser.js";
import { onOceanBase } from "./tests/support/server.js";

export default defineConfig({
  testDir: "tests",
  outputDir: "../../target/browser-tests",
  workers: 2,
  fullyParallel: true,
  forbidOnly: true,
  reporter: "list",
  timeout: 180_000,
  expect: { timeout: 30_000 },
  // How the pages look does not depend on the deployment, so that is tested once.
  projects: onOceanBase
    ? [{ name: "oceanbase", use: { launchOptions }, testIgnore: "pages.spec.js" }]
    : [{ name: "chromium", use: { launchOptions } }, { name: "firefox", use: firefox, grep: /@main/ }],
  use: { locale: "en-US", timezoneId: "UTC", viewport: { width: 1360, height: 900 }, actionTimeout: 30_000 },
});
