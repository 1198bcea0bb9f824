// One Work record in brief: what it is, who made it, when, and what it says.

import { h } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { authorName, meta, revisionName, when } from "./kit.js";
import { status } from "./status.js";

/** @typedef {Pick<Api.WorkEvent, "kind" | "status" | "summary" | "receiver" | "handoff_ref" | "author" | "recorded_at">} Summarized */

/** @type {Record<Api.WorkKind, string>} */
export const RECORD_ICONS = { "work-contract": "file", "handoff-boundary": "send", "handoff-receipt": "person", "task-outcome": "flag" };

/** The family of terms for a record's status. @type {Record<string, string>} */
const STATUSES = { "handoff-boundary": "work_status", "handoff-receipt": "transfer_state", "task-outcome": "outcome_status" };

/** A Handoff that was prepared has a revision only once it is sent. @param {Summarized} record */
function kindName({ kind, handoff_ref: ref }) {
  if (kind !== "handoff-boundary") return t(`work_kind.${kind}`);
  return t(ref ? "ui.record.sent" : "ui.record.unsent");
}

/** @param {Summarized} record */
export function recordSummary(record) {
  const { kind, status: state, receiver, author, handoff_ref: ref, recorded_at: at, summary } = record;
  return [
    h("p.row.record",
      h("strong", kindName(record)),
      state && status(STATUSES[kind], state),
      meta(authorName(author), receiver !== author?.name && receiver, ref && revisionName(ref.revision), when(at))),
    summary && h("p.prose.muted", summary),
  ];
}
