// The Work Contract: what was asked for, and the dialog that writes it.

import { h } from "../../lib/dom.js";
import { t } from "../../lib/words.js";
import { claimView } from "../../parts/evidence.js";
import { field, textArea, textList, tidy } from "../../parts/inputs.js";
import { authorName, bullets, facts, meta, panel, when } from "../../parts/kit.js";
import { Step } from "./step.js";

/** @typedef {import("./bench.js").Bench} Bench */

const LISTS = /** @type {const} */ (["in_scope", "completion_criteria", "exclusions", "authorization_notes", "open_questions"]);
const REQUIRED = ["in_scope", "completion_criteria"];

/** @param {Bench} bench */
export function contractPanel({ id, work: { contract, contract_record: record } }) {
  return contract && panel(t("work_kind.work-contract"), { aside: record && meta(authorName(record.author), when(record.recorded_at)) }, h("div.body",
    facts([[t("field.objective"), h("p.prose", contract.objective)]]),
    facts(LISTS.map((name) => [t(`field.${name}`), bullets(contract[name])])),
    facts([[t("field.facts"), bullets(contract.facts.map((claim) => claimView(id, claim)))]])));
}

/** @param {import("./bench.js").Work} work */
function prefill({ contract, content }) {
  return {
    objective: contract?.objective ?? content?.objective ?? "",
    in_scope: contract?.in_scope ?? [""],
    completion_criteria: contract?.completion_criteria ?? [""],
    exclusions: contract?.exclusions ?? [],
    facts: contract?.facts.map(({ text }) => text) ?? [],
    authorization_notes: contract?.authorization_notes ?? [],
    open_questions: contract?.open_questions ?? [],
  };
}

/** @param {Bench} bench */
export const contractStep = (bench) => new Step(bench, "contract", prefill);

/** @param {Bench} bench */
export function contractForm(bench) {
  const step = contractStep(bench);
  const { fields } = step;
  /** A fact keeps its evidence until it is reworded. @param {string} text */
  const fact = (text) => bench.work.contract?.facts.find((known) => known.text === text) ?? { text, basis: "declared" };
  const submit = () => {
    const lists = Object.fromEntries(LISTS.map((name) => [name, tidy(fields[name])]));
    step.send("/v1/work/contract", { contract: { objective: fields.objective, ...lists, facts: tidy(fields.facts).map(fact) } }, "ui.contract.done");
  };
  return step.view({ submit, buttons: step.button(t("ui.contract.save")) },
    h("p.muted", t("ui.contract.text")),
    field(t("field.objective"), textArea(fields.objective, step.setter("objective"), { required: true, autofocus: true, placeholder: t("ui.card.objective_hint") })),
    h("div.extras", [...LISTS, /** @type {const} */ ("facts")].map((name) =>
      textList({ label: t(`field.${name}`), add: t(`ui.contract.add.${name}`), least: REQUIRED.includes(name) ? 1 : 0 }, fields[name], step.setter(name)))));
}
