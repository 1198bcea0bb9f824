// The Handoff card: filled from the current revision, edited in the browser, and sent as the next one.

import { ApiError, call, explain } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { Form } from "../../lib/drafts.js";
import { refresh } from "../../lib/live.js";
import { toast } from "../../lib/toast.js";
import { t } from "../../lib/words.js";
import { citationLink, citationName } from "../../parts/evidence.js";
import { editableList, field, form, group, segments, submitButton, textArea, textList, tidy } from "../../parts/inputs.js";
import { button, failure, iconButton, notice, panel, revisionName } from "../../parts/kit.js";
import { status } from "../../parts/status.js";
import { movedTo, noteHead } from "./head.js";
import { showDiff } from "./history.js";

/** @typedef {import("./page.js").Bench} Bench */
/** @typedef {{text: string, cited: string, evidence: Api.Citation[]}} Claim Its evidence was given for the text `cited`. */
/** @typedef {{base: number, objective: string, disposition: string, state: Claim[], next: Claim, omissions: string[]}} Card */

const DISPOSITIONS = ["continuable", "blocked", "complete"];
/** A statement takes 32 citations, of which the new boundary is one. */
const MAX_EVIDENCE = 31;
/** @type {Claim} */
const BLANK = { text: "", cited: "", evidence: [] };

/** @param {Bench} bench @returns {Card} */
function prefill({ entry: { content }, revision, boundary, contract }) {
  // The old boundary only declares a statement. Carrying it over would pass the statement off as verified.
  /** @param {Api.Statement} statement */
  const claim = ({ text, citations }) => ({
    text, cited: text, evidence: citations.filter((citation) => citationName(citation) !== boundary).slice(0, MAX_EVIDENCE),
  });
  return {
    base: revision,
    objective: content?.objective ?? contract?.objective ?? "",
    disposition: content?.disposition ?? "continuable",
    state: content?.state.map(claim) ?? [BLANK],
    next: content?.next_action ? claim(content.next_action) : BLANK,
    omissions: content?.omissions.map(({ text }) => text) ?? [],
  };
}

/** Evidence does not follow a statement that was reworded. @param {Claim} claim */
const evidenceOf = ({ text, cited, evidence }) => (text.trim() === cited.trim() ? evidence : []);

/** @param {Card} fields */
function currentWork({ objective, disposition, state, next, omissions }) {
  /** @param {Claim[]} claims */
  const stated = (claims) => claims.filter(({ text }) => text.trim()).map((claim) => {
    const evidence = evidenceOf(claim);
    return { text: claim.text, basis: evidence.length ? "verified" : "declared", evidence };
  });
  return { objective, disposition, state: stated(state), next_action: stated([next])[0] ?? null, omissions: tidy(omissions) };
}

/** Prepares once, and commits that same Prepared Handoff however often it takes. @param {Form<Card>} editor */
function send(editor) {
  const scope_id = editor.scope;
  return editor.submit(async (draft, keep) => {
    try {
      if (!draft.prepared) {
        const request = { scope_id, source_id: draft.sourceId, expected_revision: draft.fields.base, handoff: currentWork(draft.fields) };
        draft.prepared = (await call("/v1/work/handoffs/prepare-current", request)).handoff;
        keep();
      }
      const { revision } = (await call("/v1/handoff/commit", { scope_id, handoff: draft.prepared })).reference;
      toast("ui.card.sent", { revision });
      await refresh();
      noteHead(scope_id, revision);
    } catch (error) {
      if (isConflict(error)) {
        noteHead(scope_id, error.details.current_revision);
        delete draft.prepared;
        keep();
      }
      throw error;
    }
  });
}

/** @param {unknown} error @returns {error is ApiError} */
const isConflict = (error) => error instanceof ApiError && error.code === "revision_conflict";

/** @param {string} scope @param {Claim} claim @param {(claim: Claim) => void} change @param {import("../../lib/dom.js").Props} props */
function claimEditor(scope, claim, change, props) {
  const evidence = evidenceOf(claim);
  /** @param {Api.Citation} citation */
  const drop = (citation) => change({ ...claim, evidence: evidence.filter((other) => other !== citation) });
  return [
    textArea(claim.text, (text) => change({ ...claim, text }), props),
    evidence.length > 0 && h("p.row.cited", evidence.map((citation) => h("span.removable",
      citationLink(scope, citation),
      iconButton("close", t("ui.remove", { name: citationName(citation) }), () => drop(citation))))),
    evidence.length < claim.evidence.length && h("p.note", t("ui.card.reworded")),
  ];
}

/** What stands between the draft and its sending. @param {Bench} bench @param {Form<Card>} editor */
function obstacle(bench, editor) {
  const { fields: { base }, draft, error } = editor;
  if (editor.busy) return null;
  if (draft?.prepared) {
    return notice("amber", [t("ui.card.half_sent"), " ", Boolean(error) && explain(error)],
      button(t("ui.card.retry"), () => send(editor), { class: "primary" }),
      button(t("ui.card.edit_again"), () => editor.edit({})));
  }
  if (base < bench.revision) {
    return notice("amber", t("ui.card.behind", { revision: bench.revision }),
      base > 0 && button(t("ui.card.see_changes"), () => showDiff(base, bench.revision)),
      button(t("ui.card.rebase", { revision: bench.revision }), () => editor.edit({ base: bench.revision })));
  }
  if (draft && movedTo(bench)) {
    return notice("amber", t("ui.card.conflict", { revision: movedTo(bench) }), button(t("ui.refresh"), refresh, { icon: "refresh" }));
  }
  return !isConflict(error) && failure(error);
}

/** @param {Bench} bench */
export function card(bench) {
  const editor = new Form(bench.id, "handoff", prefill(bench));
  const { fields, draft, busy } = editor;
  const sendable = draft && fields.base === bench.revision && !movedTo(bench);
  const aside = draft ? h("span.badge.amber", t("ui.draft")) : bench.revision > 0 && h("span.badge", revisionName(bench.revision));
  return panel(t("ui.card"), { aside }, h("div.body.stack",
    form(() => send(editor), busy || Boolean(draft?.prepared),
      bench.revision === 0 && h("p.muted", t("ui.card.first")),
      field(t("field.objective"), textArea(fields.objective, (objective) => editor.edit({ objective }),
        { required: true, placeholder: t("ui.card.objective_hint") })),
      group(t("field.disposition"), segments(t("field.disposition"), fields.disposition,
        DISPOSITIONS.map((name) => [name, status("work_status", name)]), (disposition) => editor.edit({ disposition }))),
      editableList({ label: t("field.state"), add: t("ui.card.add_state"), blank: BLANK, least: 1 }, fields.state,
        (state) => editor.edit({ state }),
        (claim, change, name, index) => claimEditor(bench.id, claim, change,
          { "aria-label": name, required: index === 0, placeholder: t("ui.card.state_hint") })),
      group(t("field.next_action"), h("div", claimEditor(bench.id, fields.next, (next) => editor.edit({ next }),
        { "aria-label": t("field.next_action"), placeholder: t("ui.card.next_hint") }))),
      textList({ label: t("field.omissions"), add: t("ui.card.add_omission") }, fields.omissions, (omissions) => editor.edit({ omissions })),
      h("div.row.end.footer",
        h("span.note.grow", draft ? t("ui.card.unsent") : bench.revision > 0 && t("ui.card.edit_first")),
        draft && button(t("ui.discard"), () => editor.discard(), { class: "quiet" }),
        submitButton(t(busy ? "ui.sending" : "ui.card.send"), { disabled: !sendable }))),
    obstacle(bench, editor)));
}
