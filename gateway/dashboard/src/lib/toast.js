// A passing message, which screen readers announce.

import { h, redraw } from "./dom.js";
import { t } from "./words.js";

const SHOWN_FOR = 6000;

/** @type {{key: string, values?: Record<string, string | number>} | null} */
let message = null;
let timer = 0;

/** @param {string} key @param {Record<string, string | number>} [values] */
export function toast(key, values) {
  message = { key, values };
  clearTimeout(timer);
  timer = setTimeout(dismissToast, SHOWN_FOR);
  redraw();
}

export function dismissToast() {
  message = null;
  redraw();
}

export const toastView = () => h("div.toasts", { role: "status" }, message && h("p.toast", t(message.key, message.values)));
