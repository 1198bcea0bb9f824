import { button, confirmChecks, expect, field, hold, link, openScope, pick, region, REPORT, test, tick } from "./support/fixtures.js";

const CHOICES = ["Accept", "Ask to clarify", "Decline"];

async function scopeWithHandoff(api, title) {
  const id = await api.scope(title);
  await api.handoff(id, { objective: `Objective of ${title}` });
  return id;
}

async function readyToAnswer(page) {
  await field(page, "Receiver").fill("codex");
  await field(page, "Message").fill("A reason");
  await confirmChecks(page);
}

async function expectChoices(page, enabled) {
  for (const choice of CHOICES) await expect(button(page, choice)).toBeEnabled({ enabled });
}

test("a draft survives a refresh, a change of locale, a change of Scope and a reload", async ({ page, api }) => {
  const id = await scopeWithHandoff(api, "Alpha");
  await scopeWithHandoff(api, "Beta");
  await openScope(page, id);
  await field(page, "Objective").fill("My unsent words");
  await field(page, "Message").fill("My unsent question");

  await api.acknowledge(id, 1, "declined", "reviewer", "No time");
  await button(page, "Refresh").click();
  await expect(page.locator(".heading")).toContainText("Declined");
  await expect(field(page, "Objective")).toHaveValue("My unsent words");

  await page.getByLabel("Language").selectOption("zh-CN");
  await expect(field(page, "目标")).toHaveValue("My unsent words");
  await page.getByLabel("语言").selectOption("en");

  await pick(page, "One Scope", "Beta");
  await expect(field(page, "Objective")).toHaveValue("Objective of Beta");
  await link(page.getByRole("navigation", { name: "Drafts" }), "Alpha").click();
  await expect(field(page, "Objective")).toHaveValue("My unsent words");

  await page.reload();
  await expect(field(page, "Objective")).toHaveValue("My unsent words");
  await expect(field(page, "Message")).toHaveValue("My unsent question");
  expect(await api.records(id, "current-work-handoff")).toHaveLength(1);
});

test("refresh pauses while a draft exists, and resumes when it is discarded", async ({ page, api }) => {
  const id = await scopeWithHandoff(api, "Alpha");
  await openScope(page, id);
  await field(page, "Objective").fill("My unsent words");
  await expect(page.getByText("Refresh paused")).toBeVisible();
  const reports = [];
  page.on("request", (request) => request.url().endsWith("/handoff-reports/get") && reports.push(request));
  await api.handoff(id, { objective: "Someone else's words" });
  await tick(page);
  await expect(page.getByText("Revision 2 has been sent")).toBeVisible();
  expect(reports).toEqual([]);
  await expect(field(page, "Objective")).toHaveValue("My unsent words");

  await button(page, "Discard").click();
  await tick(page);
  await expect(field(page, "Objective")).toHaveValue("Someone else's words");
});

test("a refresh that was on its way when a draft began changes nothing", async ({ page, api }) => {
  const id = await scopeWithHandoff(api, "Alpha");
  await openScope(page, id);
  await api.handoff(id, { objective: "Someone else's words" });
  const reply = await hold(page, REPORT);
  await tick(page);
  await reply.arrived;
  await field(page, "Message").fill("A question about revision 1");
  await reply.release();
  await expect(page.getByText("Revision 2 has been sent")).toBeVisible();
  await expect(field(page, "Objective")).toHaveValue("Objective of Alpha");
});

for (const lost of ["request", "reply"]) {
  test(`when the commit's ${lost} is lost, a retry commits the same Prepared Handoff`, async ({ page, api }) => {
    const id = await scopeWithHandoff(api, "Alpha");
    await openScope(page, id);
    const sent = [];
    page.on("request", (request) => /prepare-current|commit/.test(request.url()) && sent.push(request));
    await page.route("**/v1/handoff/commit", async (route) => {
      if (lost === "reply") await route.fetch();
      await route.abort();
    }, { times: 1 });
    await field(page, "Objective").fill("Sent once");
    await button(page, "Send Handoff").click();
    await expect(page.getByText("was prepared, but its commit was not confirmed")).toBeVisible();
    await expect(field(page, "Objective")).toBeDisabled();

    await page.reload();
    await button(page, "Retry commit").click();
    await expect(page.getByText("Sent as revision 2.")).toBeVisible();
    expect(sent.map((request) => request.url().split("/").at(-1))).toEqual(["prepare-current", "commit", "commit"]);
    expect(sent[2].postData()).toBe(sent[1].postData());
    expect(await api.latest(id)).toMatchObject({ current_revision: { revision: 2 }, content: { objective: "Sent once" } });
    expect(await api.records(id, "current-work-handoff")).toHaveLength(2);
  });
}

