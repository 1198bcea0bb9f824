// A form over something that has a version. The server refuses a stale one, and the form then shows what differs.

import { ApiError } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { refresh } from "../lib/live.js";
import { toast } from "../lib/toast.js";
import { t } from "../lib/words.js";
import { clashes, differences, fieldChanges } from "./changes.js";
import { form, submitButton } from "./inputs.js";
import { button, closeDialog, failure, notice } from "./kit.js";

/**
 * @param {import("../lib/drafts.js").Form<any, any>} editor
 * @param {{save: () => Promise<unknown>, done: string}} options `done` is the key of the words that confirm it.
 * @param {...import("../lib/dom.js").Child} body
 */
export function versionedForm(editor, { save, done }, ...body) {
  const { draft, initial, version, error } = editor;
  const changes = draft && !editor.busy ? differences(draft.base, initial) : [];
  const submit = async () => {
    if (!(await editor.submit(() => save().finally(refresh)))) return;
    closeDialog();
    toast(done);
  };
  const overtaken = error instanceof ApiError && error.status === 409 && changes.length > 0;
  return form({ name: editor.key, submit, locked: editor.busy },
    clashes(editor),
    body,
    changes.length > 0 && notice("amber", [h("strong", t("ui.step.news")), fieldChanges(changes)], button(t("ui.step.proceed"), () => editor.rebase(initial, version))),
    !overtaken && failure(error),
    h("div.row.end",
      draft && button(t("ui.discard"), () => editor.discard(), { class: "quiet" }),
      submitButton(t("ui.edit.save"), { disabled: !draft || changes.length > 0 })));
}
