// Closing the work, with a complete Handoff that the server writes from what it has.

import { h } from "../../lib/dom.js";
import { t } from "../../lib/words.js";
import { field, textArea } from "../../parts/inputs.js";
import { Step } from "./step.js";

/** @param {import("./bench.js").Bench} bench */
export const closeStep = (bench) => new Step(bench, "close", () => ({ summary: "" }));

/** @param {import("./bench.js").Bench} bench */
export function closeForm(bench) {
  const step = closeStep(bench);
  const { summary } = step.fields;
  /** @param {{take_over?: boolean}} [insist] */
  const send = (insist) => step.send("/v1/work/close", { summary: summary.trim() || null, ...insist }, "ui.finish.done");
  return step.view({ submit: () => send(), buttons: step.button(t("ui.finish.send")), takeOver: () => send({ take_over: true }) },
    h("p.muted", t("ui.finish.text")),
    field(t("ui.finish.summary"), textArea(summary, step.setter("summary"), { autofocus: true, placeholder: t("ui.optional") })));
}
