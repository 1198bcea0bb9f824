// The inbox, the overview, the current report and the picker.

import { measureRefresh } from "./support/browser.js";
import { button, expect, field, link, pick, region, test, tick, titles, untilLoaded } from "./support/fixtures.js";
import { project } from "./support/project.js";

const options = (page) => page.getByRole("listbox").getByRole("option").filter({ hasNot: page.locator(".hit") });

test("the first page shows what waits on the user, and what they have sent", async ({ page, api }) => {
  await project(api);
  await page.goto("/");
  await expect(region(page, "Waiting on you").getByRole("listitem")).toHaveText([
    /Question.*Search.*Checkout.*Which database is meant\?.*Waits on reviewer/,
    /Blocked.*Tax rules.*The rate table is missing.*from sender/,
  ]);
  await expect(region(page, "Waiting on you")).not.toContainText("from reviewer");
  await expect(titles(page, "Sent by you, and still open")).toHaveText(["Search"]);

  await button(page, "reviewer").click();
  await field(page, "Your name").fill("Codex");
  await page.keyboard.press("Enter");
  await expect(titles(page, "Waiting on you")).toHaveText(["Refunds"]);
});

test("the overview lists open work by urgency, filters by standing and person, and folds finished work away", async ({ page, api }) => {
  await project(api);
  await page.goto("/?view=overview");
  await expect(page.locator(".tile")).toHaveText(["Question1", "Declined0", "Blocked1", "In review0", "Ready0", "In progress1", "Not started1"]);
  await expect(titles(page, "Open work")).toHaveText(["Search", "Tax rules", "Refunds", "Emails"]);
  await expect(region(page, "Open work").getByRole("listitem").nth(2)).toContainText(/With codex.*just now/);

  await page.getByRole("button", { name: /^Blocked/ }).click();
  await expect(titles(page, "Open work")).toHaveText(["Tax rules"]);
  await link(page, "Tax rules").click();
  await link(page.getByRole("main"), "Overview").click();
  await expect(titles(page, "Open work")).toHaveText(["Tax rules"]);
  await page.getByRole("button", { name: /^Blocked/ }).click();

  await page.getByLabel("Waiting on").selectOption("codex");
  await expect(titles(page, "Open work")).toHaveText(["Refunds"]);
  await page.getByLabel("Waiting on").selectOption("");
  await expect(page.getByRole("main")).not.toContainText("Wallet");
  await page.getByText("Finished work").click();
  await expect(region(page, "Finished work").getByRole("listitem")).toHaveText([/Done\s*Succeeded\s*Wallet/]);
});

test("the current report counts statuses, and shows each Scope under its parent, blockers first", async ({ page, api }) => {
  await project(api);
  await page.goto("/handoff-reports");
  await expect(page.locator(".tile")).toHaveText(["Blocked1", "Continuable2", "No Handoff3", "Complete1"]);
  await expect(titles(page, "Scopes")).toHaveText(["Checkout", "Tax rules", "Refunds", "Search", "Emails", "Wallet", "Team conventions"]);
  await expect(page.getByRole("row", { name: /Emails/ })).toContainText("1 published here");
  await expect(region(page, "Coverage")).toContainText(/Scopes without a Handoff\s*3/);
  await expect(region(page, "Coverage")).toContainText(/Git\s*not enabled/);
  await expect(region(page, "Coverage")).toContainText(/Unassigned events\s*1/);
  await button(page, "Scopes under Checkout").click();
  await expect(titles(page, "Scopes")).toHaveText(["Checkout", "Team conventions"]);
  await page.getByRole("row", { name: /Checkout/ }).getByText("No Handoff").click();
  await expect(region(page, "Unassigned activity")).toContainText("Bumped dependencies");
  await expect(region(page, "Activity")).not.toContainText("No activity was observed");
});

