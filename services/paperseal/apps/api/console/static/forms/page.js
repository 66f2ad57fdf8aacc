// The page on which a form's fields are drawn, named and given their rules.

import { actionButton, failureText } from "../shared/action.js";
import { address } from "../shared/address.js";
import { call, get } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { empty, heading, toast } from "../shared/parts.js";
import { count } from "../shared/wording.js";
import { Draft, KINDS, TYPES, drafts } from "./draft.js";
import { percentOf, properties } from "./properties.js";
import { Sheet } from "./sheet.js";
import { tryOn } from "./trial.js";

export async function formPage({ main, signal, id: name }) {
  fill(main, h("p.loading", "Loading…"));
  try {
    const opened = await open(name, address().state.blank, signal);
    main.classList.add("review");
    fill(main, screen(name, opened));
  } catch (error) {
    if (!signal.aborted) fill(main, h(".card", empty("alert", "This form cannot be shown", error.message)));
  }
}

/** A form that is registered with the same blank is edited, and any other begins with its blank's own fields. */
async function open(name, given, signal) {
  const registered = await get(`/v1/forms/${name}`, signal).catch((error) => {
    if (!(given && error.code === "no_such_form")) throw error;
  });
  const sha256 = given ?? registered.definition.blank_sha256;
  const blank = await get(`/v1/blanks/${encodeURIComponent(sha256)}`, signal);
  const key = `${name} ${sha256}`;
  const start = registered?.definition.blank_sha256 === sha256 ? registered.definition : blank;
  if (!drafts.get(key)?.unsaved) drafts.set(key, new Draft(blank, start));
  return { draft: drafts.get(key), key, isNew: !registered };
}

function screen(name, { draft, key, isNew }) {
  const leave = () => {
    drafts.delete(key);
    location.assign("#/forms");
  };
  const save = async () => {
    const { answer } = await call("PUT", `/v1/forms/${name}`, { body: draft.body });
    toast(answer.changed ? `${name} is registered. It holds for the jobs that arrive now.` : `${name} is unchanged.`);
    leave();
  };
  const [chosen, list, trial] = [h(".chosen-field"), h(".form-fields"), h(".trial", { "aria-live": "polite" })];
  const sheet = new Sheet(draft);
  const tools = toolbar(draft);
  draft.onChange = (another) => {
    sheet.draw();
    tools.draw();
    fill(
      list,
      draft.fields.map((field) => fieldButton(draft, field)),
    );
    if (another) showChosen(chosen, draft);
    for (const [at, side] of [...chosen.querySelectorAll(".sides input")].entries()) {
      if (side !== document.activeElement) side.value = percentOf(draft.area.box[at]);
    }
  };
  draft.onChange(true);
  const about = isNew ? "It is not registered until you save it." : "Saving makes a new version of this form.";
  const actions = [h("button.quiet", { onclick: leave }, "Discard"), trialButton(name, draft, trial)];
  return h(
    ".review-screen",
    heading(name, about, actions, actionButton(".primary", "Save", save)),
    h(".workbench.card.flush", tools.element, h(".panes", sheet.element, h(".pane.form-side", chosen, trial, list))),
  );
}

function showChosen(element, draft) {
  const how = "Drag over the page to draw a field, or click a dashed proposal. Click a field to change it.";
  const keepsFocus = document.activeElement?.matches(".chosen-field select");
  fill(element, draft.field ? properties(draft) : h("p.muted", how));
  element.querySelector(keepsFocus ? "select" : "input")?.focus();
  if (!keepsFocus) element.querySelector("input")?.select();
}

function fieldButton(draft, field) {
  const notes = [KINDS[field.kind] ?? TYPES[field.type], field.required && "required", field.groups?.[0]?.name];
  const attributes = { onclick: () => draft.choose(field), "aria-pressed": String(field === draft.field) };
  return h("button.quiet", attributes, h("span.name", field.name), h("small", notes.filter(Boolean).join(" · ")));
}

function toolbar(draft) {
  const { pages } = draft.blank;
  const options = pages.map((_, value) => h("option", { value }, `Page ${value + 1} of ${pages.length}`));
  const picker = h("select", { "aria-label": "Page", onchange: () => draft.turnTo(Number(picker.value)) }, options);
  const here = () => draft.proposals.filter((each) => each.areas[0].page === draft.page);
  const takeAll = h("button", { onclick: () => draft.take(here()) });
  const add = h("button", { onclick: () => draft.draw([0.1, 0.05, 0.4, 0.08]) }, "Add a field");
  const note = h("span.muted");
  const draw = () => {
    picker.value = draft.page;
    fill(note, count(draft.fields.length, "field"));
    fill(takeAll, `Take ${count(here().length, "proposal")}`).hidden = !here().length;
  };
  return { draw, element: h(".toolbar", picker, note, h(".actions", takeAll, add)) };
}

function trialButton(name, draft, results) {
  const onchange = async () => {
    const [file] = input.files;
    if (!file) return;
    input.disabled = true;
    fill(results, h("p.notice.busy", `Reading ${file.name}…`));
    const shown = await tryOn(file, name, draft).catch((error) => h("p.notice.bad", failureText(error)));
    fill(results, shown, h("button.quiet", { onclick: () => fill(results) }, "Close the trial"));
    Object.assign(input, { disabled: false, value: "" });
  };
  const input = h("input.unseen", { type: "file", onchange });
  return h("label.button", "Try on a filled copy", input);
}