test("sending conflicts if the head has moved, until the sender has chosen to go on from it", async ({ page, api }) => {
  const id = await scopeWithHandoff(api, "Alpha");
  await openScope(page, id);
  await field(page, "Objective").fill("Mine");
  await api.handoff(id, { objective: "Theirs" });
  await button(page, "Send Handoff").click();
  await expect(page.getByText("Someone sent revision 2 while you were editing")).toBeVisible();
  expect((await api.latest(id)).content.objective).toBe("Theirs");

  await button(region(page, "Hand off"), "Refresh").click();
  await expect(region(page, "Take over")).toContainText("Revision 2");
  await expect(button(page, "Send Handoff")).toBeDisabled();
  await button(page, "Continue on revision 2").click();
  await button(page, "Send Handoff").click();
  await expect(page.getByText("Sent as revision 3.")).toBeVisible();
  expect((await api.latest(id)).content.objective).toBe("Mine");
});

test("once the head has moved past the card, all three choices are blocked until a refresh", async ({ page, api }) => {
  const id = await scopeWithHandoff(api, "Alpha");
  await openScope(page, id);
  await readyToAnswer(page);
  await expectChoices(page, true);
  await api.handoff(id, { objective: "Stop, and wait for the owner" });
  await button(page, "Accept").click();
  await expect(page.getByText("Revision 2 has been sent")).toBeVisible();
  await expectChoices(page, false);
  expect(await api.records(id, "handoff-receipt")).toEqual([]);

  await button(page, "Show the new revision").click();
  await expect(button(page, "Decline")).toBeEnabled();
  // The checks were made on revision 1.
  await expect(button(page, "Accept")).toBeDisabled();
  await confirmChecks(page);
  await button(page, "Accept").click();
  await expect(page.locator(".heading")).toContainText("Accepted");
  expect(await api.records(id, "handoff-receipt")).toMatchObject([{ selected_revision: { revision: 2 } }]);
});

test("history shows the count and the last 20 revisions, up to the frozen one only", async ({ page, api }) => {
  const id = await api.scope("Alpha");
  for (let step = 1; step <= 23; step++) await api.handoff(id, { objective: `Reach step ${step}`, state: ["Constant", `At ${step}`] });
  const reply = await hold(page, REPORT);
  await page.goto(`/?view=scope&scope=${id}`);
  await reply.arrived;
  await api.handoff(id, { objective: "After the report froze" });
  await reply.release();

  const history = region(page, "Revisions");
  await expect(history).toContainText("The last 20 of 23");
  await expect(history.getByRole("listitem")).toHaveText(Array.from({ length: 20 }, (_, index) => new RegExp(`^Revision ${23 - index}Reach`)));
  await expect(history.getByRole("listitem").first()).toContainText("Current");
  await expect(history).not.toContainText("Revision 24");
  await readyToAnswer(page);
  await expectChoices(page, false);

  await page.getByLabel("From revision").selectOption("2");
  await page.getByLabel("To revision").selectOption("17");
  await expect(history.getByRole("deletion")).toContainText(["Reach step 2", "At 2"]);
  await expect(history.getByRole("insertion")).toContainText(["Reach step 17", "At 17"]);
  await expect(region(page, "Changes")).not.toContainText("Constant");
});

for (const [name, url] of [["report", REPORT], ["preflight", "**/v1/handoff/continue"]]) {
  test(`a late ${name} for one Scope is dropped after a switch to another`, async ({ page, api }) => {
    const slow = await scopeWithHandoff(api, "Alpha");
    await scopeWithHandoff(api, "Beta");
    const reply = await hold(page, url, (request) => request.postData().includes(slow));
    await page.goto(`/?view=scope&scope=${slow}`);
    await reply.arrived;
    await pick(page, "One Scope", "Beta");
    await expect(field(page, "Objective")).toHaveValue("Objective of Beta");
    await reply.release();
    await expect(field(page, "Objective")).toHaveValue("Objective of Beta");
    await expect(page.getByRole("main")).not.toContainText("Alpha");
  });
}

test("a send that ends after a switch goes to its own Scope, and leaves the other's draft alone", async ({ page, api }) => {
  const [first, second] = [await scopeWithHandoff(api, "Alpha"), await scopeWithHandoff(api, "Beta")];
  await openScope(page, first);
  const reply = await hold(page, "**/prepare-current");
  await field(page, "Objective").fill("For Alpha");
  await button(page, "Send Handoff").click();
  await reply.arrived;
  await pick(page, "One Scope", "Beta");
  await field(page, "Objective").fill("For Beta");
  await reply.release();
  await expect(page.getByRole("navigation", { name: "Drafts" }).getByRole("link")).toHaveText(["Beta"]);
  await expect(field(page, "Objective")).toHaveValue("For Beta");
  expect((await api.latest(first)).content.objective).toBe("For Alpha");
  expect((await api.latest(second)).current_revision.revision).toBe(1);
});
