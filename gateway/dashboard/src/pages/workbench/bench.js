// What a Scope's page is drawn from. The work comes from `continuity` and the name from the catalog, so neither needs
// the report services.

import { ApiError, parse, post } from "../../lib/api.js";
import { findScopes } from "../../lib/catalog.js";
import { watch } from "../../lib/live.js";
import { readSource } from "../../parts/evidence.js";

/** @typedef {Api.WorkState & {boundaries: string[]}} Work `boundaries` are the Sources that hold only a sender's own word. */
/** @typedef {{position: number, revision: number, record: number}} Mark How far the work has got; `record` is the last one's place in the journal. */
/**
 * @typedef {object} Bench
 * @property {string} id
 * @property {Work} work The one on screen.
 * @property {Work} latest It is ahead of `work` while a draft holds the page still.
 * @property {() => void} catchUp Puts `latest` on screen.
 * @property {Api.FoundScope | undefined} about
 * @property {() => Promise<Api.FoundScope | undefined>} rereadAbout If the catalog fails, the page says so and this gives the last that was read.
 */

/** How many Work records a reply holds at most. */
export const MAX_RECORDS = 64;

/** @param {Work} work @returns {Mark} */
export const markOf = (work) => ({ position: work.position, revision: work.current_revision ?? 0, record: work.records.at(-1)?.position ?? 0 });

/** The current revision as if it were a Work record, unless it has one: not every way of making a revision stores one. @param {Work} work */
export function unlistedHead({ reference, content, answer, author, recorded_at, records }) {
  const listed = records.some(({ kind, handoff_ref: ref }) => kind === "handoff-boundary" && ref?.revision === reference?.revision);
  if (!content || listed) return null;
  const summary = answer ?? content.objective;
  return { kind: /** @type {const} */ ("handoff-boundary"), status: content.disposition, summary, receiver: null, handoff_ref: reference, author, recorded_at };
}

/** @param {string} scope @param {string} source */
async function isBoundary(scope, source) {
  try {
    const { content } = await readSource(scope, source);
    return parse(String(content))?.schema === "powercontext.current-work-handoff.v1";
  } catch (error) {
    // Whoever receives a published copy need not have access to its origin.
    if (error instanceof ApiError && error.refused) return false;
    throw error;
  }
}

/** @param {Api.Input<Api.ResumeWorkRequest>} request @param {AbortSignal} signal @returns {Promise<Work>} */
export async function loadWork(request, signal) {
  const state = await post("/v1/work/resume", request, { signal });
  const boundaries = state.records.filter(({ kind }) => kind === "handoff-boundary").map(({ source }) => source.source_id);
  // A Handoff cites its boundary first. That may be older than the records at hand, or lie in the Scope that published it.
  const first = state.content?.state[0].citations[0].source_ref?.source_id;
  const unlisted = state.records.length >= MAX_RECORDS || state.evidence_scope_id !== state.scope_id;
  if (first && unlisted && !boundaries.includes(first) && state.evidence_checks[0].status === "available") {
    if (await isBoundary(state.evidence_scope_id, first)) boundaries.push(first);
  }
  return { ...state, boundaries };
}

/** @param {string} id */
export function watchScope(id) {
  return watch(["Scope", id], async (signal) => (await findScopes({ scope_ids: [id] }, signal)).items.at(0) ?? null);
}
