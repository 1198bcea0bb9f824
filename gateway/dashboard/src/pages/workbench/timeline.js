// The Work records, in journal order.

import { h } from "../../lib/dom.js";
import { t } from "../../lib/words.js";
import { citationLink } from "../../parts/evidence.js";
import { icon } from "../../parts/icons.js";
import { nothing, panel, some } from "../../parts/kit.js";
import { RECORD_ICONS, recordSummary } from "../../parts/records.js";
import { MAX_RECORDS, unlistedHead } from "./bench.js";

/** @param {import("../../parts/records.js").Summarized} record @param {import("../../lib/dom.js").Child} [source] */
const entry = (record, source) => h("li", h("span.node", icon(RECORD_ICONS[record.kind])), h("div.grow", recordSummary(record)), source);

/** @param {import("./bench.js").Bench} bench */
export function timeline({ id, work }) {
  const { records, records_since: since } = work;
  const entries = records.map((record) =>
    entry(record, citationLink(id, { kind: "source", source_ref: record.source, artifact_ref: null }, t("ui.evidence.source"))));
  const head = unlistedHead(work);
  if (head) entries.splice(records.length - since.length, 0, entry(head));
  const [newest, more] = some("timeline", entries.toReversed(), 8);
  return panel(t("ui.timeline"), { class: "timeline" },
    records.length >= MAX_RECORDS && !more && nothing(t("ui.timeline.truncated", { n: records.length })),
    more,
    newest.length ? h("ol.body", newest.toReversed()) : nothing(t("ui.timeline.none")));
}