test("a report's search and filters say how many of the total they show, and go along to other views", async ({ page, api }) => {
  await project(api);
  await api.profile(await api.scope("Old shop"), { catalog_state: "archived" });
  await page.goto("/?view=report");
  const expectOnly = async (title) => {
    await expect(titles(page, "Scopes")).toHaveText([title]);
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
  await link(page, "Periodic report").click();
  await link(page, "Current report").click();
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
  await expect(titles(page, "Scopes")).toContainText(["Old shop"]);
  await expect(region(page, "Coverage")).toContainText("Unassigned events");
  await page.getByRole("checkbox", { name: "Git commits" }).check();
  await expect(region(page, "Coverage")).not.toContainText("Unassigned events");
});

test("the picker and the search put the best match first, find keys, and tell namesakes apart", async ({ page, api }) => {
  const [shop, site] = [await api.scope("Shop"), await api.scope("Site")];
  for (const title of ["Task 02", "A task of 120", "Task 120", "Task 12"]) await api.scope(title, { parent_scope_id: shop });
  await api.profile(await api.scope("Login", { parent_scope_id: shop }), { key: "AUTH-1" });
  await api.profile(await api.scope("Login", { parent_scope_id: site }), { catalog_state: "archived" });
  await page.goto("/?view=report");
  await page.getByRole("searchbox").fill("task 12");
  await expect(titles(page, "Scopes")).toHaveText(["Task 12", "Task 120", "A task of 120"]);

  await page.keyboard.press("Control+k");
  for (const [query, found] of [
    ["task 12", ["Task 12Shop", "Task 120Shop", "A task of 120Shop"]],
    ["auth-1", ["LoginAUTH-1Shop"]],
    ["login", ["LoginAUTH-1Shop", "LoginSiteArchived"]],
  ]) {
    await page.getByRole("dialog").getByRole("combobox").fill(query);
    await expect(options(page)).toHaveText(found);
  }
});

test("the picker selects what the resolver does, at any depth, for reports and statistics alike", async ({ page, api }) => {
  const { root, tax } = await project(api);
  await api.scope("VAT", { parent_scope_id: tax });
  await page.goto("/?view=report");
  for (const [title, which, selection] of [
    ["Checkout", "and all beneath", { mode: "subtree", root_scope_id: root }],
    ["Tax rules", "and all beneath", { mode: "subtree", root_scope_id: tax }],
    ["Tax rules", "alone", { mode: "exact", scope_ids: [tax] }],
    ["All Scopes", "", { mode: "all" }],
  ]) {
    const { items } = await api.call("/v1/scopes/selection/resolve", { selection });
    await pick(page, title, which);
    for (const [view, table] of [["Statistics", "By Scope"], ["Current report", "Scopes"]]) {
      await link(page, view).click();
      await expect.poll(async () => (await region(page, table).getByRole("link").allTextContents()).sort())
        .toEqual(items.map((scope) => scope.title).sort());
    }
  }
});

test("a saved selection comes back, and falls back to all once it is archived or missing", async ({ page, api }) => {
  const { conventions } = await project(api);
  await api.scope("Style guide", { parent_scope_id: conventions });
  await page.goto("/");
  await pick(page, "Team conventions", "and all beneath");
  await expect(titles(page, "Open work")).toHaveText(["Style guide"]);
  await page.goto("/");
  await expect(page.locator(".picker")).toContainText("Team conventions");

  await api.profile(conventions, { catalog_state: "archived" });
  for (const url of ["/handoff-reports", "/?view=report&root=scp_missing"]) {
    await page.goto(url);
    await expect(page.getByText("That selection is no longer there")).toBeVisible();
    await expect(region(page, "Scopes")).toContainText("6 of 6 Scopes");
    await expect(page).not.toHaveURL(/root=/);
  }
});

test("a refresh that finds nothing new redraws nothing, and no page reads the whole catalog", async ({ page, api }) => {
  const { refunds } = await project(api);
  // Otherwise "just now" could become "1 minute ago" during a refresh.
  await page.addInitScript((now) => (Date.now = () => now), Date.now());
  const paths = new Set();
  page.on("request", (request) => paths.add(new URL(request.url()).pathname));
  for (const query of ["view=inbox", "view=overview", "view=report", "view=periodic", `view=scope&scope=${refunds}`]) {
    await page.goto(`/?${query}`);
    await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
    await untilLoaded(page);
    const refresh = await measureRefresh(page, () => tick(page));
    expect(refresh.dom_mutations, query).toBe(0);
    if (!query.includes("scope")) expect(refresh.largest_reply_bytes, query).toBeLessThan(300);
  }
  expect(paths).not.toContain("/v1/scopes");
});

test("a refresh keeps the focus, the caret and the scroll position, and waits while the page is hidden", async ({ page, api }) => {
  const parent_scope_id = await api.scope("Project");
  const ids = [];
  for (let index = 0; index < 45; index++) ids.push(await api.scope(`Task ${String(index).padStart(2, "0")}`, { parent_scope_id }));
  await page.goto("/?view=overview");
  const listed = titles(page, "Open work");
  await expect(listed).toHaveCount(40);
  await button(page, "Show more").click();
  await expect(listed).toHaveCount(45);
  await link(page, "Task 30").focus();
  const top = async () => (await link(page, "Task 30").boundingBox()).y;
  const before = await top();

  // It moves from below the focused row to the top of the list.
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
  await expect(listed.first()).toHaveText("Task 44");
  await expect(listed).toHaveCount(45);
  await expect(link(page, "Task 30")).toBeFocused();
  expect(Math.abs((await top()) - before)).toBeLessThan(2);

  // The focused row itself moves.
  await api.handoff(ids[30], { disposition: "blocked" });
  await tick(page);
  await expect(listed.first()).toHaveText("Task 30");
  await expect(link(page, "Task 30")).toBeFocused();

  await link(page, "Current report").click();
  await page.getByRole("searchbox").fill("Tsk");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowLeft");
  await api.handoff(ids[1], { disposition: "blocked" });
  await tick(page);
  await expect(page.locator(".tile").first()).toHaveText("Blocked2");
  await page.keyboard.type("a");
  await expect(page.getByRole("searchbox")).toHaveValue("Task");
});

test("the keyboard alone reaches a Scope and sends its Handoff", async ({ page, api }) => {
  const { root, emails } = await project(api);
  await page.goto("/");
  await expect(titles(page, "Waiting on you")).toHaveCount(2);
  await page.keyboard.press("Control+k");
  await page.keyboard.type("check");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(new RegExp(`root=${root}`));
  await page.keyboard.press("/");
  await page.keyboard.type("Emails");
  await page.keyboard.press("Enter");
  await expect(region(page, "Hand off")).toBeVisible();
  const reached = () => field(page, "Objective").evaluate((box) => box === document.activeElement);
  for (let presses = 0; presses < 40 && !(await reached()); presses++) await page.keyboard.press("Tab");
  await expect(field(page, "Objective")).toBeFocused();
  await page.keyboard.type("Send receipts");
  for (const key of ["Tab", "ArrowRight", "Tab"]) await page.keyboard.press(key);
  await page.keyboard.type("No mail server");
  await page.keyboard.press("Control+Enter");
  await expect(page.getByText("Sent as revision 1.")).toBeVisible();
  expect((await api.resume(emails)).content).toMatchObject({ objective: "Send receipts", disposition: "blocked" });
});
