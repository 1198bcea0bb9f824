// The dashboard. The URL picks a page, `live` loads its report from the public API, and `app` draws both.

import { session } from "./lib/api.js";
import { attach, h, showControls } from "./lib/dom.js";
import { keepFresh, show } from "./lib/live.js";
import { follow, route } from "./lib/route.js";
import { toastView } from "./lib/toast.js";
import { preferredLocale, t, useLocale } from "./lib/words.js";
import { compare } from "./pages/compare.js";
import { overview } from "./pages/overview.js";
import { periodic } from "./pages/periodic.js";
import { statistics } from "./pages/statistics.js";
import { workbench } from "./pages/workbench/page.js";
import { evidenceDialog } from "./parts/evidence.js";
import { closeMenus, collapseLists } from "./parts/kit.js";
import { newScopeDialog } from "./parts/new-scope.js";
import { openPicker, pickerDialog } from "./parts/picker.js";
import { sidebar, signIn, useTheme } from "./parts/shell.js";

/** @type {Record<string, import("./lib/live.js").Page>} */
const PAGES = { overview, periodic, compare, statistics, scope: workbench };

function viewName() {
  const name = route().get("view") ?? "";
  return Object.hasOwn(PAGES, name) ? name : "overview";
}

function app() {
  const view = viewName();
  const title = `${showControls(session.locked ? t("ui.sign_in") : PAGES[view].title())} · PowerContext`;
  if (document.title !== title) document.title = title;
  if (session.locked) return signIn();
  return [
    h("div.shell", sidebar(view), h("main", { key: view, tabindex: -1 }, PAGES[view].view())),
    pickerDialog() || newScopeDialog() || evidenceDialog(),
    toastView(),
  ];
}

function navigated() {
  if (!show(PAGES[viewName()])) return;
  collapseLists();
  scrollTo(0, 0);
  // After the redraw, so that the keyboard starts from the new page.
  queueMicrotask(() => document.querySelector("main")?.focus({ preventScroll: true }));
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const command = event.ctrlKey || event.metaKey;
  if (event.key === "Escape") return closeMenus(null);
  if (command && event.key === "Enter") target.closest("form")?.querySelector("button[type=submit]")?.closest("button")?.click();
  else if (document.querySelector("dialog") || session.locked) return;
  else if (command && event.key === "k") openPicker();
  else if (event.key === "/" && !target.matches("input, textarea, select")) document.getElementById("search")?.focus();
  else return;
  event.preventDefault();
}

useTheme();
// The report is asked for before the words arrive, so that neither waits for the other.
follow(navigated);
await useLocale(preferredLocale());
attach(/** @type {Element} */ (document.getElementById("app")), app);
keepFresh();
document.addEventListener("keydown", shortcut);
document.addEventListener("pointerdown", ({ target }) => closeMenus(/** @type {Node} */ (target)));
document.addEventListener("keyup", ({ key }) => key === "Tab" && closeMenus(document.activeElement));
