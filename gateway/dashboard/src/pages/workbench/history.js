// The revisions up to the one on screen, and what differs between any two of them.

import { h } from "../../lib/dom.js";
import { read } from "../../lib/live.js";
import { adjust, route } from "../../lib/route.js";
import { number, t } from "../../lib/words.js";
import { differences, fieldChanges, transition } from "../../parts/changes.js";
import { select } from "../../parts/inputs.js";
import { authorName, meta, nothing, panel, revisionName, when, whenRead } from "../../parts/kit.js";
import { status } from "../../parts/status.js";
import { loadWork, markOf } from "./bench.js";
import { citations, citedName, wording } from "./card.js";

/** @typedef {import("./bench.js").Bench} Bench */

/** Each field as one text or a list of them; revision 0 has none. @param {string} scope @param {number} revision @param {AbortSignal} signal */
async function readFields(scope, revision, signal) {
  if (revision === 0) return { ...wording(null), to: "", text: "", evidence: [] };
  const work = await loadWork({ scope_id: scope, revision }, signal);
  return { ...wording(work.content), to: work.to ?? "", text: work.answer ?? "", evidence: citations(work).map(citedName) };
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

/** @param {string} id @param {number} head */
function diff(id, head) {
  const { from, to } = compared(head);
  /** @type {[string, string][]} */
  const revisions = Array.from({ length: head }, (_, index) => [String(head - index), revisionName(head - index)]);
  const changes = read(["diff", id, from, to], async (signal) => {
    const [older, newer] = await Promise.all([readFields(id, from, signal), readFields(id, to, signal)]);
    return differences(older, newer);
  });
  return h("section.body.stack.compared", { id: "diff", "aria-label": t("ui.history.diff") },
    h("div.row.spread", h("h3", t("ui.history.diff")), transition(
      select(String(from), [...revisions, ["0", t("work_status.no_handoff")]], (value) => adjust({ from: value, to }), { "aria-label": t("ui.history.from") }),
      select(String(to), revisions, (value) => adjust({ from, to: value }), { "aria-label": t("ui.history.to") }))),
    whenRead(changes, (found) => (found.length ? fieldChanges(found) : h("p.muted", t("ui.history.same")))));
}

/** @param {Api.RevisionSummary} summary @param {number} head */
function revisionRow({ revision, objective, disposition, next_action: next, author, recorded_at: at }, head) {
  const onclick = () => {
    adjust({ from: revision - 1, to: revision });
    document.getElementById("diff")?.scrollIntoView({ block: "nearest" });
  };
  return h("li", { key: revision }, h("button", { type: "button", "aria-pressed": head > 1 && revision === compared(head).to, onclick },
    h("strong", revisionName(revision)),
    h("span.clip.grow.muted", next ?? objective),
    meta(authorName(author), when(at)),
    status("work_status", disposition)));
}

/** @param {Bench} bench @param {Api.RevisionSummary[] | undefined} summaries From the report services, which may be down. */
export function history(bench, summaries = []) {
  const { revision: head } = markOf(bench.work);
  const listed = summaries.filter(({ revision }) => revision <= head);
  const aside = listed.length > 0 && head > listed.length && h("span.note", t("ui.history.last", { n: listed.length, total: head }));
  return panel(t("ui.history"), { count: number(head), aside },
    head === 0 && nothing(t("ui.history.none")),
    listed.length > 0 && h("ol.revisions", listed.map((summary) => revisionRow(summary, head))),
    head > 1 && diff(bench.id, head));
}
