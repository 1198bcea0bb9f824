// Who can reach one Scope, and for its admins the form that grants a role and the log of changes.

import { post } from "../../lib/api.js";
import { fold, titleOf } from "../../lib/catalog.js";
import { h } from "../../lib/dom.js";
import { Form } from "../../lib/drafts.js";
import { may } from "../../lib/identity.js";
import { refresh, watch } from "../../lib/live.js";
import { number, t, time } from "../../lib/words.js";
import { attempt } from "../../parts/attempt.js";
import { checkbox, field, form, select, submitButton, terms, textInput } from "../../parts/inputs.js";
import { disclosure, failure, iconButton, meta, nothing, panel, rows, scopeLink, when, whenRead } from "../../parts/kit.js";

const ROLES = ["scope.viewer", "scope.contributor", "scope.reviewer", "scope.admin"];
const AUDIT_SHOWN = 30;

/**
 * Whose access to which Scope a write is about. The server refuses the write if that is no longer as the list shows it.
 * @param {string} id @param {Api.Grant[]} shown @param {string} name
 */
function asShown(id, shown, name) {
  const theirs = shown.filter((grant) => grant.scope_id === id && fold(grant.name) === fold(name));
  return { name, scope_id: id, expected_revision: Math.max(0, ...theirs.map(({ revision }) => revision)) };
}

/** @param {string} id The Scope on screen. @param {Api.Grant[]} shown @param {Api.Grant} grant */
function grantRow(id, shown, { grant_id: key, name, role, scope_id: scope, subtree, granted_by: by, expires_at: expires }) {
  const remove = () => attempt(() => post("/v1/access/grants/revoke", { ...asShown(id, shown, name), role }));
  return h("li.row", { key },
    h("p.row.grow.person",
      h("strong", name),
      h("span.badge", t(`ui.role.${role}`)),
      meta(
        scope === id ? t(subtree ? "ui.selection.root" : "ui.selection.only") : scope && [t("ui.people.grant.from"), " ", scopeLink(scope)],
        t("ui.people.grant.by", { name: by ?? t("ui.people.operator") }),
        expires && t("ui.people.expires", { time: time(expires) }))),
    scope === id && may("admin", id) && iconButton("close", t("ui.people.grant.remove", { name, role: t(`ui.role.${role}`) }), remove));
}

/** @param {string} id @param {Api.Grant[]} shown */
function grantForm(id, shown) {
  const editor = new Form("", `grant on ${id}`, { name: "", role: "scope.contributor", subtree: true }, null);
  const { name, role, subtree } = editor.fields;
  const grant = () => post("/v1/access/grants/add", { ...asShown(id, shown, name.trim()), role, only: !subtree });
  const submit = () => editor.submit(() => grant().finally(refresh));
  return form({ name: editor.key, submit, locked: editor.busy },
    h("div.row.inline",
      field(t("field.name"), textInput(name, editor.setter("name"), { required: true, autocomplete: "off" })),
      field(t("field.role"), select(role, terms("ui.role", ROLES), editor.setter("role")))),
    checkbox(t("ui.people.grant.subtree"), subtree, editor.setter("subtree")),
    failure(editor.error),
    h("div.row", submitButton(t("ui.people.grant"))));
}

/** @param {Api.AuditEvent} event */
function auditRow({ number: key, kind, actor, name, role, operation, scope_id: scope, occurred_at: at }) {
  const values = { actor: actor ?? t("ui.people.operator"), name: name ?? "", role: role ? t(`ui.role.${role}`) : "", operation };
  return h("li.row.spread", { key }, h("span", t(`ui.audit.${kind}`, values)), meta(scope && scopeLink(scope), when(at)));
}

/** @param {string} id */
function audit(id) {
  const feed = watch(["audit", id], (signal) => post("/v1/access/events/list", { scope_id: id, limit: AUDIT_SHOWN }, { signal }));
  return whenRead(feed, ({ items }) => (items.length ? h("ul.rows", items.map(auditRow)) : nothing(t("ui.people.audit.none"))));
}

/** @param {string} id */
export function grants(id) {
  const feed = watch(["grants", id], (signal) => post("/v1/access/grants/list", { scope_id: id }, { signal }));
  const isAdmin = may("admin", id);
  return [
    panel(t("ui.people.grants", { name: titleOf(id) }), { count: feed.value && number(feed.value.items.length) },
      whenRead(feed, ({ items }) => (items.length ? rows("grants", items, 20, (grant) => grantRow(id, items, grant)) : nothing(t("ui.people.grants.none")))),
      isAdmin && feed.value && h("div.body.below", grantForm(id, feed.value.items))),
    isAdmin && h("section.panel.folded", { "aria-label": t("ui.people.audit") }, disclosure("audit", h("h2", t("ui.people.audit")), () => audit(id))),
  ];
}
