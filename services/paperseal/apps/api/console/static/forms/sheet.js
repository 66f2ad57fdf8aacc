// A page of the blank, on which fields are drawn, chosen, moved and resized.

import { moved, resized } from "../review/items.js";
import { linkTo } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { placed, spotIn } from "../shared/drag-box.js";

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
      this.#drag(event, (from, to) => draft.set(area, { box: rounded(change(box, to[0] - from[0], to[1] - from[1])) }));
    };
    const attributes = { style: placed(area.box), title: field.name, onpointerdown };
    return h(`.mark.drawn.${isChosen ? "chosen" : ""}`, attributes, isChosen && h(".handle"));
  }

  #drawBox(start) {
    const outline = h(".mark.chosen.outline");
    const between = ([x0, y0], [x, y]) => [Math.min(x0, x), Math.min(y0, y), Math.max(x0, x), Math.max(y0, y)];
    const onMove = (from, to) => {
      Object.assign(outline.style, placed(between(from, to)));
      this.#marks.append(outline);
    };
    this.#drag(start, onMove, (from, to) => {
      const box = between(from, to);
      if (box[2] - box[0] > 0.006 && box[3] - box[1] > 0.005) this.#draft.draw(rounded(box));
      else this.#draft.choose(null);
    });
  }

  #drag(start, onMove, onEnd = () => {}) {
    // A finger scrolls.
    if (start.pointerType === "touch" || start.button !== 0) return;
    const [from, finished] = [spotIn(this.#marks, start), new AbortController()];
    const onUp = (event) => {
      finished.abort();
      onEnd(from, spotIn(this.#marks, event));
    };
    addEventListener("pointermove", (event) => onMove(from, spotIn(this.#marks, event)), { signal: finished.signal });
    addEventListener("pointerup", onUp, { signal: finished.signal });
  }
}
