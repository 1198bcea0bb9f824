// The sidebar, the user's preferences, and signing in and out.

import { session, useToken } from "../lib/api.js";
import { forgetTitles, titleOf } from "../lib/catalog.js";
import { h, redraw } from "../lib/dom.js";
import { discardAll, hasDrafts, scopesWithDrafts } from "../lib/drafts.js";
import { me, useName } from "../lib/identity.js";
import { to, toScope } from "../lib/route.js";
import { preferences } from "../lib/storage.js";
import { dismissToast, toast } from "../lib/toast.js";
import { locale, LOCALES, t, useLocale } from "../lib/words.js";
import { icon } from "./icons.js";
import { field, form, select, submitButton, terms } from "./inputs.js";
import { authorName, button, notice } from "./kit.js";
import { askForName } from "./name.js";
import { pickerButton } from "./picker.js";

const VIEWS = { work: ["inbox", "overview"], reports: ["brief", "periodic", "report", "compare", "statistics"], team: ["checkouts", "people"] };
const THEMES = ["system", "light", "dark"];

/** @param {string} theme */
export function useTheme(theme = preferences.get("theme")) {
  document.documentElement.dataset.theme = THEMES.includes(theme) ? theme : "system";
  redraw();
}

const brand = () => h("div.brand", h("img", { src: "/assets/icon.svg", alt: "", width: 22, height: 22 }), h("span", "PowerContext"));

function settings() {
  /** @param {string} name @param {(value: string) => unknown} use */
  const saving = (name, use) => (/** @type {string} */ value) => {
    preferences.set(name, value);
    use(value);
  };
  const switchLocale = (/** @type {string} */ name) => useLocale(name).catch(() => toast("ui.error.unreachable"));
  const theme = document.documentElement.dataset.theme ?? "system";
  return h("div.settings",
    h("label", icon("globe"), select(locale, Object.entries(LOCALES), saving("locale", switchLocale), { "aria-label": t("ui.language") })),
    h("label", icon("moon"), select(theme, terms("ui.theme", THEMES), saving("theme", useTheme), { "aria-label": t("ui.theme") })),
    !session.locked && (me.verified
      ? h("p.me", icon("person"), authorName({ name: me.name, agent: null, verified: true }))
      : button(h("span.clip", me.name || t("ui.name.give")), () => askForName(), { icon: "person", class: "quiet" })),
    session.token && button(h("span", t("ui.sign_out")), signOut, { icon: "leave", class: "quiet" }));
}

function signOut() {
  if (hasDrafts() && !confirm(t("ui.sign_out.drafts"))) return;
  useToken(null);
  discardAll();
  dismissToast();
  forgetTitles();
  useName("");
}

/** On a phone the links scroll sideways, so the one that is current when the page opens is brought into view. @param {string} view @param {string} current */
function viewLink(view, current) {
  const mount = (/** @type {HTMLElement} */ link) => view === current && link.scrollIntoView({ block: "nearest", inline: "center" });
  return h("a", { href: to(view), "aria-current": view === current ? "page" : null, mount }, icon(view), t(`ui.${view}`));
}

/** @param {string} current */
export function sidebar(current) {
  const drafts = scopesWithDrafts();
  return h("aside.sidebar",
    button(t("ui.skip"), () => document.querySelector("main")?.focus(), { class: "skip" }),
    brand(),
    pickerButton(),
    h("nav.views", { "aria-label": t("ui.views") }, Object.entries(VIEWS).map(([group, views]) => [
      group !== "work" && h("span.label", t(`ui.views.${group}`)),
      views.map((view) => viewLink(view, current)),
    ])),
    drafts.length > 0 && h("nav.drafts", { "aria-label": t("ui.drafts") },
      h("span.label", t("ui.drafts")),
      drafts.map((id) => h("a", { key: id, href: toScope(id) }, icon("pencil"), h("span.clip", titleOf(id))))),
    settings());
}

export function signIn() {
  const submit = () => {
    forgetTitles();
    useToken(/** @type {HTMLInputElement} */ (document.getElementById("token")).value.trim());
  };
  return h("main.sign-in",
    brand(),
    h("div.panel.body", form({ name: "sign in", submit },
      h("h1", t("ui.sign_in")),
      h("p.muted", t("ui.sign_in.text")),
      session.refused && notice("red", t("ui.sign_in.refused")),
      field(t("ui.sign_in.token"), h("input", {
        // A header holds nothing beyond ASCII.
        id: "token", type: "password", required: true, pattern: "[ -~]+", autocomplete: "off",
        mount: (/** @type {HTMLElement} */ input) => input.focus(),
      })),
      submitButton(t("ui.sign_in")))),
    settings());
}
