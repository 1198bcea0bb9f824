// The overview's table: Scopes under their parents, with the branches that hold a blocker first.

import { fold, matches, titleOf } from "../lib/catalog.js";
import { h, redraw, showControls } from "../lib/dom.js";
import { scopesWithDrafts } from "../lib/drafts.js";
import { adjust, go, route, toScope } from "../lib/route.js";
import { ago, t } from "../lib/words.js";
import { filterBar } from "../parts/filters.js";
import { icon } from "../parts/icons.js";
import { withValue } from "../parts/inputs.js";
import { iconButton, nothing, scopeLink, some } from "../parts/kit.js";
import { activityStatus, status } from "../parts/status.js";
import { waitingOn } from "../parts/work.js";

/** @typedef {{entry: Api.ScopeReport, depth: number, parent: boolean}} Row */

const FIRST_ROWS = 40;
const MAX_INDENT = 6;
const COLUMNS = ["ui.scope", "field.disposition", "ui.reason", "field.standing", "ui.activity"];

/** @type {Set<string>} */
const folded = new Set();

/** @param {Api.ScopeReport[]} entries In the report's order, blockers first. @returns {Row[]} */
function arrange(entries) {
  const byId = new Map(entries.map((entry) => [entry.scope.scope_id, entry]));
  /** @type {Map<Api.ScopeReport | undefined, Api.ScopeReport[]>} */
  const children = new Map([[undefined, []], ...entries.map((entry) => /** @type {[Api.ScopeReport, Api.ScopeReport[]]} */ ([entry, []]))]);
  const placed = new Set();
  // A Scope brings its ancestors along, so each branch ranks as its most urgent Scope does.
  for (const first of entries) {
    for (let entry = /** @type {Api.ScopeReport | undefined} */ (first); entry && !placed.has(entry); ) {
      const parent = byId.get(entry.scope.parent_scope_id ?? "");
      placed.add(entry);
      children.get(parent)?.push(entry);
      entry = parent;
    }
  }
  /** @param {Api.ScopeReport | undefined} parent @param {number} depth @returns {Row[]} */
  const beneath = (parent, depth) => (children.get(parent) ?? []).flatMap((entry) => [
    { entry, depth, parent: Boolean(children.get(entry)?.length) },
    ...(folded.has(entry.scope.scope_id) ? [] : beneath(entry, depth + 1)),
  ]);
  return beneath(undefined, 0);
}

/** @param {Api.ScopeReport} entry */
function searchable({ scope, profile, content, reason, waiting_on: person }) {
  return [scope.title, scope.summary, profile.key, ...profile.labels, content?.objective, content?.next_action?.text, reason, person];
}

/** The Scopes that match, those whose name matches best first. An id matches only as a whole. @param {Api.ScopeReport[]} entries @param {string} query */
function search(entries, query) {
  const wanted = fold(query);
  /** @param {Api.ScopeReport} entry */
  const rank = (entry) => {
    const names = [entry.scope.title, entry.profile.key ?? ""].map(fold);
    const tests = [
      names.includes(wanted) || entry.scope.scope_id === query.trim(),
      names.some((name) => name.includes(wanted)),
      matches(query, names),
      matches(query, searchable(entry)),
    ];
    return tests.indexOf(true);
  };
  const ranked = entries.map((entry) => ({ entry, rank: rank(entry) })).filter((match) => match.rank >= 0);
  return ranked.sort((a, b) => a.rank - b.rank).map(({ entry }) => entry);
}

/** @param {Api.Scope} scope */
function foldButton({ scope_id: id, title }) {
  const toggle = () => {
    if (!folded.delete(id)) folded.add(id);
    redraw();
  };
  return iconButton(folded.has(id) ? "right" : "down", t("ui.fold", { name: title }), toggle, { "aria-expanded": !folded.has(id) });
}

/** @param {Row} row @param {string[]} drafts */
function tableRow({ entry, depth, parent }, drafts) {
  const { scope, profile, reason, published_handoffs: published } = entry;
  const notable = ["activity_after_handoff", "activity_without_handoff", "current_only"].includes(entry.activity_status);
  // The link serves the keyboard; a pointer may use the whole row, unless it is selecting text.
  const onclick = (/** @type {Event} */ event) => {
    const handled = event.composedPath().some((node) => node instanceof Element && node.matches("a, button"));
    if (!handled && getSelection()?.isCollapsed) go(toScope(scope.scope_id));
  };
  return h("tr", { key: scope.scope_id, onclick, vars: { depth: Math.min(depth, MAX_INDENT) } },
    h("th", { scope: "row" }, h("div.branch",
      h("span.fold", parent && foldButton(scope)),
      scopeLink(scope.scope_id, scope.title),
      profile.key && h("span.key", profile.key),
      depth === 0 && scope.parent_scope_id && h("span.clip.note.path", titleOf(scope.parent_scope_id)),
      profile.catalog_state === "archived" && h("span.badge", t("membership.archived")),
      drafts.includes(scope.scope_id) && h("span.badge.amber", icon("pencil"), t("ui.draft")))),
    h("td", { class: entry.status === entry.standing ? "repeated" : null }, status("work_status", entry.status)),
    h("td.next", { title: reason && showControls(reason) }, reason),
    h("td", entry.standing && status("standing", entry.standing), h("span.clip.note", waitingOn(entry)), published.length > 0 && h("span.status", icon("inbox"), t("ui.published.count", { n: published.length }))),
    h("td", notable ? activityStatus(entry) : h("span.muted.minor", t(`activity_status.${entry.activity_status}`)),
      entry.activity_status === "none_observed" && entry.scanned_at && h("span.note.scan", t("ui.scanned", { when: ago(entry.scanned_at) }))));
}

/** @param {Api.Report} report */
export function scopeTree(report) {
  const query = route().get("q") ?? "";
  const found = query.trim() ? search(report.scopes, query) : null;
  const all = found?.map((entry) => ({ entry, depth: 0, parent: false })) ?? arrange(report.scopes);
  const [shown, more] = some("tree", all, FIRST_ROWS);
  const drafts = scopesWithDrafts();
  return h("section.panel", { "aria-label": t("ui.scopes") },
    h("header.toolbar",
      h("h2", t("ui.scopes")),
      h("label.search", icon("search"), h("input", {
        id: "search", type: "search", value: query, oninput: withValue((q) => adjust({ q })), autocomplete: "off",
        placeholder: t("ui.search"), "aria-label": t("ui.search"), "aria-keyshortcuts": "/",
      }), h("kbd", { "aria-hidden": true }, "/")),
      filterBar(report, found?.length)),
    shown.length
      ? h("table.tree",
        h("thead", h("tr", COLUMNS.map((key) => h("th", { scope: "col" }, t(key))))),
        h("tbody", shown.map((row) => tableRow(row, drafts))))
      : nothing(t("ui.no_match")),
    more);
}
