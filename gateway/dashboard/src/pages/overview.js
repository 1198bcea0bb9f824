// The overview: the selection's open work, most urgent first, with finished work folded away.

import { h } from "../lib/dom.js";
import { me } from "../lib/identity.js";
import { adjust, route, selectedId, selection } from "../lib/route.js";
import { number, t } from "../lib/words.js";
import { chosen, setFilter } from "../parts/filters.js";
import { page } from "../parts/frame.js";
import { checkbox, select } from "../parts/inputs.js";
import { disclosure, figure, panel, whenRead } from "../parts/kit.js";
import { newScopeButton } from "../parts/new-scope.js";
import { OPEN_STANDINGS, status } from "../parts/status.js";
import { total, watchWork, workRows } from "../parts/work.js";

function asked() {
  return {
    selection: selection(),
    waiting_on: chosen("person")[0],
    author: chosen("sender")[0],
    include_archived: route().has("archived") || undefined,
  };
}

/** @type {import("../parts/frame.js").Page} */
export const overview = {
  title: () => t("ui.overview"),
  view() {
    // The tiles count every standing, so a filter by standing is a second list.
    const all = watchWork("open", asked());
    const frame = { title: t("ui.overview"), tools: newScopeButton(selectedId()), lead: !all.value && Boolean(all.error) && h("div.row", people([])) };
    return page(frame, all, (list) => [tiles(list), openWork(list), finished()]);
  },
};

/** Each count also filters by its standing. @param {Api.WorkList} list */
function tiles(list) {
  return h("div.tiles.standings", { role: "group", "aria-label": t("ui.filter.standing") }, OPEN_STANDINGS.map((name) => {
    const pressed = chosen("standing").includes(name);
    return h("button.tile", { type: "button", "aria-pressed": pressed, onclick: () => setFilter("standing", name, !pressed) },
      figure(status("standing", name), number(total(list, [name]))));
  }));
}

/** @param {"person" | "sender"} name @param {(string | null | undefined)[]} seen The names in the list. */
function personFilter(name, seen) {
  const value = chosen(name)[0] ?? "";
  const names = [...new Set([me.name, value, ...seen].flatMap((person) => person || []))].sort();
  /** @type {[string, string][]} */
  const options = names.map((person) => [person, t(`ui.filter.${name}.is`, { name: person })]);
  return select(value, [["", t(`ui.filter.${name}.any`)], ...options], (person) => adjust({ [name]: person }), { "aria-label": t(`ui.filter.${name}`) });
}

/** @param {Api.WorkItem[]} items */
function people(items) {
  return [
    personFilter("person", items.map((item) => item.waiting_on)),
    personFilter("sender", items.map((item) => item.author?.name)),
    checkbox(t("ui.filter.archived"), route().has("archived"), (on) => adjust({ archived: on ? 1 : null })),
  ];
}

/** @param {Api.WorkList} all */
function openWork(all) {
  const standings = chosen("standing").filter((name) => name !== "done");
  const narrowed = standings.length > 0;
  const filtered = narrowed || chosen("person").length > 0 || chosen("sender").length > 0;
  const none = t(filtered ? "ui.no_match" : "ui.inbox.open.none");
  return panel(t("ui.inbox.open"), { count: number(total(all, narrowed ? standings : undefined)), aside: people(all.items), class: "filtered" },
    narrowed
      ? whenRead(watchWork("narrowed", { ...asked(), standings }), (list) => workRows("narrowed", list, none))
      : workRows("open", all, none));
}

function finished() {
  const list = () => whenRead(watchWork("done", { ...asked(), standings: ["done"] }), (done) => workRows("done", done, t("ui.finished.none")));
  return h("section.panel.folded", { "aria-label": t("ui.finished") }, disclosure("done", h("h2", t("ui.finished")), list));
}
