// Who is using the page. Without a personal token that is whatever name they give, which this browser keeps.

import { call, newId, post } from "./api.js";
import { redraw } from "./dom.js";
import { read, watch } from "./live.js";
import { preferences } from "./storage.js";

export const me = {
  /** @type {string} */
  name: preferences.get("name") ?? "",
  /** The name is that of a personal token. */
  verified: false,
  /** They may do everything, as the operator and a server's admins may. */
  admin: false,
};

/** Asks the server who the token is, and returns whether it has answered or failed to. */
export function identify() {
  const { value, error, slow } = read(["identity"], async (signal) => {
    /** @type {Api.Identity} */
    const { name, admin } = await call("/v1/access/whoami", null, { signal });
    return Object.assign(me, { name: name ?? preferences.get("name") ?? "", verified: name !== null, admin });
  });
  return Boolean(value || error || slow);
}

/**
 * Whether to offer the controls for an action. They are offered until the server says no, since it checks each write anyway.
 * @param {"contribute" | "review" | "admin"} action @param {string} scope
 */
export function may(action, scope) {
  if (!me.verified || me.admin) return true;
  const request = { match: "all", requirements: [{ action: `scope.${action}`, resource: { type: "scope", scope_id: scope } }] };
  return watch(["access", request], (signal) => post("/v1/access/check", request, { signal }), { every: 6, optional: true }).value?.allowed ?? true;
}

/** Each loaded page is an actor of its own, so that one person's two tabs cannot override each other unseen. */
const PAGE_SESSION = newId();

/** @param {string} name Empty to forget it. */
export function useName(name) {
  me.name = name.trim();
  me.verified = false;
  preferences.set("name", me.name || null);
  redraw();
}

/** Someone who has given no name yet may be anyone. @param {string | null} name */
export const isMe = (name) => !me.name || name?.toLowerCase() === me.name.toLowerCase();

/** The fields that say who takes a step of the work loop. */
export const actor = () => ({ author: { name: me.name, agent: "dashboard" }, session: PAGE_SESSION });
