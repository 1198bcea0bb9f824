// Closing a Handoff: the Outcome of the work, tied to the Receipt that accepted it.

import { call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { Form } from "../../lib/drafts.js";
import { refresh } from "../../lib/live.js";
import { toast } from "../../lib/toast.js";
import { t } from "../../lib/words.js";
import { editableList, field, form, select, submitButton, terms, textArea, textList, tidy } from "../../parts/inputs.js";
import { button, failure, notice } from "../../parts/kit.js";

/** @typedef {{name: string, status: string}} Check */
/**
 * @typedef {object} Outcome
 * @property {Api.WorkEvent | null} receipt The accepted one that was on screen when the draft was begun.
 * @property {string} objective
 * @property {string} status
 * @property {string} summary
 * @property {string[]} observations
 * @property {Check[]} checks
 * @property {string[]} remaining
 */

const STATUSES = ["succeeded", "partial", "blocked", "failed", "cancelled", "unknown"];
const CHECK_STATUSES = ["passed", "failed", "skipped", "timed_out", "unavailable", "cancelled", "unknown"];

/** @param {Form<Outcome>} editor */
function record(editor) {
  return editor.submit(async ({ fields: { receipt, objective, status, summary, observations, checks, remaining }, sourceId }) => {
    const observed = tidy(observations);
    const outcome = {
      objective,
      status,
      summary,
      handoff_receipt_ref: receipt?.source,
      // An Outcome needs one observation, and the summary is one.
      observations: (observed.length ? observed : [summary]).map((text) => ({ text, basis: "declared" })),
      checks: checks.filter(({ name }) => name.trim()).map((check) => ({ ...check, basis: "declared" })),
      remaining_work: tidy(remaining),
    };
    await call("/v1/work/outcomes/record", { scope_id: editor.scope, source_id: sourceId, outcome });
    toast("ui.outcome.done");
    await refresh();
  });
}

/** @param {Check} check @param {(check: Check) => void} change @param {string} label */
function checkEditor(check, change, label) {
  return h("div.pair.reversed",
    textArea(check.name, (name) => change({ ...check, name }), { "aria-label": label, placeholder: t("ui.outcome.check_hint") }),
    select(check.status, terms("ui.check", CHECK_STATUSES), (status) => change({ ...check, status }), { "aria-label": t("ui.outcome.result_of", { name: label }) }));
}

export function focusOutcome() {
  document.querySelector(".outcome")?.scrollIntoView({ block: "center" });
  document.querySelector(".outcome")?.querySelector("select")?.focus();
}

/** @param {import("./page.js").Bench} bench */
export function outcomeForm({ id, entry }) {
  const awaited = entry.outcome_state === "awaiting_outcome";
  // No status is chosen beforehand: success is never assumed.
  /** @type {Form<Outcome>} */
  const editor = new Form(id, "outcome", {
    receipt: entry.receipt, objective: entry.content?.objective ?? "", status: "", summary: "", observations: [], checks: [], remaining: [],
  });
  const { fields, draft, busy } = editor;
  if (!awaited && !draft) return null;
  const overtaken = !busy && (!awaited || fields.receipt?.position !== entry.receipt?.position);
  return h("section.body.outcome", { "aria-label": t("ui.outcome") }, form(() => record(editor), busy,
    h("div",
      h("h3", t("ui.outcome")),
      h("p.note", t("ui.outcome.text", { receiver: fields.receipt?.receiver ?? "", revision: fields.receipt?.handoff_ref?.revision ?? 0 }))),
    overtaken && notice("amber", t("ui.outcome.overtaken")),
    h("div.pair",
      field(t("ui.outcome.status"), select(fields.status, [["", t("ui.choose")], ...terms("outcome_status", STATUSES)],
        (status) => editor.edit({ status }), { required: true })),
      field(t("ui.outcome.summary"), textArea(fields.summary, (summary) => editor.edit({ summary }), { required: true, placeholder: t("ui.outcome.summary_hint") }))),
    h("div.extras",
      editableList({ label: t("ui.outcome.checks"), add: t("ui.outcome.add_check"), blank: { name: "", status: "unknown" } },
        fields.checks, (checks) => editor.edit({ checks }), checkEditor),
      textList({ label: t("ui.outcome.observations"), add: t("ui.outcome.add_observation") }, fields.observations, (observations) => editor.edit({ observations })),
      textList({ label: t("ui.outcome.remaining"), add: t("ui.outcome.add_remaining") }, fields.remaining, (remaining) => editor.edit({ remaining }))),
    failure(editor.error),
    h("div.row.end",
      draft && button(t("ui.discard"), () => editor.discard(), { class: "quiet" }),
      submitButton(t(busy ? "ui.sending" : "ui.outcome.record")))));
}
