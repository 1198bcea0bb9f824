// Candidates: lessons that someone has drawn from this Scope's work. One enters agents' context only once it is approved.

import { failedWith, post, requireUnchanged } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { Form, formsWithDrafts } from "../../lib/drafts.js";
import { actor, may } from "../../lib/identity.js";
import { refresh, watch } from "../../lib/live.js";
import { toast } from "../../lib/toast.js";
import { number, t } from "../../lib/words.js";
import { citationLink } from "../../parts/evidence.js";
import { field, form, submitButton, textArea } from "../../parts/inputs.js";
import { button, disclosure, facts, failure, nothing, notice, panel, rows } from "../../parts/kit.js";
import { withName } from "../../parts/name.js";
import { versionedForm } from "../../parts/versioned.js";

/** @typedef {Record<typeof PARTS[number], string>} Lesson */

const PARTS = /** @type {const} */ (["situation", "action", "outcome", "lesson"]);
const MAX_PART = 8000;
const MAX_REASON = 2000;
const LISTED = 100;

/** @param {Api.Experience | null} proposal @returns {Lesson} */
const lessonOf = (proposal) => /** @type {Lesson} */ (Object.fromEntries(PARTS.map((name) => [name, proposal?.[name] ?? ""])));

/** @param {Form<Lesson, any>} editor */
function lessonFields(editor) {
  return PARTS.map((name) => field(t(`field.${name}`), textArea(editor.fields[name], editor.setter(name), { required: true, limit: MAX_PART })));
}

/** @param {Api.Experience | null} proposal */
const lessonFacts = (proposal) => facts(PARTS.map((name) => [t(`field.${name}`), h("p.prose", proposal?.[name])]));

/**
 * Proposes a lesson that cites an Outcome. One that came after the draft was begun is shown first, as it may say the same.
 * @param {string} scope @param {Api.SourceRef} outcome
 */
export function proposeLesson(scope, outcome) {
  const feed = watchCandidates(scope);
  /** @param {string[]} seen Ids. */
  const unseen = (seen) => feed.value?.candidates.filter(({ candidate_id: id }) => !seen.includes(id)) ?? [];
  const editor = new Form(scope, "lesson", lessonOf(null), unseen([]).map(({ candidate_id: id }) => id));
  const news = editor.draft && editor.editing ? unseen(editor.draft.seen) : [];
  const submit = () => editor.submit(async ({ fields, seen }) => {
    await feed.refresh();
    if (feed.error) throw feed.error;
    requireUnchanged([], unseen(seen));
    await post("/v1/experience/propose", { scope_id: scope, proposal: fields, source_refs: [outcome] });
    toast("ui.lesson.proposed");
    await refresh();
  });
  const view = () => form({ name: editor.key, submit, locked: editor.busy },
    lessonFields(editor),
    news.length === 0 ? failure(editor.error) : notice("amber",
      [h("strong", t("ui.step.news")), news.map(({ proposal }) => lessonFacts(proposal))],
      button(t("ui.step.proceed"), () => editor.rebase(editor.initial, editor.version))),
    h("div.row.end",
      editor.draft && button(t("ui.discard"), () => editor.discard(), { class: "quiet" }),
      submitButton(t("ui.lesson.propose.send"), { disabled: news.length > 0 })));
  return may("contribute", scope) && disclosure("lesson", t("ui.lesson.propose"), view, { open: editor.editing });
}

/** @param {string} scope @param {Api.Candidate} candidate */
const revisionEditor = (scope, { candidate_id, version, proposal }) => new Form(scope, `revise ${candidate_id}`, lessonOf(proposal), version);

/** @param {string} scope @param {Api.Candidate} candidate */
const decisionEditor = (scope, { candidate_id }) => new Form(scope, `decide ${candidate_id}`, { reason: "" }, null);

/** The Candidates that the user has a draft about. @param {string} scope */
const draftedIds = (scope) => new Set(formsWithDrafts(scope).flatMap((name) => /^(?:revise|decide) (.+)/.exec(name)?.[1] ?? []));

/** @param {string} scope @param {Api.Candidate} candidate */
function revision(scope, candidate) {
  const { candidate_id, version } = candidate;
  const editor = revisionEditor(scope, candidate);
  const save = () => post("/v1/candidates/revise", { scope_id: scope, candidate_id, expected_version: version, proposal: editor.fields });
  const view = () => versionedForm(editor, { save, done: "ui.lesson.revised" }, lessonFields(editor));
  return disclosure(editor.key, t("ui.lesson.revise"), view, { open: editor.editing });
}

