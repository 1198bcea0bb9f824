// What must hold on every page.

import { readFileSync } from "node:fs";
import axe from "axe-core";
import { expect, test } from "./support/fixtures.js";
import { project } from "./support/project.js";

const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script>"{n}$&\u202e\u{e0041}[a](javascript:b)';

/** Opens each page and dialog in turn, in any locale, and hands it to `check`. */
async function tour(page, api, { root, refunds, emails, tax, search, wallet }, check) {
  test.slow();
  const report = async () => {
    const exported = await api.call("/v1/handoff-reports/get", { format: "json", download: true });
    return { name: `${MARKUP}.json`, mimeType: "application/json", buffer: Buffer.from(JSON.stringify(exported)) };
  };
  const stop = async (name, ready) => {
    await expect(page.locator(ready).first()).toBeVisible();
    await check(name);
  };
  const visit = async (query, ready) => {
    await page.goto(`/?${query}`);
    await stop(query, ready);
  };
  await visit("view=inbox", ".work");
  await page.goto("/?view=overview");
  await page.locator(".folded summary").click();
  await stop("overview", ".folded .work");
  await page.locator(".tools .primary").click();
  await page.locator(".chooser button").click();
  await stop("new Scope", "dialog .option + .option");
  await visit("view=report", ".tree");
  await page.locator(".toolbar summary").click();
  await stop("filters", ".filters");
  await page.keyboard.press("Control+k");
  await stop("picker", ".option + .option");
  await page.keyboard.type("ledger");
  await stop("search", ".hit");
  await visit(`view=scope&scope=${search}`, ".asked");
  const proposal = { situation: MARKUP, action: MARKUP, outcome: MARKUP, lesson: MARKUP };
  await api.call("/v1/experience/propose", { scope_id: wallet, proposal, source_refs: [(await api.resume(wallet)).outcome.source] });
  await visit(`view=scope&scope=${wallet}`, ".rows form");
  await api.acknowledge(tax, 1, "accepted", "reviewer");
  await page.goto(`/?view=scope&scope=${tax}`);
  await page.locator(".outcome summary").click();
  await page.locator(".outcome .add").first().click();
  await stop("Outcome form", ".outcome form");
  await page.goto(`/?view=scope&scope=${refunds}`);
  await page.locator(".bench summary").click();
  await page.locator(".diff summary").click();
  await stop("workbench", ".lines");
  for (const opener of [".heading .tools > button:nth-child(1)", ".heading .tools > button:nth-child(2)", ".heading .sheet > :nth-child(2)"]) {
    if (opener.includes("sheet")) await page.locator(".heading summary").click();
    await page.locator(opener).click();
    await stop(opener, "dialog form");
    await page.keyboard.press("Escape");
  }
  await page.locator('.checks a[title="test-run"]').click();
  await stop("evidence", "dialog pre");
  await page.goto(`/?view=scope&scope=${emails}`);
  await page.locator(".rows summary").click();
  await stop("published", ".checks");
  await visit("view=periodic", ".chart");
  await visit("view=brief", ".brief li");
  await visit("view=statistics", ".weeks");
  await api.scan(await api.authorize(root, "git", "laptop"), { error: MARKUP, bound_scope_ids: [refunds] });
  await visit(`view=checkouts&root=${root}`, ".rows");
  await api.call("/v1/access/users/add", { name: "codex" });
  await api.call("/v1/access/grants/add", { name: "codex", role: "scope.viewer", scope_id: root });
  await page.goto(`/?view=people&root=${root}`);
  for (const summary of [".below summary", ".folded summary"]) await page.locator(summary).click();
  await stop("people", ".folded .rows");
  await visit("view=report&markdown=1", "pre");

  await page.goto("/?view=compare");
  await page.locator("[type=file]").first().setInputFiles(await report());
  await api.handoff(tax, { objective: `${MARKUP} changed` });
  await page.locator("[type=file]").last().setInputFiles(await report());
  await stop("compare", ".diff");
}

