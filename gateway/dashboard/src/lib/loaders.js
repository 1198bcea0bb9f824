// Reading reports, and the list of work.

import { post } from "./api.js";
import { remember } from "./catalog.js";

/** How many items of work one request reads. */
export const PAGE_SIZE = 40;

/**
 * Asks for a report unless it is still `known`, which costs an empty reply.
 * @param {Api.Input<Api.ReportRequest>} request @param {AbortSignal} signal @param {Api.Report} [known]
 * @returns {Promise<Api.Report>}
 */
export async function loadReport(request, signal, known) {
  const reply = await post("/v1/handoff-reports/get", { ...request, format: "json", unless_selection_digest: known?.selection_digest }, { signal });
  if (known && !reply) return known;
  // A past period's names are not today's.
  if (!reply.report.period?.complete) remember(reply.report.scopes.map(({ scope }) => scope));
  return reply.report;
}

/**
 * The first pages of a list of work, as one, unless it is still `known`.
 * @param {Api.Input<Api.ListWorkRequest>} request @param {number} pages @param {AbortSignal} signal @param {Api.WorkList} [known]
 */
export async function loadWork(request, pages, signal, known) {
  const list = await post("/v1/work/list", { ...request, limit: PAGE_SIZE, unless_version: known?.version }, { signal });
  if (known && list.unchanged) return known;
  for (let page = 1; page < pages && list.next_cursor; page++) {
    const next = await post("/v1/work/list", { ...request, limit: PAGE_SIZE, cursor: list.next_cursor }, { signal });
    // Work that moved between two requests may be on both pages.
    const listed = new Set(list.items.map((item) => item.scope_id));
    list.items.push(...next.items.filter((item) => !listed.has(item.scope_id)));
    list.next_cursor = next.next_cursor;
  }
  remember(list.items.flatMap((item) => [item, ...item.path]));
  return list;
}
