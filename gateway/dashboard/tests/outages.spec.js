// What the pages say and do while the server, or a part of it, is down or hung.

import { button, confirmChecks, expect, field, hold, link, LIST, region, REPORT, test, tick, titles } from "./support/fixtures.js";
import { project } from "./support/project.js";

test.describe("with a process for each service", () => {
  test.use({ split: true });
  test("the inbox, the overview and the workbench work while the report services are down @main", async ({ page, api, server }) => {
    const { tax } = await project(api);
    await page.goto("/?view=report");
    await expect(region(page, "Scopes")).toBeVisible();
    await Promise.all(["report-assembler", "handoff-read", "activity-ingest"].map((name) => server.services[name].stop()));
    await tick(page);
    await expect(page.getByRole("alert")).toContainText("This may be out of date");
    await page.reload();
    await expect(page.getByRole("heading", { name: "Reports are unavailable" })).toBeVisible();

    await link(page, "Overview").click();
    await expect(titles(page, "Open work")).toHaveCount(4);
    await link(page, "Inbox").click();
    await link(page, "Tax rules").click();
    await expect(region(page, "Activity since the Handoff").or(region(page, "Activity"))).toContainText("The rest of this page works without them");
    await confirmChecks(page);
    await button(page, "Accept").click();
    await expect(page.locator(".heading")).toContainText("With reviewer");
    await field(page, "Objective").fill("Sent during the outage");
    await button(page, "Send Handoff").click();
    await expect(region(page, "Changes").getByRole("insertion")).toContainText("Sent during the outage");
    await button(page, "Close the work").click();
    await button(page, "Close as done").click();
    await expect(page.locator(".heading")).toContainText("Done");
    expect((await api.resume(tax)).standing).toBe("done");
  });
});

test("a page recovers by itself once the server answers again", async ({ page, api }) => {
  await project(api);
  await page.route(LIST, (route) => route.abort(), { times: 1 });
  await page.goto("/?view=overview");
  await expect(page.getByRole("alert")).toContainText("The server cannot be reached");
  await tick(page);
  await expect(titles(page, "Open work")).toHaveCount(4);
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a hung server is reported, and no filter is shown over data that it did not filter", async ({ page, api }) => {
  await project(api);
  await page.goto("/?view=report");
  await expect(page.locator(".freshness")).toHaveText("Live");
  const reply = await hold(page, REPORT);
  await tick(page);
  await expect(page.getByRole("alert")).toContainText("The server is not answering");
  await expect(page.locator(".freshness")).toHaveText("Not up to date");

  await page.getByRole("button", { name: /^Blocked/ }).click();
  await expect(region(page, "Scopes")).toBeHidden();
  await expect(button(page, "Remove Status: Blocked")).toBeVisible();
  await reply.release();
  await expect(titles(page, "Scopes")).toHaveText(["Tax rules"]);
  await expect(page.locator(".freshness")).toHaveText("Live");
});

test("a comparison that failed is tried again", async ({ page, api }) => {
  await project(api);
  const exported = await api.call("/v1/handoff-reports/get", { format: "json", download: true });
  await page.route("**/v1/handoff-reports/compare", (route) => route.abort(), { times: 1 });
  await page.goto("/?view=compare");
  for (const side of ["Earlier export", "Later export"]) {
    await page.getByLabel(side).setInputFiles({ name: "report.json", mimeType: "application/json", buffer: Buffer.from(JSON.stringify(exported)) });
  }
  await expect(page.getByRole("alert")).toContainText("The server cannot be reached");
  await tick(page);
  await expect(region(page, "Before and after")).toContainText("Nothing changed");
});
