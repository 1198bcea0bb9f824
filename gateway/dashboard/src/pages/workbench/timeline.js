// The Work records in journal order. They have no times, so none are shown.

import { h } from "../../lib/dom.js";
import { number, t } from "../../lib/words.js";
import { citationLink } from "../../parts/evidence.js";
import { icon } from "../../parts/icons.js";
import { nothing, panel, revisionName, some } from "../../parts/kit.js";
import { status } from "../../parts/status.js";
import { outcomeForm } from "./outcome.js";

/** A record's icon, and the family of terms for its status. @type {Record<string, [string, string]>} */
const KINDS = {
  "work-contract": ["file", ""],
  "handoff-boundary": ["send", "work_status"],
  "handoff-receipt": ["person", "transfer_state"],
  "task-outcome": ["flag", "outcome_status"],
};

/** @param {string} scope @param {Api.WorkEvent} event */
function record(scope, event) {
  const [name, family] = KINDS[event.kind];
  return h("li", { key: event.position },
    h("span.node", icon(name)),
    h("div.grow",
      h("p.row",
        h("strong", t(`work_kind.${event.kind}`)),
        event.status && status(family, event.status),
        h("span.meta.grow", event.receiver && h("span", event.receiver), event.handoff_ref && h("span", revisionName(event.handoff_ref.revision))),
        citationLink(scope, { kind: "source", source_ref: event.source, artifact_ref: null }, t("ui.evidence.source"))),
      event.summary && h("p.prose.muted", event.summary)));
}

/** @param {import("./page.js").Bench} bench */
export function timeline(bench) {
  const { events = [], record_count: total = 0, invalid_record_count: invalid = 0, truncated } = bench.entry.timeline ?? {};
  const [newest, more] = some("timeline", events.toReversed(), 8);
  return panel(t("ui.timeline"), { count: number(total), class: "timeline" },
    truncated && !more && nothing(t("ui.timeline.truncated", { n: events.length, total })),
    more,
    events.length ? h("ol.body", newest.toReversed().map((event) => record(bench.id, event))) : nothing(t("ui.timeline.none")),
    invalid > 0 && nothing(t("ui.timeline.invalid", { n: invalid })),
    outcomeForm(bench));
}
