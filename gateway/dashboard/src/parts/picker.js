// The command palette. It selects all Scopes, one Scope with everything beneath it, or one Scope alone, and it
// searches what was written.

import { explain } from "../lib/api.js";
import { findScopes, matches, pathName, titleOf } from "../lib/catalog.js";
import { h, redraw } from "../lib/dom.js";
import { read, watch } from "../lib/live.js";
import { adjust, go, here, route, selectedId, to, viewName } from "../lib/route.js";
import { toast } from "../lib/toast.js";
import { t } from "../lib/words.js";
import { icon } from "./icons.js";
import { withValue } from "./inputs.js";
import { closeDialog, dialog, failure } from "./kit.js";
import { hitChoice, watchSearch } from "./search.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {{icon: string, label: Child, url: string, current?: boolean}} Choice */

const ICONS = { all: "layers", root: "tree", only: "scope" };
const SHOWN = 20;
/** In these views, to pick one Scope is to open it. */
const WORK_VIEWS = ["inbox", "overview", "scope"];

/** @type {{query: string, active: number, enter?: boolean} | null} `enter` was pressed before the matches had come. */
let picker = null;

/** @param {typeof picker} next */
function update(next) {
  picker = next;
  redraw();
}

export const openPicker = () => update({ query: "", active: 0 });

function selectedKind() {
  if (route().get("root")) return "root";
  return route().get("only") ? "only" : "all";
}

export function selectionName() {
  const id = selectedId();
  return id ? titleOf(id) : t("ui.selection.all");
}

/** Falls back to all Scopes if the selected one is missing, or is archived while archived ones are left out. */
export function checkSelection() {
  const id = selectedId();
  if (!id) return;
  read(["selection", id], async (signal) => {
    const [found] = (await findScopes({ scope_ids: [id] }, signal)).items;
    if (found && (!found.archived || route().has("archived"))) return found;
    toast("ui.selection.gone");
    adjust({ root: null, only: null });
    return null;
  });
}

export function pickerButton() {
  return h("button.picker", { type: "button", onclick: openPicker, "aria-haspopup": "dialog", "aria-keyshortcuts": "Control+K Meta+K" },
    icon(ICONS[selectedKind()]),
    h("span.grow", h("small", t("ui.selection")), h("span.clip", selectionName())),
    icon("pick"));
}

/** @param {keyof typeof ICONS} kind @param {Api.FoundScope} [found] */
function destination(kind, found) {
  const id = found?.scope.scope_id ?? null;
  // A zone that was chosen for one selection is not the next one's.
  const selected = { root: null, only: null, zone: null, ...(id && { [kind]: id }), ...(found?.archived && { archived: 1 }) };
  if (!WORK_VIEWS.includes(viewName())) return here(selected);
  return kind === "only" ? to("scope", { scope: id }) : to("overview", selected);
}

/** A Scope's title, with what tells it from others of that title. @param {Api.FoundScope} found @param {Child} [note] */
export function scopeLabel({ scope, profile, path, archived }, note) {
  return [
    h("span.clip", scope.title),
    profile.key && h("span.key", profile.key),
    h("span.clip.grow.muted", pathName(path)),
    archived && h("span.badge", t("membership.archived")),
    note && h("span.note", note),
  ];
}

/** @param {Api.FoundScope} found @returns {Choice[]} */
function scopeChoices(found) {
  const isParent = found.child_count > 0;
  /** @type {("root" | "only")[]} */
  const kinds = isParent ? ["root", "only"] : ["only"];
  return kinds.map((kind) => ({
    icon: ICONS[kind],
    label: scopeLabel(found, isParent && t(`ui.selection.${kind}`)),
    url: destination(kind, found),
    current: kind === selectedKind() && found.scope.scope_id === selectedId(),
  }));
}

/** @param {Choice} choice */
function choose({ url }) {
  closeDialog();
  picker = null;
  go(url);
}

/** The Scopes that best match what was typed. @param {string} query @param {number} limit */
export function matchingScopes(query, limit) {
  const request = { query: query.trim() || null, limit };
  return watch(["matching Scopes"], (signal) => findScopes(request, signal), { request, every: Infinity });
}

export function pickerDialog() {
  if (!picker) return null;
  const { query, active, enter } = picker;
  const found = matchingScopes(query, SHOWN);
  const all = { icon: ICONS.all, label: h("span.grow", t("ui.selection.all")), url: destination("all"), current: !selectedId() };
  const scopes = found.value?.items.flatMap(scopeChoices) ?? [];
  const written = query.trim() ? watchSearch(query.trim()) : null;
  const hits = written?.latest?.items.map(hitChoice) ?? [];
  /** @type {Choice[]} */
  const choices = written ? [...scopes, ...(matches(query, [t("ui.selection.all")]) ? [all] : []), ...hits] : [all, ...scopes];
  if (enter && !found.loading && choices[active]) queueMicrotask(() => picker && choose(choices[active]));

  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.isComposing) return;
    event.preventDefault();
    const next = (active + step + choices.length) % choices.length || 0;
    update({ query, active: next, enter: step === 0 });
    document.getElementById(`choice-${next}`)?.scrollIntoView({ block: "nearest" });
  };
  /** @param {Choice} choice @param {number} index */
  const option = (choice, index) =>
    h("div.option", { role: "option", id: `choice-${index}`, "aria-selected": index === active, onclick: () => choose(choice) },
      icon(choice.icon), choice.label, choice.current && icon("check"));

  return dialog(t("ui.selection.choose"), () => update(null),
    h("label.search.wide", icon("search"), h("input", {
      role: "combobox", autofocus: true, autocomplete: "off", value: query, onkeydown, maxlength: 256,
      oninput: withValue((text) => update({ query: text, active: 0 })),
      placeholder: t("ui.selection.search"), "aria-label": t("ui.selection.search"),
      "aria-expanded": true, "aria-controls": "choices", "aria-activedescendant": choices[active] && `choice-${active}`,
    })),
    h("div.options", { role: "listbox", id: "choices", tabindex: -1, "aria-label": t("ui.selection"), "aria-busy": found.loading },
      choices.map(option)),
    failure(found.error),
    found.value?.more && h("p.nothing", t("ui.selection.cut")),
    Boolean(written?.error) && h("p.nothing", `${t("ui.hit.failed")} ${explain(written?.error)}`),
    written?.latest?.behind && h("p.nothing", t("ui.hit.behind")),
    found.value && !written?.loading && choices.length === 0 && h("p.nothing", t("ui.no_match")));
}
