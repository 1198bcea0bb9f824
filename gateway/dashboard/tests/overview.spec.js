import { measureRefresh } from "./support/browser.js";
import { button, expect, field, link, pick, region, test, tick } from "./support/fixtures.js";
import { project } from "./support/project.js";

const titles = (page) => region(page, "Scopes").getByRole("link");

test("the overview counts statuses, puts blockers first, and says who waits on whom", async ({ page, api }) => {
  await project(api);
  await page.goto("/handoff-reports");
  await expect(page.locator(".tile")).toHaveText(["Blocked1", "Continuable2", "No Handoff3", "Complete1"]);
  await expect(region(page, "Blockers").getByRole("listitem")).toHaveText([/Tax rules.*Get the rate table from finance/]);
  await expect(region(page, "Waiting").getByRole("listitem")).toHaveText([
    /Search.*claude-code is waiting for the sender.*Which database is meant\?/,
    /Tax rules.*Awaiting receipt/,
    /Refunds.*Awaiting outcome.*codex took over revision 2/,
  ]);
  await expect(titles(page)).toHaveText(["Checkout", "Tax rules", "Refunds", "Search", "Emails", "Wallet", "Team conventions"]);
  await expect(page.getByRole("row", { name: /Emails/ })).toContainText("1 published here");
  await expect(region(page, "Coverage")).toContainText(/Scopes without a Handoff\s*3/);
  await expect(region(page, "Coverage")).toContainText(/Git\s*not enabled/);
  await expect(region(page, "Coverage")).toContainText(/Unassigned events\s*1/);
  await button(page, "Scopes under Checkout").click();
  await expect(titles(page)).toHaveText(["Checkout", "Team conventions"]);
  await page.getByRole("row", { name: /Checkout/ }).getByText("No Handoff").click();
  await expect(region(page, "Unassigned activity")).toContainText("Bumped dependencies");
});

test("search and filters say how many of the total they show, and are in the URL", async ({ page, api }) => {
  await project(api);
  await api.profile(await api.scope("Old shop"), { catalog_state: "archived" });
  await page.goto("/");
  const expectOnly = async (title) => {
    await expect(titles(page)).toHaveText([title]);
    await expect(region(page, "Scopes")).toContainText("1 of 7 Scopes");
  };
  await page.getByRole("searchbox").fill("RATE finance");
  await expectOnly("Tax rules");
  await page.getByRole("searchbox").clear();

  await page.getByText("Filter", { exact: true }).click();
  await field(page, "External reference").fill("branch:feature/refunds");
  await page.keyboard.press("Enter");
  await expectOnly("Refunds");
  await page.reload();
  await expectOnly("Refunds");
  await page.getByRole("button", { name: /^Remove External reference/ }).click();

  await page.getByRole("button", { name: /^Complete/ }).click();
  await expectOnly("Wallet");
  await button(page, "Remove Status: Complete").click();

  await page.getByText("Filter", { exact: true }).click();
  await page.getByRole("checkbox", { name: "Bug" }).check();
  await expectOnly("Tax rules");
  await page.getByRole("checkbox", { name: "Bug" }).uncheck();
  await page.getByRole("checkbox", { name: "Include archived" }).check();
  await expect(titles(page)).toContainText(["Old shop"]);
  await expect(region(page, "Coverage")).toContainText("Unassigned events");
  await page.getByRole("checkbox", { name: "Git commits" }).check();
  await expect(region(page, "Coverage")).not.toContainText("Unassigned events");
});

test("the picker selects what the resolver does, for reports and statistics alike", async ({ page, api }) => {
  const { root, tax } = await project(api);
  await page.goto("/");
  for (const [group, title, selection] of [
    ["A top-level Scope", "Checkout", { mode: "subtree", root_scope_id: root }],
    ["One Scope", "Tax rules", { mode: "exact", scope_ids: [tax] }],
    ["All Scopes", "All Scopes", { mode: "all" }],
  ]) {
    const { items } = await api.call("/v1/scopes/selection/resolve", { selection });
    await pick(page, group, title);
    for (const [view, table] of [["Statistics", "By Scope"], ["Overview", "Scopes"]]) {
      await link(page, view).click();
      await expect.poll(async () => (await region(page, table).getByRole("link").allTextContents()).sort())
        .toEqual(items.map((scope) => scope.title).sort());
    }
  }
});

