// One Scope on one screen: what is handed over, whether it can be taken, and what became of it.

import { explain } from "../../lib/api.js";
import { titleOf } from "../../lib/catalog.js";
import { h } from "../../lib/dom.js";
import { scopesWithDrafts } from "../../lib/drafts.js";
import { may } from "../../lib/identity.js";
import { watch } from "../../lib/live.js";
import { loadReport } from "../../lib/loaders.js";
import { same } from "../../lib/merge.js";
import { route, to } from "../../lib/route.js";
import { ago, t } from "../../lib/words.js";
import { activityPanel } from "../../parts/activity.js";
import { crumb, page } from "../../parts/frame.js";
import { button, failure, nothing, notice, panel, scopeLink } from "../../parts/kit.js";
import { loadWork, markOf, watchScope } from "./bench.js";
import { candidates } from "./candidates.js";
import { card } from "./card.js";
import { beneath, details, published } from "./context.js";
import { contractPanel } from "./contract.js";
import { actionDialog, hasDialog, heading } from "./heading.js";
import { history } from "./history.js";
import { outcomePanel } from "./outcome.js";
import { question } from "./question.js";
import { receive } from "./receive.js";
import { timeline } from "./timeline.js";

/** @typedef {import("./bench.js").Bench} Bench */
/** @typedef {import("../../lib/live.js").Feed<Api.Report>} ReportFeed */

const scopeId = () => route().get("scope") ?? "";

/** @type {import("../../parts/frame.js").Page} */
export const workbench = {
  title: () => titleOf(scopeId()),
  view() {
    const id = scopeId();
    const paused = scopesWithDrafts().includes(id) || hasDialog(id);
    const feed = watch(["workbench", id], (signal) => loadWork({ scope_id: id }, signal), { paused });
    const described = watchScope(id);
    const about = described.value ?? undefined;
    const rereadAbout = async () => {
      await described.refresh({ background: true });
      return described.value ?? undefined;
    };
    const above = about?.path.map(({ scope_id: parent, title }) => scopeLink(parent, title)) ?? [];
    const trail = [h("a", { href: to("overview") }, t("ui.overview")), ...(above.length > 3 ? [above[0], "…", above.at(-1)] : above)];
    return page({ title: about?.scope.title ?? t("ui.scope"), trail: trail.map(crumb) }, feed, (work) => [
      !feed.error && failure(described.error),
      content({ id, about, rereadAbout, work, latest: feed.latest ?? work, catchUp: () => feed.catchUp() }),
    ]);
  },
};

/** @param {Bench} bench */
function content(bench) {
  const { id, about, work, latest } = bench;
  const request = { selection: { mode: "exact", scope_ids: [id] }, filters: { include_archived: true }, include_history: true, include_evidence_checks: false };
  const report = watch(["workbench report", id], (signal, /** @type {Api.Report | undefined} */ known) => loadReport(request, signal, known), { optional: true });
  return [
    heading(bench),
    !may("contribute", id) && notice("blue", t("ui.read_only")),
    !same(markOf(work), markOf(latest)) && notice("amber", t("ui.moved"), button(t("ui.moved.show"), bench.catchUp, { icon: "refresh" })),
    question(bench),
    outcomePanel(bench),
    candidates(id),
    about && beneath(about),
    // With no Handoff of its own, what was published is where the work starts.
    !work.content && published(bench),
    h("div.columns.bench", { key: id }, card(bench), receive(bench)),
    work.content && published(bench),
    h("div.columns.loose",
      h("div.stack", timeline(bench), contractPanel(bench), activity(report)),
      h("div.stack", history(bench, report.value?.scopes.at(0)?.history), about && details(about))),
    actionDialog(bench),
  ];
}

/** @param {ReportFeed} feed */
function activity({ value: report, error }) {
  const entry = report?.scopes.at(0);
  if (error) return panel(t("ui.activity"), {}, nothing(`${t("ui.activity.unavailable")} ${explain(error)}`));
  if (!report || !entry) return panel(t("ui.activity"), {}, nothing(t("ui.loading")));
  const unassigned = report.unassigned_activity;
  const none = unassigned.length > 0 ? "ui.activity.none_assigned" : "ui.activity.none";
  const scanned = entry.scanned_at ? ` ${t("ui.aside", { text: t("ui.scanned", { when: ago(entry.scanned_at) }) })}` : "";
  const empty = t(entry.activity_status === "unknown" ? "ui.activity.unknown" : none) + scanned;
  return [
    activityPanel(t(entry.handoff ? "ui.activity.since" : "ui.activity"), entry.activities, { count: entry.activity_count, empty }),
    unassigned.length > 0 && activityPanel(t("ui.activity.unassigned"), unassigned, { count: report.coverage.unassigned_activity_count }),
  ];
}
