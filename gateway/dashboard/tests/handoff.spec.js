// The work loop, one person at a time.

import { button, confirmChecks, expect, field, link, openScope, region, test, titles } from "./support/fixtures.js";
import { project } from "./support/project.js";

const heading = (page) => page.locator(".heading");

async function chooseAction(page, name) {
  await heading(page).getByText("More").click();
  await button(page, name).click();
}

test.describe("with no name yet", () => {
  test.use({ user: null });
  test("from an empty install, a person creates a Scope, then sends, accepts, reports and closes @main", async ({ page, api }) => {
    await page.goto("/");
    await field(page, "Title").fill("Refunds");
    await button(page, "Create Scope").click();
    await field(page, "Objective").fill("Refund part of an order");
    await field(page, "Current Progress 1").fill("The schema is drafted");
    await field(page, "Next Action").fill("Write the tests");
    await button(page, "Add an omission").click();
    await page.keyboard.type("CI was not reachable");
    await page.getByLabel("To", { exact: true }).fill("reviewer");
    const id = new URL(page.url()).searchParams.get("scope");

    await button(page, "Send Handoff").click();
    await field(page, "Your name").fill("reviewer");
    expect((await api.resume(id)).content).toBeNull();
    await page.keyboard.press("Enter");
    await expect(heading(page)).toContainText(/Ready.*Waits on reviewer/);
    await expect(heading(page)).toBeFocused();
    expect(await api.resume(id)).toMatchObject({
      to: "reviewer",
      author: { name: "reviewer", agent: "dashboard", verified: false },
      content: {
        objective: "Refund part of an order", disposition: "continuable", state: [{ text: "The schema is drafted" }],
        next_action: { text: "Write the tests" }, omissions: [{ text: "CI was not reachable" }],
      },
    });

    await link(page, "Inbox").click();
    await titles(page, "Waiting on you").click();
    await expect(button(page, "Accept")).toBeDisabled();
    await confirmChecks(page);
    await button(page, "Accept").click();
    await expect(heading(page)).toContainText(/In progress.*With reviewer/);
    await expect(button(page, "Decline")).toBeHidden();

    await page.getByText("Record the Outcome").click();
    await page.getByRole("combobox", { name: "Result", exact: true }).selectOption("failed");
    await field(page, "What happened").fill("The ledger does not balance");
    await button(page, "Add a check").click();
    await page.keyboard.type("cargo test");
    await button(page, "Add remaining work").click();
    await page.keyboard.type("Find the lost cent");
    await button(page, "Record Outcome").click();
    await expect(heading(page)).toContainText(/In review\s*Failed/);
    await expect(region(page, "Outcome")).toContainText(/Checks\s*Unknown\s*cargo test.*Remaining work\s*Find the lost cent/);
    const [receipt] = await api.records(id, "handoff-receipt");
    expect(await api.records(id, "task-outcome")).toMatchObject([{ status: "failed", handoff_receipt_ref: { source_id: receipt.source_id } }]);

    await button(page, "Close the work").click();
    await button(page, "Close as done").click();
    await expect(heading(page)).toContainText(/Done\s*Failed/);
    await expect(region(page, "Timeline").getByRole("listitem")).toHaveText([/^Handoff sent/, /^Receipt.*reviewer/, /^Outcome.*Failed/, /^Handoff sent.*Complete/]);
    await link(page.getByRole("main"), "Overview").click();
    await page.getByText("Finished work").click();
    await expect(region(page, "Finished work")).toContainText(/Failed\s*Refunds/);
  });
});

test("asking and declining need a reason, and record the checks as they were given", async ({ page, api }) => {
  const id = await api.scope("Search");
  await api.handoff(id);
  await openScope(page, id);
  await page.getByRole("radio", { name: "Mismatch" }).check();
  for (const [choice, standing] of [["Ask to clarify", "Question"], ["Decline", "Declined"]]) {
    await expect(button(page, choice)).toBeDisabled();
    await field(page, "Message").fill("Which database?");
    await button(page, choice).click();
    await expect(heading(page)).toContainText(new RegExp(`${standing}.*Waits on sender`));
    await expect(field(page, "Message")).toBeEmpty();
  }
  expect(await api.records(id, "handoff-receipt")).toMatchObject([
    { status: "needs_clarification", receiver_checks: { live_state: "mismatch", capability: "not_checked" } },
    { status: "declined", receiver: "reviewer", message: "Which database?" },
  ]);
});

