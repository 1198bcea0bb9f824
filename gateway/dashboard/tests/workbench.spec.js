// Drafts, lost and late replies, and the history of one Scope.

import { button, expect, field, hold, link, openScope, pick, region, RESUME, test, tick } from "./support/fixtures.js";

const HAND_OFF = "**/v1/work/hand-off";

async function scopeWithHandoff(api, title) {
  const id = await api.scope(title);
  await api.handoff(id, { objective: `Objective of ${title}` });
  return id;
}

/** Lets the next Handoff fail on its way, or on its way back. */
function loseNext(page, part) {
  return page.route(HAND_OFF, async (route) => {
    if (part === "reply") await route.fetch();
    await route.abort();
  }, { times: 1 });
}

test("a draft survives a refresh, a change of locale, a change of Scope and a reload", async ({ page, api }) => {
  const id = await scopeWithHandoff(api, "Alpha");
  await scopeWithHandoff(api, "Beta");
  await openScope(page, id);
  await field(page, "Objective").fill("My unsent words");
  await field(page, "Message").fill("My unsent question");

  await api.acknowledge(id, 1, "declined", "codex", "No time");
  await button(page, "Refresh").click();
  await expect(page.locator(".heading")).toContainText("Declined");
  await expect(field(page, "Objective")).toHaveValue("My unsent words");

  await page.getByLabel("Language").selectOption("zh-CN");
  await expect(field(page, "目标")).toHaveValue("My unsent words");
  await page.getByLabel("语言").selectOption("en");

  await pick(page, "Beta");
  await expect(field(page, "Objective")).toHaveValue("Objective of Beta");
  await link(page.getByRole("navigation", { name: "Drafts" }), "Alpha").click();
  await expect(field(page, "Objective")).toHaveValue("My unsent words");

  await page.reload();
  await expect(field(page, "Objective")).toHaveValue("My unsent words");
  await expect(field(page, "Message")).toHaveValue("My unsent question");
  expect(await api.records(id, "current-work-handoff")).toHaveLength(1);
});

test("the page holds still while a draft exists, says that there is news, and moves on when the draft is discarded", async ({ page, api }) => {
  const id = await scopeWithHandoff(api, "Alpha");
  await openScope(page, id);
  await api.handoff(id, { objective: "Someone else's words" });
  // This refresh is on its way when the draft is begun.
  const reply = await hold(page, RESUME);
  await tick(page);
  await reply.arrived;
  await field(page, "Message").fill("A question about revision 1");
  await reply.release();
  await expect(page.getByText("Refresh paused")).toBeVisible();
  await expect(page.getByText("Something has been written here since")).toBeVisible();
  await expect(field(page, "Objective")).toHaveValue("Objective of Alpha");

  await button(page, "Discard").click();
  await expect(field(page, "Objective")).toHaveValue("Someone else's words");
});

test("a discarded draft can be brought back, and a closed dialog keeps what was typed", async ({ page, api }) => {
  await openScope(page, await scopeWithHandoff(api, "Alpha"));
  await field(page, "Objective").fill("An hour's work");
  await button(page, "Discard").click();
  await expect(field(page, "Objective")).toHaveValue("Objective of Alpha");
  await button(page, "Undo").click();
  await expect(field(page, "Objective")).toHaveValue("An hour's work");

  await link(page, "Inbox").click();
  await button(page, "New Scope").click();
  await field(page, "Title").fill("A long title");
  await page.mouse.click(5, 5);
  await expect(page.getByRole("dialog")).toBeHidden();
  await button(page, "New Scope").click();
  await expect(field(page, "Title")).toHaveValue("A long title");
});

test("text that is too long, a blank field and an unnamed check are named before sending, and nothing is cut", async ({ page, api }) => {
  const id = await scopeWithHandoff(api, "Alpha");
  await api.acknowledge(id, 1, "accepted", "reviewer");
  await openScope(page, id);
  const { position } = await api.resume(id);
  await field(page, "Next Action").focus();
  await page.keyboard.insertText("x".repeat(9000));
  await expect(region(page, "Hand off")).toContainText("9,000 characters; the limit is 8,192.");
  await button(page, "Send Handoff").click();
  await expect(page.getByRole("alert")).toContainText("Shorten “Next Action” to 8,192 characters.");
  await expect(field(page, "Next Action")).toHaveValue("x".repeat(9000));

  await page.getByText("Record the Outcome").click();
  await page.getByRole("combobox", { name: "Result", exact: true }).selectOption("failed");
  await field(page, "What happened").fill("It broke");
  await button(page, "Add a check").click();
  await page.getByLabel("Result of Checks 1").selectOption("failed");
  await button(page, "Record Outcome").click();
  await expect(page.getByRole("alert")).toHaveText("Fill in “Checks 1”.");

  await page.getByLabel("Language").selectOption("zh-CN");
  await field(page, "当前进度 1").fill("  ");
  await button(page, "发送交接").click();
  await expect(page.getByRole("alert")).toHaveText("请填写“当前进度 1”。");
  await expect(field(page, "当前进度 1")).toBeFocused();
  expect((await api.resume(id)).position).toBe(position);
});

