// Lists of work: who each item waits on, since when, and why. The server decides all three, and the order.

import { pathName } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { scopesWithDrafts } from "../lib/drafts.js";
import { watch } from "../lib/live.js";
import { loadWork } from "../lib/loaders.js";
import { t } from "../lib/words.js";
import { icon } from "./icons.js";
import { authorName, nothing, paging, scopeLink, some, when } from "./kit.js";
import { status } from "./status.js";

/** @typedef {import("../lib/live.js").Feed<Api.WorkList>} WorkFeed */

/** @param {string} name Tells the lists of one page apart. @param {Api.Input<Api.ListWorkRequest>} request */
export function watchWork(name, request) {
  const { pages } = paging(name);
  return watch(["work", name, request.selection], (signal, /** @type {Api.WorkList | undefined} */ known) => loadWork(request, pages, signal, known),
    { request: [request, pages] });
}

/** How many items a list has on all its pages. @param {Api.WorkList} list @param {readonly string[]} [standings] Only of these. */
export function total({ counts }, standings) {
  return counts.filter(({ standing }) => standings?.includes(standing) ?? true).reduce((sum, { count }) => sum + count, 0);
}

/** @param {{standing: string | null, waiting_on: string | null}} work */
export function waitingOn({ standing, waiting_on: name }) {
  if (name) return h("span", t(standing === "in_progress" ? "ui.work.with" : "ui.work.waits_on", { name }));
  return standing === "ready" && h("span.muted", t("ui.work.anyone"));
}

/** @param {Api.WorkItem} item @param {string[]} drafts */
function workRow(item, drafts) {
  // A question or a result goes back to the sender, and is not from them.
  const sender = item.author?.name !== item.waiting_on && item.author;
  return h("li.lead.work", { key: item.scope_id },
    h("p.standing", status("standing", item.standing), item.outcome && status("outcome_status", item.outcome)),
    h("div.what",
      h("p.branch",
        scopeLink(item.scope_id, item.title),
        item.key && h("span.key", item.key),
        h("span.clip.note.path", pathName(item.path)),
        item.archived && h("span.badge", t("membership.archived")),
        drafts.includes(item.scope_id) && h("span.badge.amber", icon("pencil"), t("ui.draft"))),
      item.reason && h("p.clamp.muted", item.reason)),
    h("p.who", waitingOn(item), sender && h("span.note", t("ui.work.from"), " ", authorName(sender))),
    h("p.note.since", when(item.since)));
}

/**
 * @param {string} name As it was given to `watchWork`. @param {Api.WorkList} list @param {string} none What to say of an empty list.
 * @param {number} [first] How many to show at first; all that are loaded unless given.
 */
export function workRows(name, { items, next_cursor: cursor }, none, first = Infinity) {
  if (items.length === 0) return nothing(none);
  const drafts = scopesWithDrafts();
  const [shown, more] = some(`${name} rows`, items, first);
  return [h("ul.rows", shown.map((item) => workRow(item, drafts))), more || (cursor && paging(name).more)];
}
