// Comparing two exported reports. Only their exact selections go to the server, which reads both sides anew.

import { parse, post } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { read } from "../lib/live.js";
import { number, t, time } from "../lib/words.js";
import { changesPanel, transition } from "../parts/changes.js";
import { download } from "../parts/export.js";
import { topBar } from "../parts/frame.js";
import { icon } from "../parts/icons.js";
import { button, figure, hero, notice, whenRead } from "../parts/kit.js";
import { status, WORK_STATUSES } from "../parts/status.js";

/** @typedef {{name: string, envelope?: Api.ExactSelection, generated?: string}} Export */

const COMPARE = "/v1/handoff-reports/compare";
const SIDES = /** @type {const} */ (["baseline", "end"]);

/** @type {{baseline?: Export, end?: Export}} */
const files = {};

/** From a JSON export, an API reply, or a bare exact selection. @param {string} text */
function readExport(text) {
  const json = parse(text);
  const report = json?.report ?? json;
  const envelope = report?.exact_selection ?? report;
  const generated = Date.parse(report?.generated_at) ? report.generated_at : undefined;
  return Array.isArray(envelope?.entries) ? { envelope, generated } : {};
}

/** @param {typeof SIDES[number]} side */
function fileInput(side) {
  const file = files[side];
  /** @param {Event} event */
  const onchange = async ({ target }) => {
    const picked = /** @type {HTMLInputElement} */ (target).files?.[0];
    if (!picked) return;
    files[side] = { name: picked.name, ...readExport(await picked.text().catch(() => "")) };
    redraw();
  };
  return h("label.drop", { class: file ? (file.envelope ? "filled" : "wrong") : null },
    h("input", { type: "file", accept: ".json", "aria-label": t(`ui.compare.${side}`), onchange }),
    icon("file"),
    h("span.label", t(`ui.compare.${side}`)),
    h("strong", file?.name ?? t("ui.compare.choose")),
    file && !file.envelope
      ? h("span.note", { role: "alert" }, t("ui.compare.not_export"))
      : h("span.note", file?.generated ? t("ui.as_of", { time: time(file.generated) }) : t("ui.compare.formats")));
}

/** @param {Api.Comparison} comparison */
function result({ baseline_summary: before, end_summary: after, changes, purged_activity_scope_ids: purged }) {
  return [
    purged.length > 0 && notice("amber", t("ui.purged")),
    h("div.tiles", WORK_STATUSES.map((name) => h("div.tile", figure(status("work_status", name),
      transition(h("span.muted", number(before[`${name}_count`])), number(after[`${name}_count`])))))),
    changesPanel(changes),
  ];
}

/** @type {import("../parts/frame.js").Page} */
export const compare = {
  title: () => t("ui.compare"),
  view() {
    const request = { baseline: files.baseline?.envelope, end: files.end?.envelope };
    const ready = Boolean(request.baseline && request.end);
    const save = () => download(COMPARE, { ...request, format: "markdown" });
    const compared = async (/** @type {AbortSignal} */ signal) => (await post(COMPARE, { ...request, format: "json" }, { signal })).report;
    return [
      topBar(t("ui.compare"), null, ready && button(t("ui.export.markdown"), save, { icon: "download" })),
      h("div.content",
        h("div.columns", SIDES.map(fileInput)),
        ready ? whenRead(read(["compare", request], compared), result) : hero("compare", t("ui.compare.title"), t("ui.compare.text"))),
    ];
  },
};
