// For the pages that are about one project.

import { findScopes } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { watch } from "../lib/live.js";
import { here, selectedId } from "../lib/route.js";
import { t } from "../lib/words.js";
import { button, nothing, panel, whenRead } from "./kit.js";
import { openPicker } from "./picker.js";

const LISTED = 20;

/** Draws `view` for the selected Scope, else for the only project, else asks for one. @param {(id: string) => import("../lib/dom.js").Child} view */
export function forProject(view) {
  const selected = selectedId();
  if (selected) return view(selected);
  return whenRead(watch(["projects"], (signal) => findScopes({ limit: LISTED }, signal), { every: 6 }), ({ items }) => {
    const projects = items.filter(({ path, archived }) => path.length === 0 && !archived).map(({ scope }) => scope);
    if (projects.length === 1) return view(projects[0].scope_id);
    const aside = projects.length === LISTED && button(t("ui.project.others"), openPicker, { icon: "search" });
    return panel(t("ui.project.choose"), { aside }, projects.length === 0
      ? nothing(t("ui.project.none"))
      : h("ul.rows", projects.map(({ scope_id: id, title }) => h("li.lead", h("a.name", { href: here({ root: id }) }, title)))));
  });
}
