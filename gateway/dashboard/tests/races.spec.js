// Two people, each signed in with a personal token, write to one Scope at once. The second is shown what the first did
// before anything of theirs is stored, and loses nothing that they typed.

import { Api } from "./support/api.js";
import { button, confirmChecks, expect, field, openScope, region, test, tick } from "./support/fixtures.js";

test.use({ token: "a-token-for-the-browser-tests" });

/** A Scope that `prepare` has filled, open in the browsers of two people. */
async function scene({ api, person }, prepare) {
  const id = await api.scope("Refunds");
  const pages = [await person("first", { [id]: "admin" }), await person("second", { [id]: "admin" })];
  await prepare?.(id);
  for (const page of pages) await openScope(page, id);
  return [id, ...pages];
}

const news = (page) => page.getByRole("alert").filter({ hasText: "Since you began" });
const proceed = (page) => button(page, "Continue with my draft").click();

/** Presses a button, and waits until the page says that the write is stored. */
async function send(page, name, confirmation) {
  await button(page, name).click();
  await expect(page.locator(".toast")).toContainText(confirmation);
}

/** Presses a button, and expects to be shown `shown` in place of a write. */
async function expectStopped({ api, id, page }, name, shown) {
  const { position } = await api.resume(id);
  await button(page, name).click();
  await expect(news(page)).toContainText(shown);
  await expect(button(page, name)).toBeDisabled();
  expect((await api.resume(id)).position).toBe(position);
}

const OVERTAKEN = "Someone has just changed this";

async function chooseAction(page, name) {
  await page.getByText("More", { exact: true }).click();
  await button(page, name).click();
}

async function writeOutcome(page, summary) {
  await page.getByText("Record the Outcome").click();
  await page.getByRole("combobox", { name: "Result", exact: true }).selectOption("succeeded");
  await field(page, "What happened").fill(summary);
}

test("two Handoffs: the second's edits go on top of the first's, and a clash is shown @main", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person }, (scope) => api.handoff(scope, { next: "Write tests" }));
  await first.getByRole("radio", { name: "Blocked" }).check();
  await field(first, "Objective").fill("The first's objective");
  await button(first, "Add an omission").click();
  await first.keyboard.type("No rate table");
  await field(second, "Objective").fill("The second's objective");
  await field(second, "Next Action").fill("Ask finance");
  await send(first, "Send Handoff", "Sent as revision 2");

  await expectStopped({ api, id, page: second }, "Send Handoff", /Handoff sent.*Blocked.*first.*No rate table/);
  await proceed(second);
  await expect(second.getByRole("alert")).toContainText(/You both changed “Objective”.*The first's objective.*The second's objective/);
  await button(second, "Keep mine").click();
  await send(second, "Send Handoff", "Sent as revision 3");
  expect(await api.resume(id)).toMatchObject({
    author: { name: "second", verified: true },
    content: { objective: "The second's objective", disposition: "blocked", next_action: { text: "Ask finance" }, omissions: [{ text: "No rate table" }] },
  });
});

test("two first Handoffs: the second sees every field of the first's, and keeps both statements", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person });
  for (const [page, name] of [[first, "first"], [second, "second"]]) {
    await field(page, "Objective").fill(`Objective of the ${name}`);
    await field(page, "Current Progress 1").fill(`Progress of the ${name}`);
  }
  await send(first, "Send Handoff", "Sent as revision 1");
  await expectStopped({ api, id, page: second }, "Send Handoff", /Objective of the first.*Progress of the first/);
  await proceed(second);
  await button(second.getByRole("alert").filter({ hasText: "“Objective”" }), "Use theirs").click();
  await send(second, "Send Handoff", "Sent as revision 2");
  expect((await api.resume(id)).content).toMatchObject({
    objective: "Objective of the first", state: [{ text: "Progress of the first" }, { text: "Progress of the second" }],
  });
});

