// Searching what was written: Handoffs, Work records and notes. The palette lists these beneath the Scopes.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { watch } from "../lib/live.js";
import { selection, to } from "../lib/route.js";
import { t } from "../lib/words.js";
import { citationName } from "./evidence.js";
import { authorName, meta, revisionName, when } from "./kit.js";

const SHOWN = 8;
/** A search costs the server more than finding a Scope does, so it waits for a pause in the typing. */
const PAUSE = 200;

/** @param {string} query */
export function watchSearch(query) {
  const request = { query, selection: selection(), limit: SHOWN };
  /** @param {AbortSignal} signal */
  const load = async (signal) => {
    await new Promise((resolve) => setTimeout(resolve, PAUSE));
    return post("/v1/search", request, { signal });
  };
  return watch(["search"], load, { request, every: Infinity });
}

/** A Handoff opens on what its revision changed, and anything else on its own text. @param {Api.SearchHit} hit */
function destination({ scope_id: scope, kind, revision, citation }) {
  if (kind === "handoff" && revision && citation?.artifact_ref?.artifact_id === "handoff") return to("scope", { scope, from: revision - 1, to: revision });
  return to("scope", { scope, ...(citation && { in: scope, [citation.kind]: citationName(citation) }) });
}

/** @param {Api.SearchHit} hit */
export function hitChoice(hit) {
  const { title, kind, revision, author, recorded_at: at, snippet } = hit;
  const about = meta(title, t(`ui.hit.${kind}`), kind === "handoff" && revision && revisionName(revision), authorName(author), when(at));
  return { icon: "search", label: h("span.grow.hit", h("span.clamp", snippet), about), url: destination(hit) };
}
