// The top of a Scope's page: where its work stands, and the actions that open a dialog.

import { h, redraw } from "../../lib/dom.js";
import { may } from "../../lib/identity.js";
import { t } from "../../lib/words.js";
import { icon } from "../../parts/icons.js";
import { button, closeMenus, dialog, menu, meta, when } from "../../parts/kit.js";
import { openNewScope } from "../../parts/new-scope.js";
import { badge } from "../../parts/status.js";
import { waitingOn } from "../../parts/work.js";
import { closeForm, closeStep } from "./close.js";
import { contractForm, contractStep } from "./contract.js";
import { editForm, scopeEditor, toggleArchived } from "./edit.js";

/** @typedef {import("./bench.js").Bench} Bench */
/** @typedef {"contract" | "finish" | "edit"} Action */

/** @type {{scope: string, action: Action} | null} */
let opened = null;

/** @param {typeof opened} next */
function open(next) {
  closeMenus(null);
  opened = next;
  redraw();
}

/** @param {string} id */
export const hasDialog = (id) => opened?.scope === id;

/** @param {Bench} bench @param {Action} action */
function editorOf(bench, action) {
  if (action === "edit") return bench.about && scopeEditor(bench.about);
  return action === "contract" ? contractStep(bench) : closeStep(bench);
}

/** @param {Bench} bench */
export function actionDialog(bench) {
  if (opened?.scope !== bench.id) return null;
  const { action } = opened;
  const forms = { contract: contractForm, finish: closeForm, edit: () => bench.about && editForm(bench.about) };
  const onclose = () => {
    editorOf(bench, action)?.dropIfUnedited();
    open(null);
  };
  return dialog(t(`ui.${action}`), onclose, h("div.body.stack", forms[action](bench)));
}

/** @param {Bench} bench */
function actions(bench) {
  const { id, about, work } = bench;
  /** @param {Action} action */
  const hasDraft = (action) => Boolean(editorOf(bench, action)?.draft);
  /** @param {Action} action @param {import("../../lib/dom.js").Props} props */
  const opener = (action, props) =>
    button([t(`ui.${action}`), hasDraft(action) && h("span.badge.amber", t("ui.draft"))], () => open({ scope: id, action }), props);
  /** @param {string} label @param {string} name An icon. @param {() => unknown} run */
  const item = (label, name, run) => button(label, () => {
    closeMenus(null);
    run();
  }, { icon: name, class: "quiet" });
  if (!may("contribute", id)) return null;
  const archived = about?.profile.catalog_state === "archived";
  return h("div.row.tools",
    opener("contract", { icon: "file" }),
    (work.standing !== "done" || hasDraft("finish")) && opener("finish", { icon: "done" }),
    about && menu([t("ui.actions"), hasDraft("edit") && h("span.badge.amber", t("ui.draft")), icon("down")],
      item(t("ui.new.beneath"), "plus", () => openNewScope(id)),
      may("admin", id) && [
        opener("edit", { icon: "pencil", class: "quiet" }),
        item(t(archived ? "ui.unarchive" : "ui.archive"), "archive", () => toggleArchived(about, work)),
      ]));
}

/** @param {Bench} bench */
export function heading(bench) {
  const { about, work } = bench;
  const summary = about?.scope.summary !== about?.scope.title && about?.scope.summary;
  const settled = work.standing === "in_review" || work.standing === "done";
  return h("div.heading", { tabindex: -1 },
    h("div.grow",
      h("p.title", about?.scope.title ?? bench.id, about?.profile.key && h("span.key", about.profile.key)),
      summary && h("p.prose.muted", summary),
      h("p.row",
        badge("standing", work.standing),
        settled && work.outcome?.status && badge("outcome_status", work.outcome.status),
        about?.archived && h("span.badge", icon("archive"), t("membership.archived")),
        meta(waitingOn(work), when(work.since)))),
    actions(bench));
}