test("two acceptances: the second is told, and must then take over", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person }, (scope) => api.handoff(scope));
  for (const page of [first, second]) await confirmChecks(page);
  await field(second, "Message").fill("I can start today");
  await send(first, "Accept", "accepted");
  await expectStopped({ api, id, page: second }, "Accept", /Accepted.*first/);
  await proceed(second);
  await button(second, "Accept").click();
  await send(second, "Take over from first", "accepted");
  expect((await api.resume(id)).holder).toMatchObject({ receiver: "second", summary: "I can start today" });
});

test("two questions, and then two answers", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person }, (scope) => api.handoff(scope));
  await field(first, "Message").fill("Which database?");
  await field(second, "Message").fill("Which currency?");
  await send(first, "Ask to clarify", "question is sent");
  await expectStopped({ api, id, page: second }, "Ask to clarify", "Which database?");
  await proceed(second);
  await send(second, "Ask to clarify", "question is sent");

  await tick(first);
  await expect(region(first, "second asks")).toContainText("Which currency?");
  await field(first, "Answer").fill("Euros");
  await field(second, "Answer").fill("Dollars");
  await send(first, "Send answer", "answer is sent");
  await expectStopped({ api, id, page: second }, "Send answer", /Handoff sent.*first/);
  await expect(region(second, "Receive")).toContainText("Euros");
  await expect(field(second, "Answer")).toHaveValue("Dollars");
});

test("a sender's draft after an acceptance, and checks that were made on an earlier revision", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person }, (scope) => api.handoff(scope));
  await field(second, "Next Action").fill("Stop, and wait for the owner");
  await confirmChecks(first);
  await send(first, "Accept", "accepted");
  await expectStopped({ api, id, page: second }, "Send Handoff", /Accepted.*first/);
  await proceed(second);

  await first.getByText("Take over, ask or decline").click();
  await confirmChecks(first);
  await field(first, "Message").fill("Still on it");
  await send(second, "Send Handoff", "Sent as revision 2");
  await expectStopped({ api, id, page: first }, "Accept", /Handoff sent.*second/);
  await proceed(first);
  await expect(region(first, "Receive")).toContainText("Stop, and wait for the owner");
  await expect(button(first, "Accept")).toBeDisabled();
});

test("two contracts, and then two Outcomes", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person }, (scope) => api.contract(scope, { objective: "Refund orders" }));
  for (const page of [first, second]) await button(page, "Write a contract").click();
  await field(first, "Included 1").fill("Card payments");
  await field(second, "Done when 1").fill("The ledger balances");
  await send(first, "Record contract", "contract is recorded");
  await expectStopped({ api, id, page: second }, "Record contract", "Card payments");
  await proceed(second);
  await send(second, "Record contract", "contract is recorded");
  expect((await api.resume(id)).contract).toMatchObject({ in_scope: ["Card payments"], completion_criteria: ["The ledger balances"] });

  await first.reload();
  await writeOutcome(first, "Cards are refunded");
  await writeOutcome(second, "The ledger is checked");
  await send(first, "Record Outcome", "Outcome is recorded");
  await expectStopped({ api, id, page: second }, "Record Outcome", "Cards are refunded");
  await proceed(second);
  await send(second, "Record Outcome", "Outcome is recorded");
  expect(await api.records(id, "task-outcome")).toMatchObject([{ summary: "Cards are refunded" }, { summary: "The ledger is checked" }]);
});

test("closing while another hands off", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person }, (scope) => api.handoff(scope));
  await button(second, "Close the work").click();
  await field(second, "How it ended").fill("Released on Monday");
  await field(first, "Objective").fill("One more thing");
  await send(first, "Send Handoff", "Sent as revision 2");
  await expectStopped({ api, id, page: second }, "Close as done", "One more thing");
  await proceed(second);
  await send(second, "Close as done", "closed");
  expect(await api.resume(id)).toMatchObject({ standing: "done", content: { state: [{ text: "Released on Monday" }] } });
});