async function expectAccessible(page, name) {
  await page.evaluate(`window.axe || (() => { ${axe.source} })(), null`);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"], preload: false }));
  expect.soft(violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ target }) => target).join(", ")}`), name).toEqual([]);
}

async function expectNoOverflow(page, name) {
  expect.soft(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), name).toBeLessThanOrEqual(0);
}

test("hostile text stays text on every page, under a strict policy", async ({ page, api, baseURL }) => {
  const scopes = await project(api, (text) => `${MARKUP} ${text}`);
  const requested = new Set();
  page.on("request", (request) => requested.add(new URL(request.url()).origin));
  page.on("dialog", () => expect.soft("a script ran").toBe(""));
  const policy = (await page.goto("/")).headers()["content-security-policy"];
  expect(policy).toContain("default-src 'none'");
  expect(policy).toContain("require-trusted-types-for 'script'");
  expect(policy).not.toContain("unsafe");

  await tour(page, api, scopes, async (name) => {
    const text = await page.locator("body").textContent();
    // The server's Markdown escapes it in its own way.
    const shown = /markdown|brief/.test(name) ? "onerror=alert(1)" : MARKUP.replace("\u202e\u{e0041}", "[U+202E][U+E0041]");
    expect(text, name).toContain(shown);
    expect(text, name).not.toMatch(/[\u202e\u{e0041}]/u);
    await expect(page.locator('body script, img:not(.brand img), [onerror], a:not([href^="?"])'), name).toHaveCount(0);
    await expectNoOverflow(page, name);
  });
  expect([...requested]).toEqual([baseURL]);
});

test("hostile text that is typed into the workbench is stored exactly", async ({ page, api }) => {
  const id = await api.scope("Checkout");
  await page.goto(`/?view=scope&scope=${id}`);
  await page.getByRole("button", { name: "Add an omission" }).click();
  for (const box of await page.getByRole("textbox").all()) await box.fill(`${MARKUP}\n## Billing`);
  await page.getByRole("button", { name: "Send Handoff" }).click();
  await expect(page.locator(".checks")).toContainText("<script>alert(2)</script>");
  const text = `${MARKUP}\n## Billing`;
  expect((await api.resume(id)).content).toMatchObject({ objective: text, state: [{ text }], next_action: { text }, omissions: [{ text }] });
});

for (const [name, options] of Object.entries({
  "in English, light, on a desktop": { locale: "en-US", colorScheme: "light" },
  "in Chinese, dark, on a phone": { locale: "zh-CN", colorScheme: "dark", viewport: { width: 360, height: 740 } },
})) {
  test.describe(name, () => {
    test.use(options);
    test("no page has an axe violation, or scrolls sideways", async ({ page, api }) => {
      await page.goto("/");
      await expect(page.locator(".hero form")).toBeVisible();
      await expect(page.locator("html")).toHaveAttribute("lang", options.locale.replace("-US", ""));
      await expectAccessible(page, "welcome");
      await tour(page, api, await project(api), async (stop) => {
        await expectAccessible(page, stop);
        await expectNoOverflow(page, stop);
      });
    });
  });
}

test.describe("signed out", () => {
  test.use({ token: "a-token-for-the-browser-tests" });
  test("the sign-in page has no axe violation, and the chosen theme and locale are kept", async ({ page }) => {
    await page.goto("/");
    await page.getByLabel("Theme").selectOption("dark");
    await page.getByLabel("Language").selectOption("zh-CN");
    await page.reload();
    await expect(page.getByRole("heading", { name: "登录" })).toBeVisible();
    await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
    await expectAccessible(page, "sign-in");
  });
});

test("both locales have the same words, with the same placeholders", () => {
  const [english, chinese] = ["en", "zh-CN"].map((locale) => {
    const words = JSON.parse(readFileSync(new URL(`../src/locales/${locale}.json`, import.meta.url)));
    return Object.entries(words).map(([key, text]) => [key, text.match(/\{\w+\}/g)?.sort()]);
  });
  expect(chinese).toEqual(english);
});