/** The server refuses a decision on any version but the one on screen. @param {string} scope @param {Api.Candidate} candidate */
function decision(scope, candidate) {
  const { candidate_id, version } = candidate;
  const editor = decisionEditor(scope, candidate);
  const { reason } = editor.fields;
  const named = { scope_id: scope, candidate_id, expected_version: version };
  /** @param {string} choice */
  const decide = async (choice) => {
    const write = () => (choice === "approved"
      ? post("/v1/candidates/approve", { ...named, author: actor().author })
      : post("/v1/candidates/reject", { ...named, reason }));
    if (await editor.submit(write)) {
      toast(`ui.lesson.${choice}`);
    } else if (failedWith(editor.error, "candidate_terminal")) {
      toast("ui.error.candidate_terminal");
      editor.dropIfUnedited();
    }
    await refresh();
  };
  return form({ name: editor.key, submit: (choice) => withName(() => decide(choice)), locked: editor.busy },
    failure(editor.error),
    h("div.row.inline",
      submitButton(t("ui.lesson.approve"), { "data-choice": "approved" }),
      field(t("ui.lesson.reason"), textArea(reason, editor.setter("reason"), { limit: MAX_REASON })),
      submitButton(t("ui.lesson.reject"), { "data-choice": "rejected", class: "plain", disabled: !reason.trim() })));
}

/** What the user had typed about a lesson when it was decided. @param {string} scope @param {Api.Candidate} candidate */
function unsent(scope, candidate) {
  const editors = [revisionEditor(scope, candidate), decisionEditor(scope, candidate)];
  return editors.map((editor) => {
    const { draft } = editor;
    if (!draft) return null;
    const typed = Object.entries(draft.fields).filter(([name, text]) => text !== /** @type {Record<string, string>} */ (draft.base)[name]);
    return notice("amber", [
      h("strong", t(`ui.lesson.already.${candidate.status}`)),
      candidate.decision_reason && h("p.prose", candidate.decision_reason),
      typed.length > 0 && facts([[t("ui.lesson.unsent"), typed.map(([, text]) => h("p.prose", text))]]),
    ], button(t("ui.discard"), () => editor.discard()));
  });
}

/** @param {string} scope @param {Api.Candidate} candidate */
function candidateRow(scope, candidate) {
  const { proposal, source_refs: sources, artifact_refs: artifacts, reason } = candidate;
  const evidence = [
    sources.map((source) => citationLink(scope, { kind: "source", source_ref: source, artifact_ref: null })),
    artifacts.map((artifact) => citationLink(scope, { kind: "artifact", source_ref: null, artifact_ref: artifact })),
  ];
  return h("li.stack", { key: candidate.candidate_id },
    h("div",
      lessonFacts(proposal),
      facts([[t("field.evidence"), h("p.row", evidence)], [t("ui.lesson.why"), reason]])),
    candidate.status === "pending" ? may("review", scope) && [decision(scope, candidate), revision(scope, candidate)] : unsent(scope, candidate));
}

/** The pending Candidates, after any decided one that the user still has a draft about. @param {string} scope @param {AbortSignal} signal */
async function load(scope, signal) {
  const page = await post("/v1/candidates/list", { scope_id: scope, limit: LISTED }, { signal });
  const unlisted = [...draftedIds(scope)].filter((id) => !page.candidates.some(({ candidate_id }) => candidate_id === id));
  const decided = await Promise.all(unlisted.map((id) => post("/v1/candidates/get", { scope_id: scope, candidate_id: id }, { signal })));
  return { ...page, candidates: [...decided, ...page.candidates] };
}

/** @param {string} scope */
const watchCandidates = (scope) => watch(["candidates", scope], (signal) => load(scope, signal));

/** @param {string} scope */
export function candidates(scope) {
  const { value: page } = watchCandidates(scope);
  const drafted = draftedIds(scope);
  const shown = page?.candidates.filter(({ status, candidate_id: id }) => status === "pending" || drafted.has(id)) ?? [];
  if (shown.length === 0) return null;
  return panel(t("ui.lessons"), { count: number(shown.length), aside: h("span.note", t("ui.lessons.text")) },
    rows("candidates", shown, 3, (candidate) => candidateRow(scope, candidate)),
    page?.next_cursor && nothing(t("ui.lessons.cut")));
}
