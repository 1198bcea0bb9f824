// What surrounds a Scope's own Handoff: its place and references, the work beneath it, and Handoffs published into it.

import { h } from "../../lib/dom.js";
import { watch } from "../../lib/live.js";
import { to } from "../../lib/route.js";
import { number, t } from "../../lib/words.js";
import { digest } from "../../parts/coverage.js";
import { evidenceChecks } from "../../parts/evidence.js";
import { bullets, disclosure, facts, panel, revisionName, rows, scopeLink, some, whenRead } from "../../parts/kit.js";
import { status } from "../../parts/status.js";
import { total, watchWork, workRows } from "../../parts/work.js";
import { loadWork } from "./bench.js";
import { receiptForm, receiptNote, receiptStep } from "./receive.js";

/** @typedef {import("./bench.js").Bench} Bench */

/** Few, since the Scope's own Handoff comes after them. */
const FIRST_BENEATH = 5;

/** References give reading, not membership, so they stand apart from the parent and the children. @param {Api.FoundScope} about */
export function details({ scope, profile, child_count: children }) {
  const [references, more] = some("references", scope.context_references, 8);
  return [
    panel(t("ui.details"), {}, h("div.body", facts([
      [t("ui.id"), h("code", scope.scope_id)],
      [t("field.kind"), profile.kind && t(`kind.${profile.kind}`)],
      [t("field.labels"), profile.labels.length > 0 && h("p.row", profile.labels.map((label) => h("span.badge", label)))],
      [t("field.parent_scope_id"), scope.parent_scope_id && scopeLink(scope.parent_scope_id)],
      [t("ui.children"), children > 0 && h("a.name", { href: to("report", { root: scope.scope_id, only: null }) }, number(children))],
      [t("field.timezone"), profile.timezone],
      [t("field.external_references"), scope.external_references.length > 0 &&
        scope.external_references.map(({ kind, value }) => h("p", h("span.label", kind), value))],
    ]))),
    references.length > 0 && panel(t("field.context_references"), { count: scope.context_references.length },
      h("div.body.field", references.map((id) => h("p", scopeLink(id))), more, h("p.note", t("ui.references.text")))),
  ];
}

/** @param {Api.FoundScope} about */
export function beneath({ scope: { scope_id: id }, child_count: children, archived }) {
  if (children === 0) return null;
  const feed = watchWork("beneath", { selection: { mode: "subtree", root_scope_id: id }, include_archived: archived });
  return panel(t("ui.beneath"), { count: feed.value && number(total(feed.value)) },
    whenRead(feed, (list) => workRows("beneath", list, t("ui.inbox.open.none"), FIRST_BENEATH)));
}

/** @param {Bench} bench @param {Api.PublishedHandoff} handoff */
function publishedRow(bench, { handoff_ref: { artifact_id: id }, origin, objective, disposition, next_action: next }) {
  const whole = () => whenRead(watch(["published", bench.id, id], (signal) => loadWork({ scope_id: bench.id, published: id }, signal)), (copy) => h("div.stack",
    facts([
      [t("field.evidence"), evidenceChecks(copy)],
      [t("field.omissions"), bullets(copy.content?.omissions.map(({ text }) => text) ?? [])],
      [t("ui.digest"), digest(origin.content_digest)],
    ]),
    receiptNote(copy.receipt),
    receiptForm(bench, copy, id)));
  return h("li.stack.tight", { key: id },
    h("p.row",
      h("span.muted", t("ui.published.from")), scopeLink(origin.source.scope_id),
      h("span.muted.grow", revisionName(origin.source.artifact.revision)), status("work_status", disposition)),
    h("p.prose", objective),
    next && h("p.prose", h("span.label", t("field.next_action")), next),
    disclosure(`published ${id}`, t("ui.published.open"), whole, { open: receiptStep(bench, id).editing }));
}

/** @param {Bench} bench */
export function published(bench) {
  const handoffs = bench.work.published_handoffs;
  return handoffs.length > 0 && panel(t("ui.published"), { count: handoffs.length, aside: h("span.note", t("ui.published.text")) },
    rows("published", handoffs, 3, (handoff) => publishedRow(bench, handoff)));
}
