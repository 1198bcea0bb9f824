// The dashboard. The URL picks a page, the page names what it needs from the public API, and `app` draws it.

import { session } from "./lib/api.js";
import { attach, focusAfterDraw, h, redraw, showControls } from "./lib/dom.js";
import { identify } from "./lib/identity.js";
import { keepFresh, withFeeds } from "./lib/live.js";
import { follow, route, selection, viewName } from "./lib/route.js";
import { toastView } from "./lib/toast.js";
import { preferredLocale, t, useLocale } from "./lib/words.js";
import { brief } from "./pages/brief.js";
import { checkouts } from "./pages/checkouts.js";
import { compare } from "./pages/compare.js";
import { inbox } from "./pages/inbox.js";
import { overview } from "./pages/overview.js";
import { people } from "./pages/people/page.js";
import { periodic } from "./pages/periodic.js";
import { report } from "./pages/report.js";
import { statistics } from "./pages/statistics.js";
import { workbench } from "./pages/workbench/page.js";
import { evidenceDialog } from "./parts/evidence.js";
import { closeMenus, collapseLists } from "./parts/kit.js";
import { nameDialog } from "./parts/name.js";
import { newScopeDialog } from "./parts/new-scope.js";
import { checkSelection, openPicker, pickerDialog } from "./parts/picker.js";
import { sidebar, signIn, useTheme } from "./parts/shell.js";

/** @type {Record<string, import("./parts/frame.js").Page>} */
const PAGES = { inbox, overview, brief, periodic, report, compare, statistics, checkouts, people, scope: workbench };

function app() {
  const view = Object.hasOwn(PAGES, viewName()) ? viewName() : "inbox";
  const title = `${showControls(session.locked ? t("ui.sign_in") : PAGES[view].title())} · PowerContext`;
  if (document.title !== title) document.title = title;
  if (session.locked) return signIn();
  if (!identify()) return null;
  checkSelection();
  return [
    h("div.shell", sidebar(view), h("main", { key: view, tabindex: -1 }, PAGES[view].view())),
    nameDialog() || pickerDialog() || newScopeDialog() || evidenceDialog(),
    toastView(),
  ];
}

/** What the page on screen is about. A change of filter leaves it as it is. */
let subject = "";

function navigated() {
  const about = JSON.stringify([viewName(), route().get("scope"), selection()]);
  if (about === subject) return redraw();
  subject = about;
  collapseLists();
  // The keyboard starts from the new page.
  focusAfterDraw("main");
  queueMicrotask(() => scrollTo(0, 0));
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const command = event.ctrlKey || event.metaKey;
  const search = document.getElementById("search");
  if (event.key === "Escape") return closeMenus(null);
  // A form with several ways to send has no default one.
  if (command && event.key === "Enter") target.closest("form")?.querySelector("button[type=submit]:not([data-choice])")?.closest("button")?.click();
  else if (document.querySelector("dialog") || session.locked) return;
  else if (command && event.key === "k") openPicker();
  else if (event.key !== "/" || target.matches("input, textarea, select")) return;
  else if (search) search.focus();
  else openPicker();
  event.preventDefault();
}

useTheme();
await useLocale(preferredLocale());
follow(navigated);
attach(/** @type {Element} */ (document.getElementById("app")), () => withFeeds(app));
keepFresh();
document.addEventListener("keydown", shortcut);
document.addEventListener("pointerdown", ({ target }) => closeMenus(/** @type {Node} */ (target)));
document.addEventListener("keyup", ({ key }) => key === "Tab" && closeMenus(document.activeElement));