test("a question is answered in a new revision, which shows both", async ({ page, api }) => {
  const { search } = await project(api);
  await openScope(page, search);
  await expect(region(page, "claude-code asks")).toContainText("Which database is meant?");
  await field(page, "Answer").fill("The orders database");
  await button(page, "Send answer").click();
  await expect(region(page, "Receive")).toContainText(/Revision 2.*Which database is meant\?.*The orders database/);
  await expect(heading(page)).toContainText("Ready");
  expect(await api.resume(search)).toMatchObject({ answer: "The orders database", content: { objective: "Find orders by email" } });
});

test("taking over and closing what someone holds each need a second word", async ({ page, api }) => {
  const { refunds } = await project(api);
  await openScope(page, refunds);
  await expect(page.getByText("Record the Outcome")).toBeHidden();
  await page.getByText("Take over, ask or decline").click();
  await confirmChecks(page);
  await button(page, "Accept").click();
  await expect(page.getByRole("alert")).toContainText("codex holds this work");
  expect((await api.resume(refunds)).holder.receiver).toBe("codex");
  await button(page, "Take over from codex").click();
  await expect(heading(page)).toContainText("With reviewer");

  await api.acknowledge(refunds, 2, "accepted", "claude-code");
  await page.reload();
  await button(page, "Close the work").click();
  await button(page, "Close as done").click();
  await button(page, "Take over from claude-code").click();
  await expect(heading(page)).toContainText("Done");
});

test("a contract is written, shown with its facts, and fills the first Handoff", async ({ page, api }) => {
  const id = await api.scope("Refunds");
  await openScope(page, id);
  await button(page, "Write a contract").click();
  const dialog = page.getByRole("dialog");
  await field(dialog, "Objective").fill("Refund part of an order");
  await field(dialog, "Included 1").fill("The refund API");
  await button(page, "Record contract").click();
  await expect(page.getByRole("alert")).toHaveText("Fill in “Done when 1”.");
  await page.keyboard.type("The ledger balances");
  await button(page, "Add a fact").click();
  await page.keyboard.type("Half are partial");
  await button(page, "Record contract").click();
  await expect(region(page, "Work Contract")).toContainText(/reviewer.*The refund API.*The ledger balances.*Known facts\s*Half are partial/);
  await expect(heading(page)).toContainText("In progress");
  await expect(field(page, "Objective")).toHaveValue("Refund part of an order");
});

test("a Scope is edited, moved, given work beneath it, and archived", async ({ page, api }) => {
  const { refunds, conventions } = await project(api);
  await openScope(page, refunds);
  await chooseAction(page, "Edit Scope");
  await field(page, "Title").fill("Returns");
  await field(page, "Key").fill("PAY-8");
  await button(page, "Change").click();
  await page.keyboard.type("team");
  await button(page, "Team conventions").click();
  await button(page, "Save").click();
  await expect(heading(page)).toContainText("ReturnsPAY-8");
  expect(await api.call(`/v1/scopes/${refunds}`)).toMatchObject({
    title: "Returns", parent_scope_id: conventions, context_references: [conventions], external_references: [{ kind: "branch" }],
  });

  await chooseAction(page, "Add work beneath");
  await field(page, "Title").fill("Return labels");
  await button(page, "Create Scope").click();
  await expect(page.locator(".trail")).toHaveText(/Team conventions\s*Returns\s*Return labels/);
  await link(page.locator(".trail"), "Returns").click();
  await expect(titles(page, "Open work here and beneath")).toHaveText(["Returns", "Return labels"]);

  await chooseAction(page, "Archive");
  await expect(heading(page)).toContainText("Archived");
  expect(await api.call("/v1/handoff-reports/profiles/get", { scope_id: refunds })).toMatchObject({ catalog_state: "archived", labels: ["backend"] });
  await button(page, "Undo").click();
  await expect(heading(page)).not.toContainText("Archived");
});

