// The Work records, in journal order.

import { h } from "../../lib/dom.js";
import { number, t } from "../../lib/words.js";
import { citationLink } from "../../parts/evidence.js";
import { icon } from "../../parts/icons.js";
import { nothing, panel, some } from "../../parts/kit.js";
import { RECORD_ICONS, recordSummary } from "../../parts/records.js";
import { MAX_RECORDS } from "./bench.js";

/** @param {string} scope @param {Api.WorkEvent} event */
function record(scope, event) {
  const source = citationLink(scope, { kind: "source", source_ref: event.source, artifact_ref: null }, t("ui.evidence.source"));
  return h("li", { key: event.position }, h("span.node", icon(RECORD_ICONS[event.kind])), h("div.grow", recordSummary(event, source)));
}

/** @param {import("./bench.js").Bench} bench */
export function timeline({ id, work: { records } }) {
  const [newest, more] = some("timeline", records.toReversed(), 8);
  const cut = records.length >= MAX_RECORDS;
  return panel(t("ui.timeline"), { count: cut ? undefined : number(records.length), class: "timeline" },
    cut && !more && nothing(t("ui.timeline.truncated", { n: records.length })),
    more,
    records.length ? h("ol.body", newest.toReversed().map((event) => record(id, event))) : nothing(t("ui.timeline.none")));
}
