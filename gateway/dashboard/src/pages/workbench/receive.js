// Taking a Handoff over: the evidence preflight, the receiver's own three checks, and the three choices.

import { call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { Form } from "../../lib/drafts.js";
import { refresh } from "../../lib/live.js";
import { preferences } from "../../lib/storage.js";
import { toast } from "../../lib/toast.js";
import { t } from "../../lib/words.js";
import { evidenceChecks } from "../../parts/evidence.js";
import { icon } from "../../parts/icons.js";
import { field, form, segments, textArea, withValue } from "../../parts/inputs.js";
import { button, failure, hero, panel, revisionName } from "../../parts/kit.js";
import { look, progress, status } from "../../parts/status.js";
import { checkHead, movedTo } from "./head.js";
import { focusOutcome } from "./outcome.js";

/** @typedef {import("./page.js").Bench} Bench */
/** @typedef {{receiver: string, message: string, revision: number, checks: Record<string, string>}} Answer */

/** Each check, with what the API calls its failure. */
const CHECKS = { live_state: "mismatch", capability: "insufficient", authorization: "insufficient" };
const UNCHECKED = Object.fromEntries(Object.keys(CHECKS).map((name) => [name, "not_checked"]));
const CHOICES = ["accepted", "needs_clarification", "declined"];

class HeadMoved extends Error {}

/** Checks that were made on another revision do not count. @param {Bench} bench @param {Answer} answer */
const checksOf = (bench, answer) => (answer.revision === bench.revision ? answer.checks : UNCHECKED);

/** Why a choice cannot be made now, as a key of words. @param {Bench} bench @param {Answer} answer @param {string} choice */
function hindrance(bench, answer, choice) {
  if (movedTo(bench)) return "moved";
  if (choice === "accepted") {
    if (bench.preflight?.evidence_checks.some((check) => check.status !== "available")) return "evidence";
    if (Object.values(checksOf(bench, answer)).some((value) => value !== "confirmed")) return "checks";
  } else if (!answer.message.trim()) return "reason";
  return answer.receiver.trim() ? null : "receiver";
}

/** @param {Bench} bench @param {Form<Answer>} editor @param {string} choice */
function acknowledge(bench, editor, choice) {
  return editor.submit(async ({ fields, sourceId }) => {
    // The server takes a Receipt for any exact revision, also one that has been replaced since the page last asked.
    await checkHead(bench);
    if (movedTo(bench)) throw new HeadMoved();
    await call("/v1/work/handoffs/acknowledge", {
      scope_id: bench.id,
      source_id: `${sourceId}-${choice}-${bench.revision}`,
      receiver: fields.receiver,
      status: choice,
      selection: "exact",
      revision: bench.preflight?.selected_revision,
      receiver_checks: checksOf(bench, fields),
      message: fields.message.trim() || null,
    });
    preferences.set("receiver", fields.receiver.trim());
    toast(`ui.receive.${choice}.done`, { revision: bench.revision });
    await refresh();
  });
}

/** @param {Bench} bench @param {Form<Answer>} editor */
function answerForm(bench, editor) {
  const { fields } = editor;
  const checks = checksOf(bench, fields);
  const hindrances = CHOICES.map((choice) => hindrance(bench, fields, choice));
  return form(() => {}, editor.busy,
    h("div.field", h("h3.label", t("ui.receive.checks")), Object.entries(CHECKS).map(([name, failed]) => h("div.question",
      h("p.grow", t(`ui.receive.${name}`), h("span.note", t(`ui.receive.${name}.text`))),
      segments(t(`ui.receive.${name}`), checks[name], ["not_checked", failed, "confirmed"].map((value) => [value, t(`ui.check.${value}`)]),
        (value) => editor.edit({ revision: bench.revision, checks: { ...checks, [name]: value } }))))),
    h("div.pair",
      field(t("ui.receive.receiver"), h("input", {
        value: fields.receiver, oninput: withValue((receiver) => editor.edit({ receiver })), maxlength: 256, placeholder: t("ui.receive.receiver_hint"),
      })),
      field(t("ui.receive.message"), textArea(fields.message, (message) => editor.edit({ message }), { placeholder: t("ui.receive.message_hint") }))),
    !(editor.error instanceof HeadMoved) && failure(editor.error),
    h("p.note", { id: "hindrances" }, [...new Set(hindrances)].filter(Boolean).map((reason) => t(`ui.receive.needs.${reason}`)).join(" ")),
    h("div.row.footer.choices",
      CHOICES.map((choice, index) => button(t(`ui.receive.${choice}`), () => acknowledge(bench, editor, choice), {
        icon: look(choice).name, class: choice === "accepted" ? "primary" : null, disabled: Boolean(hindrances[index]), "aria-describedby": "hindrances",
      })),
      editor.draft && button(t("ui.discard"), () => editor.discard(), { class: "quiet" })));
}

/** Where the answer stands, and what follows from it. @param {Api.ScopeReport} entry */
function standing(entry) {
  const { receipt, outcome_state: state } = entry;
  return receipt && h("div.receipt",
    h("p.row.spread",
      h("strong", status("transfer_state", receipt.status ?? "", t(`ui.receive.by.${receipt.status}`, { receiver: receipt.receiver ?? "" }))),
      state === "awaiting_outcome" && button(t("ui.outcome"), focusOutcome, { icon: "flag" }),
      state === "covered" && progress(entry)),
    receipt.summary && h("p.prose", receipt.summary));
}

/** @param {Bench} bench */
export function receive(bench) {
  const { preflight, entry } = bench;
  if (!preflight) return panel(t("ui.receive"), {}, hero("inbox", t("ui.receive.none"), t("ui.receive.none.text")));
  /** @type {Form<Answer>} */
  const editor = new Form(bench.id, "receipt", { receiver: preferences.get("receiver") ?? "", message: "", revision: bench.revision, checks: UNCHECKED });
  // Once it is accepted, another answer is possible but rare.
  const unfold = (/** @type {HTMLDetailsElement} */ element) => (element.open = Boolean(editor.draft) && !editor.busy);
  return panel(t("ui.receive"), { aside: h("span.badge", revisionName(bench.revision)) }, h("div.body.stack",
    standing(entry),
    h("div.field",
      h("h3.label", t("ui.receive.preflight")),
      evidenceChecks(preflight, bench.id, bench.boundary),
      h("p.note", t("ui.receive.preflight.text"))),
    entry.transfer_state === "accepted"
      ? h("details.again", { mount: unfold }, h("summary.muted", icon("right"), t("ui.receive.again")), answerForm(bench, editor))
      : answerForm(bench, editor)));
}
