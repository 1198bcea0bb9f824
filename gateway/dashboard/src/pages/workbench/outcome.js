// The Outcome of the work: the last one in full, and the form that records one.

import { h } from "../../lib/dom.js";
import { isMe } from "../../lib/identity.js";
import { t } from "../../lib/words.js";
import { citationLink, claimView } from "../../parts/evidence.js";
import { editableList, field, select, terms, textArea, textList, tidy } from "../../parts/inputs.js";
import { authorName, bullets, disclosure, facts, meta, panel, revisionName, when } from "../../parts/kit.js";
import { status } from "../../parts/status.js";
import { proposeLesson } from "./candidates.js";
import { Step } from "./step.js";

/** @typedef {import("./bench.js").Bench} Bench */
/** @typedef {{name: string, status: string}} Check */
/**
 * @typedef {object} Outcome
 * @property {string} status
 * @property {string} summary
 * @property {string[]} observations
 * @property {Check[]} checks
 * @property {string[]} remaining_work
 */

const STATUSES = ["succeeded", "partial", "blocked", "failed", "cancelled", "unknown"];
const CHECK_STATUSES = ["passed", "failed", "skipped", "timed_out", "unavailable", "cancelled", "unknown"];

/** No status is chosen beforehand: success is never assumed. @returns {Outcome} */
const blank = () => ({ status: "", summary: "", observations: [], checks: [], remaining_work: [] });

/** @param {Check} check @param {(check: Check) => void} change @param {string} label */
function checkEditor(check, change, label) {
  return h("div.pair.reversed",
    h("div", textArea(check.name, (name) => change({ ...check, name }), { "aria-label": label, required: true, placeholder: t("ui.outcome.check_hint") })),
    select(check.status, terms("ui.check", CHECK_STATUSES), (result) => change({ ...check, status: result }), { "aria-label": t("ui.outcome.result_of", { name: label }) }));
}

/** @param {Step<Outcome>} step */
function outcomeForm(step) {
  const { fields } = step;
  const submit = () => step.send("/v1/work/outcome", {
    status: fields.status,
    summary: fields.summary,
    observations: tidy(fields.observations).map((text) => ({ text, basis: "declared" })),
    checks: fields.checks.map((check) => ({ ...check, basis: "declared" })),
    remaining_work: tidy(fields.remaining_work),
  }, "ui.outcome.done");
  return step.view({ submit, buttons: step.button(t("ui.outcome.record")) },
    h("div.pair",
      field(t("field.status"), select(fields.status, [["", t("ui.choose")], ...terms("outcome_status", STATUSES)], step.setter("status"), { required: true })),
      field(t("ui.outcome.summary"), textArea(fields.summary, step.setter("summary"), { required: true, placeholder: t("ui.outcome.summary_hint") }))),
    h("div.extras",
      editableList({ label: t("field.checks"), add: t("ui.outcome.add_check"), blank: { name: "", status: "unknown" } }, fields.checks, step.setter("checks"), checkEditor),
      textList({ label: t("field.observations"), add: t("ui.outcome.add_observation") }, fields.observations, step.setter("observations")),
      textList({ label: t("field.remaining_work"), add: t("ui.outcome.add_remaining") }, fields.remaining_work, step.setter("remaining_work"))));
}

/** @param {string} scope @param {Api.WorkEvent} record @param {Api.TaskOutcome} outcome */
function recorded(scope, { author, recorded_at: at, handoff_ref: ref }, outcome) {
  const observations = outcome.observations.filter(({ text, evidence }) => text !== outcome.summary || evidence.length > 0);
  /** @param {Api.TaskCheck} check */
  const check = ({ name, status: result, details, evidence }) => h("li",
    h("p.row", status("ui.check", result), h("span.prose", name), evidence.map((citation) => citationLink(scope, citation))),
    details && h("p.prose.note", details));
  return [
    h("div.stack.tight",
      h("p.row", h("strong", status("outcome_status", outcome.status)), meta(authorName(author), when(at), ref && revisionName(ref.revision))),
      h("p.prose", outcome.summary)),
    facts([
      [t("field.checks"), outcome.checks.length > 0 && h("ul.stack.tight", outcome.checks.map(check))],
      [t("field.observations"), bullets(observations.map((claim) => claimView(scope, claim)))],
      [t("field.remaining_work"), bullets(outcome.remaining_work)],
      [t("field.produced_artifacts"), bullets(outcome.produced_artifacts.map((artifact) =>
        citationLink(scope, { kind: "artifact", artifact_ref: artifact, source_ref: null })))],
    ]),
  ];
}

/** @param {Bench} bench */
export function outcomePanel(bench) {
  const step = new Step(bench, "outcome", blank);
  const { standing, holder, outcome, outcome_details: details } = bench.work;
  // The server takes an Outcome only from whoever accepted the work, so others are not offered the form.
  const offered = step.draft || (["in_progress", "in_review"].includes(standing) && (!holder || isMe(holder.receiver)));
  if (!offered && !outcome) return null;
  return panel(t("work_kind.task-outcome"), { class: "outcome" }, h("div.body.stack",
    outcome && details && recorded(bench.id, outcome, details),
    offered && disclosure(`outcome after ${outcome?.position}`, t(outcome ? "ui.outcome.another" : "ui.outcome"), () => outcomeForm(step), { open: step.editing }),
    outcome && proposeLesson(bench.id, outcome.source)));
}
