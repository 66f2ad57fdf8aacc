// One published page with its marks. A click marks a word, and a drag an area.

import { get, linkTo } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { dragBox, placed } from "../shared/drag-box.js";
import { empty } from "../shared/parts.js";
import { pagePath } from "../shared/published-page.js";
import { isOn } from "./marking.js";

export class Sheet {
  element = h(".pane.scan");
  #marking;
  #layer = h(".marks.redacting");
  #wanted = null;
  #words = [];
  #dragged = false;

  constructor(marking) {
    this.#marking = marking;
    marking.addEventListener("change", () => (this.#wanted === marking.shown ? this.#draw() : this.#load()));
    this.#layer.addEventListener("pointerdown", (event) => {
      this.#dragged = false;
      dragBox(this.#layer, event, (box) => {
        this.#dragged = true;
        marking.toggle("boxes", { ...marking.shown, box });
      });
    });
  }

  async #load() {
    const { job, shown, signal } = this.#marking;
    [this.#wanted, this.#words] = [shown, []];
    fill(this.element, h("p.loading", "Loading…"));
    const path = pagePath(job.job_id, shown.output, shown.page);
    const picture = h("img", { src: linkTo(`${path}/picture`), alt: "The published page" });
    try {
      const [page] = await Promise.all([get(path, signal), picture.decode()]);
      if (this.#wanted !== shown) return;
      this.#words = page.words;
      fill(
        this.element,
        h(".sheet", { style: { aspectRatio: `${page.width} / ${page.height}` } }, picture, this.#layer),
      );
      this.#draw();
    } catch {
      const again = h("button", { onclick: () => this.#load() }, "Try again");
      if (this.#wanted === shown) fill(this.element, empty("alert", "This page could not be loaded", again));
    }
  }

  #draw() {
    const marking = this.#marking;
    const here = (some) => some.filter((each) => isOn(each, marking.shown));
    const area = (kind) => (box) => h(`.mark.${kind}`, { style: placed(box) });
    const clickable = (selector, box, title, kind, mark) =>
      h(selector, { style: placed(box), title, onclick: () => this.#dragged || marking.toggle(kind, mark) });
    fill(
      this.#layer,
      here(marking.findings.unread).map(({ box }) => area("unread")(box)),
      here(marking.findings.found).map(({ boxes, spared }) => boxes.map(area(spared ? "spared" : "going"))),
      this.#words.map(({ box, text }, word) => clickable(".mark", box, text, "words", { ...marking.shown, word })),
      here(marking.marks.boxes).map((mark) => clickable(".mark.drawn", mark.box, "Take this box off", "boxes", mark)),
    );
  }
}
