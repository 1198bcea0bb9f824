// A report's filters. They live in the URL and the server applies them, so an export has the same ones.

import { h } from "../lib/dom.js";
import { adjust, route } from "../lib/route.js";
import { t } from "../lib/words.js";
import { icon } from "./icons.js";
import { checkbox, field, group, terms, withValue } from "./inputs.js";
import { button, menu } from "./kit.js";
import { OPEN_STANDINGS, WORK_STATUSES } from "./status.js";

export const KINDS = ["feature", "bug", "refactor", "operations", "research", "other"];

/** By URL parameter: the family of terms, and the values. @type {Record<string, [string, readonly string[]]>} */
const CHOICES = {
  standing: ["standing", [...OPEN_STANDINGS, "done"]],
  status: ["work_status", WORK_STATUSES],
  kind: ["kind", KINDS],
  activity: ["source", ["git_commit", "git_worktree", "coding_session", "other"]],
  time: ["time_basis", ["source_reported", "host_observed", "first_seen", "current_only", "unknown"]],
};
const TEXTS = ["person", "sender", "label", "agent", "reference"];

/** @param {string} name */
export function chosen(name) {
  const allowed = CHOICES[name]?.[1];
  return route().getAll(name).filter((value) => (allowed ? allowed.includes(value) : value.trim()));
}

/** `branch` matches any branch, and `branch:main` that one. @param {string} text */
function reference(text) {
  const [kind, ...value] = text.split(":");
  return { kind: kind.trim(), value: value.join(":").trim() || null };
}

/** Only those that are set, which keeps a refresh small. */
export function filters() {
  const lists = Object.entries({
    standings: chosen("standing"),
    waiting_on: chosen("person"),
    authors: chosen("sender"),
    dispositions: chosen("status"),
    kinds: chosen("kind"),
    activity_sources: chosen("activity"),
    time_bases: chosen("time"),
    labels: chosen("label"),
    agent_labels: chosen("agent"),
    external_references: chosen("reference").map(reference),
  }).filter(([, values]) => values.length);
  const set = [...lists, ...(route().has("archived") ? [["include_archived", true]] : [])];
  return set.length ? Object.fromEntries(set) : undefined;
}

/** @param {string} name @param {string} value @param {boolean} on */
export function setFilter(name, value, on) {
  adjust({ [name]: [...chosen(name).filter((other) => other !== value), ...(on ? [value] : [])] });
}

function filterMenu() {
  return menu([icon("filter"), t("ui.filter")], h("div.filters",
    Object.entries(CHOICES).map(([name, [family, values]]) => group(t(`ui.filter.${name}`),
      terms(family, values).map(([value, label]) => checkbox(label, chosen(name).includes(value), (on) => setFilter(name, value, on))))),
    TEXTS.map((name) => field(t(`ui.filter.${name}`), h("input", {
      // Not `value`, which a redraw would put back while the user is still typing.
      mount: (/** @type {HTMLInputElement} */ input) => (input.value = chosen(name)[0] ?? ""),
      id: `filter-${name}`, maxlength: 128, placeholder: t(`ui.filter.${name}.hint`),
      onchange: withValue((text) => adjust({ [name]: text.trim() })),
    }))),
    checkbox(t("ui.filter.archived"), route().has("archived"), (on) => adjust({ archived: on ? 1 : null }))));
}

/** @param {string} name @param {string} value @param {string} label */
function chip(name, value, label) {
  const remove = () => {
    setFilter(name, value, false);
    const input = document.getElementById(`filter-${name}`);
    if (input instanceof HTMLInputElement) input.value = "";
  };
  return button([h("span.clip", label), icon("close")], remove, { key: name + value, class: "chip", "aria-label": t("ui.remove", { name: label }) });
}

/** @param {Api.Report | undefined} report @param {number} [shown] How many Scopes are left after a search. */
export function filterBar(report, shown = report?.coverage.selected_scopes) {
  return [
    filterMenu(),
    [...Object.keys(CHOICES), ...TEXTS].map((name) => chosen(name).map((value) =>
      chip(name, value, t("ui.pair", { name: t(`ui.filter.${name}`), value: CHOICES[name] ? t(`${CHOICES[name][0]}.${value}`) : value })))),
    route().has("archived") && chip("archived", "1", t("ui.filter.archived")),
    report && h("span.tally", { role: "status" }, report.coverage.partly_counted
      ? t("ui.tally.shown", { n: shown ?? 0 })
      : t("ui.tally", { shown: shown ?? 0, n: report.coverage.total_included_scopes })),
  ];
}
