import { dropped, explain } from "../lib/api.js";
import { refresh } from "../lib/live.js";
import { toast } from "../lib/toast.js";

/** Runs a write that has no form to show its failure in, and then refreshes the page. @param {() => Promise<unknown>} write */
export async function attempt(write) {
  try {
    await write();
  } catch (error) {
    if (!dropped(error)) toast("ui.failed", { reason: explain(error) });
  }
  await refresh();
}
