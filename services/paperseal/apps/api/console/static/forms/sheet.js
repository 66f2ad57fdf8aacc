// A page of the blank, on which fields are drawn, chosen, moved and resized.

import { moved, resized } from "../review/items.js";
import { linkTo } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { drag, dragBox, placed } from "../shared/drag-box.js";

const rounded = (box) => box.map((share) => Number(share.toFixed(4)));

export class Sheet {
  element = h(".pane.scan");
  #draft;
  #marks = h(".marks");
  #page = null;

  constructor(draft) {
    this.#draft = draft;
    this.#marks.addEventListener("pointerdown", (event) => event.target === this.#marks && this.#drawBox(event));
  }

  draw() {
    const draft = this.#draft;
    if (draft.page !== this.#page) this.#showPage();
    const here = (field) => field.areas.filter((area) => area.page === draft.page);
    const proposed = (field) =>
      here(field).map(({ box }) =>
        h(".mark.proposal", { style: placed(box), title: `Add ${field.name}`, onclick: () => draft.take([field]) }),
      );
    fill(
      this.#marks,
      draft.proposals.map(proposed),
      draft.fields.map((field) => here(field).map((area) => this.#mark(field, area))),
    );
  }

  #showPage() {
    const { blank, page } = this.#draft;
    const picture = h("img", { src: linkTo(`/v1/blanks/${blank.sha256}/pages/${page}/picture`), alt: "The blank" });
    const style = { aspectRatio: `${blank.pages[page].width} / ${blank.pages[page].height}` };
    fill(this.element, h(".sheet", { style }, picture, this.#marks));
    this.#page = page;
  }

  #mark(field, area) {
    const draft = this.#draft;
    const isChosen = area === draft.area;
    const onpointerdown = (event) => {
      // Or the press would take the focus from the field's name.
      event.preventDefault();
      if (!isChosen) return draft.choose(field, area);
      const [box, change] = [area.box, event.target.matches(".handle") ? resized : moved];
      const onMove = ([x0, y0], [x, y]) => draft.set(area, { box: rounded(change(box, x - x0, y - y0)) });
      drag(this.#marks, event, onMove);
    };
    const attributes = { style: placed(area.box), title: field.name, onpointerdown };
    return h(`.mark.drawn.${isChosen ? "chosen" : ""}`, attributes, isChosen && h(".handle"));
  }

  #drawBox(start) {
    const options = { least: [0.006, 0.005], onClick: () => this.#draft.choose(null) };
    dragBox(this.#marks, start, (box) => this.#draft.draw(rounded(box)), options);
  }
}
