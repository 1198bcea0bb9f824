// A project's checkouts, and when each was last scanned.

import { post } from "../lib/api.js";
import { titleOf } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { watch } from "../lib/live.js";
import { number, t } from "../lib/words.js";
import { plainPage } from "../parts/frame.js";
import { bullets, facts, panel, rows, scopeLink, when, whenRead } from "../parts/kit.js";
import { forProject } from "../parts/project.js";
import { status } from "../parts/status.js";

/** @type {import("../parts/frame.js").Page} */
export const checkouts = {
  title: () => t("ui.checkouts"),
  view: () => plainPage(t("ui.checkouts"), forProject(list)),
};

/** @param {Api.Adapter} adapter */
function state({ authorized, detached, last_error: error, last_success_at: scanned }) {
  if (detached) return status("adapter_state", "off", t("ui.checkouts.detached"));
  if (!authorized) return status("adapter_state", "unauthorized");
  if (error) return status("adapter_state", "failing");
  return status("adapter_state", scanned ? "ok" : "never_run");
}

/** @param {Api.Adapter} adapter */
function row(adapter) {
  const { key, last_success_at: scanned, last_error: error, last_error_at: failed, gaps, bound_scope_ids: bound = [] } = adapter;
  return h("li.stack.tight", { key: key.kind + key.instance_id },
    h("p.row", h("strong", t(`adapter.${key.kind}`)), h("code.grow.muted", key.instance_id), state(adapter)),
    facts([
      [t("ui.checkouts.scanned"), when(scanned) ?? t("ui.checkouts.never")],
      [t("ui.checkouts.bound"), bound.length > 0 && bound.map((id) => h("p", scopeLink(id)))],
      [t("ui.checkouts.error"), error && h("p", error, " ", h("span.note", when(failed)))],
      [t("ui.checkouts.gaps"), bullets(gaps.map((gap) => t(`adapter_gap.${gap}`)))],
    ]));
}

/** @param {string} id */
function list(id) {
  const feed = watch(["checkouts", id], (signal) => post("/v1/handoff-reports/adapters/list", { scope_id: id }, { signal }));
  const none = h("p.nothing", t("ui.checkouts.none"), " ", h("code", "powercontext init"));
  return [
    h("p.muted", t("ui.checkouts.text")),
    panel(titleOf(id), { count: feed.value && number(feed.value.items.length) },
      whenRead(feed, ({ items }) => (items.length ? rows("checkouts", items, 20, row) : none))),
  ];
}
