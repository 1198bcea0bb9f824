import { toast } from "../lib/toast.js";
import { t } from "../lib/words.js";
import { button } from "./kit.js";

/** The clipboard's own API is missing over plain HTTP, where the older command still works. @param {string} text */
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  /** @param {ClipboardEvent} event */
  const fill = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!copied) throw new Error("The browser refused to copy.");
}

/** @param {string} text */
export function copyButton(text) {
  return button(t("ui.copy"), () => copy(text).then(() => toast("ui.copied"), () => toast("ui.copy.failed")), { icon: "copy" });
}
