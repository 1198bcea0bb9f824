// Activity Events: observed, as opposed to handed off, and always shown with the basis of their time.

import { h } from "../lib/dom.js";
import { t, time } from "../lib/words.js";
import { icon } from "./icons.js";
import { nothing, panel, rows, scopeLink } from "./kit.js";

/** @type {Record<string, string>} */
const ICONS = { git_commit: "commit", git_worktree: "pencil", coding_session: "terminal" };

/** Null for an event that cannot be placed in time. @param {Api.ActivityEvent} event */
export function eventTime({ time_basis: basis, occurred_at, observed_at }) {
  return basis === "current_only" || basis === "unknown" ? null : (occurred_at ?? observed_at);
}

/** @param {Api.ActivityEvent[]} events */
export const newestFirst = (events) => events.toSorted((a, b) => (eventTime(b) ?? "").localeCompare(eventTime(a) ?? ""));

/**
 * @param {string} title @param {Api.ActivityEvent[]} events
 * @param {{count?: number, named?: boolean, zone?: string, empty?: string}} options `named` shows each event's Scope.
 */
export function activityPanel(title, events, { count = events.length, named, zone, empty = t("ui.activity.none") }) {
  /** @param {Api.ActivityEvent} event */
  const row = (event) => {
    const at = eventTime(event);
    const { branch, head_revision: head } = event.vcs_context ?? {};
    return h("li.event", { key: event.event_id },
      icon(ICONS[event.source] ?? "pulse"),
      h("div.grow",
        h("p", event.title ?? event.summary ?? t(`source.${event.source}`)),
        h("p.meta",
          named && scopeLink(event.scope_id),
          [t(`source.${event.source}`), event.agent?.label ?? event.agent?.provider, branch].map((text) => text && h("span", text)),
          head && h("span", h("code", head.slice(0, 7))))),
      h("p.when", at && h("time", { datetime: at }, time(at, zone)), h("span.note", t(`time_basis.${event.time_basis}`))));
  };
  return panel(title, { count }, events.length ? rows(title, events, 6, row) : nothing(empty));
}