test("a saved root comes back, and falls back to all once it has gone", async ({ page, api }) => {
  const { root, conventions } = await project(api);
  await page.goto("/");
  await pick(page, "A top-level Scope", "Checkout");
  await page.goto("/");
  await expect(region(page, "Scopes")).toContainText("6 of 6 Scopes");

  const moved = { expected_version: 1, title: "Checkout", summary: "Moved", parent_scope_id: conventions };
  await api.call(`/v1/scopes/${root}`, moved, "PUT");
  for (const url of ["/", "/?root=scp_missing"]) {
    await page.goto(url);
    await expect(page.getByText("That selection is no longer there")).toBeVisible();
    await expect(region(page, "Scopes")).toContainText("7 of 7 Scopes");
    await expect(page).not.toHaveURL(/root=/);
  }
});

test("a refresh that finds nothing new transfers under 1 kB and redraws nothing", async ({ page, api }) => {
  const { refunds } = await project(api);
  for (const query of ["view=overview", `view=scope&scope=${refunds}`, "view=periodic", "view=statistics"]) {
    await page.goto(`/?${query}`, { waitUntil: "networkidle" });
    const refresh = await measureRefresh(page, () => tick(page));
    expect(refresh, query).toMatchObject({ status: 204, requests: 1, dom_mutations: 0 });
    expect(refresh.request_body_bytes + refresh.response_bytes, query).toBeLessThan(1000);
  }
});

test("a refresh keeps the focus, the caret and the scroll position, and waits while the page is hidden", async ({ page, api }) => {
  const ids = [];
  for (let index = 0; index < 45; index++) ids.push(await api.scope(`Task ${String(index).padStart(2, "0")}`));
  await page.goto("/");
  await expect(titles(page)).toHaveCount(40);
  await button(page, "Show 5 more").click();
  await link(page, "Task 30").focus();
  const top = async () => (await link(page, "Task 30").boundingBox()).y;
  const before = await top();

  // It moves from below the focused row to the top of the table.
  await api.handoff(ids[44]);
  const setVisibility = (value) => page.evaluate((state) => {
    Object.defineProperty(document, "visibilityState", { value: state, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, value);
  await setVisibility("hidden");
  const requests = [];
  page.on("request", (request) => requests.push(request));
  await tick(page);
  await page.evaluate(() => fetch("/health/live").then((response) => response.text()));
  expect(requests).toHaveLength(1);
  await setVisibility("visible");
  await expect(titles(page).first()).toHaveText("Task 44");
  await expect(titles(page)).toHaveCount(45);
  await expect(link(page, "Task 30")).toBeFocused();
  expect(Math.abs((await top()) - before)).toBeLessThan(2);

  // The focused row itself moves.
  await api.handoff(ids[30], { disposition: "blocked" });
  await tick(page);
  await expect(titles(page).first()).toHaveText("Task 30");
  await expect(link(region(page, "Scopes"), "Task 30")).toBeFocused();

  await page.getByRole("searchbox").fill("Tsk");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowLeft");
  await api.handoff(ids[1], { disposition: "blocked" });
  await tick(page);
  await expect(region(page, "Blockers")).toContainText("Task 01");
  await page.keyboard.type("a");
  await expect(page.getByRole("searchbox")).toHaveValue("Task");
});

test("the keyboard alone reaches a Scope and sends its Handoff", async ({ page, api }) => {
  const { root, emails } = await project(api);
  await page.goto("/");
  await expect(titles(page)).toHaveCount(7);
  await page.keyboard.press("Control+k");
  await page.keyboard.type("check");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(new RegExp(`root=${root}`));
  await expect(titles(page)).toHaveCount(6);
  await page.keyboard.press("/");
  await page.keyboard.type("Emails");
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await expect(region(page, "Hand off")).toBeVisible();
  await expect(async () => {
    await page.keyboard.press("Tab");
    await expect(field(page, "Objective")).toBeFocused({ timeout: 50 });
  }).toPass({ intervals: [0], timeout: 15_000 });
  await page.keyboard.type("Send receipts");
  for (const key of ["Tab", "ArrowRight", "Tab"]) await page.keyboard.press(key);
  await page.keyboard.type("No mail server");
  await page.keyboard.press("Control+Enter");
  await expect(page.getByText("Sent as revision 1.")).toBeVisible();
  expect((await api.latest(emails)).content).toMatchObject({ objective: "Send receipts", disposition: "blocked" });
  await page.goBack();
  await expect(page.getByRole("searchbox")).toHaveValue("Emails");
});
