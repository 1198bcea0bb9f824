// What the user has typed and not sent, by Scope and form. It outlives a reload, and ends with the tab.

import { ApiError, dropped, newId } from "./api.js";
import { redraw } from "./dom.js";
import { merge, same } from "./merge.js";
import { tab } from "./storage.js";
import { toast } from "./toast.js";

/**
 * @template Fields, Version
 * @typedef {object} Draft
 * @property {string} scope
 * @property {Fields} fields
 * @property {Fields} base The fields before they were edited.
 * @property {Version} seen The version of the Scope that the user had in front of them.
 * @property {string[]} clashes Fields that someone else has changed too.
 * @property {string} id The same for every retry of these fields.
 * @property {any} [unconfirmed] A request that may or may not have arrived.
 */

/** Drafts in the shape of an earlier release are left where they are. */
const STORED_AS = "drafts.2";

/** @type {Map<string, Draft<any, any>>} */
const drafts = new Map(tab.get(STORED_AS) ?? []);
/** @type {Map<string, {busy: boolean, error?: unknown, request?: any}>} */
const attempts = new Map();

function save() {
  tab.set(STORED_AS, drafts.size ? [...drafts] : null);
  redraw();
}

export const hasDrafts = () => drafts.size > 0;

export const scopesWithDrafts = () => [...new Set([...drafts.values()].map(({ scope }) => scope))].filter(Boolean);

/** The names of a Scope's forms that have a draft. @param {string} scope */
export const formsWithDrafts = (scope) => [...drafts].filter(([, draft]) => draft.scope === scope).map(([key]) => key.slice(0, -scope.length - 1));

export function discardAll() {
  drafts.clear();
  attempts.clear();
  save();
}

/**
 * One form of one Scope. It has a draft while its fields differ from what they began as.
 * @template {Record<string, any>} Fields
 * @template [Version=null]
 */
export class Form {
  /** @param {string} scope Empty for a form about no Scope. @param {string} name @param {Fields} initial @param {Version} version */
  constructor(scope, name, initial, version) {
    this.scope = scope;
    this.initial = initial;
    this.version = version;
    this.key = `${name} ${scope}`;
  }

  /** @returns {Draft<Fields, Version> | undefined} */
  get draft() {
    return drafts.get(this.key);
  }

  get fields() {
    return this.draft?.fields ?? this.initial;
  }

  get busy() {
    return attempts.get(this.key)?.busy ?? false;
  }

  /** There is a draft, and it is not on its way. */
  get editing() {
    return this.draft !== undefined && !this.busy;
  }

  get error() {
    return attempts.get(this.key)?.error;
  }

  /** The request that `error` is about. */
  get refused() {
    return attempts.get(this.key)?.request;
  }

  /** The draft, begun now if there is none. @returns {Draft<Fields, Version>} */
  #open() {
    const { scope, initial, version } = this;
    return this.draft ?? { scope, fields: initial, base: initial, seen: version, clashes: [], id: newId() };
  }

  /** @param {Draft<Fields, Version> | null} draft */
  #keep(draft) {
    if (draft) drafts.set(this.key, draft);
    else drafts.delete(this.key);
    attempts.delete(this.key);
    save();
  }

  /** Other content is another request, so it gets another id. @param {Partial<Fields>} changes */
  edit(changes) {
    const draft = { ...this.#open(), fields: { ...this.fields, ...changes }, id: newId(), unconfirmed: undefined };
    this.#keep(same(draft.fields, draft.base) ? null : draft);
  }

  /** What sets one field. @template {keyof Fields} Name @param {Name} name */
  setter(name) {
    return (/** @type {Fields[Name]} */ value) => this.edit(/** @type {any} */ ({ [name]: value }));
  }

  /** Puts the user's edits on top of a later version. @param {Fields} theirs @param {Version} version */
  rebase(theirs, version) {
    const draft = this.#open();
    const { fields, clashes } = merge(draft.base, draft.fields, theirs);
    this.#keep(same(fields, theirs) ? null : { ...draft, fields, clashes, base: theirs, seen: version, unconfirmed: undefined });
  }

  /** Ends the clash in one field, with the value that the user chose. @param {string} name @param {unknown} value */
  settle(name, value) {
    const draft = this.#open();
    this.#keep({ ...draft, clashes: draft.clashes.filter((other) => other !== name) });
    this.edit(/** @type {any} */ ({ [name]: value }));
  }

  /** A refused request leaves a draft even if nothing was typed. This drops such a one. */
  dropIfUnedited() {
    if (this.draft && !this.busy && !this.draft.unconfirmed && same(this.draft.fields, this.draft.base)) this.#keep(null);
  }

  discard() {
    const { draft } = this;
    this.#keep(null);
    if (draft) toast("ui.discarded", {}, { label: "ui.undo", run: () => this.#keep(draft) });
  }

  /**
   * Runs `action` on the draft, which is kept unless it succeeds.
   * @param {(draft: Draft<Fields, Version>) => Promise<unknown>} action
   * @param {unknown} [request] Kept with the draft until the server has said whether it arrived.
   * @returns {Promise<boolean>} Whether it succeeded.
   */
  async submit(action, request) {
    if (this.busy) return false;
    const draft = { ...this.#open(), unconfirmed: request };
    this.#keep(draft);
    attempts.set(this.key, { busy: true });
    try {
      await action(draft);
      this.#keep(null);
      return true;
    } catch (error) {
      if (dropped(error)) {
        attempts.delete(this.key);
        return false;
      }
      if (error instanceof ApiError && error.refused) this.#keep({ ...draft, unconfirmed: undefined });
      attempts.set(this.key, { busy: false, error, request });
      redraw();
      return false;
    }
  }
}
