import { button, confirmChecks, expect, field, link, openScope, region, test } from "./support/fixtures.js";
import { project } from "./support/project.js";

test("from an empty install, a person creates a Scope, then sends, accepts and closes a Handoff", async ({ page, api }) => {
  await page.goto("/");
  await field(page, "Title").fill("Refunds");
  await button(page, "Create Scope").click();
  await field(page, "Objective").fill("Refund part of an order");
  await field(page, "Current Progress 1").fill("The schema is drafted");
  await field(page, "Next Action").fill("Write the tests");
  await button(page, "Add an omission").click();
  await page.keyboard.type("CI was not reachable");
  const id = new URL(page.url()).searchParams.get("scope");
  expect((await api.latest(id)).status).toBe("empty");

  await button(page, "Send Handoff").click();
  await expect(region(page, "Take over")).toContainText("Revision 1");
  expect((await api.latest(id)).content).toMatchObject({
    objective: "Refund part of an order", disposition: "continuable", state: [{ text: "The schema is drafted" }],
    next_action: { text: "Write the tests" }, omissions: [{ text: "CI was not reachable" }],
  });

  await field(page, "Receiver").fill("reviewer");
  await expect(button(page, "Accept")).toBeDisabled();
  await confirmChecks(page);
  await button(page, "Accept").click();
  await expect(page.locator(".heading")).toContainText("Awaiting outcome");

  await expect(button(page, "Decline")).toBeHidden();
  await button(page, "Record the Outcome").click();
  const result = page.getByRole("combobox", { name: "Result", exact: true });
  await expect(result).toBeFocused();
  await result.selectOption("failed");
  await field(page, "What happened").fill("The ledger does not balance");
  await button(page, "Add a check").click();
  await page.keyboard.type("cargo test");
  await button(page, "Record Outcome").click();
  await expect(page.locator(".heading")).toContainText("Covered");
  await expect(region(page, "Timeline").getByRole("listitem")).toHaveText([/^Handoff prepared/, /^Receipt.*reviewer/, /^Outcome.*Failed/]);
  await expect(region(page, "Record the Outcome")).toBeHidden();

  const [receipt] = await api.records(id, "handoff-receipt");
  expect(receipt).toMatchObject({ status: "accepted", selection: "exact", selected_revision: { revision: 1 } });
  expect(await api.records(id, "task-outcome")).toMatchObject([
    { status: "failed", handoff_receipt_ref: { source_id: receipt.source_id }, checks: [{ name: "cargo test", status: "unknown" }] },
  ]);
  await link(page.getByRole("main"), "Overview").click();
  await expect(page.getByRole("row", { name: /Refunds/ })).toContainText("Failed");
});

test("asking and declining need a reason, and record the checks as they were given", async ({ page, api }) => {
  const id = await api.scope("Search");
  await api.acknowledge(id, await api.handoff(id), "accepted", "reviewer");
  await openScope(page, id);
  await page.getByText("Answer again").click();
  await field(page, "Receiver").fill("codex");
  await page.getByRole("radio", { name: "Mismatch" }).check();
  for (const [choice, state] of [["Ask to clarify", "Needs clarification"], ["Decline", "Declined"]]) {
    await expect(button(page, choice)).toBeDisabled();
    await field(page, "Message").fill("Which database?");
    await button(page, choice).click();
    await expect(page.locator(".heading")).toContainText(state);
    await expect(field(page, "Message")).toBeEmpty();
  }
  expect(await api.records(id, "handoff-receipt")).toMatchObject([
    { status: "accepted" },
    { status: "needs_clarification", receiver_checks: { live_state: "mismatch", capability: "not_checked" } },
    { status: "declined", receiver: "codex", message: "Which database?" },
  ]);
});

test("a Handoff with unavailable evidence cannot be accepted", async ({ page, api }) => {
  const id = await api.scope("Search");
  await api.handoff(id);
  // The API deletes no Source, so the loss is put into the preflight's reply.
  await page.route("**/v1/handoff/continue", async (route) => {
    const json = await (await route.fetch()).json();
    Object.assign(json.evidence_checks[0], { status: "unavailable", unavailable_evidence: json.content.state[0].citations });
    await route.fulfill({ json });
  });
  await openScope(page, id);
  await field(page, "Receiver").fill("codex");
  await field(page, "Message").fill("The evidence is gone");
  await confirmChecks(page);
  await expect(region(page, "Take over")).toContainText("Unavailable");
  await expect(button(page, "Accept")).toBeDisabled();
  await expect(button(page, "Ask to clarify")).toBeEnabled();
});

test("evidence stays with an unchanged statement, and nothing else becomes verified", async ({ page, api }) => {
  const id = await api.scope("Refunds");
  const state = [await api.verified(id, "Tests pass", "run-1", "ok"), await api.verified(id, "Lint passes", "run-2", "ok"), "Docs are missing"];
  await api.handoff(id, { state });
  await openScope(page, id);
  await field(page, "Current Progress 2").fill("Lint passes everywhere");
  await button(page, "Send Handoff").click();
  await expect(region(page, "Take over")).toContainText("Revision 2");
  expect((await api.records(id, "current-work-handoff"))[1].state).toMatchObject([
    { basis: "verified", evidence: [{ source_ref: { source_id: "run-1" } }] },
    { basis: "declared", evidence: [] },
    { basis: "declared", evidence: [] },
  ]);
});

test("evidence opens to its Source, at a URL of its own", async ({ page, api }) => {
  const id = await api.scope("Refunds");
  await api.handoff(id, { state: [await api.verified(id, "Tests pass", "ci/run 7?#é", "41 passed")] });
  await openScope(page, id);
  await link(region(page, "Take over"), "ci/run 7?#é").click();
  await expect(page.getByRole("dialog")).toContainText("41 passed");
  await page.reload();
  await expect(page.getByRole("dialog")).toContainText("41 passed");
  await page.keyboard.press("Escape");
  await expect(page).not.toHaveURL(/source=/);
});

test("a published Handoff shows in its target, and its evidence opens in its origin", async ({ page, api }) => {
  const { emails } = await project(api);
  await api.call("/v1/sources/content", { scope_id: emails, source_id: "test-run", content: "An unrelated Source with the same id" });
  await openScope(page, emails);
  await expect(page.locator(".heading")).toContainText("No Handoff");
  const published = region(page, "Published into this Scope");
  await expect(published).toContainText(/From\s*Refunds\s*Revision 2/);
  await published.getByText("Statements and evidence").click();
  await link(published, "test-run").click();
  await expect(page.getByRole("dialog")).toContainText("41 passed, 0 failed");
});

test("Context References show apart from the tree", async ({ page, api }) => {
  const { root, refunds } = await project(api);
  await page.goto(`/?root=${root}`);
  await expect(region(page, "Scopes")).toContainText("6 of 6 Scopes");
  await expect(page.getByRole("main")).not.toContainText("Team conventions");
  await openScope(page, refunds);
  await expect(region(page, "Context References")).toContainText("Team conventions");
  await expect(region(page, "Details")).toContainText("Checkout");
  await expect(region(page, "Details")).not.toContainText("Team conventions");
});
