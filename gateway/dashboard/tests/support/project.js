/** A small project that puts something in every part of every page. Each of its texts passes through `say`. */
export async function project(api, say = (text) => text) {
  const child = (title, parent_scope_id, fields) => api.scope(say(title), { parent_scope_id, summary: say(`About ${title}`), ...fields });
  const conventions = await child("Team conventions");
  const root = await child("Checkout");
  const refunds = await child("Refunds", root, {
    context_references: [conventions], external_references: [{ kind: "branch", value: say("feature/refunds") }],
  });
  const [tax, search, wallet, emails] = [await child("Tax rules", root), await child("Search", root), await child("Wallet", root), await child("Emails", root)];
  await api.profile(root, { timezone: "UTC" });
  await api.profile(refunds, { key: say("PAY-7").slice(0, 64), kind: "feature", labels: [say("backend").slice(0, 128)] });
  await api.profile(tax, { kind: "bug" });

  await api.contract(refunds, {
    objective: say("Refund part of an order"), in_scope: [say("The refund API")], exclusions: [say("Gift cards")],
    completion_criteria: [say("The ledger balances")], authorization_notes: [say("No deploys")], open_questions: [say("Who pays the fee?")],
    facts: [{ text: say("Half of all refunds are partial"), basis: "declared" }],
  });
  const tested = await api.verified(refunds, say("The ledger tests pass"), "test-run", say("41 passed, 0 failed"));
  await api.handoff(refunds, { objective: say("Refund an order"), state: [say("The schema is drafted")], next: say("Write the ledger tests") });
  await api.handoff(refunds, {
    objective: say("Refund part of an order"), state: [tested, say("Rounding is unfinished")],
    next: say("Round half to even"), omissions: [say("CI could not be reached")],
  });
  await api.acknowledge(refunds, 2, "accepted", say("codex"), say("On it"));

  await api.handoff(tax, { objective: say("Charge the right VAT"), state: [say("The rate table is missing")], disposition: "blocked", to: "reviewer", next: say("Get the rate table from finance") });
  await api.handoff(search, { objective: say("Find orders by email"), next: say("Add the index"), author: "reviewer" });
  await api.acknowledge(search, 1, "needs_clarification", say("claude-code"), say("Which database is meant?"));
  await api.handoff(wallet, { objective: say("Pay from a wallet") });
  await api.acknowledge(wallet, 1, "accepted", say("codex"));
  await api.outcome(wallet, say("codex"), say("Released"), {
    checks: [{ name: say("cargo test"), status: "passed", basis: "declared" }], remaining_work: [say("Announce it")],
  });
  await api.close(wallet);
  await api.publish(refunds, 2, emails);

  await api.activity(refunds, { title: say("Tried banker's rounding"), agent: { label: say("codex").slice(0, 128) }, vcs_context: { branch: say("feature/refunds") } });
  await api.activity(root, { source: "other", assigned: false, title: say("Bumped dependencies") });
  return { conventions, root, refunds, tax, search, wallet, emails };
}
