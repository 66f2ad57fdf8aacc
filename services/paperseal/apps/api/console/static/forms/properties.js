// The inputs for the chosen field of a form: its name, type, rules and place.

import { field as labelled } from "../shared/action.js";
import { h } from "../shared/dom.js";
import { KINDS, TYPES } from "./draft.js";

const ORDERS = { "": "Not known", mdy: "Month, day, year", dmy: "Day, month, year", ymd: "Year, month, day" };
const RULES = { "exactly one": "Exactly one", "at most one": "At most one", "at least one": "At least one" };
const SIDES = ["Left", "Top", "Right", "Bottom"];

const input = (value, take, attributes) =>
  h("input", {
    value: value ?? "",
    autocomplete: "off",
    oninput: ({ target }) => take(target.value.trim()),
    ...attributes,
  });

function select(names, chosen, take) {
  const options = Object.entries(names).map(([value, name]) =>
    h("option", { value, selected: value === chosen }, name),
  );
  return h("select", { onchange: ({ target }) => take(target.value) }, options);
}

export function properties(draft) {
  const { field, area } = draft;
  const set = (values) => draft.set(field, values);
  const tick = (name, label) => {
    const onchange = ({ target }) => set({ [name]: target.checked });
    return h("label.tick", h("input", { type: "checkbox", checked: field[name], onchange }), label);
  };
  const type = select({ ...TYPES, ...KINDS }, field.kind === "text" ? field.type : field.kind, (to) =>
    draft.setType(to),
  );
  const option = input(area.option, (option) => draft.set(area, { option }));
  return [
    h(
      ".fields",
      labelled(
        "Name",
        input(field.name, (name) => set({ name }), { name: "field", maxlength: 300 }),
        field.label,
      ),
      labelled("Type", type),
      field.kind === "text" && textRules(field, set),
      field.kind === "box" && group(draft),
      field.kind === "choice" && labelled("Value of this box", option, "Give the other boxes the same name."),
    ),
    h(".sides", sides(draft)),
    h(
      ".actions",
      tick("required", "Required"),
      field.kind === "text" && tick("multiline", "Several lines"),
      h("span.grow"),
      h("button.danger", { onclick: () => draft.remove() }, "Remove field"),
    ),
  ];
}

function textRules(field, set) {
  const order = select(ORDERS, field.date_order ?? "", (chosen) => set({ date_order: chosen || null }));
  const pattern = input(field.pattern, (text) => set({ pattern: text || null }), { placeholder: "[A-Z][0-9]{2}" });
  const oninput = ({ target }) =>
    set({
      choices: target.value
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
    });
  const comb = input(field.comb, (text) => set({ comb: Number(text) || null }), { type: "number", min: 1 });
  return [
    field.type === "date" && labelled("Order", order, "Without it, 03/04/2025 has no ISO form."),
    labelled("Pattern", pattern),
    labelled("Choices, one a line", h("textarea", { rows: 1, oninput }, field.choices.join("\n"))),
    labelled("Cells of a comb", comb),
  ];
}

function group(draft) {
  const { name: called = "", rule: held = "exactly one" } = draft.field.groups?.[0] ?? {};
  const name = input(called, (text) => {
    rule.value = draft.ruleOf(text) ?? rule.value;
    draft.setGroup(text, rule.value);
  });
  const rule = select(RULES, held, (chosen) => draft.setGroup(name.value.trim(), chosen));
  return [labelled("Group", name, "Boxes that answer one question."), labelled("Ticks in the group", rule)];
}

export const percentOf = (share) => Number((share * 100).toFixed(2));

function sides(draft) {
  const { area } = draft;
  const side = (name, at) => {
    const take = (text) => draft.set(area, { box: area.box.with(at, Number((Number(text) / 100).toFixed(4))) });
    return labelled(`${name} %`, input(percentOf(area.box[at]), take, { type: "number", min: 0, max: 100, step: 0.1 }));
  };
  return SIDES.map(side);
}
