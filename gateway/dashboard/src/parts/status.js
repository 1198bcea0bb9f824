// States, each shown as an icon and words. Colour only repeats what those say.

import { h } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { icon } from "./icons.js";

export const WORK_STATUSES = /** @type {const} */ (["blocked", "continuable", "no_handoff", "complete"]);

/** Most urgent first. */
export const OPEN_STANDINGS = ["question", "declined", "blocked", "in_review", "ready", "in_progress", "not_started"];

/** A state's icon and tone. @type {Record<string, [string, string]>} */
const LOOKS = {
  question: ["question", "amber"],
  in_review: ["flag", "amber"],
  ready: ["clock", "blue"],
  in_progress: ["half", "blue"],
  not_started: ["empty", "grey"],
  done: ["done", "green"],
  passed: ["done", "green"],
  skipped: ["empty", "grey"],
  timed_out: ["clock", "red"],
  blocked: ["stop", "red"],
  continuable: ["play", "blue"],
  no_handoff: ["empty", "grey"],
  complete: ["done", "green"],
  awaiting_receipt: ["clock", "amber"],
  needs_clarification: ["question", "amber"],
  declined: ["refused", "red"],
  accepted: ["person", "blue"],
  awaiting_outcome: ["half", "blue"],
  covered: ["flag", "grey"],
  succeeded: ["done", "green"],
  partial: ["half", "amber"],
  failed: ["refused", "red"],
  cancelled: ["refused", "grey"],
  reported: ["check", "grey"],
  reported_with_omissions: ["info", "grey"],
  evidence_unavailable: ["warning", "red"],
  activity_after_handoff: ["pulse", "amber"],
  activity_without_handoff: ["pulse", "amber"],
  current_only: ["pencil", "amber"],
  none_observed: ["empty", "grey"],
  ok: ["done", "green"],
  off: ["empty", "grey"],
  stale: ["clock", "amber"],
  never_run: ["clock", "amber"],
  failing: ["warning", "red"],
  unauthorized: ["stop", "amber"],
};

/** @param {string} state */
export function look(state) {
  const [name, tone] = LOOKS[state] ?? ["question", "grey"];
  return { name, tone };
}

/** @param {string} family A family of shared terms, such as `work_status`. @param {string} state */
export function status(family, state, label = t(`${family}.${state}`)) {
  const { name, tone } = look(state);
  return h("span.status", { class: tone }, icon(name), label);
}

/** The same as a pill. @param {string} family @param {string} state */
export function badge(family, state) {
  const { name, tone } = look(state);
  return h("span.badge", { class: tone }, icon(name), t(`${family}.${state}`));
}

/** @param {Api.ScopeReport} entry */
export function activityStatus({ activity_status: state, activity_count: n }) {
  const counted = state === "activity_after_handoff" || state === "activity_without_handoff";
  return status("activity_status", state, counted ? t(`ui.activity.${state}`, { n }) : undefined);
}
