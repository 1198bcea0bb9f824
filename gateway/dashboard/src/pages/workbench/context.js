// What surrounds a Scope's own Handoff: its contract, its place and references, and Handoffs published into it.

import { byTitle, catalog } from "../../lib/catalog.js";
import { h, redraw } from "../../lib/dom.js";
import { read } from "../../lib/live.js";
import { t } from "../../lib/words.js";
import { digest } from "../../parts/coverage.js";
import { evidenceChecks } from "../../parts/evidence.js";
import { icon } from "../../parts/icons.js";
import { facts, panel, revisionName, rows, scopeLink, some, whenRead } from "../../parts/kit.js";
import { status } from "../../parts/status.js";
import { resolve } from "./head.js";

const CONTRACT_LISTS = /** @type {const} */ (["in_scope", "exclusions", "completion_criteria", "authorization_notes", "open_questions"]);

/** @param {import("../../lib/dom.js").Child[]} items */
const list = (items) => items.length > 0 && h("ul.bullets", items.map((item) => h("li.prose", item)));

/** @param {Api.WorkContract} contract */
export function contractPanel(contract) {
  return panel(t("work_kind.work-contract"), {}, h("div.body",
    facts([[t("field.objective"), h("p.prose", contract.objective)]]),
    facts(CONTRACT_LISTS.map((name) => [t(`ui.contract.${name}`), list(contract[name])]))));
}

/** @param {string} name @param {string[]} ids */
function links(name, ids) {
  const [shown, more] = some(name, ids, 8);
  return ids.length > 0 && [shown.map((id) => h("p", scopeLink(id))), more];
}

/** References give reading, not membership, so they stand apart from the parent and the children. @param {Api.ScopeReport} entry */
export function details({ scope, profile }) {
  const children = [...catalog.values()].filter((other) => other.parent_scope_id === scope.scope_id).sort(byTitle);
  return [
    panel(t("ui.details"), {}, h("div.body", facts([
      [t("ui.id"), h("code", scope.scope_id)],
      [t("field.kind"), profile.kind && t(`kind.${profile.kind}`)],
      [t("field.labels"), profile.labels.length > 0 && h("p.row", profile.labels.map((label) => h("span.badge", label)))],
      [t("field.parent_scope_id"), scope.parent_scope_id && scopeLink(scope.parent_scope_id)],
      [t("ui.children"), links("children", children.map((child) => child.scope_id))],
      [t("field.external_references"), scope.external_references.length > 0 &&
        scope.external_references.map(({ kind, value }) => h("p", h("span.label", kind), value))],
    ]))),
    scope.context_references.length > 0 && panel(t("field.context_references"), { count: scope.context_references.length },
      h("div.body.field", links("references", scope.context_references), h("p.note", t("ui.references.text")))),
  ];
}

/** The published Handoffs that were opened, by artifact id. @type {Set<string>} */
const opened = new Set();

/** @param {string} scope @param {Api.PublishedHandoff} handoff */
function publishedRow(scope, { handoff_ref: ref, origin, objective, disposition, next_action: next }) {
  const open = () => {
    opened.add(ref.artifact_id);
    redraw();
  };
  /** @param {Api.HandoffResolution} resolution */
  const whole = (resolution) => facts([
    [t("field.evidence"), evidenceChecks(resolution, origin.evidence_scope_id)],
    [t("field.omissions"), list(resolution.content?.omissions.map(({ text }) => text) ?? [])],
    [t("ui.digest"), digest(origin.content_digest)],
  ]);
  return h("li.stack.tight", { key: ref.artifact_id },
    h("p.row",
      h("span.muted", t("ui.published.from")), scopeLink(origin.source.scope_id),
      h("span.muted.grow", revisionName(origin.source.artifact.revision)), status("work_status", disposition)),
    h("p.prose", objective),
    next && h("p.prose", h("span.label", t("field.next_action")), next),
    h("details", { ontoggle: open }, h("summary.muted", icon("right"), t("ui.published.open")),
      opened.has(ref.artifact_id) && whenRead(read(["published", scope, ref], () => resolve(scope, ref)), whole)));
}

/** @param {import("./page.js").Bench} bench */
export function published({ id, entry: { published_handoffs: handoffs } }) {
  return handoffs.length > 0 && panel(t("ui.published"), { count: handoffs.length, aside: h("span.note", t("ui.published.text")) },
    rows("published", handoffs, 3, (handoff) => publishedRow(id, handoff)));
}
