// The brief, for someone who has a minute. The server writes it, so the page, the copy and the CLI all say the same.

import { h } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { copyButton } from "../parts/copy.js";
import { readMarkdown } from "../parts/export.js";
import { reportPage } from "../parts/frame.js";
import { bullets, button, whenRead } from "../parts/kit.js";
import { periodControls, watchPeriod } from "../parts/period.js";

/** @type {import("../parts/frame.js").Page} */
export const brief = {
  title: () => t("ui.brief"),
  view() {
    const feed = watchPeriod({ detail: "brief" });
    return reportPage({ title: t("ui.brief"), lead: periodControls(feed.value) }, feed, (report) => whenRead(readMarkdown(report), (markdown) => [
      h("div.row.tools", copyButton(markdown), button(t("ui.print"), () => print(), { icon: "print" })),
      h("article.panel.brief", markdown.trim().split("\n\n").map(block)),
    ]));
  },
};

/** Undoes the server's escaping. The result is only ever drawn as text. @param {string} line */
const plain = (line) => line.replace(/\\([!-/:-@[-`{-~])/g, "$1");

/** A brief has a title, headings that each have a list, and paragraphs of one line. @param {string} text */
function block(text) {
  const [first, ...items] = text.split("\n");
  if (first.startsWith("# ")) return h("h2", plain(first.slice(2)));
  if (first.startsWith("## ")) return [h("h3", plain(first.slice(3))), bullets(items.map((item) => plain(item.slice(2))))];
  return h("p", plain(text));
}
