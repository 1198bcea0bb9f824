// Before and after, field by field: for a period, for two exports, and for two revisions.

import { titleOf } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { same } from "../lib/merge.js";
import { hasWord, t } from "../lib/words.js";
import { icon } from "./icons.js";
import { button, facts, nothing, notice, panel, revisionName, rows, scopeLink } from "./kit.js";
import { recordSummary } from "./records.js";
import { status } from "./status.js";

/** Fields whose values are terms, with their families. @type {Record<string, string>} */
const TERMS = { disposition: "work_status", transfer_state: "transfer_state", outcome_state: "outcome_state", standing: "standing", outcome: "outcome_status", kind: "kind" };
const SCOPE_FIELDS = ["parent_scope_id", "context_references"];

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** `text` with the stretch in which it differs from `other` marked. @param {string} text @param {string | null} other */
function marked(text, other) {
  const [words, others] = [text, other ?? ""].map((part) => Array.from(segmenter.segment(part), ({ segment }) => segment));
  const shorter = Math.min(words.length, others.length);
  let [head, tail] = [0, 0];
  while (head < shorter && words[head] === others[head]) head++;
  while (head + tail < shorter && words.at(-1 - tail) === others.at(-1 - tail)) tail++;
  if (head + tail === 0) return text;
  const end = words.length - tail;
  return [words.slice(0, head).join(""), end > head && h("mark", words.slice(head, end).join("")), words.slice(end).join("")];
}

/** @param {"del" | "ins"} tag @param {import("../lib/dom.js").Child} content */
const line = (tag, content) => h(`${tag}.line`, h("span.sign", tag === "del" ? "−" : "+"), h("span.prose", content));

/** @param {import("../lib/dom.js").Child} before @param {import("../lib/dom.js").Child} after */
export const transition = (before, after) => h("span.transition", before, icon("arrow"), h("span.unseen", "→"), after);

/** @param {Api.FieldChange} change */
function difference({ field, before, after, added, removed }) {
  const family = TERMS[field];
  if (family) {
    /** @param {string | null} value */
    const term = (value) => {
      const key = `${family}.${value}`;
      if (!hasWord(key) || t(key) === "—") return h("span.muted", t("ui.none"));
      return family === "kind" ? t(key) : status(family, value ?? "");
    };
    return transition(term(before), term(after));
  }
  const name = SCOPE_FIELDS.includes(field) ? titleOf : (/** @type {string} */ text) => text;
  const lines = [
    before && line("del", marked(name(before), after && name(after))),
    after && line("ins", marked(name(after), before && name(before))),
    removed.map((text) => line("del", name(text))),
    added.map((text) => line("ins", name(text))),
  ];
  // Nearly every revision cites new Sources, whose ids would drown what it says.
  if (field !== "evidence") return lines;
  const counts = t("ui.changes.evidence", { added: added.length, removed: removed.length });
  return h("details", h("summary.muted", icon("right"), counts), h("div.lines", lines));
}

/** @param {Api.FieldChange[]} changes */
export const fieldChanges = (changes) => h("div.diff", facts(changes.map((change) => [t(`field.${change.field}`), difference(change)])));

/** @param {string} field @param {unknown} before @param {unknown} after Each a text, or each a list of texts. @returns {Api.FieldChange} */
function fieldChange(field, before, after) {
  if (!Array.isArray(before) || !Array.isArray(after)) return { field, before: String(before) || null, after: String(after) || null, added: [], removed: [] };
  const added = after.filter((text) => !before.includes(text));
  const removed = before.filter((text) => text && !after.includes(text));
  const reordered = added.length + removed.length === 0;
  return { field, before: null, after: null, added: reordered ? after : added, removed: reordered ? before : removed };
}

/** What differs between two versions of a form's fields. @param {Record<string, unknown>} older @param {Record<string, unknown>} newer */
export function differences(older, newer) {
  return Object.keys(newer).filter((field) => !same(older[field], newer[field])).map((field) => fieldChange(field, older[field], newer[field]));
}

/** The fields of a draft that someone else has changed too, each with both versions to choose from. @param {import("../lib/drafts.js").Form<any, any>} editor */
export function clashes(editor) {
  const { draft } = editor;
  return draft?.clashes.map((field) => {
    const [theirs, mine] = [draft.base[field], draft.fields[field]];
    return notice("amber",
      [h("p", t(Array.isArray(mine) ? "ui.clash.list" : "ui.clash", { name: t(`field.${field}`) })), fieldChanges([fieldChange(field, theirs, mine)])],
      button(t("ui.clash.mine"), () => editor.settle(field, mine)),
      button(t("ui.clash.theirs"), () => editor.settle(field, theirs)));
  });
}

/** @param {Api.ScopeChange} change @param {Api.ScopeReport} [entry] */
function scopeChange(change, entry) {
  /** @param {Api.ArtifactRef | null} ref @param {string | null | undefined} basis */
  const side = (ref, basis) => h("span",
    ref ? revisionName(ref.revision) : t(basis?.endsWith("_unknown") ? "work_status.unknown" : "work_status.no_handoff"),
    basis && !basis.endsWith("_unknown") && h("span.muted", " ", t("ui.aside", { text: t(`boundary_basis.${basis}`) })));
  const { baseline_handoff_ref: before, end_handoff_ref: after, comparable } = change;
  // A Scope that only one of two exports holds has no other side, of which anything could be said.
  const oneSided = !comparable && ["added", "removed"].includes(change.membership);
  const records = entry?.work_records ?? change.work_records ?? [];
  return h("li.change", { key: change.scope_id },
    h("p.row",
      scopeLink(change.scope_id, (change.end_scope ?? change.baseline_scope)?.title),
      change.membership !== "unchanged" && h("span.badge", t(`membership.${change.membership}`)),
      entry && (entry.standing ? status("standing", entry.standing) : status("work_status", entry.status))),
    !oneSided && (before || after || !comparable) && h("p.note", transition(side(before, entry?.baseline_basis), side(after, entry?.end_basis))),
    !oneSided && !comparable && h("p.muted", t("ui.changes.incomparable")),
    change.fields.length > 0 && fieldChanges(change.fields),
    records.length > 0 && h("ol.records", records.map((record) => h("li", recordSummary(record)))),
    change.new_activity_count > 0 && h("p.note", t("ui.changes.events", { n: change.new_activity_count })));
}

/** @param {Api.Changes} changes @param {Api.ScopeReport[]} [entries] The Scopes at the end, where a report has them. */
export function changesPanel({ scopes }, entries = []) {
  const byId = new Map(entries.map((entry) => [entry.scope.scope_id, entry]));
  return panel(t("ui.changes"), { count: scopes.length }, scopes.length
    ? rows("changes", scopes, 10, (change) => scopeChange(change, byId.get(change.scope_id)))
    : nothing(t("ui.changes.none")));
}
