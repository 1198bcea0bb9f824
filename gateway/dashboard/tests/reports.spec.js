import { button, expect, exported, link, pick, region, test, tick } from "./support/fixtures.js";
import { project } from "./support/project.js";

test("the chart counts activity by source and by day of the report's zone, beside the previous period", async ({ page, api }) => {
  const id = await api.scope("Checkout");
  await api.profile(id, { timezone: "Asia/Shanghai" });
  for (const [source, occurred_at] of [
    ["coding_session", "2026-03-02T15:59:00Z"], ["coding_session", "2026-03-02T16:00:00Z"],
    ["other", "2026-03-03T01:00:00Z"], ["other", "2026-02-25T01:00:00Z"],
  ]) await api.activity(id, { source, occurred_at, title: "Work" });
  await page.goto("/?view=periodic&from=2026-03-04");
  await expect(page.getByRole("heading", { name: "Mar 2, 2026 – Mar 8, 2026" })).toBeVisible();
  const days = region(page, "Activity by day").getByRole("img");
  await expect(days).toHaveCount(7);
  await expect(days.nth(0)).toHaveAccessibleName("Mon, Mar 2, Coding sessions: 1");
  await expect(days.nth(1)).toHaveAccessibleName("Tue, Mar 3, Coding sessions: 1, Other events: 1");
  await expect(page.locator(".tile", { hasText: "Activity events" })).toHaveText("Activity events3+2Previous period: 1");

  await button(page, "Previous period").click();
  await expect(days.nth(2)).toHaveAccessibleName("Wed, Feb 25, Other events: 1");
  await page.getByRole("radio", { name: "Month" }).check();
  await expect(days).toHaveCount(28);
  await page.getByRole("radio", { name: "Custom" }).check();
  await page.getByLabel("Last day").fill("2026-03-02");
  await expect(days).toHaveCount(30);
  await expect(days.last()).toHaveAccessibleName("Mon, Mar 2, Coding sessions: 1");

  await page.getByLabel("Last day").fill("2026-01-01");
  await expect(page.getByRole("alert")).toContainText("This view cannot be shown");
  await expect(page.getByLabel("Last day")).toBeVisible();
});

test("a period takes the project's zone, also after a refused period and after all Scopes", async ({ page, api }) => {
  await api.profile(await api.scope("Checkout"), { timezone: "Asia/Shanghai" });
  await api.profile(await api.scope("Docs"), { timezone: "Europe/Berlin" });
  await page.goto("/?view=periodic&period=custom&from=2026-03-01&to=2026-03-07");
  const chart = region(page, "Activity by day").getByRole("img");
  await expect(chart).toHaveCount(7);
  await expect(page.getByLabel("Time zone")).toHaveValue("UTC");
  await pick(page, "Checkout");
  await expect(page.getByLabel("Time zone")).toHaveValue("Asia/Shanghai");
  await page.getByLabel("First day").fill("2026-04-01");
  await expect(page.getByRole("alert")).toContainText("Choose a period");
  await page.getByLabel("Last day").fill("2026-04-03");
  await expect(chart).toHaveCount(3);
  await expect(page.getByLabel("Time zone")).toHaveValue("Asia/Shanghai");
});

test("a running period marks observed Handoffs, shows before and after, and says that it is incomplete", async ({ page, api }) => {
  await project(api);
  const day = (offset) => new Date(Date.now() + offset * 86_400_000).toISOString().slice(0, 10);
  await page.goto(`/?view=periodic&period=custom&from=${day(-2)}&to=${day(1)}`);
  await expect(page.getByText("This period has not ended")).toBeVisible();
  await expect(page.getByRole("img", { name: /Handoffs observed: \d/ }).first()).toBeVisible();
  await expect(page.locator(".tile").first()).toContainText("Handoffs sent6");
  const change = region(page, "Before and after").getByRole("listitem").filter({ hasText: "Refunds" });
  await expect(change).toContainText(/No Handoff.*→Revision 2/);
  await expect(change).toContainText(/Work Contract.*Receipt.*codex/);
  await expect(change.getByRole("insertion")).toContainText(["Refund part of an order"]);
  await expect(region(page, "Coverage")).toContainText(/Coding sessions\s*not enabled/);
});

test("Markdown is shown and downloaded for the report on screen, in the page's locale", async ({ page, api }) => {
  const { tax } = await project(api);
  await page.goto("/?view=report&status=blocked");
  const digest = await region(page, "Coverage").getByText(/^sha256:/).textContent();
  await api.handoff(tax, { objective: "Sent after the page was loaded", disposition: "blocked" });
  const file = await exported(page, "Download Markdown");
  expect(file.name).toMatch(/\.md$/);
  const markdown = String(file.buffer);
  expect(markdown).toContain(digest);
  expect(markdown).toContain("Charge the right VAT");
  expect(markdown).not.toContain("Sent after");

  await page.getByText("Export", { exact: true }).click();
  await link(page, "View as Markdown").click();
  await expect(page.locator("pre")).toContainText("## Blockers");
  await page.getByLabel("Language").selectOption("zh-CN");
  await expect(page.locator("pre")).toContainText("## 阻塞事项");
  await expect(page.locator("pre")).toContainText(digest);
});

