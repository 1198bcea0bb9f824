// Searching from the palette, and reviewing lessons.

import { button, expect, field, openScope, region, test } from "./support/fixtures.js";
import { project } from "./support/project.js";

test("the palette finds words of an earlier revision and of an Outcome, and opens each", async ({ page, api }) => {
  await project(api);
  await page.goto("/");
  const search = async (query, hit) => {
    await page.locator(".picker").click();
    await page.keyboard.type(query);
    await page.getByRole("listbox").getByRole("option", { name: hit }).first().click();
  };
  await search("schema drafted", /The schema is drafted.*Refunds.*Revision 1/);
  await expect(region(page, "Changes").getByRole("insertion")).toContainText(["The schema is drafted"]);
  await search("released", /Released.*Wallet.*Outcome/);
  await expect(page.getByRole("dialog")).toContainText("Announce it");
});

async function propose(page, lesson) {
  for (const name of ["Situation", "What was done", "Outcome"]) await field(region(page, "Outcome"), name).fill(`${name} of the wallet`);
  await field(region(page, "Outcome"), "Lesson").fill(lesson);
  await button(page, "Propose").click();
  await expect(region(page, "Lessons to review")).toContainText(lesson);
}

test("a lesson is proposed from an Outcome, and is decided only in the wording that the reviewer has read", async ({ page, api }) => {
  const { wallet } = await project(api);
  const listed = async (status) => (await api.call("/v1/candidates/list", { scope_id: wallet, status })).candidates;
  const review = region(page, "Lessons to review");
  await openScope(page, wallet);
  await page.getByText("Propose a lesson").click();
  await propose(page, "Lock the balance");

  const [{ candidate_id, proposal }] = await listed("pending");
  await api.call("/v1/candidates/revise", { scope_id: wallet, candidate_id, expected_version: 1, proposal: { ...proposal, lesson: "Never lock" } });
  await button(page, "Approve").click();
  await expect(review).toContainText(/Never lock.*Someone has reworded this/);
  await review.getByText("Reword it").click();
  await field(review, "Lesson").fill("Lock the row, not the table");
  await button(page, "Save").click();
  await expect(page.getByText("The lesson is reworded.")).toBeVisible();
  await button(page, "Approve").click();
  await expect(review).toBeHidden();
  expect(await listed("approved")).toMatchObject([{ proposal: { lesson: "Lock the row, not the table" } }]);

  await propose(page, "Always use Redis");
  await field(review, "Or reject it, because").fill("One case proves nothing");
  await button(page, "Reject").click();
  await expect(review).toBeHidden();
  expect(await listed("rejected")).toMatchObject([{ decision_reason: "One case proves nothing" }]);
});