test("a Handoff with unavailable evidence cannot be accepted", async ({ page, api }) => {
  const id = await api.scope("Search");
  await api.handoff(id);
  // The API deletes no Source, so the loss is put into the reply.
  await page.route("**/v1/work/resume", async (route) => {
    const json = await (await route.fetch()).json();
    Object.assign(json.evidence_checks[0], { status: "unavailable", unavailable_evidence: json.content.state[0].citations });
    await route.fulfill({ json });
  });
  await openScope(page, id);
  await field(page, "Message").fill("The evidence is gone");
  await confirmChecks(page);
  await expect(region(page, "Receive")).toContainText("Unavailable");
  await expect(button(page, "Accept")).toBeDisabled();
  await expect(button(page, "Ask to clarify")).toBeEnabled();
});

test("evidence stays with an unchanged statement or omission, and nothing else becomes verified", async ({ page, api }) => {
  const id = await api.scope("Refunds");
  const state = ["Docs are missing", await api.verified(id, "Tests pass", "run-1", "ok"), await api.verified(id, "Lint passes", "run-2", "ok")];
  const omissions = [{ text: "CI was down", citation: state[1].evidence[0] }];
  await api.handoff(id, { state, omissions, checkout: { commit: "a".repeat(40), branch: "refunds" } });
  await openScope(page, id);
  await field(page, "Current Progress 3").fill("Lint passes everywhere");
  await expect(region(page, "Hand off")).toContainText("does not keep its evidence");
  await button(page, "Send Handoff").click();
  await expect(region(page, "Receive")).toContainText("Revision 2");
  expect((await api.records(id, "current-work-handoff"))[1].state).toMatchObject([
    { basis: "declared", evidence: [] },
    { basis: "verified", evidence: [{ source_ref: { source_id: "run-1" } }] },
    { basis: "declared", evidence: [] },
  ]);
  expect((await api.resume(id)).content.omissions).toEqual(omissions);
});

test("evidence opens to its Source, at a URL of its own, and adds no step to the history", async ({ page, api }) => {
  const id = await api.scope("Refunds");
  await api.handoff(id, { state: [await api.verified(id, "Tests pass", "ci/run 7?#é", "41 passed")] });
  await page.goto("/?view=overview");
  await link(page, "Refunds").click();
  await link(region(page, "Receive"), "ci/run 7?#é").click();
  await expect(page.getByRole("dialog")).toContainText("41 passed");
  await page.reload();
  await expect(page.getByRole("dialog")).toContainText("41 passed");
  await page.keyboard.press("Escape");
  await expect(page).not.toHaveURL(/source=/);
  await page.goBack();
  await expect(page).toHaveURL(/view=overview/);
});

test("a published Handoff is read and accepted in its target, and its evidence opens in its origin", async ({ page, api }) => {
  const { emails, refunds } = await project(api);
  await api.call("/v1/sources/content", { scope_id: emails, source_id: "test-run", content: "An unrelated Source with the same id" });
  await openScope(page, emails);
  const published = region(page, "Published into this Scope");
  await expect(published).toContainText(/From\s*Refunds\s*Revision 2/);
  await published.getByText("Read and answer").click();
  await link(published, "test-run").click();
  await expect(page.getByRole("dialog")).toContainText("41 passed, 0 failed");
  await page.keyboard.press("Escape");
  await confirmChecks(page);
  await button(page, "Accept").click();
  await expect(published).toContainText("Accepted by reviewer");
  expect((await api.resume(refunds)).holder.receiver).toBe("codex");
});

test("Context References show apart from the tree", async ({ page, api }) => {
  const { root, refunds } = await project(api);
  await page.goto(`/?view=report&root=${root}`);
  await expect(region(page, "Scopes")).toContainText("6 of 6 Scopes");
  await expect(page.getByRole("main")).not.toContainText("Team conventions");
  await openScope(page, refunds);
  await expect(region(page, "Context References")).toContainText("Team conventions");
  await expect(region(page, "Details")).toContainText("Checkout");
  await expect(region(page, "Details")).not.toContainText("Team conventions");
});
