// On generated work, each page's counts are those of the API and of the page's own export.

import { button, expect, exported, link, region, test, titles } from "./support/fixtures.js";

const STANDINGS = ["question", "declined", "blocked", "in_review", "ready", "in_progress", "not_started"];
const STATUSES = ["blocked", "continuable", "no_handoff", "complete"];
const PEOPLE = ["reviewer", "codex", "claude-code"];

/** A seeded choice among some items. */
function chooser(seed) {
  return (items) => items[(seed = (seed * 48_271) % 2_147_483_647) % items.length];
}

/** Sixty Scopes at all depths of two projects, each taken some random steps along the loop, and a few archived. */
async function generate(api) {
  const choose = chooser(2027);
  const ids = [await api.scope("Shop"), await api.scope("Site")];
  for (let index = 0; index < 60; index++) {
    const id = await api.scope(`Task ${index}`, { parent_scope_id: choose(ids.slice(0, 8)) });
    ids.push(id);
    const [sender, receiver] = [choose(PEOPLE), choose(PEOPLE)];
    const send = (disposition) => api.handoff(id, { author: sender, to: choose([...PEOPLE, null]), disposition });
    const steps = {
      contract: () => api.contract(id, { objective: "Do it" }, sender),
      send: () => send("continuable"),
      block: () => send("blocked"),
      ask: () => api.acknowledge(id, 1, "needs_clarification", receiver, "Why?"),
      decline: () => api.acknowledge(id, 1, "declined", receiver, "No time"),
      accept: () => api.acknowledge(id, 1, "accepted", receiver),
      report: () => api.outcome(id, receiver, "Tried"),
      close: () => api.close(id, sender),
    };
    const story = choose(["", "contract", "send", "block", "send ask", "send decline", "send accept", "send accept report", "send accept report close", "send ask send"]);
    for (const step of story.split(" ").filter(Boolean)) await steps[step]();
    if (choose([true, false])) await api.activity(id, { title: "A session" });
    if (index % 17 === 5) await api.profile(id, { catalog_state: "archived" });
  }
  return ids;
}

const figures = async (locator) => (await locator.allTextContents()).map((text) => parseInt(text, 10));
const tiles = (page) => figures(page.locator(".tile > strong"));
const tally = (items, field, values) => values.map((value) => items.filter((item) => item[field] === value).length);
const exportedReport = async (page) => JSON.parse((await exported(page, "Download JSON")).buffer);

test("every count equals the API's and the export's", async ({ page, api }) => {
  const ids = await generate(api);
  for (const [query, request] of [
    ["", {}],
    [`root=${ids[2]}`, { selection: { mode: "subtree", root_scope_id: ids[2] } }],
    ["person=codex&archived=1", { waiting_on: "codex", include_archived: true }],
  ]) {
    const { items } = await api.call("/v1/work/list", request);
    expect(items.length).toBeGreaterThan(3);
    const counts = tally(items, "standing", STANDINGS);
    await page.goto(`/?view=overview&${query}`);
    await expect.poll(() => tiles(page)).toEqual(counts);
    await expect(region(page, "Open work").locator(".count")).toHaveText(String(items.length));
    if (items.length > 40) await button(page, "Show more").click();
    await expect(titles(page, "Open work")).toHaveText(items.map(({ title }) => title));
    await page.getByRole("button", { name: /^Not started/ }).click();
    await expect(titles(page, "Open work")).toHaveCount(counts.at(-1));
    await page.getByRole("button", { name: /^Not started/ }).click();

    await link(page, "Current report").click();
    const report = await exportedReport(page);
    const tasks = report.scopes.filter(({ scope }) => scope.parent_scope_id);
    expect(tally(tasks, "standing", STANDINGS)).toEqual(counts);
    expect(await tiles(page)).toEqual(tally(report.scopes, "status", STATUSES));
    await expect(region(page, "Scopes")).toContainText(`${report.scopes.length} of ${report.coverage.total_included_scopes} Scopes`);
  }

  await page.goto("/?view=inbox");
  for (const [name, filter] of [["Waiting on you", "waiting_on"], ["Sent by you, and still open", "author"]]) {
    const { items } = await api.call("/v1/work/list", { [filter]: "reviewer" });
    await expect(region(page, name).locator(".count")).toHaveText(String(items.length));
    await expect(titles(page, name)).toHaveCount(items.length);
  }

  await link(page, "Periodic report").click();
  const { changes: { current_period: totals, completed }, scopes } = await exportedReport(page);
  expect(await tiles(page)).toEqual([totals.new_revision_count, totals.scopes_with_new_revisions, totals.activity_count, totals.shipped_count, completed.length]);
  const days = await region(page, "Activity by day").getByRole("img").evaluateAll((columns) => columns.map((column) => column.ariaLabel));
  const charted = days.reduce((sum, label) => sum + Number(/Coding sessions: (\d+)/.exec(label)?.[1] ?? 0), 0);
  expect(charted).toBe(totals.activity_count);
  expect(scopes.flatMap(({ activities }) => activities)).toHaveLength(charted);

  await link(page, "Statistics").click();
  const statistics = (await api.call("/v1/statistics", {})).totals;
  await expect(page.locator(".tile")).toContainText([`Sources${statistics.sources}`, `Handoff revisions${statistics.handoff_revisions}`]);
  const done = (await api.call("/v1/work/list", { standings: ["done"] })).items.length;
  await expect.poll(async () => (await figures(page.locator(".weeks .marks strong"))).reduce((sum, count) => sum + count, 0)).toBe(done);
});
