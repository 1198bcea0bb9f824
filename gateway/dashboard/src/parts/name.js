// Asking for the user's name, where no personal token gives one.

import { h, redraw } from "../lib/dom.js";
import { me, useName } from "../lib/identity.js";
import { t } from "../lib/words.js";
import { field, form, submitButton, textInput } from "./inputs.js";
import { closeDialog, dialog } from "./kit.js";

let typed = "";
/** The dialog is open while this is set. It runs once a name is given. @type {(() => void) | null} */
let afterwards = null;

/** Asks for a name, and then runs `action`. @param {() => void} action */
export function askForName(action = () => {}) {
  typed = me.name;
  afterwards = action;
  redraw();
}

/** Runs `action` now if the user has a name, and otherwise once they have given one. @param {() => void} action */
export const withName = (action) => (me.name ? action() : askForName(action));

export function nameForm() {
  const submit = () => {
    const action = afterwards;
    useName(typed);
    typed = "";
    afterwards = null;
    closeDialog();
    action?.();
  };
  /** @param {string} text */
  const type = (text) => {
    typed = text;
    redraw();
  };
  return form({ name: "name", submit },
    h("div.row.inline",
      field(t("ui.name"), textInput(typed, type, { required: true, autofocus: Boolean(afterwards), autocomplete: "name" })),
      submitButton(t("ui.name.use"))),
    h("p.note", t("ui.name.text")));
}

export function nameDialog() {
  const cancel = () => {
    afterwards = null;
    redraw();
  };
  return afterwards && dialog(t("ui.name.ask"), cancel, h("div.body", nameForm()));
}
