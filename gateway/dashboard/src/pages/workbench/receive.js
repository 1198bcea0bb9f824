// Receiving a Handoff: the evidence preflight, the receiver's own three checks, and the three choices.

import { h } from "../../lib/dom.js";
import { t } from "../../lib/words.js";
import { evidenceChecks } from "../../parts/evidence.js";
import { icon } from "../../parts/icons.js";
import { field, segments, submitButton, textArea } from "../../parts/inputs.js";
import { authorName, bullets, disclosure, facts, hero, meta, panel, revisionName, when } from "../../parts/kit.js";
import { look, status } from "../../parts/status.js";
import { Step } from "./step.js";

/** @typedef {import("./bench.js").Bench} Bench */
/** @typedef {import("./bench.js").Work} Work */
/** @typedef {{message: string, checks: Record<string, string>, checked_revision: number}} Answer */

/** Each check, with what the API calls its failure. */
const CHECKS = { live_state: "mismatch", capability: "insufficient", authorization: "insufficient" };
const UNCHECKED = Object.fromEntries(Object.keys(CHECKS).map((name) => [name, "not_checked"]));
const CHOICES = ["accepted", "needs_clarification", "declined"];

/** What a choice still lacks, as a key of words. @param {Work} handoff @param {Omit<Answer, "checked_revision">} answer @param {string} choice */
function lack(handoff, { checks, message }, choice) {
  if (choice !== "accepted") return message.trim() ? null : "reason";
  if (handoff.evidence_checks.some((check) => check.status !== "available")) return "evidence";
  return Object.values(checks).every((value) => value === "confirmed") ? null : "checks";
}

/** @param {Bench} bench @param {string} [published] The id of a Handoff that was published into the Scope. @returns {Step<Answer>} */
export const receiptStep = (bench, published = "") => new Step(bench, `receipt${published}`, () => ({ message: "", checks: UNCHECKED, checked_revision: 0 }));

/** @param {Bench} bench @param {Work} handoff @param {string} [published] */
export function receiptForm(bench, handoff, published) {
  const step = receiptStep(bench, published);
  const revision = handoff.reference?.revision ?? 0;
  const { message } = step.fields;
  // Checks that were made on another revision do not count.
  const checks = step.fields.checked_revision === revision ? step.fields.checks : UNCHECKED;
  const lacks = CHOICES.map((choice) => lack(handoff, { checks, message }, choice));
  const hint = `lacks${published ?? ""}`;
  /** @param {string} choice @param {{take_over?: boolean}} [insist] */
  const send = (choice, insist) => step.send("/v1/work/acknowledge", {
    ...(published ? { published } : { revision }), status: choice, receiver_checks: checks, message: message.trim() || null, ...insist,
  }, `ui.receive.${choice}.done`);
  const buttons = h("div.row.choices.first", CHOICES.map((choice, index) => submitButton([icon(look(choice).name), t(`ui.receive.${choice}`)], {
    "data-choice": choice, class: index === 0 ? null : "plain", disabled: step.behind || Boolean(lacks[index]), "aria-describedby": hint,
  })));
  return step.view({ submit: send, buttons, takeOver: () => send("accepted", { take_over: true }) },
    h("div.field", h("h3.label", t("ui.receive.checks")), Object.entries(CHECKS).map(([name, failed]) => h("div.question",
      h("p.grow", t(`ui.receive.${name}`), h("span.note", t(`ui.receive.${name}.text`))),
      segments(t(`ui.receive.${name}`), checks[name], ["not_checked", failed, "confirmed"].map((value) => [value, t(`ui.check.${value}`)]),
        (value) => step.edit({ checked_revision: revision, checks: { ...checks, [name]: value } }))))),
    field(t("field.message"), textArea(message, step.setter("message"), { placeholder: t("ui.receive.message_hint") })),
    h("p.note.lacks", { id: hint }, [...new Set(lacks)].filter(Boolean).map((reason) => t(`ui.receive.needs.${reason}`)).join(" ")));
}

/** @param {Api.WorkEvent | null} receipt */
export function receiptNote(receipt) {
  return receipt && h("div.receipt",
    h("p.row.spread",
      h("strong", status("transfer_state", receipt.status ?? "", t(`ui.receive.by.${receipt.status}`, { receiver: receipt.receiver ?? "" }))),
      h("span.note", when(receipt.recorded_at))),
    receipt.summary && h("p.prose", receipt.summary));
}

/** @param {Api.Checkout} checkout */
function checkoutFacts({ branch, commit, uncommitted_files: files, pushed }) {
  return meta(branch, h("code", commit.slice(0, 7)), Boolean(files) && t("ui.checkout.uncommitted", { n: files ?? 0 }), pushed === false && t("ui.checkout.unpushed"));
}

/** Who sent a Handoff, from where, and the question that it answers. @param {Work} work */
function envelope({ author, recorded_at: at, to, checkout, checkout_carried: carried, question, answer }) {
  return facts([
    [t("ui.receive.sender"), (author || at) && meta(authorName(author), when(at))],
    [t("field.to"), to],
    [t(carried ? "ui.checkout.earlier" : "ui.checkout"), checkout && checkoutFacts(checkout)],
    [t("ui.question.by", { name: question?.receiver ?? "" }), question && h("p.prose", question.summary)],
    [t("field.text"), answer && h("p.prose", answer)],
  ]);
}

/** @param {Bench} bench */
export function receive(bench) {
  const { work } = bench;
  const { reference, content, holder, receipt } = work;
  if (!reference || !content) return panel(t("ui.receive"), {}, hero("inbox", t("ui.receive.none"), t("ui.receive.none.text")));
  // Once the work is held or done, another answer is possible but rare.
  const rare = holder || work.standing === "done";
  return panel(t("ui.receive"), { aside: h("span.badge", revisionName(reference.revision)) }, h("div.body.stack",
    receiptNote(holder),
    receipt?.position !== holder?.position && receiptNote(receipt),
    envelope(work),
    h("div.field",
      h("h3.label", t("ui.receive.preflight")),
      evidenceChecks(work),
      h("p.note", t("ui.receive.preflight.text"))),
    content.omissions.length > 0 && h("div.field", h("h3.label", t("field.omissions")), bullets(content.omissions.map(({ text }) => text))),
    rare ? disclosure(`answer after ${receipt?.position}`, t("ui.receive.again"), () => receiptForm(bench, work), { open: receiptStep(bench).editing }) : receiptForm(bench, work)));
}
