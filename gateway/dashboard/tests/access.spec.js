import { button, expect, field, hold, link, region, RESUME, signIn, test } from "./support/fixtures.js";

test.describe("with a token", () => {
  test.use({ token: "a-token-for-the-browser-tests" });

  test("sign-in refuses a wrong token, and keeps the right one for this tab only", async ({ page, api, token, context }) => {
    await api.scope("Private work");
    await page.goto("/?view=report");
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

  test("signing out forgets the token, the name and the drafts, and drops a late reply", async ({ page, api, token }) => {
    await page.goto(`/?view=scope&scope=${await api.scope("Private work")}`);
    await signIn(page, token);
    await field(page, "Objective").fill("Private draft");
    await page.getByText("More").click();
    await button(page, "Add work beneath").click();
    await field(page, "Title").fill("Private title");
    await page.keyboard.press("Escape");
    const reply = await hold(page, RESUME);
    await button(page, "Refresh").click();
    await reply.arrived;
    page.once("dialog", (question) => question.accept());
    await button(page, "Sign out").click();
    await reply.release();
    await expect(page.getByLabel("Token")).toBeVisible();
    expect(await page.content()).not.toContain("Private");
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);

    await signIn(page, token);
    await expect(button(page, "Give your name")).toBeVisible();
    await link(page, "Inbox").click();
    await button(page, "New Scope").click();
    await expect(field(page, "Title")).toBeEmpty();
  });
});

test("a link to a Scope that does not exist says so", async ({ page }) => {
  await page.goto("/?view=scope&scope=scp_missing");
  await expect(page.getByRole("alert")).toContainText("This Scope does not exist");
});
