// A form while it is being edited. It draws nothing itself.

import { guardUnsent } from "../shared/unsent.js";

const TEXT_ONLY = { type: "text", date_order: null, pattern: null, choices: [], comb: null, multiline: false };
export const KINDS = { box: "Tick box", choice: "One of several boxes", signature: "Signature" };
export const TYPES = { text: "Text", date: "Date", digits: "Digits", amount: "Amount" };

// By form and blank. They outlive the page, so that a look at another one loses nothing.
export const drafts = new Map();
guardUnsent(() => [...drafts.values()].some((each) => each.unsaved) && "changes to a form");

const overlap = (one, other) =>
  one.page === other.page &&
  [0, 1].every((side) => one.box[side] < other.box[side + 2] && other.box[side] < one.box[side + 2]);

/** A box carries its `group` and that group's `rule`. `onChange` is told whether another field has been chosen. */
export class Draft {
  page = 0;
  field = null;
  area = null;
  unsaved = false;
  onChange = () => {};

  constructor(blank, { fields, groups = [] }) {
    this.blank = blank;
    this.fields = structuredClone(fields);
    for (const { name, boxes, rule } of groups) {
      for (const each of this.fields.filter((one) => boxes.includes(one.name))) {
        each.groups = [...(each.groups ?? []), { name, rule }];
      }
    }
  }

  /** What the blank offers that no field covers: its own fields that were removed, and its lines and boxes. */
  get proposals() {
    const taken = this.fields.flatMap((each) => each.areas);
    const isFree = (area) => !taken.some((other) => overlap(area, other));
    const kept = new Set(this.fields.map((each) => each.pdf_name));
    const offered = [...this.blank.fields.filter((each) => !kept.has(each.name)), ...this.blank.proposals];
    return offered.filter((each) => each.areas.every(isFree));
  }

  /** As the API takes it. Boxes of a choice that were given one name become one field. */
  get body() {
    const [fields, groups] = [[], new Map()];
    for (const { groups: own = [], ...field } of this.fields) {
      const same = field.kind === "choice" && fields.find((each) => each.kind === "choice" && each.name === field.name);
      if (same)
        Object.assign(same, { areas: [...same.areas, ...field.areas], required: same.required || field.required });
      else fields.push(field);
      for (const { name, rule } of field.kind === "box" ? own : []) {
        groups.set(name, { name, rule, boxes: [...(groups.get(name)?.boxes ?? []), field.name] });
      }
    }
    return { blank_sha256: this.blank.sha256, fields, groups: [...groups.values()] };
  }

  choose(field, area = field?.areas.find((each) => each.page === this.page) ?? field?.areas[0]) {
    Object.assign(this, { field, area, page: area?.page ?? this.page });
    this.onChange(true);
  }

  turnTo(page) {
    this.page = page;
    this.choose(null);
  }

  draw(box) {
    const { width, height } = this.blank.pages[this.page];
    const isSmall = (box[2] - box[0]) * width < 20 && (box[3] - box[1]) * height < 20;
    const areas = [{ page: this.page, box, option: null }];
    this.take([{ ...TEXT_ONLY, name: "field", kind: isSmall ? "box" : "text", areas, label: "", required: false }]);
  }

  take(proposals) {
    for (const proposal of proposals) {
      let name = proposal.name;
      for (let number = 2; this.fields.some((each) => each.name === name); number++)
        name = `${proposal.name}_${number}`;
      this.fields.push({ ...structuredClone(proposal), name });
    }
    this.unsaved = true;
    this.choose(proposals.length === 1 ? this.fields.at(-1) : null);
  }

  remove() {
    this.fields = this.fields.filter((each) => each !== this.field);
    this.unsaved = true;
    this.choose(null);
  }

  /** `target` is the chosen field or its chosen area. */
  set(target, values) {
    Object.assign(target, values);
    this.unsaved = true;
    this.onChange(false);
  }

  /** One of KINDS or of TYPES. */
  setType(type) {
    const { field } = this;
    for (const area of field.areas) area.option = type === "choice" ? (area.option ?? "") : null;
    const date_order = type === "date" ? (this.fields.find((each) => each.date_order)?.date_order ?? null) : null;
    this.set(field, type in KINDS ? { ...TEXT_ONLY, kind: type } : { kind: "text", type, date_order });
    this.onChange(true);
  }

  /** Puts the chosen box into a group, or with no name into none. A rule holds for the whole group. */
  setGroup(name, rule) {
    for (const group of this.fields.flatMap((each) => each.groups ?? [])) if (group.name === name) group.rule = rule;
    this.set(this.field, { groups: [...(name ? [{ name, rule }] : []), ...(this.field.groups?.slice(1) ?? [])] });
  }

  ruleOf(name) {
    const others = this.fields.filter((each) => each !== this.field);
    return others.flatMap((each) => each.groups ?? []).find((each) => each.name === name)?.rule;
  }
}
