// Creating a Scope: on an empty install, or in a dialog. What is typed stays a draft until the Scope is created.

import { ApiError, failedWith, post } from "../lib/api.js";
import { findScopes, fold, remember } from "../lib/catalog.js";
import { h, redraw } from "../lib/dom.js";
import { Form } from "../lib/drafts.js";
import { go, toScope } from "../lib/route.js";
import { t } from "../lib/words.js";
import { field, form, submitButton, textArea, textInput } from "./inputs.js";
import { button, dialog, failure, hero, notice } from "./kit.js";
import { scopeChooser } from "./scope-chooser.js";

export const MAX_SUMMARY = 2000;
const NAMESAKES_SEARCHED = 100;

/** The new Scope's parent while the dialog is open; empty for none. @type {string | null} */
let parent = null;

/** @param {string | null} id */
function useParent(id) {
  parent = id;
  redraw();
}

/** Two people who begin the same work at once would otherwise get a Scope each. @param {string} title */
async function requireNoNamesake(title) {
  const { items } = await findScopes({ query: title.trim(), limit: NAMESAKES_SEARCHED });
  const namesake = items.find(({ scope, archived }) => !archived && fold(scope.title) === fold(title) && scope.parent_scope_id === (parent || null));
  if (namesake) throw new ApiError(409, { code: "namesake", details: namesake.scope });
}

/** @param {Form<{title: string, summary: string}>} editor */
function create(editor) {
  const warned = failedWith(editor.error, "namesake");
  return editor.submit(async ({ id, fields: { title, summary } }) => {
    if (!warned) await requireNoNamesake(title);
    const request = { title, summary: summary.trim() || title, parent_scope_id: parent || null, idempotency_key: `${id}${parent ?? ""}` };
    const scope = await post("/v1/scopes", request);
    remember([scope]);
    parent = null;
    go(toScope(scope.scope_id));
  });
}

/** @param {Api.Scope} scope */
function namesakeNotice({ scope_id: id, title }) {
  const open = () => {
    parent = null;
    go(toScope(id));
  };
  return notice("amber", t("ui.new.namesake", { name: title }), button(t("ui.new.namesake.open"), open));
}

function scopeForm() {
  const editor = new Form("", "new Scope", { title: "", summary: "" }, null);
  const { title, summary } = editor.fields;
  const { error } = editor;
  const namesake = error instanceof ApiError && error.code === "namesake" && error.details;
  return form({ name: editor.key, submit: () => create(editor), locked: editor.busy },
    field(t("field.title"), textInput(title, editor.setter("title"), { required: true, autofocus: parent !== null, placeholder: t("ui.new.title_hint") })),
    field(t("field.summary"), textArea(summary, editor.setter("summary"), { limit: MAX_SUMMARY, placeholder: t("ui.optional") })),
    parent !== null && scopeChooser({ label: t("field.parent_scope_id"), none: t("ui.new.top_level") }, parent, useParent),
    namesake ? namesakeNotice(namesake) : failure(error),
    h("div.row.end", submitButton(t(namesake ? "ui.new.namesake.create" : "ui.new.create"))));
}

/** @param {string | null} beneath */
export const openNewScope = (beneath) => useParent(beneath ?? "");

/** @param {string | null} beneath */
export const newScopeButton = (beneath) => button(t("ui.new"), () => openNewScope(beneath), { icon: "plus", class: "primary" });

export const newScopeDialog = () => parent !== null && dialog(t("ui.new"), () => useParent(null), h("div.body", scopeForm()));

export function welcome() {
  return hero("scope", t("ui.welcome.title"), t("ui.welcome.text"),
    parent === null && h("div.panel.body", scopeForm()),
    h("p.muted", t("ui.welcome.cli"), " ", h("code", "powercontext init")));
}
