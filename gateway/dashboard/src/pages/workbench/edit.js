// Changing a Scope itself: its name, its place, how reports present it, and whether it is archived.

import { call, post, requireUnchanged, scopePath } from "../../lib/api.js";
import { findScopes } from "../../lib/catalog.js";
import { h } from "../../lib/dom.js";
import { Form } from "../../lib/drafts.js";
import { same } from "../../lib/merge.js";
import { toast } from "../../lib/toast.js";
import { t } from "../../lib/words.js";
import { attempt } from "../../parts/attempt.js";
import { KINDS } from "../../parts/filters.js";
import { editableList, field, select, terms, textArea, textInput, tidy, zoneOptions } from "../../parts/inputs.js";
import { MAX_SUMMARY } from "../../parts/new-scope.js";
import { scopeChooser } from "../../parts/scope-chooser.js";
import { versionedForm } from "../../parts/versioned.js";

const MAX_KEY = 64;
const MAX_LABEL = 128;

/** @param {Api.FoundScope} about */
function prefill({ scope, profile }) {
  return {
    title: scope.title,
    summary: scope.summary,
    parent_scope_id: scope.parent_scope_id ?? "",
    key: profile.key ?? "",
    kind: /** @type {string} */ (profile.kind ?? ""),
    labels: profile.labels,
    timezone: profile.timezone ?? "",
  };
}

/** @param {Api.ScopeProfile} profile @param {Api.Input<Api.UpdateProfileRequest>} changes */
function updateProfile({ scope_id, version, key, kind, labels, catalog_state, default_locale, timezone }, changes) {
  const kept = { scope_id, expected_version: version, key, kind, labels, catalog_state, default_locale, timezone };
  return post("/v1/handoff-reports/profiles/update", { ...kept, ...changes });
}

/** @param {Api.FoundScope} about */
const versionsOf = ({ scope, profile }) => [scope.version, profile.version];

/** The Scope and its profile have a version each, and a write of one checks only its own. @param {Api.FoundScope} about */
async function requireCurrent(about) {
  const { items } = await findScopes({ scope_ids: [about.scope.scope_id] });
  requireUnchanged([versionsOf(about)], items.map(versionsOf));
}

/** Writes whichever of the profile and the Scope has changed. @param {Api.FoundScope} about @param {ReturnType<typeof prefill>} fields */
async function save(about, { title, summary, parent_scope_id: parent, key, kind, labels, timezone }) {
  await requireCurrent(about);
  const { scope, profile } = about;
  const presented = { key: key.trim() || null, kind: kind || null, labels: tidy(labels), timezone: timezone || null };
  const named = { title, summary, parent_scope_id: parent || null };
  if (!same(profile, { ...profile, ...presented })) await updateProfile(profile, presented);
  if (same(scope, { ...scope, ...named })) return;
  const { context_references, external_references, version } = scope;
  await call(scopePath(scope.scope_id), { ...named, context_references, external_references, expected_version: version }, { method: "PUT" });
}

/** @param {Api.FoundScope} about */
export const scopeEditor = (about) => new Form(about.scope.scope_id, "edit", prefill(about), versionsOf(about));

/** @param {Api.FoundScope} about */
export function editForm(about) {
  const editor = scopeEditor(about);
  const { fields } = editor;
  return versionedForm(editor, { save: () => save(about, fields), done: "ui.edit.done" },
    field(t("field.title"), textInput(fields.title, editor.setter("title"), { required: true, autofocus: true })),
    field(t("field.summary"), textArea(fields.summary, editor.setter("summary"), { required: true, limit: MAX_SUMMARY })),
    scopeChooser({ label: t("field.parent_scope_id"), none: t("ui.new.top_level"), except: editor.scope }, fields.parent_scope_id, editor.setter("parent_scope_id")),
    h("div.trio",
      field(t("field.key"), textInput(fields.key, editor.setter("key"), { limit: MAX_KEY, placeholder: t("ui.edit.key_hint") })),
      field(t("field.kind"), select(fields.kind, [["", t("ui.none")], ...terms("kind", KINDS)], editor.setter("kind"))),
      field(t("field.timezone"), select(fields.timezone, [["", t("ui.edit.inherited")], ...zoneOptions(fields.timezone)], editor.setter("timezone")))),
    editableList({ label: t("field.labels"), add: t("ui.edit.add_label"), blank: "" }, fields.labels, editor.setter("labels"),
      (text, change, name) => textInput(text, change, { "aria-label": name, limit: MAX_LABEL })));
}

/** @param {Api.ScopeProfile} profile @param {Api.CatalogState} state */
async function setCatalogState(profile, state) {
  const changed = await updateProfile(profile, { catalog_state: state });
  toast(`ui.archive.${state}`, {}, { label: "ui.undo", run: () => void attempt(() => setCatalogState(changed, profile.catalog_state)) });
}

/** @param {Api.FoundScope} about @param {Api.WorkState} work The one on screen. */
export function toggleArchived(about, work) {
  return attempt(async () => {
    await requireCurrent(about);
    if (about.profile.catalog_state === "archived") return setCatalogState(about.profile, "included");
    // Archiving takes the work out of every inbox, so it must not hide a step that the user has not seen.
    requireUnchanged(work.position, (await post("/v1/work/resume", { scope_id: work.scope_id })).position);
    return setCatalogState(about.profile, "archived");
  });
}
