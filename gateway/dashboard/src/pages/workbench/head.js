// Whether a Scope's head has moved past the revision on screen.

import { ApiError, call, scopePath } from "../../lib/api.js";
import { redraw } from "../../lib/dom.js";

/** @typedef {import("./page.js").Bench} Bench */

/** The highest revision heard of. @type {Map<string, number>} */
const heads = new Map();

/** @param {string} scope @param {number} revision */
export function noteHead(scope, revision) {
  if (revision <= (heads.get(scope) ?? 0)) return;
  heads.set(scope, revision);
  redraw();
}

/** The head, if it is newer than the card; else 0. @param {Bench} bench */
export function movedTo({ id, revision }) {
  const head = heads.get(id) ?? 0;
  return head > revision ? head : 0;
}

/** Asks for the head, which costs a bodiless 304 while it has not moved. @param {Bench} bench */
export async function checkHead({ id, revision }) {
  const headers = { "If-None-Match": `"revision:${heads.get(id) ?? revision}"` };
  try {
    noteHead(id, (await call(scopePath(id, "artifacts", "handoff", "handoff"), null, { headers }))?.revision ?? 0);
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "artifact_not_found")) throw error;
  }
}

/** @param {string} scope @param {Api.ArtifactRef} revision @param {AbortSignal} [signal] @returns {Promise<Api.HandoffResolution>} */
export function resolve(scope, revision, signal) {
  return call("/v1/handoff/continue", { scope_id: scope, selection: "exact", revision }, { signal });
}
