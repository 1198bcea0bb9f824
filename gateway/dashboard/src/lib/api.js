// Calls to the public API, and the tab's token.

import { redraw } from "./dom.js";
import { same } from "./merge.js";
import { tab } from "./storage.js";
import { hasWord, t } from "./words.js";

// Longer than the server's own deadlines, whose errors say more.
const TIMEOUT = 45_000;

export class ApiError extends Error {
  /** @param {number} status @param {{code: string, message?: string, details?: any}} error */
  constructor(status, { code, message, details }) {
    super(message ?? code);
    this.status = status;
    this.code = code;
    this.details = details;
  }

  /** The server understood the request and did nothing, so sending it again unchanged is pointless. */
  get refused() {
    return this.status >= 400 && this.status < 500 && this.status !== 408 && this.status !== 429;
  }
}

export const session = {
  /** @type {string | null} */
  token: tab.get("token"),
  /** The server wants a token that this tab does not have. */
  locked: false,
  /** It refused the one that was given. */
  refused: false,
  calls: new AbortController(),
};

/** Signs in, or out with null. Replies to calls that were made before are dropped. @param {string | null} token */
export function useToken(token, refused = false) {
  session.calls.abort();
  Object.assign(session, { token, refused, locked: token === null, calls: new AbortController() });
  tab.set("token", token);
  redraw();
}

/** Whether a call failed only because nobody wants its reply any more. @param {unknown} error */
export const dropped = (error) => error instanceof DOMException && error.name === "AbortError";

/** @typedef {{signal?: AbortSignal, method?: string, headers?: Record<string, string>}} CallOptions */

/** A POST if there is a body, else a GET. @param {string} path @param {object | null} body @param {CallOptions} options */
export async function send(path, body, { signal, headers, method = body ? "POST" : "GET" } = {}) {
  const wanted = AbortSignal.any([session.calls.signal, ...(signal ? [signal] : [])]);
  let response, text;
  try {
    response = await fetch(path, {
      method,
      body: body && JSON.stringify(body),
      headers: {
        ...headers,
        ...(body && { "Content-Type": "application/json" }),
        ...(session.token && { Authorization: `Bearer ${session.token}` }),
      },
      credentials: "same-origin",
      signal: AbortSignal.any([wanted, AbortSignal.timeout(TIMEOUT)]),
    });
    text = await response.text();
  } catch {
    wanted.throwIfAborted();
    throw new ApiError(0, { code: "unreachable" });
  }
  if (response.status === 401 && !wanted.aborted) useToken(null, session.token !== null);
  wanted.throwIfAborted();
  if (response.status < 400) return { text, headers: response.headers };
  // A proxy's error has no envelope.
  throw new ApiError(response.status, parse(text)?.error ?? { code: "unreachable" });
}

/** The reply's JSON, or null if it has no body. @param {string} path @param {object | null} body @param {CallOptions} [options] */
export async function call(path, body = null, options) {
  const { text } = await send(path, body, options);
  return text ? JSON.parse(text) : null;
}

/**
 * The same, for a POST whose request and reply are checked against the API's types.
 * @template {keyof Api.Posts} Path
 * @param {Path} path @param {Api.Input<Api.Posts[Path]["request"]>} body @param {CallOptions} [options]
 * @returns {Promise<Api.Posts[Path]["reply"]>}
 */
export const post = (path, body, options) => call(path, body, options);

/** Whether a call failed with one of these codes. @param {unknown} error @param {...string} codes */
export const failedWith = (error, ...codes) => error instanceof ApiError && codes.includes(error.code);

/**
 * Stops a write if what it is about is no longer as the user saw it. This is for what the server has no version to check by.
 * @param {unknown} shown @param {unknown} current The same, read just now.
 */
export function requireUnchanged(shown, current) {
  if (!same(shown, current)) throw new ApiError(409, { code: "overtaken" });
}

/** The value of JSON text, or undefined. @param {string} text */
export function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A path under a Scope. @param {...(string | number)} segments */
export const scopePath = (...segments) => `/v1/scopes/${segments.map(encodeURIComponent).join("/")}`;

/** An id that makes a write safe to retry. `randomUUID` is missing over plain HTTP. */
export function newId() {
  const bytes = Array.from(crypto.getRandomValues(new Uint8Array(10)), (byte) => byte.toString(16).padStart(2, "0"));
  return `dashboard-${bytes.join("")}`;
}

/** What went wrong, in the reader's language where the code alone says it. @param {unknown} error */
export function explain(error) {
  if (!(error instanceof ApiError)) return String(error);
  // The server names a field by its path, such as `contract.in_scope[0]`.
  const names = String(error.details?.field).split(/[.[\]]/).map((name) => `field.${name}`);
  const label = names.findLast((name) => name !== "field.text" && hasWord(name));
  if (error.code === "secret_detected") return label ? t("ui.error.secret_in", { name: t(label) }) : t("ui.error.secret");
  // A profile's conflict is either a stale version or a key that is taken.
  const staleProfile = error.code === "scope_profile_conflict" && error.details?.current_version !== undefined;
  if (staleProfile || failedWith(error, "scope_version_conflict", "access_changed")) return t("ui.error.overtaken");
  if (hasWord(`ui.error.${error.code}`)) return t(`ui.error.${error.code}`);
  if (error.status === 503) return t("ui.error.unavailable");
  return label ? t("ui.error.field", { name: t(label), reason: error.details.reason ?? error.message }) : error.message;
}
