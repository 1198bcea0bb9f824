// A form that takes one step of the work loop. The server refuses a step if anyone has written since the user last
// looked, and the form then shows what came before it can be sent again.

import { ApiError, call, explain, failedWith, requireUnchanged } from "../../lib/api.js";
import { focusAfterDraw, h } from "../../lib/dom.js";
import { Form } from "../../lib/drafts.js";
import { actor, may } from "../../lib/identity.js";
import { refresh } from "../../lib/live.js";
import { same } from "../../lib/merge.js";
import { toast } from "../../lib/toast.js";
import { t } from "../../lib/words.js";
import { clashes, differences, fieldChanges } from "../../parts/changes.js";
import { form, submitButton } from "../../parts/inputs.js";
import { button, closeDialog, failure, notice } from "../../parts/kit.js";
import { withName } from "../../parts/name.js";
import { recordSummary } from "../../parts/records.js";
import { markOf, unlistedHead } from "./bench.js";

/** @typedef {import("../../lib/dom.js").Child} Child */
/** @typedef {import("./bench.js").Bench} Bench */
/** @typedef {import("./bench.js").Work} Work */
/** @typedef {import("./bench.js").Mark & {archived: boolean}} Seen What a step relies on. */
/** @typedef {{path: string, body: object, done: string, headers?: Record<string, string>}} Request `done` is the key of the words that confirm it. */

const OVERTAKEN = ["work_changed", "revision_conflict"];

/** @param {Api.FoundScope | undefined} about */
const isArchived = (about) => about?.archived ?? false;

/** @param {Work} work @param {Api.FoundScope | undefined} about @returns {Seen} */
const seenOf = (work, about) => ({ ...markOf(work), archived: isArchived(about) });

/**
 * @template {Record<string, any>} Fields
 * @extends {Form<Fields, Seen>}
 */
export class Step extends Form {
  /** @param {Bench} bench @param {string} name @param {(work: Work) => Fields} prefill */
  constructor(bench, name, prefill) {
    super(bench.id, name, prefill(bench.work), seenOf(bench.work, bench.about));
    this.bench = bench;
    this.prefill = prefill;
  }

  /** Something was written after the draft was begun. */
  get behind() {
    return this.editing && !same(this.draft?.seen, seenOf(this.bench.latest, this.bench.about));
  }

  /**
   * @template {keyof Api.Posts} Path
   * @param {Path} path @param {Api.Input<Api.Posts[Path]["request"]>} body @param {string} done
   */
  send(path, body, done) {
    const seen = this.draft?.seen ?? this.version;
    withName(() => this.#deliver({ path, done, body: { scope_id: this.scope, ...body, ...actor(), seen_position: seen.position } }));
  }

  /** @param {Request} request */
  async #deliver(request) {
    const isRetry = Boolean(this.draft?.unconfirmed);
    const sent = await this.submit(async ({ seen }) => {
      // The catalog keeps what is archived, so the service that takes the step cannot check it.
      if (!isRetry) requireUnchanged(seen.archived, isArchived(await this.bench.rereadAbout()));
      /** @type {Api.WorkStep} */
      let step;
      try {
        step = await call(request.path, request.body, { headers: request.headers });
      } catch (error) {
        if (failedWith(error, ...OVERTAKEN)) await refresh();
        throw error;
      }
      if (!step.created && !isRetry) {
        // Nothing was stored, so what was typed stays in the form.
        await refresh();
        throw new ApiError(409, { code: "repeated" });
      }
      toast(request.done, { revision: step.revision ?? 0 });
      await refresh();
    }, request);
    const own = `form[data-name="${CSS.escape(this.key)}"]`;
    const onScreen = document.querySelector(own);
    if (sent && onScreen?.closest("dialog")) closeDialog();
    // Locking the form took the focus from it.
    if (onScreen) focusAfterDraw(sent ? ".heading" : `${own} + .obstacle`);
  }

  /**
   * The form, with its buttons and whatever stands between it and its sending.
   * @param {{submit: (choice: string) => unknown, buttons: Child, takeOver?: () => unknown}} options
   *   `takeOver` sends the step again, although someone else holds the work.
   * @param {...Child} body
   */
  view({ submit, buttons, takeOver }, ...body) {
    const obstacle = this.#obstacle(takeOver);
    const allowed = may("contribute", this.scope);
    return [
      form({ name: this.key, submit, locked: (!allowed && !this.draft) || this.busy || Boolean(this.draft?.unconfirmed) },
        clashes(this),
        body,
        h("div.row.end.footer", this.draft && button(t("ui.discard"), () => this.discard(), { class: "quiet" }), buttons)),
      obstacle && h("div.obstacle", { tabindex: -1 }, obstacle),
    ];
  }

  /** @param {string} label @param {{disabled?: boolean}} [options] */
  button(label, { disabled = false } = {}) {
    return submitButton(this.busy ? t("ui.sending") : label, { disabled: disabled || this.behind });
  }

  /** @param {(() => unknown) | undefined} takeOver */
  #obstacle(takeOver) {
    const { draft, error } = this;
    if (!draft || this.busy) return null;
    if (draft.unconfirmed) {
      return notice("amber", t("ui.step.unconfirmed"),
        button(t("ui.step.resend"), () => this.#deliver(draft.unconfirmed), { class: "primary" }),
        button(t("ui.step.edit_again"), () => this.edit({})));
    }
    if (this.behind) return this.#news(draft);
    if (takeOver && failedWith(error, "work_held")) {
      const name = this.bench.latest.holder?.receiver ?? "";
      return notice("amber", t("ui.step.held", { name }), button(t("ui.step.take_over", { name }), takeOver));
    }
    if (failedWith(error, "secret_detected")) {
      const insist = () => this.#deliver({ ...this.refused, headers: { "X-PowerContext-Allow-Secret": "true" } });
      return notice("red", explain(error), button(t("ui.step.not_secret"), insist));
    }
    return failure(error);
  }

  /** @param {import("../../lib/drafts.js").Draft<Fields, Seen>} draft */
  #news({ seen, base }) {
    const { latest, about, catchUp } = this.bench;
    const theirs = this.prefill(latest);
    const head = markOf(latest).revision !== seen.revision && unlistedHead(latest);
    const records = latest.records.filter(({ position }) => position > seen.record);
    const changes = differences(base, theirs);
    const proceed = () => {
      catchUp();
      this.rebase(theirs, seenOf(latest, about));
      focusAfterDraw(`form[data-name="${CSS.escape(this.key)}"] textarea`);
    };
    return notice("amber", [
      h("strong", t("ui.step.news")),
      seen.archived !== isArchived(about) && h("p", t(seen.archived ? "ui.step.unarchived" : "ui.step.archived")),
      head && h("div", recordSummary(head)),
      records.map((record) => h("div", recordSummary(record))),
      changes.length > 0 && fieldChanges(changes),
    ], button(t("ui.step.proceed"), proceed));
  }
}
