// The people and services that have personal tokens.

import { post } from "../../lib/api.js";
import { h, redraw } from "../../lib/dom.js";
import { Form } from "../../lib/drafts.js";
import { read, refresh, watch } from "../../lib/live.js";
import { t, time } from "../../lib/words.js";
import { attempt } from "../../parts/attempt.js";
import { copyButton } from "../../parts/copy.js";
import { checkbox, field, form, submitButton, textInput, withValue } from "../../parts/inputs.js";
import { button, disclosure, failure, nothing, notice, paging, panel, whenRead } from "../../parts/kit.js";

const PAGE_SIZE = 100;

/** @typedef {{issued: {name: string, token: string} | null}} Desk Where a new token lies until it is passed on. */

/** @param {number} pages @param {AbortSignal} signal */
async function loadUsers(pages, signal) {
  const list = await post("/v1/access/users/list", { limit: PAGE_SIZE }, { signal });
  for (let page = 1; page < pages && list.next_cursor; page++) {
    const next = await post("/v1/access/users/list", { limit: PAGE_SIZE, cursor: list.next_cursor }, { signal });
    list.items.push(...next.items);
    list.next_cursor = next.next_cursor;
  }
  return list;
}

/** @param {Desk} desk @param {Api.Input<Api.AddUserRequest> & {name: string}} request */
async function issue(desk, request) {
  desk.issued = { name: request.name, token: (await post("/v1/access/users/add", request)).token };
}

/** @param {Desk} desk */
function newToken(desk) {
  const hide = () => {
    desk.issued = null;
    redraw();
  };
  return desk.issued && notice("amber", [h("p", t("ui.people.token", { name: desk.issued.name })), h("code.secret", desk.issued.token)],
    copyButton(desk.issued.token), button(t("ui.people.token.hide"), hide));
}

/** @param {Api.User} user */
function tokenState({ revoked_at: revoked, has_token: hasToken, expires_at: expires }) {
  if (revoked) return h("span.badge.red", t("ui.people.revoked"));
  if (!hasToken) return h("span.note", t("ui.people.no_token"));
  if (expires && Date.parse(expires) <= Date.now()) return h("span.badge.amber", t("ui.people.expired"));
  return expires && h("span.note", t("ui.people.expires", { time: time(expires) }));
}

/** @param {Desk} desk @param {Api.User} user */
function userRow(desk, user) {
  const { name, service, admin } = user;
  // A new token ends when the old one would have, unless that time has passed.
  const expires = user.expires_at && Date.parse(user.expires_at) > Date.now() ? user.expires_at : null;
  const asShown = { name, expected_revision: user.revision };
  /** @param {"renew" | "revoke"} action @param {() => Promise<unknown>} run */
  const confirmed = (action, run) => button(t(`ui.people.${action}`), () => confirm(t(`ui.people.${action}.confirm`, { name })) && attempt(run),
    { class: "quiet", "aria-label": t(`ui.people.${action}.named`, { name }) });
  return h("li.row", { key: name },
    h("p.row.grow.person",
      h("strong", name),
      service && h("span.badge", t("ui.people.service")),
      admin && h("span.badge.blue", t("ui.people.admin")),
      tokenState(user)),
    h("div.row",
      confirmed("renew", () => issue(desk, { ...asShown, service, expires_at: expires, replace_token: !user.revoked_at })),
      !user.revoked_at && confirmed("revoke", () => post("/v1/access/users/revoke", asShown))));
}

/** @param {Desk} desk */
function addForm(desk) {
  const editor = new Form("", "new user", { name: "", service: false, admin: false, expires: "" }, null);
  const { name, service, admin, expires } = editor.fields;
  const add = () => issue(desk, { name: name.trim(), service, admin, expires_at: expires ? new Date(`${expires}T23:59:59`).toISOString() : null });
  const submit = () => editor.submit(() => add().finally(refresh));
  return form({ name: editor.key, submit, locked: editor.busy },
    h("div.row.inline",
      field(t("field.name"), textInput(name, editor.setter("name"), { required: true, autocomplete: "off" })),
      field(t("field.expires_at"), h("input", { type: "date", value: expires, onchange: withValue(editor.setter("expires")) }))),
    h("div",
      checkbox(t("ui.people.is_service"), service, editor.setter("service")),
      checkbox(t("ui.people.admin"), admin, editor.setter("admin"))),
    failure(editor.error),
    h("div.row", submitButton(t("ui.people.add.send"))));
}

export function users() {
  const { pages, more } = paging("users");
  const feed = watch(["users"], (signal) => loadUsers(pages, signal), { request: pages });
  // A feed lasts as long as its page is on screen, so a new token goes when the user leaves or signs out.
  const { value: desk } = read(["new token"], async () => /** @type {Desk} */ ({ issued: null }));
  return desk && panel(t("ui.people.users"), {},
    newToken(desk),
    whenRead(feed, ({ items, next_cursor: cursor }) => [
      items.length ? h("ul.rows", items.map((user) => userRow(desk, user))) : nothing(t("ui.people.users.none")),
      cursor && more,
    ]),
    h("div.body.below", disclosure("new user", t("ui.people.add"), () => addForm(desk))));
}
