// A passing message, which screen readers announce.

import { h, redraw } from "./dom.js";
import { t } from "./words.js";

const SHOWN_FOR = 6000;
/** Long enough to notice a slip and undo it. */
const SHOWN_WITH_ACTION_FOR = 20_000;

/** @typedef {{label: string, run: () => void}} Action */

/** @type {{key: string, values?: Record<string, string | number>, action?: Action} | null} */
let message = null;
let timer = 0;

/** @param {string} key @param {Record<string, string | number>} [values] @param {Action} [action] */
export function toast(key, values, action) {
  message = { key, values, action };
  clearTimeout(timer);
  timer = setTimeout(dismissToast, action ? SHOWN_WITH_ACTION_FOR : SHOWN_FOR);
  redraw();
}

export function dismissToast() {
  message = null;
  redraw();
}

/** @param {Action} action */
function actionButton({ label, run }) {
  const onclick = () => {
    dismissToast();
    run();
  };
  return h("button", { type: "button", onclick }, t(label));
}

export function toastView() {
  return h("div.toasts", { role: "status" },
    message && h("p.toast", t(message.key, message.values), message.action && actionButton(message.action)));
}
