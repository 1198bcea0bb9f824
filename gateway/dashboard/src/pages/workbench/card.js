// The Handoff card: filled from the current revision, edited in the browser, and sent as the next one.

import { post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { me } from "../../lib/identity.js";
import { read } from "../../lib/live.js";
import { t } from "../../lib/words.js";
import { citationLink, citationName } from "../../parts/evidence.js";
import { editableList, field, group, segments, textArea, textInput, tidy } from "../../parts/inputs.js";
import { iconButton, panel, revisionName } from "../../parts/kit.js";
import { status } from "../../parts/status.js";
import { markOf } from "./bench.js";
import { Step } from "./step.js";

/** @typedef {import("./bench.js").Work} Work */
/** @typedef {ReturnType<typeof prefill>} Card */
/** @typedef {{text: string, citation: Api.Citation}} Cited */

const DISPOSITIONS = ["continuable", "blocked", "complete"];
/** A statement takes 32 citations, of which the new boundary is one. */
const MAX_EVIDENCE = 31;
/** How the id of the Source begins in which the server keeps a sender's commit. */
const COMMIT_SOURCE = "git-commit:";

/** What a Handoff says, field by field. @param {Api.HandoffContent | null} content */
export function wording(content) {
  return {
    objective: content?.objective ?? "",
    disposition: /** @type {string} */ (content?.disposition ?? ""),
    state: content?.state.map(({ text }) => text) ?? [],
    next_action: content?.next_action?.text ?? "",
    omissions: content?.omissions.map(({ text }) => text) ?? [],
  };
}

/**
 * Each citation of a Handoff, with the text that it supports. The boundary and the sender's commit support nothing, so
 * they are left out: carrying them over would pass a statement off as verified.
 * @param {Work} work @returns {Cited[]}
 */
export function citations({ content, boundaries }) {
  if (!content) return [];
  const statements = [...content.state, content.next_action ?? []].flat();
  return [
    ...statements.flatMap(({ text, citations: cited }) => cited.map((citation) => ({ text, citation }))),
    ...content.omissions.flatMap(({ text, citation }) => (citation ? [{ text, citation }] : [])),
  ].filter(({ citation }) => !boundaries.includes(citationName(citation)) && !citationName(citation).startsWith(COMMIT_SOURCE));
}

/** @param {Cited} cited */
export const citedName = ({ text, citation }) => `${citationName(citation)}: ${text}`;

/** @param {Work} work */
function prefill({ content, contract, standing, to }) {
  const first = { objective: contract?.objective ?? "", disposition: "continuable", state: [""] };
  return {
    ...wording(content),
    ...(content ? {} : first),
    // Once the addressee has taken or refused the work, the next Handoff is for someone else.
    to: ["ready", "blocked", "question"].includes(standing) ? (to ?? "") : "",
    /** The evidence that the user has taken off, by `citedName`. @type {string[]} */
    removed_evidence: [],
  };
}

/** Evidence stays with its text, and does not follow a rewording. @param {Step<Card>} step @param {string} text */
function evidenceOf({ bench, fields }, text) {
  const kept = citations(bench.work).filter((cited) => cited.text.trim() === text.trim() && !fields.removed_evidence.includes(citedName(cited)));
  return [...new Map(kept.map((cited) => [citedName(cited), cited])).values()].slice(0, MAX_EVIDENCE);
}

/** @param {Step<Card>} step */
function send(step) {
  const { objective, disposition, state, next_action: next, omissions, to } = step.fields;
  /** @param {string} text */
  const claim = (text) => {
    const evidence = evidenceOf(step, text).map(({ citation }) => citation);
    return { text, basis: evidence.length ? "verified" : "declared", evidence };
  };
  step.send("/v1/work/hand-off", {
    objective,
    disposition,
    state: tidy(state).map(claim),
    next_action: next.trim() ? claim(next) : null,
    omissions: tidy(omissions).map((text) => ({ text, citation: evidenceOf(step, text)[0]?.citation })),
    to: to.trim() || null,
    after: markOf(step.bench.work).revision,
  }, "ui.card.sent");
}

/** @param {Step<Card>} step @param {string} text @param {(text: string) => void} change @param {import("../../lib/dom.js").Props} props */
function citedText(step, text, change, props) {
  const evidence = evidenceOf(step, text);
  /** @param {Cited} cited */
  const remove = (cited) => step.edit({ removed_evidence: [...step.fields.removed_evidence, citedName(cited)] });
  return [
    textArea(text, change, props),
    evidence.length > 0 && h("p.row.cited", evidence.map((cited) => h("span.removable",
      citationLink(step.scope, cited.citation),
      iconButton("close", t("ui.remove", { name: citationName(cited.citation) }), () => remove(cited))))),
  ];
}

/** Whom to suggest as the addressee: those with access, or without personal tokens those who have written here. @param {Work} work */
function addressees({ scope_id, records }) {
  const grants = read(["addressees", scope_id], (signal) => post("/v1/access/grants/list", { scope_id }, { signal })).value?.items ?? [];
  const writers = me.verified ? [] : records.flatMap(({ author, receiver }) => [author?.name, receiver]);
  return [...new Set([...grants.map(({ name }) => name), ...writers])].filter(Boolean);
}

/** @param {import("./bench.js").Bench} bench */
export function card(bench) {
  const step = new Step(bench, "handoff", prefill);
  const { fields, draft } = step;
  const { revision } = markOf(bench.work);
  const texts = tidy([...fields.state, fields.next_action, ...fields.omissions]);
  const aside = draft ? h("span.badge.amber", t("ui.draft")) : revision > 0 && h("span.badge", revisionName(revision));
  const buttons = [
    h("span.note.grow.first", draft ? t("ui.card.unsent") : revision > 0 && t("ui.card.edit_first")),
    step.button(t("ui.card.send"), { disabled: !draft }),
  ];
  return panel(t("ui.card"), { aside }, h("div.body.stack", step.view({ submit: () => send(step), buttons },
    revision === 0 && h("p.muted", t("ui.card.first")),
    field(t("field.objective"), textArea(fields.objective, step.setter("objective"), { required: true, placeholder: t("ui.card.objective_hint") })),
    group(t("field.disposition"), segments(t("field.disposition"), fields.disposition,
      DISPOSITIONS.map((name) => [name, status("work_status", name)]), step.setter("disposition"))),
    editableList({ label: t("field.state"), add: t("ui.card.add_state"), blank: "", least: 1 }, fields.state, step.setter("state"),
      (text, change, name) => citedText(step, text, change,
        { "aria-label": name, required: tidy(fields.state).length === 0, placeholder: t("ui.card.state_hint") })),
    group(t("field.next_action"), h("div", citedText(step, fields.next_action, step.setter("next_action"),
      { "aria-label": t("field.next_action"), placeholder: t("ui.card.next_hint") }))),
    editableList({ label: t("field.omissions"), add: t("ui.card.add_omission"), blank: "" }, fields.omissions, step.setter("omissions"),
      (text, change, name) => citedText(step, text, change, { "aria-label": name })),
    citations(bench.work).some(({ text }) => !texts.includes(text.trim())) && h("p.note", t("ui.card.reworded")),
    field(t("field.to"), textInput(fields.to, step.setter("to"), { list: "names", autocomplete: "off", placeholder: t("ui.card.to_hint") })),
    h("datalist", { id: "names" }, addressees(bench.work).map((name) => h("option", { value: name }))))));
}