test("two edits of the Scope itself", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person });
  for (const page of [first, second]) await chooseAction(page, "Edit Scope");
  await field(first, "Title").fill("Returns");
  await field(second, "Summary").fill("Money that goes back");
  await send(first, "Save", "saved");
  await expectStopped({ api, id, page: second }, "Save", "Returns");
  await proceed(second);
  await send(second, "Save", "saved");
  expect(await api.call(`/v1/scopes/${id}`)).toMatchObject({ title: "Returns", summary: "Money that goes back" });
});

test("an edit of the title, and one of the key", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person });
  for (const page of [first, second]) await chooseAction(page, "Edit Scope");
  await field(first, "Title").fill("Returns");
  await field(second, "Key").fill("PAY-8");
  await send(first, "Save", "saved");
  await expectStopped({ api, id, page: second }, "Save", "Returns");
  expect((await api.call("/v1/handoff-reports/profiles/get", { scope_id: id })).key).toBe(null);
  await proceed(second);
  await send(second, "Save", "saved");
  await expect(second.locator(".heading")).toContainText("ReturnsPAY-8");
});

test("declining what another has accepted", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person }, (scope) => api.handoff(scope));
  await confirmChecks(first);
  await field(second, "Message").fill("Nobody has time");
  await send(first, "Accept", "accepted");
  await expectStopped({ api, id, page: second }, "Decline", /Accepted.*first/);
  await proceed(second);
  await expect(field(second, "Message")).toHaveValue("Nobody has time");
});

test("two takeovers: the second is told who holds the work by now", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person }, async (scope) => api.acknowledge(scope, await api.handoff(scope), "accepted", "codex"));
  for (const page of [first, second]) {
    await page.getByText("Take over, ask or decline").click();
    await confirmChecks(page);
    await button(page, "Accept").click();
    await expect(button(page, "Take over from codex")).toBeVisible();
  }
  await send(first, "Take over from codex", "accepted");
  await button(second, "Take over from codex").click();
  await expect(news(second)).toContainText(/Accepted.*first/);
  expect((await api.resume(id)).holder.receiver).toBe("first");
});

test("two answers to a published Handoff, whose origin neither may read", async ({ api, person }) => {
  const origin = await api.scope("Ledger");
  const [id, first, second] = await scene({ api, person }, async (scope) => api.publish(origin, await api.handoff(origin), scope));
  for (const [page, question] of [[first, "Which database?"], [second, "Which currency?"]]) {
    await page.getByText("Read and answer").click();
    await field(page, "Message").fill(question);
  }
  await send(first, "Ask to clarify", "question is sent");
  await expectStopped({ api, id, page: second }, "Ask to clarify", "Which database?");
  await proceed(second);
  await send(second, "Ask to clarify", "question is sent");
  expect(await api.records(id, "handoff-receipt")).toMatchObject([{ message: "Which database?" }, { message: "Which currency?" }]);
});

test("archiving while another hands off, archiving twice, and undoing it after another's change", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person }, (scope) => api.handoff(scope));
  const state = async () => (await api.call("/v1/handoff-reports/profiles/get", { scope_id: id })).catalog_state;
  await field(first, "Objective").fill("One more thing");
  await send(first, "Send Handoff", "Sent as revision 2");
  await chooseAction(second, "Archive");
  await expect(second.locator(".toast")).toContainText(OVERTAKEN);
  await expect(field(second, "Objective")).toHaveValue("One more thing");
  expect(await state()).toBe("included");

  await chooseAction(second, "Archive");
  await expect(second.locator(".heading")).toContainText("Archived");
  await chooseAction(first, "Archive");
  await expect(first.locator(".toast")).toContainText(OVERTAKEN);
  await expect(first.locator(".heading")).toContainText("Archived");

  await chooseAction(first, "Unarchive");
  await expect(first.locator(".heading")).not.toContainText("Archived");
  await send(second, "Undo", OVERTAKEN);
  await expect(second.locator(".heading")).not.toContainText("Archived");
});

