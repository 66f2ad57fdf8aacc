// Review by field: each field of the page's form, with its crop beside its value. F2 shows the page instead.

import { isDialogOpen } from "../shared/dialog.js";
import { fill, h } from "../shared/dom.js";
import { keycap } from "../shared/parts.js";
import { fieldValueInWords, nextFieldValue } from "./field-items.js";
import { magnify, reveal } from "./panes.js";

export class FieldList {
  element = h(".pane.field-list", { hidden: true });
  button = h("button", { hidden: true, onclick: () => this.#toggle() });
  #editor;
  #pageView;
  #onPageShown;
  #prefersPage = false;
  // By field, for the page that is shown.
  #crops = new Map();
  #page = null;

  /** It takes the place of `pageView` while it is shown. */
  constructor(editor, { pageView, onPageShown, signal }) {
    this.#editor = editor;
    this.#pageView = pageView;
    this.#onPageShown = onPageShown;
    editor.addEventListener("chosen", () => {
      const { item } = editor;
      if (!item?.kind) this.#show(false);
      else if (item.doubtful && !this.#prefersPage) this.#show(true);
    });
    editor.addEventListener("change", () => editor.page && this.#draw());
    addEventListener("keydown", (event) => this.#onKey(event), { signal, capture: true });
  }

  /** Those in doubt first. */
  get #fields() {
    const fields = this.#editor.items.filter((each) => each.kind);
    return [...fields.filter((each) => each.doubtful), ...fields.filter((each) => !each.doubtful)];
  }

  #show(shown) {
    this.element.hidden = !shown;
    this.#pageView.hidden = shown;
  }

  #toggle() {
    const { item } = this.#editor;
    if (!this.#fields.length) return;
    this.#prefersPage = !this.element.hidden;
    this.#show(!this.#prefersPage);
    this.#editor.choose((item?.kind ? item : this.#fields[0]).place);
    if (this.#prefersPage) this.#onPageShown();
  }

  #onKey(event) {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const editor = this.#editor;
    if (isDialogOpen() || ctrlKey || metaKey || altKey || !this.element.parentNode?.checkVisibility()) return;
    const onControl = target.matches("a, button, select");
    const step = !this.element.hidden && !onControl && { ArrowUp: -1, ArrowDown: 1 }[key];
    if (key === "F2") this.#toggle();
    else if (step) editor.choose((this.#fields[this.#fields.indexOf(editor.item) + step] ?? editor.item).place);
    else if (key === " " && !onControl && editor.item?.toggles) editor.replaceWith(nextFieldValue(editor.item));
    else return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  #draw() {
    const { page, item: chosen, awaited } = this.#editor;
    const fields = this.#fields;
    fill(this.button, this.element.hidden ? "Fields" : "Page", keycap("F2")).hidden = !fields.length;
    if (page !== this.#page) this.#crops.clear();
    this.#page = page;
    if (this.element.hidden) return;
    const rows = fields.map((each) => this.#row(each, each === chosen));
    const inDoubt = fields.filter((each) => each.doubtful).length;
    const others = inDoubt > 0 && inDoubt < fields.length && h("h2.muted", "The other fields");
    const title = h("h2", `${page.form.name}, page ${page.form.page + 1}`);
    fill(this.element, title, rows.slice(0, inDoubt), others, rows.slice(inDoubt));
    this.element.classList.toggle("awaiting", awaited != null);
    if (fields.includes(chosen)) reveal(this.element, rows[fields.indexOf(chosen)]);
  }

  #row(item, isChosen) {
    const { place, label, problem, typed, doubtful } = item;
    const seen = this.#editor.work.hasSeen(place) && !isChosen;
    const state = typed != null ? "corrected" : doubtful && !seen ? "doubtful" : "";
    const why = typed != null ? "Corrected." : (problem ?? (doubtful && "Hard to read, or marked over or beside."));
    return h(
      `.field-row.${state}.${isChosen ? "chosen" : ""}`,
      { onclick: () => this.#editor.choose(place) },
      h(".field-name", h("strong", place.field), label && h("small.muted", label)),
      this.#crop(item),
      h(".field-value", h("bdi", fieldValueInWords(item, typed ?? item.text)), why && h("small", why)),
    );
  }

  #crop({ place, box }) {
    if (!this.#crops.has(place.field)) {
      const canvas = h("canvas", { width: 840, height: 120, "aria-hidden": "true" });
      magnify(canvas, this.#page.picture, box);
      this.#crops.set(place.field, canvas);
    }
    return this.#crops.get(place.field);
  }
}
