// People, their tokens and their grants.

import { button, expect, field, link, openScope, region, signIn, test, titles } from "./support/fixtures.js";
import { project } from "./support/project.js";

test.use({ token: "a-token-for-the-browser-tests" });

test("an admin adds a person, grants a role, takes it back, and revokes them", async ({ page, api, token }) => {
  const id = await api.scope("Checkout");
  await page.goto("/?view=people");
  await signIn(page, token);
  const [users, access] = [region(page, "People and services"), region(page, "Access to Checkout")];
  await page.getByText("Add a person").click();
  await field(users, "Name").fill("codex");
  await button(page, "Add, and show the token").click();
  const headers = { Authorization: `Bearer ${await page.locator(".secret").textContent()}` };
  const statusOfRead = async () => (await fetch(`${api.url}/v1/scopes/${id}`, { headers })).status;
  expect(await statusOfRead()).toBe(404);

  await field(access, "Name").fill("codex");
  await page.getByLabel("Role").selectOption("scope.viewer");
  await button(page, "Grant").click();
  await expect(access.getByRole("listitem")).toHaveText([/codex\s*viewer\s*and all beneath/]);
  await expect.poll(statusOfRead).toBe(200);
  await button(page, "Take viewer from codex").click();
  await expect.poll(statusOfRead).toBe(404);
  await page.getByText("Recent changes and refusals").click();
  await expect(region(page, "Recent changes and refusals")).toContainText("the operator took viewer from codex");

  page.once("dialog", (question) => question.accept());
  await button(page, "Revoke codex").click();
  await expect(users.getByRole("listitem")).toContainText(["Revoked"]);
  await expect.poll(statusOfRead).toBe(401);
  await link(page, "Inbox").click();
  await link(page, "People").click();
  await expect(users).toBeVisible();
  await expect(page.locator(".secret")).toBeHidden();
});

test("a person sees their own inbox, only what they may read, and only the controls that they may use", async ({ api, person }) => {
  const { root, tax, emails } = await project(api);
  const page = await person("observer", { [tax]: "viewer", [emails]: "contributor" });
  await api.handoff(emails, { to: "observer" });
  await page.reload();
  await expect(titles(page, "Waiting on you")).toHaveText(["Emails"]);
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("listbox").getByRole("option")).toHaveText(["All Scopes", "Emails", "Tax rules"]);

  await openScope(page, tax);
  await expect(page.getByText("You may read this Scope.")).toBeVisible();
  await expect(field(page, "Objective")).toBeDisabled();
  await expect(button(page, "Close the work")).toBeHidden();
  await expect(page.getByRole("main")).not.toContainText("Checkout");
  await link(page, "People").click();
  await link(page, "Tax rules").click();
  await expect(region(page, "Access to Tax rules")).toContainText("observer");
  await expect(button(page, "Grant")).toBeHidden();
  await expect(region(page, "People and services")).toBeHidden();

  await page.goto(`/?view=scope&scope=${root}`);
  await expect(page.getByRole("alert")).toContainText("This Scope does not exist");
});