test("a credential is refused by its field's name, and is stored only on a second word", async ({ page, api }) => {
  const id = await scopeWithHandoff(api, "Alpha");
  const text = `Use ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"}`;
  await openScope(page, id);
  await field(page, "Next Action").fill(text);
  await button(page, "Send Handoff").click();
  await expect(page.getByRole("alert")).toContainText("“Next Action” seems to hold a credential");
  expect((await api.resume(id)).current_revision).toBe(1);
  await button(page, "It is no secret: send it").click();
  await expect(page.getByText("Sent as revision 2.")).toBeVisible();
  expect((await api.resume(id)).content.next_action.text).toBe(text);
});

for (const lost of ["request", "reply"]) {
  test(`when a Handoff's ${lost} is lost, sending it again after a reload records it once`, async ({ page, api }) => {
    const id = await scopeWithHandoff(api, "Alpha");
    await openScope(page, id);
    await loseNext(page, lost);
    await field(page, "Objective").fill("Sent once");
    await button(page, "Send Handoff").click();
    await expect(page.getByText("The server did not say whether this arrived")).toBeVisible();
    await expect(field(page, "Objective")).toBeDisabled();

    await page.reload();
    await button(page, "Send again").click();
    await expect(page.getByText("Sent as revision 2.")).toBeVisible();
    expect(await api.resume(id)).toMatchObject({ current_revision: 2, content: { objective: "Sent once" } });
  });
}

test("after a lost reply, editing again shows the revision as one's own, and the timeline tells sent from unsent", async ({ page, api }) => {
  const id = await scopeWithHandoff(api, "Alpha");
  await api.handoff(id, { objective: "Only prepared", prepare_only: true });
  await openScope(page, id);
  await loseNext(page, "reply");
  await field(page, "Objective").fill("It arrived");
  await button(page, "Send Handoff").click();
  await button(page, "Edit again").click();
  await tick(page);
  await expect(region(page, "Hand off").getByRole("alert")).toContainText(/Handoff sent.*reviewer.*Revision 2/);
  await button(page, "Continue with my draft").click();
  await expect(button(page, "Discard")).toBeHidden();
  await expect(region(page, "Timeline").getByRole("listitem")).toHaveText([/^Handoff sent.*Revision 1/, /^Handoff prepared, not sent/, /^Handoff sent.*Revision 2/]);
});

test("history shows the count, the last 20 revisions, and what differs between any two", async ({ page, api }) => {
  const id = await api.scope("Alpha");
  for (let step = 1; step <= 23; step++) await api.handoff(id, { objective: `Reach step ${step}`, state: ["Constant", `At ${step}`] });
  await openScope(page, id);
  const history = region(page, "Revisions");
  await expect(history).toContainText("The last 20 of 23");
  await expect(history.getByRole("listitem")).toHaveText(Array.from({ length: 20 }, (_, index) => new RegExp(`^Revision ${23 - index}Reach`)));

  await page.getByLabel("From revision").selectOption("2");
  await page.getByLabel("To revision").selectOption("17");
  await expect(history.getByRole("deletion")).toHaveText([/Reach step 2$/, /At 2$/]);
  await expect(history.getByRole("insertion")).toHaveText([/Reach step 17/, /At 17/]);
});

test("evidence that was swapped between two statements is listed as a change", async ({ page, api }) => {
  const id = await api.scope("Alpha");
  const [tests, lint] = [await api.verified(id, "Tests pass", "run-1", "ok"), await api.verified(id, "Lint passes", "run-2", "ok")];
  await api.handoff(id, { state: [tests, lint] });
  await api.handoff(id, { state: [{ ...tests, evidence: lint.evidence }, { ...lint, evidence: tests.evidence }] });
  await openScope(page, id);
  await page.getByText("2 added, 2 removed").click();
  await expect(region(page, "Changes").getByRole("insertion")).toHaveText(["+run-2: Tests pass", "+run-1: Lint passes"]);
});

test("a late reply for one Scope is dropped after a switch to another", async ({ page, api }) => {
  const slow = await scopeWithHandoff(api, "Alpha");
  await scopeWithHandoff(api, "Beta");
  const reply = await hold(page, RESUME, (request) => request.postData().includes(slow));
  await page.goto(`/?view=scope&scope=${slow}`);
  await reply.arrived;
  await pick(page, "Beta");
  await expect(field(page, "Objective")).toHaveValue("Objective of Beta");
  await reply.release();
  await expect(field(page, "Objective")).toHaveValue("Objective of Beta");
  await expect(page.getByRole("main")).not.toContainText("Alpha");
});

test("a send that ends after a switch goes to its own Scope, and leaves the other's draft alone", async ({ page, api }) => {
  const [first, second] = [await scopeWithHandoff(api, "Alpha"), await scopeWithHandoff(api, "Beta")];
  await openScope(page, first);
  const reply = await hold(page, HAND_OFF);
  await field(page, "Objective").fill("For Alpha");
  await button(page, "Send Handoff").click();
  await reply.arrived;
  await pick(page, "Beta");
  await field(page, "Objective").fill("For Beta");
  await reply.release();
  await expect(page.getByRole("navigation", { name: "Drafts" }).getByRole("link")).toHaveText(["Beta"]);
  await expect(field(page, "Objective")).toHaveValue("For Beta");
  expect((await api.resume(first)).content.objective).toBe("For Alpha");
  expect((await api.resume(second)).current_revision).toBe(1);
});
