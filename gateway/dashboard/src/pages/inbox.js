// The first page: what waits for the user, in all projects, and what they have handed to others.

import { findScopes } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { me } from "../lib/identity.js";
import { watch } from "../lib/live.js";
import { to } from "../lib/route.js";
import { number, t } from "../lib/words.js";
import { page } from "../parts/frame.js";
import { panel, whenRead } from "../parts/kit.js";
import { nameForm } from "../parts/name.js";
import { newScopeButton, welcome } from "../parts/new-scope.js";
import { total, watchWork, workRows } from "../parts/work.js";

/** @type {import("../parts/frame.js").Page} */
export const inbox = {
  title: () => t("ui.inbox"),
  view() {
    const frame = { title: t("ui.inbox"), trail: null, tools: newScopeButton(null) };
    if (!me.name) return page(frame, watchWork("open", {}), (open) => orWelcome(open, () => unnamed(open)));
    const sent = watchWork("sent", { author: me.name });
    return page(frame, watchWork("waiting", { waiting_on: me.name }), (waiting) => orWelcome(waiting, () => [
      workPanel("waiting", waiting),
      whenRead(sent, (list) => workPanel("sent", list)),
    ]));
  },
};

/** @param {Api.WorkList} list @param {() => import("../lib/dom.js").Child} view Drawn unless the store has no Scope at all. */
function orWelcome(list, view) {
  if (list.items.length > 0) return view();
  /** @type {import("../lib/live.js").Loader<boolean>} */
  const hasScopes = async (signal, known) => known || (await findScopes({ limit: 1 }, signal)).items.length > 0;
  return whenRead(watch(["any Scope"], hasScopes), (found) => (found ? view() : welcome()));
}

/** @param {"waiting" | "sent" | "open"} name @param {Api.WorkList} list */
function workPanel(name, list) {
  const aside = name !== "sent" && h("a.muted.name", { href: to("overview", { root: null, only: null }) }, t("ui.inbox.all"));
  return panel(t(`ui.inbox.${name}`), { count: number(total(list)), aside }, workRows(name, list, t(`ui.inbox.${name}.none`)));
}

/** @param {Api.WorkList} open */
const unnamed = (open) => [panel(t("ui.name.ask"), {}, h("div.body", nameForm())), workPanel("open", open)];
