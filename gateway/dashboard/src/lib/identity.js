// Who is using the page. Without a personal token that is whatever name they give, which this browser keeps.

import { newId } from "./api.js";
import { redraw } from "./dom.js";
import { preferences } from "./storage.js";

export const me = {
  /** @type {string} */
  name: preferences.get("name") ?? "",
};

/** Each loaded page is an actor of its own, so that one person's two tabs cannot override each other unseen. */
const PAGE_SESSION = newId();

/** @param {string} name Empty to forget it. */
export function useName(name) {
  me.name = name.trim();
  preferences.set("name", me.name || null);
  redraw();
}

/** Someone who has given no name yet may be anyone. @param {string | null} name */
export const isMe = (name) => !me.name || name?.toLowerCase() === me.name.toLowerCase();

/** The fields that say who takes a step of the work loop. */
export const actor = () => ({ author: { name: me.name, agent: "dashboard" }, session: PAGE_SESSION });
