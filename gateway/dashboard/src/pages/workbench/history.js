// The revisions up to the one on screen, and what differs between any two of them.

import { call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { read } from "../../lib/live.js";
import { adjust, route } from "../../lib/route.js";
import { number, t } from "../../lib/words.js";
import { fieldChanges, transition } from "../../parts/changes.js";
import { citationName } from "../../parts/evidence.js";
import { select } from "../../parts/inputs.js";
import { nothing, panel, revisionName, whenRead } from "../../parts/kit.js";
import { status } from "../../parts/status.js";

/** @typedef {import("./page.js").Bench} Bench */

/** @param {number} from @param {number} to */
export function showDiff(from, to) {
  adjust({ from, to });
  document.getElementById("diff")?.scrollIntoView({ block: "nearest" });
}

/** Each field as one text or a list of them; revision 0 has none. @param {string} scope @param {number} revision */
async function readFields(scope, revision) {
  const request = { scope_id: scope, through_revision: revision, limit: 1 };
  /** @type {Api.HandoffContent | null} */
  const content = revision ? (await call("/v1/handoff-reports/revisions/list", request)).items[0].content : null;
  const statements = content ? [...content.state, content.next_action ?? []].flat() : [];
  /** @type {Record<string, string | null | string[]>} */
  const fields = {
    objective: content?.objective ?? null,
    disposition: content?.disposition ?? null,
    state: content?.state.map(({ text }) => text) ?? [],
    next_action: content?.next_action?.text ?? null,
    omissions: content?.omissions.map(({ text }) => text) ?? [],
    evidence: [...new Set(statements.flatMap(({ citations }) => citations.map(citationName)))],
  };
  return fields;
}

/** @param {string} scope @param {number} from @param {number} to @returns {Promise<Api.FieldChange[]>} */
async function differences(scope, from, to) {
  const [older, newer] = await Promise.all([readFields(scope, from), readFields(scope, to)]);
  /** @param {string[]} these @param {string[]} those */
  const except = (these, those) => these.filter((text) => !those.includes(text));
  return Object.keys(older).flatMap((field) => {
    const [before, after] = [older[field], newer[field]];
    const change = Array.isArray(before) && Array.isArray(after)
      ? { field, before: null, after: null, added: except(after, before), removed: except(before, after) }
      : /** @type {Api.FieldChange} */ ({ field, before, after, added: [], removed: [] });
    return change.before !== change.after || change.added.length || change.removed.length ? [change] : [];
  });
}

/** The two revisions that the URL names, neither beyond the one on screen. @param {number} head */
function compared(head) {
  /** @param {string} name @param {number} fallback */
  const named = (name, fallback) => {
    const revision = Number(route().get(name) ?? NaN);
    return Number.isInteger(revision) && revision >= 0 && revision <= head ? revision : fallback;
  };
  const to = named("to", head) || head;
  return { from: named("from", to - 1), to };
}

/** @param {Bench} bench */
function diff({ id, revision: head }) {
  const { from, to } = compared(head);
  /** @type {[string, string][]} */
  const revisions = Array.from({ length: head }, (_, index) => [String(head - index), revisionName(head - index)]);
  return h("section.body.stack.compared", { id: "diff", "aria-label": t("ui.history.diff") },
    h("div.row.spread", h("h3", t("ui.history.diff")), transition(
      select(String(from), [...revisions, ["0", t("work_status.no_handoff")]], (value) => adjust({ from: value, to }), { "aria-label": t("ui.history.from") }),
      select(String(to), revisions, (value) => adjust({ from, to: value }), { "aria-label": t("ui.history.to") }))),
    whenRead(read(["diff", id, from, to], () => differences(id, from, to)),
      (changes) => (changes.length ? fieldChanges(changes) : h("p.muted", t("ui.history.same")))));
}

/** @param {Bench} bench */
export function history(bench) {
  const { history: revisions = [], revision_count: total } = bench.entry;
  const aside = total > revisions.length && h("span.note", t("ui.history.last", { n: revisions.length, total }));
  const { to } = compared(bench.revision);
  return panel(t("ui.history"), { count: number(total), aside }, total === 0 ? nothing(t("ui.history.none")) : [
    h("ol.revisions", revisions.map(({ revision, objective, disposition, next_action: next }) => h("li", { key: revision },
      h("button", { type: "button", "aria-pressed": total > 1 && revision === to, onclick: () => showDiff(revision - 1, revision) },
        h("strong", revisionName(revision)),
        h("span.clip.grow.muted", next ?? objective),
        revision === bench.revision && h("span.badge", t("ui.history.current")),
        status("work_status", disposition))))),
    total > 1 && diff(bench),
  ]);
}
