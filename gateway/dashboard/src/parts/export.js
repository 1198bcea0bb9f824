// A report as a document. The server renders it from the exact selection, so it is the report on screen.

import { explain, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { read } from "../lib/live.js";
import { here } from "../lib/route.js";
import { toast } from "../lib/toast.js";
import { locale, t } from "../lib/words.js";
import { icon } from "./icons.js";
import { button, closeMenus, menu, panel, whenRead } from "./kit.js";

const REPORT = "/v1/handoff-reports/get";

/** @param {string} path @param {object} request */
export async function download(path, request) {
  closeMenus(null);
  try {
    const { text, headers } = await send(path, { ...request, locale, download: true });
    const link = document.createElement("a");
    link.download = /filename="(.+?)"/.exec(headers.get("Content-Disposition") ?? "")?.[1] ?? "";
    link.href = URL.createObjectURL(new Blob([text], { type: headers.get("Content-Type") ?? "" }));
    link.click();
    URL.revokeObjectURL(link.href);
  } catch (error) {
    toast("ui.failed", { reason: explain(error) });
  }
}

/** @param {Api.Report} report @param {string} format */
const replay = ({ exact_selection }, format) => ({ exact_selection, format, locale, detail: exact_selection.brief ? "brief" : undefined });

/** @param {Api.Report} report @param {string} format */
function downloadButton(report, format) {
  return button(t(`ui.export.${format}`), () => download(REPORT, replay(report, format)), { icon: "download", class: "quiet" });
}

/** @param {Api.Report} report */
export function exportMenu(report) {
  return menu([t("ui.export"), icon("down")],
    h("a.button.quiet", { href: here({ markdown: 1 }), onclick: () => closeMenus(null) }, icon("file"), t("ui.export.view")),
    downloadButton(report, "markdown"),
    downloadButton(report, "json"));
}

/** The last document, which stays up while the next is read, so that the page does not jump. */
let shown = { url: "", text: /** @type {string | undefined} */ (undefined) };

/** The Markdown of the report on screen. @param {Api.Report} report */
export function readMarkdown(report) {
  const { value, error } = read(["markdown", report.selection_digest, locale], (signal) => send(REPORT, replay(report, "markdown"), { signal }));
  const text = value?.text ?? (!error && shown.url === location.search ? shown.text : undefined);
  shown = { url: location.search, text };
  return { value: text, error };
}

/** @param {Api.Report} report */
export function markdownView(report) {
  const aside = [downloadButton(report, "markdown"), h("a.button", { href: here({ markdown: null }) }, t("ui.close"))];
  return panel("Markdown", { aside }, whenRead(readMarkdown(report), (source) => h("pre.document", source)));
}
