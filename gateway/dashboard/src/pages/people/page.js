// Who may do what: the server's people, for its admins, and the grants on the selected Scope.

import { me } from "../../lib/identity.js";
import { t } from "../../lib/words.js";
import { plainPage } from "../../parts/frame.js";
import { forProject } from "../../parts/project.js";
import { grants } from "./grants.js";
import { users } from "./users.js";

/** @type {import("../../parts/frame.js").Page} */
export const people = {
  title: () => t("ui.people"),
  view: () => plainPage(t("ui.people"), me.admin && users(), forProject(grants)),
};
