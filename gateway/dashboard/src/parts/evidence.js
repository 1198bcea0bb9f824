// Citations, and the dialog in which one opens to its Source or Artifact revision.

import { call, parse, scopePath } from "../lib/api.js";
import { titleOf } from "../lib/catalog.js";
import { h, showControls } from "../lib/dom.js";
import { read } from "../lib/live.js";
import { adjust, here, route } from "../lib/route.js";
import { t } from "../lib/words.js";
import { digest } from "./coverage.js";
import { icon } from "./icons.js";
import { dialog, facts, whenRead } from "./kit.js";
import { status } from "./status.js";

/** @param {Api.Citation} citation */
export function citationName({ source_ref: source, artifact_ref: artifact }) {
  return source ? source.source_id : `${artifact?.family}/${artifact?.artifact_id}@${artifact?.revision}`;
}

/** @param {string} scope The one in which the citation resolves. @param {Api.Citation} citation */
export function citationLink(scope, citation, label = citationName(citation)) {
  return h("a.chip", { href: here({ in: scope, [citation.kind]: citationName(citation) }), title: showControls(citationName(citation)), "aria-haspopup": "dialog" },
    icon("file"), h("span.clip", label));
}

/** @param {string} scope @param {Api.Claim} claim */
export const claimView = (scope, { text, evidence }) => [text, evidence.map((citation) => [" ", citationLink(scope, citation)])];

/**
 * Each statement of a resolved Handoff, with whether its citations can be read.
 * @param {Api.WorkState & {boundaries: string[]}} work `boundaries` are the Sources that hold only a sender's own word.
 */
export function evidenceChecks({ content, evidence_checks: checks, evidence_scope_id: scope, boundaries }) {
  return h("ul.checks", checks.map((check) => {
    const statement = /** @type {Api.Statement} */ (check.claim === "state" ? content?.state[check.state_index ?? 0] : content?.next_action);
    const lost = check.unavailable_evidence.map(citationName);
    return h("li",
      h("p.prose", check.claim !== "state" && h("span.label", t("field.next_action")), statement.text),
      h("p.row",
        status("reporting_status", lost.length ? "evidence_unavailable" : "reported", t(`ui.evidence.${check.status}`)),
        statement.citations.map((citation) => lost.includes(citationName(citation))
          ? h("s.chip", h("span.clip", citationName(citation)))
          : citationLink(scope, citation, boundaries.includes(citationName(citation)) ? t("ui.evidence.declared") : undefined))));
  }));
}

/** @param {string} scope @param {string} id @returns {Promise<{content: unknown}>} */
export const readSource = (scope, id) => call(scopePath(scope, "sources", "content", id));

/** @param {string} scope @param {string} name As `citationName` writes it. */
function readArtifact(scope, name) {
  const [, family, id, revision] = /^(.*?)\/(.*)@(\d+)$/s.exec(name) ?? [];
  return call(scopePath(scope, "artifacts", family, id, "revisions", revision));
}

export function evidenceDialog() {
  const [scope, source, artifact] = ["in", "source", "artifact"].map((name) => route().get(name));
  const name = source ?? artifact;
  if (!scope || !name) return null;
  /** @type {{value?: any, error?: unknown}} */
  const result = read(["evidence", scope, source, artifact], () => (source ? readSource : readArtifact)(scope, name));
  return dialog(t(source ? "ui.evidence.source" : "ui.evidence.artifact"), () => adjust({ in: null, source: null, artifact: null }),
    h("div.body.stack", whenRead(result, ({ content, content_digest }) => [
      facts([[t("ui.id"), h("code", name)], ["Scope", titleOf(scope)], [t("ui.digest"), digest(content_digest)]]),
      h("pre.document.boxed", { tabindex: 0 }, readable(content)),
      h("p.note", t("ui.evidence.untrusted")),
    ])));
}

/** Text as it is stored, but a Work record, which is a string of JSON, indented. @param {unknown} content */
function readable(content) {
  if (typeof content !== "string") return JSON.stringify(content, null, 2);
  const record = parse(content);
  return String(record?.schema).startsWith("powercontext.") ? JSON.stringify(record, null, 2) : content;
}
