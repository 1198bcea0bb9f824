import { button, expect, field, hold, region, REPORT, test, tick } from "./support/fixtures.js";
import { serve } from "./support/server.js";

test.describe("with a token", () => {
  test.use({ token: "a-token-for-the-browser-tests" });

  async function signIn(page, token) {
    await page.getByLabel("Token").fill(token);
    await button(page, "Sign in").click();
  }

  test("sign-in refuses a wrong token, and keeps the right one for this tab only", async ({ page, api, token, context }) => {
    await api.scope("Private work");
    await page.goto("/");
    await signIn(page, "wrong");
    await expect(page.getByRole("alert")).toHaveText("The server refused this token.");
    await signIn(page, token);
    await expect(region(page, "Scopes")).toContainText("Private work");
    await page.reload();
    await expect(region(page, "Scopes")).toContainText("Private work");
    expect(JSON.stringify([page.url(), await context.storageState()])).not.toContain(token);

    const other = await context.newPage();
    await other.goto("/");
    await expect(other.getByLabel("Token")).toBeVisible();
  });

  test("signing out forgets the token and the drafts, and drops a late reply", async ({ page, api, token }) => {
    await page.goto(`/?view=scope&scope=${await api.scope("Private work")}`);
    await signIn(page, token);
    await field(page, "Objective").fill("Private draft");
    const reply = await hold(page, REPORT);
    await button(page, "Refresh").click();
    await reply.arrived;
    page.once("dialog", (question) => question.accept());
    await button(page, "Sign out").click();
    await reply.release();
    await expect(page.getByLabel("Token")).toBeVisible();
    expect(await page.content()).not.toContain("Private");
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
  });
});

test("when the report service is down the page says so, and a Handoff on screen can still be sent", async ({ page, api, server }) => {
  const id = await api.scope("Checkout");
  const peers = (...names) => names.flatMap((name) => [`--${name}-url`, server.url]);
  const shared = peers("scope-catalog", "handoff-read", "activity-ingest");
  const assembler = await serve(["--service", "report-assembler", ...shared]);
  const gateway = await serve(["--service", "gateway", ...shared, ...peers("continuity"), "--report-assembler-url", assembler.url]);
  try {
    await page.goto(`${gateway.url}/?view=scope&scope=${id}`);
    await expect(region(page, "Hand off")).toBeVisible();
    await assembler.stop();
    await tick(page);
    await expect(page.getByRole("alert")).toContainText("Reports are unavailable, so this may be out of date");

    await field(page, "Objective").fill("Sent during the outage");
    await field(page, "Current Progress 1").fill("Reports are down");
    await button(page, "Send Handoff").click();
    await expect(page.getByText("Sent as revision 1.")).toBeVisible();

    await page.goto(gateway.url);
    await expect(page.getByRole("heading", { name: "Reports are unavailable" })).toBeVisible();
    await expect(page.getByText("Start with a Scope")).toBeHidden();
  } finally {
    await page.goto("about:blank");
    await Promise.all([assembler.stop(), gateway.stop()]);
  }
});

test("the page recovers by itself once the server answers again", async ({ page, api }) => {
  await api.scope("Checkout");
  await page.route(REPORT, (route) => route.abort(), { times: 1 });
  await page.goto("/");
  await expect(page.getByRole("alert")).toContainText("The server cannot be reached");
  await tick(page);
  await expect(region(page, "Scopes")).toContainText("Checkout");
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a link to a Scope that does not exist says so", async ({ page }) => {
  await page.goto("/?view=scope&scope=scp_missing");
  await expect(page.getByRole("alert")).toContainText("This Scope does not exist.");
});
