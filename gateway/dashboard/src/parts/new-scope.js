// Creating a Scope: on an empty install, or in a dialog.

import { call, dropped, newId } from "../lib/api.js";
import { byTitle, catalog, remember } from "../lib/catalog.js";
import { h, redraw } from "../lib/dom.js";
import { go, toScope } from "../lib/route.js";
import { t } from "../lib/words.js";
import { field, form, select, submitButton, textArea, withValue } from "./inputs.js";
import { button, dialog, failure, hero } from "./kit.js";

const blank = () => ({
  title: "", summary: "", parent: "", key: newId("scope"), open: false, busy: false, error: /** @type {unknown} */ (null),
});
let state = blank();

/** @param {Partial<typeof state>} changes */
function update(changes) {
  Object.assign(state, changes);
  redraw();
}

/** @param {"title" | "summary" | "parent"} name */
const setter = (name) => (/** @type {string} */ value) => update({ [name]: value, key: newId("scope"), error: null });

async function create() {
  const { title, summary, parent, key } = state;
  update({ busy: true });
  try {
    const request = { title, summary: summary.trim() || title, parent_scope_id: parent || null, idempotency_key: key };
    const scope = await call("/v1/scopes", request);
    remember([scope]);
    state = blank();
    go(toScope(scope.scope_id));
  } catch (error) {
    update({ busy: false, error: dropped(error) ? null : error });
  }
}

function scopeForm() {
  /** @type {[string, string][]} */
  const parents = [...catalog.values()].sort(byTitle).map((scope) => [scope.scope_id, scope.title]);
  return form(create, state.busy,
    field(t("field.title"), h("input", {
      value: state.title, oninput: withValue(setter("title")), required: true, maxlength: 256, autofocus: state.open,
      placeholder: t("ui.new.title_hint"),
    })),
    field(t("field.summary"), textArea(state.summary, setter("summary"), { maxlength: 2000, placeholder: t("ui.optional") })),
    state.open && field(t("field.parent_scope_id"), select(state.parent, [["", t("ui.new.top_level")], ...parents], setter("parent"))),
    failure(state.error),
    h("div.row.end", submitButton(t("ui.new.create"))));
}

/** @param {string | null} parent */
export function newScopeButton(parent) {
  const open = () => update({ ...blank(), open: true, parent: parent ?? "" });
  return button(t("ui.new"), open, { icon: "plus", class: "primary" });
}

export const newScopeDialog = () => state.open && dialog(t("ui.new"), () => update(blank()), h("div.body", scopeForm()));

export function welcome() {
  return hero("scope", t("ui.welcome.title"), t("ui.welcome.text"),
    h("div.panel.body", scopeForm()),
    h("p.muted", t("ui.welcome.cli"), " ", h("code", "powercontext init")));
}
