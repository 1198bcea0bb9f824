// A receiver's open question, and the form that answers it in a new revision.

import { h } from "../../lib/dom.js";
import { t } from "../../lib/words.js";
import { field, textArea } from "../../parts/inputs.js";
import { panel, when } from "../../parts/kit.js";
import { markOf } from "./bench.js";
import { Step } from "./step.js";

/** @param {import("./bench.js").Bench} bench */
export function question(bench) {
  const step = new Step(bench, "answer", () => ({ text: "" }));
  const { standing, receipt } = bench.work;
  const open = standing === "question" && receipt;
  // A draft stays in view after someone else has answered, so that its text can be used elsewhere.
  if (!open && !step.draft) return null;
  const submit = () => step.send("/v1/work/answer", { text: step.fields.text, after: markOf(bench.work).revision }, "ui.question.answered");
  const title = open ? t("ui.question.by", { name: receipt.receiver ?? "" }) : t("field.text");
  return panel(title, { class: "asked", aside: open && h("span.note", when(receipt.recorded_at)) }, h("div.body.stack",
    open ? h("blockquote.prose", receipt.summary) : h("p.muted", t("ui.question.gone")),
    step.view({ submit, buttons: step.button(t("ui.question.send"), { disabled: !open }) },
      field(t("field.text"), textArea(step.fields.text, step.setter("text"), { required: true, placeholder: t("ui.question.hint") })))));
}
