// A tenant's registered forms, with their exports, and the way to add one.

import { actionButton, actionForm, field, mistakeIn } from "../shared/action.js";
import { READING_MS, call, get, linkTo } from "../shared/api.js";
import { confirmAction } from "../shared/dialog.js";
import { fill, h, icon } from "../shared/dom.js";
import { LiveView } from "../shared/live.js";
import { empty, heading, table, toast } from "../shared/parts.js";
import { count, relative } from "../shared/wording.js";

export const FORM_NAME = /^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$/;
// Where the decimal mark is a comma, Excel expects semicolons between cells.
const SEPARATOR = (1.5).toLocaleString().includes(",") ? "%3B" : "%2C";

export function formsPage({ main, me, signal }) {
  const may = (right) => me.rights.includes(right);
  const row = ({ name, pages, fields, added, added_by, version }) => {
    const csv = `${linkTo(`/v1/forms/${name}/copies.csv`)}&separator=${SEPARATOR}`;
    const actions = [
      may("read_content") && h("a.button", { href: csv, download: "" }, icon("download"), "CSV"),
      may("manage_forms") && h("a.button", { href: `#/forms/${name}` }, "Edit"),
      may("manage_forms") && actionButton(".danger", "Remove", async () => askToRemove(name, () => view.refresh())),
    ];
    return [
      [h("span.name", name), h("small.muted", h("code", { title: version }, version.slice(0, 12)))],
      `${count(fields, "field")} on ${count(pages, "page")}`,
      [relative(added), h("small.muted", added_by)],
      h(".actions", actions),
    ];
  };
  const draw = ({ forms }) => {
    if (forms.length) return h(".card.flush", table(["Form", "Size", "Registered", ""], forms.map(row)));
    const how = may("manage_forms") ? "Add a blank above." : "An operator can add one.";
    return h(".card", empty("form", "No forms", `${how} Its filled copies are then read as data.`));
  };
  const view = new LiveView({ signal, everyMs: 5000, load: () => get("/v1/forms", signal), draw });
  const about = "A registered form is recognised on any page of any job, and its fields are read as data.";
  fill(main, heading("Forms", about), may("manage_forms") && newForm(signal), view.element);
}

function newForm(signal) {
  const name = h("input", { name: "form", placeholder: "plan-504", autocomplete: "off" });
  const blank = h("input", { name: "blank", type: "file" });
  const begin = async () => {
    const [called, [file]] = [name.value.trim(), blank.files];
    if (!FORM_NAME.test(called))
      throw mistakeIn("form", "Use up to 63 letters, digits, dots, hyphens and underscores, such as plan-504.");
    if (!file) throw mistakeIn("blank", "Choose the empty form: a PDF, or a scan of it.");
    const { answer } = await call("POST", "/v1/blanks", { file, patienceMs: READING_MS });
    if (!signal.aborted) location.assign(`#/forms/${called}?blank=${answer.sha256}`);
  };
  const inputs = [field("Name", name), field("Blank", blank)];
  return actionForm(".filters.labelled.new-form", begin, inputs, h("button.primary", "Add form"));
}

function askToRemove(name, refresh) {
  const body = h("p", "Jobs that arrive from now on are not read against it. What was published stays as it is.");
  const action = async () => {
    await call("DELETE", `/v1/forms/${name}`);
    toast(`${name} is removed.`);
    await refresh();
  };
  confirmAction({ title: `Remove ${name}?`, body, verb: "Remove", tone: "destroy", action });
}