test("a Handoff in a Scope that another has just archived", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person }, (scope) => api.handoff(scope));
  await field(second, "Objective").fill("One more thing");
  await chooseAction(first, "Archive");
  await expect(first.locator(".heading")).toContainText("Archived");
  await expectStopped({ api, id, page: second }, "Send Handoff", "This Scope has been archived");
  await proceed(second);
  await send(second, "Send Handoff", "Sent as revision 2");
  expect((await api.resume(id)).content.objective).toBe("One more thing");
});

test("two new Scopes of one title", async ({ api, person }) => {
  const [, first, second] = await scene({ api, person });
  const created = async () => (await api.call("/v1/scopes/find", { query: "Return labels" })).items;
  for (const page of [first, second]) {
    await chooseAction(page, "Add work beneath");
    await field(page, "Title").fill("Return labels");
  }
  await button(first, "Create Scope").click();
  await expect(first.locator(".trail")).toContainText("Return labels");
  await button(second, "Create Scope").click();
  await expect(second.getByRole("alert")).toContainText("There is already a Scope named “Return labels” here.");
  expect(await created()).toHaveLength(1);
  await button(second, "Create another").click();
  await expect(second.locator(".trail")).toContainText("Return labels");
  expect(await created()).toHaveLength(2);
});

test("two lessons from one Outcome: the second sees the first's, and may add their own", async ({ api, person }) => {
  const [id, first, second] = await scene({ api, person }, async (scope) => {
    await api.acknowledge(scope, await api.handoff(scope), "accepted", "codex");
    await api.outcome(scope, "codex", "Released");
  });
  for (const [page, text] of [[first, "Lock the row"], [second, "Retry once"]]) {
    await page.getByText("Propose a lesson").click();
    for (const name of ["Situation", "What was done", "Outcome", "Lesson"]) await field(region(page, "Outcome"), name).fill(text);
  }
  await send(first, "Propose", "waits for a review");
  await button(second, "Propose").click();
  await expect(news(second)).toContainText("Lock the row");
  expect((await api.call("/v1/candidates/list", { scope_id: id })).candidates).toHaveLength(1);
  await proceed(second);
  await send(second, "Propose", "waits for a review");
  for (const text of ["Lock the row", "Retry once"]) await expect(region(second, "Lessons to review")).toContainText(text);
});

/** A scene with one lesson to review, and its panel on each page. */
async function reviewScene({ api, person }) {
  const [, ...pages] = await scene({ api, person }, async (scope_id) => {
    const { source } = await api.call("/v1/sources/content", { scope_id, source_id: "run", content: "A deadlock" });
    const proposal = { situation: "Two refunds", action: "Locked", outcome: "No deadlock", lesson: "Lock" };
    await api.call("/v1/experience/propose", { scope_id, proposal, source_refs: [source] });
  });
  const panels = pages.map((page) => region(page, "Lessons to review"));
  for (const panel of panels) await expect(panel).toBeVisible();
  return [...pages, ...panels];
}

test("two rewordings of a lesson, and then a rejection of what another has approved", async ({ api, person }) => {
  const [first, second, firsts, seconds] = await reviewScene({ api, person });
  for (const panel of [firsts, seconds]) await panel.getByText("Reword it").click();
  await field(firsts, "Situation").fill("Two refunds of one order");
  await field(seconds, "Lesson").fill("Lock the row");
  await send(first, "Save", "reworded");
  await button(second, "Save").click();
  await expect(news(second)).toContainText("Two refunds of one order");
  await proceed(second);
  await send(second, "Save", "reworded");
  await tick(first);
  await expect(firsts).toContainText(/Two refunds of one order.*Lock the row/);

  await field(seconds, "Or reject it, because").fill("One case proves nothing");
  await send(first, "Approve", "approved");
  await button(second, "Reject").click();
  await expect(seconds.getByRole("alert")).toContainText(/already approved.*One case proves nothing/);
  await button(seconds, "Discard").click();
  await expect(seconds).toBeHidden();
  await expect(second.getByRole("navigation", { name: "Drafts" })).toBeHidden();
});

