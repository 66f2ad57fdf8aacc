// The scan and its text side by side, and the close-up of the chosen word.

import { fill, h } from "../shared/dom.js";
import { dragBox, placed, spotIn } from "../shared/drag-box.js";
import { empty } from "../shared/parts.js";

export class Panes {
  scan = h(".pane.scan");
  text = h(".pane.text");
  closeUp = h("canvas.close-up", { width: 720, height: 128, "aria-hidden": "true" });
  #editor;
  #page = null;
  #marks = h(".marks");
  #chosen = [];
  #dragged = false;

  constructor(editor) {
    this.#editor = editor;
    editor.addEventListener("change", () => editor.page && this.#draw());
    this.#marks.addEventListener("pointerdown", (event) => this.#drag(event));
    this.#marks.addEventListener("click", (event) => {
      if (event.target === this.#marks && !this.#dragged) editor.point(spotIn(this.#marks, event));
    });
  }

  toggleZoom() {
    this.scan.classList.toggle("zoomed");
    this.revealChosen();
  }

  revealChosen() {
    for (const [side, element] of this.#chosen.entries()) reveal(side ? this.text : this.scan, element);
  }

  #draw() {
    const { page, items, item: chosen, awaited } = this.#editor;
    for (const pane of [this.scan, this.text]) pane.classList.toggle("awaiting", awaited != null);
    if (page !== this.#page) this.#showPage(page);
    const [marks, lines] = [[], new Map()];
    this.#chosen = [];
    for (const item of items) {
      const kind = `${kindOf(item)}.${item.kind ? "of-form" : ""}.${item === chosen ? "chosen" : ""}`;
      const onclick = () => this.#editor.choose(item.place);
      const word = h(
        `span.word.${kind}`,
        { onclick },
        (item.kind ? (item.typed ?? item.text) : item.typed || item.text) || null,
      );
      if (!lines.has(item.line)) lines.set(item.line, h("p", { dir: "auto" }));
      lines.get(item.line).append(word, " ");
      marks.push(h(`.mark.${kind}`, { style: placed(item.box), onclick }));
      if (item === chosen) this.#chosen = [marks.at(-1), word];
    }
    fill(this.#marks, marks);
    const nothing = empty("jobs", "No text was read", "If the page holds any, add it as missed text.");
    fill(this.text, items.length ? [...lines.values()] : nothing);
    this.revealChosen();
    magnify(this.closeUp, page.picture, chosen?.box);
  }

  #showPage(page) {
    const again = h("button", { onclick: () => this.#editor.open(this.#editor.position) }, "Try again");
    const why = page.pictureFailed ? ["It could not be loaded. ", again] : "Download the original to see it.";
    const shape = { aspectRatio: `${page.width} / ${page.height}` };
    const content = page.picture
      ? [page.picture, this.#marks]
      : [this.#marks, empty("alert", "No picture of this page", why)];
    this.#page = page;
    fill(this.scan, h(".sheet", { style: shape }, content));
    this.scan.scrollTop = this.text.scrollTop = 0;
  }

  #drag(start) {
    this.#dragged = false;
    dragBox(this.#marks, start, (box) => {
      this.#dragged = true;
      this.#editor.addText(box);
    });
  }
}

/** Draws the part of the picture that is around the box. */
export function magnify(canvas, picture, box) {
  const { width, height } = canvas;
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, width, height);
  if (!box || !picture) return;
  const sides = [picture.naturalWidth, picture.naturalHeight];
  const [left, top, right, bottom] = box.map((share, at) => share * sides[at % 2]);
  const scale = Math.min(2.6, (width - 40) / (right - left), (height - 30) / (bottom - top));
  const [x, y] = [(width - (left + right) * scale) / 2, (height - (top + bottom) * scale) / 2];
  pen.drawImage(picture, x, y, sides[0] * scale, sides[1] * scale);
  Object.assign(pen, { strokeStyle: "#2563eb", lineWidth: 3 });
  pen.strokeRect(x + left * scale - 6, y + top * scale - 6, (right - left) * scale + 12, (bottom - top) * scale + 12);
}

function kindOf({ typed, doubtful, place }) {
  if (typed != null) return typed || place.field ? "corrected" : "removed";
  if (doubtful) return place.box ? "doubtful.unread" : "doubtful";
  return "";
}

/** Scrolls the pane alone: scrollIntoView would move the window too. */
export function reveal(pane, element) {
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  if (inner.top < outer.top + 24 || inner.bottom > outer.bottom - 24)
    pane.scrollTop += inner.top - outer.top - outer.height / 2;
  if (inner.left < outer.left || inner.right > outer.right)
    pane.scrollLeft += inner.left - outer.left - outer.width / 2;
}
