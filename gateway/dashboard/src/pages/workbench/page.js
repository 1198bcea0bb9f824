// One Scope on one screen: what is handed over, whether it can be taken, and what became of it.

import { call, parse } from "../../lib/api.js";
import { ancestors, catalog, titleOf } from "../../lib/catalog.js";
import { h } from "../../lib/dom.js";
import { isSending, scopesWithDrafts } from "../../lib/drafts.js";
import { live, refresh } from "../../lib/live.js";
import { route, to } from "../../lib/route.js";
import { t, time } from "../../lib/words.js";
import { activityPanel } from "../../parts/activity.js";
import { readSource } from "../../parts/evidence.js";
import { crumb, reportPage } from "../../parts/frame.js";
import { button, notice, scopeLink } from "../../parts/kit.js";
import { activityStatus, badge } from "../../parts/status.js";
import { card } from "./card.js";
import { contractPanel, details, published } from "./context.js";
import { checkHead, movedTo, noteHead, resolve } from "./head.js";
import { history } from "./history.js";
import { receive } from "./receive.js";
import { timeline } from "./timeline.js";

/**
 * @typedef {object} Bench
 * @property {string} id
 * @property {Api.ScopeReport} entry
 * @property {number} revision The one on screen; 0 for none.
 * @property {Api.HandoffResolution | null} preflight Of exactly that revision.
 * @property {string | null} boundary The Source in which its sender declared it.
 * @property {Api.WorkContract | null} contract
 */

const scopeId = () => route().get("scope") ?? "";

/** @type {import("../../lib/live.js").Page} */
export const workbench = {
  title: () => titleOf(scopeId()),
  request: () => ({ selection: { mode: "exact", scope_ids: [scopeId()] }, filters: { include_archived: true }, include_history: true }),
  extend,
  paused: () => scopesWithDrafts().includes(scopeId()) || isSending(scopeId()),
  // The card stays as it is, but the user should learn that it is out of date.
  watch: () => void checkHead(live.extra).catch(() => {}),
  view() {
    const scope = catalog.get(scopeId());
    const above = (scope ? ancestors(scope) : []).map(({ scope_id: id }) => scopeLink(id));
    const trail = [h("a", { href: to("overview") }, t("ui.overview")), ...(above.length > 3 ? [above[0], "…", above.at(-1)] : above)];
    return reportPage({ title: scope?.title ?? t("ui.scope"), trail: trail.map(crumb), paused: workbench.paused?.() }, (report) => content(live.extra, report));
  },
};

/** @param {Api.Report} report @param {AbortSignal} signal @returns {Promise<Bench>} */
async function extend({ scopes: [entry] }, signal) {
  const id = entry.scope.scope_id;
  const ref = entry.handoff?.artifact;
  const [preflight, boundary, { contract }] = await Promise.all([
    ref ? resolve(id, ref, signal) : null,
    boundaryOf(entry),
    call("/v1/handoff-reports/continuity/get", { scope_id: id }, { signal }),
  ]);
  noteHead(id, preflight?.current_revision?.revision ?? 0);
  return { id, entry, revision: ref?.revision ?? 0, preflight, boundary, contract };
}

/** A Handoff made from current work cites its boundary first. @param {Api.ScopeReport} entry */
async function boundaryOf({ scope, content: handoff, timeline: records }) {
  const first = handoff?.state[0].citations[0];
  if (!first?.source_ref) return null;
  const id = first.source_ref.source_id;
  if (records?.events.some(({ kind, source }) => kind === "handoff-boundary" && source.source_id === id)) return id;
  if (!records?.truncated) return null;
  const source = await readSource(scope.scope_id, id).catch(() => null);
  return parse(String(source?.content))?.schema === "powercontext.current-work-handoff.v1" ? id : null;
}

/** @param {Bench} bench @param {Api.Report} report */
function content(bench, { unassigned_activity: unassigned, coverage }) {
  const { entry } = bench;
  const head = movedTo(bench);
  const activity = entry.activity_status === "unknown" ? t("ui.activity.unknown") : undefined;
  return [
    heading(entry),
    head > 0 && notice("amber", t("ui.moved", { revision: head }), button(t("ui.moved.refresh"), refresh, { icon: "refresh" })),
    // With no Handoff of its own, what was published is where the work starts.
    bench.revision === 0 && published(bench),
    h("div.columns.bench", { key: bench.id }, card(bench), receive(bench)),
    bench.revision > 0 && published(bench),
    h("div.columns.loose",
      h("div.stack",
        timeline(bench),
        bench.contract && contractPanel(bench.contract),
        activityPanel(t(entry.handoff ? "ui.activity.since" : "ui.activity"), entry.activities, { count: entry.activity_count, empty: activity }),
        unassigned.length > 0 && activityPanel(t("ui.activity.unassigned"), unassigned, { count: coverage.unassigned_activity_count })),
      h("div.stack", history(bench), details(entry))),
  ];
}

/** @param {Api.ScopeReport} entry */
function heading(entry) {
  const { scope, profile, observation, reporting_status: reporting, activity_status: activity } = entry;
  return h("div.heading",
    h("p.title", scope.title, profile.key && h("span.key", profile.key)),
    scope.summary !== scope.title && h("p.prose.muted", scope.summary),
    h("p.row",
      badge("work_status", entry.status),
      entry.transfer_state !== "not_applicable" && badge("transfer_state", entry.transfer_state),
      entry.outcome_state !== "not_expected" && badge("outcome_state", entry.outcome_state),
      entry.outcome_state === "covered" && entry.outcome?.status && badge("outcome_status", entry.outcome.status),
      ["reported_with_omissions", "evidence_unavailable"].includes(reporting) && badge("reporting_status", reporting),
      !["unknown", "none_observed"].includes(activity) && h("span.badge", activityStatus(entry)),
      profile.catalog_state === "archived" && h("span.badge", t("membership.archived")),
      observation && h("span.note", time(observation.observed_at), " ", t("ui.aside", { text: t(`time_basis.${observation.time_basis}`) }))));
}