test("a rewording of a lesson that another has rejected", async ({ api, person }) => {
  const [first, second, firsts, seconds] = await reviewScene({ api, person });
  await seconds.getByText("Reword it").click();
  await field(seconds, "Lesson").fill("Lock the row");
  await field(firsts, "Or reject it, because").fill("Too vague");
  await send(first, "Reject", "rejected");
  await second.reload();
  await expect(seconds.getByRole("alert")).toContainText(/already rejected.*Too vague.*Lock the row/);
});

/** Two admins of the server, each on the page of people, with the grants of one Scope. */
async function peopleScene({ api, person }) {
  const id = await api.scope("Refunds");
  await api.call("/v1/access/users/add", { name: "codex" });
  const pages = [await person("first", {}), await person("second", {})];
  for (const name of ["first", "second"]) await api.call("/v1/access/grants/add", { name, role: "server.admin" });
  for (const page of pages) {
    page.on("dialog", (question) => question.accept());
    await page.goto(`/?view=people&root=${id}`);
    await expect(button(page, "Grant")).toBeVisible();
    await expect(button(page, "Revoke codex")).toBeVisible();
  }
  return pages;
}

test("two grants to one person, and then taking back a grant that another has replaced", async ({ api, person }) => {
  const [first, second] = await peopleScene({ api, person });
  const [firsts, seconds] = [first, second].map((page) => region(page, "Access to Refunds"));
  for (const panel of [firsts, seconds]) await field(panel, "Name").fill("codex");
  await first.getByLabel("Also everything beneath it").uncheck();
  await button(first, "Grant").click();
  await expect(firsts.getByRole("listitem")).toHaveText([/codex.*alone/]);
  await button(second, "Grant").click();
  await expect(seconds.getByRole("alert")).toContainText(OVERTAKEN);
  await expect(seconds.getByRole("listitem")).toHaveText([/codex.*alone.*granted by first/]);
  await button(second, "Grant").click();
  await expect(seconds.getByRole("listitem")).toHaveText([/codex.*and all beneath.*granted by second/]);

  await send(first, "Take contributor from codex", OVERTAKEN);
  await expect(firsts.getByRole("listitem")).toHaveText([/granted by second/]);
});

test("two new tokens for one person: the first's goes on working, and a revocation is stopped too", async ({ api, person }) => {
  const [first, second] = await peopleScene({ api, person });
  await button(first, "New token for codex").click();
  const token = await first.locator(".secret").textContent();
  await send(second, "New token for codex", OVERTAKEN);
  await expect(second.locator(".secret")).toBeHidden();
  expect((await new Api(api.url, token).call("/v1/access/whoami")).name).toBe("codex");

  await button(second, "New token for codex").click();
  await expect(second.locator(".secret")).toBeVisible();
  await send(first, "Revoke codex", OVERTAKEN);
  await expect(button(first, "Revoke codex")).toBeVisible();
});

test("adding one person twice, and a new token for someone whom another has revoked", async ({ api, person }) => {
  const [first, second] = await peopleScene({ api, person });
  const [firsts, seconds] = [first, second].map((page) => region(page, "People and services"));
  for (const panel of [firsts, seconds]) {
    await panel.getByText("Add a person").click();
    await field(panel, "Name").fill("robin");
  }
  await button(first, "Add, and show the token").click();
  await expect(button(first, "Revoke robin")).toBeVisible();
  await button(second, "Add, and show the token").click();
  await expect(seconds.getByRole("alert")).toContainText("Someone has this name already");
  await expect(button(second, "Revoke robin")).toBeVisible();

  await button(first, "Revoke codex").click();
  await expect(firsts).toContainText(/codex\s*Revoked/);
  await send(second, "New token for codex", OVERTAKEN);
  await expect(seconds).toContainText(/codex\s*Revoked/);
  await expect(second.locator(".secret")).toBeHidden();
});
