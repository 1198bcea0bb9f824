// What the user has typed and not sent, by Scope and form. It outlives a reload, and ends with the tab.

import { dropped, newId } from "./api.js";
import { redraw } from "./dom.js";
import { tab } from "./storage.js";

/**
 * @template Fields
 * @typedef {object} Draft
 * @property {string} scope
 * @property {Fields} fields
 * @property {string} sourceId The same for every retry of these fields.
 * @property {object} [prepared] A Prepared Handoff whose commit is not confirmed.
 */

/** @type {Map<string, Draft<any>>} */
const drafts = new Map(tab.get("drafts") ?? []);
/** @type {Map<string, {scope: string, busy: boolean, error?: unknown}>} */
const attempts = new Map();

function save() {
  tab.set("drafts", drafts.size ? [...drafts] : null);
  redraw();
}

export const scopesWithDrafts = () => [...new Set([...drafts.values()].map(({ scope }) => scope))];

/** @param {string} scope */
export const isSending = (scope) => [...attempts.values()].some((attempt) => attempt.scope === scope && attempt.busy);

export function discardAll() {
  drafts.clear();
  attempts.clear();
  save();
}

/**
 * One form of one Scope. It has a draft while its fields differ from `initial`.
 * @template {object} Fields
 */
export class Form {
  /** @param {string} scope @param {string} name @param {Fields} initial */
  constructor(scope, name, initial) {
    this.scope = scope;
    this.name = name;
    this.initial = initial;
    this.key = `${name} ${scope}`;
  }

  /** @returns {Draft<Fields> | undefined} */
  get draft() {
    return drafts.get(this.key);
  }

  get fields() {
    return this.draft?.fields ?? this.initial;
  }

  get busy() {
    return attempts.get(this.key)?.busy ?? false;
  }

  get error() {
    return attempts.get(this.key)?.error;
  }

  /** Other content is another record, so it gets another id. @param {Partial<Fields>} changes */
  edit(changes) {
    const fields = { ...this.fields, ...changes };
    if (JSON.stringify(fields) === JSON.stringify(this.initial)) return this.discard();
    drafts.set(this.key, { scope: this.scope, fields, sourceId: newId(this.name) });
    attempts.delete(this.key);
    save();
  }

  discard() {
    drafts.delete(this.key);
    attempts.delete(this.key);
    save();
  }

  /**
   * Sends the draft, which is kept, with whatever `action` notes on it, unless `action` succeeds.
   * @param {(draft: Draft<Fields>, keep: () => void) => Promise<void>} action
   */
  async submit(action) {
    if (this.busy || !this.draft) return;
    attempts.set(this.key, { scope: this.scope, busy: true });
    redraw();
    try {
      await action(this.draft, save);
      this.discard();
    } catch (error) {
      attempts.set(this.key, { scope: this.scope, busy: false, error: dropped(error) ? undefined : error });
      redraw();
    }
  }
}
