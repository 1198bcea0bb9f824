// The one selection picker: all Scopes, a top-level Scope with everything beneath it, or one Scope.

import { ancestors, byTitle, catalog, loadCatalog, matches, titleOf } from "../lib/catalog.js";
import { h, redraw } from "../lib/dom.js";
import { go, here, route, selectedId, to } from "../lib/route.js";
import { t } from "../lib/words.js";
import { icon } from "./icons.js";
import { withValue } from "./inputs.js";
import { dialog } from "./kit.js";

/** @typedef {{kind: "all" | "root" | "only", scope?: Api.Scope}} Choice */

const ICONS = { all: "layers", root: "tree", only: "scope" };
const PER_GROUP = 30;

/** @type {{query: string, active: number} | null} */
let picker = null;

const selectedKind = () => (route().get("root") ? "root" : route().get("only") ? "only" : "all");

export function selectionName() {
  const id = selectedId();
  return id ? titleOf(id) : t("ui.selection.all");
}

export function openPicker() {
  picker = { query: "", active: 0 };
  loadCatalog();
  redraw();
}

export function pickerButton() {
  return h("button.picker", { type: "button", onclick: openPicker, "aria-haspopup": "dialog", "aria-keyshortcuts": "Control+K Meta+K" },
    icon(ICONS[selectedKind()]),
    h("span.grow", h("small", t("ui.selection")), h("span.clip", selectionName())),
    icon("pick"));
}

/** @param {Choice} choice */
function choose({ kind, scope }) {
  document.querySelector("dialog")?.close();
  picker = null;
  const selected = { root: null, only: null, ...(scope && { [kind]: scope.scope_id }) };
  if (route().get("view") !== "scope") go(here(selected));
  else go(kind === "only" ? to("scope", { ...selected, scope: scope?.scope_id ?? null }) : to("overview", selected));
}

/** @param {string} query */
function choices(query) {
  const found = [...catalog.values()].filter((scope) => matches(query, [scope.title, scope.scope_id])).sort(byTitle);
  const roots = found.filter((scope) => !scope.parent_scope_id);
  /** @param {Choice["kind"]} kind @param {Api.Scope[]} scopes @returns {Choice[]} */
  const first = (kind, scopes) => scopes.slice(0, PER_GROUP).map((scope) => ({ kind, scope }));
  /** @type {Choice[]} */
  const all = matches(query, [t("ui.selection.all")]) ? [{ kind: "all" }] : [];
  return { list: [...all, ...first("root", roots), ...first("only", found)], cut: found.length > PER_GROUP };
}

export function pickerDialog() {
  if (!picker) return null;
  const { query, active } = picker;
  const { list, cut } = choices(query);
  /** @param {typeof picker} next */
  const update = (next) => {
    picker = next;
    redraw();
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.isComposing || !list[active]) return;
    event.preventDefault();
    if (step === 0) return choose(list[active]);
    const next = (active + step + list.length) % list.length;
    update({ query, active: next });
    document.getElementById(`choice-${next}`)?.scrollIntoView({ block: "nearest" });
  };
  /** @param {Choice} choice @param {number} index */
  const option = (choice, index) => {
    const { kind, scope } = choice;
    return h("div.option", { role: "option", id: `choice-${index}`, "aria-selected": index === active, onclick: () => choose(choice) },
      icon(ICONS[kind]),
      h("span.clip", scope?.title ?? t("ui.selection.all")),
      h("span.clip.grow.muted", scope && ancestors(scope).map(({ title }) => title).join(" / ")),
      kind === selectedKind() && (scope?.scope_id ?? null) === selectedId() && icon("check"));
  };
  /** @param {Choice["kind"]} kind */
  const section = (kind) => list.some((choice) => choice.kind === kind) &&
    h("div", { role: "group", "aria-label": t(`ui.selection.${kind}`) },
      kind !== "all" && h("div.label", { "aria-hidden": true }, t(`ui.selection.${kind}`)),
      list.map((choice, index) => choice.kind === kind && option(choice, index)));

  return dialog(t("ui.selection.choose"), () => update(null),
    h("label.search.wide", icon("search"), h("input", {
      role: "combobox", autofocus: true, autocomplete: "off", value: query, onkeydown,
      oninput: withValue((text) => update({ query: text, active: 0 })),
      placeholder: t("ui.selection.find"), "aria-label": t("ui.selection.find"),
      "aria-expanded": true, "aria-controls": "choices", "aria-activedescendant": list[active] && `choice-${active}`,
    })),
    h("div.options", { role: "listbox", id: "choices", tabindex: -1, "aria-label": t("ui.selection") },
      section("all"), section("root"), section("only")),
    (cut || !list.length) && h("p.nothing", t(cut ? "ui.selection.cut" : "ui.no_match")));
}