test("the brief shows and copies what the server writes, and prints without the page around it", async ({ page, api, context }) => {
  const { root, tax } = await project(api);
  await api.handoff(tax, { disposition: "blocked", state: ["Waiting for rates_2027 from `finance` at https://example.test/[a]"] });
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.goto(`/?view=brief&root=${root}`);
  const brief = page.getByRole("article");
  await expect(brief.getByRole("listitem")).toContainText([/Search.*Which database is meant/, "Waiting for rates_2027 from `finance` at https://example.test/[a]"]);

  await button(page, "Copy").click();
  await expect(page.getByText("Copied.")).toBeVisible();
  const request = { selection: { mode: "subtree", root_scope_id: root }, period: { preset: "week" }, detail: "brief", format: "markdown", locale: "en" };
  const written = await fetch(`${api.url}/v1/handoff-reports/get`, { method: "POST", headers: api.headers, body: JSON.stringify(request) });
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(await written.text());

  await page.emulateMedia({ media: "print" });
  expect((await page.locator("body").innerText()).trim()).toBe((await brief.innerText()).trim());
});

test("checkouts show their last scan, and a period shows what they shipped", async ({ page, api }) => {
  const { root, refunds } = await project(api);
  const now = new Date().toISOString();
  const commit = { sha: "ab".repeat(20), author: "codex", subject: "Round half to even", authored_at: now, committed_at: now, shipped_order: 1 };
  await api.scan(await api.authorize(root, "git", "laptop"), { commits: [commit], bound_scope_ids: [refunds] });
  await api.scan(await api.authorize(root, "git", "runner"), { error: "The repository is gone" });
  await page.goto("/?view=checkouts");
  await link(page, "Checkout").click();
  await expect(region(page, "Checkout").getByRole("listitem")).toHaveText([
    /laptop.*enabled.*Last scan\s*just now.*Working on\s*Refunds/,
    /runner.*the last scan failed.*Never.*The repository is gone/,
  ]);
  await link(page, "Periodic report").click();
  await expect(region(page, "Shipped commits")).toContainText("Round half to even");
});

test("two exports are compared field by field", async ({ page, api }) => {
  const { tax } = await project(api);
  await page.goto("/?view=report");
  const earlier = await exported(page, "Download JSON");
  await api.handoff(tax, { objective: "Charge the right sales tax", disposition: "complete" });
  await api.scope("Vouchers");
  await button(page, "Refresh").click();
  await expect(page.locator(".tile").first()).toHaveText("Blocked0");
  const later = await exported(page, "Download JSON");

  await link(page, "Compare").click();
  await page.getByLabel("Earlier export").setInputFiles({ ...earlier, buffer: Buffer.from("null") });
  await expect(page.getByRole("alert")).toHaveText("This file is not a report exported as JSON.");
  await page.getByLabel("Earlier export").setInputFiles(earlier);
  await page.getByLabel("Later export").setInputFiles(later);
  const changes = region(page, "Before and after");
  await expect(changes.getByRole("listitem")).toHaveCount(2);
  await expect(changes.getByRole("listitem").filter({ hasText: "Tax rules" })).toHaveText(/Blocked→Complete/);
  await expect(changes.getByRole("listitem").filter({ hasText: "Vouchers" })).toHaveText("VouchersAdded");
  await expect(changes.locator("mark")).toHaveText(["VAT", "sales tax"]);
  await expect(page.locator(".tile").first()).toHaveText("Blocked1→0");
});

test("statistics show totals and rates, and no rate where there is nothing to count", async ({ page, api }) => {
  const { tax } = await project(api);
  const { totals } = await api.call("/v1/statistics", {});
  await page.goto("/?view=statistics");
  await expect(page.locator(".tile")).toContainText([
    `Sources${totals.sources}`, "Handoff revisions6", "Work records11",
    "Clarification33%1 of 3", "Evidence available100%6 of 6", "Result coverage14%1 of 7",
  ]);
  const weeks = region(page, "Work finished, by week").getByRole("img");
  await expect(weeks).toHaveCount(12);
  await expect(weeks.and(page.getByLabel(/: 1$/))).toHaveCount(1);
  await expect(region(page, "Wait for a receiver")).toContainText("over 2 Handoffs");
  await expect(region(page, "Wait for an Outcome").getByRole("listitem")).toHaveText([/^Wallet.*second/]);
  await api.call("/v1/memory/remember", { scope_id: tax, kind: "fact", text: "Rates change in January" });
  for (let ticks = 0; ticks < 6; ticks++) await tick(page);
  await expect(region(page, "Artifacts")).toContainText(/Memory\s*1/);
  await page.goto(`/?view=statistics&only=${tax}`);
  await expect(page.locator(".tile", { hasText: "Clarification" })).toContainText("None yet");
});
